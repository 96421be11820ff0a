#include "store/replica/compaction.h"

#include "git/base/quoting.h"
#include "git/objects/history.h"
#include "git/repo/programs.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/durable.h"
#include "platform/fs/machine.h"
#include "platform/fs/sync_batch.h"
#include "platform/fs/temporary_directory.h"
#include "store/model/journal_entry.h"
#include "store/objects/git_packing.h"
#include "store/objects/integrity.h"
#include "store/objects/object_files.h"
#include "store/replica/journal.h"
#include "store/replica/retention.h"

#include <algorithm>

namespace maka::store {
namespace {

using git::ObjectId;
using platform::join;

// Lists the objects that the revisions reach, with their paths, and in the order that makes a good pack.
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
                    "free some space there, or add a node and then run: git maka rebalance <store>");
    }
}

// Tells whether the replica is still the one that it was. The directory is held open, or a new one could get
// its inode number.
class ReplicaPin {
public:
    explicit ReplicaPin(const ReplicaFiles& files)
        : path_(files.path()), directory_(platform::File::open(path_)) {}

    void expect_in_place() const {
        const auto now = platform::status_of(path_);
        if (directory_ ? !now || now->identity != directory_->status().identity : now.has_value()) {
            throw Error(Fault::repository_replaced, concat(quote(path_), " was removed or rebuilt meanwhile"),
                        "run the command again");
        }
    }

    // What `work` finds, or fails at, counts only if the replica has stayed.
    template <typename Work>
    auto guard(const Work& work) const {
        try {
            return work();
        } catch (const Error&) {
            expect_in_place();
            throw;
        }
    }

private:
    std::string path_;
    std::optional<platform::File> directory_;
};

// Where new packs are written: on the replica's disk but outside it, since git makes any directory that it
// misses. The caller holds the compaction lock.
class PackStaging {
public:
    explicit PackStaging(const ReplicaFiles& files)
        : directory_(cleared(join(files.incoming_directory(), "packing"))) {}

    void write_pack(const git::Repository& replica, std::string object_lines) {
        if (object_lines.empty()) {
            return;
        }
        platform::Command command =
            git::git_command(replica, {"pack-objects", "--all-progress", "--delta-base-offset",
                                       "--index-version=2", join(directory_.path(), "new")});
        command.environment["GIT_OBJECT_DIRECTORY"] = directory_.path();
        command.environment["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = git::c_quote(replica.layout.object_dir);
        command.input = std::move(object_lines);
        const std::string output = run_with_progress(std::move(command), replica);
        platform::SyncBatch syncs;
        const std::size_t known = names_.size();
        for (const std::string_view line : split(output, '\n')) {
            if (const auto name = ObjectId::parse(line, replica.hash)) {
                const std::string stem = stem_of(*names_.insert(name->hex()).first);
                syncs.add(stem + ".pack");
                syncs.add(stem + ".idx");
            }
        }
        if (names_.size() == known) {
            throw Error(Fault::git_failed, "'git pack-objects' named no new pack");
        }
        syncs.flush();
    }

    // Moves the new packs into the replica durably; the caller holds its lock. Returns their paths there,
    // without the extension.
    [[nodiscard]] std::set<std::string> install(const git::Repository& replica) const {
        const std::string directory = join(replica.layout.object_dir, "pack");
        platform::make_directories_durably(directory);
        std::set<std::string> stems;
        for (const std::string& name : names_) {
            const std::string& stem = *stems.insert(concat(directory, "/pack-", name)).first;
            for (const char* extension : {".pack", ".idx"}) {
                check(platform::rename_file(stem_of(name) + extension, stem + extension), "create",
                      stem + extension);
            }
        }
        check(platform::sync_path(directory), "sync", directory);
        return stems;
    }

private:
    // Empties the directory of what killed packers have left.
    static std::string cleared(std::string parent) {
        platform::remove_tree(parent);
        platform::make_directories_durably(parent);
        return parent;
    }

    [[nodiscard]] std::string stem_of(const std::string& name) const {
        return concat(directory_.path(), "/new-", name);
    }

    platform::TemporaryDirectory directory_;
    std::set<std::string> names_;
};

// The replica's refs, and the entries of its journal that stay.
struct Retained {
    ReplicaView view;
    std::vector<JournalEntry> journal;
    std::size_t expired_entries = 0;

    Retained(ReplicaFiles& files, std::int64_t cutoff) : view(replica::inspect(files, Detail::refs)) {
        if (!view.refs || view.problem) {
            throw Error(Fault::damaged_ref, concat("the refs of ", quote(files.path()), " cannot be read"),
                        "git maka repair <store>");
        }
        std::vector<JournalEntry> all = read_journal(files.journal_path());
        const auto count = [](const std::vector<JournalEntry>& entries) {
            return static_cast<std::size_t>(std::ranges::count_if(
                entries, [](const JournalEntry& entry) { return entry.note.kind != NoteKind::prune; }));
        };
        expired_entries = count(all);
        journal = unexpired(std::move(all), view, cutoff);
        expired_entries -= count(journal);
    }
};

// The tips whose objects must not be pruned, apart from those in `packed`.
std::vector<ObjectId> roots_of(const git::Repository& replica, const ReplicaView& view,
                               const std::vector<JournalEntry>& journal, const git::IdSet& packed) {
    std::vector<ObjectId> roots;
    for (const std::optional<RefTable>& refs : {view.refs, view.intended_refs}) {
        std::ranges::copy_if(refs ? refs->tips() : std::vector<ObjectId>(), std::back_inserter(roots),
                             [&](const ObjectId& id) { return !packed.contains(id); });
    }
    git::IdSet named;
    for (const JournalEntry& entry : journal) {
        add_named(entry, named);
    }
    erase_if(named, [&](const ObjectId& id) { return packed.contains(id) || id.hash() != replica.hash; });
    // A replica may never have had what its journal's older entries name, or only a part.
    const std::vector<ObjectId> complete =
        complete_in(replica, {named.begin(), named.end()}, view.refs.value());
    roots.insert(roots.end(), complete.begin(), complete.end());
    return roots;
}

// The paths, without the extension, of packs that have no index yet, or none any more since their removal was
// cut off.
std::vector<std::string> unindexed_packs(const git::Repository& replica) {
    constexpr std::string_view extension = ".pack";
    const std::string directory = join(replica.layout.object_dir, "pack");
    std::vector<std::string> stems;
    for (const auto& [name, kind] : platform::list_directory(directory)) {
        if (const std::string stem = join(directory, name.substr(0, name.rfind('.')));
            name.ends_with(extension) && !platform::exists(stem + ".idx")) {
            stems.push_back(stem);
        }
    }
    return stems;
}

void remove_replaced(const git::Repository& replica, const ObjectFiles& replaced,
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
    platform::remove_tree(
        join(replica.layout.object_dir, "tmp_objdir-packing")); // An earlier release made it.
}

// With no time to keep, not even a clock that was ahead may save an entry.
std::int64_t cutoff_for(std::int64_t prune_after) {
    return prune_after > 0 ? platform::wall_time().seconds - prune_after : INT64_MAX;
}

Compacted compact_pinned(ReplicaFiles& files, const Compaction& how, const ReplicaPin& pin) {
    const bool only_looks = how.depth == Compaction::Depth::look;
    const std::optional<platform::PathLock> alone = only_looks ? std::nullopt : files.try_lock_compaction();
    const git::Repository replica = files.open();
    ObjectFiles found(replica);
    Compacted result{found.loose.size(), found.packs.size(), 0,
                     found.bytes(),      found.bytes(),      !only_looks && !alone};

    const bool prunes = how.prune_after && how.depth != Compaction::Depth::routine;
    const std::int64_t cutoff = prunes ? cutoff_for(*how.prune_after) : INT64_MIN;
    if (how.depth == Compaction::Depth::routine) {
        found.leave_out_large_packs();
    }
    if (prunes && only_looks) {
        result.expired_entries = Retained(files, cutoff).expired_entries;
    }
    if (!alone || (!prunes && found.loose.empty() && found.packs.size() <= 1)) {
        return result;
    }

    PackStaging staging(files);
    const std::vector<std::string> unindexed = prunes ? unindexed_packs(replica) : std::vector<std::string>();
    // What is left after pruning may fit where the whole would not.
    if (prunes) {
        std::ranges::for_each(found.temporary_files, platform::remove_file);
    } else {
        expect_room(replica, found.bytes());
    }
    std::vector<ObjectId> roots;
    if (how.depth == Compaction::Depth::full) {
        const Retained before(files, cutoff);
        roots = roots_of(replica, before.view, prunes ? before.journal : std::vector<JournalEntry>(), {});
    }
    staging.write_pack(replica, (roots.empty() ? "" : reachable_lines(replica, revision_lines(roots))) +
                                    (prunes ? "" : revision_lines(found.ids(replica.hash))));

    files.lock();
    pin.expect_in_place();
    if (files.open().hash != replica.hash) {
        throw Error(Fault::repository_replaced, concat(quote(files.path()), " took another hash meanwhile"),
                    "run the command again");
    }
    if (prunes) {
        const Retained now(files, cutoff);
        if (const auto newer = roots_of(replica, now.view, now.journal, {roots.begin(), roots.end()});
            !newer.empty()) {
            staging.write_pack(replica,
                               reachable_lines(replica, revision_lines(newer) + revision_lines(roots, "^")));
        }
        replace_journal(files.journal_path(), now.journal);
        result.expired_entries = now.expired_entries;
    }
    // By now a live writer has added the index.
    for (const std::string& stem : unindexed) {
        if (!platform::exists(stem + ".idx")) {
            found.packs.emplace_back(0, stem);
        }
    }
    remove_replaced(replica, found, staging.install(replica));
    result.bytes_after = ObjectFiles(replica).bytes();
    return result;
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
    const ReplicaPin pin(files);
    return pin.guard([&] { return compact_pinned(files, how, pin); });
}

std::optional<std::string> find_damage_in(ReplicaFiles& files) {
    // Packing moves objects, which `git fsck` would take for missing.
    const platform::PathLock no_compaction = files.lock_compaction();
    const ReplicaPin pin(files);
    std::optional<std::string> damage = pin.guard([&] { return find_damage(files.open()); });
    pin.expect_in_place();
    return damage;
}

void lend_objects(ReplicaFiles& files, const git::Repository& copy) {
    files.lock();
    const git::Repository replica = files.open();
    const ObjectFiles found(replica);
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
