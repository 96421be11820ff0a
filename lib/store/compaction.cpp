#include "store/compaction.h"

#include "git/history.h"
#include "git/programs.h"
#include "git/quoting.h"
#include "platform/durable.h"
#include "platform/machine.h"
#include "platform/path.h"
#include "platform/temporary_directory.h"
#include "platform/text.h"
#include "store/cargo.h"
#include "store/inventory.h"
#include "store/journal.h"

#include <algorithm>

namespace maka::store {
namespace {

using git::ObjectId;
using platform::join;

// With their paths, and in the order that makes a good pack.
std::string reachable_lines(const git::Repository& replica, const std::string& revisions) {
    platform::Command command = git::git_command(replica, {"rev-list", "--objects", "--stdin"});
    command.environment["GIT_NO_REPLACE_OBJECTS"] = "1";
    command.input = revisions;
    return git::output_of(command);
}

// Even for a moment, a full disk would stop the pushes to every repository on it.
void expect_room(const git::Repository& replica, std::uint64_t bytes) {
    if (const std::uint64_t free = platform::space_at(replica.layout.object_dir).free;
        free < bytes + bytes / 8) {
        throw Error(Fault::disk_full,
                    concat("packing ", quote(replica.layout.git_dir), " may need ", readable_size(bytes),
                           ", and its disk has only ", readable_size(free), " free"),
                    "free some space there, or move replicas away with 'git maka node add' and 'rebalance'");
    }
}

// Durably. Adds the stems of the new packs to `written`.
void write_pack(const git::Repository& replica, std::string object_lines, std::set<std::string>& written) {
    if (object_lines.empty()) {
        return;
    }
    const std::string directory = join(replica.layout.object_dir, "pack");
    // Git leaves its unfinished pack behind if it fails. Only one process packs a replica at a time.
    const std::string workshop = join(replica.layout.object_dir, "tmp_objdir-packing");
    platform::remove_tree(workshop);
    check(platform::make_directory(workshop), "create", workshop);
    platform::Command command =
        git::git_command(replica, {"pack-objects", "--all-progress", "--delta-base-offset",
                                   "--index-version=2", join(directory, "pack")});
    command.environment["GIT_OBJECT_DIRECTORY"] = workshop;
    command.environment["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = git::c_quote(replica.layout.object_dir);
    command.input = std::move(object_lines);
    std::string output;
    try {
        output = run_with_progress(std::move(command), replica);
    } catch (const Error&) {
        platform::remove_tree(workshop);
        throw;
    }
    platform::remove_tree(workshop);
    platform::SyncBatch syncs;
    syncs.add(directory);
    const std::size_t known = written.size();
    for (const std::string_view line : split(output, '\n')) {
        if (const auto name = ObjectId::parse(line, replica.hash)) {
            const std::string& stem = *written.insert(concat(directory, "/pack-", name->hex())).first;
            syncs.add(stem + ".pack");
            syncs.add(stem + ".idx");
        }
    }
    if (written.size() == known) {
        throw Error(Fault::git_failed, "'git pack-objects' named no new pack");
    }
    syncs.flush();
}

// The newest always stays: readers may be at the state before it.
std::vector<JournalEntry> unexpired(std::vector<JournalEntry> entries, std::int64_t cutoff) {
    const auto is_kept = [&](const JournalEntry& entry) {
        return entry.time > cutoff || &entry == &entries.back();
    };
    entries.erase(entries.begin(), std::ranges::find_if(entries, is_kept));
    return entries;
}

// All that must not be pruned.
std::vector<ObjectId> roots_of(ReplicaFiles& files, const git::Repository& replica,
                               const std::vector<JournalEntry>& journal) {
    const ReplicaView view = replica::inspect(files, Detail::refs);
    if (!view.refs || !view.problem.empty()) {
        throw Error(Fault::damaged_ref, concat("the refs of ", quote(files.path()), " cannot be read"),
                    "run 'git maka repair'");
    }
    git::IdSet named;
    for (const JournalEntry& entry : journal) {
        for (const Change& change : entry.note.changes) {
            for (const std::optional<Target>& target : {change.from, change.to}) {
                named.insert(target.value_or(Target{ObjectId(replica.hash)}).id);
            }
        }
    }
    // A replica that was rebuilt never had what its journal's older entries name.
    std::vector<ObjectId> roots = present_in(replica, {named.begin(), named.end()});
    for (const std::optional<RefTable>& refs : {view.refs, view.intended_refs}) {
        const std::vector<ObjectId> tips = refs ? refs->tips() : std::vector<ObjectId>();
        roots.insert(roots.end(), tips.begin(), tips.end());
    }
    return roots;
}

void remove_replaced(const git::Repository& replica, const Inventory& replaced,
                     const std::set<std::string>& written) {
    for (const auto& [size, stem] : replaced.packs) {
        for (const char* extension : {".idx", ".pack", ".rev", ".bitmap", ".keep"}) {
            if (!written.contains(stem)) {
                platform::remove_file(stem + extension);
            }
        }
    }
    for (const ObjectId& id : replaced.loose) {
        platform::remove_file(git::loose_path(replica.layout.object_dir, id));
    }
    platform::remove_file(join(replica.layout.object_dir, "pack/multi-pack-index"));
}

} // namespace

bool is_compaction_due(const git::Repository& replica) {
    constexpr std::size_t most_in_sample = 8;
    constexpr std::size_t most_pack_files = 100;
    const auto has_more = [&](const char* directory, std::size_t most) {
        return platform::list_directory(join(replica.layout.object_dir, directory), most + 1).size() > most;
    };
    return has_more("17", most_in_sample) || has_more("pack", most_pack_files);
}

Compacted compact(ReplicaFiles& files, const Compaction& how) {
    const bool only_looks = how.depth == Compaction::Depth::look;
    const std::optional<platform::PathLock> alone = only_looks ? std::nullopt : files.try_lock_compaction();
    const git::Repository replica = files.open();
    Inventory found(replica);
    Compacted result{found.loose.size(), found.packs.size(), 0,
                     found.bytes(),      found.bytes(),      !only_looks && !alone};

    const bool prunes = how.prune_after && how.depth != Compaction::Depth::routine;
    const std::int64_t cutoff =
        platform::wall_time().seconds - std::max<std::int64_t>(how.prune_after.value_or(0), 0);
    std::vector<JournalEntry> journal =
        prunes ? read_journal(files.journal_path()) : std::vector<JournalEntry>();
    result.expired_entries = journal.size();
    journal = unexpired(std::move(journal), cutoff);
    result.expired_entries -= journal.size();
    if (how.depth == Compaction::Depth::routine) {
        found.leave_out_large_packs();
    }
    if (!alone || (!prunes && found.loose.empty() && found.packs.size() <= 1)) {
        return result;
    }

    // What is left after pruning may fit where the whole would not.
    if (prunes) {
        std::ranges::for_each(found.temporary_files, platform::remove_file);
    } else {
        expect_room(replica, found.bytes());
    }
    std::set<std::string> written;
    const std::vector<ObjectId> roots =
        how.depth == Compaction::Depth::full ? roots_of(files, replica, journal) : std::vector<ObjectId>();
    write_pack(replica,
               (roots.empty() ? "" : reachable_lines(replica, revision_lines(roots))) +
                   (prunes ? "" : revision_lines(found.ids(replica.hash))),
               written);

    files.lock();
    if (files.open().identity != replica.identity) {
        throw Error(Fault::repository_replaced,
                    concat(quote(files.path()), " was rebuilt while it was being packed"));
    }
    if (prunes) {
        journal = unexpired(read_journal(files.journal_path()), cutoff);
        const git::IdSet packed(roots.begin(), roots.end());
        std::vector<ObjectId> newer = roots_of(files, replica, journal);
        std::erase_if(newer, [&](const ObjectId& id) { return packed.contains(id); });
        write_pack(replica, reachable_lines(replica, revision_lines(newer) + revision_lines(roots, "^")),
                   written);
        replace_journal(files.journal_path(), journal);
    }
    remove_replaced(replica, found, written);
    result.bytes_after = Inventory(replica).bytes();
    return result;
}

void lend_objects(ReplicaFiles& files, const git::Repository& copy) {
    files.lock();
    const git::Repository replica = files.open();
    const Inventory found(replica);
    std::vector<std::string> paths;
    for (const auto& [size, stem] : found.packs) {
        paths.insert(paths.end(), {stem + ".pack", stem + ".idx"});
    }
    for (const ObjectId& id : found.loose) {
        paths.push_back(git::loose_path(replica.layout.object_dir, id));
    }
    platform::SyncBatch syncs;
    for (const std::string& path : paths) {
        const std::string link = copy.layout.object_dir + path.substr(replica.layout.object_dir.size());
        const std::string directory(platform::parent_of(link));
        platform::make_directories_durably(directory);
        if (const std::error_code error = platform::link_file(path, link);
            error && error != std::errc::file_exists) {
            platform::replace_file_durably(link, platform::MappedFile::open(path).value().bytes());
        }
        syncs.add(directory);
    }
    syncs.flush();
}

} // namespace maka::store
