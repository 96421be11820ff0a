#include "cli/store/command.h"

#include "admission/gate.h"
#include "cli/common/workspace.h"
#include "git/refs/ref_name.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/machine.h"
#include "store/model/names.h"
#include "store/replica/reserve.h"

namespace maka::cli {

namespace po = boost::program_options;
using admission::Action;

namespace {

admission::Ticket admitted(const std::string& url, const admission::Operation& operation,
                           const git::Config& config) {
    const admission::Gate gate(admission::parse_address(url, config), admission::Policy(config, ""));
    admission::Verdict verdict = gate.look(operation);
    if (const admission::Refusal* refusal = verdict.findings.main_refusal()) {
        throw admission::Refused(*refusal);
    }
    return std::move(verdict.ticket.value());
}

} // namespace

StoreCommand& StoreCommand::flag(const char* name, const char* help) {
    line_.options.add_options()(name, help);
    return *this;
}

StoreCommand& StoreCommand::option(const char* name, const char* value_name, const char* help) {
    line_.options.add_options()(name, po::value<Arguments>()->value_name(value_name), help);
    return *this;
}

StoreCommand& StoreCommand::batch_flags() {
    return flag("json", "print one JSON object")
        .flag("progress", "show progress even if standard error is not a terminal");
}

StoreCommand& StoreCommand::dry_run_flag() {
    return flag("dry-run", "only say what would be done");
}

StoreCommand& StoreCommand::catalog_option() {
    return option("catalog", "<url>", "ssh://[user@]host[:port]/path, etcd://host:port,... or etcds://...");
}

StoreCommand& StoreCommand::tls_options() {
    return option("cacert", "<file>", "for etcds://: the certificates to trust, instead of the system's")
        .option("cert", "<file>", "for etcds://: this client's certificate")
        .option("key", "<file>", "for etcds://: the key of that certificate");
}

bool StoreCommand::parse(const Arguments& arguments, std::size_t fewest_operands, std::size_t most_operands) {
    auto values = line_.parse(arguments);
    if (!values) {
        return false;
    }
    if (operands().size() < fewest_operands || operands().size() > most_operands) {
        std::string_view usage = line_.synopsis;
        take_prefix(usage, "usage: ");
        throw UsageError(concat("expected: ", take_until(usage, '\n')));
    }
    values_ = std::move(*values);
    config_ = Workspace().config();
    return true;
}

Arguments StoreCommand::values(const char* name) const {
    return has(name) ? values_[name].as<Arguments>() : Arguments();
}

std::optional<std::string> StoreCommand::value(const char* name) const {
    return has(name) ? std::optional(values(name).back()) : std::nullopt;
}

std::int64_t StoreCommand::number(const char* name, std::int64_t fallback, std::int64_t least,
                                  std::int64_t most) const {
    const auto number = has(name) ? parse_integer(trim(values(name).back())) : fallback;
    if (!number || *number < least || *number > most) {
        throw UsageError(concat("--", name, " takes a whole number from ", least, " to ", most));
    }
    return *number;
}

std::optional<std::string> StoreCommand::repository() const {
    return operands().size() > 1 ? std::optional(store::repository_name(operands()[1])) : std::nullopt;
}

catalog::Location StoreCommand::catalog_location(const std::string& url) const {
    catalog::Location location{url.empty() ? "" : catalog::canonical_catalog_url(url)};
    for (const auto& [name, path] : {std::pair{"cacert", &location.ca_file},
                                     {"cert", &location.cert_file},
                                     {"key", &location.key_file}}) {
        if (has(name)) {
            if (!location.url.starts_with("etcds://")) {
                throw UsageError(concat("--", name, " is only for an etcds:// catalog"));
            }
            *path = platform::normal_path(values(name).back());
            check(platform::check_access(*path, platform::Access::read), "read", *path);
        }
    }
    return location;
}

admission::StorePlace StoreCommand::admit(Action action) const {
    admission::Operation operation{.extent = admission::Extent::store};
    if (action != Action::read) {
        operation.purpose = admission::Purpose::push;
        operation.refs = {{"", action}};
    }
    admission::StorePlace place =
        admitted(operands().front(), operation, config_).redeem_in_store(operation.purpose);
    platform::follow_sharing_of(place.directory());
    log::set_store_directory(place.directory());
    if (action != Action::read) {
        store::drop_ballast_if_full(place.directory());
    }
    return place;
}

admission::Ticket StoreCommand::admit_source(const char* option) const {
    return admitted(values(option).back(), {}, config_);
}

std::string branch_ref(std::string_view typed) {
    const std::string_view name = trim(typed);
    std::string ref = concat(name.starts_with("refs/") ? "" : "refs/heads/", name);
    if (!ref.starts_with("refs/heads/") || !git::is_valid_ref_name(ref) || name == "HEAD") {
        throw UsageError(concat(quote(typed), " cannot name a branch"));
    }
    return ref;
}

void warn_of_lagging_nodes(const store::LaggingNodes& lagging_nodes) {
    if (lagging_nodes) {
        log::warning(concat("a majority of the replicas has it, but not all (", *lagging_nodes,
                            "); see: git maka status <store>"));
    }
}

} // namespace maka::cli
