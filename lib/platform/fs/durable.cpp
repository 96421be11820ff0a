#include "platform/fs/durable.h"

#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/fs/temporary_file.h"

namespace maka::platform {
namespace {

void sync_parent_of(const std::string& path) {
    const std::string parent(parent_of(path));
    check(sync_path(parent), "sync", parent);
}

} // namespace

void replace_file_durably(const std::string& path, std::string_view content, unsigned permissions) {
    TemporaryFile file(path + replacement_infix, permissions);
    file.file().write(content);
    file.close();
    check(sync_path(file.path()), "sync", file.path());
    check(file.rename_to(path), "replace", path);
    sync_parent_of(path);
}

// NOLINTNEXTLINE(misc-no-recursion): once for each missing parent.
void make_directories_durably(const std::string& path) {
    if (is_directory(path)) {
        return;
    }
    if (parent_of(path) != path) {
        make_directories_durably(std::string(parent_of(path)));
    }
    const std::error_code error = make_directory(path);
    check(error == std::errc::file_exists && is_directory(path) ? std::error_code() : error, "create", path);
    sync_parent_of(path);
}

void rename_durably(const std::string& from, const std::string& to) {
    make_directories_durably(std::string(parent_of(to)));
    check(rename_file(from, to), "move", from);
    sync_parent_of(to);
    sync_parent_of(from);
}

} // namespace maka::platform
