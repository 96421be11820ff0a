#include "store/objects/integrity.h"

#include "git/packs/pack_verifier.h"
#include "git/refs/ref_name.h"
#include "git/refs/ref_reader.h"
#include "git/repo/programs.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/objects/git_packing.h"
#include "store/objects/object_set.h"
#include "transfer/objects/object_walk.h"

#include <algorithm>

namespace maka::store {
namespace {

void ignore_output(std::string_view /*piece*/) {}

platform::Command walk_command(const git::Repository& repository, const char* selection) {
    platform::Command command =
        git::git_command(repository, {"rev-list", "--objects", "--no-object-names", selection});
    command.environment["GIT_NO_REPLACE_OBJECTS"] = "1";
    return command;
}

// The ids of the objects that a message names, and the values of the refs that it names.
std::vector<git::ObjectId> ids_named_in(std::string_view message, const git::Repository& repository) {
    std::vector<git::ObjectId> ids;
    for (std::string_view word : split(message, ' ')) {
        word.remove_prefix(std::min(word.size(), word.find_first_not_of("'(")));
        git::RefValue id = git::ObjectId::parse(word.substr(0, hex_size(repository.hash)), repository.hash);
        if (!id && repository.has_file_refs && git::is_valid_full_ref_name(word)) {
            id = git::RefReader(repository.layout, repository.hash).resolve(std::string(word)).id;
        }
        if (id) {
            ids.push_back(*id);
        }
    }
    return ids;
}

bool is_damage(const Error& error) {
    return error.fault() == Fault::damaged_object || error.fault() == Fault::damaged_ref ||
           error.fault() == Fault::unknown_format;
}

std::optional<std::string> damage_in_packs(const git::Repository& replica) {
    try {
        for (const std::string& stem : git::list_pack_stems(replica.layout.object_dir)) {
            if (const auto pack = git::Pack::open(stem, replica.hash)) {
                pack->verifier().verify_checksums();
            }
        }
    } catch (const Error& error) {
        if (!is_damage(error)) {
            throw;
        }
        return error.what();
    }
    return std::nullopt;
}

std::optional<std::string> damage_found_by_git(const git::Repository& replica) {
    git::Diagnostics fsck;
    try {
        fsck = git::diagnose(
            git::git_command(replica, {"fsck", "--full", "--no-dangling", "--no-reflogs", "--no-progress"}),
            ignore_output);
    } catch (const Error&) {
        // A damaged size in a pack makes git ask for more memory than there is.
        if (auto damage = damage_in_packs(replica)) {
            return damage;
        }
        throw;
    }
    if (fsck.exit.succeeded()) {
        return std::nullopt;
    }
    std::erase_if(fsck.errors,
                  [](const std::string& line) { return line.find("/objects/") == std::string::npos; });
    if (auto damage = fsck.corruption()) {
        return damage;
    }
    if (auto damage = damage_in_packs(replica)) {
        return damage;
    }
    // Git also objects to old history that breaks its later rules, and to rubbish that no ref reaches.
    platform::Command command = walk_command(replica, "--all");
    command.arguments.insert(command.arguments.end(), {"--verify-objects", "--quiet"});
    const git::Diagnostics walk = git::diagnose(std::move(command), ignore_output);
    if (!walk.exit.succeeded()) {
        return confirmed_finding(walk, replica);
    }
    // A blob that fails its check leaves the exit status as it is.
    const auto mismatch = std::ranges::find_if(
        walk.errors, [](const std::string& line) { return line.starts_with("error: hash mismatch"); });
    return mismatch == walk.errors.end() ? std::nullopt : std::optional(*mismatch);
}

} // namespace

bool is_failure_to_check(const Error& error) {
    return error.fault() == Fault::git_failed || error.fault() == Fault::io_error ||
           error.fault() == Fault::disk_full;
}

bool is_complete(const git::Repository& repository, const std::vector<git::ObjectId>& tips,
                 const RefTable& trusted) {
    if (tips.empty()) {
        return true;
    }
    if (repository.hash == git::HashAlgorithm::sha1) {
        git::OpenRepository replica(repository);
        const ObjectRequest request{tips, trusted};
        transfer::Haves haves = haves_of(replica, request);
        try {
            auto list = walk_short_lines(replica, request);
            if (list || (list = walk_objects(replica, haves, tips, transfer::longest_walk_in_process))) {
                return std::ranges::all_of(*list, [&](const transfer::ListedObject& object) {
                    return replica.objects.type_of(object.id).has_value();
                });
            }
        } catch (const Error& error) {
            if (error.fault() == Fault::missing_object) {
                return false;
            }
            if (error.fault() != Fault::unknown_format) {
                throw;
            }
        }
    }
    // Not `--quiet`: the output is what shows that a long walk makes progress.
    platform::Command command = walk_command(repository, "--stdin");
    command.input = revision_lines(tips) + revision_lines(trusted.tips(), "^");
    const git::Diagnostics walk = git::diagnose(std::move(command), ignore_output);
    if (!walk.exit.succeeded()) {
        log::debug("incomplete", {{"cause", confirmed_finding(walk, repository)}});
    }
    return walk.exit.succeeded();
}

std::optional<std::string> find_damage(const git::Repository& replica) {
    try {
        return damage_found_by_git(replica);
    } catch (const Error& error) {
        throw Error(error.fault(), concat("cannot check ", quote(replica.layout.git_dir), ": ", error.what()),
                    error.hint());
    }
}

std::string confirmed_finding(const git::Diagnostics& said, const git::Repository& repository) {
    if (std::optional<std::string> corruption = said.corruption()) {
        return std::move(*corruption);
    }
    git::ObjectDatabase objects(repository);
    const auto is_absent = [&](const git::ObjectId& id) { return !objects.type_of(id); };
    for (const std::string& line : said.errors) {
        try {
            if (std::ranges::any_of(ids_named_in(line, repository), is_absent)) {
                return line;
            }
        } catch (const Error& error) {
            if (!is_damage(error)) {
                throw;
            }
            return line;
        }
    }
    said.fail_without_finding();
}

} // namespace maka::store
