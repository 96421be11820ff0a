#include "fake_catalog.h"

namespace maka::simulation {
namespace {

using catalog::Claim;
using catalog::Value;

class FakeCatalog final : public catalog::Catalog, public std::enable_shared_from_this<FakeCatalog> {
    template <typename Serve>
    auto call(Serve serve) {
        return world_.call("catalog", is_remote_, Fault::catalog_unreachable,
                           [self = shared_from_this(), serve = std::move(serve)] {
                               if (self->data_->away_until > self->now()) {
                                   throw Error(Fault::catalog_unreachable, "the catalog is away");
                               }
                               return serve();
                           });
    }

public:
    FakeCatalog(World& world, std::shared_ptr<CatalogData> data, bool is_remote, RecordWatcher watcher)
        : world_(world), data_(std::move(data)), is_remote_(is_remote), watcher_(std::move(watcher)) {}

    catalog::Reading read(const std::string& key) override {
        return call([this, key] { return reading_of(key); });
    }

    std::map<std::string, std::string> list(const std::string& prefix) override {
        auto entries = call([this] { return data_->entries; });
        std::erase_if(entries, [&](const auto& entry) { return !entry.first.starts_with(prefix); });
        return entries;
    }

    void confirm_durable() override {
        call([this] { return sync(); });
    }

    std::optional<catalog::LeaseGrant> acquire(const Claim& claim, Duration wait) override {
        return call([this, claim, wait]() -> std::optional<catalog::LeaseGrant> {
            const Duration deadline = now() + wait;
            const auto is_free = [&] { return data_->leases[claim.key].expiry <= now(); };
            while (!world_.fibers.wait_until(is_free, std::min(deadline, data_->leases[claim.key].expiry))) {
                if (now() >= deadline) {
                    return std::nullopt;
                }
            }
            if (world_.fibers.process()->is_dead) {
                throw Error(Fault::catalog_unreachable, "the process was killed");
            }
            data_->leases[claim.key] = {claim.holder, now() + claim.lifetime};
            sync();
            world_.trace("lease ", data_->counter + 1, " on ", claim.key);
            return catalog::LeaseGrant{++data_->counter, reading_of(claim.key)};
        });
    }

    bool renew(const Claim& claim) override {
        return call([this, claim] { return set_expiry(claim, now() + claim.lifetime); });
    }

    void release(const Claim& claim) override {
        call([this, claim] { return set_expiry(claim, {}); });
    }

    std::map<std::string, std::string> holders() override {
        std::map<std::string, std::string> found;
        for (const auto& [key, hold] : call([this] { return data_->leases; })) {
            if (hold.expiry > now()) {
                found[key] = hold.holder;
            }
        }
        return found;
    }

    bool commit(const Claim& claim, const Value& expected, const Value& next) override {
        return call([this, claim, expected, next] {
            if (!holds(claim) || value_of(claim.key) != expected) {
                world_.note("commit without the lease");
                return false;
            }
            write(claim.key, next);
            if (!is_remote_ && world_.strikes(world_.odds.crash / 20)) {
                world_.note("crash before the catalog's sync");
                world_.fibers.process()->is_dead = true;
                return true;
            }
            sync();
            world_.tempt_sleepers();
            return true;
        });
    }

private:
    Duration now() { return world_.fibers.now(); }

    Value value_of(const std::string& key) {
        const auto entry = data_->entries.find(key);
        return entry == data_->entries.end() ? Value() : Value(entry->second);
    }

    catalog::Reading reading_of(const std::string& key) {
        return {value_of(key), value_of(catalog::settings_key)};
    }

    bool holds(const Claim& claim) {
        const CatalogData::Hold& hold = data_->leases[claim.key];
        return hold.holder == claim.holder && hold.expiry > now();
    }

    bool set_expiry(const Claim& claim, Duration expiry) {
        const bool is_held = holds(claim);
        if (is_held) {
            world_.fibers.update([&] { data_->leases[claim.key].expiry = expiry; });
        }
        return is_held;
    }

    void write(const std::string& key, const Value& next) {
        data_->durable_entries = data_->entries;
        data_->unsynced_transaction.clear();
        if (!next) {
            world_.trace("erases ", key);
            data_->entries.erase(key);
            return;
        }
        data_->entries[key] = *next;
        if (key != catalog::settings_key) {
            const catalog::Record record = catalog::decode_record(*next);
            if (world_.decided.insert(record.state.transaction).second) {
                data_->unsynced_transaction = record.state.transaction;
            }
            watcher_(key, record);
        }
    }

    bool sync() {
        data_->durable_entries.reset();
        return true;
    }

    World& world_;
    std::shared_ptr<CatalogData> data_;
    bool is_remote_;
    RecordWatcher watcher_;
};

} // namespace

void CatalogData::cut_power(World& world) {
    if (durable_entries) {
        world.note("unsynced decision lost");
        entries = *durable_entries;
        durable_entries.reset();
        world.decided.erase(unsynced_transaction);
        world.latest.clear();
    }
    world.fibers.update([&] { leases.clear(); });
}

std::shared_ptr<catalog::Catalog> connect(World& world, std::shared_ptr<CatalogData> data, bool is_remote,
                                          RecordWatcher watcher) {
    return std::make_shared<FakeCatalog>(world, std::move(data), is_remote, std::move(watcher));
}

} // namespace maka::simulation
