// A small linearizable, durable map with a lease on each key. It decides which transactions happen; the
// replicas hold the data.
//
// Any call may throw `catalog_unreachable`, and one that writes may have taken effect all the same. Several
// threads may call at once.
#pragma once

#include "platform/base/system.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace maka::catalog {

using Value = std::optional<std::string>;

constexpr const char* settings_key = "settings";

// A key's value and the store's settings, as they were at one moment.
struct Reading {
    Value value;
    Value settings;
};

struct LeaseGrant {
    // Above the counter of every earlier grant of this key, and not below that of an earlier grant of any
    // other.
    std::uint64_t counter;
    // Taken once the lease was held.
    Reading reading;
};

// Asks for the lease on a key, and stands for that lease in later calls.
struct Claim {
    std::string key;
    // Unique to one lease. It also tells people who holds it.
    std::string holder;
    platform::Duration lifetime;
};

class Catalog {
public:
    virtual ~Catalog() = default;

    virtual Reading read(const std::string& key) = 0;
    // Every key that starts with `prefix`.
    virtual std::map<std::string, std::string> list(const std::string& prefix) = 0;
    // Makes sure that what has been read survives a power cut, even if its writer was killed before syncing
    // it.
    virtual void confirm_durable() = 0;

    // Waits for the lease, and returns nothing if the wait runs out. Waiters are served roughly in order.
    virtual std::optional<LeaseGrant> acquire(const Claim& claim, platform::Duration wait) = 0;
    // Extends the lease by its lifetime. Returns whether the claim still has it.
    virtual bool renew(const Claim& claim) = 0;
    // Ends the lease, unless another claim has it by now. Once it returns, no `commit` of this claim can
    // still take effect.
    virtual void release(const Claim& claim) = 0;
    // The holder of each lease that is held, by key.
    virtual std::map<std::string, std::string> holders() = 0;

    // Sets or removes the key in one step, if the claim still has the lease and the value is `expected`.
    // Returns whether it did. Throws `bad_request` if the value is more than this catalog takes.
    virtual bool commit(const Claim& claim, const Value& expected, const Value& next) = 0;
};

} // namespace maka::catalog
