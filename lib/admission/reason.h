// Why admission refuses. The names are public: scripts match on them.
#pragma once

#include <string>
#include <string_view>

namespace maka::admission {

enum class Layer { path, repository, operation };

enum class Reason {
    credential_in_url,
    path_too_long,
    path_missing,
    path_not_directory,
    path_unreadable,
    path_outside_roots,
    not_a_repository,
    head_invalid,
    objects_missing,
    unsafe_owner,
    not_granted,
    not_writable,
    packed_refs_locked,
    ref_locked,
    index_locked,
};

std::string_view name_of(Layer layer);
std::string_view name_of(Reason reason);

struct Refusal {
    Layer layer;
    Reason reason;
    // Says what is wrong, and where.
    std::string message;
    // The next step; never a way around a grant.
    std::string hint;
    // The lock file that is in the way, if the refusal is retryable.
    std::string lock_path = {};

    // Only a lock may be gone a moment later.
    [[nodiscard]] bool is_retryable() const { return reason >= Reason::packed_refs_locked; }
};

// `reason` is one of the `*_locked` ones.
Refusal locked_out(Reason reason, std::string_view lock_path, std::string_view git_dir);

void report(const Refusal& refusal);

// Ends a command that cannot go on without admission.
struct Refused : std::exception {
    explicit Refused(Refusal its_refusal) : refusal(std::move(its_refusal)) {}

    Refusal refusal;
};

} // namespace maka::admission
