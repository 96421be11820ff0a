// A store's health as text, as JSON, and for Prometheus.
#pragma once

#include "cli/common/output.h"
#include "store/commit/event_log.h"
#include "store/health/health.h"

namespace maka::cli {

// 0 if all is current, 1 if something is degraded, 3 if some repository has no quorum.
int exit_code_of(store::Health health);

std::string recovery_command(const std::string& directory);
std::string replacement_command(const std::string& directory, const std::string& node);
// The command that mends a replica, if it needs one.
std::optional<std::string> remedy_for(const std::string& directory, const store::RepositoryHealth& repository,
                                      const store::Replica& replica);

// Each replica's state and path, and the lease's holder.
void print_repository(const catalog::Settings& settings, const store::RepositoryHealth& repository);
void print_health(const std::string& directory, const catalog::Settings& settings,
                  const store::StoreHealth& health);

Json as_json(const store::Event& event);
Json as_json(const store::NodeHealth& node);
Json as_json(const catalog::Settings& settings, const store::RepositoryHealth& repository);
Json as_json(const catalog::Settings& settings, const store::StoreHealth& health);

std::string as_metrics(const store::StoreHealth& health);
std::string metrics_without_catalog();
std::string scan_time_metric(std::int64_t seconds);

} // namespace maka::cli
