// `packed-refs` and the ref writer.
#include "support.h"

#include "git/ref_update/ref_transaction.h"
#include "git/refs/packed_refs.h"
#include "platform/base/text.h"

#include <set>

namespace maka::test {
namespace {

using git::Atomicity;
using Kind = git::RefOutcome::Kind;
using Kinds = std::vector<Kind>;
constexpr auto absent = std::nullopt;

// In the form of `git show-ref --dereference`.
std::string listing_of(const git::PackedRefs& packed) {
    std::string text;
    packed.for_each([&](const git::RefView& ref) {
        text += concat(ref.id.hex(), " ", ref.name, "\n");
        text += ref.peeled ? concat(ref.peeled->hex(), " ", ref.name, "^{}\n") : "";
    });
    return std::string(trim(text));
}

struct Refs {
    void set(const std::string& name, const git::ObjectId& id) const {
        repository.git({"update-ref", name, id.hex()});
    }

    [[nodiscard]] git::RefValue value_of(const std::string& name) const {
        const std::string hex = repository.git({"for-each-ref", "--format=%(objectname)", name});
        return hex.empty() ? git::RefValue() : sha1(hex);
    }

    [[nodiscard]] git::PackedRefs packed() const {
        return {repository.path_of("packed-refs"), git::HashAlgorithm::sha1};
    }

    // With `between`, there are two attempts and it runs between them.
    Kinds change(const std::vector<git::RefChange>& changes, Atomicity atomicity = Atomicity::each_alone,
                 const std::function<void(const git::RefTransaction&)>& between = {}) const {
        const git::Repository opened = repository.open();
        platform::SyncBatch staged;
        git::RefTransaction transaction(opened, changes, atomicity, "push", staged);
        staged.flush();
        transaction.attempt();
        if (between) {
            between(transaction);
            transaction.attempt();
        }
        transaction.sync();
        Kinds kinds;
        for (std::size_t index = 0; index < changes.size(); ++index) {
            kinds.push_back(transaction.outcome(index).kind);
        }
        return kinds;
    }

    BareRepository repository;
    git::ObjectId one = repository.commit("one");
    git::ObjectId two = repository.commit("two");
};

} // namespace

TEST_CASE_FIXTURE(Refs, "packed-refs: it reads what git wrote, and git reads what is left of it") {
    Random random;
    Words names;
    std::string commands;
    for (int index = 0; index < 200; ++index) {
        names.push_back(
            concat("refs/heads/a", random.text({"a", "-", "/b", "\xc3\xa9", "Z"}, 4), "_", index));
        commands += concat("create ", names.back(), " ", one.hex(), "\n");
    }
    repository.git({"update-ref", "--stdin"}, commands);
    repository.git({"tag", "--message=first", "v1", one.hex()});
    repository.git({"tag", "--message=second", "v2", two.hex()});
    repository.git({"pack-refs", "--all"});

    const git::PackedRefs before = packed();
    CHECK(listing_of(before) == repository.git({"show-ref", "--dereference"}));
    for (const std::string& name : names) {
        CHECK(before.find(name) == one);
        CHECK_FALSE(before.find(name + "x"));
    }
    CHECK(before.first_from("refs/tags/") == "refs/tags/v1");
    CHECK(before.first_from("refs/z").empty());
    CHECK(before.is_current());

    const std::string rest = before.without(std::vector<std::string_view>{names[0], "refs/tags/v1"});
    repository.git({"update-ref", "--stdin"}, concat("delete ", names[0], "\ndelete refs/tags/v1\n"));
    CHECK(rest == platform::read_file(repository.path_of("packed-refs")));
    CHECK_FALSE(before.is_current());
}

TEST_CASE_FIXTURE(Refs, "packed-refs: an absent or unsorted file is sound, a damaged one is an error") {
    CHECK(listing_of(packed()).empty());

    const std::string first = one.hex() + " refs/heads/a\n";
    repository.write("packed-refs", two.hex() + " refs/heads/b\n" + first);
    CHECK(packed().find("refs/heads/a") == one);
    CHECK(listing_of(packed()) == repository.git({"show-ref"}));

    for (const std::string& damage :
         Words{"nonsense\n", one.hex() + " refs/heads/cut", one.hex() + "\n", "^12\n",
               std::string(40, 'g') + " refs/heads/b\n", std::string(60, '\0')}) {
        for (const char* header : {"", "# pack-refs with: peeled fully-peeled sorted \n"}) {
            INFO(header, quote(damage));
            repository.write("packed-refs", concat(header, first, damage));
            CHECK(fault_of([&] { listing_of(packed()); }) == "damaged-ref");
        }
    }
}

TEST_CASE_FIXTURE(Refs, "packed-refs: a file that is not sorted as it claims hides no ref") {
    Random random;
    for (int round = 0; round < 50; ++round) {
        std::string text = "# pack-refs with: peeled fully-peeled sorted \n";
        std::set<std::string> names;
        for (int index = 0; index < round; ++index) {
            const std::string name = "refs/heads/a" + random.text({"a", "b", "-"}, 3);
            text += concat((index % 2 == 0 ? one : two).hex(), " ", name, "\n");
            names.insert(name);
        }
        const git::PackedRefs walked(git::HashAlgorithm::sha1, text);
        Words listed;
        walked.for_each([&](const git::RefView& ref) {
            listed.emplace_back(ref.name);
            CHECK(git::PackedRefs(git::HashAlgorithm::sha1, text).find(ref.name) == ref.id);
            const git::PackedRefs rest(git::HashAlgorithm::sha1, walked.without(std::span(&ref.name, 1)));
            CHECK_FALSE(rest.find(ref.name));
            CHECK_FALSE(rest.was_out_of_order());
        });
        CHECK(listed == Words(names.begin(), names.end()));
    }
}

TEST_CASE_FIXTURE(Refs, "transactions: create, update and delete leave no other file") {
    const Words before = repository.file_names();
    const std::string name = "refs/heads/deep/er/topic";
    CHECK(change({{name, absent, one}}) == Kinds{Kind::done});
    CHECK(value_of(name) == one);
    CHECK(change({{name, one, two}}) == Kinds{Kind::done});
    CHECK(value_of(name) == two);
    CHECK(change({{name, two, absent}}) == Kinds{Kind::done});
    CHECK(repository.file_names() == before);
    CHECK(change({{"refs/heads/deep", absent, one}}) == Kinds{Kind::done});
}

TEST_CASE_FIXTURE(Refs, "transactions: deleting a ref does not uncover its packed value") {
    set("refs/heads/gone", one);
    set("refs/heads/kept", one);
    repository.git({"pack-refs", "--all"});
    set("refs/heads/gone", two);
    CHECK(change({{"refs/heads/gone", two, absent}}) == Kinds{Kind::done});
    CHECK(repository.git({"show-ref"}) == one.hex() + " refs/heads/kept");
}

TEST_CASE_FIXTURE(Refs, "transactions: a ref that moved or whose name is taken is refused") {
    set("refs/heads/a/b", one);
    SUBCASE("loose") {}
    SUBCASE("packed") {
        repository.git({"pack-refs", "--all"});
    }
    const Words before = repository.file_names();
    CHECK(change({{"refs/heads/a/b", absent, two}}) == Kinds{Kind::moved});
    CHECK(change({{"refs/heads/a/b", two, absent}}) == Kinds{Kind::moved});
    CHECK(change({{"refs/heads/other", one, two}}) == Kinds{Kind::moved});
    CHECK(change({{"refs/heads/a", absent, two}}) == Kinds{Kind::name_conflict});
    CHECK(change({{"refs/heads/a/b/c", absent, two}}) == Kinds{Kind::name_conflict});
    CHECK(value_of("refs/heads/a/b") == one);
    CHECK(repository.file_names() == before);
}

TEST_CASE_FIXTURE(Refs, "transactions: one refusal stops the others only if they are atomic") {
    const std::vector<git::RefChange> changes = {{"refs/heads/a", absent, one}, {"refs/heads/b", one, two}};
    CHECK(change(changes, Atomicity::all_or_none) == Kinds{Kind::untried, Kind::moved});
    CHECK_FALSE(value_of("refs/heads/a"));
    CHECK(change(changes, Atomicity::each_alone) == Kinds{Kind::done, Kind::moved});
    CHECK(value_of("refs/heads/a") == one);
}

TEST_CASE_FIXTURE(Refs, "transactions: another's lock is left alone, and a later attempt goes through") {
    set("refs/heads/main", one);
    repository.git({"pack-refs", "--all"});
    std::string lock = "refs/heads/main.lock";
    Kind kind = Kind::ref_locked;
    SUBCASE("on the ref") {}
    SUBCASE("on packed-refs") {
        lock = "packed-refs.lock";
        kind = Kind::packed_refs_locked;
    }
    repository.write(lock, "theirs");
    const auto release = [&](const git::RefTransaction& transaction) {
        CHECK(transaction.waiting_for().value().kind == kind);
        CHECK(platform::read_file(repository.path_of(lock)) == "theirs");
        CHECK(value_of("refs/heads/main") == one);
        repository.remove(lock);
    };
    CHECK(change({{"refs/heads/main", one, absent}}, Atomicity::each_alone, release) == Kinds{Kind::done});
    CHECK_FALSE(value_of("refs/heads/main"));
}

TEST_CASE_FIXTURE(Refs, "transactions: git reads the reflogs of the branch and of HEAD") {
    repository.git({"config", "core.logAllRefUpdates", "true"});
    change({{"refs/heads/main", absent, one}});
    change({{"refs/heads/main", one, two}});
    for (const char* name : {"main", "HEAD"}) {
        CHECK(repository.git({"log", "--walk-reflogs", "--format=%H %gn %gs", name, "--"}) ==
              concat(two.hex(), " Test push\n", one.hex(), " Test push"));
    }
}

} // namespace maka::test
