#include "catalog/backends/remote_catalog.h"

#include "catalog/backends/catalog_calls.h"
#include "platform/base/text.h"

#include <algorithm>
#include <atomic>

namespace maka::catalog {

void list_fields(const wire::Fields<Reading>& field) {
    field("value", &Reading::value);
    field("settings", &Reading::settings);
}

void list_fields(const wire::Fields<LeaseGrant>& field) {
    field("counter", &LeaseGrant::counter);
    field("reading", &LeaseGrant::reading);
}

namespace {

using calls::Entries;
using platform::Duration;
using wire::Argument;

template <typename Result>
Result send_to(wire::Connection& connection, const std::string& place, wire::Request<Result> request) {
    request.fields[calls::place_field] = place;
    return std::move(request).send(connection);
}

class RemoteCatalog final : public Catalog {
public:
    RemoteCatalog(std::shared_ptr<wire::Connection> connection, std::string place)
        : connection_(std::move(connection)), place_(std::move(place)) {}

    Reading read(const std::string& key) override { return send(calls::read(key)); }
    Entries list(const std::string& prefix) override { return send(calls::list(prefix)); }
    void confirm_durable() override { send(calls::confirm_durable()); }

    std::optional<LeaseGrant> acquire(const Claim& claim, Duration wait) override {
        // A wait takes up the connection. While other leases need renewing it is made in pieces, at the cost
        // of its place in the queue.
        const Duration piece = leases_held_ > 0 ? claim.lifetime / 4 : wait;
        for (Duration left = wait;; left -= piece) {
            auto grant = send(calls::acquire(claim.key, claim.holder, claim.lifetime.count(),
                                             std::min(left, piece).count()));
            if (grant || left <= piece) {
                leases_held_ += grant ? 1 : 0;
                return grant;
            }
            platform::system_clock().sleep(piece / 10);
        }
    }

    bool renew(const Claim& claim) override {
        return send(calls::renew(claim.key, claim.holder, claim.lifetime.count()));
    }

    void release(const Claim& claim) override {
        --leases_held_;
        send(calls::release(claim.key, claim.holder, claim.lifetime.count()));
    }

    Entries holders() override { return send(calls::holders()); }

    bool commit(const Claim& claim, const Value& expected, const Value& next) override {
        return send(calls::commit(claim.key, claim.holder, claim.lifetime.count(), expected, next));
    }

private:
    template <typename Result>
    Result send(wire::Request<Result> request) {
        return send_to(*connection_, place_, std::move(request));
    }

    std::shared_ptr<wire::Connection> connection_;
    std::string place_;
    std::atomic<int> leases_held_ = 0;
};

Claim claim_in(Argument<std::string> key, Argument<std::string> holder,
               Argument<calls::Microseconds> lifetime) {
    return {key.read(), holder.read(), wire::bounded_duration(lifetime.read())};
}

} // namespace

std::shared_ptr<Catalog> open_remote_catalog(std::shared_ptr<wire::Connection> connection,
                                             std::string place) {
    return std::make_shared<RemoteCatalog>(std::move(connection), std::move(place));
}

void create_remote_catalog(wire::Connection& connection, const std::string& place) {
    send_to(connection, place, calls::create());
}

wire::Job catalog_job(const std::shared_ptr<Catalog>& catalog, const wire::Json& request) {
    wire::Router router(request);
    router.on(calls::read, [catalog](auto key) { return catalog->read(key.read()); });
    router.on(calls::list, [catalog](auto prefix) { return catalog->list(prefix.read()); });
    router.on(calls::holders, [catalog] { return catalog->holders(); });
    router.on(calls::confirm_durable, [catalog] { catalog->confirm_durable(); });
    router.on(calls::acquire, [catalog](auto key, auto holder, auto lifetime, auto wait) {
        const Claim claim = claim_in(key, holder, lifetime);
        return catalog->acquire(claim, wire::bounded_duration(wait.read()));
    });
    router.on(calls::renew, [catalog](auto... claim) { return catalog->renew(claim_in(claim...)); });
    router.on(calls::release, [catalog](auto... claim) { catalog->release(claim_in(claim...)); });
    router.on(calls::commit, [catalog](auto key, auto holder, auto lifetime, auto expected, auto next) {
        const Claim claim = claim_in(key, holder, lifetime);
        return catalog->commit(claim, expected.read(), next.read());
    });
    if (std::optional<wire::Job> job = router.take_job()) {
        return std::move(*job);
    }
    throw Error(Fault::bad_request, concat("a catalog has no call ", quote(router.name())));
}

} // namespace maka::catalog
