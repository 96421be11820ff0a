#include "cli/common/workspace.h"

#include "admission/path_layer.h"
#include "cli/common/remote_urls.h"
#include "git/repo/config_files.h"
#include "git/repo/diagnostics.h"
#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

namespace maka::cli {
namespace {

std::optional<std::string> ask_for_path(const std::string& option) {
    auto path = ask_git({"rev-parse", option});
    if (path && path->ends_with('\n')) {
        path->pop_back();
    }
    return path;
}

admission::Address local_address(const std::string& url, const git::Config& config) {
    const auto local = as_maka_url(url);
    admission::Address address = admission::parse_address(local.value_or(url), config);
    if (!local && !address.has_credential) {
        refuse_network_url(url);
    }
    return address;
}

} // namespace

Workspace::Workspace() : top_(platform::current_directory()) {
    const auto git_dir = ask_for_path("--absolute-git-dir");
    const auto layout = git_dir ? std::optional(git::Layout::of(*git_dir)) : std::nullopt;
    config_ = git::read_client_config(layout);
    if (layout) {
        repository_.emplace(*layout, config_, git::Side::local);
        top_ = ask_for_path("--show-toplevel").value_or(top_);
    }
}

const git::Repository& Workspace::require_repository() const {
    if (!repository_) {
        throw Error(Fault::bad_request, concat(quote(top_), " is not in a Git repository"),
                    "run this in a clone; 'git status' says why git finds none");
    }
    return *repository_;
}

admission::Address Workspace::address_of_remote(const std::string& url) const {
    admission::Address address = local_address(url, config_);
    if (!address.has_credential) {
        address.path = platform::join(top_, address.path);
    }
    return address;
}

std::vector<admission::Address> Workspace::addresses_of(const std::string& target,
                                                        transfer::Direction direction) const {
    std::vector<admission::Address> addresses;
    for (const std::string& url : urls_of_remote(config_, target, direction)) {
        addresses.push_back(address_of_remote(url));
    }
    if (addresses.empty()) {
        addresses.push_back(local_address(rewrite_url(config_, target, direction), config_));
    }
    return addresses;
}

std::variant<git::Layout, admission::Refusal> Workspace::find_repository(const std::string& target) const {
    admission::Findings findings;
    const auto probe = check_path(addresses_of(target, transfer::Direction::push).front(),
                                  admission::Policy(config_, target), findings);
    if (!probe) {
        return *findings.main_refusal();
    }
    if (probe->name_in_store) {
        return admission::Refusal{
            admission::Layer::repository, admission::Reason::not_a_repository,
            concat(quote(probe->path), " is a store, and Maka leaves no lock files in one"),
            "to see how it is doing: git maka status " + shell_word(probe->path)};
    }
    if (probe->defect && probe->defect->reason != admission::Reason::head_invalid &&
        probe->defect->reason != admission::Reason::objects_missing) {
        return *probe->defect;
    }
    return probe->layout;
}

std::optional<std::string> ask_git(const std::vector<std::string>& arguments) {
    if (!platform::find_program("git")) {
        return std::nullopt;
    }
    platform::Command command{{"git"}, platform::current_environment()};
    command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
    std::string output;
    const git::Diagnostics said =
        git::diagnose(std::move(command), [&](std::string_view piece) { output += piece; });
    return said.exit.succeeded() ? std::optional(std::move(output)) : std::nullopt;
}

} // namespace maka::cli
