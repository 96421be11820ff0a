// Waiting for locks, on a clock that does not wait.
#include "support.h"

#include "admission/gate.h"

#include <set>

namespace maka::test {
namespace {

using admission::Action;
using admission::Reason;
using std::chrono::milliseconds;

FakeClock wait_in_vain(Reason lock, milliseconds user_timeout = {}, const Words& settings = {}) {
    FakeClock clock;
    admission::Backoff backoff(clock, user_timeout);
    const BareRepository repository;
    while (backoff.wait(lock, repository.path() + "/HEAD", config_of(settings))) {
        REQUIRE(clock.sleeps.size() < 10'000);
    }
    return clock;
}

struct LockedMain {
    LockedMain() { repository.write("refs/heads/main.lock", ""); }

    // The reason, or "admitted".
    std::string admit(const admission::Operation& operation, const Words& settings = {}) {
        const admission::Gate gate(admission::parse_address(repository.path(), {}),
                                   admission::Policy(config_of(settings), "origin"), clock);
        const admission::Verdict verdict = gate.admit(operation);
        const admission::Refusal* refusal = verdict.findings.main_refusal();
        return refusal == nullptr ? "admitted" : std::string(name_of(refusal->reason));
    }

    BareRepository repository;
    FakeClock clock;
    admission::Operation push = {admission::Purpose::push, {{"refs/heads/main", Action::write}}};
};

} // namespace

TEST_CASE("backoff: five growing waits with jitter take under a second") {
    std::set<platform::Duration> totals;
    for (int round = 0; round < 20; ++round) {
        const FakeClock clock = wait_in_vain(round % 2 == 0 ? Reason::ref_locked : Reason::index_locked);
        REQUIRE(clock.sleeps.size() == 5);
        for (std::size_t index = 0; index < 5; ++index) {
            CHECK(clock.sleeps[index] >= milliseconds(10 << index));
        }
        CHECK(clock.elapsed < milliseconds(1000));
        totals.insert(clock.elapsed);
    }
    CHECK(totals.size() > 1);
}

TEST_CASE("backoff: it lasts as long as the user's or git's timeout for that lock, and little longer") {
    const auto expect_about = [](const FakeClock& clock, int timeout) {
        CHECK(clock.elapsed >= milliseconds(timeout));
        CHECK(clock.elapsed < milliseconds(timeout + 200));
    };
    expect_about(wait_in_vain(Reason::ref_locked, milliseconds(3000)), 3000);
    expect_about(wait_in_vain(Reason::ref_locked, milliseconds(1000), {"core.filesRefLockTimeout=2000"}),
                 2000);
    expect_about(wait_in_vain(Reason::packed_refs_locked), 1000);
    expect_about(wait_in_vain(Reason::packed_refs_locked, {}, {"core.packedRefsTimeout=4000"}), 4000);
    CHECK(wait_in_vain(Reason::ref_locked, milliseconds(1), {"core.packedRefsTimeout=4000"}).sleeps.size() ==
          5);
}

TEST_CASE("backoff: git's timeout of -1 never runs out") {
    FakeClock clock;
    admission::Backoff backoff(clock, {});
    const BareRepository repository;
    for (int round = 0; round < 20; ++round) {
        CHECK(backoff.wait(Reason::ref_locked, repository.path() + "/HEAD",
                           config_of({"core.filesRefLockTimeout=-1"})));
        clock.elapsed += std::chrono::hours(1000);
    }
}

TEST_CASE_FIXTURE(LockedMain, "gate: a lock that stays is named after five waits, and left alone") {
    const Words before = repository.file_names();
    CHECK(admit(push) == "ref-locked");
    CHECK(clock.sleeps.size() == 5);
    CHECK(repository.file_names() == before);
}

TEST_CASE_FIXTURE(LockedMain, "gate: maka.lockTimeout makes it wait longer") {
    CHECK(admit(push, {"maka.lockTimeout=2000"}) == "ref-locked");
    CHECK(clock.elapsed >= milliseconds(2000));
    CHECK(fault_of([&] { admit(push, {"maka.lockTimeout=-1"}); }) == "bad-config");
}

TEST_CASE_FIXTURE(LockedMain, "gate: a lock that goes is waited out") {
    clock.after_sleep = [&] {
        if (clock.sleeps.size() == 3) {
            repository.remove("refs/heads/main.lock");
        }
    };
    CHECK(admit(push) == "admitted");
    CHECK(clock.sleeps.size() == 3);
}

TEST_CASE_FIXTURE(LockedMain, "gate: a lock that keeps changing hands is waited for, but not for ever") {
    platform::Duration free_at = std::chrono::seconds(5);
    clock.after_sleep = [&] {
        repository.remove("refs/heads/main.lock");
        if (clock.elapsed < free_at) {
            repository.write("refs/heads/main.lock", std::string(1 + clock.sleeps.size() % 2, 'x'));
        }
    };
    SUBCASE("until it is free") {
        CHECK(admit(push) == "admitted");
    }
    SUBCASE("for half a minute") {
        free_at = std::chrono::hours(1);
        CHECK(admit(push) == "ref-locked");
        CHECK(clock.elapsed >= std::chrono::seconds(30));
        CHECK(clock.elapsed < std::chrono::seconds(31));
    }
}

TEST_CASE_FIXTURE(LockedMain, "gate: each try admits afresh") {
    clock.after_sleep = [&] { repository.write("HEAD", "nonsense\n"); };
    CHECK(admit(push) == "head-invalid");
    CHECK(clock.sleeps.size() == 1);
}

TEST_CASE_FIXTURE(LockedMain, "gate: only a lock that is in the way is waited for") {
    CHECK(admit({admission::Purpose::read}) == "admitted");
    CHECK(admit({admission::Purpose::push, {{"refs/heads/other", Action::write}}}) == "admitted");
    CHECK(admit(push, {"maka.allow=read"}) == "not-granted");
    CHECK(admit(push, {"maka.root=/nonexistent"}) == "path-outside-roots");

    push.atomic = true;
    push.refs.push_back({"refs/tags/v1", Action::write});
    CHECK(admit(push, {"maka.allow=write:refs/heads/*"}) == "not-granted");
    CHECK(clock.sleeps.empty());
}

} // namespace maka::test
