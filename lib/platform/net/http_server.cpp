// Beast only parses here: its streams and serializers would take far longer to compile than they save.

#include "platform/net/http_server.h"

#include "platform/base/error.h"
#include "platform/base/system.h"
#include "platform/base/text.h"
#include "platform/net/socket_owner.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

#include <array>
#include <deque>

namespace maka::platform {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using Failure = boost::system::error_code;

constexpr std::size_t most_connections = 128;
// A browser sends along the cookies of every other server on localhost.
constexpr std::uint32_t longest_request = 32 * 1024;
constexpr std::chrono::seconds time_to_ask(5);
constexpr std::chrono::seconds time_to_listen(60);

// Any port will do, since a tunnel may have another.
bool names_this_machine(std::string_view host) {
    if (const std::size_t colon = host.rfind(':');
        colon != std::string_view::npos && parse_integer(host.substr(colon + 1))) {
        host = host.substr(0, colon);
    }
    return host == "127.0.0.1" || host == "[::1]" || to_lower(host) == "localhost";
}

TcpEndpoint endpoint_of(const Tcp::endpoint& endpoint) {
    return {asio::ip::make_address_v6(asio::ip::v4_mapped, endpoint.address().to_v4()).to_bytes(),
            endpoint.port()};
}

std::optional<unsigned> peer_user(const Tcp::socket& socket) {
    try {
        const auto user =
            socket_owner(endpoint_of(socket.remote_endpoint()), endpoint_of(socket.local_endpoint()));
        std::ignore = socket.remote_endpoint(); // It throws if the connection has been reset meanwhile.
        return user;
    } catch (const std::runtime_error&) {
        return std::nullopt;
    }
}

class Connection : public std::enable_shared_from_this<Connection> {
public:
    Connection(Tcp::socket socket, const HttpServer::Lookup& lookup, const HttpServer::Guests& guests)
        : socket_(std::move(socket)), deadline_(socket_.get_executor()), lookup_(lookup), guests_(guests) {
        parser_.header_limit(longest_request);
    }

    void start() {
        close_after(time_to_ask);
        read();
    }

    void close() {
        Failure ignored;
        socket_.close(ignored);
        deadline_.cancel();
    }

private:
    void close_after(std::chrono::seconds time) {
        deadline_.expires_after(time);
        deadline_.async_wait([self = shared_from_this()](Failure cancelled) {
            if (!cancelled) {
                self->close();
            }
        });
    }

    // Reading goes on after the answer, since closing with bytes unread could keep the answer from the
    // client.
    void read() {
        socket_.async_read_some(asio::buffer(piece_),
                                [self = shared_from_this()](Failure end, std::size_t size) {
                                    if (end) {
                                        self->close();
                                    } else if (self->document_) {
                                        self->read();
                                    } else {
                                        self->take({self->piece_.data(), size});
                                    }
                                });
    }

    void take(std::string_view bytes) {
        request_ += bytes;
        Failure failure;
        request_.erase(0, parser_.put(asio::buffer(request_), failure));
        if (failure == http::error::header_limit || request_.size() > longest_request) {
            refuse("431 Request Header Fields Too Large", "the request is too long");
        } else if (failure && failure != http::error::need_more) {
            refuse("400 Bad Request", "this is not an HTTP request");
        } else if (parser_.is_header_done()) {
            answer(parser_.get());
        } else {
            read();
        }
    }

    void answer(const http::request<http::empty_body>& request) {
        std::string_view target = request.target();
        const std::string_view path = take_until(target, '?');
        const std::optional<unsigned> user = peer_user(socket_);
        if (!user) {
            refuse("403 Forbidden", "the system does not tell which user is asking");
        } else if (*user != current_user() && !(guests_.contains(*user) && guests_.at(*user) == path)) {
            refuse("403 Forbidden", "this server answers only the user who started it");
        } else if (request.count(http::field::host) != 1 || !names_this_machine(request[http::field::host])) {
            refuse("421 Misdirected Request", "the Host header must be localhost or 127.0.0.1");
        } else if (request.method() != http::verb::get && request.method() != http::verb::head) {
            refuse("405 Method Not Allowed", "this server is read-only");
        } else if (auto document = lookup_(path)) {
            send("200 OK", std::move(document));
        } else {
            refuse("404 Not Found", "there is no such page");
        }
    }

    void refuse(std::string_view status, std::string_view why) {
        send(status, std::make_shared<HttpDocument>(HttpDocument{"text/plain", concat(why, "\n")}));
    }

    void send(std::string_view status, std::shared_ptr<const HttpDocument> document) {
        document_ = std::move(document);
        head_ = concat("HTTP/1.1 ", status, "\r\nContent-Type: ", document_->content_type,
                       "\r\nContent-Length: ", document_->body.size(),
                       "\r\nAllow: GET, HEAD\r\nCache-Control: no-store\r\nConnection: close"
                       "\r\nCross-Origin-Resource-Policy: same-origin\r\nX-Content-Type-Options: nosniff"
                       "\r\nX-Frame-Options: DENY\r\n\r\n");
        const bool has_body = parser_.get().method() != http::verb::head;
        const std::array<asio::const_buffer, 2> parts{
            asio::buffer(head_), asio::buffer(document_->body, has_body ? document_->body.size() : 0)};
        close_after(time_to_listen);
        asio::async_write(socket_, parts, [self = shared_from_this()](Failure failure, std::size_t) {
            self->socket_.shutdown(Tcp::socket::shutdown_send, failure);
            self->read();
        });
    }

    Tcp::socket socket_;
    asio::steady_timer deadline_;
    const HttpServer::Lookup& lookup_;
    const HttpServer::Guests& guests_;
    http::request_parser<http::empty_body> parser_;
    std::array<char, 4096> piece_{};
    // What the parser has not taken yet.
    std::string request_;
    std::string head_;
    std::shared_ptr<const HttpDocument> document_;
};

} // namespace

class HttpServer::Listener {
public:
    Listener(std::uint16_t port, Lookup lookup, Guests guests)
        : lookup_(std::move(lookup)), guests_(std::move(guests)) {
        try {
            acceptor = Tcp::acceptor(events, {asio::ip::address_v4::loopback(), port});
        } catch (const boost::system::system_error& error) {
            fail({error.code().value(), std::generic_category()}, "listen on", concat("127.0.0.1:", port));
        }
    }

    void accept() {
        acceptor.async_accept([this](Failure failure, Tcp::socket socket) {
            if (failure) {
                // Out of descriptors, say: to try again at once would spin.
                pause_.expires_after(std::chrono::milliseconds(100));
                pause_.async_wait([this](Failure) { accept(); });
            } else {
                admit(std::make_shared<Connection>(std::move(socket), lookup_, guests_));
                accept();
            }
        });
    }

    asio::io_context events{1};
    Tcp::acceptor acceptor{events};

private:
    // The oldest connection makes room, so that idle connections cannot keep a new one out.
    void admit(const std::shared_ptr<Connection>& connection) {
        std::erase_if(connections_, [](const auto& known) { return known.expired(); });
        if (connections_.size() >= most_connections) {
            connections_.front().lock()->close();
            connections_.pop_front();
        }
        connections_.push_back(connection);
        connection->start();
    }

    Lookup lookup_;
    Guests guests_;
    asio::steady_timer pause_{events};
    std::deque<std::weak_ptr<Connection>> connections_;
};

HttpServer::HttpServer(std::uint16_t port, Lookup lookup, Guests guests)
    : listener_(std::make_unique<Listener>(port, std::move(lookup), std::move(guests))) {}

HttpServer::~HttpServer() = default;

std::uint16_t HttpServer::port() const {
    return listener_->acceptor.local_endpoint().port();
}

void HttpServer::run() {
    listener_->accept();
    listener_->events.run();
}

} // namespace maka::platform
