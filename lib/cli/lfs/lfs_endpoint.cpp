#include "cli/lfs/lfs_endpoint.h"

#include "cli/common/remote_urls.h"
#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

namespace maka::cli {
namespace {

using transfer::Direction;

// Reads `.lfsconfig` from the work tree, else the index, else HEAD.
git::Config read_lfsconfig(const Workspace& workspace) {
    std::optional<std::string> listing;
    for (const std::string& source :
         {"--file=" + platform::join(workspace.top(), ".lfsconfig"), std::string("--blob=:.lfsconfig"),
          std::string("--blob=HEAD:.lfsconfig")}) {
        listing = listing ? listing : ask_git({"config", source, "--list", "-z"});
    }
    std::vector<git::ConfigEntry> entries;
    const std::string text = listing.value_or("");
    for (std::string_view value : split(text, '\0')) {
        const std::string_view key = take_until(value, '\n');
        // The only URLs that git-lfs accepts from there.
        if (key == "lfs.url" || key == "lfs.pushurl" || glob_matches("remote.*.lfsurl", key)) {
            entries.push_back({git::Scope::local, std::string(key), std::string(value)});
        }
    }
    return git::Config(std::move(entries));
}

LfsEndpoint configured_endpoint(const Workspace& workspace, const std::string& remote, Direction direction) {
    const git::Config committed = read_lfsconfig(workspace);
    const std::string prefix = concat("remote.", remote, ".");
    for (const std::string& stem : {std::string("lfs."), prefix + "lfs", prefix}) {
        for (const std::string_view field : {"pushurl", "url"}) {
            if (field == "pushurl" && direction != Direction::push) {
                continue;
            }
            if (const auto url = workspace.config().text(concat(stem, field))) {
                return {*url, true};
            }
            if (const auto url = committed.text(concat(stem, field))) {
                return {*url, false};
            }
        }
    }
    return {remote, true};
}

} // namespace

LfsEndpoint find_lfs_endpoint(const Workspace& workspace, const std::string& remote, Direction direction) {
    LfsEndpoint endpoint = configured_endpoint(workspace, remote, direction);
    endpoint.url = rewrite_url(workspace.config(), endpoint.url, direction);
    if (!is_maka_url(endpoint.url)) {
        throw Error(
            Fault::bad_url, "git-lfs chose Maka's agent for a remote that has no Maka URL",
            "'git lfs env' shows the endpoint; only lfs.maka::.standalonetransferagent should name 'maka'");
    }
    return endpoint;
}

} // namespace maka::cli
