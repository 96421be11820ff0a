#include "platform/fs/temporary_directory.h"

#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/system.h"
#include "platform/base/text.h"
#include "platform/base/win32.h"

namespace maka::platform {

TemporaryDirectory::TemporaryDirectory()
    : TemporaryDirectory(
          narrow_path(text_from([](wchar_t* text, DWORD size) { return ::GetTempPathW(size, text); }))) {}

TemporaryDirectory::TemporaryDirectory(const std::string& parent) {
    std::error_code error;
    do {
        path_ = join(normal_path(parent), concat("maka-", random_number() % 1'000'000'000));
        error = make_directory(path_);
    } while (error == std::errc::file_exists);
    check(error, "create", path_);
}

TemporaryDirectory::~TemporaryDirectory() {
    try {
        remove_tree(path_);
    } catch (const Error&) {
        return; // Something in it is still open.
    }
}

// The standard library's `remove_all` would follow junctions, and stop at read-only files.
void remove_tree(const std::string& path) {
    const auto status = status_of(path, Symlinks::keep);
    if (!status) {
        return;
    }
    if (status->kind == FileKind::directory) {
        for (const DirectoryEntry& entry : list_directory(path)) {
            remove_tree(join(path, entry.name));
        }
    }
    std::error_code error = remove_empty_directory(path);
    error = error && status->kind != FileKind::directory ? remove_file(path) : error;
    check(is_absent(error) ? std::error_code() : error, "remove", path);
}

} // namespace maka::platform
