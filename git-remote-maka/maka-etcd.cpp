#include "catalog/backends/etcd.h"
#include "catalog/backends/remote_catalog.h"
#include "cli/program/command_line.h"
#include "wire/service.h"

namespace {

using namespace maka;

constexpr const char* synopsis = R"(usage: maka-etcd <url> <ca file> <certificate file> <key file>

Speaks to the etcd cluster that holds a store's catalog. Maka starts it by itself.)";

int bridge(const cli::Arguments& arguments) {
    if (arguments.size() != 4) {
        if (cli::CommandLine{synopsis}.parse(arguments)) {
            throw cli::UsageError("expected a URL and three paths, which may be empty");
        }
        return 0;
    }
    const auto etcd = catalog::open_etcd({arguments[0], arguments[1], arguments[2], arguments[3]});
    wire::run_service(wire::standard_streams(),
                      [&](const nlohmann::json& request, wire::Wire&) { return catalog_job(etcd, request); });
    return 0;
}

} // namespace

int main(int count, char** arguments) {
    cli::run_program(count, arguments, bridge);
}
