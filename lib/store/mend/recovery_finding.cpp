#include "store/mend/recovery_finding.h"

#include "platform/base/text.h"

namespace maka::store {
namespace {

// A transaction is only begun once a majority has applied the one before. So whatever `later` is, `best` can
// be more than one behind it only if disks were lost or rolled back.
bool is_out_of_reach(const State& later, const State& best) {
    return later.identity != best.identity
               ? later.token > best.token
               : later.token.epoch >= best.token.epoch && later.generation > best.generation + 1;
}

std::optional<std::string> risk_of_going_back(const std::string& name, const Evidence& evidence,
                                              const Finding& finding) {
    const State& best = finding.best.value();
    const auto risk = [&](std::string_view witness, const State& later) {
        return concat(quote(name), " would go back to generation ", best.generation, ", though ", witness,
                      " has ", later.generation);
    };
    if (evidence.record && is_out_of_reach(evidence.record->state, best)) {
        return risk("the catalog", evidence.record->state);
    }
    std::vector<State> claims = evidence.journalled;
    claims.push_back(finding.newest.value());
    for (const State& claim : claims) {
        if (claim.identity == best.identity && is_out_of_reach(claim, best)) {
            return risk("a damaged replica", claim);
        }
    }
    return std::nullopt;
}

// A repository gives up its name only through a majority of its members. So while a majority has one in
// service, a replica of another under that name is out of place. One that has had no push may be a failed
// `create`'s.
Views without_foreign(const Views& views) {
    for (const auto& [node, view] : views) {
        const std::optional<State>& state = view.applied;
        const auto is_same = [&](const std::string& member) {
            const auto other = views.find(member);
            return other != views.end() && other->second.applied == state;
        };
        if (state && !state->is_gone && state->generation > 1 &&
            static_cast<std::size_t>(std::ranges::count_if(state->members, is_same)) >= state->majority()) {
            Views own = views;
            std::erase_if(own, [&](const auto& other) {
                return other.second.applied && other.second.applied->identity != state->identity &&
                       state->has_member(other.first);
            });
            return own;
        }
    }
    return views;
}

} // namespace

Finding assess(const std::string& name, const Evidence& evidence) {
    const Views views = without_foreign(evidence.views);
    const std::optional<Record>& record = evidence.record;
    Finding finding;
    for (const auto& [node, view] : views) {
        const std::optional<State> sound = sound_state_of(view);
        for (const std::optional<State>& state : {view.applied, sound}) {
            finding.newest = state && is_newer(*state, finding.newest) ? state : finding.newest;
        }
        if (sound && is_newer(*sound, finding.best)) {
            finding.best = sound;
            finding.source = node;
        }
    }
    if (record && (!finding.newest || (record->state.is_gone && is_newer(record->state, finding.newest)))) {
        finding.newest = record->state;
    }
    if (!finding.newest) {
        return finding;
    }
    const State& newest = *finding.newest;
    if (newest.is_gone) {
        return finding;
    }
    std::string missing;
    std::size_t present = 0;
    for (const std::string& member : newest.members) {
        const auto view = views.find(member);
        const auto sound = view != views.end() ? sound_state_of(view->second) : std::nullopt;
        if (sound && sound->identity == newest.identity) {
            ++present;
        } else {
            missing += concat(missing.empty() ? "" : ", ", member);
        }
    }
    if (present < newest.majority()) {
        finding.risk =
            finding.best
                ? concat(quote(name), " may lose pushes after generation ", finding.best->generation,
                         " that only ", missing, " had")
                : concat(quote(name), " has no good replica, and may be lost altogether",
                         record ? ", unless it was renamed or removed since the catalog was saved" : "");
    }
    if (!finding.risk) {
        finding.risk = risk_of_going_back(name, evidence, finding);
    }
    return finding;
}

} // namespace maka::store
