#include "transfer/fetch/hand_over.h"

#include "git/refs/ref_reader.h"
#include "git/repo/programs.h"
#include "platform/base/text.h"
#include "transfer/route/directory_syncer.h"

namespace maka::transfer {
namespace {

// A list has every ref, while `upload-pack` sends only those that the client asks about.
constexpr std::size_t very_many_refs = 6000;

// Older gits look for a helper's new pack only when they miss a tip, and so would follow no tag.
bool would_lose_tags(const git::Repository& local, const FetchOptions& options) {
    return options.may_deepen && local.is_incomplete() && git::git_is_older_than(2, 44);
}

} // namespace

bool needs_connection(const git::Repository& remote, const Reader& reader, const FetchOptions& options) {
    return reader.local == nullptr || reader.local->hash != remote.hash || remote.is_incomplete() ||
           options.custom_service || reader.local->config.integer("protocol.version").value_or(2) != 2 ||
           would_lose_tags(*reader.local, options);
}

HandOverReason reason_to_connect(const git::Repository& remote, const Reader& reader,
                                 const FetchOptions& options) {
    HandOverReason reason = reason_to_hand_over_fetch(remote, reader.local, options);
    if (reader.must_keep_clone_lock && !reader.may_be_cloning) {
        return needs_connection(remote, reader, options) ? reason : std::nullopt;
    }
    if (reason) {
        return reason;
    }
    git::RefReader refs(remote.layout, remote.hash);
    if (reader.may_be_cloning) {
        // A list cannot say which branch an unborn HEAD is on.
        return refs.resolve("HEAD").id ? HandOverReason() : "the remote's HEAD is unborn";
    }
    const bool is_first_fetch = reader.local != nullptr && reader.local->has_no_refs();
    return !is_first_fetch && !forced_route() && refs.has_about(very_many_refs)
               ? "the remote has very many refs"
               : HandOverReason();
}

platform::Exit serve(admission::Ticket ticket, git::Service service, const git::CustomService& custom_service,
                     const git::Config& client_config) {
    const git::Repository remote = std::move(ticket).redeem(admission::Purpose::read);
    platform::Command command = git::service_command(remote, service, custom_service);
    command.input.reset();
    const std::int64_t version = client_config.integer("protocol.version").value_or(2);
    if (service == git::Service::upload_pack && version > 0) {
        command.environment["GIT_PROTOCOL"] = concat("version=", version);
    }
    return platform::run(command);
}

Fetched run_fetch_pack(const git::Repository& remote, const git::Repository& local,
                       const std::vector<git::ObjectId>& wanted, const FetchOptions& options) {
    std::vector<std::string> arguments = {"fetch-pack", "--stdin", "--lock-pack", "--thin"};
    arguments.insert(arguments.end(), options.git_arguments.begin(), options.git_arguments.end());
    for (const auto& [is_set, argument] :
         {std::pair{options.follow_tags, "--include-tag"},
          {options.check_connectivity, "--check-self-contained-and-connected"},
          {options.cloning, "--cloning"},
          {options.quiet || !options.progress, "--quiet"},
          {!options.progress, "--no-progress"}}) {
        if (is_set) {
            arguments.emplace_back(argument);
        }
    }
    platform::Command command =
        git::client_command(local, arguments, remote, git::Service::upload_pack, options.custom_service);
    git::sync_everything(command.environment);
    // Before 2.44, git sees that it now has a tag's target only if that came in a pack.
    if (options.follow_tags) {
        git::add_config(command.environment, "fetch.unpackLimit", "1");
        git::add_config(command.environment, "transfer.unpackLimit", "1"); // It wins in older gits.
    }
    std::string input;
    for (const git::ObjectId& id : wanted) {
        input += concat(id.hex(), "\n");
    }
    command.input = std::move(input);

    const DirectorySyncer syncer(local);
    Fetched fetched;
    git::for_each_output_line(command, [&](std::string_view line) {
        if (take_prefix(line, "lock ")) {
            fetched.pack_lock = std::string(line);
        } else if (line == "connectivity-ok") {
            fetched.is_connected = true;
        }
    });
    syncer.sync_changes();
    return fetched;
}

} // namespace maka::transfer
