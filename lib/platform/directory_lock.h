// An exclusive OS lock on a directory. It makes no file, no child inherits it, and it dies with the process.
#pragma once

#include "platform/file.h"
#include "platform/system.h"

#include <cstdint>
#include <memory>
#include <string>

namespace maka::platform {

class DirectoryLock {
public:
    enum class Attempt { taken, busy, unsupported };

    explicit DirectoryLock(const std::string& directory);

    Attempt try_take();
    // False if the time ran out. The lock may then still be taken later, until this object is destroyed.
    bool take_within(Duration limit);

    // The holder may show a number, below 2^62, that others can ask about.
    void show_tag(std::uint64_t tag);
    [[nodiscard]] bool holder_shows_tag(std::uint64_t tag) const;

private:
    std::shared_ptr<File> directory_;
};

} // namespace maka::platform
