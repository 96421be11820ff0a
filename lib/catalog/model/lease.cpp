#include "catalog/model/lease.h"

#include "platform/base/error.h"
#include "platform/base/log.h"
#include "platform/base/text.h"

#include <utility>

namespace maka::catalog {

using platform::Duration;

struct Lease::Shared {
    platform::Scheduler& scheduler;
    std::shared_ptr<Catalog> catalog;
    Claim claim;
    Duration valid_until = {};
    bool has_ended = false;

    void watch(const platform::Heartbeat& progress, Duration longest_stall) {
        std::uint64_t beats = progress;
        Duration last_beat = scheduler.now();
        while (!scheduler.wait_until([&] { return has_ended; }, scheduler.now() + claim.lifetime / 3)) {
            const Duration asked = scheduler.now();
            if (const std::uint64_t now_beats = progress; now_beats != beats) {
                beats = now_beats;
                last_beat = asked;
            }
            try {
                const bool is_held = asked - last_beat < longest_stall && catalog->renew(claim);
                scheduler.update([&] {
                    valid_until = asked + claim.lifetime;
                    has_ended = has_ended || !is_held;
                });
            } catch (const std::exception& error) {
                log::debug("lease", {{"result", "not-renewed"}, {"cause", error.what()}});
            }
        }
    }
};

Lease::Lease(platform::Scheduler& scheduler, std::shared_ptr<Catalog> catalog, const std::string& key,
             const std::string& who, const LeaseTerms& terms,
             std::shared_ptr<const platform::Heartbeat> progress)
    : shared_(std::make_shared<Shared>(Shared{
          scheduler, std::move(catalog), {key, concat(scheduler.unique_name(), " ", who), terms.lifetime}})) {
    std::optional<LeaseGrant> grant = shared_->catalog->acquire(shared_->claim, terms.longest_wait);
    if (!grant) {
        const std::string holder = shared_->catalog->holders()[key];
        throw Error(Fault::lease_timeout,
                    concat("the lease on ", quote(key), " was not free within ",
                           terms.longest_wait.count() / 1000, " ms",
                           holder.empty() ? "" : concat("; ", who_is(holder), " holds it")),
                    "nothing was changed; try again, or wait longer with maka.leaseTimeout");
    }
    counter_ = grant->counter;
    reading_ = std::move(grant->reading);
    // The grant is a little older than this, so the watchdog's first renewal makes it exact.
    shared_->valid_until = scheduler.now() + terms.lifetime * 2 / 3;
    scheduler.start([shared = shared_, progress = std::move(progress), terms] {
        shared->watch(*progress, terms.longest_stall);
    });
}

Lease::~Lease() {
    try {
        release();
    } catch (const std::exception& error) {
        log::warning(concat("the lease was not released, and will run out by itself: ", error.what()));
    }
}

bool Lease::is_valid() const {
    const Duration now = shared_->scheduler.now();
    return shared_->scheduler.wait_until([&] { return !shared_->has_ended && now < shared_->valid_until; },
                                         now);
}

bool Lease::confirm() const {
    return is_valid() && shared_->catalog->renew(shared_->claim);
}

bool Lease::commit(const Value& next) {
    if (!shared_->catalog->commit(shared_->claim, reading_.value, next)) {
        return false;
    }
    reading_.value = next;
    return true;
}

void Lease::release() {
    if (!std::exchange(is_released_, true)) {
        shared_->scheduler.update([&] { shared_->has_ended = true; });
        shared_->catalog->release(shared_->claim);
    }
}

std::string who_is(const std::string& holder) {
    return holder.substr(holder.find(' ') + 1);
}

} // namespace maka::catalog
