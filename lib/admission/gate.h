// The admission core. It runs the three layers, changes nothing on disk, and is the only maker of tickets.
#pragma once

#include "admission/address.h"
#include "admission/backoff.h"
#include "admission/findings.h"
#include "admission/policy.h"
#include "admission/ticket.h"

#include <optional>

namespace maka::admission {

struct [[nodiscard]] Verdict {
    Findings findings;
    // There is a ticket unless the whole operation is refused. For a push it covers the refs that may go
    // ahead, perhaps none.
    std::optional<Ticket> ticket;
};

class Gate {
public:
    // `clock` must outlive this.
    Gate(Address address, Policy policy, platform::Clock& clock = platform::system_clock())
        : address_(std::move(address)), policy_(std::move(policy)), clock_(&clock) {}

    // Runs the layers once. Throws only for what is not a verdict on the operation, such as a config that
    // does not parse.
    Verdict look(const Operation& operation) const;
    // Runs the layers again after each wait, for as long as a lock is all that stands in the way of some ref.
    Verdict admit(const Operation& operation) const;

    // The waits for locks that are met after admission, by the write itself.
    [[nodiscard]] Backoff backoff() const { return {*clock_, policy_.lock_timeout}; }
    [[nodiscard]] const Address& address() const { return address_; }

private:
    Verdict look_past(const Operation& operation, const std::optional<std::string>& busy_lock) const;

    Address address_;
    Policy policy_;
    platform::Clock* clock_;
};

} // namespace maka::admission
