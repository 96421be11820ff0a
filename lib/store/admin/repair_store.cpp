#include "store/admin/repair_store.h"

#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/mend/housekeeping.h"
#include "store/mend/repair.h"
#include "store/mend/salvage.h"

namespace maka::store {
namespace {

RepairReport preview_repair(Store& store, const std::string& name) {
    RepairReport report{{}, read_replica_states(store, name, Goal::report)};
    for (Replica& replica : report.states.replicas) {
        if (replica.condition == Condition::behind || replica.condition == Condition::damaged ||
            replica.view.needs_tidying) {
            report.repaired.insert(replica.node);
            replica.condition = Condition::current;
        }
    }
    return report;
}

RepairReport repair_or_salvage(Store& store, const std::string& name, const git::Repository* outside) {
    RepairReport report =
        repair(store, name, outside != nullptr ? Scrutiny::every_object : Scrutiny::what_is_copied);
    const bool has_only_damaged = report.states.usable() + report.states.count(Condition::ahead) == 0 &&
                                  report.states.count(Condition::damaged) > 0;
    if (has_only_damaged || !report.unsound.empty()) {
        const NodeNames rebuilt = salvage(store, report.states, outside, std::nullopt, report.unsound);
        report = {{rebuilt.begin(), rebuilt.end()}, read_replica_states(store, name, Goal::report)};
    }
    return report;
}

void expect_all_repaired(const ReplicaStates& states, const StoreHealth* scan) {
    for (const Replica& replica : states.replicas) {
        if (!replica.is_usable() && replica.condition != Condition::ahead &&
            (scan == nullptr || !scan->is_down(replica.node))) {
            throw Error(states.has_quorum() ? Fault::node_down : Fault::no_quorum,
                        concat("node ", quote(replica.node), " is still ", name_of(replica.condition), ": ",
                               replica.note),
                        replica.condition == Condition::down ? node_down_hint : "");
        }
        if (replica.view.obstacle) {
            const std::string problem =
                concat("node ", quote(replica.node), " refuses pushes: ", *replica.view.obstacle);
            if (scan != nullptr) {
                throw Error(Fault::node_down, problem,
                            "that is not Maka's doing, so it is left for you to mend");
            }
            log::warning(problem);
        }
    }
}

} // namespace

void repair_repository(Store& store, const std::string& name, const RepairContext& context, AdminJob& job) {
    const RepairReport report =
        job.is_dry_run() ? preview_repair(store, name) : repair_or_salvage(store, name, context.outside);
    if (!report.repaired.empty()) {
        job.report(event::Repaired{name, report.repaired});
    }
    expect_all_repaired(report.states, context.scan);
}

void repair_node_files(const admission::StorePlace& place, Store& store, AdminJob& job) {
    store.rest_failed_nodes();
    for (const std::string& node : keep_house(store, place)) {
        job.report(event::Restamped{node});
    }
}

void repair_store(const admission::StorePlace& place, Store& store, const std::optional<std::string>& only,
                  const git::Repository* outside, AdminJob& job) {
    if (!only && !job.is_dry_run()) {
        repair_node_files(place, store, job);
    }
    job.for_each(Phase::repairing, repository_names(store, only),
                 [&](const std::string& name) { repair_repository(store, name, {.outside = outside}, job); });
}

} // namespace maka::store
