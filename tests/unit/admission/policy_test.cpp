// Addresses, grants and roots.
#include "support.h"

#include "admission/address.h"
#include "admission/policy.h"

#include <filesystem>

namespace maka::test {

using admission::Action;
using admission::GrantList;
using admission::parse_address;

TEST_CASE("addresses: each form gives its path") {
    const git::Config config = config_of({"maka.team.path=/srv/git", "maka.own.path=~/git"});
    const auto path_of = [&](std::string_view url) { return parse_address(url, config).path; };
    CHECK(path_of("maka::/srv/a%20b") == "/srv/a%20b");
    CHECK(path_of("../relative@2") == "../relative@2");
    CHECK(path_of("~/app") == "/nonexistent/app");
    CHECK(path_of("maka:///srv/a%20b%zz%00%") == "/srv/a b%zz%00%");
    CHECK(path_of("maka://team/sub/app.git") == "/srv/git/sub/app.git");
    CHECK(path_of("maka://TEAM/app") == "/srv/git/app");
    CHECK(path_of("maka://own/app") == "/nonexistent/git/app");
    CHECK(parse_address("maka://team/../app", config).alias_directory == "/srv/git");
    CHECK(parse_address("maka:///srv/git/app", config).alias_directory.empty());
}

TEST_CASE("addresses: what names no path is an error") {
    const git::Config config = config_of({"maka.near.path=relative"});
    for (const std::string_view url :
         {"", "maka::", "maka://", "maka://unknown/app", "https://example.com/a"}) {
        CAPTURE(url);
        CHECK(fault_of([&] { parse_address(url, config); }) == "bad-url");
    }
    CHECK(fault_of([&] { parse_address("maka://near/app", config); }) == "bad-config");
}

TEST_CASE("addresses: a password is noticed and never shown") {
    for (const std::string_view url :
         {"maka://me:secret@team/app", "maka://secret@team/app", "maka://me:a/secret@team/app",
          "maka://me:a@secret@team/app", "maka::https://me:secret@example.com/app", "me:secret@host/app"}) {
        CAPTURE(url);
        const admission::Address address = parse_address(url, {});
        CHECK(address.has_credential);
        CHECK(address.path.empty());
        CHECK(address.shown.find("secret") == std::string::npos);
    }
}

TEST_CASE("grants: a list allows what it names and nothing else") {
    const GrantList list(" Read , write:refs/heads/job-7/*,force : refs/heads/job-7/wip,", "a test");
    CHECK(list.allows(Action::read, ""));
    CHECK(list.allows(Action::write, "refs/heads/job-7/a/b"));
    CHECK(list.allows(Action::write, ""));
    CHECK(list.allows(Action::force, "refs/heads/job-7/wip"));
    CHECK_FALSE(list.allows(Action::write, "refs/heads/job-70/a"));
    CHECK_FALSE(list.allows(Action::force, "refs/heads/job-7/wip2"));
    CHECK_FALSE(list.allows(Action::remove, "refs/heads/job-7/wip"));
    CHECK_FALSE(list.allows(Action::index, ""));
    CHECK(GrantList("delete", "a test").allows(Action::remove, "refs/tags/v1"));
    CHECK_FALSE(GrantList("", "a test").allows(Action::read, ""));
}

TEST_CASE("grants: a misspelt one is an error") {
    for (const std::string_view text : {"wirte", "read write", "read:refs/*", "index:*",
                                        "write:", "write:main", "write:refs/heads/a..b", ":refs/heads/*"}) {
        CAPTURE(text);
        CHECK(fault_of([&] { GrantList(text, "a test"); }) == "bad-grant");
    }
}

TEST_CASE("grants: every source must allow it") {
    CHECK(admission::Policy({}, "origin").grants.allow_everything());

    const Variable variable("MAKA_ALLOW", "read,write,force");
    const admission::Policy policy(
        config_of({"maka.allow=read,write,delete", "remote.other.makaAllow=",
                   "remote.origin.makaAllow=read,write:refs/heads/*,force,delete"}),
        "origin");
    const auto denier = [&](Action action, std::string_view ref) {
        const GrantList* list = policy.grants.denier(action, ref);
        return list == nullptr ? "nobody" : list->source();
    };
    CHECK(denier(Action::write, "refs/heads/main") == "nobody");
    CHECK(denier(Action::remove, "refs/heads/main") == "MAKA_ALLOW");
    CHECK(denier(Action::force, "refs/heads/main").starts_with("maka.allow"));
    CHECK(denier(Action::write, "refs/tags/v1").starts_with("remote.origin.makaAllow"));
}

TEST_CASE("roots: a path needs one root of every source") {
    const Scratch top;
    top.write("a/inner/file", "");
    top.write("b/file", "");
    std::filesystem::create_directory_symlink("b", top.path_of("link"));
    const git::Config config =
        config_of({"maka.root=" + top.path_of("a"), "maka.root=" + top.path_of("link")});
    const auto admits = [&](const git::Config& settings, const std::string& name) {
        return admission::Roots(settings).excluder(top.path_of(name)) == nullptr;
    };

    CHECK(admits({}, "anywhere"));
    CHECK(admits(config, "a/app"));
    CHECK(admits(config, "b/app"));
    CHECK_FALSE(admits(config, "ab/app"));
    CHECK_FALSE(admits(config_of({"maka.root=" + top.path_of("missing")}), "missing/app"));
    CHECK(fault_of([&] { admits(config_of({"maka.root=relative"}), "a"); }) == "bad-config");
    SUBCASE("the variable narrows the config") {
        const Variable roots("MAKA_ROOTS", "/nonexistent:" + top.path_of("a/inner"));
        CHECK(admits(config, "a/inner/app"));
        CHECK_FALSE(admits(config, "b/app"));
    }
    SUBCASE("the variable does not widen it") {
        const Variable roots("MAKA_ROOTS", "/");
        CHECK_FALSE(admits(config, "c/app"));
    }
    SUBCASE("set but empty allows nothing") {
        const Variable roots("MAKA_ROOTS", "");
        CHECK_FALSE(admits({}, "a/app"));
    }
}

TEST_CASE("policy: safe.directory names a repository in each way that git knows") {
    const Scratch scratch;
    scratch.write("app.git/HEAD", "");
    const std::string path = scratch.path_of("app.git");
    const auto trusts = [&](const std::string& value) {
        return admission::Policy(config_of({"safe.directory=" + value}), "origin")
            .trusts(platform::current_user() + 1, path);
    };
    CHECK(trusts(path));
    CHECK(trusts(":(optional)" + path));
    CHECK(trusts(scratch.path_of("*")));
    CHECK_FALSE(trusts(path + "/*"));
    CHECK_FALSE(trusts(":(optional)" + scratch.path_of("*")));
    CHECK_FALSE(trusts(":(optional)*"));
    CHECK_FALSE(trusts(":(novelty)" + path));
}

} // namespace maka::test
