#include "platform/base/win32.h"

#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>
#include <shellapi.h>

namespace maka::platform {
namespace {

bool is_treacherous(std::string_view name) {
    if (name.empty() || name == "." || name == "..") {
        return false;
    }
    const std::string stem = to_lower(trim(name.substr(0, name.find('.'))));
    const bool is_port = stem.size() == 4 && (stem.starts_with("com") || stem.starts_with("lpt")) &&
                         stem.back() >= '1' && stem.back() <= '9';
    return is_port || stem == "con" || stem == "prn" || stem == "aux" || stem == "nul" || stem == "conin$" ||
           stem == "conout$" || name.ends_with('.') || name.ends_with(' ') ||
           name.find_first_of(":*?\"<>|") != std::string_view::npos;
}

} // namespace

std::error_code last_error() {
    constexpr DWORD disk_quota_exceeded = 1295; // MinGW has no name for it.
    const DWORD code = ::GetLastError();
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NET_NAME:
        return std::make_error_code(std::errc::no_such_file_or_directory);
    case ERROR_DIRECTORY:
        return std::make_error_code(std::errc::not_a_directory);
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return std::make_error_code(std::errc::file_exists);
    case ERROR_ACCESS_DENIED:
        return std::make_error_code(std::errc::permission_denied);
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
        return std::make_error_code(std::errc::device_or_resource_busy);
    case ERROR_DIR_NOT_EMPTY:
        return std::make_error_code(std::errc::directory_not_empty);
    case ERROR_FILENAME_EXCED_RANGE:
        return std::make_error_code(std::errc::filename_too_long);
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
    case disk_quota_exceeded:
        return std::make_error_code(std::errc::no_space_on_device);
    default:
        return {static_cast<int>(code), std::system_category()};
    }
}

std::wstring widen(std::string_view text) {
    std::wstring wide(text.size(), L'\0');
    const int size = static_cast<int>(text.size());
    wide.resize(
        static_cast<std::size_t>(::MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size)));
    return wide;
}

std::string narrow(std::wstring_view text) {
    std::string bytes(3 * text.size(), '\0');
    bytes.resize(static_cast<std::size_t>(
        ::WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), bytes.data(),
                              static_cast<int>(bytes.size()), nullptr, nullptr)));
    return bytes;
}

std::string narrow_path(std::wstring_view path) {
    std::string text = narrow(path);
    std::ranges::replace(text, '\\', '/');
    std::string_view rest = text;
    if (take_prefix(rest, "//?/UNC/")) {
        return concat("//", rest);
    }
    take_prefix(rest, "//?/");
    return std::string(rest);
}

std::error_code widen_path(const std::string& path, std::wstring& wide) {
    if (path == "/dev/null") {
        wide = L"NUL";
        return {};
    }
    wide = widen(path);
    if (wide.size() > longest_path()) {
        return std::make_error_code(std::errc::filename_too_long);
    }
    const std::string plain = narrow_path(wide);
    if (narrow(wide) != path ||
        std::ranges::any_of(split(std::string_view(plain).substr(root_length(plain)), '/'), is_treacherous)) {
        return std::make_error_code(std::errc::invalid_argument);
    }
    std::ranges::replace(wide, L'/', L'\\');
    return {};
}

std::vector<std::string> split_command_line(const std::wstring& line) {
    int count = 0;
    wchar_t** words = line.empty() ? nullptr : ::CommandLineToArgvW(line.c_str(), &count);
    std::vector<std::string> arguments;
    for (int index = 0; words != nullptr && index < count; ++index) {
        arguments.push_back(narrow(words[index]));
    }
    ::LocalFree(words);
    return arguments;
}

} // namespace maka::platform
