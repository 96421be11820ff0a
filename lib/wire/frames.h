// Messages between a client and `git maka serve`. docs/formats.md describes them.
//
// Each side starts with a greeting that names the version. Frames follow: a letter, eight hexadecimal digits
// for the length, and that many bytes. What does not parse, or is too large, throws `bad_request`.
#pragma once

#include "platform/base/file.h"

#include <nlohmann/json_fwd.hpp>

#include <functional>

namespace maka::wire {

// A two-way stream of bytes. `read_some` returns zero once the other side has hung up.
struct Stream {
    std::function<std::size_t(std::span<char>)> read_some;
    std::function<void(std::string_view)> write;
};

// Sends and receives frames. It never reads past a frame, so the stream may be put to another use between
// two.
class Wire {
public:
    // Room for the refs of a repository that has three million.
    static constexpr std::size_t longest_document = std::size_t{1} << 29U;
    static constexpr std::size_t longest_piece = std::size_t{1} << 20U;

    explicit Wire(Stream stream);

    // Sending may hold bytes back until `flush`, or until a document is received.
    void send(nlohmann::json document);
    void send_file(const platform::File& file);
    // To send content of unknown length, call `send_pieces` any number of times, and then `end_pieces`.
    void send_pieces(std::string_view bytes);
    void end_pieces();
    // Tells the other side that the work goes on, so that it keeps waiting.
    void send_beat();
    void flush();

    // Nothing if the other side has hung up between two messages. Throws `unknown_format` for another
    // version.
    std::optional<nlohmann::json> try_receive();
    // Like `try_receive`, but throws `io_error` if the other side has hung up.
    nlohmann::json receive();
    void receive_file(const platform::File& file);
    // Takes a file off the wire, and keeps nothing.
    void skip_file();
    void receive_pieces(const std::function<void(std::string_view)>& take);

private:
    void send_frame(char kind, std::string_view content);
    // These three give false or nothing if the stream ends before their first byte.
    bool try_read(std::string& bytes, std::size_t count) const;
    bool try_receive_greeting();
    std::optional<std::string> receive_frame(char kind, std::size_t longest);

    Stream stream_;
    std::string unsent_;
    bool is_greeted_ = false;
};

} // namespace maka::wire
