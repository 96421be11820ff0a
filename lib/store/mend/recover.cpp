#include "store/mend/recover.h"

#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/commit/notices.h"
#include "store/mend/recovery_finding.h"
#include "store/model/names.h"

#include <algorithm>
#include <utility>

namespace maka::store {
namespace {

template <typename Call>
auto ask_all(Store& store, const NodeNames& nodes, Call call) {
    auto answers =
        store.ask(nodes, [call = std::move(call)](Node& node, const std::string&) { return call(node); });
    if (!answers.failures.empty()) {
        const auto& [node, error] = *answers.failures.begin();
        throw Error(Fault::node_down, concat("node ", quote(node), " is down: ", error.what()),
                    concat("bring it back; only if it is gone for good, add --lost ", node));
    }
    return std::move(answers.values);
}

Evidence gather(Store& store, const NodeNames& nodes, const std::string& name, Detail detail,
                std::optional<Record> record) {
    Evidence evidence{
        ask_all(store, nodes, [name, detail](Node& node) { return node.inspect(name, detail); }),
        std::move(record)};
    for (const auto& [node, view] : evidence.views) {
        if (!view.applied && view.problem) {
            for (const JournalEntry& entry :
                 store.ask_one(node, [name](Node& one) { return one.admin().journal(name, 1); })) {
                evidence.journalled.push_back(entry.state);
            }
        }
    }
    return evidence;
}

// What is damaged in the catalog counts as lost.
template <typename Content>
std::optional<Content> if_sound(Content (*decode)(std::string_view), const catalog::Value& text) {
    return catalog::unless_damaged([&] { return text ? std::optional(decode(*text)) : std::nullopt; });
}

void erase_if_damaged(Store& store, const std::string& name) {
    const std::unique_ptr<catalog::Lease> lease = store.lease(record_key(name));
    if (!if_sound(catalog::decode_record, lease->reading().value) && !lease->commit(std::nullopt)) {
        throw Error(Fault::lease_lost, concat("the lease on ", quote(name), " was lost"),
                    "run the command again");
    }
    lease->release();
}

std::set<std::string> names_on(Store& store, const NodeNames& nodes) {
    std::set<std::string> all;
    for (const auto& [node, names] : ask_all(store, nodes, [](Node& one) { return one.repositories(); })) {
        all.insert(names.begin(), names.end());
    }
    return all;
}

bool is_absent(const ReplicaView& view) {
    return !view.applied && !view.problem;
}

void expect_accepted(const std::vector<std::string>& risks, const RecoveryPlan& plan) {
    constexpr std::size_t most_shown = 10;
    if (risks.empty() || plan.accept_data_loss) {
        return;
    }
    std::string message = "a majority of replicas is missing or out of date";
    for (std::size_t index = 0; index < std::min(risks.size(), most_shown); ++index) {
        message += concat("; ", risks[index]);
    }
    throw Error(Fault::data_loss,
                message +
                    (risks.size() > most_shown ? concat("; and ", risks.size() - most_shown, " more") : ""),
                "bring more nodes back; only if they are gone for good, add --accept-data-loss");
}

// The source's refs prove nothing about its objects, so the other nodes stand in for it.
void restore_member(LeasedRepository& leased, const std::string& member, const State& state,
                    const Views& views, const std::string& source) {
    NodeNames object_sources = {source};
    for (const auto& [node, view] : views) {
        if (node != source && view.applied && view.applied->identity == state.identity) {
            object_sources.push_back(node);
        }
    }
    std::optional<Error> first_failure;
    const auto note_failure = [&](const std::string& object_source, const Error& error) {
        if (!is_fault_of_source(error)) {
            throw Error(error);
        }
        if (!first_failure) {
            first_failure.emplace(error.fault(), concat("copying from ", object_source, ": ", error.what()));
        }
    };
    if (!restore_from_any(leased, member, state, views.at(source).refs.value(), object_sources,
                          {.kind = NoteKind::recover}, note_failure)) {
        throw Error(first_failure.value());
    }
}

Recovered recover_repository(Store& store, const NodeNames& nodes, const std::string& name,
                             const RecoveryPlan& plan) {
    LeasedRepository leased(store, name);
    // From here on no holder of an older lease can prepare or apply, so what is read next stays true.
    for (const auto& [node, reply] : ask_all(
             store, nodes, [name, token = leased.token()](Node& one) { return one.fence(name, token); })) {
        if (reply.kind != Reply::Kind::done) {
            throw Error(Fault::lease_lost, concat("node ", quote(node), " refuses: ", reply.detail),
                        "run the command again");
        }
    }
    const Evidence evidence = gather(store, nodes, name, Detail::refs, leased.find_record());
    const Views& views = evidence.views;
    const std::optional<Record>& old = evidence.record;
    const Finding finding = assess(name, evidence);
    expect_accepted(finding.risk ? std::vector{*finding.risk} : std::vector<std::string>(), plan);
    if (finding.newest && finding.newest->is_gone) {
        leased.expect_decided({*finding.newest});
        return {name};
    }
    if (!finding.best) {
        // A record with no replica at all could never be removed, and would block its name for good.
        if (old && std::ranges::all_of(views, [](const auto& view) { return is_absent(view.second); })) {
            leased.expect_erased();
        }
        return {.name = name, .risk = finding.risk};
    }

    // The state is adopted as a transaction of the new epoch, so that it outranks whatever an absent node may
    // have applied.
    State state = *finding.best;
    state.members = finding.newest.value().members;
    ++state.generation;
    state.previous_transaction = std::exchange(state.transaction, store.scheduler().unique_name());
    state.token = leased.token();
    Record record{state};
    Attempt attempt;
    for (const std::string& member : state.members) {
        const bool was_damaged =
            old && old->state.identity == state.identity && old->damaged.contains(member);
        try {
            if (!views.contains(member)) {
                throw Error(Fault::node_down, "it is lost");
            }
            restore_member(leased, member, state, views, finding.source);
        } catch (const Error& error) {
            attempt.shortfalls[member].detail = error.what();
        }
        if (was_damaged) {
            record.damaged.insert(member);
        }
    }
    const std::size_t restored = state.members.size() - attempt.shortfalls.size();
    if (restored < (finding.risk ? 1 : state.majority())) {
        throw Error(
            Fault::no_quorum,
            concat("too few replicas of ", quote(name), " could be restored (", attempt.describe(), ")"),
            "mend those nodes, or move a replica whose objects are damaged off its node, and run the command "
            "again");
    }
    leased.expect_decided(record);
    leased.release();
    const bool drops_decision = old && old->state.token > finding.best->token && !finding.risk;
    return {name, finding.best->generation,
            drops_decision
                ? concat(quote(name), " loses its last transaction, which none of these nodes has applied; "
                                      "unless one was rolled back, it was never acknowledged")
                : finding.risk,
            attempt.lagging_nodes()};
}

// The plan's nodes, and the lost ones at no location: they must come back by `node replace`, not by surprise.
catalog::Settings settings_for(const Store& store, const catalog::Value& old_text, const RecoveryPlan& plan) {
    std::optional<catalog::Settings> newest = if_sound(catalog::decode_settings, old_text);
    if (!newest ||
        (plan.remembered && newest->store == store.identity() && plan.remembered->is_newer_than(*newest))) {
        newest = plan.remembered;
    }
    catalog::Settings settings = newest.value_or(catalog::Settings{store.identity(), 0, plan.replicas});
    std::vector<catalog::NodeEntry> nodes = plan.nodes;
    for (const std::string& name : plan.lost) {
        nodes.push_back({name, "", ""});
    }
    for (const catalog::NodeEntry& old : settings.nodes) {
        const auto node = std::ranges::find(nodes, old.name, &catalog::NodeEntry::name);
        if (node == nodes.end()) {
            throw Error(Fault::node_down, concat("node ", quote(old.name), " is not accounted for"),
                        "name it with --node, or with --lost if it is gone");
        }
        node->is_draining = old.is_draining;
        if (node->location.empty()) {
            node->zone = old.zone;
            node->weight = old.weight;
        }
    }
    settings.nodes = std::move(nodes);
    return settings;
}

} // namespace

std::vector<Recovered> recover(Store& store, const RecoveryPlan& plan) {
    const std::unique_ptr<catalog::Lease> lease = store.lease(catalog::settings_key);
    catalog::Settings settings = settings_for(store, lease->reading().settings, plan);
    store.adopt(settings);
    NodeNames nodes;
    std::ranges::transform(plan.nodes, std::back_inserter(nodes), &catalog::NodeEntry::name);

    std::map<std::string, std::optional<Record>> records;
    std::vector<std::string> damaged;
    for (const auto& [key, text] : store.catalog().list(std::string(record_prefix))) {
        const std::string name = key.substr(record_prefix.size());
        if (!(records[name] = if_sound(catalog::decode_record, text))) {
            damaged.push_back(name);
        }
    }
    for (const std::string& name : names_on(store, nodes)) {
        records.try_emplace(name);
    }
    std::map<std::string, Finding> findings;
    // By identity: the name under which a majority has it.
    std::map<std::string, std::string> homes;
    for (const auto& [name, record] : records) {
        const Evidence evidence = gather(store, nodes, name, Detail::checksums, record);
        for (const auto& [node, view] : evidence.views) {
            settings.epoch = std::max(settings.epoch, view.fence.epoch);
        }
        if (Finding finding = assess(name, evidence); finding.newest) {
            if (!finding.risk) {
                homes[finding.newest->identity] = name;
            }
            findings[name] = std::move(finding);
        }
    }
    std::vector<std::string> risks;
    std::vector<std::string> names;
    std::set<std::string> done;
    for (const auto& [name, finding] : findings) {
        // A rename gives a new identity, so this is a copy that someone has made.
        if (const auto home = homes.find(finding.newest.value().identity);
            !records.at(name) && finding.risk && home != homes.end()) {
            log::warning(concat(quote(name), " is a copy of a replica of ", quote(home->second),
                                ", and is left alone"));
            done.insert(name);
            continue;
        }
        for (const std::string& member : finding.newest->members) {
            if (!finding.newest->is_gone &&
                std::ranges::count(settings.nodes, member, &catalog::NodeEntry::name) == 0) {
                throw Error(
                    Fault::node_down,
                    concat("node ", quote(member), ", which keeps ", quote(name), ", is not accounted for"),
                    "name it with --node, or with --lost if it is gone");
            }
        }
        names.push_back(name);
        if (finding.risk) {
            risks.push_back(*finding.risk);
        }
    }
    expect_accepted(risks, plan);

    settings.epoch = std::max(settings.epoch, plan.last_epoch_of_removal) + 1;
    const auto publish = [&] {
        ++settings.revision;
        if (!lease->commit(encode(settings))) {
            throw Error(Fault::lease_lost, "the lease on the store's settings was lost",
                        "run the command again");
        }
        store.adopt(settings);
        announce_settings(store);
    };
    settings.is_recovering = true;
    publish();
    for (const std::string& name : damaged) {
        erase_if_damaged(store, name);
    }
    std::vector<Recovered> results;
    do {
        const std::size_t total = done.size() + names.size();
        for (const std::string& name : names) {
            plan.on_progress(done.size(), total);
            try {
                if (Recovered result = recover_repository(store, nodes, name, plan);
                    result.generation > 0 || result.risk) {
                    results.push_back(std::move(result));
                }
            } catch (const Error& error) {
                if (error.fault() != Fault::no_quorum) {
                    throw;
                }
                results.push_back({.name = name, .failure = error});
            }
            done.insert(name);
        }
        // Until it was fenced, a process that still has the old catalog could rename a repository.
        names.clear();
        std::ranges::set_difference(names_on(store, nodes), done, std::back_inserter(names));
    } while (!names.empty());
    plan.on_progress(done.size(), done.size());
    settings.is_recovering = false;
    publish();
    lease->release();
    return results;
}

} // namespace maka::store
