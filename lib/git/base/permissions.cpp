#include "git/base/permissions.h"

#include "platform/base/error.h"
#include "platform/base/filesystem.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <cstdlib>

namespace maka::git {
namespace {

constexpr unsigned group_bits = 0660;
constexpr unsigned everybody_bits = 0664;

} // namespace

Permissions::Permissions(const Config& config) {
    const auto value = config.text("core.sharedRepository");
    if (!value || value == "umask") {
        return;
    }
    char* end = nullptr;
    const long number = std::strtol(value->c_str(), &end, 8);
    const long octal = *end == '\0' ? number : 0;
    if (value == "all" || value == "world" || value == "everybody" || octal == 2) {
        bits_ = everybody_bits;
    } else if (octal != 0 && octal != 1) {
        bits_ = static_cast<unsigned>(octal) & 0666U;
        exact_ = true;
        if ((bits_ & 0600U) != 0600U) {
            throw Error(Fault::bad_config, concat("core.sharedRepository is ", quote(*value),
                                                  ", which does not let the owner read and write"));
        }
    } else if (value == "group" || config.boolean("core.sharedRepository") == true) {
        bits_ = group_bits;
    }
}

void Permissions::apply(const std::string& path) const {
    const auto status = is_shared() ? platform::status_of(path) : std::nullopt;
    if (!status) {
        return;
    }
    const unsigned bits = (status->mode & 0200U) == 0 ? bits_ & ~0222U : bits_;
    unsigned mode = (exact_ ? status->mode & ~0777U : status->mode) | bits;
    if (status->kind == platform::FileKind::directory) {
        mode |= (mode & 0444U) >> 2U;
        mode |= (mode & 060U) != 0 ? 02000U : 0U;
    }
    if (mode != status->mode) {
        const std::error_code error = platform::set_mode(path, mode);
        check(platform::is_absent(error) ? std::error_code() : error, "set the permissions of", path);
    }
}

std::error_code Permissions::make_directories(const std::string& path) const {
    std::error_code error = platform::make_directory(path);
    if (error == std::errc::no_such_file_or_directory && platform::parent_of(path) != path) {
        error = make_directories(std::string(platform::parent_of(path)));
        error = error ? error : platform::make_directory(path);
    }
    if (!error) {
        apply(path);
    }
    return error == std::errc::file_exists ? std::error_code() : error;
}

} // namespace maka::git
