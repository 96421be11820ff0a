// The subcommands that say how a store is doing.

#include "cli/common/subcommands.h"
#include "cli/store/batch.h"
#include "cli/store/health_report.h"
#include "platform/base/file.h"
#include "platform/base/log.h"
#include "store/commit/catch_up.h"
#include "store/mend/verify.h"
#include "store/objects/integrity.h"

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
    command.flag("objects", "also check every object, with 'git fsck'").batch_flags(false);
    if (!command.parse(arguments, 1, 2)) {
        return 0;
    }
    Batch batch(command);
    int least_code = 0;
    // A check that could not run says nothing against the replicas, so they are reported as `status` finds
    // them.
    const auto verify_one = [&](store::Store& store, const std::string& name) {
        try {
            return store::verify(store, name, command.has("objects"));
        } catch (const Error& error) {
            if (!store::is_failure_to_check(error)) {
                throw;
            }
            log::failure(error);
            least_code = exit_failure;
            return store::verify(store, name, false);
        }
    };
    const int code = report_health(command, admission::Action::write, [&](store::Store& store) {
        const std::size_t total = select_records(store, command.repository()).size();
        std::size_t done = 0;
        batch.show_progress("Verifying", done, total);
        return examine(store, command.repository(), [&](const std::string& name, const store::Record&) {
            store::ReplicaStates states = verify_one(store, name);
            batch.show_progress("Verifying", std::min(++done, total), total);
            return states;
        });
    });
    return std::max(code, least_code);
}

} // namespace maka::cli
