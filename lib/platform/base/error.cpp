#include "platform/base/error.h"

#include "platform/base/filesystem.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>
#include <utility>

namespace maka {
namespace {

constexpr std::array<std::string_view, static_cast<std::size_t>(Fault::unsupported) + 1> fault_names = {
    "bad-config",
    "bad-grant",
    "bad-name",
    "bad-request",
    "bad-url",
    "catalog-moved",
    "catalog-stale",
    "catalog-unreachable",
    "damaged-object",
    "damaged-ref",
    "damaged-state",
    "data-loss",
    "disk-full",
    "git-failed",
    "hash-mismatch",
    "internal-error",
    "io-error",
    "lease-lost",
    "lease-timeout",
    "missing-object",
    "no-quorum",
    "node-down",
    "not-granted",
    "outcome-unknown",
    "repository-exists",
    "repository-missing",
    "repository-replaced",
    "unknown-format",
    "unsupported"};
static_assert(fault_names.back() == "unsupported");

} // namespace

std::string_view name_of(Fault fault) {
    return fault_names.at(static_cast<std::size_t>(fault));
}

Fault fault_named(std::string_view name) {
    const auto index = std::ranges::find(fault_names, name) - fault_names.begin();
    return index < std::ssize(fault_names) ? static_cast<Fault>(index) : Fault::internal;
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
