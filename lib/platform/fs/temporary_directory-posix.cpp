#include "platform/fs/temporary_directory.h"

#include "platform/base/error.h"
#include "platform/base/posix.h"

#include <cstdlib>
#include <filesystem>

namespace maka::platform {

TemporaryDirectory::TemporaryDirectory() : TemporaryDirectory(std::filesystem::temp_directory_path()) {}

TemporaryDirectory::TemporaryDirectory(const std::string& parent)
    : path_(std::filesystem::absolute(parent) / "maka-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) {
        fail(last_error(), "create", path_);
    }
}

TemporaryDirectory::~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

void remove_tree(const std::string& path) {
    std::error_code error;
    std::filesystem::remove_all(path, error);
    check(error, "remove", path);
}

} // namespace maka::platform
