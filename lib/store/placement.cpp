#include "store/placement.h"

#include "git/hasher.h"
#include "git/id_table.h"
#include "platform/text.h"
#include "store/life_cycle.h"
#include "store/push.h"

#include <algorithm>
#include <cmath>

namespace maka::store {
namespace {

using catalog::NodeEntry;

double score_of(const NodeEntry& node, const std::string& placement_key) {
    const git::ObjectId digest =
        git::Hasher(git::HashAlgorithm::sha256).add(concat(node.name, "/", placement_key)).finish();
    const double uniform =
        std::ldexp(static_cast<double>(git::number_at<std::uint64_t>(digest.raw(), 0) >> 12U) + 0.5, -52);
    return -node.weight / std::log(uniform);
}

// Those of `kept` that are not draining stay, as far as there is room.
NodeNames place_keeping(const catalog::Settings& settings, const std::string& placement_key,
                        const NodeNames& kept) {
    std::vector<std::pair<double, const NodeEntry*>> candidates;
    for (const NodeEntry& node : settings.nodes) {
        if (!node.is_draining) {
            candidates.emplace_back(score_of(node, placement_key), &node);
        }
    }
    NodeNames chosen;
    std::map<std::string, std::size_t> zone_counts;
    while (chosen.size() < settings.replicas && !candidates.empty()) {
        const auto best = std::ranges::min_element(candidates, {}, [&](const auto& candidate) {
            const NodeEntry& node = *candidate.second;
            return std::tuple(std::ranges::count(kept, node.name) == 0,
                              node.zone.empty() ? 0 : zone_counts[node.zone], -candidate.first);
        });
        chosen.push_back(best->second->name);
        ++zone_counts[best->second->zone];
        candidates.erase(best);
    }
    std::ranges::sort(chosen);
    return chosen;
}

Move move_between(const State& state, const NodeNames& target) {
    Move move;
    std::ranges::copy_if(target, std::back_inserter(move.joining),
                         [&](const std::string& node) { return !state.has_member(node); });
    std::ranges::copy_if(state.members, std::back_inserter(move.leaving),
                         [&](const std::string& node) { return std::ranges::count(target, node) == 0; });
    return move;
}

// Another mover may have had another plan.
void expect_members(const std::string& name, const State& state, const NodeNames& expected) {
    if (state.members != expected) {
        throw Error(Fault::repository_replaced, concat("the members of ", quote(name), " changed meanwhile"),
                    "run the command again");
    }
}

void add_member(Store& store, const std::string& name, const NodeNames& members, const std::string& node) {
    const std::optional<RefTable> preloaded = preload(store, survey(store, name, Goal::write), node, false);
    change_state(store, name, [&](State& next, Tenure& tenure, const Survey& found) {
        expect_members(name, next, members);
        Replica joining{node, Condition::behind};
        mend_from_peers(tenure, found, joining, {.kind = "move", .preloaded = preloaded});
        if (!joining.is_usable()) {
            throw Error(Fault::node_down,
                        concat("node ", quote(node), " could not take ", quote(name), ": ", joining.note));
        }
        next.members.push_back(node);
    });
}

void remove_member(Store& store, const std::string& name, const NodeNames& members, const std::string& node) {
    // Members join at the end, so this holds after a kill too.
    const std::string& newest = members.back();
    if (const std::string problem = newest == node ? "" : store.node(newest)->check_objects(name);
        !problem.empty()) {
        throw Error(Fault::damaged_object,
                    concat("the new copy of ", quote(name), " on ", quote(newest), " is damaged: ", problem),
                    "run 'git maka verify --objects' and 'git maka repair', then this again");
    }
    change_state(store, name, [&](State& next, Tenure& /*tenure*/, const Survey& found) {
        expect_members(name, next, members);
        if (std::ranges::any_of(found.replicas, [&](const Replica& replica) {
                return replica.node == newest && newest != node && !replica.is_usable();
            })) {
            found.fail_for_quorum("keeps its old copy until the new one is current");
        }
        std::erase(next.members, node);
    });
    discard_stray(store, name, node);
}

} // namespace

NodeNames place(const catalog::Settings& settings, const std::string& placement_key) {
    return place_keeping(settings, placement_key, {});
}

Move move_to_placement(const catalog::Settings& settings, const State& state) {
    return move_between(state, place(settings, state.placement_key));
}

Move move_off_draining(const catalog::Settings& settings, const State& state) {
    return move_between(state, place_keeping(settings, state.placement_key, state.members));
}

void move_replicas(Store& store, const std::string& name, Move move) {
    NodeNames members = expect_repository(name, store.find(name)).state.members;
    while (!move.empty()) {
        if (!move.leaving.empty() && members.size() > store.settings().replicas) {
            remove_member(store, name, members, move.leaving.back());
            std::erase(members, move.leaving.back());
            move.leaving.pop_back();
        } else if (!move.joining.empty() && std::ranges::count(members, move.joining.back()) == 0) {
            add_member(store, name, members, move.joining.back());
            members.push_back(move.joining.back());
            move.joining.pop_back();
        } else {
            expect_members(name, {}, members);
        }
    }
}

} // namespace maka::store
