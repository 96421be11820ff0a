#include "platform/base/system.h"

#include "platform/base/error.h"
#include "platform/base/text.h"
#include "platform/base/win32.h"

#include <array>
#include <bcrypt.h>
#include <cctype>
#include <ctime>

namespace maka::platform {
namespace {

constexpr unsigned our_number = 1;

// Room for a TOKEN_USER and the account that it points to.
using UserBuffer =
    std::array<TOKEN_USER, 1 + (SECURITY_MAX_SID_SIZE + sizeof(TOKEN_USER) - 1) / sizeof(TOKEN_USER)>;

PSID account_of(HANDLE process, UserBuffer& buffer) {
    HANDLE raw = nullptr;
    const Handle token(::OpenProcessToken(process, TOKEN_QUERY, &raw) != FALSE ? raw : nullptr);
    DWORD size = 0;
    return token && ::GetTokenInformation(raw, TokenUser, buffer.data(), sizeof buffer, &size) != FALSE
               ? buffer.front().User.Sid
               : nullptr;
}

// Names ignore case here, and the system's own are mixed, as `Path` is.
std::string upper_case(std::string_view name) {
    std::string upper(name);
    for (char& letter : upper) {
        letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    }
    return upper;
}

} // namespace

const char path_list_separator = ';';

std::optional<std::string> environment_variable(const char* name) {
    const std::wstring wide_name = widen(name);
    ::SetLastError(ERROR_SUCCESS);
    const std::wstring value = text_from(
        [&](wchar_t* text, DWORD size) { return ::GetEnvironmentVariableW(wide_name.c_str(), text, size); });
    return value.empty() && ::GetLastError() == ERROR_ENVVAR_NOT_FOUND ? std::nullopt
                                                                       : std::optional(narrow(value));
}

Environment current_environment() {
    const std::unique_ptr<wchar_t, decltype(&::FreeEnvironmentStringsW)> block(::GetEnvironmentStringsW(),
                                                                               &::FreeEnvironmentStringsW);
    Environment environment;
    for (const wchar_t* entry = block.get(); *entry != L'\0'; entry += std::wcslen(entry) + 1) {
        const std::string text = narrow(entry);
        std::string_view value = text;
        // The variables without a name hold each drive's current directory.
        if (const std::string_view name = take_until(value, '='); !name.empty()) {
            environment.emplace(upper_case(name), value);
        }
    }
    return environment;
}

std::vector<std::string> program_arguments(int /*count*/, char** /*arguments*/) {
    std::vector<std::string> arguments = split_command_line(::GetCommandLineW());
    return {arguments.begin() + (arguments.empty() ? 0 : 1), arguments.end()};
}

unsigned user_number(PSID account) {
    static UserBuffer buffer;
    static const PSID ours = account_of(::GetCurrentProcess(), buffer);
    if (account == nullptr || *::GetSidSubAuthorityCount(account) == 0) {
        return 0; // As on FAT, which records no owner.
    }
    // What an administrator makes belongs to that group. Git takes it for theirs too.
    BOOL is_member = FALSE;
    if ((ours != nullptr && ::EqualSid(account, ours) != FALSE) ||
        (::IsWellKnownSid(account, WinBuiltinAdministratorsSid) != FALSE &&
         ::CheckTokenMembership(nullptr, account, &is_member) != FALSE && is_member != FALSE)) {
        return our_number;
    }
    const DWORD last_part = *::GetSidSubAuthority(account, *::GetSidSubAuthorityCount(account) - 1U);
    return last_part == our_number ? 0 : last_part;
}

std::optional<unsigned> user_of_process(HANDLE process) {
    UserBuffer buffer;
    const PSID account = account_of(process, buffer);
    return account == nullptr ? std::nullopt : std::optional(user_number(account));
}

unsigned current_user() {
    return our_number;
}

std::uint64_t random_number() {
    std::uint64_t number = 0;
    if (::BCryptGenRandom(nullptr, reinterpret_cast<PUCHAR>(&number), sizeof number,
                          BCRYPT_USE_SYSTEM_PREFERRED_RNG) < 0) {
        fail(std::make_error_code(std::errc::io_error), "read", "the system's random numbers");
    }
    return number;
}

WallTime wall_time() {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    ::localtime_s(&local, &now);
    return {now, static_cast<int>((::_mkgmtime(&local) - now) / 60)};
}

} // namespace maka::platform
