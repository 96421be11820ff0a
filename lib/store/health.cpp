#include "store/health.h"

#include "platform/text.h"
#include "store/local_node.h"
#include "store/names.h"

#include <algorithm>

namespace maka::store {
namespace {

std::vector<NodeHealth> examine_nodes(Store& store) {
    const std::vector<catalog::NodeEntry> entries = store.settings().nodes;
    auto answers = store.ask(
        store.node_names(), [entries, identity = store.identity()](Node& node, const std::string& name) {
            NodeFacts facts = node.upkeep().describe();
            expect_stamp(facts.stamp, identity, *std::ranges::find(entries, name, &catalog::NodeEntry::name));
            return facts;
        });
    std::vector<NodeHealth> nodes;
    for (const catalog::NodeEntry& entry : entries) {
        const auto failure = answers.failures.find(entry.name);
        nodes.push_back({entry, failure == answers.failures.end() ? "" : failure->second.what(),
                         answers.values[entry.name]});
    }
    return nodes;
}

} // namespace

std::string_view name_of(Health health) {
    constexpr std::array names = {"healthy", "degraded", "no-quorum"};
    return names.at(static_cast<std::size_t>(health));
}

Health RepositoryHealth::health() const {
    if (!survey.has_quorum()) {
        return Health::no_quorum;
    }
    return survey.usable() + survey.count(Condition::ahead) == survey.replicas.size() ? Health::healthy
                                                                                      : Health::degraded;
}

Health StoreHealth::health() const {
    Health worst =
        repositories.empty() &&
                std::ranges::any_of(nodes, [](const NodeHealth& node) { return !node.problem.empty(); })
            ? Health::degraded
            : Health::healthy;
    for (const RepositoryHealth& repository : repositories) {
        worst = std::max(worst, repository.health());
    }
    return worst;
}

std::map<std::string, Record> select_records(Store& store, const std::optional<std::string>& only) {
    if (only) {
        return {{*only, expect_repository(*only, store.find(*only))}};
    }
    std::map<std::string, Record> records = store.records();
    std::erase_if(records, [](const auto& entry) { return entry.second.state.is_gone; });
    return records;
}

StoreHealth examine(Store& store, const std::optional<std::string>& only, const Surveyor& surveyor) {
    store.rest_failed_nodes();
    const std::map<std::string, Record> records = select_records(store, only);
    std::map<std::string, std::string> holders = store.catalog().holders();
    StoreHealth result{examine_nodes(store), {}};
    for (const auto& [name, record] : records) {
        RepositoryHealth repository{{name, record}, catalog::who_is(holders[record_key(name)])};
        try {
            repository.survey = surveyor ? surveyor(name, record) : survey(store, name, record, Goal::report);
        } catch (const Error& error) {
            if (error.fault() == Fault::repository_missing) {
                continue;
            }
            if (error.fault() == Fault::catalog_unreachable || error.fault() == Fault::catalog_moved) {
                throw;
            }
            repository.problem = error;
            for (const std::string& node : record.state.members) {
                repository.survey.replicas.push_back(
                    {node, Condition::down, concat(name_of(error.fault()), ": ", error.what())});
            }
        }
        repository.survey.refs.reset();
        std::ranges::sort(repository.survey.replicas, {}, &Replica::node);
        for (Replica& replica : repository.survey.replicas) {
            replica.view = {.applied = std::move(replica.view.applied)};
        }
        for (NodeHealth& node : result.nodes) {
            node.replicas += repository.survey.record.state.has_member(node.entry.name) ? 1 : 0;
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
