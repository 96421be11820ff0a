// A replica on a local disk: the bare repository `<node>/<name>.git`, with Maka's state in files beside its
// refs.
//
// All refs are in `packed-refs`, which is replaced whole under an OS lock. So Maka takes none of git's lock
// files here, and never has to judge whose a leftover one is.
#pragma once

#include "platform/fs/path_lock.h"
#include "store/replica/loose_files.h"
#include "store/replica/replica_protocol.h"

#include <optional>
#include <string>

namespace maka::store {

class ReplicaFiles final : public ReplicaDisk {
public:
    ReplicaFiles(std::string node_directory, const std::string& name, platform::Duration longest_lock_wait);

    [[nodiscard]] const std::string& path() const { return path_; }
    // Opens the replica, or the copy that is being rebuilt, which this makes if need be. Throws `node_down`
    // if the replica is not of the repository that `copy` names.
    git::Repository open(const Destination& copy);

    // Opens the replica, whichever repository it is of. Throws `node_down` if there is none.
    git::Repository open();
    [[nodiscard]] std::string journal_path() const;
    // The path `<node>/.maka/<purpose>/<entry>`.
    [[nodiscard]] std::string own_directory(std::string_view purpose, std::string_view entry) const;
    [[nodiscard]] std::string rebuilding_path(const Destination& copy) const;
    [[nodiscard]] std::string lock_path() const { return own_directory("locks", flat_name_); }
    // Where a replica lies while it is being deleted.
    [[nodiscard]] std::string trash_path() const { return own_directory("discarded", flat_name_); }
    // The journal of the copy that is being rebuilt.
    [[nodiscard]] std::string journal_path(const Destination& copy) const;
    // Takes the lock that keeps compactions and checks apart; nothing if another process has it.
    [[nodiscard]] std::optional<platform::PathLock> try_lock_compaction() const;
    // Waits for that lock, and throws `node_down` after an hour.
    [[nodiscard]] platform::PathLock lock_compaction() const;
    // Makes a directory on the node's own disk for files on their way in.
    [[nodiscard]] std::string incoming_directory() const;

    // Removes what killed processes have left in `incoming_directory`.
    void clear_incoming() const;

    // Moves a file or directory of the replica, if it is there, to the node's strays.
    void set_aside(const std::string& name) const;
    // The branch that HEAD names. If the file is not exactly as Maka writes it, this is empty, so that the
    // refs match no checksum.
    [[nodiscard]] std::string read_head() const;
    // The files below `refs`, as `read_refs` last found them. That must have been called.
    [[nodiscard]] const LooseFiles& loose_files() const { return loose_files_.value(); }
    // Describes a hook that would be skipped, or else the first of these lock files that exists.
    std::optional<std::string> obstacle_among(const std::vector<std::string>& locks);

    void lock() override;
    std::optional<StoredState> read_applied() override;
    std::optional<StoredState> read_intent() override;
    RefTable read_refs(git::HashAlgorithm hash) override;
    std::optional<RefTable> read_staged_refs(const State& intent) override;
    bool has_objects(const Destination& copy, const std::vector<git::ObjectId>& tips,
                     const RefTable& trusted) override;
    std::optional<std::string> obstacle_to(const std::vector<Change>& changes) override;
    void store_intent(const StoredState& intent, const RefTable& refs, const Note& note) override;
    void drop_intent() override;
    void install_refs(const StoredState& intent) override;
    void promote_intent(Sync when) override;
    void store_applied(const StoredState& applied) override;
    void swap_in(const StoredState& applied, const RefTable& refs, const Note& note) override;
    void remove(const Token& fence) override;
    Token read_fence_of_removed() override;

private:
    [[nodiscard]] std::string file(std::string_view name) const;
    [[nodiscard]] std::string staged_refs_file(const State& intent) const;
    void remove_leftovers(const std::string& kept) const;
    // Git's programs take a stray file under `refs` for a broken ref, so whoever holds a lock moves them
    // away.
    void set_strays_aside() const;

    std::string node_directory_;
    std::string path_;
    // Stands for the repository's name where a path may not have slashes.
    std::string flat_name_;
    platform::Duration longest_lock_wait_;
    std::optional<platform::PathLock> lock_;
    // The hash in the state that `read_applied` last read.
    std::optional<git::HashAlgorithm> applied_hash_;
    std::optional<LooseFiles> loose_files_;
};

} // namespace maka::store
