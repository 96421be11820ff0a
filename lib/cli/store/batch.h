// Work on many repositories: progress on standard error, a line or a JSON item for each result, and going on
// after one has failed.
#pragma once

#include "cli/common/output.h"
#include "cli/store/command.h"

#include <nlohmann/json.hpp>

namespace maka::cli {

class Batch {
public:
    explicit Batch(const StoreCommand& command);

    [[nodiscard]] bool is_dry_run() const { return is_dry_run_; }
    [[nodiscard]] bool has_failure() const { return has_failure_; }

    // Calls `work` for each name. What it throws is reported as that name's result.
    void for_each(std::string_view title, const std::vector<std::string>& names,
                  const std::function<void(const std::string&)>& work);
    void show_progress(std::string_view title, std::size_t done, std::size_t total);

    // `fields` go into the JSON only.
    void report(const std::string& name, std::string_view action, const std::string& text,
                const Json& fields = Json::object());
    void report_failure(const std::string& name, const Error& error);

    // Prints the JSON, or says that there was nothing to do. Returns the exit code, and starts afresh.
    int finish(bool mentions_idleness = true);

private:
    void clear_progress();

    bool wants_json_;
    bool is_dry_run_;
    bool shows_progress_;
    std::size_t progress_width_ = 0;
    platform::Duration last_progress_ = {};
    Json results_ = Json::array();
    bool has_failure_ = false;
    std::size_t node_failures_ = 0;
};

// Those of `only`, or else of all that are not gone.
std::vector<std::string> repository_names(store::Store& store, const std::optional<std::string>& only);

} // namespace maka::cli
