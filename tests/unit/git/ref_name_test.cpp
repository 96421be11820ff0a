// Which names a ref may have.
#include "support.h"

#include "git/refs/ref_name.h"
#include "platform/base/text.h"

namespace maka::test {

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
