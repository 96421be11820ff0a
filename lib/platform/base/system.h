// Facts about this process: environment, user, time.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace maka::platform {

using Environment = std::map<std::string, std::string>;

// Separates the entries of PATH and of lists like it.
extern const char path_list_separator;

std::optional<std::string> environment_variable(const char* name);
Environment current_environment();

// What `main` was given, without the program's name, and in UTF-8 where the system has a choice.
std::vector<std::string> program_arguments(int count, char** arguments);

unsigned current_user();
std::uint64_t random_number();

using Duration = std::chrono::microseconds;

// Monotonic. Tests replace it to check waits without waiting.
class Clock {
public:
    virtual ~Clock() = default;
    virtual Duration now() = 0;
    virtual void sleep(Duration duration) = 0;
};

Clock& system_clock();

// For records that people read, never for decisions.
struct WallTime {
    std::int64_t seconds = 0;
    int minutes_east_of_utc = 0;
};

WallTime wall_time();

} // namespace maka::platform
