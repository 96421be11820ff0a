// The rules that judge a push, on tables of refs that exist only in memory.
#include "support.h"

#include "platform/base/text.h"
#include "receive/judge.h"

#include <algorithm>

namespace maka::test {
namespace {

using admission::Action;
using receive::Candidate;
using receive::RefStorage;
using receive::Rules;
using receive::Update;

// Zero stands for no ref.
git::RefValue value(int digit) {
    return digit == 0 ? git::RefValue() : sha1(std::string(40, static_cast<char>('0' + digit)));
}

Update change(const std::string& branch, int from, int to, Action action = Action::write) {
    const std::string name = branch.starts_with("refs/") ? branch : "refs/heads/" + branch;
    return {{name, value(from), value(to)}, to == 0 ? Action::remove : action};
}

Candidate each_alone(std::vector<Update> updates) {
    return {std::move(updates)};
}

Candidate atomically(std::vector<Update> updates) {
    return {std::move(updates), git::Atomicity::all_or_none};
}

// Each branch is at 1.
git::RefSnapshot branches(const Words& names) {
    std::vector<git::Ref> refs;
    for (const std::string& name : names) {
        refs.push_back({"refs/heads/" + name, value(1)});
    }
    return {{"HEAD", std::nullopt}, std::move(refs)};
}

// For each update of each push: "ok", the words of its rejection, or "dropped" with its atomic push.
Words verdicts(const Rules& rules, const git::RefSnapshot& refs, const std::vector<Candidate>& batch) {
    const std::vector<receive::Judgement> judgements = judge(rules, refs, batch);
    REQUIRE(judgements.size() == batch.size());
    Words words;
    for (std::size_t index = 0; index < batch.size(); ++index) {
        const auto& [accepted, rejected] = judgements[index];
        for (const Update& update : batch[index].updates) {
            const bool is_accepted = std::ranges::count(accepted, update.name, &Update::name) > 0;
            REQUIRE_FALSE((is_accepted && rejected.contains(update.name)));
            words.push_back(is_accepted                      ? "ok"
                            : rejected.contains(update.name) ? rejected.at(update.name).message
                                                             : "dropped");
        }
    }
    return words;
}

const Rules lenient{.repository = "app", .head = "refs/heads/main"};

} // namespace

TEST_CASE("judge: an update needs the ref's present value") {
    CHECK(verdicts(lenient, branches({"a", "b", "c", "d"}),
                   {each_alone({change("a", 1, 2), change("b", 2, 3), change("c", 0, 2), change("d", 1, 0),
                                change("e", 0, 2), change("f", 1, 2)})}) ==
          Words{"ok", "fetch first", "fetch first", "ok", "ok", "fetch first"});
}

TEST_CASE("judge: of two pushes to one ref in a batch, the second sees the first") {
    const git::RefSnapshot refs = branches({"a"});
    const auto twice = [&](const Update& first, const Update& second) {
        return verdicts(lenient, refs, {each_alone({first}), each_alone({second})});
    };
    CHECK(twice(change("a", 1, 2), change("a", 1, 3)) == Words{"ok", "fetch first"});
    CHECK(twice(change("a", 1, 2), change("a", 2, 3)) == Words{"ok", "ok"});
    CHECK(twice(change("b", 0, 2), change("b", 0, 3)) == Words{"ok", "fetch first"});
    CHECK(twice(change("a", 1, 0), change("a", 1, 3)) == Words{"ok", "fetch first"});
    CHECK(twice(change("a", 1, 0), change("a", 0, 3)) == Words{"ok", "ok"});
    CHECK(twice(change("a", 4, 2), change("a", 1, 3)) == Words{"fetch first", "ok"});
    CHECK(twice(change("b", 0, 2), change("b/c", 0, 3)) == Words{"ok", "refname conflict"});
}

TEST_CASE("judge: an atomic push that fails leaves nothing for the next to see") {
    CHECK(
        verdicts(lenient, branches({"a", "b", "c"}),
                 {atomically({change("a", 1, 2), change("b", 1, 0), change("new", 0, 2), change("c", 5, 2)}),
                  each_alone({change("a", 1, 3), change("b/below", 0, 3), change("new/below", 0, 3)})}) ==
        Words{"dropped", "dropped", "dropped", "fetch first", "ok", "refname conflict", "ok"});
}

TEST_CASE("judge: a deletion frees its name for the same push only in a table") {
    Rules rules = lenient;
    const git::RefSnapshot refs = branches({"a", "b/1", "b/2", "c/1"});
    const Candidate push = each_alone({change("a/new", 0, 2), change("a", 1, 0), change("b", 0, 2),
                                       change("b/1", 1, 0), change("c", 0, 2), change("c/1", 1, 0)});
    const std::string conflict = "refname conflict";
    CHECK(verdicts(rules, refs, {push}) == Words{"ok", "ok", conflict, "ok", "ok", "ok"});
    rules.storage = RefStorage::files;
    CHECK(verdicts(rules, refs, {push}) == Words{conflict, "ok", conflict, "ok", conflict, "ok"});
}

TEST_CASE("judge: the repository's settings protect branches, and not tags") {
    Rules strict = lenient;
    strict.denies_deletes = strict.denies_non_fast_forwards = true;
    const git::RefSnapshot refs({"HEAD", std::nullopt}, {{"refs/heads/main", value(1)},
                                                         {"refs/heads/a", value(1)},
                                                         {"refs/heads/b", value(1)},
                                                         {"refs/tags/a", value(1)},
                                                         {"refs/tags/b", value(1)}});
    const Candidate push =
        each_alone({change("main", 1, 0), change("a", 1, 0), change("b", 1, 2, Action::force),
                    change("refs/tags/a", 1, 0), change("refs/tags/b", 1, 2, Action::force)});
    CHECK(verdicts(lenient, refs, {push}) ==
          Words{"deletion of the current branch prohibited", "ok", "ok", "ok", "ok"});
    CHECK(verdicts(strict, refs, {push}) ==
          Words{"deletion prohibited", "deletion prohibited", "non-fast-forward", "ok", "ok"});
}

TEST_CASE("judge: names and objects that no ref may have") {
    Update blob = change("blob", 0, 2);
    Update tagged_blob = change("refs/tags/blob", 0, 2);
    blob.names_commit = tagged_blob.names_commit = false;
    Update shallow = change("shallow", 0, 2);
    shallow.is_cut_off = true;
    const std::string funny = "funny refname";
    CHECK(verdicts(lenient, branches({}),
                   {each_alone({blob, tagged_blob, shallow, change("refs/top", 0, 2),
                                change("refs/bisect/bad", 0, 2), change(std::string(250, 'x'), 0, 2),
                                change(std::string(251, 'x'), 0, 2)})}) ==
          Words{"failed to update ref", "ok", "shallow update not allowed", funny, funny, "ok", funny});
}

TEST_CASE("judge: each source of grants narrows the others, and is named when it refuses") {
    Rules rules = lenient;
    rules.grants.add({"write", "the repository's rule"});
    rules.grants.add({"write:refs/heads/job/*,delete", "the key's grant"});
    const std::vector batch{each_alone({change("job/1", 0, 2), change("a", 1, 2), change("job/old", 1, 0)})};
    const git::RefSnapshot refs = branches({"a", "job/old"});
    CHECK(verdicts(rules, refs, batch) == Words{"ok", "not-granted", "not-granted"});

    const auto rejected = judge(rules, refs, batch).front().rejected;
    CHECK(rejected.at("refs/heads/a").refusal.value().message.find("the key's grant") != std::string::npos);
    CHECK(rejected.at("refs/heads/job/old").refusal.value().message.find("repository's rule") !=
          std::string::npos);
}

TEST_CASE("judge: a dry run takes no ref and no name from a later push") {
    Candidate dry_run = each_alone({change("a", 1, 2), change("b", 1, 0), change("new", 0, 2)});
    dry_run.is_dry_run = true;
    const Candidate real = each_alone({change("a", 1, 3), change("b", 1, 3), change("new/below", 0, 3)});
    CHECK(verdicts(lenient, branches({"a", "b"}), {dry_run, real}) == Words(6, "ok"));
}

TEST_CASE("judge: a batch gives what its pushes give one by one, and never two refs that conflict") {
    const Words names{"a", "a/b", "a/b/c", "a/c", "a-b", "b", "b/a"};
    Random random;
    for (int round = 0; round < 300; ++round) {
        Rules rules = lenient;
        rules.storage = random.below(2) == 0 ? RefStorage::files : RefStorage::table;
        std::map<std::string, git::RefValue> table{{"refs/heads/a/b", value(1)}, {"refs/heads/b", value(1)}};
        const auto snapshot = [&] {
            std::vector<git::Ref> refs;
            refs.reserve(table.size());
            for (const auto& [name, id] : table) {
                refs.push_back({name, id});
            }
            return git::RefSnapshot({"HEAD", std::nullopt}, std::move(refs));
        };
        const git::RefSnapshot start = snapshot();
        std::vector<Candidate> batch;
        Words one_by_one;
        for (int count = 0; count < 6; ++count) {
            Candidate& push = batch.emplace_back(random.below(3) == 0 ? atomically({}) : each_alone({}));
            for (const std::string& name : names) {
                if (random.below(3) == 0) {
                    push.updates.push_back(
                        change(name, static_cast<int>(random.below(2)), static_cast<int>(random.below(2))));
                }
            }
            const git::RefSnapshot before = snapshot();
            const Words words = verdicts(rules, before, {push});
            one_by_one.insert(one_by_one.end(), words.begin(), words.end());
            const std::vector<receive::Judgement> judgements = judge(rules, before, {&push, 1});
            for (const Update& update : judgements.front().accepted) {
                table[update.name] = update.to;
            }
            std::erase_if(table, [](const auto& ref) { return !ref.second; });
            for (const auto& [name, id] : table) {
                REQUIRE_FALSE(snapshot().conflicts_with(name));
            }
        }
        REQUIRE(verdicts(rules, start, batch) == one_by_one);
    }
}

} // namespace maka::test
