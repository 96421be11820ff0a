#include "git/base/libgit2.h"

#include "platform/base/error.h"
#include "platform/base/text.h"

#include <git2/errors.h>
#include <git2/global.h>

namespace maka::git {

void start_libgit2() {
    static const int result = git_libgit2_init();
    if (result < 0) {
        throw Error(Fault::internal, concat("cannot start libgit2: ", libgit2_message()));
    }
}

std::string libgit2_message() {
    const git_error* error = git_error_last();
    return error != nullptr && error->message != nullptr ? error->message : "unknown cause";
}

} // namespace maka::git
