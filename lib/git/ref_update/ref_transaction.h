// Changes refs by git's lock-file protocol, safely beside `git gc` and other writers.
//
// The order of calls: construct (which stages the new values); flush that batch of syncs; make the objects
// durable; `attempt`, and again after a wait for as long as `waiting_for` names a lock; `sync`.
// Only then may a `done` be reported. Destroying the transaction at any point leaves no file behind.
#pragma once

#include "git/ref_update/case_twins.h"
#include "git/ref_update/lock_file.h"
#include "git/ref_update/reflog.h"
#include "git/refs/ref_reader.h"
#include "platform/fs/sync_batch.h"
#include "platform/fs/temporary_file.h"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace maka::git {

struct RefChange {
    // Valid, under `refs/`, and not symbolic.
    std::string name;
    RefValue from;
    RefValue to;
};

struct RefOutcome {
    enum class Kind {
        untried, // Also when an atomic transaction gave up over another ref.
        done,
        moved, // The ref no longer holds `from`.
        name_conflict,
        ref_locked,
        packed_refs_locked,
        failed,
    };
    Kind kind = Kind::untried;
    // The lock's path, or the message of a failure.
    std::string detail = {};
};

// If the disk fails partway through `all_or_none`, the changes made so far are undone. A change that cannot
// be undone stays `done`.
enum class Atomicity { each_alone, all_or_none };

class RefTransaction {
public:
    // `repository` must outlive this. No name may come twice.
    RefTransaction(const Repository& repository, std::vector<RefChange> changes, Atomicity atomicity,
                   std::string reflog_message, platform::SyncBatch& staged_files);

    // Tries every change that is untried or was locked out, once. It never waits and never breaks a lock.
    void attempt();
    // A lock that another attempt might find gone; of several, the one that git waits longest for.
    [[nodiscard]] std::optional<RefOutcome> waiting_for() const;
    // Makes what is done durable.
    void sync();

    // `index` is the change's position among those given to the constructor.
    [[nodiscard]] const RefOutcome& outcome(std::size_t index) const { return items_.at(index).outcome; }

private:
    struct Item {
        RefChange change;
        std::optional<platform::TemporaryFile> staged = std::nullopt;
        bool logged = false;
        bool logged_for_head = false;
        bool is_loose = false;
        bool is_rolled_back = false;
        std::optional<LockFile> lock = std::nullopt;
        std::vector<ReflogEntry> log_entries = {};
        RefOutcome outcome = {};
    };
    using Group = std::vector<Item*>;

    void attempt_group(const Group& group);
    void lock(Item& item);
    bool has_twin(const Item& item);
    void verify(Item& item);
    void log(Item& item);
    std::optional<LockFile> lock_packed_refs(const Group& deletions);
    void remove_packed(const Group& deletions);
    void apply(Item& item);
    void roll_back(const Group& group, std::optional<LockFile>& packed_refs_lock);
    bool restore(Item& item);
    void unlock(Item& item) const;
    void remove_empty_parents(const std::string& name) const;

    const Repository& repository_;
    Atomicity atomicity_;
    Permissions permissions_;
    RefReader reader_;
    Reflog reflog_;
    std::vector<Item> items_;
    std::optional<Twins> twins_;
    bool had_branch_directory_;
    bool rewrote_packed_refs_ = false;
};

} // namespace maka::git
