// The subcommand at the far end of ssh.

#include "admission/policy.h"
#include "cli/common/subcommands.h"
#include "cli/store/command.h"
#include "store/remote/node_service.h"
#include "wire/service.h"

namespace maka::cli {

int serve(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka serve [--root <directory>]... [--allow <grants>]

The far end of ssh:// nodes and catalogs; Maka starts it by itself. As a forced command in
authorized_keys, its options are a boundary for that key.)");
    command.option("root", "<directory>", "serve only the nodes and catalogs below it")
        .option("allow", "<grants>", "such as read,write:refs/heads/ci/*; this also bars repair and recover");
    if (!command.parse(arguments, 0, 0)) {
        return 0;
    }
    if (command.values("allow").size() > 1) {
        throw UsageError("--allow takes one comma list");
    }
    store::serve_host(wire::standard_streams(), {admission::Policy(command.config(), ""),
                                                 command.values("root"), command.value("allow")});
    return 0;
}

} // namespace maka::cli
