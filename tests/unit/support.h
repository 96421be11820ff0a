// What the unit tests share. `main` cuts the process off from the user's config and from git's variables.
#pragma once

#include "admission/ticket.h"
#include "git/repo/repository.h"
#include "platform/base/error.h"
#include "platform/base/system.h"
#include "platform/process/process.h"

#include <doctest/doctest.h>

#include <functional>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace maka::test {

using Words = std::vector<std::string>;

// A new directory, removed with all that it holds.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] std::string path_of(const std::string& name) const { return path_ + "/" + name; }
    // Makes any missing directories.
    void write(const std::string& name, const std::string& content) const;
    void remove(const std::string& name) const;
    // Of every file below it, sorted.
    [[nodiscard]] Words file_names() const;

private:
    std::string path_;
};

// Made and driven by stock git. HEAD names refs/heads/main.
class BareRepository : public Scratch {
public:
    BareRepository();

    [[nodiscard]] platform::Command command(const Words& arguments, const std::string& input = {}) const;
    // It must succeed. Returns its output without the last newline.
    std::string git(const Words& arguments, const std::string& input = {}) const;
    [[nodiscard]] bool succeeds(const Words& arguments) const;
    // A commit with no parent, which no ref names.
    [[nodiscard]] git::ObjectId commit(const std::string& message) const;
    [[nodiscard]] git::Repository open() const;
};

// Sets an environment variable, and unsets it at the end of its life.
class Variable {
public:
    Variable(const char* name, const std::string& value);
    Variable(const Variable&) = delete;
    Variable& operator=(const Variable&) = delete;
    ~Variable();

private:
    const char* name_;
};

// Time passes only in `sleep`, which returns at once.
struct FakeClock : platform::Clock {
    platform::Duration now() override { return elapsed; }
    void sleep(platform::Duration duration) override;

    platform::Duration elapsed{};
    std::vector<platform::Duration> sleeps;
    std::function<void()> after_sleep = [] {};
};

// The same numbers on every run, unless `--rand-seed=<n>` is given.
class Random {
public:
    Random();

    std::size_t below(std::size_t limit) { return engine_() % limit; }
    std::string bytes(std::size_t size);
    // Up to `most` of the pieces, joined.
    std::string text(const Words& pieces, std::size_t most);

private:
    std::mt19937_64 engine_;
};

// From "key=value" settings, all in the global scope.
git::Config config_of(const Words& settings);

// What the gate gives for a store that is to be made in `directory`.
admission::StorePlace admit_store(const std::string& directory);

git::ObjectId sha1(std::string_view hex);

// The name of the fault that it throws, or "none".
std::string fault_of(const std::function<void()>& action);

} // namespace maka::test
