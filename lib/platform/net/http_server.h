// A read-only HTTP server on 127.0.0.1. It answers GET and HEAD, one request for each connection, and only if
// the Host header names this machine, so that a web page cannot reach it through a name of its own.
// It answers only processes of the user who runs it, and that user's guests.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace maka::platform {

struct HttpDocument {
    std::string content_type;
    std::string body;
};

class HttpServer {
public:
    // Gets the path without its query, and gives null if nothing is there. It must not block.
    using Lookup = std::function<std::shared_ptr<const HttpDocument>(std::string_view path)>;

    // For each other user who is let in, the one path that they may read.
    using Guests = std::map<unsigned, std::string>;

    // Listens at once; port 0 takes a free one. Throws `io_error`.
    HttpServer(std::uint16_t port, Lookup lookup, Guests guests);
    ~HttpServer();

    [[nodiscard]] std::uint16_t port() const;
    // Serves on this thread, for ever. A slow client holds up no other.
    void run();

private:
    class Listener;
    std::unique_ptr<Listener> listener_;
};

} // namespace maka::platform
