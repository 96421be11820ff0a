#define DOCTEST_CONFIG_IMPLEMENT
#include "platform/base/system.h"

#include <doctest/doctest.h>

#include <cstdlib>

int main(int argc, char** argv) {
    for (const auto& [name, value] : maka::platform::current_environment()) {
        if (name.starts_with("GIT_") || name.starts_with("MAKA_") || name == "SUDO_UID") {
            ::unsetenv(name.c_str());
        }
    }
    const maka::platform::Environment fixed = {
        {"HOME", "/nonexistent"},       {"LC_ALL", "C"},
        {"GIT_CONFIG_NOSYSTEM", "1"},   {"GIT_CONFIG_GLOBAL", "/dev/null"},
        {"GIT_AUTHOR_NAME", "Test"},    {"GIT_AUTHOR_EMAIL", "test@example.com"},
        {"GIT_COMMITTER_NAME", "Test"}, {"GIT_COMMITTER_EMAIL", "test@example.com"},
    };
    for (const auto& [name, value] : fixed) {
        ::setenv(name.c_str(), value.c_str(), 1);
    }
    return doctest::Context(argc, argv).run();
}
