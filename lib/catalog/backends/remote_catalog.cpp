#include "catalog/backends/remote_catalog.h"

#include "catalog/model/json.h"
#include "platform/base/text.h"
#include "wire/service.h"

#include <atomic>

namespace maka::catalog {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reading, value, settings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LeaseGrant, counter, reading)

namespace {

using platform::Duration;
using Entries = std::map<std::string, std::string>;

class RemoteCatalog final : public Catalog {
public:
    RemoteCatalog(std::shared_ptr<wire::Connection> connection, std::string place)
        : connection_(std::move(connection)), place_(std::move(place)) {}

    Reading read(const std::string& key) override { return call<Reading>("read", {{"key", key}}); }
    Entries list(const std::string& prefix) override { return call<Entries>("list", {{"key", prefix}}); }
    void confirm_durable() override { call<Json>("confirm", {}); }

    std::optional<LeaseGrant> acquire(const Claim& claim, Duration wait) override {
        // A wait takes up the connection. While other leases need renewing it is made in pieces, at the cost
        // of its place in the queue.
        const Duration piece = leases_held_ > 0 ? claim.lifetime / 4 : wait;
        for (Duration left = wait;; left -= piece) {
            Json request = about(claim);
            request["wait"] = std::min(left, piece).count();
            auto grant = call<std::optional<LeaseGrant>>("acquire", std::move(request));
            if (grant || left <= piece) {
                leases_held_ += grant ? 1 : 0;
                return grant;
            }
            platform::system_clock().sleep(piece / 10);
        }
    }

    bool renew(const Claim& claim) override { return call<bool>("renew", about(claim)); }

    void release(const Claim& claim) override {
        --leases_held_;
        call<Json>("release", about(claim));
    }

    Entries holders() override { return call<Entries>("holders", {}); }

    bool commit(const Claim& claim, const Value& expected, const Value& next) override {
        Json request = about(claim);
        request["expected"] = expected;
        request["next"] = next;
        return call<bool>("commit", std::move(request));
    }

private:
    static Json about(const Claim& claim) {
        return {{"key", claim.key}, {"holder", claim.holder}, {"lifetime", claim.lifetime.count()}};
    }

    template <typename Result>
    Result call(std::string_view name, Json request) {
        request["call"] = name;
        request["catalog"] = place_;
        Result result{};
        connection_->call(std::move(request),
                          {.receive = [&](wire::Wire&, const Json& sent) { result = sent.get<Result>(); }});
        return result;
    }

    std::shared_ptr<wire::Connection> connection_;
    std::string place_;
    std::atomic<int> leases_held_ = 0;
};

Duration duration_in(const Json& request, const char* field) {
    return std::clamp<Duration>(Duration(request.at(field).get<std::int64_t>()), {}, std::chrono::hours(24));
}

Json answer(Catalog& catalog, const Json& request) {
    const std::string call = request.at("call");
    if (call == "read") {
        return catalog.read(request.at("key"));
    }
    if (call == "list") {
        return catalog.list(request.at("key"));
    }
    if (call == "holders") {
        return catalog.holders();
    }
    if (call == "confirm") {
        catalog.confirm_durable();
        return {};
    }
    const Claim claim{request.at("key"), request.at("holder"), duration_in(request, "lifetime")};
    if (call == "acquire") {
        return catalog.acquire(claim, duration_in(request, "wait"));
    }
    if (call == "renew") {
        return catalog.renew(claim);
    }
    if (call == "release") {
        catalog.release(claim);
        return {};
    }
    if (call == "commit") {
        return catalog.commit(claim, request.at("expected").get<Value>(), request.at("next").get<Value>());
    }
    throw Error(Fault::bad_request, concat("a catalog has no call ", quote(call)));
}

} // namespace

std::shared_ptr<Catalog> open_remote_catalog(std::shared_ptr<wire::Connection> connection,
                                             std::string place) {
    return std::make_shared<RemoteCatalog>(std::move(connection), std::move(place));
}

wire::Job catalog_job(const std::shared_ptr<Catalog>& catalog, const Json& request) {
    // A wait for a lease has its own end.
    return {[catalog, request] { return answer(*catalog, request); }, request.at("call") == "acquire"};
}

} // namespace maka::catalog
