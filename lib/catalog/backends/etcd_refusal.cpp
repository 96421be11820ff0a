#include "catalog/backends/etcd_refusal.h"

#include "platform/base/text.h"
#include "wire/document.h"

#include <curl/curl.h>

#include <array>

namespace maka::catalog {
namespace {

using RefusalKind = EtcdRefusal::Kind;
using HttpGet = std::function<HttpReply(const std::string&)>;

constexpr long http_ok = 200;
constexpr long http_not_found = 404;
constexpr long http_server_error = 500;

constexpr const char* quorum_hint =
    "check that a majority of its members is up; 'etcdctl endpoint health' shows them";
constexpr const char* address_hint = "give the hosts and ports of etcd's --advertise-client-urls";
constexpr const char* accounts_cause = "etcd's user accounts are on, and Maka holds no password";
constexpr const char* accounts_hint =
    "keep the catalog on a cluster that admits clients by certificate alone (--client-cert-auth)";
constexpr const char* size_reason = "the request is too large for etcd";
constexpr const char* size_hint = "raise --max-request-bytes on every member";

struct KnownRefusal {
    std::string_view words;
    RefusalKind kind;
    const char* cause;
    const char* hint;
};

// The words are those of etcd's api/v3rpc/rpctypes/error.go and server/embed/serve.go.
constexpr std::array<KnownRefusal, 17> known_refusals = {{
    {"lease not found", RefusalKind::lease, "the lease has run out", ""},
    {"lease already exists", RefusalKind::lease, "the lease is there already", ""},
    {"revision has been compacted", RefusalKind::compacted, "etcd's history was compacted during the request",
     "run the command again"},
    {"database space exceeded", RefusalKind::no_space,
     "etcd has reached its quota (alarm NOSPACE), and takes no writes",
     "compact its history, defragment each member, and disarm the alarm, with etcdctl"},
    {"corrupt cluster", RefusalKind::of_cluster, "etcd's members disagree about their data (alarm CORRUPT)",
     "'etcdctl alarm list' names the member; replace it before you disarm the alarm"},
    {"user name is empty", RefusalKind::of_cluster, accounts_cause, accounts_hint},
    {"etcdserver: permission denied", RefusalKind::of_cluster, accounts_cause, accounts_hint},
    {"invalid auth token", RefusalKind::of_cluster, accounts_cause, accounts_hint},
    {"CommonName of client", RefusalKind::of_cluster, accounts_cause, accounts_hint},
    {"request is too large", RefusalKind::too_large, size_reason, size_hint},
    {"larger than max", RefusalKind::too_large, size_reason, size_hint},
    {"too many operations", RefusalKind::of_member, "etcd allows too few operations in a transaction",
     "set --max-txn-ops to at least its default of 128 on every member"},
    {"too large lease TTL", RefusalKind::of_cluster, "etcd grants no lease for that long",
     "lower maka.leaseLifetime"},
    {"too many requests", RefusalKind::passing, "etcd is overloaded",
     "try again later, and check the load on its members' disks"},
    {"not supported for learner", RefusalKind::of_member, "this member is a learner",
     "name voting members in the catalog's URL; 'etcdctl member list' shows them"},
    {"Host header was unrecognized", RefusalKind::of_member, "etcd does not answer to this host name",
     "add the name to its --host-whitelist"},
    {"HTTP request to an HTTPS server", RefusalKind::of_member, "it speaks only TLS",
     "write etcds:// in the catalog's URL, and give --cacert"},
}};

bool mentions(std::string_view text, std::string_view words) {
    return text.find(words) != std::string_view::npos;
}

std::optional<EtcdRefusal> known_refusal(std::string_view said) {
    for (const KnownRefusal& known : known_refusals) {
        if (mentions(said, known.words)) {
            return EtcdRefusal{known.kind, concat(known.cause, ": ", quote(trim(said))), known.hint};
        }
    }
    return std::nullopt;
}

// In 3.4 and 3.5 the message is in "error", and in 3.6 in "message". A stream puts it one level down.
std::string error_in(const nlohmann::json& body) {
    const nlohmann::json& error = body.contains("error") && body["error"].is_object() ? body["error"] : body;
    for (const char* field : {"message", "error"}) {
        if (error.contains(field) && error[field].is_string()) {
            return error[field];
        }
    }
    return {};
}

bool is_etcd_version(const HttpReply& reply) {
    return reply.status == http_ok && mentions(reply.body, "\"etcdserver\"");
}

// etcd closes a connection of the wrong kind without a word, so only trying the other kind tells.
std::optional<EtcdRefusal> wrong_scheme(std::string_view endpoint, const HttpGet& get) {
    if (take_prefix(endpoint, "https")) {
        if (!is_etcd_version(get(concat("http", endpoint, "/version")))) {
            return std::nullopt;
        }
        return EtcdRefusal{RefusalKind::of_member, "etcd does not speak TLS there",
                           "give it --cert-file, --key-file and https:// client URLs, or write etcd:// to go "
                           "without TLS"};
    }
    take_prefix(endpoint, "http");
    const HttpReply secure = get(concat("https", endpoint, "/version"));
    const bool speaks_tls = secure.result == CURLE_OK || secure.result == CURLE_PEER_FAILED_VERIFICATION ||
                            mentions(secure.failure, " alert ");
    return speaks_tls ? std::optional(EtcdRefusal{RefusalKind::of_member, "it speaks only TLS",
                                                  "write etcds:// in the catalog's URL, and give --cacert"})
                      : std::nullopt;
}

EtcdRefusal transport_refusal(const HttpReply& reply, const std::string& endpoint, const HttpGet& get) {
    const auto refusal = [&](RefusalKind kind, const char* cause, const char* hint) {
        return EtcdRefusal{kind, concat(cause, ": ", reply.failure), hint};
    };
    switch (reply.result) {
    case CURLE_COULDNT_RESOLVE_HOST:
        return refusal(RefusalKind::passing, "its name is not known",
                       "check the host names in the catalog's URL, and this machine's DNS");
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
        return {RefusalKind::passing, reply.failure, quorum_hint};
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
        return refusal(RefusalKind::of_member, "this is not etcd, and does not speak HTTP", address_hint);
    case CURLE_PEER_FAILED_VERIFICATION:
        return refusal(RefusalKind::of_member, "its certificate is not trusted",
                       "--cacert must name the authority that signed it, and it must be in date and name the "
                       "host as the catalog's URL does");
    case CURLE_SSL_CACERT_BADFILE:
        return refusal(RefusalKind::of_cluster, "the authority's certificate cannot be read",
                       "--cacert must name a PEM file that you may read");
    case CURLE_SSL_CERTPROBLEM:
        return refusal(RefusalKind::of_cluster, "the client's certificate or key cannot be used",
                       "--cert and --key must name matching PEM files that you may read, with no passphrase");
    default:
        break;
    }
    const bool is_alert = mentions(reply.failure, " alert ");
    if (is_alert && (mentions(reply.failure, "certificate") || mentions(reply.failure, "unknown ca"))) {
        return refusal(RefusalKind::of_member, "etcd wants a client certificate that it trusts",
                       "give --cert and --key, in date, for clientAuth, and signed by its --trusted-ca-file");
    }
    if (auto wrong = wrong_scheme(endpoint, get)) {
        return *wrong;
    }
    if (is_alert || mentions(reply.failure, "wrong version number")) {
        return refusal(RefusalKind::of_member, "the TLS handshake failed",
                       "check that this is etcd's client port, and its --cipher-suites and TLS versions");
    }
    return {RefusalKind::passing, reply.failure, quorum_hint};
}

// The reply came from something other than the gateway.
EtcdRefusal foreign_refusal(const HttpReply& reply, const std::string& endpoint, const HttpGet& get) {
    const std::string answer = concat("it answers ", reply.status, " ", quote(trim(reply.body)));
    if (reply.status >= http_server_error) {
        return {RefusalKind::passing, answer, "check the proxy before etcd, and the members behind it"};
    }
    if (reply.status != http_not_found || !is_etcd_version(get(endpoint + "/version"))) {
        return {RefusalKind::of_member, concat("this is not etcd: ", answer), address_hint};
    }
    if (get(endpoint + "/members").status == http_ok) {
        return {RefusalKind::of_member, "this is etcd's port for its peers", address_hint};
    }
    return {
        RefusalKind::of_member, "etcd's JSON gateway is off",
        "restart etcd, 3.4 or later, with --enable-grpc-gateway, or with 'enable-grpc-gateway: true' in its "
        "config file"};
}

} // namespace

std::optional<EtcdRefusal> refusal_in(const HttpReply& reply, const std::string& endpoint,
                                      const HttpGet& get) {
    if (reply.result != CURLE_OK) {
        return transport_refusal(reply, endpoint, get);
    }
    const auto body = nlohmann::json::parse(reply.body, nullptr, false);
    if (reply.status == http_ok &&
        (body.contains("header") || (body.contains("result") && body["result"].contains("header")))) {
        return std::nullopt;
    }
    const std::string error = error_in(body);
    if (auto known = known_refusal(error.empty() ? reply.body : error)) {
        return known;
    }
    // The gateway's errors have a gRPC code, or come from a stream.
    const bool is_from_gateway =
        body.contains("code") || (body.contains("error") && body["error"].is_object());
    if (error.empty() || !is_from_gateway || reply.status == http_not_found) {
        return foreign_refusal(reply, endpoint, get);
    }
    // The gateway is itself a client of its member. Refused as one, it reports one broken connection or
    // another.
    if (constexpr long unavailable = 503;
        reply.status == unavailable && !error.starts_with("etcdserver:") && endpoint.starts_with("https")) {
        return EtcdRefusal{
            RefusalKind::passing, concat("etcd's JSON gateway cannot reach its own member: ", error),
            "under --client-cert-auth the gateway logs in with etcd's --cert-file, so that needs "
            "the extended key usage clientAuth too, and the signature of --trusted-ca-file"};
    }
    return EtcdRefusal{RefusalKind::passing, error, quorum_hint};
}

std::optional<EtcdRefusal> refusal_for_alarm(std::string_view error) {
    return known_refusal(mentions(error, "NOSPACE")   ? "database space exceeded"
                         : mentions(error, "CORRUPT") ? "corrupt cluster"
                                                      : "");
}

} // namespace maka::catalog
