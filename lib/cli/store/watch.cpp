// The subcommand that repairs, verifies and packs a store again and again.

#include "store/admin/watch.h"
#include "cli/common/subcommands.h"
#include "cli/store/batch.h"

namespace maka::cli {

int watch(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka watch <store> [--once]

Scans the store again and again. It repairs what is behind or damaged, and verifies and packs a few
repositories each time, in rotation. Several may run at once.)");
    command.flag("once", "make one pass, as for cron; fail if anything is still wrong")
        .option("interval", "<seconds>", "the pause between passes (default 60)")
        .option("rate", "<n>", "the most repositories to repair or verify in a second (default 100)")
        .option("verify", "<n>", "how many repositories a pass verifies and packs (default 10)")
        .batch_flags();
    if (!command.parse(arguments, 1, 1)) {
        return 0;
    }
    const std::chrono::seconds interval(command.number("interval", 60, 1, 604'800));
    Batch batch(command);
    const auto admit = [&] { return command.admit(admission::Action::write); };
    const admission::StorePlace place = admit();
    store::require_descriptor(place);
    constexpr std::int64_t most = 1'000'000;
    const store::WatchOptions options{platform::Duration(std::chrono::seconds(1)) /
                                          command.number("rate", 100, 1, most),
                                      static_cast<std::size_t>(command.number("verify", 10, 0, most))};
    while (true) {
        try {
            watch_once(admit, command.config(), options, batch.job());
        } catch (const Error& error) {
            batch.report_failure(place.directory(), error);
        }
        if (const int code = batch.finish(Batch::IfIdle::stay_quiet); command.has("once")) {
            return code;
        }
        platform::system_clock().sleep(interval);
    }
}

} // namespace maka::cli
