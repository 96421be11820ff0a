// One simulated store: its machines and its catalog, and what can happen to them.
#pragma once

#include "fake_catalog.h"
#include "fake_disk.h"
#include "store/commit/store.h"

#include <deque>

namespace maka::simulation {

class Cluster {
public:
    // Three replicas on three to five nodes.
    explicit Cluster(World& world);

    // Runs a command in a process of its own. Returns its error, and `outcome_unknown` if it was killed.
    std::optional<Error> run(const std::string& title, const std::function<void(store::Store&)>& command);

    // Causes a fault that loses nothing that was synced.
    void cause_accident();
    void take_catalog_away(Duration how_long);
    void cut_all_power();
    // Loses a node, or spoils the state, refs or objects of a replica. Only the first call does anything, so
    // that it stays a minority.
    void do_harm();
    [[nodiscard]] bool is_harmed() const { return is_harmed_; }
    // Counts the node that has lost an object as lost. False if there is none.
    bool give_up_corrupted_node();
    // Puts an empty disk in the place of a lost one. The settings do not know it yet.
    void replace_lost_disk();
    Machine& any_machine() { return *nodes.at(world_.fibers.below(nodes.size())); }

    // Replaces the catalog. Processes that are running keep the old one, as they would a deleted file, unless
    // it changes `in_place`.
    void set_catalog(CatalogData data, bool in_place);
    [[nodiscard]] const CatalogData& catalog() const { return *catalog_; }

    Commits commits;
    // The machines that now stand for the nodes.
    std::vector<Machine*> nodes;
    // The settings, as the directory of whoever changed them last remembers them.
    catalog::Settings remembered;
    // The newest state that a user was told `ok` for.
    store::State acknowledged;
    // What the repository was last called.
    std::string name = "one";

private:
    Machine& add_machine(const std::string& node);
    void expect_safe(const store::State& state);
    void watch(const std::string& key, const catalog::Record& record);

    World& world_;
    std::deque<Machine> machines_;
    Machine nowhere_{.entry = {"lost", "", ""}, .is_lost = true};
    std::shared_ptr<CatalogData> catalog_ = std::make_shared<CatalogData>();
    catalog::Settings first_settings_;
    std::uint64_t remote_odds_;
    bool is_catalog_remote_;
    bool is_harmed_ = false;
    std::uint64_t commands_ = 0;
};

} // namespace maka::simulation
