// What the dashboard shows, as the JSON that its script reads, and the page around that.
#pragma once

#include "cli/common/output.h"
#include "store/health/activity.h"

namespace maka::cli {

// The nodes, repositories, problems and events. `directory` is the store's, for the commands.
Json dashboard_report(const std::string& directory, const catalog::Settings& settings,
                      const store::StoreHealth& health, const store::Activity::Recent& recent);

// The problem to show when the store cannot be examined at all.
Json dashboard_failure(const std::string& directory, const Error& error);

// The whole page as one HTML file, with its style, its script and `json` inside.
std::string dashboard_page(std::string_view json);

} // namespace maka::cli
