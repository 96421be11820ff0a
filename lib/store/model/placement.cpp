#include "store/model/placement.h"

#include "git/base/hasher.h"
#include "git/formats/id_table.h"
#include "platform/base/text.h"

#include <algorithm>
#include <cmath>
#include <map>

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

// The nodes in `kept` that are not draining stay, as far as there is room.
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

} // namespace

NodeNames place(const catalog::Settings& settings, const std::string& placement_key) {
    return place_keeping(settings, placement_key, {});
}

Move move_between(const State& state, const NodeNames& target) {
    Move move;
    std::ranges::copy_if(target, std::back_inserter(move.joining),
                         [&](const std::string& node) { return !state.has_member(node); });
    std::ranges::copy_if(state.members, std::back_inserter(move.leaving),
                         [&](const std::string& node) { return std::ranges::count(target, node) == 0; });
    return move;
}

Move move_to_placement(const catalog::Settings& settings, const State& state) {
    return move_between(state, place(settings, state.placement_key));
}

Move move_off_draining(const catalog::Settings& settings, const State& state) {
    return move_between(state, place_keeping(settings, state.placement_key, state.members));
}

NodeNames departed_members(const catalog::Settings& settings, const State& state) {
    NodeNames departed = state.members;
    std::erase_if(departed, [&](const std::string& node) {
        return std::ranges::count(settings.nodes, node, &NodeEntry::name) > 0;
    });
    return departed;
}

} // namespace maka::store
