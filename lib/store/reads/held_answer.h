// What serving a fetch and serving an archive share.
#pragma once

#include "platform/process/process.h"
#include "store/reads/read_service.h"

namespace maka::store {

// An answer that is held back until `release`. After that, what is added goes straight to the client.
class HeldAnswer {
public:
    explicit HeldAnswer(ReadClient& client) : client_(client) {}

    void add(std::string_view bytes);
    void release();
    [[nodiscard]] bool is_released() const { return is_released_; }

private:
    ReadClient& client_;
    std::string held_;
    bool is_released_ = false;
};

// A git program for `snapshot`. It sees objects as they are stored, and uses no file that is derived from
// them and that Maka does not check.
platform::Command serving_command(const git::Repository& snapshot, const std::vector<std::string>& arguments);

// Unless the command has succeeded, throws `git_failed` with the last line of `said`, its standard error.
void expect_served(const platform::Command& command, const platform::Exit& exit, std::string_view said);
// Runs the command and returns its output, or throws as `expect_served` does.
std::string served_output(const platform::Command& command);

} // namespace maka::store
