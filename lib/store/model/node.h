// A disk or host that keeps replicas: what reads and the commit protocol may ask of one. node_admin.h has the
// calls for running a store.
//
// A call that throws means that the node is down, and one that writes may have taken effect all the same.
// Several threads may call at once. `name` is always that of a repository.
#pragma once

#include "catalog/model/record.h"
#include "git/repo/repository.h"
#include "git/repo/service.h"
#include "store/model/journal_entry.h"
#include "store/model/ref_table.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace maka::store {

using NodeNames = std::vector<std::string>;

// How much of a replica `Node::inspect` reads.
enum class Detail {
    states,    // Only the applied state, the intent and the fence.
    checksums, // The states, and checksums computed from the refs.
    health,    // The checksums, and the condition of the replica's other files.
    refs,      // The checksums, and the refs themselves.
};

// What one node has of one repository.
struct ReplicaView {
    // Nothing if there is no replica, or its state cannot be read.
    std::optional<State> applied = std::nullopt;
    // A state that has been prepared, and that the catalog may never have decided.
    std::optional<State> intent = std::nullopt;
    // The replica refuses writes under any lower token.
    Token fence = {};
    // Computed from the refs as they are, and as they would be with the intent. Each is empty with
    // `Detail::states`, or if those refs cannot be read, and then equals no state's checksum.
    std::string checksum = {};
    std::string intended_checksum = {};
    // These two come only with `Detail::refs`.
    std::optional<RefTable> refs = std::nullopt;
    std::optional<RefTable> intended_refs = std::nullopt;
    // Describes a state or refs file that is damaged.
    std::optional<std::string> problem = std::nullopt;
    // With `Detail::health`: what `NodeAdmin::tidy` must mend before git works in the replica.
    std::optional<std::string> flaw = std::nullopt;
    // With `Detail::health`: a lock file, hook or permission that refuses pushes.
    std::optional<std::string> obstacle = std::nullopt;
    // With `Detail::health`: it has stray or damaged files, for `NodeAdmin::tidy` to set aside.
    bool needs_tidying = false;
    // What the host allows the ssh key that asked, if it does not allow everything.
    std::optional<std::string> key_grants = std::nullopt;

    // Changes whenever the replica does. One whose state is damaged has lost its fence too, so it must not
    // pass for the empty place that a very late request has seen.
    [[nodiscard]] std::string fingerprint() const {
        return (applied ? applied->transaction : "") + "/" + (intent ? intent->transaction : "") + "/" +
               checksum + (applied || !problem ? "" : "/damaged");
    }
    // Whether the refs match the applied state.
    [[nodiscard]] bool is_consistent() const { return applied && applied->checksum == checksum; }
    // Whether it can be set to `state` in place. If not, it has to be rebuilt.
    [[nodiscard]] bool can_be_mended_to(const State& state) const {
        return refs && applied && applied->identity == state.identity && applied->hash == state.hash;
    }
};

class NodeAdmin;
class ObjectSet;
class ReadClient;

// Asks a source for the objects that a receiver lacks.
struct ObjectRequest {
    enum class Scope {
        exact,        // What `wanted` reaches, less what the receiver has.
        all_readable, // Every object of the source that is not damaged. Only a node can give this.
    };

    std::vector<git::ObjectId> wanted;
    // The receiver's refs. The objects that they reach are left out.
    RefTable held;
    // The source answers with null rather than do a long job.
    bool only_if_small = false;
    // More tips that the receiver has. The objects that they reach are left out if the source knows them.
    std::vector<git::ObjectId> also_held = {};
    Scope scope = Scope::exact;
};

// Where a push or a repair gets its objects.
using ObjectSource = std::function<std::shared_ptr<const ObjectSet>(const ObjectRequest&)>;

// Which copy of a repository on a node a call is about.
struct Destination {
    std::string identity;
    git::HashAlgorithm hash;
    // Not the replica, but a new copy beside it, which `Node::restore` then puts in its place.
    bool is_rebuild = false;

    static Destination rebuild_of(const State& state) {
        return {.identity = state.identity, .hash = state.hash, .is_rebuild = true};
    }
};

// What a node reports after it has taken objects.
struct Receipt {
    bool is_compaction_due = false;
    // Set if the node's disk is nearly full. It follows the words "the disk" in a message.
    std::optional<std::string> lack_of_room = std::nullopt;
};

// A transaction, as the replicas are asked to prepare it.
struct Proposal {
    State next;
    std::vector<Change> changes;
    std::string author;
};

// Sets a replica to a state that is already decided.
struct RestoreRequest {
    Token token;
    // The fingerprint of the view that the caller went by. A replica that has changed since refuses.
    std::string fingerprint;
    State state;
    RefTable refs;
    // The objects are in a new copy, which is to replace the replica.
    bool is_rebuild;
    // These two go into the journal.
    std::string author;
    RecordedKind kind = NoteKind::repair;
};

// A replica's answer to a request to change it.
struct Reply {
    enum class Kind {
        done,
        fenced,      // The replica has seen a later lease.
        wrong_state, // The replica is not as the request takes it to be.
        incomplete,  // Objects are missing.
        obstructed,  // Someone else's lock file, or a hook, is in the way.
        not_granted, // The host does not let this key do that.
    };
    Kind kind = Kind::done;
    // The reason for a refusal, in words.
    std::string detail = {};
};

class Node {
public:
    virtual ~Node() = default;

    [[nodiscard]] virtual bool is_on_this_host() const = 0;
    virtual NodeAdmin& admin() = 0;

    // These three reads wait for no lock and write nothing.
    virtual std::vector<std::string> repositories() = 0;
    virtual ReplicaView inspect(const std::string& name, Detail detail) = 0;
    // Returns null only for a request that is `only_if_small`.
    virtual std::shared_ptr<const ObjectSet> collect(const std::string& name,
                                                     const ObjectRequest& request) = 0;

    // Describes the damage among the objects that the replica's refs reach, if there is any.
    virtual std::optional<std::string> check_objects(const std::string& name) = 0;
    // Opens the replica so that this process can read its objects. Nothing for a node on another host.
    virtual std::optional<git::Repository> open_here(const std::string& name) = 0;
    // Has git's own programs answer `client` from the replica; see `serve_reads`.
    virtual void serve(const std::string& name, const RefTable& refs, git::Service service,
                       ReadClient& client) = 0;

    // Adds objects, which no ref names yet. Throws `disk_full` if they would use the node's reserve.
    virtual Receipt receive(const std::string& name, const Destination& destination,
                            const ObjectSet& objects) = 0;

    // These four writes are durable when they return; replica_protocol.h has their rules.
    virtual Reply prepare(const std::string& name, const Proposal& proposal) = 0;
    virtual std::optional<State> apply(const std::string& name, const std::string& transaction) = 0;
    virtual Reply restore(const std::string& name, const RestoreRequest& request) = 0;
    virtual Reply fence(const std::string& name, const Token& token) = 0;

    // Finishes what a dead writer has left, and applies nothing new. Gives the replica's state.
    std::optional<State> settle(const std::string& name) { return apply(name, ""); }
};

} // namespace maka::store
