#include "store/remote/node_service.h"

#include "catalog/backends/embedded.h"
#include "catalog/backends/remote_catalog.h"
#include "catalog/model/lease.h"
#include "platform/fs/machine.h"
#include "store/model/json.h"
#include "store/model/names.h"
#include "store/remote/object_stream.h"
#include "store/remote/read_relay.h"
#include "wire/service.h"

namespace maka::store {
namespace {

using wire::Job;
using wire::Wire;

Need need_of(std::string_view call) {
    constexpr std::array<std::pair<std::string_view, Need>, 18> needs = {{{"describe", Need::anything},
                                                                          {"inspect", Need::anything},
                                                                          {"read", Need::anything},
                                                                          {"holders", Need::anything},
                                                                          {"list", Need::read},
                                                                          {"repositories", Need::read},
                                                                          {"journal", Need::read},
                                                                          {"collect", Need::read},
                                                                          {"serve", Need::read},
                                                                          {"receive", Need::some_write},
                                                                          {"prepare", Need::some_write},
                                                                          {"apply", Need::some_write},
                                                                          {"compact", Need::some_write},
                                                                          {"confirm", Need::anything},
                                                                          {"acquire", Need::some_write},
                                                                          {"renew", Need::some_write},
                                                                          {"release", Need::some_write},
                                                                          {"commit", Need::some_write}}};
    const auto* found = std::ranges::find(needs, call, &std::pair<std::string_view, Need>::first);
    return found == needs.end() ? Need::no_limits : found->second;
}

// One request to a node, admitted as far as its call and its paths go.
class NodeRequest {
public:
    NodeRequest(const Json& request, const KeyLimits& limits)
        : request_(request), limits_(limits), call_(request.at("call")), name_(request.at("name")),
          path_(host_path(request.at("node").at("path"))),
          node_(request.at("node").at("store"), {"", path_, request.at("node").at("identity")},
                std::clamp<platform::Duration>(
                    platform::Duration(request.at("node").at("wait").get<std::int64_t>()), {},
                    std::chrono::hours(24))) {
        limits.expect(need_of(call_), call_);
        limits.expect_covered(path_);
        if (!name_.empty()) {
            limits.expect_covered(node_.files(name_).path());
            if (need_of(call_) == Need::read) {
                limits.expect_readable(node_, name_);
            }
        }
        if (need_of(call_) == Need::some_write || need_of(call_) == Need::no_limits) {
            platform::follow_sharing_of(path_);
        }
    }

    // The job refers to this object.
    Job job(Wire& wire, bool& has_taken_objects) {
        if (call_ == "receive") {
            const Destination copy = destination();
            stream_.emplace(copy.hash, Recipient::host, node_.files(name_).incoming_directory());
            has_taken_objects = true;
            stream_->receive(wire);
            return {[this, copy] { return Json(node_.receive(name_, copy, *stream_)); }};
        }
        if (call_ == "collect") {
            return {[this] { return Json(collect()); }, false,
                    [this](Wire& same) {
                        if (outgoing_) {
                            outgoing_->send(same);
                        }
                        return true;
                    }};
        }
        if (call_ == "serve") {
            return serve();
        }
        // A pusher waits for routine compaction, so that must show its progress.
        const bool is_long = call_ == "check" || (call_ == "compact" && field<Compaction>("how").depth !=
                                                                            Compaction::Depth::routine);
        return {[this] { return answer(); }, is_long};
    }

private:
    template <typename Value>
    Value field(const char* name) const {
        return request_.at(name).get<Value>();
    }

    [[nodiscard]] Destination destination() const {
        auto copy = field<Destination>("copy");
        expect_unique_name(copy.identity);
        limits_.expect(copy.is_rebuild ? Need::no_limits : Need::some_write, call_);
        return copy;
    }

    bool collect() {
        const ObjectRequest order{field<std::vector<git::ObjectId>>("wanted"), field<RefTable>("held"),
                                  field<bool>("only_if_small"),
                                  field<std::vector<git::ObjectId>>("also_held"),
                                  field<ObjectRequest::Scope>("scope")};
        limits_.expect(order.scope == ObjectRequest::Scope::exact ? Need::read : Need::no_limits, call_);
        const git::HashAlgorithm hash = node_.files(name_).open().hash;
        expect_hash(order.wanted, hash);
        expect_hash(order.also_held, hash);
        expect_hash({git::ObjectId(order.held.hash())}, hash);
        const std::shared_ptr<const ObjectSet> object_set = node_.collect(name_, order);
        if (object_set) {
            outgoing_.emplace(*object_set, hash, Recipient::client, "");
        }
        return object_set != nullptr;
    }

    Job serve() {
        const auto service = field<std::string>("service");
        if (service != "upload-pack" && service != "upload-archive") {
            throw Error(Fault::bad_request, concat("there is no service ", quote(service)));
        }
        return {[] { return Json(); }, false,
                [this, service, refs = field<RefTable>("refs")](Wire& wire) {
                    serve_relayed_reads(
                        wire, [&](ReadClient& client) { node_.serve(name_, refs, service, client); });
                    return true;
                }};
    }

    static void expect_hash(const std::vector<git::ObjectId>& ids, git::HashAlgorithm hash) {
        if (std::ranges::any_of(ids, [&](const git::ObjectId& id) { return id.hash() != hash; })) {
            throw Error(Fault::hash_mismatch, concat("the replica names its objects by ", name_of(hash)));
        }
    }

    Reply prepare() {
        const auto proposal = field<Proposal>("proposal");
        expect_sane(proposal.next);
        std::set<std::string_view> names;
        for (const Change& change : proposal.changes) {
            if (!names.insert(change.name).second) {
                throw Error(Fault::bad_request, concat(quote(change.name), " is changed twice"));
            }
            for (const Target& target : {change.from.value_or(Target{git::ObjectId(proposal.next.hash)}),
                                         change.to.value_or(Target{git::ObjectId(proposal.next.hash)})}) {
                expect_hash({target.id, target.peeled.value_or(target.id)}, proposal.next.hash);
            }
        }
        const std::optional<Reply> objection = limits_.objection_to(node_, name_, proposal);
        return objection ? *objection : node_.prepare(name_, proposal);
    }

    Json answer() {
        if (call_ == "inspect") {
            ReplicaView view = node_.inspect(name_, field<Detail>("detail"));
            view.key_grants = limits_.shown_grants();
            return view;
        }
        if (call_ == "prepare") {
            return prepare();
        }
        if (call_ == "apply") {
            return node_.apply(name_, field<std::string>("transaction"));
        }
        if (call_ == "restore") {
            expect_sane(field<State>("state"));
            return node_.restore(name_,
                                 {field<Token>("token"), field<std::string>("fingerprint"),
                                  field<State>("state"), field<RefTable>("refs"), field<bool>("is_rebuild"),
                                  field<std::string>("author"), field<std::string>("kind")});
        }
        if (call_ == "fence") {
            return node_.fence(name_, field<Token>("token"));
        }
        if (call_ == "repositories") {
            return node_.repositories();
        }
        if (call_ == "check") {
            return node_.check_objects(name_);
        }
        return answer_admin();
    }

    Json answer_admin() {
        if (call_ == "describe") {
            return node_.describe();
        }
        if (call_ == "journal") {
            return node_.journal(name_, field<std::size_t>("most"));
        }
        if (call_ == "tidy") {
            return node_.tidy(name_);
        }
        if (call_ == "compact") {
            const auto how = field<Compaction>("how");
            limits_.expect(how.depth == Compaction::Depth::full ? Need::no_limits : Need::some_write, call_);
            return node_.compact(name_, how);
        }
        if (call_ == "find-complete") {
            const Destination copy = destination();
            const auto ids = field<std::vector<git::ObjectId>>("ids");
            const auto trusted = field<RefTable>("trusted");
            expect_hash(ids, copy.hash);
            expect_hash({git::ObjectId(trusted.hash())}, copy.hash);
            return node_.find_complete(name_, copy, ids, trusted);
        }
        if (call_ == "discard") {
            return node_.discard(name_, field<Token>("token"), field<Token>("newest"));
        }
        if (call_ == "stamp") {
            node_.write_stamp(field<Stamp>("stamp"));
        } else if (call_ == "notice") {
            node_.post_notice(field<CatalogNotice>("notice"));
        } else if (call_ == "extend-journal") {
            node_.extend_journal(name_, destination(), field<std::vector<JournalEntry>>("entries"));
        } else if (call_ == "abandon") {
            node_.abandon(name_, destination());
        } else if (call_ == "lend") {
            limits_.expect_covered(node_.files(field<std::string>("lender")).path());
            node_.lend(field<std::string>("lender"), name_, destination());
        } else {
            throw Error(Fault::bad_request, concat("a node has no call ", quote(call_)));
        }
        return {};
    }

    const Json& request_;
    const KeyLimits& limits_;
    std::string call_;
    std::string name_;
    std::string path_;
    LocalNode node_;
    std::optional<ReceivedObjects> stream_;
    std::optional<ObjectSender> outgoing_;
};

// Whoever knows a holder's whole name can renew or release its lease.
std::map<std::string, std::string> without_secrets(std::map<std::string, std::string> holders) {
    for (auto& [key, holder] : holders) {
        holder = "- " + catalog::who_is(holder);
    }
    return holders;
}

class Host {
public:
    explicit Host(const KeyLimits& limits) : limits_(limits) {}

    Job dispatch(const Json& request, Wire& wire) {
        if (request.contains("catalog")) {
            return catalog_request(request);
        }
        bool has_taken_objects = request.value("call", "") != "receive";
        try {
            auto admitted = std::make_shared<NodeRequest>(request, limits_);
            Job job = admitted->job(wire, has_taken_objects);
            job.work = [admitted, work = std::move(job.work)] { return work(); };
            return job;
        } catch (...) {
            if (!has_taken_objects) {
                ReceivedObjects::skip(wire);
            }
            throw;
        }
    }

private:
    Job catalog_request(const Json& request) {
        const std::string call = request.at("call");
        const std::string path = host_path(request.at("catalog"));
        limits_.expect(need_of(call), call);
        limits_.expect_covered(path);
        platform::follow_sharing_of(path);
        if (call == "create") {
            catalogs_.erase(path);
            return {[path] { return catalog::create_embedded(path), Json(); }};
        }
        if (call == "commit") {
            limits_.expect_commit_allowed(request.at("key"), request.at("expected").get<catalog::Value>(),
                                          request.at("next").get<catalog::Value>());
        } else if (call == "acquire" && !request.at("key").get<std::string>().starts_with(record_prefix)) {
            limits_.expect(Need::no_limits, call);
        }
        // It stays open, since it holds the turn of each lease that this client has.
        std::shared_ptr<catalog::Catalog>& opened = catalogs_[path];
        opened = opened ? opened : catalog::open_embedded(path);
        if (call == "holders" && limits_.is_restricted()) {
            return {[opened] { return Json(without_secrets(opened->holders())); }};
        }
        return catalog_job(opened, request);
    }

    const KeyLimits& limits_;
    std::map<std::string, std::shared_ptr<catalog::Catalog>> catalogs_;
};

} // namespace

void serve_host(wire::Stream stream, const KeyLimits& limits) {
    Host host(limits);
    wire::run_service(std::move(stream),
                      [&](const Json& request, Wire& wire) { return host.dispatch(request, wire); });
}

} // namespace maka::store
