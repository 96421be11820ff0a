// The subcommands that say how a store is doing.

#include "cli/common/subcommands.h"
#include "cli/store/batch.h"
#include "cli/store/health_report.h"
#include "platform/base/file.h"
#include "platform/base/log.h"
#include "store/admin/verify_store.h"

namespace maka::cli {
namespace {

int report_health(const StoreCommand& command, admission::Action action,
                  const std::function<store::StoreHealth(store::Store&)>& examine) {
    const admission::StorePlace place = command.admit(action);
    try {
        store::Store store = store::open_store(place, command.config());
        const store::StoreHealth health = examine(store);
        if (command.has("prometheus")) {
            platform::standard_output().write(as_metrics(health));
        } else if (command.has("json")) {
            print_json(as_json(store.settings(), health));
        } else {
            print_health(place.directory(), store.settings(), health);
        }
        return exit_code_of(health.health());
    } catch (const Error& error) {
        if (error.fault() != Fault::catalog_unreachable && error.fault() != Fault::catalog_stale &&
            error.fault() != Fault::catalog_moved) {
            throw;
        }
        log::failure(error);
        if (command.has("prometheus")) {
            platform::standard_output().write(metrics_without_catalog());
        }
        return exit_code_of(store::Health::no_quorum);
    }
}

} // namespace

int status(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka status <store> [<repo>] [--json | --prometheus]

Shows each node, and each replica's state and path. It changes nothing.
Exit code: 0 all current, 1 degraded, 3 some repository without quorum, or no catalog.)");
    command.flag("json", "print one JSON object")
        .flag("prometheus", "print metrics in Prometheus's text format");
    if (!command.parse(arguments, 1, 2)) {
        return 0;
    }
    if (command.has("json") && command.has("prometheus")) {
        throw UsageError("expected either --json or --prometheus");
    }
    return report_health(command, admission::Action::read,
                         [&](store::Store& store) { return examine(store, command.repository()); });
}

int verify(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka verify <store> [<repo>] [--objects]

Checks every replica's refs against its checksum, and marks those that fail as damaged. Exits as 'status' does.)");
    command.flag("objects", "also check every object, with 'git fsck'").batch_flags();
    if (!command.parse(arguments, 1, 2)) {
        return 0;
    }
    Batch batch(command);
    const auto depth = command.has("objects") ? store::VerifyDepth::objects : store::VerifyDepth::refs;
    const int code = report_health(command, admission::Action::write, [&](store::Store& store) {
        return verify_store(store, command.repository(), depth, batch.job());
    });
    return std::max(code, batch.has_failure() ? exit_failure : 0);
}

} // namespace maka::cli
