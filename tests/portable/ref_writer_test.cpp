#include "fixtures.h"

#include "git/ref_update/ref_transaction.h"

namespace maka::test {
namespace {

using Kind = git::RefOutcome::Kind;

struct Writing : Skeleton {
    // An id is one digit, repeated. A dash is no value.
    static git::RefValue id(char digit) {
        return git::ObjectId::parse(std::string(40, digit), git::HashAlgorithm::sha1);
    }

    [[nodiscard]] Kind change(const std::string& branch, char from, char to) const {
        platform::SyncBatch staged;
        git::RefTransaction transaction(repository, {{"refs/heads/" + branch, id(from), id(to)}},
                                        git::Atomicity::each_alone, "push", staged);
        staged.flush();
        transaction.attempt();
        transaction.sync();
        INFO(transaction.outcome(0).detail);
        CHECK(transaction.outcome(0).kind != Kind::failed);
        return transaction.outcome(0).kind;
    }

    void pack(const Words& branches) const {
        std::string text;
        for (const std::string& branch : branches) {
            text += concat(id('1')->hex(), " refs/heads/", branch, "\n");
        }
        write("packed-refs", text);
    }

    // Each branch is listed, then read by its name. Nothing may be left among the objects.
    [[nodiscard]] std::string branches() const {
        CHECK(platform::list_directory(path_of("objects")).empty());
        git::RefReader reader(repository.layout, repository.hash);
        Words found;
        reader.snapshot().for_each([&](const git::RefView& ref) {
            const std::string name(ref.name);
            found.push_back(concat(name.substr(11), "=", reader.resolve(name).id->hex().substr(0, 1)));
        });
        return joined(found, " ");
    }

    git::Repository repository{git::Layout::of(path), {}, git::Side::remote};
};

} // namespace

TEST_CASE_FIXTURE(Writing, "ref writer: it creates, updates and deletes, loose and packed") {
    pack({"gone", "kept"});
    CHECK(change("deep/topic", '-', '1') == Kind::done);
    CHECK(change("deep/topic", '1', '2') == Kind::done);
    CHECK(read("refs/heads/deep/topic") == std::string(40, '2') + "\n");
    CHECK(change("gone", '1', '3') == Kind::done);
    CHECK(branches() == "deep/topic=2 gone=3 kept=1");
    CHECK(change("gone", '3', '-') == Kind::done);
    CHECK(change("deep/topic", '2', '-') == Kind::done);
    CHECK(branches() == "kept=1");
    CHECK(platform::list_directory(path_of("refs/heads")).empty());
}

TEST_CASE_FIXTURE(Writing, "ref writer: it refuses a moved ref, a taken name and another's lock") {
    CHECK(change("a/b", '-', '1') == Kind::done);
    CHECK(change("a/b", '2', '3') == Kind::moved);
    CHECK(change("a", '-', '2') == Kind::name_conflict);
    CHECK(change("a/b/c", '-', '2') == Kind::name_conflict);
    write("packed-refs.lock", "theirs");
    CHECK(change("a/b", '1', '-') == Kind::packed_refs_locked);
    write("refs/heads/a/b.lock", "theirs");
    CHECK(change("a/b", '1', '2') == Kind::ref_locked);
    CHECK(read("refs/heads/a/b.lock") == "theirs");
    CHECK(branches() == "a/b=1");
}

TEST_CASE_FIXTURE(Writing, "ref writer: names that differ in case never overwrite each other") {
    pack({"main", "team/a", "\xc3\xa4"});
    for (const char* twin : {"Main", "Team/b", "\xc3\x84"}) {
        CHECK(change(twin, '-', '2') == (ignores_case() ? Kind::name_conflict : Kind::done));
    }
    CHECK(branches() == (ignores_case() ? "main=1 team/a=1 \xc3\xa4=1"
                                        : "Main=2 Team/b=2 main=1 team/a=1 \xc3\x84=2 \xc3\xa4=1"));
}

TEST_CASE_FIXTURE(Writing, "ref writer: of two packed twins, one can be deleted") {
    pack({"Main", "main"});
    write("refs/heads/main", id('1')->hex());
    CHECK(change("Main", '1', '-') == (ignores_case() ? Kind::name_conflict : Kind::done));
    CHECK(change("main", '1', '-') == Kind::done);
    CHECK(branches() == (ignores_case() ? "Main=1" : ""));
}

} // namespace maka::test
