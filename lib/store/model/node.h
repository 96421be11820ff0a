// A disk or host that keeps replicas: all that the protocol may ask of one.
//
// A call that throws means that the node is down, and one that writes may have taken effect all the same.
// Several threads may call at once. `name` is always that of a repository.
#pragma once

#include "catalog/model/record.h"
#include "git/repo/repository.h"
#include "platform/fs/machine.h"
#include "store/model/journal_entry.h"
#include "store/model/ref_table.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace maka::store {

using NodeNames = std::vector<std::string>;

enum class Detail {
    states,
    checksums,
    health, // The checksums, and the state of the replica's other files.
    refs,
};

struct ReplicaView {
    // Nothing if there is no replica, or its state cannot be read.
    std::optional<State> applied = std::nullopt;
    // Prepared, and perhaps never decided.
    std::optional<State> intent = std::nullopt;
    Token fence = {};
    // From `Detail::checksums` on: computed from the refs as they are, and as they would be with the intent.
    // Empty if they cannot be read.
    std::string checksum = {};
    std::string intended_checksum = {};
    // With `Detail::refs`.
    std::optional<RefTable> refs = std::nullopt;
    std::optional<RefTable> intended_refs = std::nullopt;
    // What could not be read.
    std::string problem = {};
    // These three come with `Detail::health`. The first is what `tidy` must mend before git works there, and
    // the second a lock file or hook that refuses pushes.
    std::string flaw = {};
    std::string obstacle = {};
    bool is_untidy = false;
    // What the host allows the key that asked, if it does not allow everything.
    std::optional<std::string> key_grants = std::nullopt;

    // Changes whenever the replica does. One whose state is damaged has lost its fence too, so it must not
    // pass for the empty place that a very late request has seen.
    [[nodiscard]] std::string fingerprint() const {
        return (applied ? applied->transaction : "") + "/" + (intent ? intent->transaction : "") + "/" +
               checksum + (applied || problem.empty() ? "" : "/damaged");
    }
    [[nodiscard]] bool is_consistent() const { return applied && applied->checksum == checksum; }
    // Otherwise it has to be built anew.
    [[nodiscard]] bool can_be_mended_to(const State& state) const {
        return refs && applied && applied->identity == state.identity && applied->hash == state.hash;
    }
};

class ObjectSet;
class ReadClient;

struct ObjectRequest {
    enum class Scope {
        exact,
        all_readable, // Whatever is wanted: every object of the source that is not damaged.
    };

    std::vector<git::ObjectId> wanted;
    // What these refs reach is left out.
    RefTable held;
    // Give up, with no cargo, rather than do a long job.
    bool only_if_small = false;
    // So is what these reach, where the source knows them.
    std::vector<git::ObjectId> also_held = {};
    // Only a node knows any but the first.
    Scope scope = Scope::exact;
};

// Where a push or a repair gets its objects.
using ObjectSource = std::function<std::shared_ptr<const ObjectSet>(const ObjectRequest&)>;

// Which copy of a repository objects go to.
struct Destination {
    std::string identity;
    git::HashAlgorithm hash;
    // A new copy beside the replica, which `restore` then puts in its place.
    bool is_rebuild = false;
};

struct Receipt {
    bool is_compaction_due = false;
    // What is wrong if the node's disk is nearly full.
    std::string lack_of_room = {};
};

struct Proposal {
    State next;
    std::vector<Change> changes;
    std::string author;
};

// Sets a replica to a state that is already decided.
struct RestoreRequest {
    Token token;
    // Of the view on which the caller decided to do this.
    std::string fingerprint;
    State state;
    RefTable refs;
    bool is_rebuild;
    std::string author;
    // For the journal.
    std::string kind = "repair";
};

struct Reply {
    enum class Kind {
        done,
        fenced,      // It has seen a later lease.
        wrong_state, // It is not as the request takes it to be.
        incomplete,  // Objects are missing.
        obstructed,  // Someone else's lock file, or a hook, is in the way.
        not_granted, // The host does not let this key do that.
    };
    Kind kind = Kind::done;
    std::string detail = {};
};

// In a node's directory.
struct Stamp {
    std::string store;
    std::string name;
    std::string identity;
    // These three are for `recover`.
    std::size_t replicas = 0;
    std::string zone = {};
    double weight = 1;
};

inline Stamp stamp_for(const catalog::Settings& settings, const catalog::NodeEntry& node) {
    return {settings.store, node.name, node.identity, settings.replicas, node.zone, node.weight};
}

// What each node is told about the catalog. So the nodes can answer for it while it is away, and show a
// client of an earlier catalog the way.
struct CatalogNotice {
    // Its URL, or for an embedded one the store's directory.
    std::string place;
    catalog::Settings settings;
    bool operator==(const CatalogNotice&) const = default;
};

struct NodeFacts {
    std::optional<Stamp> stamp = std::nullopt;
    // The same for nodes on one device of one host.
    std::string device = {};
    platform::Space space = {};
    std::uint64_t last_epoch_of_removal = 0;
    // A filesystem is mounted at or just above its place, with nothing on it: unlike a disk that is only
    // away.
    bool is_on_blank_disk = false;
    std::optional<CatalogNotice> notice = std::nullopt;
    // Why the stamp, which is there, cannot be read.
    std::string stamp_damage = {};
    // As a filesystem is remounted after an error.
    bool is_mounted_read_only = false;

    [[nodiscard]] bool may_be_of(const std::string& store) const {
        return !notice || notice->settings.store == store;
    }
};

struct Compaction {
    enum class Depth {
        look,    // Only count.
        routine, // Loose objects and small packs, so the work follows what has been pushed since.
        full,
    };
    Depth depth = Depth::routine;
    // With `full`: drop the journal's entries that are older than this many seconds, and then the objects
    // that no ref, intent or entry reaches.
    std::optional<std::int64_t> prune_after = std::nullopt;
};

struct Compacted {
    // As it was found.
    std::size_t loose_objects = 0;
    std::size_t packs = 0;
    std::size_t expired_entries = 0;
    std::uint64_t bytes_before = 0;
    std::uint64_t bytes_after = 0;
    // Another process is at it.
    bool is_busy = false;
};

// What running a store needs of a node, beyond the commit protocol.
class NodeAdmin {
public:
    virtual ~NodeAdmin() = default;

    // These two work on a directory that is not a node yet, or is not there. The second makes it, and changes
    // no stamp's identity.
    virtual NodeFacts describe() = 0;
    virtual void write_stamp(const Stamp& stamp) = 0;
    // The node keeps the newer of this one and its own.
    virtual void post_notice(const CatalogNotice& notice) = 0;

    // The last `most` entries, oldest first.
    virtual std::vector<JournalEntry> journal(const std::string& name, std::size_t most) = 0;
    // Moves stray files aside, writes anew the files that follow from the state, and brings documents to the
    // present format. Returns the names of those that were stray or damaged.
    virtual std::vector<std::string> tidy(const std::string& name) = 0;
    // Adds the decided transactions that the journal lacks.
    virtual void extend_journal(const std::string& name, const Destination& copy,
                                const std::vector<JournalEntry>& entries) = 0;
    // Those of `ids` that are there with all that they reach, given that all that `trusted` reaches is.
    virtual std::vector<git::ObjectId> find_complete(const std::string& name, const Destination& copy,
                                                     const std::vector<git::ObjectId>& ids,
                                                     const RefTable& trusted) = 0;
    // Removes what there is of a new copy that was never put in place, or of one that was being deleted.
    virtual void abandon(const std::string& name, const Destination& copy) = 0;
    // Safe beside every other call.
    virtual Compacted compact(const std::string& name, const Compaction& how) = 0;
    // Gives the objects and journal of the replica `lender` to a new copy of `name`.
    virtual void lend(const std::string& lender, const std::string& name, const Destination& copy) = 0;
    // Removes the replica for good. Fenced like `prepare`, and refused if it has applied more than `newest`.
    virtual Reply discard(const std::string& name, const Token& token, const Token& newest) = 0;

    // For reading its objects in this process; nothing for a node on another host.
    virtual std::optional<git::Repository> open_here(const std::string& name) = 0;
    // As `serve_reads`.
    virtual void serve(const std::string& name, const RefTable& refs, const std::string& service,
                       ReadClient& client) = 0;
};

class Node {
public:
    virtual ~Node() = default;

    [[nodiscard]] virtual bool is_on_this_host() const = 0;
    virtual NodeAdmin& admin() = 0;

    // These take no lock and write nothing.
    virtual std::vector<std::string> repositories() = 0;
    virtual ReplicaView inspect(const std::string& name, Detail detail) = 0;
    // What is wrong with the objects that the replica's refs reach; empty if nothing is.
    virtual std::string check_objects(const std::string& name) = 0;
    virtual std::shared_ptr<const ObjectSet> collect(const std::string& name, const ObjectRequest& order) = 0;

    // Adds objects, which no ref names yet. Throws `disk_full` if they would use the node's reserve.
    virtual Receipt receive(const std::string& name, const Destination& destination,
                            const ObjectSet& object_set) = 0;

    // These are durable when they return; replica_protocol.h has their rules.
    virtual Reply prepare(const std::string& name, const Proposal& proposal) = 0;
    virtual std::optional<State> apply(const std::string& name, const std::string& transaction) = 0;
    virtual Reply restore(const std::string& name, const RestoreRequest& restoration) = 0;
    virtual Reply fence(const std::string& name, const Token& token) = 0;
};

} // namespace maka::store
