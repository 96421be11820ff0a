#include "store/client/read.h"

#include "git/base/packet_line.h"
#include "git/repo/programs.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "platform/process/broken_pipe.h"
#include "store/commit/catch_up.h"
#include "store/model/names.h"
#include "store/objects/git_packing.h"
#include "store/objects/object_set.h"
#include "store/reads/read_service.h"
#include "transfer/objects/haves.h"
#include "transfer/objects/tag_index.h"

#include <utility>

namespace maka::store {
namespace {

using git::ObjectId;
using transfer::Direction;

// The nodes to read from, those that are likeliest to work first.
NodeNames sources_of(const ReplicaStates& states) {
    NodeNames sources = states.nodes_where(
        [](const Replica& replica) { return replica.is_usable() || replica.condition == Condition::ahead; });
    // The others were slow, or on other hosts and not asked. Whatever objects they give are checked.
    for (const std::string& member : states.record.state.members) {
        if (std::ranges::count(sources, member) == 0 && !states.record.damaged.contains(member)) {
            sources.push_back(member);
        }
    }
    return sources;
}

// A rotten size can make a reader ask for more memory than there is.
template <typename Read>
auto from_one_replica(const Read& read) {
    try {
        return read();
    } catch (const std::bad_alloc&) {
        throw Error(Fault::io_error, "there is not enough memory to read the replica's objects");
    }
}

// The error to show when every replica has failed.
Error with_advice(const Error& error, const std::string& name) {
    const bool is_damage = error.fault() == Fault::damaged_object || error.fault() == Fault::missing_object;
    return is_damage ? Error(error.fault(), error.what(), "check the replicas: " + verify_command(name))
                     : error;
}

void warn_of_failover(const std::string& node, const Error& error) {
    log::warning(concat("node ", quote(node), " failed, so another is tried: ", error.what()));
}

// The git that started this process. It asks again what a replica has failed to answer.
class CallingClient final : public ReadClient {
public:
    explicit CallingClient(git::Service service) : is_fetch_(service == git::Service::upload_pack) {
        request_ = is_fetch_ ? "" : git::read_until_flush(platform::standard_input(), unread_);
    }

    std::optional<std::string> next_request() override {
        if (std::exchange(is_asked_, true)) {
            request_.reset();
            has_sent_ = false;
            request_ = is_fetch_ ? git::read_until_flush(platform::standard_input(), unread_) : std::nullopt;
        }
        has_hung_up_ = !request_ || (is_fetch_ && request_ == git::flush_packet);
        return has_hung_up_ ? std::nullopt : request_;
    }

    [[nodiscard]] bool has_hung_up() const { return has_hung_up_; }

    void send(std::string_view bytes) override {
        has_sent_ = true;
        try {
            platform::standard_output().write(bytes);
        } catch (const Error&) {
            has_hung_up_ = true;
            throw;
        }
    }

    // Repeats the request for the next replica. False if part of an answer has gone out already.
    bool ask_again() {
        is_asked_ = false;
        return request_ && !has_sent_;
    }

private:
    bool is_fetch_;
    std::string unread_;
    std::optional<std::string> request_;
    bool is_asked_ = false;
    bool has_sent_ = false;
    bool has_hung_up_ = false;
};

// One fetch that began with a list.
struct ListedFetch {
    Store& store;
    const ReplicaStates& states;
    const git::Repository& local;
    const std::vector<ObjectId>& wanted;
    const transfer::FetchOptions& options;

    [[nodiscard]] transfer::Fetched from(const std::string& node, admission::Ticket ticket) const {
        const std::optional<git::Repository> replica = store.node(node)->open_here(states.name);
        if (replica && !reason_to_hand_over_fetch(*replica, &local, options)) {
            return from_repository(*replica, std::move(ticket));
        }
        if (!replica && !transfer::reason_to_hand_over_reading(local, Direction::fetch) &&
            options.git_arguments.empty()) {
            static_cast<void>(std::move(ticket).redeem_in_store(admission::Purpose::read));
            return from_source(objects_on(store, states.name, node));
        }
        const auto snapshot = replica ? std::make_unique<SnapshotRepository>(*replica, states.expect_refs())
                                      : copy_of_replica(store, states, node, wanted);
        transfer::Fetched fetched = from_repository(snapshot->repository(), std::move(ticket));
        expect_arrived(fetched);
        return fetched;
    }

    [[nodiscard]] transfer::Fetched from_repository(const git::Repository& source,
                                                    admission::Ticket ticket) const {
        return transfer::fetch(std::move(ticket).delegate(source), {source, states.expect_refs().snapshot()},
                               local, wanted, options);
    }

    [[nodiscard]] transfer::Fetched from_source(const ObjectSource& object_source) const {
        ObjectRequest request{wanted, RefTable(local.hash, "HEAD"), false, transfer::tips_of(local)};
        transfer::FetchInProcess fetch(local);
        const auto take_in = [&](log::MessageSink* progress_sink) {
            const std::shared_ptr<const ObjectSet> objects = object_source(request);
            fetch.take_in(objects->count(), progress_sink,
                          [&](git::IncomingObjects& incoming, transfer::Progress&) {
                              objects->copy_into(incoming, 0);
                          });
        };
        take_in(options.progress_sink());
        if (options.follow_tags) {
            transfer::TagIndex tags;
            states.expect_refs().snapshot().for_each([&](const git::RefView& ref) { tags.add(ref); });
            git::ObjectDatabase objects(local);
            request.also_held.insert(request.also_held.end(), wanted.begin(), wanted.end());
            request.wanted = tags.missing_from(objects);
            if (!request.wanted.empty()) {
                take_in(nullptr);
            }
        }
        return std::move(fetch).finish();
    }

    // From a damaged replica git may send one sound object in place of another, and `fetch-pack` succeed.
    void expect_arrived(const transfer::Fetched& fetched) const {
        if (fetched.is_connected) {
            return;
        }
        platform::Command walk = git::git_command(
            local, {"rev-list", "--objects", "--quiet", "--stdin", "--not", "--all", "--alternate-refs"});
        walk.input = revision_lines(wanted);
        const auto has_all_wanted = [&] {
            const std::vector<ObjectId> present = present_in(local, wanted);
            const git::IdSet arrived(present.begin(), present.end());
            return std::ranges::all_of(wanted, [&](const ObjectId& id) { return arrived.contains(id); });
        };
        // A partial clone fetches what else it lacks when it needs it.
        if (!(local.is_partial() ? has_all_wanted() : git::capture(walk).exit.succeeded())) {
            if (fetched.pack_lock) {
                platform::remove_file(*fetched.pack_lock);
            }
            throw Error(Fault::missing_object, "it did not send all the objects that were asked for");
        }
    }
};

} // namespace

std::optional<git::Repository> first_replica_here(Store& store, const ReplicaStates& states) {
    // A replica may have been moved away since it was looked at.
    std::optional<Error> failure;
    for (const Replica& replica : states.replicas) {
        try {
            if (replica.is_usable()) {
                return store.node(replica.node)->open_here(states.name);
            }
        } catch (const Error& error) {
            failure = error;
        }
    }
    throw failure.value_or(Error(Fault::node_down, "no replica is left to read from"));
}

std::unique_ptr<SnapshotRepository> copy_of_replica(Store& store, const ReplicaStates& states,
                                                    const std::string& node,
                                                    const std::vector<ObjectId>& more) {
    const RefTable& refs = states.expect_refs();
    ObjectRequest request{refs.tips(), RefTable(refs.hash(), refs.head())};
    request.wanted.insert(request.wanted.end(), more.begin(), more.end());
    auto copy = std::make_unique<SnapshotRepository>(refs);
    install_objects(*objects_on(store, states.name, node)(request), copy->repository());
    return copy;
}

std::shared_ptr<const git::Repository> objects_on_this_host(Store& store, const ReplicaStates& states) {
    if (std::optional<git::Repository> replica = first_replica_here(store, states)) {
        return std::make_shared<git::Repository>(std::move(*replica));
    }
    const std::shared_ptr<const SnapshotRepository> copy =
        copy_of_replica(store, states, std::ranges::find_if(states.replicas, &Replica::is_usable)->node);
    return {copy, &copy->repository()};
}

platform::Exit serve_from_replicas(Store& store, const ReplicaStates& states, git::Service service) {
    // This lets scratch files be removed if the client gives up half way.
    platform::survive_broken_pipes();
    CallingClient client(service);
    std::vector<std::pair<std::string, Error>> failures;
    for (const std::string& node : sources_of(states)) {
        try {
            from_one_replica(
                [&] { store.node(node)->serve(states.name, states.expect_refs(), service, client); });
        } catch (const Error& error) {
            if (!client.has_hung_up()) {
                if (!client.ask_again()) {
                    throw;
                }
                failures.emplace_back(node, error);
                continue;
            }
        }
        // Only now is it known that the request was not at fault.
        for (const auto& [failed, error] : failures) {
            warn_of_failover(failed, error);
        }
        return {};
    }
    const Error& first = failures.at(0).second;
    const bool is_from_git = first.fault() == Fault::git_failed;
    if (!is_from_git) {
        log::failure(with_advice(first, states.name));
    }
    client.send(git::packet_of(concat("ERR ", is_from_git ? first.what() : name_of(first.fault()))));
    return {1};
}

transfer::Fetched fetch_from_replicas(Store& store, const ReplicaStates& states,
                                      const transfer::Remote::Admit& admit, const git::Repository& local,
                                      const std::vector<ObjectId>& wanted,
                                      const transfer::FetchOptions& options) {
    const ListedFetch fetch{store, states, local, wanted, options};
    const NodeNames sources = sources_of(states);
    std::optional<Error> first_failure;
    for (std::size_t index = 0;; ++index) {
        admission::Ticket ticket = admit();
        try {
            return from_one_replica([&] { return fetch.from(sources.at(index), std::move(ticket)); });
        } catch (const Error& error) {
            if (error.fault() == Fault::disk_full) {
                throw;
            }
            // The last source is the least likely one, so its failure says least.
            first_failure = first_failure.value_or(error);
            if (index + 1 == sources.size()) {
                throw with_advice(*first_failure, states.name);
            }
            warn_of_failover(sources[index], error);
        }
    }
}

} // namespace maka::store
