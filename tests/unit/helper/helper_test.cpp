// The options and batches that git sends to the helper.
#include "support.h"

#include "helper/requests.h"

namespace maka::test {
namespace {

constexpr git::HashAlgorithm id_hash = git::HashAlgorithm::sha1;
const std::string some_id(40, 'a');

helper::Options options_of(const Words& lines) {
    helper::Options options;
    for (const std::string& line : lines) {
        REQUIRE_MESSAGE(options.set(line) == "ok", line);
    }
    return options;
}

} // namespace

TEST_CASE("options: an unknown one is unsupported, and a bad value is an error that changes nothing") {
    helper::Options options =
        options_of({"atomic true", "object-format", "object-format true", "from-promisor 1"});
    CHECK(options.set("colour true") == "unsupported");
    for (const std::string_view line : {"atomic maybe", "atomic", "depth -1", "depth many",
                                        "pushcert sometimes", "cas no-colon", "push-option \"open"}) {
        CAPTURE(line);
        CHECK(options.set(line).starts_with("error "));
    }
    CHECK(options.is_on("atomic"));
    CHECK(options.for_push().push_options.empty());
}

TEST_CASE("options: shallow and partial requests become arguments of git") {
    CHECK(options_of({"depth 3", "deepen-relative true", "filter blob:none"}).for_fetch().git_arguments ==
          Words{"--depth=3", "--deepen-relative", "--filter=blob:none"});
    CHECK(options_of({"deepen-not v1", "deepen-not v2"}).for_fetch().git_arguments ==
          Words{"--shallow-exclude=v1", "--shallow-exclude=v2"});
    CHECK(options_of({"depth 3", "depth 0"}).for_fetch().git_arguments.empty());
}

TEST_CASE("options: push options are unquoted, and last for one batch as leases do") {
    helper::Options options = options_of({"verbosity 0", "pushcert if-asked", "push-option a b",
                                          R"(push-option "tab\there")", "cas refs/heads/main:" + some_id});
    CHECK(options.for_push().push_options == Words{"a b", "tab\there"});
    CHECK(options.for_push().signing == receive::Signing::if_asked);
    CHECK(options.leases().at("refs/heads/main") == some_id);

    options.forget_push_batch();
    CHECK(options.for_push().push_options.empty());
    CHECK(options.leases().empty());
    CHECK(options.for_fetch().quiet);
}

TEST_CASE("requests: a fetch line is an id and a name") {
    CHECK(helper::parse_fetches({some_id + " HEAD"}, id_hash) == std::vector{sha1(some_id)});
    for (const std::string& line : Words{"", some_id, some_id + " a..b", "abc HEAD",
                                         std::string(40, 'g') + " HEAD", std::string(64, 'a') + " HEAD"}) {
        CAPTURE(line);
        CHECK(fault_of([&] { helper::parse_fetches({line}, id_hash); }) == "bad-request");
    }
}

TEST_CASE("requests: a push line splits at its last colon, and takes its lease") {
    const helper::Options options =
        options_of({"cas refs/heads/b:" + some_id, "cas refs/heads/c:" + std::string(40, '0')});
    const auto requests = helper::parse_pushes(
        {"+HEAD:file:refs/tags/a", ":refs/heads/b", "HEAD~2:refs/heads/c"}, options, id_hash);
    REQUIRE(requests.size() == 3);
    CHECK(requests[0].source == "HEAD:file");
    CHECK(requests[0].ref == "refs/tags/a");
    CHECK(requests[0].force);
    CHECK_FALSE(requests[0].lease);
    CHECK(requests[1].source.empty());
    CHECK_FALSE(requests[1].force);
    CHECK(requests[1].lease.value() == sha1(some_id));
    CHECK_FALSE(requests[2].lease.value()); // The ref is expected to be absent.
}

TEST_CASE("requests: a malformed push batch is an error") {
    const helper::Options options = options_of({"cas refs/heads/leased:abc"});
    for (const Words& batch : std::vector<Words>{{"refs/heads/a"},
                                                 {"HEAD:"},
                                                 {"HEAD:refs/heads/../a"},
                                                 {"HEAD:refs/heads/leased"},
                                                 {"HEAD:refs/heads/a", ":refs/heads/a"}}) {
        CAPTURE(batch.front());
        CHECK(fault_of([&] { helper::parse_pushes(batch, options, id_hash); }) == "bad-request");
    }
}

} // namespace maka::test
