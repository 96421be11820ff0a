// Pushes of a bare pack, with no repository on the pusher's side, to each back end. Stock git checks the
// result.
#include "support.h"

#include "git/repo/programs.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "receive/receive.h"
#include "store/admin/create.h"
#include "store/admin/init.h"
#include "store/client/store_remote.h"
#include "store/commit/event_log.h"
#include "transfer/remote/plain_remote.h"

namespace maka::test {
namespace {

using receive::RefCommand;

struct RecordedMessages final : log::MessageSink {
    void failure(std::string_view reason, std::string_view message, std::string_view /*hint*/) override {
        text += concat(reason, ": ", message, "\n");
    }
    void warning(std::string_view message) override { text += concat(message, "\n"); }
    void hint(std::string_view message) override { text += concat(message, "\n"); }
    void relay(std::string_view output) override { text += output; }

    std::string text;
};

// Two commits in a line, a rival of the second, and a tag. Their repository is gone by the time of any push.
struct Packs {
    Packs() {
        const BareRepository maker;
        const std::string content = Random().bytes(20'000);
        const auto commit = [&](const std::string& ending, const Words& parent) {
            const std::string blob = maker.git({"hash-object", "-w", "--stdin"}, content + ending);
            Words words{"commit-tree", "-m", ending,
                        maker.git({"mktree"}, concat("100644 blob ", blob, "\tfile\n"))};
            words.insert(words.end(), parent.begin(), parent.end());
            return maker.git(words);
        };
        const auto pack = [&](const Words& options, const std::string& input) {
            Words words{"pack-objects", "--quiet", "--stdout"};
            words.insert(words.end(), options.begin(), options.end());
            return git::output_of(maker.command(words, input));
        };
        first = sha1(commit("first", {}));
        second = sha1(commit("second", {"-p", first.hex()}));
        rival = sha1(commit("rival", {"-p", first.hex()}));
        maker.git({"tag", "-m", "tag", "v1", second.hex()});
        tag = sha1(maker.git({"rev-parse", "v1"}));
        of_first = pack({"--revs"}, first.hex() + "\n");
        of_rest = pack({"--revs", "--thin"}, concat(tag.hex(), "\n", rival.hex(), "\n^", first.hex(), "\n"));
        REQUIRE(of_rest.size() < content.size()); // So it cannot be read without the first.
        without_blob =
            pack({}, concat(second.hex(), "\n", maker.git({"rev-parse", second.hex() + "^{tree}"}), "\n"));
    }

    git::ObjectId first, second, rival, tag;
    std::string of_first, of_rest, without_blob;
};

struct PackPush {
    std::vector<RefCommand> commands;
    std::string pack;
    receive::Principal principal = {};
    receive::PushOptions options = {};
};

class Destination {
public:
    virtual ~Destination() = default;

    // The status of each ref: "ok", or the words of its failure.
    Words push(const std::vector<PackPush>& pushes) {
        const admission::Gate gate = gate_for(url());
        const std::unique_ptr<transfer::Remote> remote = open();
        remote->list(gate.admit({admission::Purpose::list_for_push}).ticket.value(),
                     transfer::Direction::push, {});
        const Scratch inputs;
        std::vector<receive::StagedPush> batch;
        for (const PackPush& push : pushes) {
            inputs.write("pack", push.pack);
            const auto input = platform::File::require(inputs.path_of("pack"), platform::File::Mode::read);
            batch.emplace_back(
                receive::Push{push.principal, push.commands, push.options, receive::ObjectsInPack{input}},
                *remote, messages);
        }
        decide(gate, *remote, batch);
        Words statuses;
        for (std::size_t index = 0; index < pushes.size(); ++index) {
            for (const RefCommand& command : pushes[index].commands) {
                const receive::RefResult result = batch[index].result_of(command.name);
                statuses.push_back(result.is_ok() ? "ok" : result.message);
            }
        }
        return statuses;
    }

    // In each copy of the repository: it is sound, has just these refs, and no object that they do not reach.
    void expect_refs(const std::map<std::string, git::ObjectId>& refs) const {
        std::string expected;
        for (const auto& [name, id] : refs) {
            expected += concat(name, " ", id.hex(), "\n");
        }
        for (const std::string& copy : copies()) {
            const auto git = [&](Words words) {
                words.insert(words.begin(), {"git", "--git-dir", copy});
                return git::output_of({words, platform::current_environment()});
            };
            CHECK(git({"for-each-ref", "--format=%(refname) %(objectname)"}) == expected);
            CHECK(git({"fsck", "--strict", "--unreachable", "--no-reflogs"}) == "");
        }
    }

    RecordedMessages messages;

protected:
    static admission::Gate gate_for(const std::string& url) {
        return {admission::parse_address(url, {}), admission::Policy({}, "origin")};
    }

private:
    [[nodiscard]] virtual std::string url() const = 0;
    [[nodiscard]] virtual std::unique_ptr<transfer::Remote> open() const = 0;
    [[nodiscard]] virtual Words copies() const = 0;
};

struct Plain final : Destination {
    [[nodiscard]] std::string url() const override { return repository.path(); }
    [[nodiscard]] std::unique_ptr<transfer::Remote> open() const override {
        return transfer::open_plain_remote();
    }
    [[nodiscard]] Words copies() const override { return {repository.path()}; }

    BareRepository repository;
};

struct InStore final : Destination {
    InStore() {
        std::vector<catalog::NodeEntry> nodes;
        for (const char* name : {"a", "b", "c"}) {
            nodes.push_back({name, directory.path_of(name), {}});
        }
        store::init_store(place(), {}, nodes, nodes.size(), store::StoreAccess::by_umask, {});
        store::Store store = store::open_store(place(), {});
        create(store, "app", {store::RefTable(git::HashAlgorithm::sha1, "refs/heads/main")});
    }

    [[nodiscard]] admission::StorePlace place() const {
        using admission::Purpose;
        const admission::Operation operation{.purpose = Purpose::push, .extent = admission::Extent::store};
        return gate_for(directory.path_of("store"))
            .admit(operation)
            .ticket.value()
            .redeem_in_store(Purpose::push);
    }

    [[nodiscard]] std::string url() const override { return directory.path_of("store/app"); }
    [[nodiscard]] std::unique_ptr<transfer::Remote> open() const override {
        return store::open_store_remote({}, nullptr);
    }
    [[nodiscard]] Words copies() const override {
        return {directory.path_of("a/app.git"), directory.path_of("b/app.git"),
                directory.path_of("c/app.git")};
    }

    Scratch directory;
};

const std::string main_branch = "refs/heads/main";
const std::string topic_branch = "refs/heads/topic";

} // namespace

TEST_CASE_TEMPLATE("receive: a bare pack is pushed with no client repository", BackEnd, Plain, InStore) {
    const Packs packs;
    BackEnd destination;
    REQUIRE(destination.push({{{{main_branch, std::nullopt, packs.first}}, packs.of_first}}) == Words{"ok"});
    destination.expect_refs({{main_branch, packs.first}});
    const RefCommand forward{main_branch, packs.first, packs.second};
    const RefCommand new_topic{topic_branch, std::nullopt, packs.rival};

    SUBCASE("a thin pack, a tag, and then a deletion with no pack") {
        const RefCommand copy{topic_branch, std::nullopt, packs.second};
        CHECK(destination.push({{{forward, copy, {"refs/tags/v1", std::nullopt, packs.tag}},
                                 packs.of_rest}}) == Words{"ok", "ok", "ok"});
        CHECK(destination.push({{{{topic_branch, packs.second, std::nullopt}}, ""}}) == Words{"ok"});
        destination.expect_refs({{main_branch, packs.second}, {"refs/tags/v1", packs.tag}});
        CHECK(destination.messages.text == "");
    }
    SUBCASE("of two pushes to one ref in a batch the first wins, and the loser's objects are not kept") {
        const RefCommand rival{main_branch, packs.first, packs.rival};
        CHECK(destination.push({{{forward}, packs.of_rest}, {{rival}, packs.of_rest}}) ==
              Words{"ok", "fetch first"});
        destination.expect_refs({{main_branch, packs.second}});
    }
    SUBCASE("a push builds on the one before it in the batch") {
        const RefCommand start{topic_branch, std::nullopt, packs.first};
        CHECK(destination.push(
                  {{{start}, packs.of_first}, {{{topic_branch, packs.first, packs.rival}}, packs.of_rest}}) ==
              Words{"ok", "ok"});
        destination.expect_refs({{main_branch, packs.first}, {topic_branch, packs.rival}});
    }
    SUBCASE("an old id that only the push before it brings is not taken for a forced update") {
        PackPush late{{{main_branch, packs.second, packs.first}}, packs.of_first};
        late.principal.grants.add({"write", "the job's grant"});
        CHECK(destination.push({{{forward}, packs.of_rest}, late}) == Words{"ok", "fetch first"});
        destination.expect_refs({{main_branch, packs.second}});
    }
    SUBCASE("a dry run and a push with a fault leave the ref to the others of their batch") {
        CHECK(destination.push({{{forward}, packs.of_rest, {}, {.dry_run = true}},
                                {{{topic_branch, std::nullopt, packs.second}}, packs.without_blob},
                                {{{main_branch, packs.first, packs.rival}}, packs.of_rest}}) ==
              Words{"ok", "missing-object", "ok"});
        destination.expect_refs({{main_branch, packs.rival}});
    }
    SUBCASE("a command that changes nothing succeeds if the ref is there") {
        CHECK(destination.push(
                  {{{{main_branch, packs.first, packs.first}, {topic_branch, packs.first, packs.first}},
                    packs.of_first}}) == Words{"ok", "fetch first"});
        destination.expect_refs({{main_branch, packs.first}});
    }
    SUBCASE("the principal's grants refuse a ref, and the sink is told why") {
        PackPush push{{forward, new_topic}, packs.of_rest};
        push.principal.grants.add({"write:" + topic_branch, "the job's grant"});
        push.options.atomicity = git::Atomicity::all_or_none;
        CHECK(destination.push({push}) == Words{"not-granted", "atomic push failed"});
        destination.expect_refs({{main_branch, packs.first}});
        push.options.atomicity = git::Atomicity::each_alone;
        CHECK(destination.push({push}) == Words{"not-granted", "ok"});
        destination.expect_refs({{main_branch, packs.first}, {topic_branch, packs.rival}});
        CHECK(destination.messages.text.find("the job's grant") != std::string::npos);
    }
    SUBCASE("each push of a batch has its own principal") {
        PackPush restricted{{forward}, packs.of_rest};
        restricted.principal.grants.add({"write:" + topic_branch, "the job's grant"});
        CHECK(destination.push({restricted, {{forward}, packs.of_rest}}) == Words{"not-granted", "ok"});
        destination.expect_refs({{main_branch, packs.second}});
    }
    SUBCASE("the objects, and not the pusher, say whether an update is forced") {
        REQUIRE(destination.push({{{forward}, packs.of_rest}}) == Words{"ok"});
        PackPush push{{{main_branch, packs.second, packs.rival}}, packs.of_rest};
        push.principal.grants.add({"write", "the job's grant"});
        CHECK(destination.push({push}) == Words{"not-granted"});
        destination.expect_refs({{main_branch, packs.second}});
    }
    SUBCASE("refs that git would refuse get git's words") {
        CHECK(destination.push({{{{"HEAD", std::nullopt, packs.first},
                                  {"refs/heads/../x", std::nullopt, packs.first},
                                  {main_branch, packs.first, std::nullopt}},
                                 packs.of_first}}) ==
              Words{"funny refname", "funny refname", "deletion of the current branch prohibited"});
        destination.expect_refs({{main_branch, packs.first}});
    }
    SUBCASE("a dry run, and a pack that is damaged, cut off or incomplete, leave nothing") {
        CHECK(destination.push({{{forward}, packs.of_rest, {}, {.dry_run = true}}}) == Words{"ok"});
        // Staging throws its faults, and later ones are the result of the refs.
        const auto failure_of = [&](const std::vector<RefCommand>& commands, const std::string& pack) {
            Words statuses;
            const std::string fault = fault_of([&] { statuses = destination.push({{commands, pack}}); });
            return statuses.empty() ? fault : statuses.front();
        };
        std::string flipped = packs.of_rest;
        flipped[flipped.size() / 2] ^= 1;
        CHECK(failure_of({forward}, flipped) == "damaged-object");
        CHECK(failure_of({forward}, packs.of_rest.substr(0, packs.of_rest.size() - 1)) == "damaged-object");
        CHECK(failure_of({forward}, "") == "damaged-object");
        CHECK(failure_of({forward}, packs.without_blob) == "missing-object");
        CHECK(failure_of({new_topic}, packs.without_blob) == "missing-object");
        CHECK(failure_of({forward, forward}, packs.of_rest) == "bad-request");
        destination.expect_refs({{main_branch, packs.first}});
    }
}

TEST_CASE("receive: a store's log names each push's principal") {
    const Packs packs;
    InStore destination;
    REQUIRE(destination.push({{{{main_branch, std::nullopt, packs.first}}, packs.of_first, {"job-1"}},
                              {{{topic_branch, std::nullopt, packs.first}}, packs.of_first, {"job-2"}}}) ==
            Words{"ok", "ok"});
    store::Store store = store::open_store(destination.place(), {});
    const store::State state = store.find("app").value().state;
    Words authors;
    for (const store::Event& event : history_of(store, "app", state, state.members, 2)) {
        authors.push_back(event.entry.note.author);
    }
    CHECK(authors == Words{"job-2", "job-1"});
}

TEST_CASE("receive: a push that a store cannot take fails alone") {
    const Packs packs;
    InStore destination;
    const std::vector<RefCommand> commands{{main_branch, std::nullopt, packs.first}};
    CHECK(destination.push({{commands, packs.of_first, {}, {.push_options = {"ci.skip"}}},
                            {commands, packs.of_first}}) == Words{"unsupported", "ok"});
    destination.expect_refs({{main_branch, packs.first}});
}

TEST_CASE("receive: a principal's grants judge a symbolic ref by its target") {
    const Packs packs;
    Plain destination;
    REQUIRE(destination.push({{{{main_branch, std::nullopt, packs.first}}, packs.of_first}}) == Words{"ok"});
    const std::string alias = "refs/heads/job/alias";
    destination.repository.git({"symbolic-ref", alias, main_branch});
    PackPush push{{{alias, packs.first, packs.second}}, packs.of_rest};
    push.principal.grants.add({"write:refs/heads/job/*", "the job's grant"});
    CHECK(destination.push({push}) == Words{"not-granted"});
    destination.expect_refs({{alias, packs.first}, {main_branch, packs.first}});
}

TEST_CASE("receive: a principal needs a grant to update a work tree") {
    const Packs packs;
    Plain destination;
    REQUIRE(destination.push({{{{main_branch, std::nullopt, packs.first}}, packs.of_first}}) == Words{"ok"});
    const Scratch elsewhere;
    destination.repository.git({"worktree", "add", "--quiet", elsewhere.path_of("work"), "main"});
    destination.repository.git({"config", "receive.denyCurrentBranch", "updateInstead"});
    PackPush push{{{main_branch, packs.first, packs.second}}, packs.of_rest};
    push.principal.grants.add({"write", "the job's grant"});
    CHECK(destination.push({push}) == Words{"not-granted"});
    CHECK(destination.messages.text.find("'index'") != std::string::npos);
    destination.expect_refs({{main_branch, packs.first}});
}

TEST_CASE("receive: a plain repository's hooks judge a bare pack, and speak to the sink") {
    const Packs packs;
    Plain destination;
    destination.repository.write("hooks/update",
                                 "#!/bin/sh\necho \"asked about $1\"\ntest $1 = refs/heads/main\n");
    REQUIRE_FALSE(platform::set_mode(destination.repository.path_of("hooks/update"), 0755));
    CHECK(destination.push(
              {{{{main_branch, std::nullopt, packs.first}, {topic_branch, std::nullopt, packs.first}},
                packs.of_first}}) == Words{"ok", "hook declined"});
    destination.expect_refs({{main_branch, packs.first}});
    CHECK(destination.messages.text.find("asked about refs/heads/topic") != std::string::npos);

    destination.repository.write("hooks/update", "#!/bin/sh\n");
    REQUIRE_FALSE(platform::set_mode(destination.repository.path_of("hooks/update"), 0755));
    REQUIRE(destination.push({{{{topic_branch, std::nullopt, packs.first}}, packs.of_first}}) == Words{"ok"});
    CHECK(destination.push({{{{topic_branch, packs.first, std::nullopt}}, ""}}) == Words{"ok"});
    destination.expect_refs({{main_branch, packs.first}});
}

} // namespace maka::test
