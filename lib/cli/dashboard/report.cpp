#include "cli/dashboard/report.h"

#include "cli/dashboard/assets.h"
#include "cli/store/health_report.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/model/placement.h"

#include <nlohmann/json.hpp>

namespace maka::cli {
namespace {

using store::Condition;
using store::RepositoryHealth;

Json problem(std::string_view level, const std::string& title, const std::string& advice,
             const std::string& command) {
    return {{"level", level}, {"title", title}, {"advice", advice}, {"command", command}};
}

// The problems to show: one for each cause, however many repositories it touches; the worst first.
class Problems {
public:
    Problems(const std::string& directory, const catalog::Settings& settings,
             const store::StoreHealth& health)
        : store_(shell_word(directory)), health_(health) {
        for_repositories("bad", "ahead of the catalog", "The catalog is older than the nodes.",
                         recovery_command(directory), &RepositoryHealth::has_stale_record);
        for_repositories("bad", "without a quorum",
                         "Pushes are refused until a majority of the replicas is current. Bring back the "
                         "nodes that are down, then:",
                         command("repair"), [](const RepositoryHealth& one) {
                             return !one.states.has_quorum() && !one.has_stale_record() &&
                                    one.states.count(Condition::read_only) == 0;
                         });
        for_repositories("bad", "with a replica that takes no pushes",
                         "Its disk is full or read-only, or a lock file, hook or permission is in the way. "
                         "This says which:",
                         command("status"), [](const RepositoryHealth& one) {
                             return one.states.count(Condition::read_only) > 0;
                         });
        for (const store::NodeHealth& node : health.nodes) {
            for_node(directory, node);
        }
        for (const Condition condition : {Condition::damaged, Condition::behind}) {
            for_repositories("warning", concat("with a replica that is ", name_of(condition)),
                             "A running 'watch' sees to this by itself.", command("repair"),
                             [&](const RepositoryHealth& one) { return one.states.count(condition) > 0; });
        }
        for_repositories(
            "warning", "being renamed or removed", "If that was cut off, this finishes it.", command("gc"),
            [](const RepositoryHealth& one) { return !one.states.record.state.moved_to.empty(); });
        for_repositories("note", "to move", "The nodes' weights and zones place some replicas elsewhere.",
                         command("rebalance"), [&](const RepositoryHealth& one) {
                             return !store::move_to_placement(settings, one.states.record.state).empty();
                         });
    }

    Json list = Json::array();

private:
    [[nodiscard]] std::string command(std::string_view verb) const {
        return concat("git maka ", verb, " ", store_);
    }

    void for_repositories(std::string_view level, std::string_view what, const std::string& advice,
                          const std::string& remedy,
                          const std::function<bool(const RepositoryHealth&)>& has_it) {
        const auto& all = health_.repositories;
        if (const auto count = std::ranges::count_if(all, has_it); count > 0) {
            const std::string& first = std::ranges::find_if(all, has_it)->states.name;
            list.push_back(problem(level,
                                   count == 1 ? concat("1 repository ", what, ": ", first)
                                              : concat(count, " repositories ", what),
                                   advice, remedy));
        }
    }

    void for_node(const std::string& directory, const store::NodeHealth& node) {
        constexpr std::uint64_t low_share = 20;
        const std::string& name = node.entry.name;
        if (node.problem.has_value()) {
            list.push_back(problem("bad", concat("Node ", name, " is down: ", *node.problem),
                                   "Bring it back, or give its place to an empty directory:",
                                   replacement_command(directory, name)));
        } else if (node.room() != store::Room::ample ||
                   node.facts.space.free < node.facts.space.total / low_share) {
            list.push_back(problem(
                "warning", concat("Node ", name, " has only ", readable_size(node.facts.space.free), " free"),
                "Pack the store, or add a node and rebalance.", command("gc")));
        }
        if (node.entry.is_draining) {
            list.push_back(problem("note", concat("Node ", name, " is draining"),
                                   "If that was cut off, this finishes it.",
                                   concat(command("node drain"), " ", name)));
        }
    }

    std::string store_;
    const store::StoreHealth& health_;
};

// There may be many thousands of rows, so empty fields are left out.
Json row_for(const std::string& directory, const RepositoryHealth& repository) {
    const store::ReplicaStates& states = repository.states;
    Json row = {{"name", states.name},
                {"health", name_of(repository.health())},
                {"generation", states.record.state.generation},
                {"replicas", Json::object()}};
    for (const store::Replica& replica : states.replicas) {
        row["replicas"][replica.node] = name_of(replica.condition);
        if (const auto remedy = remedy_for(directory, repository, replica)) {
            row["faults"][replica.node] = {{"note", replica.note}, {"command", *remedy}};
        }
    }
    if (!states.record.state.former_name.empty()) {
        row["former_name"] = states.record.state.former_name;
    }
    if (repository.holder.has_value()) {
        row["lease_holder"] = *repository.holder;
    }
    return row;
}

Json rows_for(const std::vector<store::RecentEvent>& events) {
    constexpr std::size_t most_changes = 3;
    Json rows = Json::array();
    for (store::RecentEvent recent : events) {
        std::vector<store::Change>& changes = recent.event.entry.note.changes;
        const std::size_t count = changes.size();
        changes.resize(std::min(count, most_changes));
        Json& row = rows.emplace_back(as_json(recent.event));
        row["repository"] = recent.repository;
        row["more_changes"] = count - changes.size();
    }
    return rows;
}

} // namespace

Json dashboard_report(const std::string& directory, const catalog::Settings& settings,
                      const store::StoreHealth& health, const store::Activity::Recent& recent) {
    Json nodes = Json::array();
    for (const store::NodeHealth& node : health.nodes) {
        nodes.push_back(as_json(node));
    }
    Json repositories = Json::array();
    for (const RepositoryHealth& repository : health.repositories) {
        repositories.push_back(row_for(directory, repository));
    }
    Json report = {{"health", name_of(health.health())},
                   {"time", platform::wall_time().seconds},
                   {"problems", Problems(directory, settings, health).list},
                   {"nodes", std::move(nodes)},
                   {"changes", rows_for(recent.changes)},
                   {"repairs", rows_for(recent.repairs)}};
    report["repositories"] = std::move(repositories);
    return report;
}

Json dashboard_failure(const std::string& directory, const Error& error) {
    const bool has_moved = error.fault() == Fault::catalog_moved;
    return problem("bad", concat(name_of(error.fault()), ": ", error.what()),
                   has_moved ? log::with_store_directory(error.hint())
                             : "Bring the catalog back. Only if it is lost, rebuild it from the nodes:",
                   has_moved ? "" : recovery_command(directory));
}

std::string dashboard_page(std::string_view json) {
    // With no `<` in it, no name can end the element that holds the data.
    std::string data;
    for (const char letter : json) {
        if (letter == '<') {
            data += "\\u003c";
        } else {
            data += letter;
        }
    }
    const std::string nonce = platform::system_scheduler().unique_name();
    const std::map<std::string_view, std::string_view> parts{
        {"nonce", nonce}, {"css", dashboard_css}, {"js", dashboard_js}, {"data", data}};
    std::string page;
    for (std::string_view rest = dashboard_html; !rest.empty();) {
        page += take_until(rest, '@');
        page += rest.empty() ? "" : parts.at(take_until(rest, '@'));
    }
    return page;
}

} // namespace maka::cli
