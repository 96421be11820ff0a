#include "store/replica/replica_files.h"

#include "git/refs/ref_reader.h"
#include "git/repo/scratch_repository.h"
#include "platform/base/error.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/durable.h"
#include "platform/fs/machine.h"
#include "platform/fs/sync_batch.h"
#include "platform/fs/temporary_directory.h"
#include "platform/fs/temporary_file.h"
#include "platform/process/process_table.h"
#include "platform/process/scheduler.h"
#include "store/objects/bare_repository.h"
#include "store/objects/integrity.h"
#include "store/replica/formats.h"
#include "store/replica/journal.h"
#include "store/replica/node_files.h"
#include "store/replica/replica_layout.h"
#include "store/replica/reserve.h"
#include "store/replica/state_file.h"
#include "store/replica/unfinished.h"
#include "transfer/route/route.h"

#include <algorithm>

namespace maka::store {
namespace {

using platform::join;
using platform::PathLock;

void sync(const std::string& path) {
    check(platform::sync_path(path), "sync", path);
}

} // namespace

ReplicaFiles::ReplicaFiles(std::string node_directory, const std::string& name,
                           platform::Duration longest_lock_wait)
    : node_directory_(std::move(node_directory)), path_(concat(node_directory_, "/", name, ".git")),
      flat_name_(to_lower(name)), longest_lock_wait_(longest_lock_wait) {
    std::ranges::replace(flat_name_, '/', '=');
    expect_own_spelling(node_directory_, path_);
}

std::string ReplicaFiles::file(std::string_view name) const {
    return join(path_, name);
}

std::string ReplicaFiles::staged_refs_file(const State& intent) const {
    return file(concat(staged_prefix, "refs-", intent.transaction));
}

std::string ReplicaFiles::own_directory(std::string_view purpose, std::string_view entry) const {
    return concat(own_files_of(node_directory_), "/", purpose, "/", entry);
}

std::string ReplicaFiles::rebuilding_path(const Destination& copy) const {
    return own_directory("rebuilding", concat(copy.identity, "-", name_of(copy.hash)));
}

git::Repository ReplicaFiles::open(const Destination& copy) {
    if (copy.is_rebuild) {
        const std::string path = rebuilding_path(copy);
        if (!platform::exists(join(path, "HEAD"))) {
            drop_ballast_if_full(own_files_of(node_directory_));
            lay_out_replica(path, copy.hash, "refs/heads/main");
        }
        return open_bare(path, copy.hash);
    }
    if (const auto applied = read_applied();
        !applied || applied->state.identity != copy.identity || applied->state.hash != copy.hash) {
        throw Error(Fault::node_down, concat(quote(path_), " is not a replica of this repository"));
    }
    return open_bare(path_, copy.hash);
}

git::Repository ReplicaFiles::open() {
    const std::optional<StoredState> applied = read_applied();
    if (!applied) {
        throw Error(Fault::node_down, concat(quote(path_), " does not exist"));
    }
    return open_bare(path_, applied->state.hash);
}

std::string ReplicaFiles::journal_path() const {
    return file(journal_file);
}

std::string ReplicaFiles::journal_path(const Destination& copy) const {
    return join(rebuilding_path(copy), journal_file);
}

std::optional<PathLock> ReplicaFiles::try_lock_compaction() const {
    PathLock lock = PathLock::on_new_file(own_directory("locks", flat_name_ + "@packing"));
    if (lock.try_take() != PathLock::Attempt::taken) {
        return std::nullopt;
    }
    set_strays_aside();
    return lock;
}

PathLock ReplicaFiles::lock_compaction() const {
    PathLock lock = PathLock::on_new_file(own_directory("locks", flat_name_ + "@packing"));
    if (lock.try_take() == PathLock::Attempt::busy && !lock.take_within(std::chrono::hours(1))) {
        throw Error(Fault::node_down,
                    concat(quote(path_),
                           " has been packed or checked for an hour, by a process that may be stopped"));
    }
    set_strays_aside();
    return lock;
}

void ReplicaFiles::set_aside(const std::string& name) const {
    const std::string place = own_directory("strays", join(flat_name_, name));
    if (platform::exists(file(name))) {
        platform::rename_durably(
            file(name),
            platform::exists(place) ? concat(place, "-", platform::system_scheduler().unique_name()) : place);
    }
}

void ReplicaFiles::set_strays_aside() const {
    try {
        const std::optional<StoredState> applied = read_state(file(applied_file));
        for (const std::string& name :
             applied ? LooseFiles(path_, applied->state.hash).strays : std::vector<std::string>()) {
            set_aside(name);
        }
    } catch (const Error& error) {
        log::debug("stray", {{"cause", error.what()}}); // Maka's own reads and writes do not mind them.
    }
}

std::string ReplicaFiles::incoming_directory() const {
    std::string directory = own_directory("incoming", flat_name_);
    platform::make_directories_durably(directory);
    return directory;
}

void ReplicaFiles::clear_incoming() const {
    const std::string directory = own_directory("incoming", flat_name_);
    for (const platform::DirectoryEntry& entry : platform::list_directory(directory)) {
        try {
            // A directory with no objects yet may be about to be locked.
            const std::string path = join(directory, entry.name);
            if (platform::list_directory(join(path, "objects/pack"), 1).size() +
                        platform::list_directory(join(path, "objects")).size() >
                    2 &&
                PathLock(path).try_take() == PathLock::Attempt::taken) {
                platform::remove_tree(path);
            }
        } catch (const Error& error) {
            log::debug("leftover", {{"cause", error.what()}}); // Its owner has just removed it.
        }
    }
}

void ReplicaFiles::lock() {
    if (lock_) {
        return;
    }
    drop_ballast_if_full(own_files_of(node_directory_));
    // The lock's file is outside the replica, which may not exist yet or be swapped for another.
    PathLock lock = PathLock::on_new_file(lock_path());
    const PathLock::Attempt attempt = lock.try_take();
    if (attempt == PathLock::Attempt::unsupported) {
        throw Error(Fault::node_down, concat("the filesystem of ", quote(node_directory_), " has no locks"));
    }
    if (attempt == PathLock::Attempt::busy && !lock.take_within(longest_lock_wait_)) {
        const auto holder = lock.shown_tag();
        throw Error(Fault::node_down, concat(quote(path_), " is locked by ",
                                             holder ? concat("process ", *holder) : "another process", " on ",
                                             platform::host_name(), ", which may be stopped"));
    }
    lock.show_tag(static_cast<std::uint64_t>(platform::current_process()));
    lock_.emplace(std::move(lock));
    expect_own_spelling(node_directory_, path_);
    set_late_objects_aside(*this);
}

std::optional<StoredState> ReplicaFiles::read_applied() {
    auto applied = read_state(file(applied_file));
    if (!applied && platform::exists(path_) && !platform::exists(file(applied_file))) {
        throw Error(Fault::damaged_state, concat(quote(file(applied_file)), " is missing"));
    }
    applied_hash_ = applied ? std::optional(applied->state.hash) : std::nullopt;
    return applied;
}

std::optional<StoredState> ReplicaFiles::read_intent() {
    return read_state(file(intent_file));
}

std::string ReplicaFiles::read_head() const {
    const std::string content = git::read_ref_file(file("HEAD")).value_or("");
    std::string_view head = trim(content);
    return take_prefix(head, "ref: ") && git::head_file_for(std::string(head)) == content ? std::string(head)
                                                                                          : "";
}

RefTable ReplicaFiles::read_refs(git::HashAlgorithm hash) {
    const std::string head = read_head();
    if (!platform::is_directory(file("objects"))) {
        throw Error(Fault::damaged_state, concat(quote(file("objects")), " is missing"));
    }
    const LooseFiles& loose = loose_files_.emplace(path_, hash);
    if (lock_ && !loose.strays.empty()) {
        set_strays_aside();
    }
    if (loose.refs.empty()) {
        auto text = platform::read_file(file("packed-refs"));
        return text ? RefTable(hash, head, std::move(*text)) : RefTable(hash, head);
    }
    const git::RefSnapshot edited =
        git::RefReader({path_, path_, file("objects")}, hash).snapshot_without_head();
    for (const std::string& name : loose.refs) {
        if (const git::UnreadableRef* ref = find_unreadable(edited.unreadable(), name)) {
            throw Error(ref->error);
        }
    }
    return RefTable::collect(hash, head, [&](const git::RefVisitor& visit) {
        edited.for_each([&](git::RefView ref) {
            // Even a loose ref with the right value would hide the next push, so it must never match a
            // checksum.
            ref.peeled = ref.peel_is_known ? ref.peeled : git::ObjectId(hash);
            visit(ref);
        });
    });
}

std::optional<RefTable> ReplicaFiles::read_staged_refs(const State& intent) {
    auto text = platform::read_file(staged_refs_file(intent));
    return text ? std::optional(RefTable(intent.hash, intent.head, std::move(*text))) : std::nullopt;
}

bool ReplicaFiles::has_objects(const Destination& copy, const std::vector<git::ObjectId>& tips,
                               const RefTable& trusted) {
    // A proposal that changes the hash has no tips, and `open` would refuse it.
    return (tips.empty() && !copy.is_rebuild) || is_complete(open(copy), tips, trusted);
}

std::optional<std::string> ReplicaFiles::obstacle_among(const std::vector<std::string>& locks) {
    if (platform::exists(file("hooks"))) {
        if (const transfer::HandOverReason hook = transfer::reason_in_hooks(open())) {
            return concat(*hook, ", and a store runs no hooks");
        }
    }
    const auto lock =
        std::ranges::find_if(locks, [&](const std::string& name) { return platform::exists(file(name)); });
    if (lock == locks.end()) {
        return std::nullopt;
    }
    return concat("ref-locked: ", quote(file(*lock)), " exists");
}

std::optional<std::string> ReplicaFiles::obstacle_to(const std::vector<Change>& changes) {
    std::vector<std::string> locks{changes.empty() ? "HEAD.lock" : "packed-refs.lock"};
    for (const Change& change : changes) {
        locks.push_back(change.name + ".lock");
    }
    return obstacle_among(locks);
}

void ReplicaFiles::store_intent(const StoredState& intent, const RefTable& refs, const Note& note) {
    platform::TemporaryFile staged(file(staged_prefix), 0666);
    platform::TemporaryFile next(file(staged_prefix), 0666);
    staged.file().write(refs.text());
    staged.close();
    next.file().write(encode(intent));
    next.close();
    append_to_journal(file(journal_file), intent.state, note);
    platform::SyncBatch syncs;
    // The directory is synced too, so that the last promotion is durable before the name of its intent is
    // used again.
    for (const std::string& path : {staged.path(), next.path(), file(journal_file), path_}) {
        syncs.add(path);
    }
    syncs.flush();
    const std::string staged_path = staged_refs_file(intent.state);
    check(staged.rename_to(staged_path), "create", staged_path);
    check(next.rename_to(file(intent_file)), "replace", file(intent_file));
    sync(path_);
    remove_leftovers(staged_path);
}

void ReplicaFiles::remove_leftovers(const std::string& kept) const {
    for (const auto& [name, kind] : platform::list_directory(path_)) {
        if (name.starts_with(staged_prefix) && file(name) != kept) {
            platform::remove_file(file(name));
        }
    }
}

void ReplicaFiles::drop_intent() {
    const std::error_code error = platform::remove_file(file(intent_file));
    check(platform::is_absent(error) ? std::error_code() : error, "remove", file(intent_file));
    sync(path_);
    remove_leftovers("");
}

void ReplicaFiles::install_refs(const StoredState& intent) {
    if (applied_hash_.value_or(intent.state.hash) != intent.state.hash) {
        // The config changes first, since `install_objects` goes by it.
        platform::replace_file_durably(file("config"), replica_config_for(intent.state.hash));
        // Git would take what failed pushes have left for damage.
        set_aside("objects");
        lay_out_replica(path_, intent.state.hash, intent.state.head);
    }
    // A repair removes loose refs, whose values it has put in the journal. They go before the staged refs
    // move, so that a crash in between shows as an unfinished apply.
    if (platform::SyncBatch directories; intent.is_decided) {
        for (const std::string& name : LooseFiles(path_, intent.state.hash).refs) {
            check(platform::remove_file(file(name)), "remove", file(name));
            directories.add(file(platform::parent_of(name)));
        }
        directories.flush();
    }
    const std::error_code error = platform::rename_file(staged_refs_file(intent.state), file("packed-refs"));
    check(platform::is_absent(error) ? std::error_code() : error, "replace", file("packed-refs"));
    if (const std::string head = git::head_file_for(intent.state.head);
        git::read_ref_file(file("HEAD")) != head) {
        platform::replace_file_durably(file("HEAD"), head);
    } else {
        sync(path_);
    }
}

void ReplicaFiles::promote_intent(Sync when) {
    check(platform::rename_file(file(intent_file), file(applied_file)), "replace", file(applied_file));
    if (when == Sync::now) {
        sync(path_);
    }
}

void ReplicaFiles::store_applied(const StoredState& applied) {
    platform::replace_file_durably(file(applied_file), encode(applied));
}

void ReplicaFiles::swap_in(const StoredState& applied, const RefTable& refs, const Note& note) {
    const State& state = applied.state;
    const std::string copy = rebuilding_path({state.identity, state.hash});
    lay_out_replica(copy, state.hash, state.head);
    platform::replace_file_durably(join(copy, "packed-refs"), refs.text());
    // Unless it has been given a journal, the copy goes on with the old replica's journal.
    const std::string journal = join(copy, journal_file);
    if (!platform::exists(journal)) {
        platform::replace_file_durably(journal, platform::read_file(file(journal_file)).value_or(""));
    }
    append_to_journal(journal, state, note);
    sync(journal);
    platform::replace_file_durably(join(copy, applied_file), encode(applied));
    if (platform::exists(path_)) {
        platform::rename_durably(
            path_, own_directory(
                       "kept", concat(flat_name_, "-", platform::system_scheduler().unique_name(), ".git")));
    }
    platform::rename_durably(copy, path_);
}

Token ReplicaFiles::read_fence_of_removed() {
    const std::string path = own_directory("fences", flat_name_);
    const auto text = platform::read_file(path);
    // A client of an earlier catalog must not start a repository here either.
    const std::optional<CatalogNotice> notice = read_notice(node_directory_);
    const auto fence = catalog::unless_damaged(
        [&] { return text ? std::optional(decode_token(*text, path)) : std::nullopt; });
    return std::max(fence.value_or(Token()), Token{notice ? notice->settings.epoch : 0});
}

void ReplicaFiles::remove(const Token& fence) {
    platform::make_directories_durably(own_directory("epochs", std::to_string(fence.epoch)));
    const std::string fence_path = own_directory("fences", flat_name_);
    platform::make_directories_durably(std::string(platform::parent_of(fence_path)));
    platform::replace_file_durably(fence_path, encode_token(fence));
    // The replica moves away in one step, so that a crash leaves all of it or none.
    const std::string trash = trash_path();
    platform::remove_tree(trash);
    if (platform::exists(path_)) {
        platform::rename_durably(path_, trash);
        platform::remove_tree(trash);
    }
    platform::remove_tree(own_directory("incoming", flat_name_));
}

} // namespace maka::store
