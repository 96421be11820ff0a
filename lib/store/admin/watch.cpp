#include "store/admin/watch.h"

#include "platform/base/text.h"
#include "store/admin/gc.h"
#include "store/admin/node_list.h"
#include "store/admin/repair_store.h"
#include "store/client/open.h"
#include "store/mend/verify.h"
#include "store/mend/verify_schedule.h"
#include "store/objects/integrity.h"

#include <algorithm>

namespace maka::store {
namespace {

void report_unwell_nodes(const StoreHealth& health, AdminJob& job) {
    for (const NodeHealth& node : health.nodes) {
        if (node.problem.has_value()) {
            job.fail(node.entry.name,
                     Error(Fault::node_down, "the node is down: " + *node.problem, node_down_hint));
        } else if (node.room() != Room::ample) {
            job.fail(node.entry.name, Error(Fault::disk_full,
                                            "its disk " + lack_of_room(node.facts.space).value(), room_hint));
        }
    }
}

void verify_in_rotation(Store& store, const std::string& name, AdminJob& job) {
    try {
        job.report(
            event::Verified{name, verify(store, name, VerifyDepth::objects).count(Condition::damaged)});
    } catch (const Error& error) {
        if (!is_failure_to_check(error)) {
            throw;
        }
        job.fail(name, error); // What the other checks have found is still repaired.
    }
}

bool needs_attention(const RepositoryHealth& repository, const StoreHealth& health) {
    return repository.problem || std::ranges::any_of(repository.states.replicas, [&](const Replica& replica) {
               return (replica.condition != Condition::current || replica.view.needs_tidying) &&
                      !health.is_down(replica.node);
           });
}

// Gives each dead node's place to a blank disk that is mounted there, and returns those nodes. It does so
// only while every repository has a quorum elsewhere: otherwise the old disk may be needed, should it come
// back.
NodeNames take_in_blank_disks(const admission::StorePlace& place, const git::Config& config,
                              const StoreHealth& health, AdminJob& job) {
    NodeNames down;
    for (const NodeHealth& node : health.nodes) {
        if (node.problem.has_value() && !node.entry.is_draining && health.health() != Health::no_quorum) {
            down.push_back(node.entry.name);
        }
    }
    // The pass's own `Store` may be resting the very nodes that must be asked.
    Store store = open_store(place, config);
    NodeNames replaced;
    for (const auto& [name, facts] :
         store.ask(down, [](Node&node, const std::string&) { return node.admin().describe(); }).values) {
        if (facts.is_on_blank_disk) {
            const std::string location =
                std::ranges::find(store.settings().nodes, name, &catalog::NodeEntry::name)->location;
            replace_node(store, place.directory(), name, location);
            job.report(event::DiskReplaced{name, location});
            replaced.push_back(name);
        }
    }
    return replaced;
}

void tend_repositories(Store& store, const StoreHealth& health, const WatchOptions& options, AdminJob& job) {
    std::vector<std::string> all;
    std::set<std::string> unwell;
    for (const RepositoryHealth& repository : health.repositories) {
        all.push_back(repository.states.name);
        if (needs_attention(repository, health)) {
            unwell.insert(repository.states.name);
        }
    }
    const std::set<std::string> chosen = take_from_rotation(store, all, options.verified_per_pass);
    // The urgent ones first.
    std::vector<std::string> names(unwell.begin(), unwell.end());
    std::ranges::set_difference(chosen, unwell, std::back_inserter(names));

    platform::Clock& clock = platform::system_clock();
    platform::Duration next_start = clock.now();
    job.for_each(Phase::watching, names, [&](const std::string& name) {
        clock.sleep(next_start - clock.now());
        next_start = clock.now() + options.time_per_repository;
        if (chosen.contains(name)) {
            verify_in_rotation(store, name, job);
        }
        repair_repository(store, name, {.scan = &health}, job);
        if (chosen.contains(name)) {
            pack_repository(store, name, {}, job, &health);
        }
    });
}

} // namespace

void watch_once(const std::function<admission::StorePlace()>& admit, const git::Config& config,
                const WatchOptions& options, AdminJob& job) {
    // A replaced disk makes the scan stale, so the pass starts again.
    while (true) {
        const admission::StorePlace place = admit();
        Store store = open_store(place, config);
        repair_node_files(place, store, job);
        clear_leftovers(store, job);
        const StoreHealth health = examine(store, std::nullopt);
        if (take_in_blank_disks(admit(), config, health, job).empty()) {
            report_unwell_nodes(health, job);
            tend_repositories(store, health, options, job);
            return;
        }
    }
}

} // namespace maka::store
