#include "wire/frames.h"

#include "platform/base/text.h"
#include "wire/document.h"

#include <boost/algorithm/hex.hpp>

namespace maka::wire {
namespace {

constexpr std::string_view greeting_word = "maka-wire ";
constexpr std::string_view version = "2";
constexpr std::size_t header_size = 9;
constexpr char document_frame = 'J';
constexpr char piece_frame = 'D';
constexpr char beat_frame = 'B';

[[noreturn]] void hung_up() {
    throw Error(Fault::io_error, "the connection ended");
}

} // namespace

Wire::Wire(Stream stream) : stream_(std::move(stream)), unsent_(concat(greeting_word, version, "\n")) {}

void Wire::send_frame(char kind, std::string_view content) {
    unsent_ += kind;
    boost::algorithm::hex_lower(std::array{static_cast<std::uint32_t>(content.size())},
                                std::back_inserter(unsent_));
    unsent_ += content;
    // One write for a whole request: a second small one would wait for the first to be acknowledged.
    if (unsent_.size() >= longest_piece) {
        flush();
    }
}

void Wire::send(Json document) {
    const std::string text = to_message(std::move(document));
    if (text.size() > longest_document) {
        throw Error(Fault::bad_request, concat("a message is longer than ", longest_document, " bytes"));
    }
    send_frame(document_frame, text);
}

void Wire::send_file(const platform::File& file) {
    std::vector<char> piece(std::clamp<std::size_t>(file.status().size, 1, longest_piece));
    for (std::size_t count = 1; count > 0;) {
        count = file.read_some(piece);
        send_frame(piece_frame, {piece.data(), count});
    }
}

void Wire::send_pieces(std::string_view bytes) {
    for (std::size_t start = 0; start < bytes.size(); start += longest_piece) {
        send_frame(piece_frame, bytes.substr(start, longest_piece));
    }
}

void Wire::end_pieces() {
    send_frame(piece_frame, {});
}

void Wire::send_beat() {
    send_frame(beat_frame, {});
    flush();
}

void Wire::flush() {
    stream_.write(std::exchange(unsent_, {}));
}

// Memory grows only as bytes arrive, whatever length was claimed.
bool Wire::try_read(std::string& bytes, std::size_t count) const {
    bytes.clear();
    for (std::size_t filled = 0; filled < count;) {
        bytes.resize(std::min(count, filled + longest_piece));
        const std::size_t arrived = stream_.read_some(std::span(bytes).subspan(filled));
        if (arrived == 0 && filled > 0) {
            hung_up();
        }
        if (arrived == 0) {
            return false;
        }
        filled += arrived;
    }
    return true;
}

bool Wire::try_receive_greeting() {
    constexpr std::size_t longest_greeting = 80;
    std::string line;
    for (std::string letter; line.size() < longest_greeting && try_read(letter, 1) && letter != "\n";) {
        line += letter;
    }
    std::string_view theirs = line;
    if (!line.empty() && !take_prefix(theirs, greeting_word)) {
        throw Error(Fault::bad_request,
                    concat("the other side wrote ", quote(line), " instead of Maka's greeting"),
                    "the login shell there must print nothing");
    }
    if (!line.empty() && theirs != version) {
        throw Error(Fault::unknown_format,
                    concat("the other side speaks version ", quote(theirs),
                           " of Maka's protocol, and this side version ", version),
                    "install the same release of Maka on both");
    }
    return !line.empty();
}

std::optional<std::string> Wire::receive_frame(char kind, std::size_t longest) {
    if (!is_greeted_ && !(is_greeted_ = try_receive_greeting())) {
        return std::nullopt;
    }
    for (std::string header; try_read(header, header_size);) {
        const std::int64_t length = parse_integer(std::string_view(header).substr(1), 16).value_or(-1);
        if (header.front() == beat_frame && length == 0) {
            continue;
        }
        if (header.front() != kind || length < 0 || static_cast<std::size_t>(length) > longest) {
            throw Error(Fault::bad_request,
                        concat("the frame ", quote(header), " is out of place, malformed or longer than ",
                               longest, " bytes"));
        }
        std::string content;
        if (!try_read(content, static_cast<std::size_t>(length))) {
            hung_up();
        }
        return content;
    }
    return std::nullopt;
}

std::optional<Json> Wire::try_receive() {
    flush();
    const std::optional<std::string> text = receive_frame(document_frame, longest_document);
    if (!text) {
        return std::nullopt;
    }
    return std::optional<Json>(std::in_place, parse_message(*text, "a message"));
}

Json Wire::receive() {
    std::optional<Json> document = try_receive();
    if (!document) {
        hung_up();
    }
    return std::move(*document);
}

void Wire::receive_file(const platform::File& file) {
    receive_pieces([&file](std::string_view piece) { file.write(piece); });
}

void Wire::skip_file() {
    receive_pieces([](std::string_view) {});
}

void Wire::receive_pieces(const std::function<void(std::string_view)>& take) {
    while (const std::optional<std::string> piece = receive_frame(piece_frame, longest_piece)) {
        if (piece->empty()) {
            return;
        }
        take(*piece);
    }
    hung_up();
}

} // namespace maka::wire
