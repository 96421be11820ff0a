// What serving a fetch and serving an archive share.
#pragma once

#include "platform/process/process.h"
#include "store/reads/read_service.h"

namespace maka::store {

// An answer that reaches the client only from `release` on.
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

// Throws `git_failed` with the last of git's messages in `said`, unless it has succeeded.
void expect_served(const platform::Command& command, const platform::Exit& exit, std::string_view said);
// Returns its output, or throws the same.
std::string served_output(const platform::Command& command);

} // namespace maka::store
