// The right to move one key of the catalog, for a while. A lease gives progress, not safety: its holder may
// be paused past it at any moment, so whatever it writes elsewhere must carry the token and be checked there.
#pragma once

#include "catalog/model/catalog.h"
#include "git/repo/settings.h"
#include "platform/base/heartbeat.h"
#include "platform/process/scheduler.h"

#include <memory>

namespace maka::catalog {

struct LeaseTerms {
    platform::Duration lifetime = setting::lease_lifetime.by_default;
    platform::Duration longest_wait = setting::lease_timeout.by_default;
    // The watchdog lets the lease run out once the holder has made no progress for this long.
    platform::Duration longest_stall = std::chrono::seconds(60);
};

class Lease {
public:
    // Waits for the lease, or throws `lease_timeout`. A watchdog task then renews it for as long as
    // `progress` keeps rising.
    Lease(platform::Scheduler& scheduler, std::shared_ptr<Catalog> catalog, const std::string& key,
          const std::string& who, const LeaseTerms& terms,
          std::shared_ptr<const platform::Heartbeat> progress);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    // Releases the lease if the holder has not, and only logs a failure.
    ~Lease();

    [[nodiscard]] std::uint64_t counter() const { return counter_; }
    // The key and the settings as this holder last knew them.
    [[nodiscard]] const Reading& reading() const { return reading_; }
    // Asks nobody, so true only says that the lease was held a moment ago.
    [[nodiscard]] bool is_valid() const;
    // Asks the catalog, which may have ended the lease early. True proves that nobody else has had it since.
    [[nodiscard]] bool confirm() const;

    // Sets the key, and returns whether it did: a lease that was lost sets nothing. If it throws, the outcome
    // is not known.
    [[nodiscard]] bool commit(const Value& next);
    void release();

private:
    struct Shared;

    std::shared_ptr<Shared> shared_;
    std::uint64_t counter_ = 0;
    Reading reading_;
    bool is_released_ = false;
};

// The part of a claim's holder that is for people.
std::string who_is(const std::string& holder);

} // namespace maka::catalog
