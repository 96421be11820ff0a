#include "store/admin/create.h"

#include "platform/base/text.h"
#include "store/commit/notices.h"
#include "store/model/placement.h"

#include <utility>

namespace maka::store {
namespace {

void expect_unused(const LeasedRepository& leased, const State& state, const std::string& node,
                   const ReplicaView& view) {
    const std::optional<Record>& marker = leased.find_record();
    // What is left of a repository that is gone, or of an earlier try at this one, may be replaced. The
    // generation alone does not show that nobody has pushed to it, since each recovery adds one.
    const bool is_known = view.applied && (view.applied->identity == state.identity
                                               ? view.applied->generation <= state.generation &&
                                                     view.applied->checksum == state.checksum
                                               : marker && view.applied->token <= marker->state.token);
    if (view.fence > leased.token() && !leased.confirm()) {
        leased.fail_for_lost_lease();
    }
    if (view.fence > leased.token() ||
        (!is_known && ((view.applied && view.applied->generation > 1) || view.intent || view.problem))) {
        expect_latest_catalog(leased.store());
        throw Error(Fault::repository_exists,
                    concat("node ", quote(node), " holds a repository ", quote(leased.name()),
                           " that the catalog does not know"),
                    "choose another name; if the catalog was lost or restored, see: git maka recover -h");
    }
}

// A rename that was cut off may have written replicas under its new name, and no record yet.
void expect_no_rename_to(Store& store, const std::string& name) {
    for (const auto& [other, record] : store.records()) {
        if (!record.state.is_gone && record.state.moved_to == name) {
            throw Error(Fault::repository_exists, concat(quote(other), " is being renamed to ", quote(name)),
                        "choose another name; to finish a rename that was cut off: git maka gc <store>");
        }
    }
}

} // namespace

LaggingNodes establish(LeasedRepository& leased, State state, const RefTable& refs, NoteKind kind,
                       const Filler& fill, const std::set<std::string>& left_out) {
    Store& store = leased.store();
    const std::string& name = leased.name();
    expect_all_records(store.settings());
    state.previous_transaction = std::exchange(state.transaction, store.scheduler().unique_name());
    state.token = leased.token();
    state.name_freed = leased.find_record().value_or(Record()).state.token;

    // Every node, since a lost record may have had other members.
    auto views = store.ask(store.node_names(), [name](Node& node, const std::string&) {
        ReplicaView view = node.inspect(name, Detail::checksums);
        if (view.applied || !view.problem) {
            return view;
        }
        node.settle(name); // Taking the lock sets aside what a late writer has left.
        return node.inspect(name, Detail::checksums);
    });
    std::map<std::string, std::string> fingerprints;
    for (const auto& [node, view] : views.values) {
        expect_unused(leased, state, node, view);
        fingerprints[node] = view.fingerprint();
    }
    NodeNames asked = state.members;
    std::erase_if(asked, [&](const std::string& node) {
        return !fingerprints.contains(node) || left_out.contains(node);
    });
    const auto restore = [=, author = store.author()](Node& node, const std::string& member) {
        fill(node, Destination::rebuild_of(state));
        return node.restore(name, {.token = state.token,
                                   .fingerprint = fingerprints.at(member),
                                   .state = state,
                                   .refs = refs,
                                   .is_rebuild = true,
                                   .author = author,
                                   .kind = kind});
    };
    auto replies = store.ask(asked.size() >= state.majority() ? asked : NodeNames(), restore);
    replies.failures.merge(views.failures);

    Attempt attempt;
    std::size_t written = 0;
    for (const std::string& node : state.members) {
        if (left_out.contains(node)) {
            attempt.shortfalls[node].detail = "it is damaged";
        } else if (const auto failure = replies.failures.find(node); failure != replies.failures.end()) {
            attempt.shortfalls[node].detail = failure->second.what();
        } else if (const auto reply = replies.values.find(node);
                   reply != replies.values.end() && reply->second.kind != Reply::Kind::done) {
            attempt.shortfalls[node] = reply->second;
        } else {
            written += replies.values.count(node);
        }
    }
    if (written < state.majority()) {
        throw Error(Fault::no_quorum,
                    concat("too few nodes could take ", quote(name), " (", attempt.describe(), ")"),
                    "mend what is named, and run the command again");
    }
    leased.expect_decided({state});
    return attempt.lagging_nodes();
}

LaggingNodes create(Store& store, const std::string& name, const Seed& seed) {
    const auto expect_free = [&](const std::optional<Record>& record) {
        if (record && !record->state.is_gone) {
            throw Error(Fault::repository_exists, concat("the store already has a repository ", quote(name)));
        }
    };
    expect_free(store.find(name));
    const RefTable none(seed.refs.hash(), seed.refs.head());
    const std::vector<git::ObjectId> tips = seed.refs.tips();
    const std::shared_ptr<const ObjectSet> object_set =
        tips.empty() ? nullptr : seed.object_source({tips, none});

    LeasedRepository leased(store, name);
    expect_free(leased.find_record());
    const State state{.identity = store.scheduler().unique_name(),
                      .hash = seed.refs.hash(),
                      .members = place(store.settings(), name),
                      .policy = seed.policy,
                      .head = seed.refs.head(),
                      .generation = 1,
                      .checksum = seed.refs.checksum(),
                      .placement_key = name};
    try {
        LaggingNodes lagging_nodes = establish(leased, state, seed.refs, NoteKind::create,
                                               [name, object_set](Node& node, const Destination& copy) {
                                                   if (object_set) {
                                                       node.receive(name, copy, *object_set);
                                                   }
                                               });
        leased.release();
        return lagging_nodes;
    } catch (const Error& error) {
        if (error.fault() == Fault::repository_exists) {
            expect_no_rename_to(store, name);
        }
        throw;
    }
}

} // namespace maka::store
