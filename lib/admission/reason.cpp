#include "admission/reason.h"

#include "platform/base/log.h"
#include "platform/base/text.h"

#include <array>

namespace maka::admission {

std::string_view name_of(Layer layer) {
    constexpr std::array names = {"path", "repository", "operation"};
    return names.at(static_cast<std::size_t>(layer));
}

std::string_view name_of(Reason reason) {
    constexpr std::array names = {"credential-in-url",  "path-too-long",   "path-missing",
                                  "path-not-directory", "path-unreadable", "path-outside-roots",
                                  "not-a-repository",   "head-invalid",    "objects-missing",
                                  "unsafe-owner",       "not-granted",     "not-writable",
                                  "packed-refs-locked", "ref-locked",      "index-locked"};
    static_assert(names.size() == static_cast<std::size_t>(Reason::index_locked) + 1);
    return names.at(static_cast<std::size_t>(reason));
}

Refusal locked_out(Reason reason, std::string_view lock_path, std::string_view git_dir) {
    return {Layer::operation, reason, concat(quote(lock_path), " exists"),
            concat("try again; if it stays, see who may own it with: git maka unlock ", shell_quote(git_dir)),
            std::string(lock_path)};
}

void report(const Refusal& refusal) {
    log::failure(name_of(refusal.reason), refusal.message, refusal.hint);
}

} // namespace maka::admission
