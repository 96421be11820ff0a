#include "catalog/backends/etcd_gateway.h"

#include "platform/base/error.h"
#include "platform/base/heartbeat.h"
#include "platform/base/text.h"

#include <curl/curl.h>
#include <nettle/base64.h>

namespace maka::catalog {
namespace {

using nlohmann::json;
using platform::Duration;
using namespace std::chrono_literals;

// An election takes a second or two by default.
constexpr Duration longest_request = 6s;
constexpr Duration longest_try = 2s;
constexpr Duration longest_probe = 1s;
constexpr long longest_connect_in_milliseconds = 1000;
constexpr Duration pause_between_rounds = 100ms;
constexpr std::size_t longest_response = std::size_t{64} << 20U;

std::size_t append_to(char* bytes, std::size_t /*one*/, std::size_t count, void* text) {
    return static_cast<std::string*>(text)->append(bytes, count).size() > longest_response ? 0 : count;
}

// By endpoint. Each hint is given once.
EtcdRefusal summary_of(const std::map<std::string, EtcdRefusal>& refusals) {
    std::vector<std::string> causes;
    std::vector<std::string> hints;
    for (const auto& [endpoint, refusal] : refusals) {
        causes.push_back(concat(endpoint, ": ", refusal.cause));
        if (std::ranges::count(hints, refusal.hint) == 0) {
            hints.push_back(refusal.hint);
        }
    }
    return {EtcdRefusal::Kind::passing, concat("cannot use etcd; ", joined(causes, "; ")),
            joined(hints, "; also ")};
}

} // namespace

EtcdGateway::EtcdGateway(Location location)
    : location_(std::move(location)), address_(parse_etcd_url(location_.url)),
      curl_(curl_easy_init(), curl_easy_cleanup) {
    if (!curl_) {
        throw Error(Fault::catalog_unreachable, "libcurl does not start");
    }
}

HttpReply EtcdGateway::send(const std::string& url, const std::string& body, Duration limit) {
    CURL* curl = curl_.get();
    // Without the second header, a member that has no quorum would hold the request for seven seconds.
    const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
        curl_slist_append(curl_slist_append(nullptr, "Expect:"), "Grpc-Metadata-hasleader: true"),
        curl_slist_free_all);
    HttpReply reply;
    std::array<char, CURL_ERROR_SIZE> detail{};
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
    if (!body.empty()) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
    }
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_to);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply.body);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, longest_connect_in_milliseconds);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(limit / 1ms));
    for (const auto& [option, path] : {std::pair{CURLOPT_CAINFO, &location_.ca_file},
                                       {CURLOPT_SSLCERT, &location_.cert_file},
                                       {CURLOPT_SSLKEY, &location_.key_file}}) {
        if (!path->empty()) {
            curl_easy_setopt(curl, option, path->c_str());
        }
    }
    if (!location_.ca_file.empty()) {
        curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
    }
    curl_easy_setopt(curl, CURLOPT_KEYPASSWD, ""); // So that libcurl never prompts.

    const CURLcode result = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
    long bytes_sent = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
    curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &bytes_sent);
    reply.result = result;
    reply.failure = detail.front() != 0 ? detail.data() : curl_easy_strerror(result);
    reply.may_have_arrived = bytes_sent > 0;
    platform::beat();
    return reply;
}

std::optional<json> EtcdGateway::post(std::string_view method, const json& body, Repeat repeat) {
    using Kind = EtcdRefusal::Kind;
    platform::Clock& clock = platform::system_clock();
    const Duration deadline = clock.now() + longest_request;
    const std::size_t members = address_.endpoints.size();
    std::map<std::string, EtcdRefusal> refusals;
    for (std::size_t tries = 1;; ++tries) {
        const std::string& endpoint = address_.endpoints[member_];
        const HttpReply reply = send(concat(endpoint, "/v3/", method), body.dump(), longest_try);
        const std::optional<EtcdRefusal> refusal =
            refusal_in(reply, endpoint, [&](const std::string& url) { return send(url, "", longest_probe); });
        if (!refusal) {
            return std::make_optional(json::parse(reply.body));
        }
        if (refusal->kind == Kind::lease) {
            return std::nullopt;
        }
        if (refusal->kind != Kind::passing && refusal->kind != Kind::of_member) {
            refuse(*refusal);
        }
        refusals.insert_or_assign(endpoint, *refusal);
        member_ = (member_ + 1) % members;
        const bool may_pass = std::ranges::any_of(
            refusals, [](const auto& entry) { return entry.second.kind == Kind::passing; });
        if ((repeat == Repeat::never && reply.may_have_arrived) ||
            (tries >= members && (!may_pass || clock.now() > deadline))) {
            throw EtcdError(summary_of(refusals));
        }
        if (tries % members == 0) {
            clock.sleep(pause_between_rounds);
        }
    }
}

// The way out of a full quota is left to the operator, since defragmenting stops each member for a while.
void EtcdGateway::refuse(EtcdRefusal refusal) {
    if (refusal.kind == EtcdRefusal::Kind::no_space) {
        const json status =
            json::parse(send(address_.endpoints[member_] + "/v3/maintenance/status", "{}", longest_try).body,
                        nullptr, false);
        std::string etcdctl =
            concat("etcdctl --command-timeout=5m --endpoints=", shell_word(joined(address_.endpoints, ",")));
        for (const auto& [option, path] : {std::pair{" --cacert=", &location_.ca_file},
                                           {" --cert=", &location_.cert_file},
                                           {" --key=", &location_.key_file}}) {
            etcdctl += path->empty() ? "" : option + shell_word(*path);
        }
        if (status.contains("header")) {
            refusal.hint =
                concat("drop the cluster's history, which keeps every present value, with: ", etcdctl,
                       " compact --physical ", number_in(status["header"], "revision"), "; ", etcdctl,
                       " defrag --cluster && ", etcdctl, " alarm disarm");
        }
    }
    throw EtcdError(refusal);
}

void EtcdGateway::expect_no_alarm() {
    const json status = post("maintenance/status", json::object()).value_or(json::object());
    for (const json& error : status.value("errors", json::array())) {
        if (const auto refusal = refusal_for_alarm(error.get<std::string>())) {
            refuse(*refusal);
        }
    }
}

std::optional<double> EtcdGateway::metric(std::string_view name) {
    const std::string page = send(address_.endpoints[member_] + "/metrics", "", longest_try).body;
    const std::string start = concat("\n", name, " ");
    const std::size_t found = page.find(start);
    return found == std::string::npos
               ? std::nullopt
               : std::optional(std::strtod(page.c_str() + found + start.size(), nullptr));
}

std::int64_t number_in(const json& object, const char* field) {
    return parse_integer(object.value(field, "0")).value_or(0);
}

std::string to_base64(std::string_view bytes) {
    std::string text(BASE64_ENCODE_RAW_LENGTH(bytes.size()), '\0');
    base64_encode_raw(text.data(), bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
    return text;
}

std::string from_base64(std::string_view text) {
    std::string bytes(BASE64_DECODE_LENGTH(text.size()), '\0');
    std::size_t length = bytes.size();
    base64_decode_ctx state{};
    base64_decode_init(&state);
    if (base64_decode_update(&state, &length, reinterpret_cast<std::uint8_t*>(bytes.data()), text.size(),
                             text.data()) == 0) {
        throw Error(Fault::catalog_unreachable, "etcd's answer is not base64");
    }
    bytes.resize(length);
    return bytes;
}

} // namespace maka::catalog
