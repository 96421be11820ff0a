#include "transfer/push/send_pack_refs.h"

#include "git/base/permissions.h"
#include "git/refs/ref_name.h"
#include "git/repo/programs.h"
#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/case_folding.h"

#include <algorithm>

namespace maka::transfer {

std::optional<std::string> exact_destination(const receive::Update& update, const git::RefSnapshot& listed) {
    const auto is_another = [&](const std::string& name) { return name != update.name && listed.find(name); };
    for (const std::string_view prefix : {"", "refs/", "refs/heads/", "refs/tags/", "refs/remotes/"}) {
        // Only a ref that exists can be found by a short name.
        if (std::string_view spelling = update.name;
            (prefix.empty() || update.from) && take_prefix(spelling, prefix) &&
            std::ranges::none_of(git::full_names_for(spelling), is_another)) {
            return std::string(spelling);
        }
    }
    return std::nullopt;
}

std::unique_ptr<SendPackRefs> SendPackRefs::make(const git::Repository& remote,
                                                 const git::RefSnapshot& listed, const git::Repository& local,
                                                 std::span<const receive::Update> updates,
                                                 const receive::PushOptions& options) {
    constexpr std::size_t fewest_worth_it = 32;
    const std::string& url = remote.layout.git_dir;
    const auto rewrites_url = [&](const git::ConfigEntry& entry) {
        return glob_matches("url.*.insteadof", entry.key) && url.starts_with(entry.value.value_or(""));
    };
    // Both a refspec and a lease for one ref can catch another whose name ends with the first one's.
    const auto needs_pattern = [&](const receive::Update& update) {
        return update.name.find("/refs/") != std::string::npos || !exact_destination(update, listed);
    };
    if (updates.size() < fewest_worth_it && std::ranges::none_of(updates, needs_pattern)) {
        return nullptr;
    }
    // A signing key may be set for this worktree alone, and a lazy fetch would meet the scratch refs.
    if (options.signing != receive::Signing::no || !local.has_file_refs || local.is_incomplete() ||
        std::ranges::any_of(local.config.entries(), rewrites_url)) {
        return nullptr;
    }
    try {
        auto refs = std::make_unique<SendPackRefs>();
        refs->url_ = url;
        const std::string& git_dir = refs->git_dir_.path();
        platform::write_new_file(platform::join(git_dir, "HEAD"), "ref: refs/worktree/none\n");
        platform::write_new_file(platform::join(git_dir, "commondir"), local.layout.common_dir + "\n");
        if (platform::folds_case(git_dir, "commondir")) {
            return nullptr; // A filesystem that folds case would have git push to names that were not
                            // admitted.
        }
        for (const receive::Update& update : updates) {
            if (update.from) {
                refs->add_ref("from", update.name, *update.from);
            }
            if (update.to) {
                refs->add_ref("to", update.name, *update.to);
            } else {
                refs->refspecs_ += concat(":", exact_destination(update, listed).value_or(update.name), "\n");
            }
        }
        return refs;
    } catch (const Error&) {
        return nullptr; // No space, or names that the filesystem cannot hold side by side.
    }
}

void SendPackRefs::add_ref(std::string_view group, const std::string& name,
                           const git::ObjectId& value) const {
    const std::string path = concat(git_dir_.path(), "/refs/worktree/", group, name.substr(name.find('/')));
    if (const std::string directory(platform::parent_of(path)); !platform::is_directory(directory)) {
        check(git::Permissions(git::Config()).make_directories(directory), "create", directory);
    }
    platform::write_new_file(path, value.hex() + "\n");
}

void SendPackRefs::apply_to(platform::Command& send_pack) const {
    send_pack.arguments.insert(send_pack.arguments.end(), {"--remote=maka-stage", "--force-with-lease"});
    send_pack.input = refspecs_;
    platform::Environment& environment = send_pack.environment;
    environment["GIT_DIR"] = git_dir_.path();
    git::add_config(environment, "remote.maka-stage.url", url_);
    git::add_config(environment, "remote.maka-stage.fetch", "+refs/*:refs/worktree/from/*");
    // Afterwards git updates the scratch refs, which is nobody's business.
    git::add_config(environment, "core.hooksPath", platform::join(git_dir_.path(), "hooks"));
    git::add_config(environment, "core.fsync", "none");
}

} // namespace maka::transfer
