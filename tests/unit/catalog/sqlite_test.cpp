// SQLite's WAL-reset bug, provoked through a VFS that lets another writer in at the two moments that it
// needs.

#include "catalog/backends/sqlite.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/fs/temporary_directory.h"

#include <doctest/doctest.h>
#include <sqlite3.h>

#include <utility>

namespace maka::catalog {
namespace {

// While it lives, the databases that are opened call it from within their checkpoints.
class CheckpointHooks {
public:
    CheckpointHooks() {
        active = this;
        vfs_.zName = "hooks";
        vfs_.xOpen = open;
        sqlite3_vfs_register(&vfs_, 1);
    }
    CheckpointHooks(const CheckpointHooks&) = delete;
    CheckpointHooks& operator=(const CheckpointHooks&) = delete;
    ~CheckpointHooks() {
        sqlite3_vfs_unregister(&vfs_);
        active = nullptr;
    }

    // Each is called once. The first may set the second.
    std::function<void()> before_locking;
    // Only if another connection has written since this one did.
    std::function<void()> after_reading_header;

private:
    static void call_once(std::function<void()>& hook) {
        if (const auto call = std::exchange(hook, nullptr)) {
            call();
        }
    }

    static int open(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* out_flags) {
        const int result = active->real_vfs_->xOpen(active->real_vfs_, name, file, flags, out_flags);
        if (result == SQLITE_OK && (flags & SQLITE_OPEN_MAIN_DB) != 0) {
            active->real_methods_ = file->pMethods;
            active->methods_ = *file->pMethods;
            active->methods_.xShmLock = lock;
            active->methods_.xUnfetch = unfetch;
            file->pMethods = &active->methods_;
        }
        return result;
    }

    static int lock(sqlite3_file* file, int slot, int count, int flags) {
        if (constexpr int checkpoint_slot = 1; slot == checkpoint_slot && (flags & SQLITE_SHM_LOCK) != 0) {
            call_once(active->before_locking);
        }
        return active->real_methods_->xShmLock(file, slot, count, flags);
    }

    static int unfetch(sqlite3_file* file, sqlite3_int64 offset, void* page) {
        call_once(active->after_reading_header);
        return active->real_methods_->xUnfetch(file, offset, page);
    }

    static inline CheckpointHooks* active = nullptr;
    sqlite3_vfs* real_vfs_ = sqlite3_vfs_find(nullptr);
    sqlite3_vfs vfs_ = *real_vfs_;
    const sqlite3_io_methods* real_methods_ = nullptr;
    sqlite3_io_methods methods_{};
};

TEST_CASE("no commit is lost to a write that races a checkpoint") {
    const platform::TemporaryDirectory directory;
    const std::string path = platform::join(directory.path(), "database");
    platform::write_new_file(path, "");
    CheckpointHooks hooks;
    Database database(path);
    database.run("PRAGMA journal_mode = WAL");
    database.run("CREATE TABLE filler (content)");
    database.run("CREATE TABLE commits AS SELECT 0 AS count");

    sqlite3* other = nullptr;
    REQUIRE(sqlite3_open(path.c_str(), &other) == SQLITE_OK);
    const std::unique_ptr<sqlite3, int (*)(sqlite3*)> owner(other, sqlite3_close);
    const auto other_runs = [&](const char* sql) {
        return sqlite3_exec(other, sql, nullptr, nullptr, nullptr) == SQLITE_OK;
    };
    int acknowledged = 0;
    const auto other_commits = [&] {
        acknowledged += other_runs("UPDATE commits SET count = count + 1") ? 1 : 0;
    };
    other_commits();

    bool has_raced = false;
    hooks.before_locking = [&] {
        has_raced = true;
        // The whole log is copied, so that the next write starts it anew.
        other_commits();
        other_runs("PRAGMA wal_checkpoint");
        hooks.after_reading_header = other_commits;
    };
    database.write(Database::Sync::now,
                   [&] { database.run("INSERT INTO filler VALUES (zeroblob(200000))"); });
    hooks.after_reading_header = nullptr;
    CHECK(has_raced);
    CHECK(acknowledged == 1);

    // The bug shows once the log has outgrown the old one, and is copied again.
    other_commits();
    REQUIRE(other_runs("INSERT INTO filler VALUES (zeroblob(400000))"));
    REQUIRE(other_runs("PRAGMA wal_checkpoint(TRUNCATE)"));
    CHECK(Database(path).number("SELECT count FROM commits") == acknowledged);
}

TEST_CASE("the log stays short, and closing copies none of it") {
    const platform::TemporaryDirectory directory;
    const std::string path = platform::join(directory.path(), "database");
    platform::write_new_file(path, "");
    Database(path).run("PRAGMA journal_mode = WAL");
    const auto before = platform::read_file(path);
    Database(path).run("CREATE TABLE commits AS SELECT 0 AS count");
    CHECK(platform::read_file(path) == before);
    for (int push = 0; push < 100; ++push) {
        Database database(path);
        for (int write = 0; write < 3; ++write) {
            database.write(Database::Sync::later,
                           [&] { database.run("UPDATE commits SET count = count + 1"); });
        }
    }
    CHECK(platform::status_of(path + "-wal").value().size < 40 * 4096);
}

} // namespace
} // namespace maka::catalog
