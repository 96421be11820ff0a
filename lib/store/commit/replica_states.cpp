#include "store/commit/replica_states.h"

#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/commit/majority_read.h"
#include "store/commit/notices.h"
#include "store/replica/reserve.h"

#include <algorithm>
#include <array>

namespace maka::store {
namespace {

NodeNames spread(Store& store, NodeNames members) {
    const auto start = parse_integer(store.scheduler().unique_name().substr(0, 8), 16).value_or(0);
    std::rotate(members.begin(), members.begin() + start % std::max<std::ptrdiff_t>(std::ssize(members), 1),
                members.end());
    return members;
}

// Whom to ask for the refs, which may be large and far away.
enum class RefsFrom { first_member, every_member };

ReplicaStates look(Store& store, const std::string& name, const Record& record, Goal goal,
                   RefsFrom refs_from) {
    const bool all_refs = refs_from == RefsFrom::every_member;
    NodeNames members = spread(store, record.state.members);
    const auto elsewhere =
        std::stable_partition(members.begin(), members.end(),
                              [&](const std::string& node) { return store.node(node)->is_on_this_host(); });
    // A read troubles other hosts only if this one's replicas are of no use.
    const bool stays_here = goal == Goal::read && !all_refs && elsewhere != members.begin();
    const NodeNames asked(members.begin(), stays_here ? elsewhere : members.end());
    const auto detail_for = [goal, all_refs,
                             first = members.empty() ? "" : members.front()](const std::string& node) {
        if (goal != Goal::report && (all_refs || node == first)) {
            return Detail::refs;
        }
        return goal == Goal::read ? Detail::states : goal == Goal::write ? Detail::checksums : Detail::health;
    };
    Enough<Replica> enough{.counts = &Replica::is_usable, .is_read = goal == Goal::read};
    // An old catalog may have come back together with one old replica, and only the others can show that.
    enough.answers_worth_a_wait =
        goal == Goal::read && asked.size() == members.size() ? record.state.majority() : 0;
    if (asked.size() < members.size()) {
        enough.suffice = [](const NodeNames&) { return true; };
    } else if (goal != Goal::report) {
        enough.suffice = [&](const NodeNames& voters) {
            return voters.size() >= (goal == Goal::read ? 1 : record.state.majority());
        };
    }
    auto answers = store.ask(
        asked,
        [=](Node& node, const std::string& member) {
            return judge_replica(record, member, node.inspect(name, detail_for(member)), detail_for(member));
        },
        enough);

    ReplicaStates result{name, record};
    for (const std::string& member : asked) {
        const auto answer = answers.values.find(member);
        const Replica& replica = result.replicas.emplace_back(
            answer != answers.values.end() ? std::move(answer->second)
                                           : Replica::down(member, answers.failures.at(member)));
        if (!result.refs && replica.is_usable()) {
            result.refs =
                replica.condition == Condition::current ? replica.view.refs : replica.view.intended_refs;
        }
    }
    return result;
}

bool meets(const ReplicaStates& result, Goal goal) {
    return goal == Goal::read ? result.refs.has_value()
                              : goal == Goal::write && result.refs && result.has_quorum();
}

// A repository gives up its name only through a majority. So while that is current, a replica of another
// repository says nothing about the catalog.
void disown_foreign(ReplicaStates& result) {
    for (Replica& replica : result.replicas) {
        if (replica.view.applied && replica.view.applied->identity != result.record.state.identity &&
            result.usable() >= result.record.state.majority() && !result.record.state.is_gone) {
            replica.view.applied.reset();
            if (replica.condition == Condition::ahead) {
                replica.condition = Condition::behind;
                replica.note = "it has a replica of another repository";
            }
        }
    }
}

void expect_none_ahead(Store& store, const ReplicaStates& result, const Record& fresh) {
    for (const Replica& replica : result.replicas) {
        if (replica.view.applied && replica.view.applied->token > fresh.state.token) {
            expect_latest_catalog(store);
            throw Error(Fault::catalog_stale,
                        concat("node ", quote(replica.node), " has a later state of ", quote(result.name),
                               " than the catalog, which may have been restored from a backup"),
                        recover_hint);
        }
    }
}

} // namespace

std::string_view name_of(Condition condition) {
    constexpr std::array names = {"current", "pending", "behind", "damaged", "down", "current", "read-only"};
    return names.at(static_cast<std::size_t>(condition));
}

std::size_t ReplicaStates::count(Condition condition) const {
    return static_cast<std::size_t>(std::ranges::count(replicas, condition, &Replica::condition));
}

NodeNames ReplicaStates::nodes_where(const std::function<bool(const Replica&)>& holds) const {
    NodeNames nodes;
    for (const Replica& replica : replicas) {
        if (holds(replica)) {
            nodes.push_back(replica.node);
        }
    }
    return nodes;
}

const RefTable& ReplicaStates::expect_refs() const {
    if (!refs) {
        fail_for_quorum("has no replica that matches its record");
    }
    return *refs;
}

void ReplicaStates::fail_for_quorum(std::string_view problem) const {
    std::string message = concat(quote(name), " ", problem);
    for (const Replica& replica : replicas) {
        if (!replica.is_usable() && replica.condition != Condition::ahead) {
            message += concat("; ", replica.node, " is ", name_of(replica.condition), ": ", replica.note);
        }
    }
    if (std::ranges::count(replicas, std::optional(Fault::disk_full), &Replica::fault) > 0) {
        throw Error(Fault::disk_full, message, room_hint);
    }
    throw Error(Fault::no_quorum, message,
                "bring back any node that is down, then run: git maka repair <store>");
}

Replica judge_replica(const Record& record, const std::string& node, ReplicaView view, Detail detail) {
    const State& state = record.state;
    const auto as = [&](Condition condition, std::string note = {}) {
        return Replica{node, condition, std::move(note), std::move(view)};
    };
    const auto is_record = [&](const std::optional<State>& stored, const std::string& checksum) {
        return stored && *stored == state && (detail == Detail::states || checksum == state.checksum);
    };
    if (record.damaged.contains(node)) {
        return as(Condition::damaged, "it failed a check, and awaits repair");
    }
    if (view.applied && view.applied->token > state.token) {
        return as(Condition::ahead);
    }
    if (view.flaw) {
        return as(Condition::behind, *view.flaw);
    }
    if (is_record(view.applied, view.checksum)) {
        return as(Condition::current);
    }
    if (view.applied && is_record(view.intent, view.intended_checksum)) {
        return as(Condition::pending);
    }
    if (view.problem) {
        return as(Condition::behind, *view.problem);
    }
    if (!view.applied || view.applied->identity != state.identity) {
        return as(Condition::behind, "it has no replica of this repository");
    }
    const bool shows_its_intent = view.intent && view.intent->checksum == view.checksum;
    if (detail != Detail::states && !view.is_consistent() && !shows_its_intent) {
        return as(Condition::behind, "its refs do not match its checksum");
    }
    return as(Condition::behind,
              concat("it is at generation ", view.applied->generation, " of ", state.generation));
}

ReplicaStates read_replica_states(Store& store, const std::string& name, Goal goal) {
    try {
        const std::optional<Record> record = store.find(name);
        if (!record) {
            expect_latest_catalog(store);
        }
        return read_replica_states(store, name, expect_repository(name, record), goal);
    } catch (const Error& error) {
        std::optional<ReplicaStates> states = goal == Goal::read && store.is_without_catalog()
                                                  ? read_states_by_majority(store, name)
                                                  : std::nullopt;
        if (!states) {
            throw;
        }
        log::warning(
            concat(name_of(error.fault()), ": ", error.what(), "; reading from a majority of the replicas"));
        log::hint(error.hint());
        return std::move(*states);
    }
}

ReplicaStates read_replica_states(Store& store, const std::string& name, Record record, Goal goal) {
    const platform::Duration deadline = store.scheduler().now() + store.timeouts().node;
    for (RefsFrom refs_from = RefsFrom::first_member;; refs_from = RefsFrom::every_member) {
        const bool all_refs = refs_from == RefsFrom::every_member;
        ReplicaStates result = look(store, name, record, goal, refs_from);
        const bool all_match = result.count(Condition::behind) + result.count(Condition::ahead) == 0;
        // A mismatch may only mean that a push has come in between.
        const Record fresh = all_match ? record : expect_repository(name, store.find(name));
        if (fresh == record) {
            disown_foreign(result);
        }
        expect_none_ahead(store, result, fresh);
        result.is_settled = fresh == record;
        const bool refs_may_be_elsewhere =
            goal != Goal::report && !result.refs && !all_refs &&
            (result.usable() > 0 || result.replicas.size() < record.state.members.size());
        if (meets(result, goal) || (result.is_settled && !refs_may_be_elsewhere) ||
            (all_refs && store.scheduler().now() > deadline)) {
            if (goal == Goal::read && result.refs && result.count(Condition::current) == 0) {
                // Until a replica has applied it, a power cut could take back a record whose writer died
                // before syncing it.
                store.catalog().confirm_durable();
            }
            return result;
        }
        record = fresh;
    }
}

} // namespace maka::store
