// Pins the exact text of each stored document. Each text was written by the programs, and stores hold such
// texts: a change here is a change of format.

#include "platform/base/text.h"
#include "store/replica/formats.h"
#include "wire/document.h"

#include <doctest/doctest.h>
#include <map>

namespace maka::store {
namespace {

constexpr const char* pinned_store = "dc8655b06984dae8a6de6f121adaecfc";

template <typename Value, typename Decode>
void expect_text(const Value& value, const Decode& decode, const std::string& line) {
    CHECK(encode(value) == line + "\n");
    CHECK(encode(decode(line, "pinned")) == line + "\n");
}

catalog::Settings pinned_settings() {
    return {.store = pinned_store,
            .epoch = 1,
            .replicas = 1,
            .nodes = {{.name = "a",
                       .location = "/tmp/s/a",
                       .identity = "24d202f62e97fd83d81f4d0ab6ab8ed2",
                       .zone = "east",
                       .weight = 2.5}}};
}

// What the states below have in common.
State pinned_state() {
    return {.identity = "",
            .members = {"a"},
            .policy = {{.key = "receive.denydeletes", .value = "true"}},
            .head = "refs/heads/master",
            .checksum = "36606d36002ac9e5e724db9443d1a8860e338184c2621981fee6a6318146973c",
            .placement_key = "app"};
}

TEST_SUITE("stored formats") {

    TEST_CASE("a record") {
        State state = pinned_state();
        state.identity = "4732322a2f22d0abf1426d41600aab3b";
        state.generation = 7;
        state.transaction = "00879ab21a3350c231a4617005d47222";
        state.previous_transaction = "87810c2304d6abf472275bb90b0a908d";
        state.token = state.removal = {.epoch = 1, .counter = 12};
        state.former_name = "new";
        expect_text(
            catalog::Record{state}, [](std::string_view text, auto) { return catalog::decode_record(text); },
            R"({"damaged":[],"format":2,)"
            R"("state":{"checksum":"36606d36002ac9e5e724db9443d1a8860e338184c2621981fee6a6318146973c",)"
            R"("former_name":"new","generation":7,"hash":"sha1","head":"refs/heads/master",)"
            R"("identity":"4732322a2f22d0abf1426d41600aab3b","is_gone":false,"members":["a"],)"
            R"("moved_to":"","name_freed":{"counter":0,"epoch":0},"placement_key":"app",)"
            R"("policy":[{"key":"receive.denydeletes","value":"true"}],)"
            R"("previous_transaction":"87810c2304d6abf472275bb90b0a908d","removal":{"counter":12,)"
            R"("epoch":1},"successor":"","token":{"counter":12,"epoch":1},)"
            R"("transaction":"00879ab21a3350c231a4617005d47222"},)"
            R"("sha256":"2c3f36adf7678bdd9790ca92cd0157a5f8a97f0eb5c88c519f49f294170a9632"})");
    }

    TEST_CASE("the settings") {
        expect_text(
            pinned_settings(), [](std::string_view text, auto) { return catalog::decode_settings(text); },
            R"({"epoch":1,"format":2,"is_recovering":false,"moved_to":"",)"
            R"("nodes":[{"identity":"24d202f62e97fd83d81f4d0ab6ab8ed2","is_draining":false,)"
            R"("location":"/tmp/s/a","name":"a","weight":2.5,"zone":"east"}],"replicas":1,"revision":0,)"
            R"("store":"dc8655b06984dae8a6de6f121adaecfc",)"
            R"("sha256":"020e1f8ec56ed3122de2f5fb4fd762a3c11d084f83ca251bbbe4e85b490a356a"})");
    }

    TEST_CASE("a descriptor") {
        expect_text(Descriptor{pinned_store}, decode_descriptor,
                    R"({"catalog":{"ca_file":"","cert_file":"","key_file":"","url":""},"format":2,)"
                    R"("store":"dc8655b06984dae8a6de6f121adaecfc",)"
                    R"("sha256":"8a1e178d0ca1baaa612098ff6862a104a01c2478e87183aa266f9385496d2985"})");
    }

    TEST_CASE("a stamp") {
        const catalog::Settings settings = pinned_settings();
        expect_text(stamp_for(settings, settings.nodes.front()), decode_stamp,
                    R"({"format":2,"identity":"24d202f62e97fd83d81f4d0ab6ab8ed2","name":"a","replicas":1,)"
                    R"("store":"dc8655b06984dae8a6de6f121adaecfc","weight":2.5,"zone":"east",)"
                    R"("sha256":"72ec609a1e5c879ce5e351958ce67a9ee0a1a90cccfef04e38ddb9a41bb7a4f1"})");
    }

    TEST_CASE("a notice") {
        expect_text(CatalogNotice{"/tmp/s/st", pinned_settings()}, decode_notice,
                    R"({"format":2,"place":"/tmp/s/st","settings":{"epoch":1,"is_recovering":false,)"
                    R"("moved_to":"","nodes":[{"identity":"24d202f62e97fd83d81f4d0ab6ab8ed2",)"
                    R"("is_draining":false,"location":"/tmp/s/a","name":"a","weight":2.5,"zone":"east"}],)"
                    R"("replicas":1,"revision":0,"store":"dc8655b06984dae8a6de6f121adaecfc"},)"
                    R"("sha256":"97e3115b486c89af491554fc5547495c1e3df55b3c972ee66b8b33047552b9ba"})");
    }

    TEST_CASE("a replica's state") {
        State state = pinned_state();
        state.identity = "aa0e36962257e689977ea5f5ead72f3d";
        state.generation = 5;
        state.transaction = "631f75036292915e43642fbda76205d2";
        state.previous_transaction = "a92e604177cdfc5853a4a89d926ada0a";
        state.token = {.epoch = 1, .counter = 6};
        expect_text(
            StoredState{.state = state, .fence = state.token, .is_decided = true}, decode_stored_state,
            R"({"fence":{"counter":6,"epoch":1},"format":2,"is_decided":true,)"
            R"("state":{"checksum":"36606d36002ac9e5e724db9443d1a8860e338184c2621981fee6a6318146973c",)"
            R"("former_name":"","generation":5,"hash":"sha1","head":"refs/heads/master",)"
            R"("identity":"aa0e36962257e689977ea5f5ead72f3d","is_gone":false,"members":["a"],)"
            R"("moved_to":"","name_freed":{"counter":0,"epoch":0},"placement_key":"app",)"
            R"("policy":[{"key":"receive.denydeletes","value":"true"}],)"
            R"("previous_transaction":"a92e604177cdfc5853a4a89d926ada0a","removal":{"counter":0,)"
            R"("epoch":0},"successor":"","token":{"counter":6,"epoch":1},)"
            R"("transaction":"631f75036292915e43642fbda76205d2"},)"
            R"("sha256":"917d5c6d80bd4cb31442baecbca9b494cf2b8b8530976688ab385d84d3ccbc14"})");
    }

    TEST_CASE("the fence of a removed replica") {
        const std::string line =
            R"({"counter":9,"epoch":1,"format":2,)"
            R"("sha256":"80f7ee9d2bf53d9f0e84d52639e52703750a4cade6e0c5815db33b1258ad67dd"})";
        const Token token{.epoch = 1, .counter = 9};
        CHECK(encode_token(token) == line + "\n");
        CHECK((decode_token(line, "pinned") == token));
    }

    TEST_CASE("a journal's entry for a push") {
        const auto id = [](const char* hex) {
            return git::ObjectId::parse(hex, git::HashAlgorithm::sha1).value();
        };
        const Target commit{id("2879456fd4bfea1dabe8f75f61319c7539521017")};
        const Target tag{.id = id("3c44bfcbbac17af3b0ab95f1f5fba0f2a35f7553"), .peeled = commit.id};
        State state = pinned_state();
        state.identity = "ba1c953f319e8d9e93b2f2f2e33f2e32";
        state.generation = 3;
        state.transaction = "6727c8b7e2928051ed5cab1fc95a878d";
        state.previous_transaction = "e90390c63c6c65501f4a959bc13d5944";
        state.token = {.epoch = 1, .counter = 4};
        const Note note{NoteKind::transaction,
                        "Test <test@example.com> on vm",
                        {{"refs/heads/main", std::nullopt, commit},
                         {"refs/tags/v1", std::nullopt, tag},
                         {"refs/heads/caf\xc3\xa9", std::nullopt, commit}}};
        expect_text(
            JournalEntry{state, note, 1798917694}, decode_journal_entry,
            R"({"format":2,"note":{"author":"Test <test@example.com> on vm","changes":[{"from":null,)"
            R"("ref":"refs/heads/main","to":"2879456fd4bfea1dabe8f75f61319c7539521017"},{"from":null,)"
            R"("ref":"refs/tags/v1","to":["3c44bfcbbac17af3b0ab95f1f5fba0f2a35f7553",)"
            R"("2879456fd4bfea1dabe8f75f61319c7539521017"]},{"from":null,"ref":"refs/heads/caf%C3%A9",)"
            R"("to":"2879456fd4bfea1dabe8f75f61319c7539521017"}],"kind":"transaction"},)"
            R"("state":{"checksum":"36606d36002ac9e5e724db9443d1a8860e338184c2621981fee6a6318146973c",)"
            R"("former_name":"","generation":3,"hash":"sha1","head":"refs/heads/master",)"
            R"("identity":"ba1c953f319e8d9e93b2f2f2e33f2e32","is_gone":false,"members":["a"],)"
            R"("moved_to":"","name_freed":{"counter":0,"epoch":0},"placement_key":"app",)"
            R"("policy":[{"key":"receive.denydeletes","value":"true"}],)"
            R"("previous_transaction":"e90390c63c6c65501f4a959bc13d5944","removal":{"counter":0,)"
            R"("epoch":0},"successor":"","token":{"counter":4,"epoch":1},)"
            R"("transaction":"6727c8b7e2928051ed5cab1fc95a878d"},"time":1798917694,)"
            R"("sha256":"5daa790c851a2c44a4bed962d7337f89e2ebbda6507c89d78b3ce235be76f8b9"})");
    }

    TEST_CASE("a journal's entry for the start of a rename") {
        State state = pinned_state();
        state.identity = "ba1c953f319e8d9e93b2f2f2e33f2e32";
        state.generation = 4;
        state.transaction = "a92e604177cdfc5853a4a89d926ada0a";
        state.previous_transaction = "6727c8b7e2928051ed5cab1fc95a878d";
        state.token = {.epoch = 1, .counter = 5};
        state.moved_to = "new";
        state.successor = "aa0e36962257e689977ea5f5ead72f3d";
        expect_text(
            JournalEntry{state, {NoteKind::transaction, "Test <test@example.com> on vm", {}}, 1798917694},
            decode_journal_entry,
            R"({"format":2,"note":{"author":"Test <test@example.com> on vm","changes":[],)"
            R"("kind":"transaction"},)"
            R"("state":{"checksum":"36606d36002ac9e5e724db9443d1a8860e338184c2621981fee6a6318146973c",)"
            R"("former_name":"","generation":4,"hash":"sha1","head":"refs/heads/master",)"
            R"("identity":"ba1c953f319e8d9e93b2f2f2e33f2e32","is_gone":false,"members":["a"],)"
            R"("moved_to":"new","name_freed":{"counter":0,"epoch":0},"placement_key":"app",)"
            R"("policy":[{"key":"receive.denydeletes","value":"true"}],)"
            R"("previous_transaction":"6727c8b7e2928051ed5cab1fc95a878d","removal":{"counter":0,)"
            R"("epoch":0},"successor":"aa0e36962257e689977ea5f5ead72f3d","token":{"counter":5,)"
            R"("epoch":1},"transaction":"a92e604177cdfc5853a4a89d926ada0a"},"time":1798917694,)"
            R"("sha256":"71051c78d42bb0f01a853b6bf970c2d10bf92c0087bcc23ddb4f67240154de41"})");
    }

    TEST_CASE("each kind of note has its word, and an unknown word is kept") {
        const std::map<std::string, NoteKind> kinds{{"transaction", NoteKind::transaction},
                                                    {"create", NoteKind::create},
                                                    {"rename", NoteKind::rename},
                                                    {"move", NoteKind::move},
                                                    {"repair", NoteKind::repair},
                                                    {"recover", NoteKind::recover},
                                                    {"prune", NoteKind::prune}};
        wire::Json later = wire::parse_document(encode(JournalEntry()), "pinned");
        later.erase("sha256");
        later["note"]["kind"] = "land";
        const std::string later_text = wire::to_document(later);
        const JournalEntry unknown = decode_journal_entry(later_text, "pinned");
        CHECK(encode(unknown) == later_text);
        for (const auto& word_and_kind : kinds) {
            const std::string text = encode(JournalEntry{{}, {word_and_kind.second, "", {}}});
            CHECK(text.find(concat(R"("kind":")", word_and_kind.first, "\"")) != std::string::npos);
            CHECK((decode_journal_entry(text, "pinned").note.kind == word_and_kind.second));
            CHECK((unknown.note.kind != word_and_kind.second));
        }
    }
}

} // namespace
} // namespace maka::store
