// What git has set with the `option` command.
#pragma once

#include "receive/push.h"
#include "transfer/fetch/fetch.h"

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace maka::helper {

class Options {
public:
    // `text` follows "option ". Returns the answer: "ok", "unsupported" or "error <why>".
    std::string set(std::string_view text);

    [[nodiscard]] transfer::FetchOptions for_fetch() const;
    [[nodiscard]] receive::PushOptions for_push() const;
    [[nodiscard]] bool is_on(std::string_view flag) const;
    [[nodiscard]] git::CustomService custom_service() const;
    // By ref, the id that it is expected to have; that is not checked yet, since the hash may not be known.
    [[nodiscard]] const std::map<std::string, std::string>& leases() const { return leases_; }

    // Drops the leases and push options, which git sends again for each batch.
    void forget_push_batch();

private:
    [[nodiscard]] std::string last_of(std::string_view name) const;
    [[nodiscard]] std::vector<std::string> all_of(std::string_view name) const;

    std::map<std::string, std::vector<std::string>, std::less<>> values_;
    std::map<std::string, std::string> leases_;
};

} // namespace maka::helper
