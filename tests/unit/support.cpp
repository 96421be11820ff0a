#include "support.h"

#include "admission/gate.h"
#include "git/repo/config_files.h"
#include "git/repo/programs.h"
#include "platform/base/text.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace maka::test {

namespace fs = std::filesystem;

Scratch::Scratch()
    : path_(fs::canonical(fs::temp_directory_path()) / concat("maka-unit-", platform::random_number())) {
    REQUIRE(fs::create_directory(path_));
}

Scratch::~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

void Scratch::write(const std::string& name, const std::string& content) const {
    fs::create_directories(fs::path(path_of(name)).parent_path());
    REQUIRE((std::ofstream(path_of(name), std::ios::binary) << content << std::flush).good());
}

void Scratch::remove(const std::string& name) const {
    REQUIRE(fs::remove(path_of(name)));
}

Words Scratch::file_names() const {
    Words names;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path_)) {
        if (!entry.is_directory()) {
            names.push_back(entry.path().lexically_relative(path_));
        }
    }
    std::ranges::sort(names);
    return names;
}

BareRepository::BareRepository() {
    git({"init", "--quiet", "--bare", "--template=", "--initial-branch=main"});
}

platform::Command BareRepository::command(const Words& arguments, const std::string& input) const {
    Words words = {"git", "-C", path()};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return {words, platform::current_environment(), input};
}

std::string BareRepository::git(const Words& arguments, const std::string& input) const {
    std::string output = git::output_of(command(arguments, input));
    if (output.ends_with('\n')) {
        output.pop_back();
    }
    return output;
}

bool BareRepository::succeeds(const Words& arguments) const {
    const platform::Exit exit = git::capture(command(arguments)).exit;
    REQUIRE(exit.shell_code() <= 1); // Any other code is a failure to answer.
    return exit.succeeded();
}

git::ObjectId BareRepository::commit(const std::string& message) const {
    return sha1(git({"commit-tree", "-m", message, git({"mktree"})}));
}

git::Repository BareRepository::open() const {
    const git::Layout layout = git::Layout::of(path());
    return {layout, git::read_remote_config(layout), git::Side::remote};
}

Variable::Variable(const char* name, const std::string& value) : name_(name) {
    ::setenv(name, value.c_str(), 1);
}

Variable::~Variable() {
    ::unsetenv(name_);
}

void FakeClock::sleep(platform::Duration duration) {
    sleeps.push_back(duration);
    elapsed += duration;
    after_sleep();
}

Random::Random() : engine_(doctest::getContextOptions()->rand_seed) {}

std::string Random::bytes(std::size_t size) {
    std::string result(size, '\0');
    for (char& byte : result) {
        byte = static_cast<char>(engine_());
    }
    return result;
}

std::string Random::text(const Words& pieces, std::size_t most) {
    std::string result;
    for (std::size_t left = below(most + 1); left > 0; --left) {
        result += pieces[below(pieces.size())];
    }
    return result;
}

git::Config config_of(const Words& settings) {
    std::vector<git::ConfigEntry> entries;
    for (std::string_view setting : settings) {
        const std::string key = git::canonical_key(take_until(setting, '='));
        entries.push_back({git::Scope::global, key, std::string(setting)});
    }
    return git::Config(std::move(entries));
}

admission::StorePlace admit_store(const std::string& directory) {
    const admission::Gate gate(admission::parse_address(directory, {}), admission::Policy({}, ""));
    return gate.look({.extent = admission::Extent::store})
        .ticket.value()
        .redeem_in_store(admission::Purpose::read);
}

git::ObjectId sha1(std::string_view hex) {
    return git::ObjectId::parse(hex, git::HashAlgorithm::sha1).value();
}

std::string fault_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return std::string(name_of(error.fault()));
    }
    return "none";
}

} // namespace maka::test
