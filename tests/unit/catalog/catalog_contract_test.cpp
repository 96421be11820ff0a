// What every catalog promises. MAKA_TEST_CATALOG names the start of a URL; without it, this tests the
// embedded one.

#include "catalog/backends/location.h"
#include "catalog/model/lease.h"
#include "platform/base/error.h"
#include "platform/base/text.h"
#include "platform/fs/temporary_directory.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <future>

namespace maka::catalog {
namespace {

using namespace std::chrono_literals;

struct TwoClients {
    std::shared_ptr<Catalog> open(IfMissing if_missing = IfMissing::fail) const {
        return open_catalog({url.empty() ? url : concat(url, "/", name)}, directory.path(), {}, 30s,
                            if_missing);
    }

    static Claim claim(const std::string& key, platform::Duration lifetime = 60s) {
        return {key, platform::system_scheduler().unique_name() + " test", lifetime};
    }

    platform::TemporaryDirectory directory;
    std::string url = platform::environment_variable("MAKA_TEST_CATALOG").value_or("");
    std::string name = platform::system_scheduler().unique_name();
    std::shared_ptr<Catalog> first = open(IfMissing::create);
    std::shared_ptr<Catalog> second = open();
};

TEST_SUITE("catalog contract") {

    TEST_CASE_FIXTURE(TwoClients, "a commit needs the lease and the expected value") {
        const Claim mine = claim("key");
        const Claim theirs = claim("key");
        CHECK_FALSE(first->commit(mine, std::nullopt, "no lease"));
        const LeaseGrant grant = first->acquire(mine, 0s).value();
        CHECK_FALSE(grant.reading.value.has_value());
        CHECK_FALSE(second->acquire(theirs, 50ms).has_value());
        CHECK_FALSE(second->commit(theirs, std::nullopt, "not the holder"));
        CHECK(first->commit(mine, std::nullopt, "one \"%41\"\n"));
        CHECK(second->read("key").value == "one \"%41\"\n");
        CHECK(second->holders().at("key") == mine.holder);

        bool has_committed = false;
        try {
            has_committed = first->commit(mine, "another", "two");
        } catch (const Error& error) {
            CHECK(error.fault() == Fault::catalog_unreachable);
        }
        CHECK_FALSE(has_committed);
        CHECK(first->commit(mine, "one \"%41\"\n", std::nullopt));
        second->confirm_durable();
        CHECK_FALSE(second->read("key").value.has_value());
    }

    TEST_CASE_FIXTURE(TwoClients, "a release ends only its own lease, and counters grow") {
        const Claim early = claim(settings_key);
        const Claim late = claim(settings_key);
        const std::uint64_t counter = first->acquire(early, 0s).value().counter;
        CHECK(first->commit(early, std::nullopt, "settings"));
        CHECK(second->acquire(claim("settings2"), 0s).value().reading.settings == "settings");
        first->release(early);
        CHECK_FALSE(first->renew(early));
        CHECK_FALSE(first->commit(early, "settings", "after the release"));

        CHECK(second->acquire(late, 0s).value().counter > counter);
        first->release(early);
        CHECK(second->renew(late));
        CHECK(first->holders().at(settings_key) == late.holder);
    }

    TEST_CASE_FIXTURE(TwoClients, "a lease that is not renewed goes to the next waiter") {
        const Claim paused = claim("key", 100ms);
        const std::uint64_t counter = first->acquire(paused, 0s).value().counter;
        CHECK(second->acquire(claim("key"), 60s).value().counter > counter);
        CHECK_FALSE(first->renew(paused));
        CHECK_FALSE(first->commit(paused, std::nullopt, "too late"));
        CHECK_FALSE(second->read("key").value.has_value());
    }

    TEST_CASE_FIXTURE(TwoClients, "holders take turns") {
        constexpr int clients = 4;
        constexpr int rounds = 10;
        std::vector<std::future<void>> running;
        running.reserve(clients);
        for (int client = 0; client < clients; ++client) {
            running.push_back(std::async(std::launch::async, [catalog = open()] {
                for (int round = 0; round < rounds; ++round) {
                    Lease lease(platform::system_scheduler(), catalog, "sum", "test", {.lifetime = 60s},
                                std::make_shared<platform::Heartbeat>());
                    CHECK(lease.is_valid());
                    CHECK(lease.commit(lease.reading().value.value_or("") + "."));
                    lease.release();
                    CHECK_FALSE(lease.is_valid());
                }
            }));
        }
        std::ranges::for_each(running, &std::future<void>::get);
        CHECK(first->read("sum").value == std::string(clients * rounds, '.'));
        CHECK(first->holders().empty());
    }

    TEST_CASE_FIXTURE(TwoClients, "a listing has every key with the prefix, over several pages") {
        std::map<std::string, std::string> expected;
        for (int number = 0; number < 260; ++number) {
            const Claim one = claim(concat(number < 5 ? "other/" : "listed/", number));
            REQUIRE(first->acquire(one, 0s).has_value());
            REQUIRE(first->commit(one, std::nullopt, std::to_string(number)));
            if (number >= 5) {
                expected[one.key] = std::to_string(number);
            }
        }
        CHECK(second->list("listed/") == expected);
        CHECK(second->list("listed_").empty());
    }
}

} // namespace
} // namespace maka::catalog
