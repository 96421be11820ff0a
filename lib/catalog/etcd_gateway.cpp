#include "catalog/etcd_gateway.h"

#include "platform/error.h"
#include "platform/pulse.h"
#include "platform/text.h"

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
constexpr long longest_connect_in_milliseconds = 1000;
constexpr Duration pause_between_rounds = 100ms;
constexpr std::size_t longest_response = std::size_t{64} << 20U;

std::size_t append_to(char* bytes, std::size_t /*one*/, std::size_t count, void* text) {
    return static_cast<std::string*>(text)->append(bytes, count).size() > longest_response ? 0 : count;
}

// In 3.4 and 3.5 it is in "error", and in 3.6 in "message". A stream puts it one level down.
std::string error_in(const json& body) {
    const json& error = body.contains("error") && body["error"].is_object() ? body["error"] : body;
    for (const char* field : {"message", "error"}) {
        if (error.contains(field) && error[field].is_string()) {
            return error[field];
        }
    }
    return {};
}

} // namespace

EtcdGateway::EtcdGateway(Location location)
    : location_(std::move(location)), address_(parse_etcd_url(location_.url)),
      curl_(curl_easy_init(), curl_easy_cleanup) {
    if (!curl_) {
        throw Error(Fault::catalog_unreachable, "libcurl does not start");
    }
}

EtcdGateway::Response EtcdGateway::send(const std::string& url, const std::string& body, Duration limit) {
    CURL* curl = curl_.get();
    // Without the second, a member that has no quorum would hold the request for seven seconds.
    const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
        curl_slist_append(curl_slist_append(nullptr, "Expect:"), "Grpc-Metadata-hasleader: true"),
        curl_slist_free_all);
    std::string received;
    std::array<char, CURL_ERROR_SIZE> detail{};
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_to);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &received);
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
    curl_easy_setopt(curl, CURLOPT_KEYPASSWD, ""); // It never prompts.

    const CURLcode result = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
    long status = 0;
    long bytes_sent = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &bytes_sent);
    Response response{bytes_sent > 0};
    if (result != CURLE_OK) {
        response.problem = detail.front() != 0 ? detail.data() : curl_easy_strerror(result);
        return response;
    }
    response.body = json::parse(received, nullptr, false);
    response.problem =
        response.body.is_object() ? error_in(response.body) : concat("it answers ", quote(trim(received)));
    if (constexpr long ok = 200; response.problem.empty() && status != ok) {
        response.problem = concat("it answers with status ", status);
    }
    return response;
}

std::optional<json> EtcdGateway::post(std::string_view method, const json& body, Repeat repeat) {
    platform::Clock& clock = platform::system_clock();
    const Duration deadline = clock.now() + longest_request;
    std::map<std::string, std::string> problems;
    for (std::size_t tries = 1;; ++tries) {
        const std::string& endpoint = address_.endpoints[member_];
        Response response = send(concat(endpoint, "/v3/", method), body.dump(), longest_try);
        platform::beat();
        if (response.problem.empty()) {
            return std::make_optional(std::move(response.body));
        }
        if (response.problem.ends_with("lease not found") ||
            response.problem.ends_with("lease already exists")) {
            return std::nullopt;
        }
        problems[endpoint] = concat(endpoint, ": ", response.problem);
        member_ = (member_ + 1) % address_.endpoints.size();
        if ((repeat == Repeat::never && response.may_have_arrived) ||
            (clock.now() > deadline && tries >= address_.endpoints.size())) {
            break;
        }
        if (tries % address_.endpoints.size() == 0) {
            clock.sleep(pause_between_rounds);
        }
    }
    std::string message = "etcd does not answer";
    for (const auto& [endpoint, problem] : problems) {
        message += "; " + problem;
    }
    throw Error(Fault::catalog_unreachable, message,
                "check that a majority of its members is up; 'etcdctl endpoint health' shows them");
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
