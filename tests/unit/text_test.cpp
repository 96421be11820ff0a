// Text, quoting and ref names.
#include "support.h"

#include "git/base/quoting.h"
#include "git/refs/ref_name.h"
#include "git/repo/programs.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <fnmatch.h>

namespace maka::test {

TEST_CASE("text: a quoted name cannot break a line, drive a terminal or flood a log") {
    CHECK(quote("a\nb\x1b[0m\x7f") == R"('a\x0ab\x1b[0m\x7f')");
    CHECK(quote("größe") == "'größe'");
    const std::string shortened = quote("start" + std::string(100'000, 'x') + "end");
    CHECK(shortened.size() < 1000);
    CHECK(shortened.starts_with("'start"));
    CHECK(shortened.ends_with("end'"));
}

TEST_CASE("text: a shell reads a quoted word back unchanged") {
    Random random;
    std::string script = "printf '<%s>'";
    std::string expected;
    for (int round = 0; round < 200; ++round) {
        const std::string word = random.text({"'", "\"", "\\", "$x", "`", " ", "\n", "*", "!", "a"}, 8);
        script += " " + shell_quote(word);
        expected += "<" + word + ">";
    }
    CHECK(git::output_of({{"sh", "-c", script}, {}}) == expected);
}

TEST_CASE("text: splitting, trimming and numbers") {
    CHECK(split("a,,b,", ',') == std::vector<std::string_view>{"a", "", "b"});
    CHECK(split("", ',').empty());
    CHECK(trim(" \t a b\r\n") == "a b");
    CHECK(trim("  ").empty());
    CHECK(to_lower("Größe@AZ[") == "größe@az[");
    CHECK(parse_integer("-42") == -42);
    CHECK(parse_integer("ff", 16) == 255);
    for (const std::string_view text : {"", "1x", " 1", "1.0", "9223372036854775808"}) {
        CAPTURE(text);
        CHECK_FALSE(parse_integer(text));
    }
}

TEST_CASE("text: globs match as fnmatch does") {
    Random random;
    for (int round = 0; round < 20'000; ++round) {
        const std::string pattern = random.text({"a", "b", "/", "*"}, 5);
        const std::string text = random.text({"a", "b", "/"}, 6);
        INFO(pattern, " against ", text);
        REQUIRE(glob_matches(pattern, text) == (::fnmatch(pattern.c_str(), text.c_str(), 0) == 0));
    }
}

TEST_CASE("paths: a directory holds what is below it, not what starts like it") {
    CHECK(platform::is_within("/srv/git", "/srv/git"));
    CHECK(platform::is_within("/srv/git/a", "/srv/git"));
    CHECK(platform::is_within("/srv", "/"));
    CHECK_FALSE(platform::is_within("/srv/git-old", "/srv/git"));
    CHECK_FALSE(platform::is_within("/srv", "/srv/git"));
}

TEST_CASE("quoting: any bytes but NUL survive, whether Maka or git quotes them") {
    const BareRepository repository;
    Random random;
    for (int round = 0; round < 30; ++round) {
        std::string name = "\a\b\f\n\r\t\v\\\"" + random.bytes(random.below(40));
        std::erase_if(name, [](char byte) { return byte == '\0' || byte == '/'; });
        CHECK(git::c_unquote(git::c_quote(name)) == name);

        const std::string entry = concat("160000 commit ", std::string(40, '1'), "\t", git::c_quote(name));
        const std::string tree = repository.git({"mktree"}, entry + "\n");
        CHECK(repository.git({"ls-tree", "--name-only", "-z", tree}) == name + '\0');
        CHECK(git::c_unquote(repository.git({"ls-tree", "--name-only", tree})) == name);
    }
}

TEST_CASE("quoting: broken quoting is refused, and unquoted text stands for itself") {
    for (const std::string_view text :
         {R"(")", R"("a)", R"("a"b)", R"("\)", R"("\")", R"("\q")", R"("\12")", R"("\400")", R"("\000")"}) {
        CAPTURE(text);
        CHECK_FALSE(git::c_unquote(text));
    }
    CHECK(git::c_unquote(R"(a\n")") == R"(a\n")");
}

TEST_CASE("ref names: the verdict is that of git check-ref-format") {
    const BareRepository repository;
    Words names = {"",     "@",    "HEAD", "a/@", "a@{b", "a/b.lock", "a.lock/b",         "a/.b",   "a./b",
                   "a/b.", "a//b", "/a",   "a/",  "a..b", "a/-b",     "refs/heads/größe", "a.lock1"};
    for (int byte = 1; byte <= 128; ++byte) {
        names.push_back(std::string("a") + static_cast<char>(byte) + "b");
    }
    Random random;
    for (int round = 0; round < 300; ++round) {
        names.push_back(random.text({"a", "refs", "/", "/b", ".", ".lock", "@", "{", "\xff"}, 6));
    }
    for (const std::string& name : names) {
        INFO(quote(name));
        CHECK(git::is_valid_ref_name(name) ==
              repository.succeeds({"check-ref-format", "--allow-onelevel", name}));
    }
}

} // namespace maka::test
