#include "helper/options.h"

#include "git/base/quoting.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>

namespace maka::helper {
namespace {

enum class Type { flag, count, text, signing };

struct Known {
    std::string_view name;
    Type type;
};

// Git has judged `force-if-includes` before it sends a ref, and `rejectshallow` matters only on a connection.
constexpr auto known_options = std::to_array<Known>({
    {"atomic", Type::flag},
    {"cas", Type::text},
    {"check-connectivity", Type::flag},
    {"cloning", Type::flag},
    {"deepen-not", Type::text},
    {"deepen-relative", Type::flag},
    {"deepen-since", Type::text},
    {"depth", Type::count},
    {"dry-run", Type::flag},
    {"family", Type::text},
    {"filter", Type::text},
    {"followtags", Type::flag},
    {"force", Type::flag},
    {"force-if-includes", Type::flag},
    {"from-promisor", Type::flag},
    {"object-format", Type::flag},
    {"progress", Type::flag},
    {"push-option", Type::text},
    {"pushcert", Type::signing},
    {"refetch", Type::flag},
    {"rejectshallow", Type::flag},
    {"servpath", Type::text},
    {"update-shallow", Type::flag},
    {"updateshallow", Type::flag},
    {"verbosity", Type::count},
});

bool is_valid(Type type, std::string_view value) {
    const bool is_flag = value == "true" || value == "false" || value == "1" || value == "0";
    switch (type) {
    case Type::flag:
        return is_flag;
    case Type::count:
        return parse_integer(value) >= 0;
    case Type::signing:
        return is_flag || value == "if-asked";
    case Type::text:
        break;
    }
    return true;
}

} // namespace

std::string Options::set(std::string_view text) {
    const std::string_view name = take_until(text, ' ');
    const auto* known = std::ranges::find(known_options, name, &Known::name);
    if (known == known_options.end()) {
        return "unsupported";
    }
    // Up to git 2.44 this one has no value.
    const auto value = name == "object-format" && text.empty() ? "true" : git::c_unquote(text);
    const std::size_t colon = value ? value->rfind(':') : std::string::npos;
    if (!value || !is_valid(known->type, *value) || (name == "cas" && colon == std::string::npos)) {
        return concat("error ", quote(text), " is not a value for ", name);
    }
    if (name == "cas") {
        leases_[value->substr(0, colon)] = value->substr(colon + 1);
    } else {
        values_[std::string(name)].push_back(*value);
    }
    return "ok";
}

std::vector<std::string> Options::all_of(std::string_view name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? std::vector<std::string>() : found->second;
}

std::string Options::last_of(std::string_view name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? "" : found->second.back();
}

bool Options::is_on(std::string_view flag) const {
    const std::string value = last_of(flag);
    return value == "true" || value == "1";
}

git::CustomService Options::custom_service() const {
    const std::string command = last_of("servpath");
    return command.empty() ? std::nullopt : git::CustomService(command);
}

transfer::FetchOptions Options::for_fetch() const {
    transfer::FetchOptions options{.progress = is_on("progress"),
                                   .quiet = last_of("verbosity") == "0",
                                   .cloning = is_on("cloning"),
                                   .follow_tags = is_on("followtags"),
                                   .check_connectivity = is_on("check-connectivity"),
                                   .custom_service = custom_service()};
    std::vector<std::string>& arguments = options.git_arguments;
    // Git sets a depth of zero for the second fetch, in which it follows tags.
    if (parse_integer(last_of("depth")) > 0) {
        arguments.push_back("--depth=" + last_of("depth"));
        if (is_on("deepen-relative")) {
            arguments.emplace_back("--deepen-relative");
        }
    }
    if (const std::string date = last_of("deepen-since"); !date.empty()) {
        arguments.push_back("--shallow-since=" + date);
    }
    for (const std::string& revision : all_of("deepen-not")) {
        arguments.push_back("--shallow-exclude=" + revision);
    }
    options.may_deepen = !arguments.empty() && arguments != std::vector<std::string>{"--depth=1"};
    if (const std::string filter = last_of("filter"); !filter.empty()) {
        arguments.push_back("--filter=" + filter);
    }
    for (const char* flag : {"from-promisor", "refetch"}) {
        if (is_on(flag)) {
            arguments.push_back(concat("--", flag));
        }
    }
    return options;
}

receive::PushOptions Options::for_push() const {
    using receive::Signing;
    return {.atomicity = is_on("atomic") ? git::Atomicity::all_or_none : git::Atomicity::each_alone,
            .progress = is_on("progress"),
            .dry_run = is_on("dry-run"),
            .signing = last_of("pushcert") == "if-asked" ? Signing::if_asked
                       : is_on("pushcert")               ? Signing::yes
                                                         : Signing::no,
            .custom_service = custom_service(),
            .push_options = all_of("push-option")};
}

void Options::forget_push_batch() {
    leases_.clear();
    values_.erase("push-option");
}

} // namespace maka::helper
