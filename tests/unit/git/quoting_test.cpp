// Git's C-style quoting.
#include "support.h"

#include "git/base/quoting.h"
#include "platform/base/text.h"

namespace maka::test {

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

} // namespace maka::test
