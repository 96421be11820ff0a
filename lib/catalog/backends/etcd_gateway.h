// Requests to an etcd cluster's JSON gateway, through libcurl. Only `maka-etcd` links this.
#pragma once

#include "catalog/backends/etcd_refusal.h"
#include "catalog/backends/location.h"
#include "wire/document.h"

namespace maka::catalog {

class EtcdGateway {
public:
    // Whether a request may be sent again after it may have reached a member.
    enum class Repeat { harmless, never };

    explicit EtcdGateway(Location location);

    [[nodiscard]] const std::string& prefix() const { return address_.prefix; }

    // Sends a request, such as "kv/txn", to each member in turn for a few seconds, and then throws
    // `EtcdError`. Returns nothing if etcd says that the lease named is not there, or is there already.
    std::optional<nlohmann::json> post(std::string_view method, const nlohmann::json& body,
                                       Repeat repeat = Repeat::harmless);

    // Throws what a write would, if the cluster has raised an alarm.
    void expect_no_alarm();
    // A figure of the member that answered last, from its /metrics.
    std::optional<double> metric(std::string_view name);

private:
    // Sends a POST, or a GET if the body is empty.
    HttpReply send(const std::string& url, const std::string& body, platform::Duration limit);
    [[noreturn]] void refuse(EtcdRefusal refusal);

    Location location_;
    EtcdAddress address_;
    std::size_t member_ = 0;
    std::unique_ptr<void, void (*)(void*)> curl_;
};

// The gateway writes 64-bit numbers as strings, and leaves out what is zero, false or empty.
std::int64_t number_in(const nlohmann::json& object, const char* field);

// The gateway writes keys and values in base64.
std::string to_base64(std::string_view bytes);
std::string from_base64(std::string_view text);

} // namespace maka::catalog
