#include "store/client/shallow_push.h"

#include "git/repo/programs.h"
#include "platform/base/text.h"
#include "store/objects/git_packing.h"

#include <algorithm>

namespace maka::store {
namespace {

// The nodes are asked because the clone cannot tell: it may lack the store's tips that lead to the commit.
bool store_has_history_of(Store& store, const ReplicaStates& states, const git::ObjectId& commit) {
    const ObjectRequest request{.wanted = {commit}, .held = states.expect_refs(), .only_if_small = true};
    const auto can_collect = [name = states.name, request](Node& node, const std::string&) {
        node.collect(name, request);
        return true;
    };
    const NodeNames nodes = states.nodes_where(&Replica::is_usable);
    const Enough<bool> enough{.suffice = [](const NodeNames& voters) { return !voters.empty(); }};
    return !store.ask(nodes, can_collect, enough).values.empty();
}

} // namespace

git::IdSet cut_off_tips(Store& store, const ReplicaStates& states, const git::Repository& local,
                        const std::vector<git::ObjectId>& tips) {
    const std::vector<git::ObjectId> listed = local.shallow_boundary();
    if (listed.empty()) {
        return {};
    }
    const git::IdSet boundaries(listed.begin(), listed.end());
    platform::Command walk =
        git::git_command(local, {"rev-list", "--parents", "--topo-order", "--reverse", "--stdin"});
    walk.environment["GIT_NO_REPLACE_OBJECTS"] = "1";
    walk.input = revision_lines(tips) + revision_lines(present_in(local, states.expect_refs().tips()), "^");
    const std::string lines = git::output_of(walk);
    git::IdSet cut_off;
    for (std::string_view rest = lines; !rest.empty();) {
        const std::vector<git::ObjectId> commit_and_parents =
            git::ids_between(' ', take_until(rest, '\n'), local.hash);
        const git::ObjectId& commit = commit_and_parents.at(0);
        if (std::ranges::any_of(commit_and_parents,
                                [&](const git::ObjectId& id) { return cut_off.contains(id); }) ||
            (boundaries.contains(commit) && !store_has_history_of(store, states, commit))) {
            cut_off.insert(commit);
        }
    }
    return cut_off;
}

} // namespace maka::store
