// An OS lock on a directory or a file. It dies with the process, and no child inherits it.
#pragma once

#include "platform/base/file.h"
#include "platform/base/system.h"

#include <future>
#include <memory>

namespace maka::platform {

class PathLock {
public:
    enum class Attempt { taken, busy, unsupported };

    // Makes no file. On Windows, taking it is `unsupported`.
    explicit PathLock(const std::string& directory);
    // Makes the file, and its directory, if need be. Nobody may ever remove it.
    static PathLock on_new_file(const std::string& path);

    Attempt try_take();
    // Waits for the lock, and returns false if the time ran out. The lock may then still be taken later,
    // until this object is destroyed, and another call goes on from the same place in the queue.
    bool take_within(Duration limit);

    // A tag is a number below 2^62 that the lock's holder shows, and that other processes can ask about. On
    // macOS they see none. Fails only if the system has no room for another lock.
    std::error_code show_tag(std::uint64_t tag);
    [[nodiscard]] bool holder_shows_tag(std::uint64_t tag) const;
    [[nodiscard]] std::optional<std::uint64_t> shown_tag() const;

    // Lock and tags last while any process has this open.
    [[nodiscard]] const File& file() const { return *file_; }

private:
    explicit PathLock(File file) : file_(std::make_shared<File>(std::move(file))) {}

    std::shared_ptr<File> file_;
    std::shared_future<bool> taken_;
};

} // namespace maka::platform
