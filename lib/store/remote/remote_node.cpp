#include "store/remote/remote_node.h"

#include "store/model/json.h"
#include "store/remote/object_stream.h"
#include "store/remote/read_relay.h"

namespace maka::store {
namespace {

using wire::Connection;
using wire::Wire;

class RemoteNode final : public Node, public NodeAdmin {
public:
    RemoteNode(std::shared_ptr<Connection> connection, Json place,
               std::weak_ptr<platform::TemporaryDirectory> scratch)
        : connection_(std::move(connection)), place_(std::move(place)), scratch_(std::move(scratch)) {}

    [[nodiscard]] bool is_on_this_host() const override { return false; }
    NodeAdmin& admin() override { return *this; }

    std::vector<std::string> repositories() override {
        return call<std::vector<std::string>>("repositories", {}, {});
    }

    ReplicaView inspect(const std::string& name, Detail detail) override {
        return call<ReplicaView>("inspect", name, {{"detail", detail}});
    }

    std::string check_objects(const std::string& name) override {
        return call<std::string>("check", name, {});
    }

    std::shared_ptr<const ObjectSet> collect(const std::string& name, const ObjectRequest& order) override {
        std::shared_ptr<ReceivedObjects> stream;
        const auto take_objects = [&](Wire& wire, const Json& has_objects) {
            if (has_objects.get<bool>()) {
                stream = std::make_shared<ReceivedObjects>(order.held.hash(), Recipient::client, scratch());
                stream->receive(wire);
            }
        };
        exchange("collect", name,
                 {{"wanted", order.wanted},
                  {"held", order.held},
                  {"only_if_small", order.only_if_small},
                  {"also_held", order.also_held},
                  {"scope", order.scope}},
                 {.receive = take_objects});
        return stream;
    }

    Receipt receive(const std::string& name, const Destination& destination,
                    const ObjectSet& object_set) override {
        const ObjectSender stream(object_set, destination.hash, Recipient::host, scratch());
        Receipt receipt;
        exchange(
            "receive", name, {{"copy", destination}},
            {[&](Wire& wire) { stream.send(wire); }, [&](Wire&, const Json& sent) { sent.get_to(receipt); }});
        return receipt;
    }

    Reply prepare(const std::string& name, const Proposal& proposal) override {
        return call<Reply>("prepare", name, {{"proposal", proposal}});
    }

    std::optional<State> apply(const std::string& name, const std::string& transaction) override {
        return call<std::optional<State>>("apply", name, {{"transaction", transaction}});
    }

    Reply restore(const std::string& name, const RestoreRequest& to) override {
        return call<Reply>("restore", name,
                           {{"token", to.token},
                            {"fingerprint", to.fingerprint},
                            {"state", to.state},
                            {"refs", to.refs},
                            {"is_rebuild", to.is_rebuild},
                            {"author", to.author},
                            {"kind", to.kind}});
    }

    Reply fence(const std::string& name, const Token& token) override {
        return call<Reply>("fence", name, {{"token", token}});
    }

    NodeFacts describe() override { return call<NodeFacts>("describe", {}, {}); }

    void write_stamp(const Stamp& stamp) override { exchange("stamp", {}, {{"stamp", stamp}}, {}); }

    void post_notice(const CatalogNotice& notice) override {
        exchange("notice", {}, {{"notice", notice}}, {});
    }

    std::vector<std::string> tidy(const std::string& name) override {
        return call<std::vector<std::string>>("tidy", name, {});
    }

    std::vector<JournalEntry> journal(const std::string& name, std::size_t most) override {
        return call<std::vector<JournalEntry>>("journal", name, {{"most", most}});
    }

    void extend_journal(const std::string& name, const Destination& copy,
                        const std::vector<JournalEntry>& entries) override {
        exchange("extend-journal", name, {{"copy", copy}, {"entries", entries}}, {});
    }

    std::vector<git::ObjectId> find_complete(const std::string& name, const Destination& copy,
                                             const std::vector<git::ObjectId>& ids,
                                             const RefTable& trusted) override {
        return call<std::vector<git::ObjectId>>("find-complete", name,
                                                {{"copy", copy}, {"ids", ids}, {"trusted", trusted}});
    }

    void abandon(const std::string& name, const Destination& copy) override {
        exchange("abandon", name, {{"copy", copy}}, {});
    }

    Compacted compact(const std::string& name, const Compaction& how) override {
        return call<Compacted>("compact", name, {{"how", how}});
    }

    void lend(const std::string& lender, const std::string& name, const Destination& copy) override {
        exchange("lend", name, {{"lender", lender}, {"copy", copy}}, {});
    }

    Reply discard(const std::string& name, const Token& token, const Token& newest) override {
        return call<Reply>("discard", name, {{"token", token}, {"newest", newest}});
    }

    std::optional<git::Repository> open_here(const std::string& /*name*/) override { return std::nullopt; }

    void serve(const std::string& name, const RefTable& refs, const std::string& service,
               ReadClient& client) override {
        std::optional<Error> failure;
        exchange("serve", name, {{"refs", refs}, {"service", service}},
                 {.receive = [&](Wire& wire, const Json&) { failure = relay_reads(wire, client); }});
        if (failure) {
            throw Error(*failure);
        }
    }

private:
    [[nodiscard]] std::string scratch() const {
        const auto directory = scratch_.lock();
        return directory ? directory->path() : "";
    }

    Json exchange(std::string_view call, const std::string& name, Json request,
                  const Connection::Attachments& attachments) {
        request["call"] = call;
        request["node"] = place_;
        request["name"] = name;
        return connection_->call(std::move(request), attachments);
    }

    template <typename Result>
    Result call(std::string_view call, const std::string& name, Json&& request) {
        Result result{};
        exchange(call, name, std::move(request),
                 {.receive = [&](Wire&, const Json& sent) { sent.get_to(result); }});
        return result;
    }

    std::shared_ptr<Connection> connection_;
    Json place_;
    std::weak_ptr<platform::TemporaryDirectory> scratch_;
};

} // namespace

std::shared_ptr<Node> open_remote_node(std::shared_ptr<Connection> connection, const std::string& path,
                                       const std::string& store, const std::string& identity,
                                       platform::Duration longest_lock_wait,
                                       std::weak_ptr<platform::TemporaryDirectory> scratch) {
    return std::make_shared<RemoteNode>(
        std::move(connection),
        Json{{"path", path}, {"store", store}, {"identity", identity}, {"wait", longest_lock_wait.count()}},
        std::move(scratch));
}

} // namespace maka::store
