// An object in a file of its own. It is read as a stream, so its size does not matter, and it is always
// checked against its id. libgit2 would hold all of it in memory and could not hand over the stored bytes.
#pragma once

#include "git/formats/object.h"
#include "platform/base/file.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace maka::git {

std::string loose_path(const std::string& object_dir, const ObjectId& id);

// The content of an object's file.
std::string loose_form(const Object& object);

enum class Reflink { never, if_worthwhile };

class LooseObject {
public:
    // Reads the header. Returns nothing if there is no such file.
    static std::optional<LooseObject> open(const std::string& object_dir, const ObjectId& id);
    static std::optional<LooseObject> open_file(const std::string& path, const ObjectId& id);

    LooseObject(LooseObject&&) noexcept;
    LooseObject& operator=(LooseObject&&) noexcept;
    ~LooseObject();

    [[nodiscard]] ObjectType type() const { return type_; }
    [[nodiscard]] std::uint64_t size() const { return size_; }

    // Reading, copying and digesting throw `damaged_object` for a bad file, perhaps after `copy_to` has
    // written everything.
    [[nodiscard]] Object read() &&;
    // Returns the number of bytes written.
    std::uint64_t copy_to(const platform::File& destination, Reflink reflink) &&;
    // The id that the object has under `hash`.
    [[nodiscard]] ObjectId digest(HashAlgorithm hash) &&;

private:
    class Stream;
    using Sink = std::function<void(std::string_view)>;

    LooseObject(const ObjectId& id, platform::File file);
    void drain(const Sink& on_data);

    ObjectId id_;
    std::unique_ptr<Stream> stream_;
    ObjectType type_ = ObjectType::blob;
    std::uint64_t size_ = 0;
    // What was inflated with the header, the header included.
    std::string start_;
};

// `LooseObject::digest`, or nothing if the file is absent, unreadable or damaged.
std::optional<ObjectId> digest_if_sound(const std::string& path, const ObjectId& id, HashAlgorithm hash);

} // namespace maka::git
