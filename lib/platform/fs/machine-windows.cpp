#include "platform/fs/machine.h"

#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/system.h"
#include "platform/base/text.h"
#include "platform/base/win32.h"

#include <array>

namespace maka::platform {

std::string boot_identity() {
    DWORD boots = 0;
    DWORD size = sizeof boots;
    if (::RegGetValueW(
            HKEY_LOCAL_MACHINE,
            LR"(SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters)",
            L"BootId", RRF_RT_REG_DWORD, nullptr, &boots, &size) != ERROR_SUCCESS) {
        throw Error(Fault::unsupported, "this system does not count its boots, which a store's leases need");
    }
    return concat(host_name(), "-", boots);
}

std::string host_name() {
    std::array<wchar_t, 256> name{};
    DWORD size = name.size();
    ::GetComputerNameExW(ComputerNameDnsHostname, name.data(), &size);
    return narrow(name.data());
}

bool may_be_network_filesystem(const std::string& path) {
    std::string real;
    check(get_real_path(path, real), "look at", path);
    return real.starts_with("//") || ::GetDriveTypeW(widen(real.substr(0, 2) + "\\").c_str()) == DRIVE_REMOTE;
}

bool is_memory_filesystem(const std::string& path) {
    return ::GetDriveTypeW(widen(real_path_of(path).value_or("").substr(0, 2) + "\\").c_str()) ==
           DRIVE_RAMDISK;
}

Space space_at(const std::string& path) {
    ULARGE_INTEGER available{};
    ULARGE_INTEGER total{};
    const std::wstring directory = widen(concat(is_directory(path) ? path : parent_of(path), "/"));
    check(error_unless(::GetDiskFreeSpaceExW(directory.c_str(), &available, &total, nullptr)), "look at",
          path);
    return {available.QuadPart, total.QuadPart};
}

std::string user_name() {
    return environment_variable("USERNAME").value_or("unknown user");
}

std::optional<unsigned> user_named(const std::string& name) {
    alignas(SID) std::array<char, SECURITY_MAX_SID_SIZE> account{};
    std::array<wchar_t, 256> domain{};
    DWORD account_size = account.size();
    DWORD domain_size = domain.size();
    SID_NAME_USE kind{};
    const bool is_known = ::LookupAccountNameW(nullptr, widen(name).c_str(), account.data(), &account_size,
                                               domain.data(), &domain_size, &kind) != FALSE &&
                          (kind == SidTypeUser || kind == SidTypeWellKnownGroup);
    const unsigned user = is_known ? user_number(account.data()) : 0;
    return user != 0 ? std::optional(user) : std::nullopt;
}

std::string program_directory() {
    return std::string(parent_of(narrow_path(
        text_from([](wchar_t* text, DWORD size) { return ::GetModuleFileNameW(nullptr, text, size); }))));
}

void share_with_group(const std::string& directory) {
    throw Error(Fault::unsupported, concat("cannot share ", quote(directory), " with its group on Windows"),
                "grant the group access to that directory with icacls instead");
}

// New files inherit their directory's access list by themselves.
void follow_sharing_of(const std::string& /*directory*/) {}

} // namespace maka::platform
