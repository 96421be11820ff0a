// A node's disk in memory. It takes the steps of store/replica/replica_files.cpp, and syncs where that does.
#pragma once

#include "store/model/node_admin.h"
#include "store/replica/replica_protocol.h"
#include "world.h"

#include <bitset>

namespace maka::simulation {

using Objects = std::bitset<256>;

// The only objects: commits with at most one parent.
class Commits {
public:
    git::ObjectId add(const git::RefValue& parent);
    [[nodiscard]] Objects reached_by(const std::vector<git::ObjectId>& tips) const;
    static std::size_t number_of(const git::ObjectId& id) { return static_cast<unsigned char>(id.raw()[0]); }

private:
    std::vector<Objects> ancestries_;
};

// The files at the top of a replica. Without `applied` there is no replica.
struct Directory {
    std::shared_ptr<const store::StoredState> applied = nullptr;
    std::shared_ptr<const store::StoredState> intent = nullptr;
    // The refs, and HEAD too.
    std::optional<store::RefTable> refs = std::nullopt;
    // The refs that were stored with an intent, by its transaction.
    std::map<std::string, store::RefTable> staged = {};
    // What the state file holds instead of `applied`, once a digit of it has flipped.
    std::optional<std::string> rotten_state = std::nullopt;
};

// All that a machine keeps under one repository's name.
struct ReplicaSlot {
    // The directory as it was last synced, and after each change since. A power cut goes back to any of them.
    std::vector<Directory> versions = {Directory()};
    Objects objects;
    store::Token fence_of_removed;
    bool is_locked = false;
    // The run has taken objects away, so it is no surprise that some are missing.
    bool is_corrupted = false;

    [[nodiscard]] const Directory& files() const { return versions.back(); }
};

struct Machine {
    catalog::NodeEntry entry;
    bool is_remote = false;
    bool is_lost = false;
    Duration down_until = {};
    std::uint64_t boots = 0;
    // The replicas by name, and the objects of copies that are being rebuilt by identity.
    std::map<std::string, ReplicaSlot> slots = {};
    std::map<std::string, Objects> rebuilding = {};
    std::optional<store::CatalogNotice> notice = std::nullopt;

    void cut_power(World& world);
    // Drops every object that no ref or intent reaches.
    void prune(const Commits& commits);
};

class FakeDisk final : public store::ReplicaDisk {
public:
    FakeDisk(World& world, const Commits& commits, Machine& machine, std::string name);
    ~FakeDisk() override;

    // Throws `node_down` if the process or the machine has died.
    void step();
    [[nodiscard]] const ReplicaSlot& slot() const { return slot_; }
    Objects& objects_of(const store::Destination& copy);

    void lock() override;
    std::optional<store::StoredState> read_applied() override;
    std::optional<store::StoredState> read_intent() override;
    store::RefTable read_refs(git::HashAlgorithm hash) override;
    std::optional<store::RefTable> read_staged_refs(const store::State& intent) override;
    bool has_objects(const store::Destination& copy, const std::vector<git::ObjectId>& tips,
                     const store::RefTable& trusted) override;
    std::optional<std::string> obstacle_to(const std::vector<store::Change>& /*changes*/) override {
        return std::nullopt;
    }
    void store_intent(const store::StoredState& intent, const store::RefTable& refs,
                      const store::Note& note) override;
    void drop_intent() override;
    void install_refs(const store::StoredState& intent) override;
    void promote_intent(store::Sync when) override;
    void store_applied(const store::StoredState& applied) override;
    void swap_in(const store::StoredState& applied, const store::RefTable& refs,
                 const store::Note& note) override;
    void remove(const store::Token& fence) override;
    store::Token read_fence_of_removed() override;

private:
    // The next version, to be changed at once.
    Directory& change();
    void sync();
    void take_away();
    void check_arrival(const store::State& state, const store::RefTable& refs, const Objects& objects);
    void violate(std::string_view problem);
    void trace(std::string_view action, const store::State& state);

    World& world_;
    const Commits& commits_;
    Machine& machine_;
    std::string name_;
    ReplicaSlot& slot_;
    std::uint64_t boot_;
    bool has_lock_ = false;
};

std::string describe(const store::State& state);

} // namespace maka::simulation
