#include "store/remote/remote_node.h"

#include "store/remote/node_calls.h"
#include "store/remote/object_stream.h"
#include "store/remote/read_relay.h"

namespace maka::store {
namespace {

using wire::Connection;
using wire::Wire;

class RemoteNode final : public Node, public NodeAdmin {
public:
    RemoteNode(std::shared_ptr<Connection> connection, calls::NodeAddress address,
               std::weak_ptr<platform::TemporaryDirectory> scratch)
        : connection_(std::move(connection)), address_(std::move(address)), scratch_(std::move(scratch)) {}

    [[nodiscard]] bool is_on_this_host() const override { return false; }
    NodeAdmin& admin() override { return *this; }

    std::vector<std::string> repositories() override { return send({}, calls::repositories()); }

    ReplicaView inspect(const std::string& name, Detail detail) override {
        return send(name, calls::inspect(detail));
    }

    std::optional<std::string> check_objects(const std::string& name) override {
        return wire::unless_empty(send(name, calls::check_objects()));
    }

    std::shared_ptr<const ObjectSet> collect(const std::string& name, const ObjectRequest& request) override {
        std::shared_ptr<ReceivedObjects> objects;
        const auto take_objects = [&](Wire& wire, bool has_objects) {
            if (has_objects) {
                objects =
                    std::make_shared<ReceivedObjects>(request.held.hash(), Recipient::client, scratch());
                objects->receive(wire);
            }
        };
        send(name,
             calls::collect(request.wanted, request.held, request.only_if_small, request.also_held,
                            request.scope),
             {.receive = take_objects});
        return objects;
    }

    std::optional<git::Repository> open_here(const std::string& /*name*/) override { return std::nullopt; }

    void serve(const std::string& name, const RefTable& refs, git::Service service,
               ReadClient& client) override {
        std::optional<Error> failure;
        send(name, calls::serve(std::string(name_of(service)), refs),
             {.receive = [&](Wire& wire, const Json&) { failure = relay_reads(wire, client); }});
        if (failure) {
            throw Error(*failure);
        }
    }

    Receipt receive(const std::string& name, const Destination& destination,
                    const ObjectSet& objects) override {
        const ObjectSender sender(objects, destination.hash, Recipient::host, scratch());
        return send(name, calls::receive(destination), {.send = [&](Wire& wire) { sender.send(wire); }});
    }

    Reply prepare(const std::string& name, const Proposal& proposal) override {
        return send(name, calls::prepare(proposal));
    }

    std::optional<State> apply(const std::string& name, const std::string& transaction) override {
        return send(name, calls::apply(transaction));
    }

    Reply restore(const std::string& name, const RestoreRequest& request) override {
        return send(name, calls::restore(request.token, request.fingerprint, request.state, request.refs,
                                         request.is_rebuild, request.author, request.kind));
    }

    Reply fence(const std::string& name, const Token& token) override {
        return send(name, calls::fence(token));
    }

    NodeFacts describe() override { return send({}, calls::describe()); }
    void write_stamp(const Stamp& stamp) override { send({}, calls::write_stamp(stamp)); }
    void post_notice(const CatalogNotice& notice) override { send({}, calls::post_notice(notice)); }
    std::vector<std::string> tidy(const std::string& name) override { return send(name, calls::tidy()); }

    std::vector<JournalEntry> journal(const std::string& name, std::size_t most) override {
        return send(name, calls::journal(most));
    }

    void extend_journal(const std::string& name, const Destination& copy,
                        const std::vector<JournalEntry>& entries) override {
        send(name, calls::extend_journal(copy, entries));
    }

    std::vector<git::ObjectId> find_complete(const std::string& name, const Destination& copy,
                                             const std::vector<git::ObjectId>& ids,
                                             const RefTable& trusted) override {
        return send(name, calls::find_complete(copy, ids, trusted));
    }

    void abandon(const std::string& name, const Destination& copy) override {
        send(name, calls::abandon(copy));
    }

    Compacted compact(const std::string& name, const Compaction& how) override {
        return send(name, calls::compact(how));
    }

    void lend(const std::string& lender, const std::string& name, const Destination& copy) override {
        send(name, calls::lend(lender, copy));
    }

    Reply discard(const std::string& name, const Token& token, const Token& newest) override {
        return send(name, calls::discard(token, newest));
    }

private:
    [[nodiscard]] std::optional<std::string> scratch() const {
        const auto directory = scratch_.lock();
        return directory ? std::optional(directory->path()) : std::nullopt;
    }

    template <typename Result>
    Result send(const std::string& repository, wire::Request<Result> request,
                const typename wire::Request<Result>::Attachments& attachments = {}) {
        request.fields[calls::address_field] = address_;
        request.fields[calls::repository_field] = repository;
        return std::move(request).send(*connection_, attachments);
    }

    std::shared_ptr<Connection> connection_;
    calls::NodeAddress address_;
    std::weak_ptr<platform::TemporaryDirectory> scratch_;
};

} // namespace

std::shared_ptr<Node> open_remote_node(std::shared_ptr<Connection> connection, const std::string& path,
                                       const std::string& store, const std::string& identity,
                                       platform::Duration longest_lock_wait,
                                       std::weak_ptr<platform::TemporaryDirectory> scratch) {
    return std::make_shared<RemoteNode>(std::move(connection),
                                        calls::NodeAddress{path, store, identity, longest_lock_wait.count()},
                                        std::move(scratch));
}

} // namespace maka::store
