// Small string functions.
#include "support.h"

#include "git/repo/programs.h"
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

} // namespace maka::test
