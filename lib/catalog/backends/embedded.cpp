#include "catalog/backends/embedded.h"

#include "catalog/backends/sqlite.h"
#include "git/base/hasher.h"
#include "platform/base/error.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/durable.h"
#include "platform/fs/machine.h"
#include "platform/fs/path_lock.h"
#include "platform/process/scheduler.h"

#include <mutex>
#include <utility>

namespace maka::catalog {
namespace {

using platform::Duration;
using platform::join;
using platform::PathLock;

constexpr std::int64_t schema_version = 1;
// A higher format number is taken for damage, not for a later release's.
constexpr std::int64_t highest_credible_version = 99;
constexpr const char* database_name = "catalog.sqlite";

const std::string& on_local_filesystem(const std::string& directory) {
    if (platform::is_directory(directory) && platform::may_be_network_filesystem(directory)) {
        throw Error(Fault::catalog_unreachable,
                    concat(quote(directory),
                           " is on a network or FUSE filesystem, where two machines could both take the "
                           "catalog's locks and so both decide a push"),
                    "keep the store's directory on a local disk, or give it a catalog on ssh:// or etcd://");
    }
    return directory;
}

std::map<std::string, std::string> as_map(std::vector<Database::Row> rows) {
    std::map<std::string, std::string> map;
    for (Database::Row& row : rows) {
        map.emplace(std::move(row.at(0)), std::move(row.at(1)));
    }
    return map;
}

// The lease is a row. Beside it, an OS lock on a file for each key, the turn, queues the waiters and wakes
// the next at once. A turn that has come free also shows that the holder who had it is dead.
class Embedded final : public Catalog {
public:
    explicit Embedded(const std::string& directory)
        : directory_(on_local_filesystem(directory)), database_(join(directory, database_name)) {
        // SQLite would take a file that is cut to nothing for a new one, and delete its log.
        if (platform::FileStatus file; !platform::get_status(database_.path(), file) &&
                                       (file.kind != platform::FileKind::file || file.size <= 1)) {
            throw DamagedDatabase(database_.path(), "it is empty, or no file");
        }
        const std::int64_t version = database_.number("PRAGMA user_version");
        if (version < 1 || version > highest_credible_version) {
            throw DamagedDatabase(database_.path(), concat("its format is given as ", version));
        }
        if (version != schema_version) {
            throw Error(Fault::unknown_format,
                        concat(quote(database_.path()), " has format ", version,
                               ", but this Maka knows only ", schema_version),
                        "upgrade Maka on this machine");
        }
    }

    Reading read(const std::string& key) override {
        const std::lock_guard lock(mutex_);
        return read_entry(key);
    }

    std::map<std::string, std::string> list(const std::string& prefix) override {
        const std::lock_guard lock(mutex_);
        return as_map(
            database_.run("SELECT key, value FROM entries WHERE substr(key, 1, length(?1)) = ?1", {prefix}));
    }

    void confirm_durable() override {
        const std::string log = database_.path() + "-wal";
        const std::error_code error = platform::sync_path(log);
        check(platform::is_absent(error) ? std::error_code() : error, "sync", log);
    }

    std::optional<LeaseGrant> acquire(const Claim& claim, Duration wait) override {
        constexpr Duration pause = std::chrono::milliseconds(100);
        const Duration deadline = now() + wait;
        PathLock turn = PathLock::on_new_file(
            join(directory_, "turns/" + git::Hasher(git::HashAlgorithm::sha1).add(claim.key).finish().hex()));
        bool has_turn = turn.try_take() == PathLock::Attempt::taken;
        std::string last_counter;
        while (true) {
            // Whoever has the turn may be stopped, so it counts only while grants keep coming.
            const std::string counter = has_turn ? "" : counter_of(claim.key);
            if (has_turn || std::exchange(last_counter, counter) == counter) {
                if (auto grant = try_acquire(claim, has_turn)) {
                    const std::lock_guard lock(mutex_);
                    if (has_turn) {
                        turns_.emplace(claim.holder, std::move(turn));
                    }
                    return grant;
                }
            }
            if (now() >= deadline) {
                return std::nullopt;
            }
            if (has_turn) {
                platform::system_clock().sleep(pause / 20);
            } else {
                has_turn = turn.take_within(pause);
            }
        }
    }

    bool renew(const Claim& claim) override {
        const std::lock_guard lock(mutex_);
        bool is_held = false;
        database_.write(Database::Sync::later, [&] {
            is_held = holds(claim);
            if (is_held) {
                database_.run("UPDATE leases SET expiry = ? WHERE key = ?",
                              {(now() + claim.lifetime).count(), claim.key});
            }
        });
        return is_held;
    }

    void release(const Claim& claim) override {
        const std::lock_guard lock(mutex_);
        const auto turn = turns_.extract(claim.holder);
        database_.write(Database::Sync::later, [&] {
            database_.run("UPDATE leases SET expiry = 0 WHERE key = ? AND holder = ?",
                          {claim.key, claim.holder});
        });
    }

    std::map<std::string, std::string> holders() override {
        // Reports on a store's health ask this, and here nobody could become a holder.
        const platform::Space space = platform::space_at(directory_);
        const bool is_full = space.total > 0 && space.free == 0;
        if (is_full || platform::is_mounted_read_only(directory_)) {
            throw Error(Fault::catalog_unreachable,
                        concat("the disk of the catalog ", quote(database_.path()),
                               is_full ? " is full" : " is mounted read-only"),
                        "pushes fail until that is mended");
        }
        const std::lock_guard lock(mutex_);
        return as_map(database_.run("SELECT key, holder FROM leases WHERE boot = ? AND expiry > ?",
                                    {boot(), now().count()}));
    }

    bool commit(const Claim& claim, const Value& expected, const Value& next) override {
        const std::lock_guard lock(mutex_);
        bool may = false;
        database_.write(Database::Sync::now, [&] {
            may = holds(claim) && read_entry(claim.key).value == expected;
            if (may && next) {
                database_.run("REPLACE INTO entries VALUES (?, ?)", {claim.key, *next});
            } else if (may) {
                database_.run("DELETE FROM entries WHERE key = ?", {claim.key});
            }
        });
        return may;
    }

private:
    static Duration now() { return platform::system_clock().now(); }

    const std::string& boot() {
        if (boot_.empty()) {
            boot_ = platform::boot_identity();
        }
        return boot_;
    }

    Reading read_entry(const std::string& key) {
        const auto entries =
            as_map(database_.run("SELECT key, value FROM entries WHERE key IN (?, ?)", {key, settings_key}));
        const auto value_of = [&](const std::string& name) {
            return entries.contains(name) ? Value(entries.at(name)) : Value();
        };
        return {value_of(key), value_of(settings_key)};
    }

    std::string counter_of(const std::string& key) {
        const std::lock_guard lock(mutex_);
        return database_.run("SELECT total(counter) FROM leases WHERE key = ?", {key}).at(0).at(0);
    }

    bool holds(const Claim& claim) {
        return !database_
                    .run("SELECT 1 FROM leases WHERE key = ? AND holder = ? AND boot = ? AND expiry > ?",
                         {claim.key, claim.holder, boot(), now().count()})
                    .empty();
    }

    std::optional<LeaseGrant> try_acquire(const Claim& claim, bool has_turn) {
        const std::lock_guard lock(mutex_);
        const std::int64_t turn = has_turn ? 1 : 0;
        std::optional<LeaseGrant> grant;
        // Durable, or after a power cut the counter could repeat.
        database_.write(Database::Sync::now, [&] {
            if (!database_
                     .run("SELECT 1 FROM leases WHERE key = ? AND boot = ? AND expiry > ? AND NOT (has_turn "
                          "AND ?)",
                          {claim.key, boot(), now().count(), turn})
                     .empty()) {
                return;
            }
            const std::int64_t counter =
                database_.number("UPDATE grants SET counter = counter + 1 RETURNING counter");
            database_.run("REPLACE INTO leases VALUES (?, ?, ?, ?, ?, ?)",
                          {claim.key, claim.holder, counter, boot(), (now() + claim.lifetime).count(), turn});
            grant = {static_cast<std::uint64_t>(counter), read_entry(claim.key)};
        });
        return grant;
    }

    std::string directory_;
    std::mutex mutex_;
    Database database_;
    std::string boot_;
    // By holder.
    std::map<std::string, PathLock> turns_;
};

bool works(const std::string& directory) {
    try {
        const Embedded opened(directory);
        Database database(join(directory, database_name));
        // Damage to a name or to the header can pass SQLite's own check.
        database.write(Database::Sync::later,
                       [&] { database.number("UPDATE grants SET counter = counter RETURNING counter"); });
        database.run("SELECT key, value FROM entries LIMIT 1");
        database.run("SELECT key, holder, counter, boot, expiry, has_turn FROM leases LIMIT 1");
        return database.run("PRAGMA integrity_check").at(0).at(0) == "ok";
    } catch (const DamagedDatabase&) {
        return false;
    }
}

} // namespace

std::shared_ptr<Catalog> open_embedded(const std::string& directory) {
    return std::make_shared<Embedded>(directory);
}

void create_embedded(const std::string& directory) {
    platform::make_directories_durably(directory);
    const std::string path = join(on_local_filesystem(directory), database_name);
    if (platform::exists(path) && works(directory)) {
        return;
    }
    // Only its own files: the directory may hold nodes too. The log goes first, or a new database could meet
    // it.
    const std::string kept = join(directory, "damaged-" + platform::system_scheduler().unique_name());
    for (const char* suffix : {"-wal", "-shm", ""}) {
        if (platform::exists(path + suffix)) {
            platform::rename_durably(path + suffix, concat(kept, "/", database_name, suffix));
        }
    }
    if (platform::exists(kept)) {
        log::warning(concat("the damaged catalog is kept in ", quote(kept)));
    }
    // Made here so that the umask alone decides who may write: SQLite's own default is stricter.
    platform::replace_file_durably(path, "");
    Database database(path);
    database.run("PRAGMA journal_mode = WAL");
    database.write(Database::Sync::now, [&] {
        database.run("CREATE TABLE entries (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID");
        database.run("CREATE TABLE leases (key TEXT PRIMARY KEY, holder TEXT, counter INT, boot TEXT, expiry "
                     "INT, has_turn INT) WITHOUT ROWID");
        database.run("CREATE TABLE grants AS SELECT 0 AS counter");
        database.run(concat("PRAGMA user_version = ", schema_version).c_str());
    });
    check(platform::sync_path(directory), "sync", directory);
}

} // namespace maka::catalog
