#include "git/formats/loose_object.h"

#include "git/base/compression.h"
#include "git/base/hasher.h"
#include "platform/base/error.h"
#include "platform/base/text.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>

namespace maka::git {

class LooseObject::Stream {
public:
    Stream(const ObjectId& id, platform::File file) : id_(id), file_(std::move(file)) {
        if (inflateInit(&zlib_) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream() { inflateEnd(&zlib_); }

    // Fills `buffer` unless the data ends first.
    std::string_view inflate_into(std::span<char> buffer) {
        zlib_.next_out = reinterpret_cast<Bytef*>(buffer.data());
        zlib_.avail_out = static_cast<uInt>(buffer.size());
        while (zlib_.avail_out > 0 && !ended_) {
            if (zlib_.avail_in == 0 && !refill()) {
                damaged("is cut off");
            }
            const int result = inflate(&zlib_, Z_NO_FLUSH);
            if (result == Z_MEM_ERROR) {
                throw std::bad_alloc();
            }
            ended_ = result == Z_STREAM_END;
            if (!ended_ && result != Z_OK) {
                damaged("does not inflate");
            }
            if (ended_ && (zlib_.avail_in > 0 || refill())) {
                damaged("is followed by other data");
            }
        }
        return {buffer.data(), buffer.size() - zlib_.avail_out};
    }

    // Inflates all of the data in one call, which is several times faster. Call it straight after the header.
    // Returns nothing if the file is large or unsound, and then `inflate_into` goes on as if this had not
    // been called.
    std::optional<std::string> inflate_at_once(std::uint64_t size) {
        constexpr std::uint64_t largest = 16U << 20U;
        if (ended_ || size > largest || file_.status().size > largest) {
            return std::nullopt;
        }
        stored_ += file_.read_rest();
        zlib_.next_in = reinterpret_cast<const Bytef*>(stored_.data()) + zlib_.total_in;
        zlib_.avail_in = static_cast<uInt>(stored_.size() - zlib_.total_in);
        std::string data;
        return git::inflate_into(data, stored_, size) == stored_.size() ? std::optional(std::move(data))
                                                                        : std::nullopt;
    }

    // Sends the file's bytes there, those that were already read included.
    void copy_stored_bytes_to(const platform::File& destination) {
        destination.write(stored_);
        copy_ = &destination;
    }

    [[nodiscard]] std::uint64_t stored_size() const { return zlib_.total_in; }
    [[nodiscard]] const platform::File& file() const { return file_; }
    void header_is_read() { in_header_ = false; }

    [[noreturn]] void damaged(std::string_view problem) const {
        damaged_object(id_, concat("in ", quote(file_.path()), " ", problem));
    }

private:
    bool refill() {
        constexpr std::size_t first_read = 4096;
        constexpr std::size_t largest_read = 256U << 10U;
        constexpr std::uint64_t writeback_step = 8U << 20U;
        const std::size_t kept = in_header_ ? stored_.size() : 0;
        if (kept > largest_read) {
            damaged("has no header");
        }
        stored_.resize(kept +
                       (in_header_ ? first_read : std::clamp(stored_.size() * 4, first_read, largest_read)));
        stored_.resize(kept + file_.read_some(std::span(stored_).subspan(kept)));
        const std::string_view fresh = std::string_view(stored_).substr(kept);
        zlib_.next_in = reinterpret_cast<const Bytef*>(fresh.data());
        zlib_.avail_in = static_cast<uInt>(fresh.size());
        if (copy_ != nullptr) {
            copy_->write(fresh);
            if (stored_size() % writeback_step + fresh.size() >= writeback_step) {
                copy_->start_writeback();
            }
        }
        return !fresh.empty();
    }

    ObjectId id_;
    platform::File file_;
    z_stream zlib_{};
    std::string stored_;
    const platform::File* copy_ = nullptr;
    bool in_header_ = true;
    bool ended_ = false;
};

std::string loose_path(const std::string& object_dir, const ObjectId& id) {
    const std::string hex = id.hex();
    return concat(object_dir, "/", std::string_view(hex).substr(0, 2), "/", std::string_view(hex).substr(2));
}

std::string loose_form(const Object& object) {
    std::string stored;
    append_deflated(stored, header_of(object.type, object.data.size()) + object.data, Effort::loose);
    return stored;
}

std::optional<LooseObject> LooseObject::open(const std::string& object_dir, const ObjectId& id) {
    return open_file(loose_path(object_dir, id), id);
}

std::optional<LooseObject> LooseObject::open_file(const std::string& path, const ObjectId& id) {
    auto file = platform::File::open(path);
    return file ? std::optional(LooseObject(id, std::move(*file))) : std::nullopt;
}

LooseObject::LooseObject(const ObjectId& id, platform::File file)
    : id_(id), stream_(std::make_unique<Stream>(id, std::move(file))) {
    std::array<char, 32> buffer{};
    start_ = stream_->inflate_into(buffer);
    stream_->header_is_read();
    std::string_view header = start_;
    const auto type = type_named(take_until(header, ' '));
    type_ = type.value_or(type_);
    size_ = static_cast<std::uint64_t>(parse_integer(take_until(header, '\0')).value_or(0));
    if (!type || !start_.starts_with(header_of(type_, size_))) {
        stream_->damaged("has a malformed header");
    }
}

LooseObject::LooseObject(LooseObject&&) noexcept = default;
LooseObject& LooseObject::operator=(LooseObject&&) noexcept = default;
LooseObject::~LooseObject() = default;

void LooseObject::drain(const Sink& on_data) {
    const std::size_t header_size = start_.find('\0') + 1;
    Hasher hasher(id_.hash());
    hasher.add(std::string_view(start_).substr(0, header_size));
    std::uint64_t size = 0;
    std::array<char, 65536> buffer;
    std::string_view piece = std::string_view(start_).substr(header_size);
    do {
        size += piece.size();
        hasher.add(piece);
        on_data(piece);
        piece = stream_->inflate_into(buffer);
    } while (!piece.empty() && size <= size_);
    if (size != size_ || hasher.finish() != id_) {
        stream_->damaged("does not match its id");
    }
}

Object LooseObject::read() && {
    constexpr std::uint64_t worth_starting_again = 2048;
    const std::size_t header_size = start_.find('\0') + 1;
    if (auto data =
            size_ > worth_starting_again ? stream_->inflate_at_once(header_size + size_) : std::nullopt;
        data && Hasher(id_.hash()).add(*data).finish() == id_) {
        return {type_, std::move(data->erase(0, header_size))};
    }
    Object object{type_, {}};
    // Growing by doubling would take up to twice the size. The header is not verified yet, hence the limit.
    constexpr std::uint64_t most_reserved = 64U << 20U;
    object.data.reserve(std::min(size_, most_reserved));
    drain([&](std::string_view piece) { object.data += piece; });
    return object;
}

std::uint64_t LooseObject::copy_to(const platform::File& destination, Reflink reflink) && {
    constexpr std::uint64_t worth_sharing = 64U << 10U;
    if (reflink == Reflink::never || size_ < worth_sharing ||
        !platform::reflink(stream_->file(), destination)) {
        stream_->copy_stored_bytes_to(destination);
    }
    drain([](std::string_view) {});
    return stream_->stored_size();
}

ObjectId LooseObject::digest(HashAlgorithm hash) && {
    Hasher hasher(hash);
    hasher.add(header_of(type_, size_));
    drain([&](std::string_view piece) { hasher.add(piece); });
    return hasher.finish();
}

std::optional<ObjectId> digest_if_sound(const std::string& path, const ObjectId& id, HashAlgorithm hash) {
    try {
        auto loose = LooseObject::open_file(path, id);
        return loose ? std::optional(std::move(*loose).digest(hash)) : std::nullopt;
    } catch (const Error& error) {
        if (error.fault() != Fault::damaged_object && error.fault() != Fault::io_error) {
            throw;
        }
        return std::nullopt;
    }
}

} // namespace maka::git
