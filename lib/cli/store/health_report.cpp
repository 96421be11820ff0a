#include "cli/store/health_report.h"

#include "platform/base/text.h"
#include "store/model/names.h"

#include <nlohmann/json.hpp>

namespace maka::cli {
namespace {

using store::Condition;
using store::Health;
using store::Replica;
using store::RepositoryHealth;

Tone tone_of(Health health) {
    return health == Health::healthy ? Tone::good : health == Health::degraded ? Tone::warning : Tone::bad;
}

std::string describe(const store::NodeHealth& node) {
    const catalog::NodeEntry& entry = node.entry;
    return concat("node ", entry.name, "  ", entry.location, "  ", node.replicas, " replica(s)",
                  entry.zone.empty() ? "" : ", zone ", entry.zone, entry.is_draining ? ", draining" : "",
                  node.problem.has_value() ? ": " + *node.problem
                  : node.room() == store::Room::ample
                      ? concat(", ", readable_size(node.facts.space.free), " free")
                      : ": its disk " + store::lack_of_room(node.facts.space).value());
}

Json id_or_null(const std::optional<store::Target>& target) {
    return target ? Json(target->id.hex()) : Json();
}

// Names of nodes and repositories hold nothing that a label's value would have to escape.
class Metrics {
public:
    void begin(std::string_view name, std::string_view help) {
        name_ = concat("maka_", name);
        text += concat("# HELP ", name_, " ", help, "\n# TYPE ", name_, " gauge\n");
    }

    void add(std::initializer_list<std::pair<std::string_view, std::string_view>> labels,
             std::uint64_t value) {
        std::vector<std::string> pairs;
        for (const auto& [label, content] : labels) {
            pairs.push_back(concat(label, "=\"", content, "\""));
        }
        text += concat(name_, pairs.empty() ? "" : concat("{", joined(pairs, ","), "}"), " ", value, "\n");
    }

    template <typename Value>
    void for_nodes(const store::StoreHealth& health, std::string_view name, std::string_view help,
                   const Value& value) {
        begin(name, help);
        for (const store::NodeHealth& node : health.nodes) {
            add({{"node", node.entry.name}}, value(node));
        }
    }

    template <typename Value>
    void for_repositories(const store::StoreHealth& health, std::string_view name, std::string_view help,
                          const Value& value) {
        begin(name, help);
        for (const RepositoryHealth& repository : health.repositories) {
            add({{"repository", repository.states.name}}, value(repository));
        }
    }

    std::string text;

private:
    std::string name_;
};

// There is no `health` if the catalog could not be read.
Metrics overall_metrics(std::optional<Health> health) {
    Metrics metrics;
    metrics.begin("store_health", "0 if all is current, 1 if degraded, 3 if some repository has no quorum.");
    metrics.add({}, static_cast<std::uint64_t>(exit_code_of(health.value_or(Health::no_quorum))));
    metrics.begin("catalog_up", "Whether the catalog could be read.");
    metrics.add({}, health ? 1 : 0);
    return metrics;
}

} // namespace

int exit_code_of(Health health) {
    constexpr int exit_no_quorum = 3;
    return health == Health::no_quorum ? exit_no_quorum : health == Health::degraded ? 1 : 0;
}

std::string recovery_command(const std::string& directory) {
    return "git maka recover " + shell_word(directory);
}

std::string replacement_command(const std::string& directory, const std::string& node) {
    return concat("git maka node replace ", shell_word(directory), " ", node, " <location>");
}

std::optional<std::string> remedy_for(const std::string& directory, const RepositoryHealth& repository,
                                      const Replica& replica) {
    const std::string& name = repository.states.name;
    if (repository.has_stale_record()) {
        return recovery_command(directory);
    }
    if (replica.condition == Condition::down) {
        return replacement_command(directory, replica.node);
    }
    const bool needs_repair =
        replica.condition == Condition::behind || replica.condition == Condition::damaged;
    if (!needs_repair) {
        return std::nullopt;
    }
    return concat("git maka repair ", shell_word(directory),
                  name.starts_with(store::removed_prefix) ? "" : " " + name);
}

void print_repository(const catalog::Settings& settings, const RepositoryHealth& repository) {
    constexpr std::size_t state_width = 8;
    const store::ReplicaStates& states = repository.states;
    const store::State& state = states.record.state;
    print_line(tone_of(repository.health()), name_of(repository.health()),
               concat(states.name, state.former_name.empty() ? "" : concat(" (was ", state.former_name, ")"),
                      "  generation ", state.generation));
    for (const Replica& replica : states.replicas) {
        print_detail(concat(padded(name_of(replica.condition), state_width), " ", replica.node, "  ",
                            store::replica_path(settings, replica.node, states.name),
                            replica.note.empty() ? "" : ": ", replica.note));
    }
    if (repository.holder.has_value()) {
        print_detail(concat(padded("lease", state_width), " ", *repository.holder));
    }
}

void print_health(const std::string& directory, const catalog::Settings& settings,
                  const store::StoreHealth& health) {
    constexpr std::size_t most_remedies = 5;
    for (const store::NodeHealth& node : health.nodes) {
        const Tone tone = node.problem.has_value()            ? Tone::bad
                          : node.room() == store::Room::ample ? Tone::good
                                                              : Tone::warning;
        print_line(tone, !node.problem ? "up" : "down", describe(node));
    }
    std::set<std::string> remedies;
    if (const auto lack = store::lack_of_room(health.catalog_space)) {
        print_line(Tone::warning, "catalog", concat(directory, ": its disk ", *lack));
    }
    // This points to the help and not to the command, which if followed blindly would fill the mount point of
    // a disk that is only away.
    const std::string for_down_node =
        "bring back each node that is down; if one is gone for good, see: git maka node replace -h";
    for (const store::NodeHealth& node : health.nodes) {
        if (node.problem.has_value() && (health.is_whole || node.replicas > 0)) {
            remedies.insert(for_down_node);
        }
        if (node.room() != store::Room::ample) {
            remedies.insert(
                "free some space, remove and purge a repository, add a node and drain the full one, or "
                "pack: git maka gc " +
                shell_word(directory));
        }
    }
    for (const RepositoryHealth& repository : health.repositories) {
        print_repository(settings, repository);
        if (!repository.states.record.state.moved_to.empty()) {
            remedies.insert("to finish a rename or removal that was cut off: git maka gc " +
                            shell_word(directory));
        }
        for (const Replica& replica : repository.states.replicas) {
            if (std::ranges::count(settings.nodes, replica.node, &catalog::NodeEntry::name) == 0) {
                remedies.insert(concat("node ", replica.node,
                                       " has left the store; to replace its replicas: git maka node drain ",
                                       shell_word(directory), " ", replica.node));
            } else if (const auto remedy = remedy_for(directory, repository, replica)) {
                if (replica.condition != Condition::down) {
                    remedies.insert(health.repositories.size() > 1
                                        ? "git maka repair " + shell_word(directory)
                                        : *remedy);
                } else if (repository.problem) {
                    remedies.insert(*remedy);
                } else {
                    remedies.insert(for_down_node);
                }
            }
        }
    }
    print_line(tone_of(health.health()), name_of(health.health()),
               concat(directory, ": ", health.repositories.size(), " repositories on ", health.nodes.size(),
                      " nodes"));
    std::for_each_n(remedies.begin(), std::min(remedies.size(), most_remedies),
                    [](const std::string& remedy) { print_detail("hint: " + remedy); });
}

Json as_json(const store::Event& event) {
    const auto& [state, note, time] = event.entry;
    Json changes = Json::array();
    for (const store::Change& change : note.changes) {
        changes.push_back(
            {{"ref", change.name}, {"from", id_or_null(change.from)}, {"to", id_or_null(change.to)}});
    }
    Json policy = Json::object();
    for (const catalog::PolicyEntry& entry : state.policy) {
        policy[entry.key] = entry.value;
    }
    return {{"kind", event.kind()},        {"time", time},
            {"author", note.author},       {"generation", state.generation},
            {"token", state.token.text()}, {"node", !event.node ? Json() : Json(*event.node)},
            {"head", state.head},          {"members", state.members},
            {"policy", std::move(policy)}, {"changes", std::move(changes)}};
}

Json as_json(const store::NodeHealth& node) {
    return {{"name", node.entry.name},
            {"location", node.entry.location},
            {"up", !node.problem},
            {"problem", text_or_null(node.problem.value_or(""))},
            {"zone", text_or_null(node.entry.zone)},
            {"weight", node.entry.weight},
            {"draining", node.entry.is_draining},
            {"replicas", node.replicas},
            {"room", std::array{"ample", "low", "none"}.at(static_cast<std::size_t>(node.room()))},
            {"free_bytes", node.facts.space.free},
            {"total_bytes", node.facts.space.total}};
}

Json as_json(const catalog::Settings& settings, const RepositoryHealth& repository) {
    const store::ReplicaStates& states = repository.states;
    const store::State& state = states.record.state;
    Json replicas = Json::array();
    for (const Replica& replica : states.replicas) {
        replicas.push_back(
            {{"node", replica.node},
             {"state", name_of(replica.condition)},
             {"path", store::replica_path(settings, replica.node, states.name)},
             {"generation", replica.view.applied ? Json(replica.view.applied->generation) : Json()},
             {"note", text_or_null(replica.note)}});
    }
    return {{"name", states.name},
            {"health", name_of(repository.health())},
            {"generation", state.generation},
            {"token", state.token.text()},
            {"checksum", state.checksum},
            {"head", state.head},
            {"former_name", text_or_null(state.former_name)},
            {"lease_holder", text_or_null(repository.holder.value_or(""))},
            {"replicas", std::move(replicas)}};
}

Json as_json(const catalog::Settings& settings, const store::StoreHealth& health) {
    Json json = {{"health", name_of(health.health())},
                 {"epoch", settings.epoch},
                 {"nodes", Json::array()},
                 {"repositories", Json::array()}};
    for (const store::NodeHealth& node : health.nodes) {
        json["nodes"].push_back(as_json(node));
    }
    for (const RepositoryHealth& repository : health.repositories) {
        json["repositories"].push_back(as_json(settings, repository));
    }
    return json;
}

std::string as_metrics(const store::StoreHealth& health) {
    using store::NodeHealth;
    Metrics metrics = overall_metrics(health.health());
    metrics.begin("repositories", "How many repositories have this health.");
    for (const Health kind : {Health::healthy, Health::degraded, Health::no_quorum}) {
        metrics.add({{"health", name_of(kind)}}, static_cast<std::uint64_t>(std::ranges::count(
                                                     health.repositories, kind, &RepositoryHealth::health)));
    }
    metrics.for_nodes(health, "node_up", "Whether the node answers, with its stamp.",
                      [](const NodeHealth& node) { return !node.problem; });
    metrics.for_nodes(health, "node_replicas", "How many replicas the node should keep.",
                      [](const NodeHealth& node) { return node.replicas; });
    metrics.for_nodes(health, "node_free_bytes", "Free space on the node's filesystem.",
                      [](const NodeHealth& node) { return node.facts.space.free; });
    metrics.for_nodes(health, "node_size_bytes", "Size of the node's filesystem.",
                      [](const NodeHealth& node) { return node.facts.space.total; });
    metrics.for_repositories(
        health, "repository_quorum", "Whether a majority of the replicas is current.",
        [](const RepositoryHealth& repository) { return repository.states.has_quorum(); });
    metrics.for_repositories(
        health, "repository_generation", "How many transactions the repository has had.",
        [](const RepositoryHealth& repository) { return repository.states.record.state.generation; });
    metrics.for_repositories(
        health, "repository_leased", "Whether someone holds the lease.",
        [](const RepositoryHealth& repository) { return repository.holder.has_value(); });
    metrics.begin("replica_state", "1 for the state that each replica is in.");
    for (const RepositoryHealth& repository : health.repositories) {
        for (const Replica& replica : repository.states.replicas) {
            metrics.add({{"repository", repository.states.name},
                         {"node", replica.node},
                         {"state", name_of(replica.condition)}},
                        1);
        }
    }
    return metrics.text;
}

std::string metrics_without_catalog() {
    return overall_metrics(std::nullopt).text;
}

std::string scan_time_metric(std::int64_t seconds) {
    Metrics metrics;
    metrics.begin("scan_timestamp_seconds", "When the scan ended that these figures come from.");
    metrics.add({}, static_cast<std::uint64_t>(seconds));
    return metrics.text;
}

} // namespace maka::cli
