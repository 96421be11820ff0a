#include "store/remote/node_service.h"

#include "catalog/backends/catalog_calls.h"
#include "catalog/backends/embedded.h"
#include "catalog/backends/remote_catalog.h"
#include "catalog/model/lease.h"
#include "platform/fs/machine.h"
#include "store/model/names.h"
#include "store/remote/node_calls.h"
#include "store/remote/object_stream.h"
#include "store/remote/read_relay.h"

namespace maka::store {
namespace {

using wire::Argument;
using wire::Job;
using wire::Need;
using wire::Router;
using wire::Wire;

Need need_of(std::string_view call) {
    using Calls = std::span<const wire::CallTerms>;
    for (const Calls declared : {Calls(calls::all), Calls(catalog::calls::all)}) {
        if (const auto terms = std::ranges::find(declared, call, &wire::CallTerms::name);
            terms != declared.end()) {
            return terms->need;
        }
    }
    return Need::no_limits;
}

void expect_hash_of_ids(const std::vector<git::ObjectId>& ids, git::HashAlgorithm hash) {
    if (std::ranges::any_of(ids, [&](const git::ObjectId& id) { return id.hash() != hash; })) {
        throw Error(Fault::hash_mismatch, concat("the replica names its objects by ", name_of(hash)));
    }
}

// One request to a node. Making it checks that the key may make the call, and may use its paths.
class NodeRequest {
public:
    NodeRequest(const Json& request, const KeyLimits& limits)
        : limits_(limits), router_(request), name_(request.at(calls::repository_field)),
          address_(request.at(calls::address_field).get<calls::NodeAddress>()),
          path_(host_path(address_.path)), node_(address_.store, {"", path_, address_.identity},
                                                 wire::bounded_duration(address_.longest_lock_wait)) {
        const Need need = need_of(router_.name());
        expect_key_allows(need);
        limits.expect_covered(path_);
        if (!name_.empty()) {
            limits.expect_covered(node_.files(name_).path());
            if (need == Need::read) {
                limits.expect_readable(node_, name_);
            }
        }
        if (need == Need::some_write || need == Need::no_limits) {
            platform::follow_sharing_of(path_);
        }
    }

    // The job refers to this object.
    Job job(Wire& wire) {
        route_reads();
        route_writes(wire);
        route_admin();
        if (std::optional<Job> routed = router_.take_job()) {
            return std::move(*routed);
        }
        throw Error(Fault::bad_request, concat("a node has no call ", quote(router_.name())));
    }

    // Whether it has begun to take the request's object stream off the wire.
    [[nodiscard]] bool has_taken_objects() const { return incoming_.has_value(); }

private:
    void expect_key_allows(Need need) const { limits_.expect(need, router_.name()); }

    [[nodiscard]] Destination checked(Argument<Destination> sent) const {
        Destination copy = sent.read();
        expect_unique_name(copy.identity);
        expect_key_allows(copy.is_rebuild ? Need::no_limits : Need::some_write);
        return copy;
    }

    void route_reads() {
        router_.on(calls::repositories, [this] { return node_.repositories(); });
        router_.on(calls::inspect, [this](auto detail) {
            ReplicaView view = node_.inspect(name_, detail.read());
            view.key_grants = limits_.shown_grants();
            return view;
        });
        router_.on(calls::check_objects, [this] { return node_.check_objects(name_).value_or(""); });
        router_.on_arrival(calls::collect, [this](Job& job, auto... parts) {
            job.follow_up = [this](Wire& wire) {
                if (outgoing_) {
                    outgoing_->send(wire);
                }
            };
            return [this, parts...] {
                collect({parts.read()...});
                return outgoing_.has_value();
            };
        });
        router_.on_arrival(calls::serve, [this](Job& job, Argument<std::string> sent_service,
                                                Argument<RefTable> sent_refs) {
            const std::string name = sent_service.read();
            const git::Service service = git::service_named(name).value_or(git::Service::receive_pack);
            if (service == git::Service::receive_pack) {
                throw Error(Fault::bad_request, concat("there is no service ", quote(name)));
            }
            job.follow_up = [this, service, refs = sent_refs.read()](Wire& wire) {
                serve_relayed_reads(wire,
                                    [&](ReadClient& client) { node_.serve(name_, refs, service, client); });
            };
            return [] {};
        });
    }

    void route_writes(Wire& wire) {
        router_.on_arrival(calls::receive, [&](Job&, Argument<Destination> sent) {
            const Destination copy = checked(sent);
            ReceivedObjects& objects =
                incoming_.emplace(copy.hash, Recipient::host, node_.files(name_).incoming_directory());
            objects.receive(wire);
            return [this, copy, &objects] { return node_.receive(name_, copy, objects); };
        });
        router_.on(calls::prepare, [this](auto proposal) { return prepare(proposal.read()); });
        router_.on(calls::apply, [this](auto transaction) { return node_.apply(name_, transaction.read()); });
        router_.on(calls::restore, [this](auto token, auto fingerprint, auto state, auto refs,
                                          auto is_rebuild, auto author, auto kind) {
            expect_sane(state.read());
            return node_.restore(name_, {token.read(), fingerprint.read(), state.read(), refs.read(),
                                         is_rebuild.read(), author.read(), kind.read()});
        });
        router_.on(calls::fence, [this](auto token) { return node_.fence(name_, token.read()); });
    }

    void route_admin() {
        router_.on(calls::describe, [this] { return node_.describe(); });
        router_.on(calls::write_stamp, [this](auto stamp) { node_.write_stamp(stamp.read()); });
        router_.on(calls::post_notice, [this](auto notice) { node_.post_notice(notice.read()); });
        router_.on(calls::journal, [this](auto most) { return node_.journal(name_, most.read()); });
        router_.on(calls::tidy, [this] { return node_.tidy(name_); });
        router_.on(calls::extend_journal, [this](auto copy, auto entries) {
            node_.extend_journal(name_, checked(copy), entries.read());
        });
        router_.on(calls::find_complete, [this](auto sent_copy, auto sent_ids, auto sent_trusted) {
            const Destination copy = checked(sent_copy);
            const std::vector<git::ObjectId> ids = sent_ids.read();
            const RefTable trusted = sent_trusted.read();
            expect_hash_of_ids(ids, copy.hash);
            expect_hash_of_ids({git::ObjectId(trusted.hash())}, copy.hash);
            return node_.find_complete(name_, copy, ids, trusted);
        });
        router_.on(calls::abandon, [this](auto copy) { node_.abandon(name_, checked(copy)); });
        router_.on_arrival(calls::compact, [this](Job& job, Argument<Compaction> sent) {
            const Compaction how = sent.read();
            if (how.depth == Compaction::Depth::routine) {
                job.wait = wire::Wait::while_progressing;
            }
            expect_key_allows(how.depth == Compaction::Depth::full ? Need::no_limits : Need::some_write);
            return [this, how] { return node_.compact(name_, how); };
        });
        router_.on(calls::lend, [this](auto lender, auto copy) {
            limits_.expect_covered(node_.files(lender.read()).path());
            node_.lend(lender.read(), name_, checked(copy));
        });
        router_.on(calls::discard, [this](auto token, auto newest) {
            return node_.discard(name_, token.read(), newest.read());
        });
    }

    // Fills `outgoing_`, unless the request is only for a small job and this is not one.
    void collect(const ObjectRequest& request) {
        expect_key_allows(request.scope == ObjectRequest::Scope::exact ? Need::read : Need::no_limits);
        const git::HashAlgorithm hash = node_.files(name_).open().hash;
        expect_hash_of_ids(request.wanted, hash);
        expect_hash_of_ids(request.also_held, hash);
        expect_hash_of_ids({git::ObjectId(request.held.hash())}, hash);
        if (const std::shared_ptr<const ObjectSet> objects = node_.collect(name_, request)) {
            outgoing_.emplace(*objects, hash, Recipient::client, std::nullopt);
        }
    }

    Reply prepare(const Proposal& proposal) {
        expect_sane(proposal.next);
        std::set<std::string_view> names;
        for (const Change& change : proposal.changes) {
            if (!names.insert(change.name).second) {
                throw Error(Fault::bad_request, concat(quote(change.name), " is changed twice"));
            }
            for (const Target& target : {change.from.value_or(Target{git::ObjectId(proposal.next.hash)}),
                                         change.to.value_or(Target{git::ObjectId(proposal.next.hash)})}) {
                expect_hash_of_ids({target.id, target.peeled.value_or(target.id)}, proposal.next.hash);
            }
        }
        const std::optional<Reply> objection = limits_.objection_to(node_, name_, proposal);
        return objection ? *objection : node_.prepare(name_, proposal);
    }

    const KeyLimits& limits_;
    Router router_;
    std::string name_;
    calls::NodeAddress address_;
    std::string path_;
    LocalNode node_;
    std::optional<ReceivedObjects> incoming_;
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
        if (request.contains(catalog::calls::place_field)) {
            return catalog_request(request);
        }
        const bool brings_objects = request.value(wire::call_field, "") == calls::receive.terms.name;
        std::shared_ptr<NodeRequest> admitted;
        try {
            admitted = std::make_shared<NodeRequest>(request, limits_);
            Job job = admitted->job(wire);
            job.work = [admitted, work = std::move(job.work)] { return work(); };
            return job;
        } catch (...) {
            if (brings_objects && !(admitted && admitted->has_taken_objects())) {
                ReceivedObjects::skip(wire);
            }
            throw;
        }
    }

private:
    Job catalog_request(const Json& request) {
        Router router(request);
        const std::string path = host_path(request.at(catalog::calls::place_field));
        limits_.expect(need_of(router.name()), router.name());
        limits_.expect_covered(path);
        platform::follow_sharing_of(path);
        router.on_arrival(catalog::calls::create, [&](Job&) {
            catalogs_.erase(path);
            return [path] { catalog::create_embedded(path); };
        });
        if (std::optional<Job> creation = router.take_job()) {
            return std::move(*creation);
        }
        router.peek(catalog::calls::commit,
                    [&](auto key, auto /*holder*/, auto /*lifetime*/, auto expected, auto next) {
                        limits_.expect_commit_allowed(key.read(), expected.read(), next.read());
                    });
        router.peek(catalog::calls::acquire, [&](auto key, auto... /*rest*/) {
            if (!key.read().starts_with(record_prefix)) {
                limits_.expect(Need::no_limits, router.name());
            }
        });
        // The catalog stays open, since it holds an OS lock for each lease that this client has.
        std::shared_ptr<catalog::Catalog>& opened = catalogs_[path];
        opened = opened ? opened : catalog::open_embedded(path);
        if (limits_.is_restricted()) {
            router.on(catalog::calls::holders, [opened] { return without_secrets(opened->holders()); });
        }
        std::optional<Job> job = router.take_job();
        return job ? std::move(*job) : catalog_job(opened, request);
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
