// One run of a command over many repositories: whether it may write, and where its events go.
#pragma once

#include "store/admin/events.h"
#include "store/commit/store.h"

namespace maka::store {

enum class RunMode { apply, dry_run };

class AdminJob {
public:
    // `on_event` is called on the thread that does the work, as each thing happens.
    AdminJob(RunMode mode, std::function<void(const AdminEvent&)> on_event)
        : mode_(mode), on_event_(std::move(on_event)) {}

    [[nodiscard]] RunMode mode() const { return mode_; }
    [[nodiscard]] bool is_dry_run() const { return mode_ == RunMode::dry_run; }
    // Whether `fail` has been called.
    [[nodiscard]] bool has_failure() const { return has_failure_; }

    void report(const AdminEvent& what) const { on_event_(what); }
    void fail(const std::string& subject, const Error& error);

    // Calls `work` for each name, and reports the progress. An `Error` fails only that name, unless the
    // catalog is unreachable or has moved: then no other could succeed, so it is thrown on.
    void for_each(Phase phase, const std::vector<std::string>& names,
                  const std::function<void(const std::string&)>& work);

private:
    RunMode mode_;
    std::function<void(const AdminEvent&)> on_event_;
    bool has_failure_ = false;
};

// The repositories for a job: `only`, or else all that are not gone. If there are several, this also turns on
// `Store::rest_failed_nodes`, so that a dead node is not waited for again for each.
std::vector<std::string> repository_names(Store& store, const std::optional<std::string>& only);

} // namespace maka::store
