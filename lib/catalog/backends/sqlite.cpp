#include "catalog/backends/sqlite.h"

#include "platform/base/log.h"
#include "platform/base/system.h"
#include "platform/base/text.h"

#include <sqlite3.h>

#include <utility>

namespace maka::catalog {
namespace {

// The log's index, a file that the first connection builds anew, cannot be had.
struct NoLogIndex : Error {
    using Error::Error;
};

std::string read_only_uri(std::string_view path) {
    std::string uri = path.starts_with('/') ? "file://" : "file:";
    for (const char letter : percent_encoded(path)) {
        uri += letter == '?' ? "%3F" : letter == '#' ? "%23" : std::string(1, letter);
    }
    return uri + "?readonly_shm=1";
}

// SQLite takes a file for read-only if its header asks for a later way of writing. This reads through
// SQLite's descriptor, since closing another would drop the process's locks.
bool has_unknown_write_version(sqlite3* connection) {
    constexpr int offset = 18;
    constexpr int with_log = 2;
    sqlite3_file* file = nullptr;
    unsigned char version = 0;
    return sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file)) ==
               SQLITE_OK &&
           file->pMethods != nullptr && file->pMethods->xRead(file, &version, 1, offset) == SQLITE_OK &&
           version > with_log;
}

} // namespace

DamagedDatabase::DamagedDatabase(const std::string& path, std::string_view problem)
    : Error(Fault::catalog_unreachable, concat("the catalog ", quote(path), " is damaged: ", problem),
            "set it aside, and rebuild it from the nodes, with: git maka recover <store>") {}

Database::Handle Database::open(Access access) const {
    constexpr int longest_wait_in_milliseconds = 10'000;
    const bool is_read_only = access == Access::read_only;
    sqlite3* opened = nullptr;
    const int result = sqlite3_open_v2(
        (is_read_only ? read_only_uri(path_) : path_).c_str(), &opened,
        SQLITE_OPEN_NOMUTEX | (is_read_only ? SQLITE_OPEN_READONLY | SQLITE_OPEN_URI : SQLITE_OPEN_READWRITE),
        nullptr);
    Handle handle(opened, sqlite3_close);
    check(opened, result);
    sqlite3_busy_timeout(opened, longest_wait_in_milliseconds);
    // Each command is a new connection. A checkpoint at every close would add syncs to each, so the log is
    // kept instead.
    sqlite3_db_config(opened, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    return handle;
}

sqlite3* Database::connection() {
    if (!connection_) {
        connection_ = open(Access::read_write);
        // This takes the place of SQLite's automatic checkpoints.
        sqlite3_wal_hook(
            connection_.get(),
            [](void* pages_in_log, sqlite3*, const char*, int pages) {
                *static_cast<int*>(pages_in_log) = pages;
                return SQLITE_OK;
            },
            &pages_in_log_);
    }
    return connection_.get();
}

void Database::check(sqlite3* connection, int result) const {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) {
        return;
    }
    const std::string_view problem = sqlite3_errmsg(connection);
    // The statements are fixed, so one that does not fit the tables shows damage too.
    if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR ||
        result == SQLITE_CONSTRAINT || (result == SQLITE_READONLY && has_unknown_write_version(connection))) {
        throw DamagedDatabase(path_, problem);
    }
    const std::string message = concat("cannot use the catalog ", quote(path_), ": ", problem);
    const int detail = sqlite3_extended_errcode(connection);
    if (detail == SQLITE_IOERR_SHMSIZE || detail == SQLITE_IOERR_SHMOPEN ||
        detail == SQLITE_READONLY_RECOVERY || detail == SQLITE_READONLY_CANTINIT) {
        throw NoLogIndex(Fault::catalog_unreachable, message,
                         "check that its disk has free space, and that you may write there");
    }
    throw Error(Fault::catalog_unreachable, message,
                result == SQLITE_FULL ? "free some space on its disk"
                : result == SQLITE_CANTOPEN
                    ? "check its disk and permissions; if it is lost, rebuild it from the nodes with: "
                      "git maka recover <store>"
                    : "check its disk and permissions, and that no stopped process is writing to it");
}

std::vector<Database::Row> Database::run_on(sqlite3* connection, const char* sql,
                                            Parameters parameters) const {
    sqlite3_stmt* statement = nullptr;
    check(connection, sqlite3_prepare_v2(connection, sql, -1, &statement, nullptr));
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
    int position = 0;
    for (const Parameter& parameter : parameters) {
        if (const auto* text = std::get_if<std::string_view>(&parameter)) {
            check(connection, sqlite3_bind_text64(statement, ++position, text->data(), text->size(),
                                                  SQLITE_STATIC, SQLITE_UTF8));
        } else {
            check(connection, sqlite3_bind_int64(statement, ++position, std::get<std::int64_t>(parameter)));
        }
    }
    std::vector<Row> rows;
    int result = SQLITE_OK;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
        Row& row = rows.emplace_back();
        for (int column = 0; column < sqlite3_column_count(statement); ++column) {
            const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
            row.emplace_back(text == nullptr ? "" : text);
        }
    }
    check(connection, result);
    return rows;
}

std::vector<Database::Row> Database::run(const char* sql, Parameters parameters) {
    const bool is_in_transaction = sqlite3_get_autocommit(connection()) == 0;
    try {
        return run_on(connection(), sql, parameters);
    } catch (const NoLogIndex&) {
        if (is_in_transaction) {
            throw;
        }
    }
    connection_.reset();
    return read_without_space(sql, parameters);
}

// A connection that may not write the log's index builds one in memory, unless another has the file open.
// Others that find the disk full do so only for a moment.
std::vector<Database::Row> Database::read_without_space(const char* sql, Parameters parameters) const {
    constexpr int most_tries = 200;
    for (int tries = 1;; ++tries) {
        try {
            return run_on(open(Access::read_only).get(), sql, parameters);
        } catch (const NoLogIndex&) {
            if (tries == most_tries) {
                throw;
            }
        }
        platform::system_clock().sleep(std::chrono::milliseconds(10));
    }
}

std::int64_t Database::number(const char* sql) {
    const std::vector<Row> rows = run(sql);
    const auto found = rows.size() == 1 ? parse_integer(rows[0].at(0)) : std::nullopt;
    if (!found) {
        throw DamagedDatabase(path_, concat(quote(sql), " gives no number"));
    }
    return *found;
}

void Database::write(Sync sync, const std::function<void()>& body) {
    // The first connection reads all of the log, so it is kept short.
    constexpr int pages_between_checkpoints = 32;
    try {
        run_on(connection(), sync == Sync::now ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
        run_on(connection(), "BEGIN IMMEDIATE");
        body();
        run_on(connection(), "COMMIT");
    } catch (...) {
        connection_.reset(); // It rolls back, and on a full disk lets readers do without the log's index.
        throw;
    }
    if (std::exchange(pages_in_log_, 0) >= pages_between_checkpoints) {
        checkpoint();
    }
}

// Before SQLite 3.51.3, a checkpoint misses that a writer has just started the log anew, and marks pages as
// copied that are not: https://sqlite.org/wal.html#walresetbug. So a second connection holds the write lock
// meanwhile. A FULL checkpoint would not do, since it goes on without that lock if it is busy.
void Database::checkpoint() {
    try {
        const Handle guard = open(Access::read_write);
        sqlite3_busy_timeout(guard.get(), 0);
        run_on(guard.get(), "BEGIN IMMEDIATE");
        check(connection(),
              sqlite3_wal_checkpoint_v2(connection(), nullptr, SQLITE_CHECKPOINT_PASSIVE, nullptr, nullptr));
    } catch (const Error& error) {
        log::debug("checkpoint", {{"cause", error.what()}}); // The commit stands, and the next tries again.
    }
}

} // namespace maka::catalog
