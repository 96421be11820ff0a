#include "cli/common/config_editor.h"

#include "git/repo/programs.h"
#include "platform/base/text.h"

namespace maka::cli {
namespace {

platform::Command config_command(const std::string& scope, const std::vector<std::string>& arguments) {
    platform::Command command{{"git", "config", scope}, platform::current_environment()};
    command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
    command.environment.erase("GIT_CONFIG"); // It would name a second file.
    return command;
}

} // namespace

std::vector<std::string> ConfigEditor::values(const std::string& key) const {
    constexpr int no_such_key = 1;
    const platform::Command command = config_command(scope_, {"-z", "--get-all", key});
    const git::Captured captured = git::capture(command);
    if (captured.exit.code != no_such_key) {
        git::expect_success(command, captured.exit);
    }
    const auto found = split(captured.output, '\0');
    return {found.begin(), found.end()};
}

void ConfigEditor::add(const std::string& key, const std::string& value) const {
    git::output_of(config_command(scope_, {"--add", key, value}));
}

void ConfigEditor::replace(const std::string& key, const std::string& old_value,
                           const std::string& new_value) const {
    git::output_of(config_command(scope_, {"--replace-all", "--fixed-value", key, new_value, old_value}));
}

void ConfigEditor::remove(const std::string& key, const std::string& value) const {
    git::output_of(config_command(scope_, {"--unset-all", "--fixed-value", key, value}));
}

void ConfigEditor::assign(const std::string& key, const std::vector<std::string>& new_values) const {
    if (!new_values.empty()) {
        git::output_of(config_command(scope_, {"--replace-all", key, new_values.front()}));
    } else if (!values(key).empty()) {
        git::output_of(config_command(scope_, {"--unset-all", key}));
    }
    for (std::size_t index = 1; index < new_values.size(); ++index) {
        add(key, new_values[index]);
    }
}

} // namespace maka::cli
