#include "platform/base/system.h"

#include "platform/base/error.h"
#include "platform/base/posix.h"
#include "platform/base/text.h"

#include <cstdlib>
#include <ctime>
#include <sys/random.h>
#include <unistd.h>

extern char** environ; // Not every system declares it.

namespace maka::platform {

const char path_list_separator = ':';

std::optional<std::string> environment_variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

Environment current_environment() {
    Environment environment;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        std::string_view value = *entry;
        const std::string_view name = take_until(value, '=');
        environment.emplace(name, value);
    }
    return environment;
}

std::vector<std::string> program_arguments(int count, char** arguments) {
    return {arguments + (count > 0 ? 1 : 0), arguments + count};
}

unsigned current_user() {
    return ::geteuid();
}

std::uint64_t random_number() {
    std::uint64_t number = 0;
    check(error_of(::getentropy(&number, sizeof number)), "read", "the system's random numbers");
    return number;
}

WallTime wall_time() {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    ::localtime_r(&now, &local);
    return {now, static_cast<int>(local.tm_gmtoff / 60)};
}

} // namespace maka::platform
