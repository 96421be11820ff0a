#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include "checker.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <sstream>

namespace maka::simulation {
namespace {

constexpr auto none = std::nullopt;

Operation read(std::int64_t start, std::int64_t end, Refs refs) {
    return {start, end, Outcome::read, {}, std::move(refs)};
}

std::optional<std::string> value_of(const Refs& refs, const std::string& ref) {
    return refs.contains(ref) ? std::optional(refs.at(ref)) : none;
}

bool try_push(Refs& refs, const Operation& push) {
    const bool fits = std::ranges::all_of(
        push.changes, [&](const RefChange& change) { return value_of(refs, change.ref) == change.from; });
    for (const RefChange& change : push.changes) {
        if (fits && change.to) {
            refs[change.ref] = *change.to;
        } else if (fits) {
            refs.erase(change.ref);
        }
    }
    return fits;
}

// The definition, with no shortcut.
bool some_order_fits(const History& left, const Refs& refs) {
    const auto is_optional = [](const Operation& one) {
        return one.outcome == Outcome::unknown || one.outcome == Outcome::failed;
    };
    for (auto next = left.begin(); next != left.end(); ++next) {
        Refs after = refs;
        const bool fits = next->outcome == Outcome::read
                              ? next->refs == refs
                              : try_push(after, *next) != (next->outcome == Outcome::rejected);
        if (fits && next->outcome != Outcome::failed &&
            std::ranges::all_of(left, [&](const Operation& other) {
                return is_optional(other) || other.end >= next->start;
            })) {
            History rest = left;
            rest.erase(rest.begin() + (next - left.begin()));
            if (some_order_fits(rest, next->outcome == Outcome::rejected ? refs : after)) {
                return true;
            }
        }
    }
    return std::ranges::all_of(left, is_optional);
}

// A linearizable history in which about eight operations overlap. New values come from `values` names.
History random_history(std::mt19937_64& random, int length, unsigned ref_count, std::uint64_t values) {
    History history;
    std::vector<Refs> states(1);
    std::vector<Operation> delayed;
    for (std::int64_t now = 0; now < length; ++now) {
        Refs refs = states.back();
        if (!delayed.empty() && random() % 8 == 0) {
            try_push(refs, delayed.back());
            delayed.pop_back();
        }
        Operation& next = history.emplace_back(read(now - static_cast<std::int64_t>(random() % 8),
                                                    now + static_cast<std::int64_t>(random() % 8), {}));
        if (random() % 3 == 0) {
            next.refs = refs;
        } else {
            const Refs& seen = states[states.size() - 1 - random() % std::min<std::size_t>(states.size(), 3)];
            for (std::uint64_t ref = random(), count = 1 + random() % 2; count-- > 0; ++ref) {
                const std::string name = std::to_string(ref % ref_count);
                next.changes.push_back({name, value_of(seen, name),
                                        random() % 4 == 0 && seen.contains(name)
                                            ? none
                                            : std::optional(std::to_string(random() % values))});
            }
            if (random() % 3 == 0) {
                next.outcome = Outcome::unknown;
                delayed.insert(delayed.end(), random() % 2, next);
            } else {
                next.outcome = try_push(refs, next) ? Outcome::ok : Outcome::rejected;
            }
        }
        states.push_back(std::move(refs));
    }
    return history;
}

TEST_CASE("each kind of wrong answer is a violation") {
    const Operation first{0, 1, Outcome::ok, {{"a", none, "1"}, {"b", none, "1"}}};
    const auto second = [](Outcome outcome) {
        return Operation{2, 5, outcome, {{"a", "1", "2"}, {"b", "1", none}}};
    };
    const Refs before = {{"a", "1"}, {"b", "1"}};
    const Refs after = {{"a", "2"}};
    CHECK(!find_violation({first, second(Outcome::ok), read(3, 4, before), read(4, 4, after)}));
    CHECK(!find_violation({first, second(Outcome::unknown), read(6, 7, before), read(8, 9, after)}));
    CHECK(!find_violation({first, second(Outcome::unknown), second(Outcome::rejected)}));

    CHECK(find_violation({first, second(Outcome::ok), read(6, 7, before)}));
    CHECK(find_violation({first, second(Outcome::ok), read(3, 4, {{"a", "2"}, {"b", "1"}})}));
    CHECK(find_violation({first, second(Outcome::ok), second(Outcome::ok)}));
    CHECK(find_violation({first, second(Outcome::failed), read(6, 7, after)}));
    CHECK(find_violation({first, second(Outcome::rejected)}));
    CHECK(find_violation({first, second(Outcome::unknown), read(6, 7, after), read(8, 9, before)}));
    CHECK(find_violation({first, second(Outcome::unknown), read(1, 1, after)}));
    CHECK(find_violation({first, read(2, 3, {{"a", "1"}, {"b", "9"}})}));
}

TEST_CASE("it agrees with trying every order") {
    std::mt19937_64 random(1);
    int violations = 0;
    for (int round = 0; round < 3000; ++round) {
        History history = random_history(random, 8, 2, round % 2 == 0 ? 2 : 1'000'000);
        Operation& victim = history[random() % history.size()];
        if (random() % 2 == 0 && victim.outcome != Outcome::read) {
            victim.outcome = static_cast<Outcome>(1 + random() % 4);
        } else {
            victim.start = victim.end = static_cast<std::int64_t>(random() % 24) - 8;
        }
        const bool is_violation = find_violation(history).has_value();
        INFO(round);
        REQUIRE(is_violation != some_order_fits(history, {}));
        violations += is_violation ? 1 : 0;
    }
    CHECK(violations > 200);
}

TEST_CASE("a long history passes, and fails with one stale read at its end") {
    std::mt19937_64 random(2);
    for (const unsigned refs : {3U, 16U}) {
        History history = random_history(random, 20'000, refs, std::uint64_t(1) << 60U);
        CHECK(find_violation(history).value_or("") == "");
        const auto old = std::find_if(history.end() - 300, history.end(),
                                      [](const Operation& one) { return !one.refs.empty(); });
        history.push_back(read(30'000, 30'001, old->refs));
        CHECK(find_violation(history).value_or("").find("[30000, 30001] read") != std::string::npos);
    }
}

TEST_CASE("a history is read from JSON lines") {
    std::istringstream good(R"({"start":1,"end":2,"kind":"read","refs":{"a":"1"}}

{"start":3,"end":4,"kind":"push","outcome":"unknown","changes":[{"ref":"a","from":"1","to":null}]})");
    const History history = read_history(good);
    REQUIRE(history.size() == 2);
    CHECK(describe(history[0]) == "[1, 2] read: a 1;");
    CHECK(describe(history[1]) == "[3, 4] push, unknown: a 1 -> none;");
    std::istringstream bad("\n{\"start\":2,\"end\":1}");
    CHECK_THROWS_WITH(read_history(bad), "line 2 is malformed: it ends before it starts");
}

} // namespace
} // namespace maka::simulation
