// A small linearizable, durable map with a lease on each key. It decides; the replicas hold the data.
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

// Both at one moment.
struct Reading {
    Value value;
    Value settings;
};

struct LeaseGrant {
    // Above that of every earlier grant of this key, and not below that of any other.
    std::uint64_t counter;
    // As it was once the lease was held.
    Reading reading;
};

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

    // Waiters are served roughly in order. Nothing if the wait ran out.
    virtual std::optional<LeaseGrant> acquire(const Claim& claim, platform::Duration wait) = 0;
    // False if the lease has been lost.
    virtual bool renew(const Claim& claim) = 0;
    // Does nothing to another's lease. Once it returns, no `commit` of this claim can still take effect.
    virtual void release(const Claim& claim) = 0;
    // By key.
    virtual std::map<std::string, std::string> holders() = 0;

    // Sets or removes the key in one step, if the claim still has the lease and the value is `expected`.
    // Throws `bad_request` if the value is more than this catalog takes.
    virtual bool commit(const Claim& claim, const Value& expected, const Value& next) = 0;
};

} // namespace maka::catalog
