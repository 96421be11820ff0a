// Config is read as git reads it.
#include "support.h"

#include "git/repo/config_files.h"
#include "git/repo/config_syntax.h"
#include "git/repo/programs.h"
#include "platform/base/text.h"

namespace maka::test {
namespace {

// In the form of `git config --list --show-scope -z`.
std::string listing_of(const git::Config& config) {
    const std::string end(1, '\0');
    std::string text;
    for (const git::ConfigEntry& entry : config.entries()) {
        text += concat(name_of(entry.scope), end, entry.key, entry.value ? "\n" + *entry.value : "", end);
    }
    return printable(text);
}

void expect_config_as_git_reads_it(const BareRepository& repository) {
    CHECK(listing_of(git::read_client_config(git::Layout::of(repository.path()))) ==
          printable(repository.git({"config", "--list", "--show-scope", "-z"})));
}

// Nothing if git fails.
std::optional<std::string> answer_of_git(const BareRepository& repository, const Words& arguments) {
    platform::Command command = repository.command(arguments);
    command.captures_errors = true;
    git::Captured captured = git::capture(command);
    return captured.exit.succeeded() ? std::optional(std::move(captured.output)) : std::nullopt;
}

// Mostly well formed, so that what follows an odd place is still read.
std::string random_config(Random& random) {
    const Words headers = {"[a]",         "[Maka]",           "[a.B]",
                           "[a \"B.c\"]", "[a.b \"C\"]",      "[a\t\"\"]",
                           "[a-1] [b]",   R"([a "\"\\\x]"])", "[a \"#;\"]"};
    const Words names = {"k", "Key-2", "\tallow ", "  k\t"};
    const Words words = {"x",    "größe",  " ",   "  ",   "=",       "[b]",      "#",       ";",
                         "'",    "\"\"",   "\\n", "\\\\", "\\\"",    "\\t\\b",   "\" ; \"", "\\\n",
                         "\\\n", "\\\r\n", "\v",  "\f",   "\"\t#\"", "\"\\\n\"", "\xA0"};
    const Words ends = {"\n", "\n", "\r\n", "\n\n", " \t\n", "\n\t# c \\\n", "\n;\"\n"};
    const Words strays = {"\"", "\\", "\r", "\t", "\n",           " ",   "[", "]",
                          ".",  "_",  "1",  "#",  "\xEF\xBB\xBF", {'\0'}};
    const auto any = [&](const Words& choices) { return choices[random.below(choices.size())]; };

    std::string text = random.below(8) == 0 ? "\xEF\xBB\xBF" : "";
    for (std::size_t sections = 1 + random.below(3); sections > 0; --sections) {
        text += any(headers);
        text += random.below(4) == 0 ? "" : any(ends);
        for (std::size_t entries = random.below(4); entries > 0; --entries) {
            text += any(names);
            text += random.below(6) == 0 ? "" : "=" + random.text(words, 5);
            text += any(ends);
        }
    }
    if (random.below(3) == 0) {
        const std::string stray = any(strays);
        text.insert(random.below(text.size()), stray);
    }
    return random.below(5) == 0 ? text.substr(0, random.below(text.size())) : text;
}

} // namespace

TEST_CASE("config: files give the entries that git config lists") {
    const BareRepository repository;
    const std::string start = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n";
    repository.write("more", "[maka]\n\tallow = read\n");
    for (const std::string_view text : {
             "[Maka]\n\tLockTimeout = 5\n\tflag\n\tempty =\n",
             "[maka \"Team.One\"]\n\tpath = /srv/git\n[maka.Old]\n\tpath = /old\n",
             "[maka]\n\troot = /a\n[other]\n\tx = 1\n[maka]\n\troot = /b\n",
             "[maka]\n\tallow = read # why\n\tallow = \"read;#\" ; why\n",
             "[maka]\n\tallow = read,\\\nwrite\n\ttext = \"  a\\tb\\n\\\"c\\\\ \"\n",
             "[maka]\r\n\tallow = read\r\n",
             "[maka] allow = read\n[maka]\n\troot=/no/newline",
             "[maka \"a\\\"b\\\\c\"]\n\tpath = größe\n",
             "[include]\n\tpath = more\n[maka]\n\tallow = write\n",
             "[includeIf \"gitdir:/\"]\n\tpath = more\n",
         }) {
        CAPTURE(text);
        repository.write("config", concat(start, text));
        expect_config_as_git_reads_it(repository);
    }
}

TEST_CASE("config: the command line's settings are read as git reads them") {
    const BareRepository repository;
    const Variable count("GIT_CONFIG_COUNT", "1");
    const Variable key("GIT_CONFIG_KEY_0", "Maka.Team.Path");
    const Variable value("GIT_CONFIG_VALUE_0", "/srv/git");
    for (const char* text : {"'Maka.Allow'='read' 'maka.flag'= 'maka.empty'=''", R"('a.b'='it'\''s'\!'')",
                             "'maka.allow=old form'"}) {
        const Variable parameters("GIT_CONFIG_PARAMETERS", text);
        expect_config_as_git_reads_it(repository);
    }
}

TEST_CASE("config: numbers and truth values mean what they do to git") {
    const BareRepository repository;
    const auto as_git_reads = [&](const std::string& type, const std::string& setting) {
        return repository.git({"-c", setting, "config", "--type=" + type, "a.b"});
    };
    for (const char* setting : {"a.b=0", "a.b=-7", "a.b=3k", "a.b=2M", "a.b=5g", "a.b=0x10", "a.b=010"}) {
        CHECK(concat(config_of({setting}).integer("A.B").value()) == as_git_reads("int", setting));
    }
    for (const char* setting :
         {"a.b=", "a.b=Yes", "a.b=ON", "a.b=off", "a.b=no", "a.b=0", "a.b=2", "a.b=1k"}) {
        CHECK(config_of({setting}).boolean("a.b") == (as_git_reads("bool", setting) == "true"));
    }
    const git::Config config = config_of({"a.b=1", "a.b=soon"});
    CHECK(config.text("a.b") == "soon");
    CHECK(fault_of([&] { (void)config.integer("a.b"); }) == "bad-config");
    CHECK(fault_of([&] { (void)config.boolean("a.b"); }) == "bad-config");
    CHECK_FALSE(config.integer("a.unset"));
}

TEST_CASE("config: a generated file is read as git reads it, or left to git") {
    const BareRepository repository;
    Random random;
    constexpr int rounds = 1000;
    int read_in_process = 0;
    for (int round = 0; round < rounds; ++round) {
        const std::string text = random_config(random);
        CAPTURE(printable(text));
        repository.write("config", text);
        const auto listing = answer_of_git(repository, {"config", "--list", "--show-scope", "-z"});
        const bool is_plain = git::parse_config(text, git::Scope::local).has_value();
        read_in_process += is_plain ? 1 : 0;
        REQUIRE((listing || !is_plain));
        if (listing) {
            REQUIRE(listing_of(git::read_client_config(git::Layout::of(repository.path()))) ==
                    printable(*listing));
        }
    }
    CHECK(read_in_process > rounds / 2);
    CHECK(read_in_process < rounds);
}

TEST_CASE("config: generated parameters are read as git reads them, or left to git") {
    const BareRepository repository;
    Random random;
    int read_in_process = 0;
    for (int round = 0; round < 2000; ++round) {
        const std::string text =
            random.text({"'a.B'=", "'A.B c.d'='x'", "'a..b'=", "'a.1'=", "'a'=", "'a_.b'=", "'a.b=c'", "''",
                         "'x'\\''y'", " ", " ", "x"},
                        4);
        if (const auto entries = git::parse_config_parameters(text); entries && !text.empty()) {
            CAPTURE(text);
            ++read_in_process;
            const Variable parameters("GIT_CONFIG_PARAMETERS", text);
            const auto listing = answer_of_git(repository, {"config", "--list", "--show-scope", "-z"});
            REQUIRE(printable(listing.value_or("")).ends_with(listing_of(git::Config(*entries))));
        }
    }
    CHECK(read_in_process > 50);
}

TEST_CASE("config: a generated number or truth value is one exactly if git takes it") {
    const BareRepository repository;
    Random random;
    for (int round = 0; round < 250; ++round) {
        const std::string value = random.text({"0", "0", "1", "2", "8", "0x", "f", "k", "M", "g", "-", "+",
                                               " ", "\t", "On", "false", "2147483647", "9223372036854775807"},
                                              3);
        CAPTURE(value);
        const auto as_git_reads = [&](const std::string& type) {
            return answer_of_git(repository, {"-c", "a.b=" + value, "config", "--type=" + type, "a.b"})
                .value_or("");
        };
        const auto number = git::parse_number(value);
        CHECK((number ? concat(*number, "\n") : "") == as_git_reads("int"));
        const auto truth = git::parse_boolean(value);
        CHECK((!truth ? "" : *truth ? "true\n" : "false\n") == as_git_reads("bool"));
    }
}

} // namespace maka::test
