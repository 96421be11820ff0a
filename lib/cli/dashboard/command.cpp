// The subcommand that shows a store in a browser. A thread scans now and then, and requests get what it last
// found.

#include "cli/store/command.h"
#include "cli/common/subcommands.h"
#include "cli/dashboard/report.h"
#include "cli/store/health_report.h"
#include "platform/base/file.h"
#include "platform/base/filesystem.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/durable.h"
#include "platform/fs/machine.h"
#include "platform/net/http_server.h"

#include <nlohmann/json.hpp>

namespace maka::cli {
namespace {

using platform::HttpDocument;
// The documents, by their paths.
using Site = std::map<std::string, std::shared_ptr<const HttpDocument>, std::less<>>;

class Scanner {
public:
    // `interval` is in seconds, and 0 for a page that no server stands behind.
    Scanner(admission::StorePlace place, git::Config config, std::int64_t interval)
        : place_(std::move(place)), config_(std::move(config)) {
        data_ = {{"store", place_.directory()},
                 {"version", version_text()},
                 {"interval", interval},
                 {"report", nullptr}};
    }

    // If the scan fails, the page says why, and keeps the last report.
    Site scan() {
        std::string metrics = metrics_without_catalog();
        try {
            store::Store store = store::open_store(place_, config_);
            const store::StoreHealth health = examine(store, std::nullopt);
            data_["report"] =
                dashboard_report(place_.directory(), store.settings(), health, activity_.look(store, health));
            data_["failure"] = nullptr;
            metrics = as_metrics(health);
        } catch (const Error& error) {
            note_failure(error);
        } catch (const std::exception& error) {
            note_failure(Error(Fault::internal, error.what()));
        }
        const std::int64_t now = platform::wall_time().seconds;
        data_["time"] = now;
        const std::string json = json_line(data_);
        const auto document = [](std::string type, std::string body) {
            return std::make_shared<const HttpDocument>(HttpDocument{std::move(type), std::move(body)});
        };
        return {{"/", document("text/html; charset=utf-8", dashboard_page(json))},
                {"/data.json", document("application/json", json)},
                {"/metrics", document("text/plain; version=0.0.4", metrics + scan_time_metric(now))}};
    }

private:
    void note_failure(const Error& error) {
        if (Json failure = dashboard_failure(place_.directory(), error); data_["failure"] != failure) {
            log::failure(error);
            data_["failure"] = std::move(failure);
        }
    }

    static constexpr std::size_t most_events = 12;

    admission::StorePlace place_;
    git::Config config_;
    store::Activity activity_{most_events};
    Json data_;
};

void write_page(const std::string& typed, std::string_view page) {
    if (typed == "-") {
        platform::standard_output().write(page);
        return;
    }
    const std::string path = platform::resolved_path(typed);
    if (const auto status = platform::status_of(path); status && status->kind != platform::FileKind::file) {
        throw Error(Fault::bad_request, concat(quote(typed), " is not a regular file"),
                    "name a file, or - for standard output");
    }
    // The file is for its owner alone, since whoever can read the file's directory need not be able to read
    // the store.
    platform::replace_file_durably(path, page, 0600);
}

platform::HttpServer::Guests scrapers_named(const Arguments& names) {
    platform::HttpServer::Guests guests;
    for (const std::string& name : names) {
        const std::optional<unsigned> user = platform::user_named(name);
        if (!user) {
            throw UsageError(concat("--metrics-user: this machine has no user ", quote(name)));
        }
        guests[*user] = "/metrics";
    }
    return guests;
}

void serve_site(const std::shared_ptr<Scanner>& scanner, std::uint16_t port, std::chrono::seconds interval,
                const platform::HttpServer::Guests& guests) {
    platform::Scheduler& scheduler = platform::system_scheduler();
    const auto site = std::make_shared<Site>();
    platform::HttpServer server(
        port,
        [&](std::string_view path) {
            std::shared_ptr<const HttpDocument> document;
            scheduler.update([&] {
                const auto found = site->find(path);
                document = found == site->end() ? nullptr : found->second;
            });
            return document;
        },
        guests);
    *site = scanner->scan();
    scheduler.start([&scheduler, scanner, site, interval] {
        while (true) {
            scheduler.sleep(interval);
            Site next = scanner->scan();
            scheduler.update([&] { site->swap(next); });
        }
    });
    print_line(Tone::good, "serving", concat("http://127.0.0.1:", server.port(), "/"));
    server.run();
}

} // namespace

int dashboard(const Arguments& arguments) {
    constexpr std::int64_t default_port = 7425;
    StoreCommand command(
        R"(usage: git maka dashboard <store> [--port <port>] [--interval <seconds>] [--metrics-user <user>]...
       git maka dashboard <store> --output <file>

Serves a read-only page on the store's health, and /metrics for Prometheus, on 127.0.0.1.
It answers only the user who starts it.)");
    command.option("port", "<port>", "the port (default 7425); 0 takes a free one")
        .option("interval", "<seconds>", "the pause between scans (default 15)")
        .option("metrics-user", "<user>", "let this user read /metrics, and nothing else")
        .option("output", "<file>", "only write the page, as one private file; - is standard output");
    if (!command.parse(arguments, 1, 1)) {
        return 0;
    }
    const auto output = command.value("output");
    if (output && (command.has("port") || command.has("interval") || command.has("metrics-user"))) {
        throw UsageError("--output serves nothing, so it takes no --port, --interval or --metrics-user");
    }
    const auto port = static_cast<std::uint16_t>(command.number("port", default_port, 0, UINT16_MAX));
    const std::int64_t interval = output ? 0 : command.number("interval", 15, 1, 86'400);
    const platform::HttpServer::Guests guests = scrapers_named(command.values("metrics-user"));
    // Bad config is the user's to hear of now, and no trouble of the store's.
    store::timeouts_in(command.config());
    const admission::StorePlace place = command.admit(admission::Action::read);
    store::require_descriptor(place);
    const auto scanner = std::make_shared<Scanner>(place, command.config(), interval);
    if (output) {
        write_page(*output, scanner->scan().at("/")->body);
    } else {
        serve_site(scanner, port, std::chrono::seconds(interval), guests);
    }
    return 0;
}

} // namespace maka::cli
