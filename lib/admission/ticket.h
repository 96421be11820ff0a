// Proof that one operation on one repository was admitted a moment ago. Only the gate makes one, and the
// functions that move data consume one, so code that skips admission does not compile.
//
// It is a snapshot, not a lock: each write checks again as it happens. Never keep one for a later command.
#pragma once

#include "admission/operation.h"
#include "git/repository.h"

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace maka::admission {

class [[nodiscard]] Ticket {
public:
    Ticket(Ticket&&) noexcept = default;
    Ticket& operator=(Ticket&&) noexcept = default;
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket() = default;

    // These throw `internal` if the ticket is spent.
    [[nodiscard]] const git::Repository& repository() const;
    [[nodiscard]] bool covers(const RefAction& action) const;
    // Spends it. Also throws if it was made for another purpose.
    [[nodiscard]] git::Repository redeem(Purpose purpose) &&;

private:
    friend class Gate;

    struct Content {
        git::Repository repository;
        Purpose purpose;
        std::map<std::string, Action, std::less<>> refs;
    };

    explicit Ticket(std::unique_ptr<Content> content) : content_(std::move(content)) {}
    [[nodiscard]] const Content& content() const;

    std::unique_ptr<Content> content_;
};

} // namespace maka::admission
