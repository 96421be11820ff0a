#include "cli/store/batch.h"

#include "platform/base/file.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "store/health/health.h"

namespace maka::cli {
namespace {

// One dead node would otherwise fill the log with a line for each of its repositories.
constexpr std::size_t most_node_failures_shown = 5;

} // namespace

Batch::Batch(const StoreCommand& command)
    : wants_json_(command.has("json")), is_dry_run_(command.has("dry-run")),
      shows_progress_(command.has("progress") || platform::is_terminal(platform::standard_error())) {}

void Batch::show_progress(std::string_view title, std::size_t done, std::size_t total) {
    const platform::Duration now = platform::system_clock().now();
    if (!shows_progress_ || total == 0 ||
        (done < total && progress_width_ > 0 && now - last_progress_ < std::chrono::milliseconds(100))) {
        return;
    }
    last_progress_ = now;
    const std::string line = concat(title, ": ", done * 100 / total, "% (", done, "/", total, ")");
    platform::write_standard_error(line + (done < total ? "\r" : ", done.\n"));
    progress_width_ = done < total ? line.size() : 0;
}

void Batch::clear_progress() {
    if (progress_width_ > 0) {
        platform::write_standard_error(std::string(std::exchange(progress_width_, 0), ' ') + "\r");
    }
}

void Batch::for_each(std::string_view title, const std::vector<std::string>& names,
                     const std::function<void(const std::string&)>& work) {
    for (std::size_t index = 0; index < names.size(); ++index) {
        show_progress(title, index, names.size());
        try {
            work(names[index]);
        } catch (const Error& error) {
            if (error.fault() == Fault::catalog_unreachable || error.fault() == Fault::catalog_moved) {
                clear_progress();
                throw;
            }
            report_failure(names[index], error);
        }
    }
    show_progress(title, names.size(), names.size());
}

void Batch::report(const std::string& name, std::string_view action, const std::string& text,
                   const Json& fields) {
    Json item = {{"repository", name}, {"action", action}, {"message", text}};
    item.update(fields);
    results_.push_back(std::move(item));
    if (!wants_json_) {
        clear_progress();
        print_line(is_dry_run_ ? Tone::warning : Tone::good, action,
                   concat(name, text.empty() ? "" : ": ", text, is_dry_run_ ? " (dry run)" : ""));
    }
}

void Batch::report_failure(const std::string& name, const Error& error) {
    has_failure_ = true;
    results_.push_back({{"repository", name},
                        {"action", "failed"},
                        {"message", error.what()},
                        {"reason", name_of(error.fault())},
                        {"hint", log::with_store_directory(error.hint())}});
    if (error.fault() != Fault::node_down || ++node_failures_ <= most_node_failures_shown) {
        clear_progress();
        log::failure(name_of(error.fault()), concat(name, ": ", error.what()), error.hint());
    }
}

int Batch::finish(bool mentions_idleness) {
    if (const std::size_t count = std::exchange(node_failures_, 0); count > most_node_failures_shown) {
        log::failure(name_of(Fault::node_down),
                     concat(count - most_node_failures_shown, " more failure(s) of this kind"),
                     "--json lists them all");
    }
    if (wants_json_) {
        print_json({{"ok", !has_failure_}, {"dry_run", is_dry_run_}, {"results", results_}});
    } else if (results_.empty() && mentions_idleness) {
        print_line("nothing to do");
    }
    results_.clear();
    return std::exchange(has_failure_, false) ? exit_failure : 0;
}

std::vector<std::string> repository_names(store::Store& store, const std::optional<std::string>& only) {
    std::vector<std::string> names;
    for (const auto& [name, record] : select_records(store, only)) {
        names.push_back(name);
    }
    if (names.size() > 1) {
        store.rest_failed_nodes();
    }
    return names;
}

} // namespace maka::cli
