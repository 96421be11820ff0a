// Paths as text.
#include "support.h"

#include "platform/base/path.h"

namespace maka::test {

TEST_CASE("paths: a directory holds what is below it, not what starts like it") {
    CHECK(platform::is_within("/srv/git", "/srv/git"));
    CHECK(platform::is_within("/srv/git/a", "/srv/git"));
    CHECK(platform::is_within("/srv", "/"));
    CHECK_FALSE(platform::is_within("/srv/git-old", "/srv/git"));
    CHECK_FALSE(platform::is_within("/srv", "/srv/git"));
}

} // namespace maka::test
