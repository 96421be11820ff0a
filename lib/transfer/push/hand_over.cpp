#include "transfer/push/hand_over.h"

#include "git/base/quoting.h"
#include "git/refs/ref_name.h"
#include "git/repo/programs.h"
#include "git/repo/worktrees.h"
#include "platform/base/error.h"
#include "platform/base/text.h"
#include "transfer/fetch/ref_check.h"
#include "transfer/push/maintenance.h"
#include "transfer/push/ref_queue.h"
#include "transfer/push/send_pack_refs.h"
#include "transfer/route/directory_syncer.h"

#include <algorithm>
#include <array>
#include <span>

namespace maka::transfer {
namespace {

using receive::Outcome;
using receive::RefResult;
using Results = std::map<std::string, RefResult, std::less<>>;

std::string hex_or_empty(const git::RefValue& value) {
    return value ? value->hex() : "";
}

std::string lease_argument(const receive::Update& update) {
    return concat("--force-with-lease=", update.name, ":", hex_or_empty(update.from));
}

// Reftable needs no turn, since git reads the stack afresh under its lock.
bool needs_turn(const git::Repository& remote, const receive::PushOptions& options) {
    return remote.has_file_refs && !options.dry_run;
}

platform::Command send_pack_command(const git::Repository& remote, const git::RefSnapshot& listed,
                                    const receive::StagedPush& push, const admission::Backoff& backoff) {
    const receive::PushOptions& options = push.options();
    constexpr std::array signing_names = {"false", "if-asked", "true"};
    std::vector<std::string> arguments = {
        "send-pack",
        "--helper-status",
        "--stdin",
        "--thin",
        options.progress ? "--progress" : "--no-progress",
        concat("--signed=", signing_names.at(static_cast<std::size_t>(options.signing)))};
    // Never `--quiet`: `send-pack` takes any verbosity but zero for verbose.
    for (const auto& [is_set, argument] :
         {std::pair{push.is_atomic(), "--atomic"}, {options.dry_run, "--dry-run"}}) {
        if (is_set) {
            arguments.emplace_back(argument);
        }
    }
    for (const std::string& option : options.push_options) {
        arguments.push_back("--push-option=" + option);
    }
    git::Settings settings = backoff.settings_for_git(remote.config);
    if (must_stop_gc_of_receive_pack(remote.config)) {
        settings.emplace_back("receive.autogc", "false");
    }
    git::CustomService service = options.custom_service;
    if (!listed.unreadable().empty()) {
        service = service_beside(check_refs(remote).unreadable(), remote, Direction::push, service);
    }
    return git::client_command(push.objects().repository, arguments, remote, git::Service::receive_pack,
                               service, {std::move(settings), needs_turn(remote, options)});
}

// How many of the leading updates fit on the command line; at least one.
std::size_t batch_size(const platform::Command& command, std::span<const receive::Update> updates) {
    const std::size_t space = platform::argument_space(command.environment);
    std::size_t used = 0;
    for (const std::string& argument : command.arguments) {
        used += argument.size() + platform::argument_overhead;
    }
    std::size_t count = 0;
    while (count < updates.size() &&
           (used += lease_argument(updates[count]).size() + platform::argument_overhead) <= space) {
        ++count;
    }
    return std::max<std::size_t>(count, 1);
}

void read_status(std::string_view output, Results& results) {
    RefResult* last = nullptr;
    while (!output.empty()) {
        const std::string_view line = take_until(output, '\n');
        std::string_view rest = line;
        const std::string_view word = take_until(rest, ' ');
        const std::string ref(take_until(rest, ' '));
        if (last != nullptr && (word == "option" || results.contains(ref))) {
            last->reports.emplace_back(line);
        } else if (rest != "no match") {
            RefResult result{word == "ok" ? Outcome::ok : Outcome::declined,
                             git::c_unquote(rest).value_or(std::string(rest))};
            last = &results.insert_or_assign(ref, std::move(result)).first->second;
        }
    }
}

void send_batch(platform::Command command, std::span<const receive::Update> updates,
                const git::RefSnapshot& listed, const SendPackRefs* scratch_refs, Results& results,
                log::MessageSink& messages) {
    if (scratch_refs != nullptr) {
        scratch_refs->apply_to(command);
    } else {
        std::string refspecs;
        for (const receive::Update& update : updates) {
            command.arguments.push_back(lease_argument(update));
            refspecs += concat(hex_or_empty(update.to), ":",
                               exact_destination(update, listed).value_or(update.name), "\n");
        }
        command.input = std::move(refspecs);
    }
    // `send-pack` fails whenever a ref does, so its lines decide; a ref that has none has failed.
    std::string output;
    const platform::OutputSink relay = [&](std::string_view piece) { messages.relay(piece); };
    const platform::Exit exit = platform::run(
        command, [&](std::string_view piece) { output += piece; },
        messages.is_standard_error() ? nullptr : relay);
    read_status(std::string_view(output).substr(0, output.rfind('\n') + 1), results);
    if (exit.signal != 0) {
        messages.failure(name_of(Fault::git_failed), concat("'git send-pack' died of signal ", exit.signal),
                         "the remote may have taken the push all the same; push again to find out");
    }
}

void sync_what_changed(DirectorySyncer& syncer, const git::Repository& remote, const Results& results) {
    const std::string prefix = git::namespace_prefix();
    const git::SymbolicRefs symbolic_refs(remote);
    for (const auto& [ref, result] : results) {
        if (result.is_ok()) {
            syncer.add_ref(symbolic_refs.final_name(prefix + ref));
        }
        for (std::string_view report : result.reports) {
            if (take_prefix(report, "option refname ") && git::is_valid_full_ref_name(report)) {
                syncer.add_ref(concat(prefix, report));
            }
        }
    }
    syncer.sync_changes();
}

} // namespace

void run_send_pack(const git::Repository& remote, const git::RefSnapshot& listed, receive::StagedPush& push,
                   const admission::Backoff& backoff) {
    const receive::PushOptions& options = push.options();
    const std::vector<receive::Update> updates = push.pending();
    platform::Command command = send_pack_command(remote, listed, push, backoff);
    if (const std::size_t fitting = batch_size(command, updates);
        push.is_atomic() && fitting < updates.size()) {
        push.messages().failure("too-many-refs",
                                concat("git's own programs must carry out this push, and can take only ",
                                       fitting, " of its ", updates.size(), " refs at once"),
                                "push without --atomic, or fewer refs at a time");
        push.settle(updates[fitting].name, RefResult::failed_with("too-many-refs"));
        return;
    }

    const auto announced = remote.has_file_refs
                               ? std::nullopt
                               : std::optional(admission::announce_reftable_writer(remote.layout));
    DirectorySyncer syncer(remote);
    Results results;
    for (std::span<const receive::Update> rest = updates; !rest.empty();) {
        std::span<const receive::Update> batch = rest.first(batch_size(command, rest));
        rest = rest.subspan(batch.size());
        std::optional<RefQueueTurn> turn;
        if (needs_turn(remote, options)) {
            batch = turn.emplace(remote, RefWriter::git, batch, push, backoff).updates();
            command.held_file = &turn->file();
        }
        if (!batch.empty()) {
            const auto scratch_refs =
                SendPackRefs::make(remote, listed, push.objects().repository, batch, options);
            send_batch(command, batch, listed, scratch_refs.get(), results, push.messages());
        }
    }
    if (!options.dry_run &&
        std::ranges::any_of(results, [](const auto& entry) { return entry.second.is_ok(); })) {
        sync_what_changed(syncer, remote, results);
        if (platform::SyncBatch syncs; listed.empty()) {
            add_skeleton(remote.layout, syncs);
            syncs.flush();
        }
    }

    bool hook_declined = false;
    for (const receive::Update& update : updates) {
        if (const auto found = results.find(update.name); found != results.end()) {
            RefResult& result = found->second;
            // "up to date" means that someone else has just pushed the same value.
            if (result.message == "stale info" || result.message == "up to date") {
                result = RefResult::of(Outcome::moved);
            }
            // These words are part of git's protocol, and are never translated.
            hook_declined = hook_declined || result.message.ends_with("hook declined") ||
                            result.message.ends_with("proc-receive hook");
            push.settle(update.name, std::move(result));
        }
    }
    if (hook_declined) {
        push.messages().hint(
            "the remote's hooks see only a few of your environment variables; maka.passEnv names more");
    }
}

} // namespace maka::transfer
