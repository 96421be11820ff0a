// stopwatch <report> <command>... [--and <command>...]...
//
// Starts the commands at once and writes "<nanoseconds until the last ended> <peak RSS in KiB>" to <report>.
// Python cannot do this itself: Linux counts the spawning process's memory in a child's peak.

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <set>
#include <vector>

int main(int argc, char** argv) {
    if (argc < 3) {
        std::fputs("usage: stopwatch <report> <command>... [--and <command>...]...\n", stderr);
        return 2;
    }
    std::vector<char**> commands{argv + 2};
    for (int i = 2; i < argc; ++i) {
        if (std::strcmp(argv[i], "--and") == 0) {
            argv[i] = nullptr;
            commands.push_back(argv + i + 1);
        }
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    const auto start = std::chrono::steady_clock::now();
    std::set<pid_t> running;
    bool failed = false;
    for (char** command : commands) {
        pid_t pid = 0;
        if (const int error = posix_spawnp(&pid, command[0], nullptr, nullptr, command, environ)) {
            std::fprintf(stderr, "cannot start '%s': %s\n", command[0], std::strerror(error));
            failed = true;
        } else {
            running.insert(pid);
        }
    }
    long peak_kib = 0;
    while (!running.empty()) {
        int status = 0;
        rusage usage{};
        if (running.erase(wait4(-1, &status, 0, &usage)) != 0) {
            failed = failed || status != 0;
            peak_kib = std::max(peak_kib, usage.ru_maxrss);
        }
    }
    const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;

    // No user waits for detached maintenance, so it is not timed; but it must not slow the next run.
    while (wait(nullptr) > 0) {
    }

    std::FILE* report = std::fopen(argv[1], "w");
    if (report == nullptr) {
        std::perror(argv[1]);
        return 1;
    }
    std::fprintf(report, "%lld %ld\n", static_cast<long long>(elapsed.count()), peak_kib);
    return std::fclose(report) != 0 || failed ? 1 : 0;
}
