#include "store/placement.h"

#include "git/hasher.h"
#include "git/id_table.h"
#include "platform/text.h"
#include "store/history.h"
#include "store/life_cycle.h"
#include "store/nodes.h"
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

// It goes by settings that were read under the lease, which `retire_node` relies on.
void fill_joining(Tenure& tenure, const Survey& found, const std::string& node,
                  std::optional<RefTable> preloaded) {
    const std::vector<NodeEntry>& nodes = tenure.store().settings().nodes;
    if (const auto entry = std::ranges::find(nodes, node, &NodeEntry::name);
        entry == nodes.end() || entry->is_draining) {
        throw Error(Fault::repository_replaced, concat("node ", quote(node), " has been drained meanwhile"),
                    "run the command again");
    }
    Replica joining{node, Condition::behind};
    mend_from_peers(tenure, found, joining, {.kind = "move", .preloaded = std::move(preloaded)});
    if (!joining.is_usable()) {
        throw Error(Fault::node_down,
                    concat("node ", quote(node), " could not take ", quote(found.name), ": ", joining.note),
                    "mend what is named, and run the command again");
    }
}

// Whether a prune has dropped the entry that followed `earlier`, and with it perhaps some of its commits.
bool is_pruned_since(Store& store, const Survey& found, const State& earlier) {
    const State& state = found.record.state;
    if (state.generation <= earlier.generation) {
        return false;
    }
    const std::vector<Event> events = history_of(store, found.name, state, state.members, SIZE_MAX);
    return !events.empty() && events.back().entry.state.generation > earlier.generation + 1;
}

void add_member(Store& store, const std::string& name, const NodeNames& members, const std::string& node) {
    const Survey earlier = survey(store, name, Goal::write);
    std::optional<RefTable> preloaded = preload(store, earlier, node, false);
    change_state(store, name, [&](State& next, Tenure& tenure, const Survey& found) {
        expect_members(name, next, members);
        if (is_pruned_since(store, found, earlier.record.state)) {
            preloaded.reset();
            store.ask_one(node, [name, copy = Destination{next.identity, next.hash, true}](Node& opened) {
                opened.upkeep().abandon(name, copy);
                return true;
            });
        }
        fill_joining(tenure, found, node, preloaded);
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
                    concat("mend it, and run the command again: ", mending_hint));
    }
    change_state(store, name, [&](State& next, Tenure& /*tenure*/, const Survey& found) {
        expect_members(name, next, members);
        if (std::ranges::any_of(found.replicas, [&](const Replica& replica) {
                return replica.node == newest && newest != node && !replica.is_usable();
            })) {
            found.fail_for_quorum("keeps its old copy until the new one is current");
        }
        share_history(store, found, node);
        if (std::ranges::find(found.replicas, node, &Replica::node)->condition != Condition::down) {
            rescue_history(store, found, node);
        }
        std::erase(next.members, node);
    });
    discard_stray(store, name, node);
}

// They can never vote again, so it needs no majority of the old members: as for a repair, one current replica
// is enough.
void replace_departed(Store& store, const std::string& name) {
    repair(store, name);
    Tenure tenure(store, name);
    Survey found = survey_under(tenure, Goal::report);
    found.refs = find_refs(store, found);
    const NodeNames departed = departed_members(store.settings(), found.record.state);
    if (departed.empty()) {
        return;
    }
    if (!found.refs) {
        throw Error(Fault::no_quorum,
                    concat(quote(name), " has no current replica, unless on ", joined(departed),
                           ", which left the store"),
                    "add such a node again, with its old name and directory; see: git maka node add -h");
    }
    State next = tenure.next_state();
    std::erase_if(next.members,
                  [&](const std::string& node) { return std::ranges::count(departed, node) > 0; });
    for (const std::string& node : move_off_draining(store.settings(), next).joining) {
        fill_joining(tenure, found, node, std::nullopt);
        next.members.push_back(node);
    }
    const Attempt attempt = commit(tenure, next.members, next, {});
    tenure.release();
    if (!attempt.is_committed) {
        throw Error(Fault::no_quorum,
                    concat("too few nodes could take ", quote(name), " (", attempt.describe(), ")"),
                    "mend what is named, and run the command again");
    }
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
    const State before = expect_repository(name, store.find(name)).state;
    NodeNames members = before.members;
    if (!departed_members(store.settings(), before).empty()) {
        NodeNames target = move.joining;
        std::ranges::copy_if(members, std::back_inserter(target), [&](const std::string& node) {
            return std::ranges::count(move.leaving, node) == 0;
        });
        replace_departed(store, name);
        const State after = expect_repository(name, store.find(name)).state;
        members = after.members;
        move = move_between(after, target);
    }
    while (!move.empty()) {
        if (!move.leaving.empty() && members.size() > store.settings().replicas &&
            std::ranges::count(members, move.leaving.back()) > 0) {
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
