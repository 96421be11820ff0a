#include "clients.h"

#include "fake_node.h"
#include "store/commit/push.h"

#include <limits>

namespace maka::simulation {
namespace {

using receive::Update;

// The history has HEAD as one more ref, which is absent while it has its first value.
std::optional<std::string> head_value(const std::string& head) {
    return head == Clients::first_head ? std::nullopt : std::optional(head);
}

std::string value_of(const git::ObjectId& id) {
    return concat("c", Commits::number_of(id));
}

RefChange change_of(const Update& update) {
    return {update.name, update.from ? std::optional(value_of(*update.from)) : std::nullopt,
            update.to ? std::optional(value_of(*update.to)) : std::nullopt};
}

Outcome outcome_of(const std::optional<Error>& failure) {
    if (!failure) {
        return Outcome::ok;
    }
    return failure->fault() == Fault::outcome_unknown ? Outcome::unknown : Outcome::failed;
}

std::vector<Update> invent_updates(Fibers& fibers, Commits& commits, const store::RefTable& refs) {
    constexpr std::uint64_t branches = 3;
    std::vector<Update> updates;
    const std::uint64_t first = fibers.below(branches);
    for (std::uint64_t count = fibers.one_in(3) ? 2 + fibers.below(2) : 1; count-- > 0;) {
        const std::string ref = concat("refs/heads/", (first + count) % branches);
        const std::optional<store::Target> old = refs.find(ref);
        const git::RefValue from = old ? git::RefValue(old->id) : std::nullopt;
        if (from && fibers.one_in(4)) {
            updates.push_back({{ref, from, std::nullopt}, admission::Action::remove});
        } else {
            const git::ObjectId tip = commits.add(fibers.one_in(4) ? std::nullopt : from);
            updates.push_back({{ref, from, tip}, admission::Action::force});
        }
    }
    return updates;
}

} // namespace

void Clients::record(Operation operation, std::string shown) {
    operation.end = tick();
    if (world_.is_traced()) {
        world_.trace(describe(operation));
    }
    entries_.push_back({std::move(operation), std::move(shown)});
}

void Clients::record_read(std::int64_t start, const store::State& state, const store::RefTable& refs,
                          bool is_firm) {
    // The old name of a repository that is being renamed shows it as it was frozen.
    if (start < stale_until_ || !state.moved_to.empty()) {
        return;
    }
    Operation read{start};
    for (const store::Change& ref : store::RefTable(refs.hash(), refs.head()).changes_to(refs)) {
        read.refs[ref.name] = value_of(ref.to.value().id);
    }
    if (const auto head = head_value(refs.head())) {
        read.refs["HEAD"] = *head;
    }
    record(std::move(read), is_firm ? "" : state.transaction);
    seen_earlier_ = refs;
}

std::optional<Error> Clients::read() {
    return cluster_.run("read", [&, start = tick(), name = cluster_.name,
                                 acknowledged = cluster_.acknowledged](store::Store& store) {
        const store::ReplicaStates states = read_replica_states(store, name, store::Goal::read);
        if (store.is_without_catalog()) {
            check_majority_read(states, acknowledged);
        } else {
            record_read(start, states.record.state, states.expect_refs(), false);
        }
    });
}

// It may lack a push that is decided but not yet acknowledged, so it has no place in a linear history.
void Clients::check_majority_read(const store::ReplicaStates& states, const store::State& acknowledged) {
    const store::State& state = states.record.state;
    world_.note("read without the catalog");
    if (states.expect_refs().checksum() != state.checksum) {
        world_.violate("a read without the catalog shows half a push");
    }
    // A state that `create`, `rename` or `recover` has written changes no ref, and is decided only
    // afterwards.
    if (!world_.decided.contains(state.transaction) && !world_.restored.contains(state.transaction)) {
        world_.violate("a read without the catalog shows what was not decided");
    }
    if (state.generation < acknowledged.generation && state.moved_to.empty()) {
        world_.violate("a read without the catalog lacks an acknowledged push");
    }
}

std::optional<Error> Clients::push() {
    const std::int64_t start = tick();
    const bool atomic = world_.fibers.one_in(2);
    std::vector<Update> updates;
    receive::Judgement judgement;
    auto failure = cluster_.run("push", [&, name = cluster_.name](store::Store& store) {
        store::ReplicaStates listed = read_states_for_push(store, name);
        const bool is_outdated = seen_earlier_ && world_.strikes(8);
        updates = invent_updates(world_.fibers, cluster_.commits,
                                 is_outdated ? seen_earlier_.value() : listed.expect_refs());
        record_read(start, listed.record.state, listed.expect_refs(), true);
        const auto atomicity = atomic ? git::Atomicity::all_or_none : git::Atomicity::each_alone;
        judgement = store::push(store, std::move(listed), {updates, atomicity},
                                [&](const store::ObjectRequest& request) {
                                    return pack(cluster_.commits, request, Objects().set());
                                })
                        .judgement;
    });
    Operation whole{start, 0, outcome_of(failure)};
    for (const Update& update : updates) {
        if (failure && !atomic) {
            record({start, 0, whole.outcome, {change_of(update)}});
        } else if (!failure && judgement.rejected.contains(update.name)) {
            world_.note("ref rejected");
            record({start, 0, Outcome::rejected, {change_of(update)}});
        } else if (failure || !judgement.accepted.empty()) {
            whole.changes.push_back(change_of(update));
        }
    }
    if (!whole.changes.empty()) {
        record(std::move(whole));
    }
    return failure;
}

std::optional<Error> Clients::set_head() {
    Operation operation{tick()};
    const std::string head = concat("refs/heads/head", operation.start);
    auto failure = cluster_.run("head", [&, name = cluster_.name](store::Store& store) {
        change_state(store, name,
                     [&](store::State& next, store::LeasedRepository&, const store::ReplicaStates&) {
                         if (!world_.fibers.process()->is_dead) {
                             operation.changes = {{"HEAD", head_value(next.head), head}};
                         }
                         next.head = head;
                     });
    });
    operation.outcome = outcome_of(failure);
    record(std::move(operation));
    return failure;
}

void Clients::set_catalog_stale(bool is_stale) {
    stale_until_ = is_stale ? std::numeric_limits<std::int64_t>::max() : std::min(stale_until_, tick());
}

void Clients::excuse_reads_of_dropped_pushes() {
    std::set<std::string> lineage = {""};
    for (std::string step = entries_.back().shown; lineage.insert(step).second;) {
        step = world_.predecessors[step];
    }
    std::erase_if(entries_, [&](const Entry& entry) { return !lineage.contains(entry.shown); });
}

History Clients::history() const {
    History history;
    for (const Entry& entry : entries_) {
        history.push_back(entry.operation);
    }
    return history;
}

} // namespace maka::simulation
