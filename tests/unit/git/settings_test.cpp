// The table of settings.
#include "support.h"

#include "git/repo/settings.h"

namespace maka::test {

TEST_CASE("settings: a key finds its row in any case, and with any subsection") {
    CHECK(setting::find_key("MAKA.hardlinks") == &setting::hard_links);
    CHECK(setting::find_key("maka.My.Team.path") == &setting::alias_path);
    CHECK(setting::find_key("remote.origin.makaallow") == &setting::remote_allow);
    CHECK(setting::find_key("maka.path") == nullptr);
    CHECK(setting::find_key("protocol.maka.allow") == nullptr);
}

TEST_CASE("settings: a timeout has its default, or a value within its bounds") {
    const auto read = [](const std::string& value) {
        return setting::node_grace.read(config_of({"maka.nodeGrace=" + value}));
    };
    CHECK(setting::node_grace.read({}) == std::chrono::seconds(1));
    CHECK(read("100") == std::chrono::milliseconds(100));
    CHECK(read("86400000") == std::chrono::hours(24));
    for (const char* value : {"-1", "99", "86400001", "soon"}) {
        CAPTURE(value);
        CHECK(fault_of([&] { read(value); }) == name_of(Fault::bad_config));
    }
}

} // namespace maka::test
