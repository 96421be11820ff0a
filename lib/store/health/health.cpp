#include "store/health/health.h"

#include "platform/base/path.h"
#include "platform/base/text.h"
#include "store/commit/each_replica.h"
#include "store/commit/notices.h"
#include "store/model/names.h"
#include "store/replica/local_node.h"
#include "wire/fields.h"

#include <algorithm>

namespace maka::store {
namespace {

std::vector<NodeHealth> examine_nodes(Store& store) {
    const std::vector<catalog::NodeEntry> entries = store.settings().nodes;
    auto answers = store.ask(
        store.node_names(), [entries, identity = store.identity()](Node& node, const std::string& name) {
            NodeFacts facts = node.admin().describe();
            if (facts.stamp_damage) {
                throw Error(Fault::node_down, *facts.stamp_damage);
            }
            expect_stamp(facts.stamp, identity, *std::ranges::find(entries, name, &catalog::NodeEntry::name));
            return facts;
        });
    std::vector<NodeHealth> nodes;
    for (const catalog::NodeEntry& entry : entries) {
        const auto failure = answers.failures.find(entry.name);
        nodes.push_back({entry,
                         failure == answers.failures.end()
                             ? std::nullopt
                             : std::optional<std::string>(failure->second.what()),
                         answers.values[entry.name]});
        if (const std::optional<CatalogNotice>& notice = nodes.back().facts.notice) {
            expect_same_catalog(*notice, store.memory().place, store.settings().epoch);
        }
    }
    return nodes;
}

// A store's worth of whole views would take much memory.
void drop_details(Replica& replica) {
    ReplicaView kept{.fence = replica.view.fence,
                     .obstacle = replica.view.obstacle,
                     .needs_tidying = replica.view.needs_tidying};
    if (replica.view.applied) {
        kept.applied.emplace().generation = replica.view.applied->generation;
    }
    replica.view = std::move(kept);
}

std::optional<std::string> obstacle_to_pushes(const Replica& replica, const NodeHealth& node) {
    if (node.facts.is_mounted_read_only) {
        return "its disk is mounted read-only";
    }
    if (node.room() == Room::none) {
        return "its disk " + lack_of_room(node.facts.space).value();
    }
    return replica.view.obstacle;
}

void mark_if_read_only(Replica& replica, const std::vector<NodeHealth>& nodes) {
    const auto node =
        std::ranges::find_if(nodes, [&](const NodeHealth& one) { return one.entry.name == replica.node; });
    if (node == nodes.end() || !replica.is_usable()) {
        return;
    }
    if (std::optional<std::string> obstacle = obstacle_to_pushes(replica, *node)) {
        replica.condition = Condition::read_only;
        replica.note = std::move(*obstacle);
    }
}

// Leaves out each repository whose record may have moved meanwhile, or may be stale: `read_replica_states`
// tells which.
std::map<std::string, ReplicaStates> states_at_rest(Store& store,
                                                    const std::map<std::string, Record>& records) {
    auto answers =
        ask_each_replica(store, records,
                         [copy = std::make_shared<std::map<std::string, Record>>(records)](
                             Node& node, const std::string& member, const std::string& name) {
                             const Record& record = copy->at(name);
                             Replica replica = judge_replica(
                                 record, member, node.inspect(name, Detail::health), Detail::health);
                             if (replica.view.applied && replica.view.applied->token > record.state.token) {
                                 replica.condition = Condition::ahead;
                             }
                             drop_details(replica);
                             return replica;
                         });
    std::map<std::string, ReplicaStates> all_states;
    std::optional<std::map<std::string, Record>> fresh;
    for (const auto& [name, record] : records) {
        ReplicaStates states{name, record};
        Answers<Replica> replicas = std::move(answers[name]);
        for (auto& [node, replica] : replicas.values) {
            states.replicas.push_back(std::move(replica));
        }
        for (const auto& [node, error] : replicas.failures) {
            states.replicas.push_back(Replica::down(node, error));
        }
        if (states.count(Condition::behind) > 0) {
            if (!fresh) {
                fresh = store.records();
            }
            states.is_settled = (*fresh)[name] == record;
        }
        if (states.is_settled && states.count(Condition::ahead) == 0) {
            all_states.emplace(name, std::move(states));
        }
    }
    return all_states;
}

} // namespace

std::string_view name_of(Health health) {
    constexpr std::array names = {"healthy", "degraded", "no-quorum"};
    return names.at(static_cast<std::size_t>(health));
}

Health RepositoryHealth::health() const {
    if (!states.has_quorum()) {
        return Health::no_quorum;
    }
    // Until its rename is finished it takes no push.
    return states.usable() + states.count(Condition::ahead) == states.replicas.size() &&
                   states.record.state.moved_to.empty()
               ? Health::healthy
               : Health::degraded;
}

Health StoreHealth::health() const {
    const auto needs_care = [](const NodeHealth& node) { return node.problem || node.room() != Room::ample; };
    Health worst =
        room_in(catalog_space) != Room::ample || (is_whole && std::ranges::any_of(nodes, needs_care))
            ? Health::degraded
            : Health::healthy;
    for (const RepositoryHealth& repository : repositories) {
        worst = std::max(worst, repository.health());
    }
    return worst;
}

bool StoreHealth::is_down(const std::string& node) const {
    return std::ranges::any_of(nodes,
                               [&](const NodeHealth& one) { return one.entry.name == node && one.problem; });
}

std::map<std::string, Record> select_records(Store& store, const std::optional<std::string>& only) {
    if (only) {
        return {{*only, expect_repository(*only, store.find(*only))}};
    }
    std::map<std::string, Record> records = store.records();
    std::erase_if(records, [](const auto& entry) { return entry.second.state.is_gone; });
    return records;
}

StoreHealth examine(Store& store, const std::optional<std::string>& only, const StateReader& read_states) {
    store.rest_failed_nodes();
    const std::map<std::string, Record> records = select_records(store, only);
    const std::map<std::string, std::string> holders = store.catalog().holders();
    StoreHealth result{examine_nodes(store), {}, !only};
    if (platform::is_absolute(store.memory().place)) {
        result.catalog_space = platform::space_at(store.memory().place);
    }
    std::map<std::string, ReplicaStates> at_rest;
    if (!only && !read_states) {
        at_rest = states_at_rest(store, records);
    }
    for (const auto& [name, record] : records) {
        RepositoryHealth repository{{name, record}};
        if (const auto holder = holders.find(record_key(name)); holder != holders.end()) {
            repository.holder = wire::unless_empty(catalog::who_is(holder->second));
        }
        try {
            const auto known = at_rest.find(name);
            repository.states = known != at_rest.end() ? std::move(known->second)
                                : read_states          ? read_states(name, record)
                                              : read_replica_states(store, name, record, Goal::report);
        } catch (const Error& error) {
            if (error.fault() == Fault::repository_missing) {
                continue;
            }
            if (error.fault() == Fault::catalog_unreachable || error.fault() == Fault::catalog_moved) {
                throw;
            }
            repository.problem = error;
            for (const std::string& node : record.state.members) {
                repository.states.replicas.push_back(
                    {node, Condition::down, concat(name_of(error.fault()), ": ", error.what())});
            }
        }
        repository.states.refs.reset();
        std::ranges::sort(repository.states.replicas, {}, &Replica::node);
        for (Replica& replica : repository.states.replicas) {
            drop_details(replica);
            mark_if_read_only(replica, result.nodes);
        }
        for (NodeHealth& node : result.nodes) {
            node.replicas += repository.states.record.state.has_member(node.entry.name) ? 1 : 0;
        }
        result.repositories.push_back(std::move(repository));
    }
    return result;
}

std::string replica_path(const catalog::Settings& settings, const std::string& node,
                         const std::string& name) {
    const auto entry = std::ranges::find(settings.nodes, node, &catalog::NodeEntry::name);
    return entry == settings.nodes.end() || entry->location.empty()
               ? ""
               : concat(entry->location, "/", name, ".git");
}

} // namespace maka::store
