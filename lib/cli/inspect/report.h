// What `maka-inspect` finds for one URL, and how it is shown.
#pragma once

#include "admission/findings.h"
#include "admission/grants.h"
#include "cli/common/output.h"
#include "store/health/health.h"

#include <optional>
#include <string>
#include <vector>

namespace maka::cli {

// EX_TEMPFAIL of <sysexits.h>.
constexpr int exit_try_again = 75;

struct Inspection {
    admission::Action action;
    std::vector<std::string> refs;
    std::string url = {};
    std::string git_dir = {};
    admission::Findings findings = {};
    // The route and its reason are set only if the operation is admitted.
    std::string route = {};
    std::string route_reason = {};
    // These are set only for a repository in a store.
    std::optional<store::RepositoryHealth> replicas = std::nullopt;
    catalog::Settings settings = {};
    // What would stop the operation there, beyond admission.
    std::optional<Error> obstacle = std::nullopt;

    [[nodiscard]] int exit_code() const;
};

void print_text(const Inspection& inspection);
Json as_json(const Inspection& inspection);

} // namespace maka::cli
