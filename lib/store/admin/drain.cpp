#include "store/admin/drain.h"

#include "store/admin/node_list.h"
#include "store/admin/rebalance.h"
#include "store/admin/rename_remove.h"
#include "store/commit/history_copy.h"
#include "store/health/health.h"
#include "store/mend/repair.h"

#include <utility>

namespace maka::store {
namespace {

using MovePlanner = std::function<Move(const State&)>;

// Another command may change the repository, or the nodes, at any step.
constexpr int most_move_rounds = 5;

enum class PlanFate { carried_out, outdated };

PlanFate move_one(Store& store, const std::string& name, const MovePlanner& plan, AdminJob& job) {
    const State state = expect_repository(name, store.find(name)).state;
    // A repository that is being renamed takes no other change, so the rename is finished first.
    if (!job.is_dry_run() && !state.moved_to.empty() && departed_members(store.settings(), state).empty()) {
        finish_leaving(store, name);
        return PlanFate::outdated;
    }
    const Move move = plan(state);
    if (move.empty()) {
        return PlanFate::carried_out;
    }
    if (!job.is_dry_run()) {
        move_replicas(store, name, move);
    }
    job.report(event::Moved{name, move});
    return PlanFate::carried_out;
}

// Plans anew for what is renamed, moved or called off meanwhile. Returns the repositories that failed.
std::set<std::string> move_all(Store& store, const MovePlanner& plan, AdminJob& job) {
    store.rest_failed_nodes();
    std::set<std::string> failed;
    bool is_outdated = true;
    for (int round = 1; std::exchange(is_outdated, false); ++round) {
        std::vector<std::string> names;
        for (const auto& [name, record] : select_records(store, std::nullopt)) {
            if (!failed.contains(name) && !plan(record.state).empty()) {
                names.push_back(name);
            }
        }
        job.for_each(Phase::moving, names, [&](const std::string& name) {
            try {
                is_outdated = move_one(store, name, plan, job) == PlanFate::outdated || is_outdated;
            } catch (const Error& error) {
                const Fault fault = error.fault();
                if (round >= most_move_rounds ||
                    (fault != Fault::repository_missing && fault != Fault::repository_replaced &&
                     fault != Fault::repository_exists)) {
                    failed.insert(name);
                    throw;
                }
                is_outdated = true;
            }
        });
    }
    return failed;
}

// An old copy on the node may have the only copy of a commit that the log names.
void rescue_old_copies(Store& store, const std::string& node) {
    for (const auto& [name, place] : find_leftovers(store).strays) {
        if (place == node && discard_stray(store, name, node) == Removal::incomplete) {
            rescue_history(store, read_replica_states(store, name, Goal::write), node);
        }
    }
}

} // namespace

DrainOutcome drain_node(Store& store, const std::string& node, AdminJob& job) {
    // A node that has left the store already may still be a member of some repository.
    const bool has_left = has_departed(store, node);
    const auto mark = [&](catalog::Settings& settings) { settings = with_draining(settings, node); };
    catalog::Settings planned = store.settings();
    if (!has_left) {
        job.is_dry_run() ? mark(planned) : store.change_settings(mark);
    }
    const MovePlanner plan = [&](const State& state) {
        return move_off_draining(job.is_dry_run() ? planned : store.settings(), state);
    };
    // Until the node is retired, a command that began earlier may give it another replica.
    for (int round = 0; round < most_move_rounds; ++round) {
        const bool has_moved_all = move_all(store, plan, job).empty();
        if (job.is_dry_run()) {
            return DrainOutcome::node_retired;
        }
        if (!has_moved_all && is_member_of_any(store, node)) {
            return DrainOutcome::replicas_remain;
        }
        rescue_old_copies(store, node);
        if (retire_node(store, node) == Removal::complete) {
            return DrainOutcome::node_retired;
        }
    }
    return DrainOutcome::replicas_remain;
}

void rebalance_store(Store& store, AdminJob& job) {
    move_all(
        store, [&](const State& state) { return move_to_placement(store.settings(), state); }, job);
}

} // namespace maka::store
