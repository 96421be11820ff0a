// Fatal faults. A refusal is not one of these: admission returns refusals as values.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace maka {

enum class Fault {
    bad_config,
    bad_grant,
    bad_name,
    bad_request,
    bad_url,
    catalog_moved,
    catalog_stale,
    catalog_unreachable,
    damaged_object,
    damaged_ref,
    damaged_state,
    data_loss,
    disk_full,
    git_failed,
    hash_mismatch,
    internal,
    io_error,
    lease_lost,
    lease_timeout,
    missing_object,
    no_quorum,
    node_down,
    not_granted,
    outcome_unknown,
    repository_exists,
    repository_missing,
    repository_replaced,
    unknown_format,
    unsupported,
};

// The name that users see, such as "damaged-ref".
std::string_view name_of(Fault fault);
// Returns `internal` for an unknown name.
Fault fault_named(std::string_view name);

class Error : public std::runtime_error {
public:
    Error(Fault fault, const std::string& message, std::string hint = {});

    [[nodiscard]] Fault fault() const { return fault_; }
    [[nodiscard]] const std::string& hint() const { return hint_; }

private:
    Fault fault_;
    std::string hint_;
};

// Throws "cannot <action> '<path>': <cause>" as `disk_full` or `io_error`.
[[noreturn]] void fail(std::error_code cause, std::string_view action, std::string_view path);

inline void check(std::error_code result, std::string_view action, std::string_view path) {
    if (result) {
        fail(result, action, path);
    }
}

} // namespace maka
