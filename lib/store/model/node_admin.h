// What running a store needs of a node, beyond reads and the commit protocol. Calls fail as those of node.h
// do.
#pragma once

#include "platform/fs/machine.h"
#include "store/model/node.h"

namespace maka::store {

// The file that makes a directory a node. A directory without the right one is down, never empty.
struct Stamp {
    std::string store;
    std::string name;
    std::string identity;
    // From these three `recover` rebuilds the store's settings.
    std::size_t replicas = 0;
    std::string zone = {};
    double weight = 1;
};

inline Stamp stamp_for(const catalog::Settings& settings, const catalog::NodeEntry& node) {
    return {settings.store, node.name, node.identity, settings.replicas, node.zone, node.weight};
}

// What each node is told about the catalog. With it the nodes can stand in for the catalog while that is
// away, and can lead a client of an earlier catalog to the present one.
struct CatalogNotice {
    // The catalog's URL, or for an embedded one the store's directory.
    std::string place;
    catalog::Settings settings;
    bool operator==(const CatalogNotice&) const = default;
};

// What there is to know about a node's directory, whether or not it is a node.
struct NodeFacts {
    std::optional<Stamp> stamp = std::nullopt;
    // Nodes on one device of one host have the same value.
    std::string device = {};
    platform::Space space = {};
    // The highest epoch in which a replica was removed from the node.
    std::uint64_t last_epoch_of_removal = 0;
    // An empty filesystem is mounted at or just above the directory. That shows a new disk, as opposed to one
    // that is only not mounted.
    bool is_on_blank_disk = false;
    std::optional<CatalogNotice> notice = std::nullopt;
    // Set if there is a stamp that cannot be read, and says why.
    std::optional<std::string> stamp_damage = std::nullopt;
    // The system may remount a filesystem so after an error.
    bool is_mounted_read_only = false;

    // For when the stamp cannot tell: false if the notice is that of another store.
    [[nodiscard]] bool may_be_of(const std::string& store) const {
        return !notice || notice->settings.store == store;
    }
};

// How to pack a replica's objects.
struct Compaction {
    enum class Depth {
        look,    // Only count.
        routine, // Pack loose objects and small packs, so the work follows what has been pushed since.
        full,
    };
    Depth depth = Depth::routine;
    // With `full`: drop the journal's entries that are older than this many seconds, and then the objects
    // that no ref, intent or entry reaches.
    std::optional<std::int64_t> prune_after = std::nullopt;
};

struct Compacted {
    // These two were counted before packing.
    std::size_t loose_objects = 0;
    std::size_t packs = 0;
    std::size_t expired_entries = 0;
    std::uint64_t bytes_before = 0;
    std::uint64_t bytes_after = 0;
    // Another process is packing or checking the replica, so nothing was done.
    bool is_busy = false;
};

class NodeAdmin {
public:
    virtual ~NodeAdmin() = default;

    // Also works on a directory that is not a node yet, or is not there.
    virtual NodeFacts describe() = 0;
    // Makes the directory if need be. Throws `bad_request` rather than change the identity in a stamp.
    virtual void write_stamp(const Stamp& stamp) = 0;
    // The node keeps the newer of this notice and its own.
    virtual void post_notice(const CatalogNotice& notice) = 0;

    // The last `most` entries, oldest first.
    virtual std::vector<JournalEntry> journal(const std::string& name, std::size_t most) = 0;
    // Moves stray files aside, writes anew the files that follow from the state, and brings documents to the
    // present format. Returns the names of the files that were stray or damaged.
    virtual std::vector<std::string> tidy(const std::string& name) = 0;
    // Adds the decided transactions that the journal lacks.
    virtual void extend_journal(const std::string& name, const Destination& copy,
                                const std::vector<JournalEntry>& entries) = 0;
    // Returns those of `ids` that the copy has together with every object that they reach. The objects that
    // `trusted` reaches are taken to be there.
    virtual std::vector<git::ObjectId> find_complete(const std::string& name, const Destination& copy,
                                                     const std::vector<git::ObjectId>& ids,
                                                     const RefTable& trusted) = 0;
    // Removes what there is of a new copy that was never put in place, or of one that was being deleted.
    virtual void abandon(const std::string& name, const Destination& copy) = 0;
    // Packs the replica's objects. It is safe beside every other call.
    virtual Compacted compact(const std::string& name, const Compaction& how) = 0;
    // Gives the objects and journal of the replica `lender` to a new copy of `name`.
    virtual void lend(const std::string& lender, const std::string& name, const Destination& copy) = 0;
    // Removes the replica for good. It is fenced like `prepare`, and is refused if the replica has applied a
    // state whose token is above `newest`.
    virtual Reply discard(const std::string& name, const Token& token, const Token& newest) = 0;
};

} // namespace maka::store
