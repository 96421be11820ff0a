#include "platform/base/filesystem.h"

#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/system.h"
#include "platform/base/win32.h"

#include <aclapi.h>
#include <algorithm>
#include <cstring>

namespace maka::platform {
namespace {

constexpr DWORD sharing_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

FileKind kind_of(DWORD attributes, DWORD reparse_tag) {
    if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 && IsReparseTagNameSurrogate(reparse_tag)) {
        return FileKind::symlink; // Or a junction.
    }
    return (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? FileKind::directory : FileKind::file;
}

// Windows does not tell a file that stands in a directory's place from a directory that is missing.
bool lies_below_file(const std::string& path) {
    for (std::string_view parent = parent_of(path); parent_of(parent) != parent; parent = parent_of(parent)) {
        if (const DWORD attributes = ::GetFileAttributesW(widen(parent).c_str());
            attributes != INVALID_FILE_ATTRIBUTES) {
            return (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0;
        }
    }
    return false;
}

// `call` gets the wide path, and returns whether it succeeded.
template <typename Call>
std::error_code with_wide(const std::string& path, const Call& call) {
    std::wstring wide;
    std::error_code error = widen_path(path, wide);
    error = error ? error : error_unless(call(wide.c_str()));
    return is_absent(error) && lies_below_file(path) ? std::make_error_code(std::errc::not_a_directory)
                                                     : error;
}

// Virus scanners, indexers and git itself open files for a moment without sharing them.
template <typename Call>
std::error_code despite_sharing(const Call& call) {
    constexpr DWORD longest_pause_ms = 512;
    std::error_code error = call();
    for (DWORD pause = 1; pause <= longest_pause_ms && (error == std::errc::device_or_resource_busy ||
                                                        error == std::errc::permission_denied);
         pause *= 2) {
        ::Sleep(pause);
        error = call();
    }
    return error;
}

// Git makes objects read-only, which here also bars replacing, removing and syncing them.
bool make_writable(const std::string& path) {
    FileStatus status;
    return !get_status(path, status, Symlinks::keep) && (status.mode & 0200U) == 0 && !set_mode(path, 0666);
}

// Unlike `MoveFileEx` it replaces a file that others have open, but it needs NTFS and Windows 10.
BOOL rename_as_posix(const std::string& from, const wchar_t* to) {
    constexpr auto rename_info_ex = static_cast<FILE_INFO_BY_HANDLE_CLASS>(22);
    constexpr DWORD replace_and_posix_semantics = 1 | 2;
    std::error_code error;
    const Handle file = open_handle(from, DELETE, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT, error);
    const std::wstring name =
        text_from([&](wchar_t* text, DWORD size) { return ::GetFullPathNameW(to, size, text, nullptr); });
    const std::size_t name_size = name.size() * sizeof(wchar_t);
    std::vector<char> request(sizeof(FILE_RENAME_INFO) + name_size);
    std::memcpy(request.data(), &replace_and_posix_semantics, sizeof(DWORD));
    reinterpret_cast<FILE_RENAME_INFO*>(request.data())->FileNameLength = static_cast<DWORD>(name_size);
    std::memcpy(request.data() + offsetof(FILE_RENAME_INFO, FileName), name.data(), name_size);
    return file && ::SetFileInformationByHandle(file.get(), rename_info_ex, request.data(),
                                                static_cast<DWORD>(request.size()));
}

DWORD rights_for(Access access) {
    switch (access) {
    case Access::write:
        return FILE_WRITE_DATA;
    case Access::execute:
        return FILE_EXECUTE;
    case Access::change_directory:
        return FILE_ADD_FILE | FILE_ADD_SUBDIRECTORY;
    case Access::read:
    case Access::list_directory:
        break;
    }
    return FILE_READ_DATA;
}

} // namespace

Handle open_handle(const std::string& path, DWORD access, DWORD disposition, DWORD flags,
                   std::error_code& error) {
    Handle handle;
    const auto open = [&] {
        return with_wide(path, [&](const wchar_t* wide) {
            handle = own(::CreateFileW(
                wide, access, sharing_all, nullptr, disposition,
                flags | (disposition == OPEN_EXISTING ? FILE_FLAG_BACKUP_SEMANTICS : 0), nullptr));
            return handle != nullptr;
        });
    };
    error = open();
    // A name that is being removed, such as a lock's, denies access until the last handle to it is closed.
    if (error == std::errc::device_or_resource_busy ||
        (error == std::errc::permission_denied && disposition == CREATE_NEW)) {
        error = despite_sharing(open);
    }
    return handle;
}

std::error_code status_of_handle(HANDLE handle, FileStatus& status) {
    status = {};
    if (::GetFileType(handle) != FILE_TYPE_DISK) {
        return {};
    }
    BY_HANDLE_FILE_INFORMATION file{};
    FILE_BASIC_INFO times{};
    FILE_ATTRIBUTE_TAG_INFO reparse{};
    if (::GetFileInformationByHandle(handle, &file) == FALSE ||
        ::GetFileInformationByHandleEx(handle, FileBasicInfo, &times, sizeof times) == FALSE) {
        return last_error();
    }
    ::GetFileInformationByHandleEx(handle, FileAttributeTagInfo, &reparse, sizeof reparse);
    PSID owner = nullptr;
    PSECURITY_DESCRIPTOR security = nullptr;
    ::GetSecurityInfo(handle, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, &owner, nullptr, nullptr, nullptr,
                      &security);
    constexpr std::int64_t ticks_before_1970 = 116'444'736'000'000'000;
    status = {.kind = kind_of(file.dwFileAttributes, reparse.ReparseTag),
              .identity = {file.dwVolumeSerialNumber,
                           std::uint64_t{file.nFileIndexHigh} << 32U | file.nFileIndexLow},
              .size = std::uint64_t{file.nFileSizeHigh} << 32U | file.nFileSizeLow,
              .mode = (file.dwFileAttributes & FILE_ATTRIBUTE_READONLY) != 0 ? 0444U : 0666U,
              .owner = user_number(owner),
              .change_stamp = std::max<std::int64_t>(times.ChangeTime.QuadPart - ticks_before_1970, 0) * 100};
    ::LocalFree(security);
    return {};
}

bool is_out_of_space(std::error_code error) {
    return error == std::errc::no_space_on_device;
}

std::error_code get_status(const std::string& path, FileStatus& status, Symlinks symlinks) {
    std::error_code error;
    const Handle file = open_handle(path, FILE_READ_ATTRIBUTES | READ_CONTROL, OPEN_EXISTING,
                                    symlinks == Symlinks::keep ? FILE_FLAG_OPEN_REPARSE_POINT : 0, error);
    if (error == std::errc::invalid_argument) {
        return std::make_error_code(std::errc::no_such_file_or_directory); // No file can have that name.
    }
    return file ? status_of_handle(file.get(), status) : error;
}

std::error_code check_access(const std::string& path, Access access) {
    std::error_code error;
    open_handle(path, rights_for(access), OPEN_EXISTING, 0, error);
    return error;
}

std::error_code get_real_path(const std::string& path, std::string& real) {
    std::error_code error;
    const Handle file = open_handle(path, 0, OPEN_EXISTING, 0, error);
    if (!file) {
        return error;
    }
    const std::wstring final_path = text_from(
        [&](wchar_t* text, DWORD size) { return ::GetFinalPathNameByHandleW(file.get(), text, size, 0); });
    if (final_path.empty()) {
        return last_error();
    }
    real = narrow_path(final_path);
    return {};
}

// Returns where the link finally leads, rather than its text.
std::optional<std::string> read_symlink(const std::string& path) {
    FileStatus status;
    std::string target;
    const bool leads_somewhere = !get_status(path, status, Symlinks::keep) &&
                                 status.kind == FileKind::symlink && !get_real_path(path, target);
    return leads_somewhere ? std::optional(target) : std::nullopt;
}

std::string current_directory() {
    const std::wstring path =
        text_from([](wchar_t* text, DWORD size) { return ::GetCurrentDirectoryW(size, text); });
    check(error_unless(!path.empty()), "resolve", ".");
    return narrow_path(path);
}

std::size_t root_length(std::string_view path) {
    constexpr std::string_view slashes = "/\\";
    const auto has_slash_at = [&](std::size_t index) { return path.find_first_of(slashes, index) == index; };
    if (has_slash_at(0) && has_slash_at(1)) {
        const std::size_t server_end = path.find_first_of(slashes, 2);
        const std::size_t share_end =
            server_end == path.npos ? server_end : path.find_first_of(slashes, server_end + 1);
        return share_end == path.npos ? path.size() : share_end + 1;
    }
    if (has_slash_at(0)) {
        return 1;
    }
    return has_slash_at(2) && path[1] == ':' ? 3 : 0;
}

// Windows allows longer paths, but git cannot use them unless it is told to.
std::size_t longest_path() {
    return MAX_PATH - 1;
}

std::vector<DirectoryEntry> list_directory(const std::string& path, std::size_t most) {
    WIN32_FIND_DATAW entry{};
    HANDLE search = INVALID_HANDLE_VALUE;
    std::error_code error = with_wide(path, [&](const wchar_t* wide) {
        search = ::FindFirstFileW((std::wstring(wide) + L"\\*").c_str(), &entry);
        return search != INVALID_HANDLE_VALUE;
    });
    std::vector<DirectoryEntry> entries;
    if (!error) {
        const std::unique_ptr<void, decltype(&::FindClose)> open(search, &::FindClose);
        for (bool has_more = true; has_more && entries.size() < most;) {
            if (std::string name = narrow(entry.cFileName); name != "." && name != "..") {
                entries.push_back({std::move(name), kind_of(entry.dwFileAttributes, entry.dwReserved0)});
            }
            has_more = ::FindNextFileW(search, &entry) != FALSE;
            error = error_unless(has_more || ::GetLastError() == ERROR_NO_MORE_FILES);
        }
    }
    check(is_absent(error) ? std::error_code() : error, "list", path);
    return entries;
}

std::error_code make_directory(const std::string& path) {
    return with_wide(path, [](const wchar_t* wide) { return ::CreateDirectoryW(wide, nullptr); });
}

std::error_code remove_empty_directory(const std::string& path) {
    return with_wide(path, ::RemoveDirectoryW);
}

std::error_code remove_file(const std::string& path) {
    return despite_sharing([&] {
        const std::error_code error = with_wide(path, ::DeleteFileW);
        if (error == std::errc::permission_denied && !make_writable(path) && is_directory(path)) {
            return std::make_error_code(std::errc::is_a_directory);
        }
        return error;
    });
}

std::error_code rename_file(const std::string& from, const std::string& to) {
    std::wstring source;
    if (const std::error_code error = widen_path(from, source)) {
        return error;
    }
    return despite_sharing([&] {
        const std::error_code error = with_wide(to, [&](const wchar_t* target) {
            return rename_as_posix(from, target) ||
                   ::MoveFileExW(source.c_str(), target, MOVEFILE_REPLACE_EXISTING);
        });
        if (error == std::errc::permission_denied) {
            make_writable(to);
        }
        return error;
    });
}

std::error_code link_file(const std::string& from, const std::string& to) {
    std::wstring source;
    const std::error_code error = widen_path(from, source);
    return error ? error : with_wide(to, [&](const wchar_t* link) {
        return ::CreateHardLinkW(link, source.c_str(), nullptr);
    });
}

// As in git, a mode says only whether the file is read-only.
std::error_code set_mode(const std::string& path, unsigned mode) {
    return with_wide(path, [&](const wchar_t* wide) {
        constexpr DWORD read_only = FILE_ATTRIBUTE_READONLY;
        const DWORD before = ::GetFileAttributesW(wide);
        return before != INVALID_FILE_ATTRIBUTES &&
               ::SetFileAttributesW(wide, (mode & 0200U) != 0 ? before & ~read_only : before | read_only);
    });
}

std::error_code truncate_file(const std::string& path, std::uint64_t size) {
    std::error_code error;
    const Handle file = open_handle(path, GENERIC_WRITE, OPEN_EXISTING, 0, error);
    FILE_END_OF_FILE_INFO end{};
    end.EndOfFile.QuadPart = static_cast<LONGLONG>(size);
    return file ? error_unless(::SetFileInformationByHandle(file.get(), FileEndOfFileInfo, &end, sizeof end))
                : error;
}

std::error_code sync_path(const std::string& path) {
    std::error_code error;
    Handle file = open_handle(path, GENERIC_WRITE, OPEN_EXISTING, 0, error);
    if (error == std::errc::permission_denied && make_writable(path)) {
        file = open_handle(path, GENERIC_WRITE, OPEN_EXISTING, 0, error);
        set_mode(path, 0444);
    }
    return file ? as_sync_failure(error_unless(::FlushFileBuffers(file.get()))) : error;
}

bool sync_filesystem(const std::string& /*path*/) {
    return false;
}

} // namespace maka::platform
