// These tests need no git and no shell, so that they run wherever lib/platform does.
#pragma once

#include "git/repo/repository.h"
#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/case_folding.h"
#include "platform/fs/durable.h"
#include "platform/fs/temporary_directory.h"

#define DOCTEST_CONFIG_SUPER_FAST_ASSERTS
#define DOCTEST_CONFIG_USE_STD_HEADERS
#include <doctest/doctest.h>

namespace maka::test {

using Words = std::vector<std::string>;

struct Directory {
    [[nodiscard]] std::string path_of(std::string_view name) const { return platform::join(path, name); }
    [[nodiscard]] std::string read(std::string_view name) const {
        return platform::read_file(path_of(name)).value_or("absent");
    }
    void write(std::string_view name, std::string_view content) const {
        platform::make_directories_durably(std::string(platform::parent_of(path_of(name))));
        platform::replace_file_durably(path_of(name), content);
    }

    platform::TemporaryDirectory scratch;
    std::string path = platform::real_path_of(scratch.path()).value();
};

// It has no config and no objects.
struct Skeleton : Directory {
    Skeleton() {
        write("HEAD", "ref: refs/heads/main\n");
        platform::make_directories_durably(path_of("refs/heads"));
        platform::make_directories_durably(path_of("objects"));
    }

    // Found out apart from the code under test.
    [[nodiscard]] bool ignores_case() const { return read("head") != "absent"; }
};

} // namespace maka::test
