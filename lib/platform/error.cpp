#include "platform/error.h"

#include "platform/filesystem.h"
#include "platform/text.h"

#include <utility>

namespace maka {

std::string_view name_of(Fault fault) {
    switch (fault) {
    case Fault::bad_config:
        return "bad-config";
    case Fault::bad_grant:
        return "bad-grant";
    case Fault::bad_request:
        return "bad-request";
    case Fault::bad_url:
        return "bad-url";
    case Fault::damaged_object:
        return "damaged-object";
    case Fault::damaged_ref:
        return "damaged-ref";
    case Fault::disk_full:
        return "disk-full";
    case Fault::git_failed:
        return "git-failed";
    case Fault::hash_mismatch:
        return "hash-mismatch";
    case Fault::internal:
        return "internal-error";
    case Fault::io_error:
        return "io-error";
    case Fault::missing_object:
        return "missing-object";
    case Fault::repository_replaced:
        return "repository-replaced";
    case Fault::unknown_format:
        return "unknown-format";
    }
    return "internal-error";
}

Error::Error(Fault fault, const std::string& message, std::string hint)
    : std::runtime_error(message), fault_(fault), hint_(std::move(hint)) {}

void fail(std::error_code cause, std::string_view action, std::string_view path) {
    const std::string message = concat("cannot ", action, " ", quote(path), ": ", cause.message());
    if (platform::is_out_of_space(cause)) {
        throw Error(Fault::disk_full, message, "free some space there, then run the command again");
    }
    throw Error(Fault::io_error, message);
}

} // namespace maka
