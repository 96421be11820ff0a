// Messages between a client and `git maka serve`. docs/formats.md describes them.
//
// Each side starts with a greeting that names the version. Frames follow: a letter, eight hexadecimal digits
// for the length, and that many bytes. What does not parse, or is too large, throws `bad_request`.
#pragma once

#include "platform/base/file.h"

#include <nlohmann/json_fwd.hpp>

#include <functional>

namespace maka::wire {

// Bytes that arrive in order. Reading gives zero at their end.
struct Stream {
    std::function<std::size_t(std::span<char>)> read_some;
    std::function<void(std::string_view)> write;
};

// It never reads past a frame, so the stream may be put to another use between two.
class Wire {
public:
    // Room for the refs of a repository that has three million.
    static constexpr std::size_t longest_document = std::size_t{1} << 29U;
    static constexpr std::size_t longest_piece = std::size_t{1} << 20U;

    explicit Wire(Stream stream);

    // These may hold bytes back until `flush`, or until something is received.
    void send(nlohmann::json document);
    void send_file(const platform::File& file);
    // A stream of unknown length: any number of the first, and then the second.
    void send_pieces(std::string_view bytes);
    void end_pieces();
    // Says that the work goes on.
    void send_beat();
    void flush();

    // False if the other side has hung up between two messages. Throws `unknown_format` for another version.
    bool try_receive(nlohmann::json& document);
    // Throws `io_error` instead.
    nlohmann::json receive();
    // Null throws the content away.
    void receive_file(const platform::File* file);
    void receive_pieces(const std::function<void(std::string_view)>& take);

private:
    void send_frame(char kind, std::string_view content);
    bool read_exactly(std::string& bytes, std::size_t count) const;
    bool receive_greeting();
    std::optional<std::string> receive_frame(char kind, std::size_t longest);

    Stream stream_;
    std::string unsent_;
    bool is_greeted_ = false;
};

} // namespace maka::wire
