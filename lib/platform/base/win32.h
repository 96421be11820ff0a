// Helpers for the Windows API, shared only by the Windows sources of lib/platform.
#pragma once

#include "platform/base/file.h"

#include <memory>
#include <string>
#include <string_view>
#include <system_error>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

namespace maka::platform {

// The thread's last error, as the POSIX error of the same meaning, where there is one.
std::error_code last_error();

inline std::error_code error_unless(BOOL succeeded) {
    return succeeded != FALSE ? std::error_code() : last_error();
}

struct HandleCloser {
    void operator()(HANDLE handle) const { ::CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

inline Handle own(HANDLE handle) {
    return Handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle);
}

HANDLE handle_of(const File& file);
File file_of(Handle handle, const std::string& path);

// These convert from and to UTF-8. What is not valid becomes U+FFFD.
std::wstring widen(std::string_view text);
std::string narrow(std::wstring_view text);
// The path in UTF-8, with forward slashes, and without `\\?\`.
std::string narrow_path(std::wstring_view path);
// Refuses what is too long or not UTF-8, and names that Windows would take for others, such as `nul` or `a.`.
std::error_code widen_path(const std::string& path, std::wstring& wide);

// Opens a file or a directory, and leaves others free to read, write, replace and remove the file.
Handle open_handle(const std::string& path, DWORD access, DWORD disposition, DWORD flags,
                   std::error_code& error);
std::error_code status_of_handle(HANDLE handle, FileStatus& status);

// A number that equals `current_user()` exactly if the account is ours.
unsigned user_number(PSID account);
std::optional<unsigned> user_of_process(HANDLE process);

// For calls that fill a buffer with text, and return at least its size if it is too small. Empty on failure.
template <typename Call>
std::wstring text_from(const Call& call) {
    std::wstring text(MAX_PATH, L'\0');
    DWORD length = 0;
    while ((length = call(text.data(), static_cast<DWORD>(text.size()))) >= text.size()) {
        text.resize(2 * std::size_t{length});
    }
    text.resize(length);
    return text;
}

// Splits a command line as the C runtime does.
std::vector<std::string> split_command_line(const std::wstring& line);

} // namespace maka::platform
