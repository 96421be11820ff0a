#include "cli/store/batch.h"

#include "platform/base/file.h"
#include "platform/base/log.h"
#include "platform/base/text.h"

namespace maka::cli {
namespace {

// One dead node would otherwise fill the log with a line for each of its repositories.
constexpr std::size_t most_node_failures_shown = 5;

std::string_view title_of(store::Phase phase) {
    using enum store::Phase;
    switch (phase) {
    case backing_up:
        return "Backing up";
    case finishing:
        return "Finishing";
    case moving:
        return "Moving";
    case packing:
        return "Packing";
    case purging:
        return "Purging";
    case recovering:
        return "Recovering";
    case repairing:
        return "Repairing";
    case restoring:
        return "Restoring";
    case verifying:
        return "Verifying";
    case watching:
        return "Watching";
    }
    return "";
}

} // namespace

namespace event = store::event;

struct Batch::EventWording {
    Batch& batch;

    void operator()(const event::Progress& step) const {
        batch.show_progress(step.phase, step.done, step.total);
    }

    void operator()(const event::Aborted& /*aborted*/) const { batch.clear_progress(); }

    void operator()(const event::Failed& failed) const { batch.report_failure(failed.subject, failed.error); }

    void operator()(const event::CheckFailed& failed) const {
        batch.has_failure_ = true;
        log::failure(failed.error);
    }

    void operator()(const event::Verified& verified) const {
        if (verified.damaged_replicas > 0) {
            batch.report(verified.repository, "verified",
                         concat(verified.damaged_replicas, " replica(s) damaged"));
        } else if (batch.format_ == OutputFormat::json) {
            // As text, good news would have cron send mail after every pass of a watcher.
            batch.report(verified.repository, "verified", "");
        }
    }

    void operator()(const event::Repaired& repaired) const {
        batch.report(repaired.repository, "repaired", "on " + joined(repaired.nodes),
                     {{"nodes", repaired.nodes}});
    }

    void operator()(const event::LogRepaired& repaired) const {
        batch.report(repaired.repository, "repaired", "the log on " + joined(repaired.nodes),
                     {{"nodes", repaired.nodes}});
    }

    void operator()(const event::Packed& packed) const {
        const auto& [name, node, how, result] = packed;
        batch.report(
            name, how.prune_after ? "pruned" : "packed",
            concat("on ", node, ", ", result.loose_objects, " loose object(s) and ", result.packs,
                   " pack(s), ",
                   how.prune_after ? concat(result.expired_entries, " expired journal entries, ") : "",
                   readable_size(result.bytes_before),
                   batch.is_dry_run() ? "" : " -> " + readable_size(result.bytes_after)),
            {{"node", node},
             {"loose_objects", result.loose_objects},
             {"packs", result.packs},
             {"expired_entries", result.expired_entries},
             {"bytes_before", result.bytes_before},
             {"bytes_after", result.bytes_after}});
    }

    void operator()(const event::LeftoversCleared& cleared) const {
        batch.report(cleared.repository, "cleared", "what a rename or removal left");
    }

    void operator()(const event::OldCopyCleared& cleared) const {
        batch.report(cleared.repository, "cleared", "the old copy on " + cleared.node,
                     {{"node", cleared.node}});
    }

    void operator()(const event::Moved& moved) const {
        const auto& [joining, leaving] = moved.move;
        batch.report(moved.repository, "moved",
                     concat("from ", leaving.empty() ? "nowhere" : joined(leaving),
                            joining.empty() ? "" : " to ", joined(joining)),
                     {{"from", leaving}, {"to", joining}});
    }

    void operator()(const event::Restamped& stamped) const {
        batch.report(stamped.node, "stamped", "its stamp was damaged");
    }

    void operator()(const event::DiskReplaced& replaced) const {
        batch.report(replaced.node, "replaced", concat("a blank disk is mounted at ", replaced.location));
    }
};

Batch::Batch(const StoreCommand& command)
    : job_(command.has("dry-run") ? store::RunMode::dry_run : store::RunMode::apply,
           [this](const store::AdminEvent& what) { std::visit(EventWording{*this}, what); }),
      format_(command.has("json") ? OutputFormat::json : OutputFormat::text),
      shows_progress_(command.has("progress") || platform::is_terminal(platform::standard_error())) {}

void Batch::show_progress(store::Phase phase, std::size_t done, std::size_t total) {
    const platform::Duration now = platform::system_clock().now();
    if (!shows_progress_ || total == 0 ||
        (done < total && progress_width_ > 0 && now - last_progress_ < std::chrono::milliseconds(100))) {
        return;
    }
    last_progress_ = now;
    const std::string line = concat(title_of(phase), ": ", done * 100 / total, "% (", done, "/", total, ")");
    platform::write_standard_error(line + (done < total ? "\r" : ", done.\n"));
    progress_width_ = done < total ? line.size() : 0;
}

void Batch::clear_progress() {
    if (progress_width_ > 0) {
        platform::write_standard_error(std::string(std::exchange(progress_width_, 0), ' ') + "\r");
    }
}

void Batch::report(const std::string& name, std::string_view action, const std::string& text,
                   const Json& fields) {
    Json item = {{"repository", name}, {"action", action}, {"message", text}};
    item.update(fields);
    results_.push_back(std::move(item));
    if (format_ == OutputFormat::text) {
        clear_progress();
        print_line(is_dry_run() ? Tone::warning : Tone::good, action,
                   concat(name, text.empty() ? "" : ": ", text, is_dry_run() ? " (dry run)" : ""));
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

int Batch::finish(IfIdle if_idle) {
    if (const std::size_t count = std::exchange(node_failures_, 0); count > most_node_failures_shown) {
        log::failure(name_of(Fault::node_down),
                     concat(count - most_node_failures_shown, " more failure(s) of this kind"),
                     "--json lists them all");
    }
    if (format_ == OutputFormat::json) {
        print_json({{"ok", !has_failure_}, {"dry_run", is_dry_run()}, {"results", results_}});
    } else if (results_.empty() && if_idle == IfIdle::say_so) {
        print_line("nothing to do");
    }
    results_.clear();
    return std::exchange(has_failure_, false) ? exit_failure : 0;
}

} // namespace maka::cli
