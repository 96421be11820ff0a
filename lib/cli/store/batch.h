// Puts work on many repositories into words: progress on standard error, and a line or a JSON item for each
// result.
#pragma once

#include "cli/common/output.h"
#include "cli/store/command.h"
#include "store/admin/job.h"

#include <nlohmann/json.hpp>

namespace maka::cli {

class Batch {
public:
    enum class IfIdle { say_so, stay_quiet };

    explicit Batch(const StoreCommand& command);
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;

    // The job to give to `store/admin`. This batch shows its events.
    [[nodiscard]] store::AdminJob& job() { return job_; }
    [[nodiscard]] bool is_dry_run() const { return job_.is_dry_run(); }
    [[nodiscard]] bool has_failure() const { return has_failure_; }

    void show_progress(store::Phase phase, std::size_t done, std::size_t total);
    // `fields` go into the JSON only.
    void report(const std::string& name, std::string_view action, const std::string& text,
                const Json& fields = Json::object());
    void report_failure(const std::string& name, const Error& error);

    // Prints the JSON, or says that there was nothing to do. Returns the exit code, and starts afresh.
    int finish(IfIdle if_idle = IfIdle::say_so);

private:
    struct EventWording;

    void clear_progress();

    store::AdminJob job_;
    OutputFormat format_;
    bool shows_progress_;
    std::size_t progress_width_ = 0;
    platform::Duration last_progress_ = {};
    Json results_ = Json::array();
    bool has_failure_ = false;
    std::size_t node_failures_ = 0;
};

} // namespace maka::cli
