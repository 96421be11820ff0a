// What every node promises. MAKA_TEST_HOST names the start of an ssh URL; without it, this tests a local one.

#include "support.h"

#include "git/repo/programs.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "store/client/open.h"
#include "store/objects/object_set.h"
#include "store/objects/snapshot_repository.h"

#include <doctest/doctest.h>
#include <random>
#include <utility>

namespace maka::store {
namespace {

using Kind = Reply::Kind;

struct OneNode {
    OneNode() {
        node->admin().write_stamp({"aa", entry.name, entry.identity});
        REQUIRE(node->restore("app", {state.token, ReplicaView().fingerprint(), state, refs, true, "test"})
                    .kind == Kind::done);
    }

    [[nodiscard]] git::ObjectId new_blob(const std::string& content) const {
        platform::Command command = git::git_command(source.repository(), {"hash-object", "-w", "--stdin"});
        command.input = content;
        return git::ObjectId::parse(trim(git::output_of(command)), state.hash).value();
    }

    void send(const git::ObjectId& id) const {
        git::OpenRepository sender(source.repository());
        node->receive("app", {state.identity, state.hash}, *collect_objects(sender, nullptr, {{id}, refs}));
    }

    [[nodiscard]] Proposal proposal(const std::string& transaction, std::uint64_t counter,
                                    const git::ObjectId& id) const {
        const std::vector<Change> changes{{"refs/tags/t\xe4g", std::nullopt, Target{id}}};
        State next = state;
        next.generation = 2;
        next.previous_transaction = std::exchange(next.transaction, transaction);
        next.token.counter = counter;
        next.checksum = refs.with(changes).checksum();
        return {next, changes, "test"};
    }

    platform::TemporaryDirectory directory;
    catalog::NodeEntry entry{"a",
                             platform::environment_variable("MAKA_TEST_HOST").value_or("") +
                                 platform::join(directory.path(), "node"),
                             "bb"};
    admission::StorePlace admitted = test::admit_store(directory.path());
    std::shared_ptr<Node> node = node_opener(admitted, "aa", {})(entry);
    RefTable refs{git::HashAlgorithm::sha1, "refs/heads/main"};
    SnapshotRepository source{refs};
    State state{.identity = "cc",
                .members = {"a"},
                .head = refs.head(),
                .generation = 1,
                .checksum = refs.checksum(),
                .transaction = "01",
                .token = {1, 1}};
};

TEST_SUITE("node contract") {

    TEST_CASE_FIXTURE(OneNode, "a node without its stamp is down, never empty") {
        CHECK(node->repositories() == std::vector<std::string>{"app"});
        CHECK_FALSE(node->inspect("other", Detail::refs).applied.has_value());
        CHECK(node->admin().describe().stamp.value().identity == "bb");
        CHECK_THROWS_AS(node->admin().write_stamp({"aa", "a", "dd"}), Error);
        CHECK_THROWS_AS(node->inspect("../app", Detail::refs), Error);
        CHECK_THROWS_AS(node_opener(admitted, "another", {})(entry)->repositories(), Error);
        platform::remove_tree(platform::join(directory.path(), "node"));
        CHECK_THROWS_AS(node->inspect("app", Detail::refs), Error);
    }

    TEST_CASE_FIXTURE(OneNode,
                      "prepare checks objects, generation and fence, and apply only the named intent") {
        const git::ObjectId blob = new_blob("content");
        CHECK(node->prepare("app", proposal("02", 2, blob)).kind == Kind::incomplete);
        send(blob);
        Proposal skipping = proposal("02", 2, blob);
        ++skipping.next.generation;
        CHECK(node->prepare("app", skipping).kind == Kind::wrong_state);

        CHECK(node->prepare("app", proposal("02", 2, blob)).kind == Kind::done);
        const Proposal later = proposal("03", 3, blob);
        CHECK(node->prepare("app", later).kind == Kind::done);
        CHECK(node->prepare("app", proposal("02", 2, blob)).kind == Kind::fenced);
        CHECK(node->apply("app", "02") == state);

        const ReplicaView pending = node->inspect("app", Detail::refs);
        CHECK(pending.checksum == state.checksum);
        CHECK(pending.intended_refs.value().checksum() == later.next.checksum);
        CHECK(node->apply("app", "03") == later.next);
        CHECK(node->apply("app", "03") == later.next);
        CHECK(node->inspect("app", Detail::refs).refs.value().find("refs/tags/t\xe4g").value().id == blob);
        CHECK(node->admin().journal("app", 1).at(0).state == later.next);
        CHECK(!node->check_objects("app").has_value());

        const SnapshotRepository receiver(refs);
        install_objects(*node->collect("app", {{blob}, refs}), receiver.repository());
        CHECK(git::ObjectDatabase(receiver.repository()).read(blob).data == "content");
    }

    TEST_CASE_FIXTURE(OneNode, "a fence drops the intent, and shuts out every older holder") {
        const git::ObjectId blob = new_blob("content");
        send(blob);
        const std::string before = node->inspect("app", Detail::checksums).fingerprint();
        CHECK(node->prepare("app", proposal("02", 2, blob)).kind == Kind::done);
        CHECK(node->restore("app", {{1, 3}, before, state, refs, false, "test"}).kind == Kind::wrong_state);

        CHECK(node->fence("app", {2, 1}).kind == Kind::done);
        CHECK(node->apply("app", "02") == state);
        CHECK(node->prepare("app", proposal("03", 99, blob)).kind == Kind::fenced);
        CHECK(node->restore("app", {{1, 99}, before, state, refs, false, "test"}).kind == Kind::fenced);
        CHECK(node->admin().discard("app", {1, 99}, {1, 99}).kind == Kind::fenced);
        CHECK(node->admin().discard("app", {2, 2}, {0, 0}).kind == Kind::wrong_state);
        CHECK(node->admin().discard("app", {2, 2}, state.token).kind == Kind::done);
        CHECK(node->repositories().empty());
    }
}

TEST_CASE("the checksum's full and incremental forms agree, and no two changes cancel") {
    const auto id = [](std::size_t number) {
        return git::id_of({git::ObjectType::blob, std::to_string(number)}, git::HashAlgorithm::sha1);
    };
    RefTable table(git::HashAlgorithm::sha1, "refs/heads/main");
    std::map<std::string, std::string> text_by_checksum;
    std::minstd_rand chance(1); // NOLINT(cert-msc51-cpp)
    for (int step = 0; step < 500; ++step) {
        const std::string name = concat("refs/heads/", chance() % 6);
        const std::optional<Target> to =
            chance() % 3 == 0
                ? std::nullopt
                : std::optional(Target{id(chance() % 3), chance() % 2 == 0 ? git::RefValue() : id(9)});
        table = table.with({{name, table.find(name), to}});
        REQUIRE(table.find(name) == to);
        REQUIRE(RefTable(table.hash(), table.head(), std::string(table.text())).checksum() ==
                table.checksum());
        REQUIRE(text_by_checksum.emplace(table.checksum(), table.text()).first->second == table.text());
    }
    CHECK(table.with_head("refs/heads/other").checksum() != table.checksum());
}

} // namespace
} // namespace maka::store
