// What the subcommands for stores share: operands, admission, and the options for nodes and catalogs.
#pragma once

#include "admission/grants.h"
#include "cli/program/command_line.h"
#include "store/admin/create.h"
#include "store/client/open.h"

namespace maka::cli {

class StoreCommand {
public:
    explicit StoreCommand(std::string synopsis) : line_{std::move(synopsis)} {}

    StoreCommand& flag(const char* name, const char* help);
    // An option may be repeated; `value` gives the last.
    StoreCommand& option(const char* name, const char* value_name, const char* help);
    // Adds `--json` and `--progress`, which `Batch` reads, as it does `--dry-run`.
    StoreCommand& batch_flags();
    StoreCommand& dry_run_flag();
    StoreCommand& catalog_option();
    // Adds `--cacert`, `--cert` and `--key`, which `catalog_location` reads.
    StoreCommand& tls_options();

    // Call this after adding the options, and before anything below. Returns whether the command is to go on,
    // which it is not once `-h` has been answered. The first operand is the store.
    bool parse(const Arguments& arguments, std::size_t fewest_operands, std::size_t most_operands);

    [[nodiscard]] bool has(const char* name) const { return values_.count(name) > 0; }
    [[nodiscard]] Arguments values(const char* name) const;
    [[nodiscard]] std::optional<std::string> value(const char* name) const;
    // Throws `UsageError` outside the bounds.
    [[nodiscard]] std::int64_t number(const char* name, std::int64_t fallback, std::int64_t least,
                                      std::int64_t most) const;

    [[nodiscard]] const Arguments& operands() const { return line_.operands; }
    // The second operand, if there is one.
    [[nodiscard]] std::optional<std::string> repository() const;
    [[nodiscard]] const git::Config& config() const { return config_; }
    [[nodiscard]] catalog::Location catalog_location(const std::string& url) const;

    // Admits the action, as the helper would, on the store that is or is to be at the first operand: a path,
    // or a URL as for git.
    [[nodiscard]] admission::StorePlace admit(admission::Action action) const;
    // Admits reading the plain repository that this option names.
    admission::Ticket admit_source(const char* option) const;
    [[nodiscard]] store::Store open(admission::Action action) const {
        return store::open_store(admit(action), config_);
    }

private:
    CommandLine line_;
    boost::program_options::variables_map values_;
    git::Config config_;
};

// The full ref for what was typed: a branch's name, or its full ref. Throws `UsageError`.
std::string branch_ref(std::string_view typed);

void warn_of_lagging_nodes(const store::LaggingNodes& lagging_nodes);

} // namespace maka::cli
