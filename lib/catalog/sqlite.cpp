#include "catalog/sqlite.h"

#include "platform/error.h"
#include "platform/text.h"

#include <sqlite3.h>

#include <memory>

namespace maka::catalog {

Database::Database(std::string path) : path_(std::move(path)) {
    constexpr int longest_wait_in_milliseconds = 10'000;
    constexpr int pages_between_checkpoints = 32;
    const int result =
        sqlite3_open_v2(path_.c_str(), &connection_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> until_ready(connection_, sqlite3_close);
    check(result);
    sqlite3_busy_timeout(connection_, longest_wait_in_milliseconds);
    // Each command is a new connection. A checkpoint at every close would add syncs to each, so the log is
    // kept instead, and kept short, since the first connection reads all of it.
    sqlite3_db_config(connection_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    sqlite3_wal_autocheckpoint(connection_, pages_between_checkpoints);
    connection_ = until_ready.release();
}

Database::~Database() {
    sqlite3_close(connection_);
}

void Database::check(int result) const {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) {
        return;
    }
    const std::string message =
        concat("cannot use the catalog ", quote(path_), ": ", sqlite3_errmsg(connection_));
    if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB) {
        throw DamagedDatabase(Fault::catalog_unreachable, message,
                              "'git maka recover' rebuilds it from the nodes");
    }
    throw Error(
        Fault::catalog_unreachable, message,
        result == SQLITE_CANTOPEN
            ? "check its disk and permissions; if it is lost, 'git maka recover' rebuilds it from the nodes"
            : "check its disk and permissions, and that no stopped process is writing to it");
}

std::vector<Database::Row> Database::run(const char* sql, Parameters parameters) {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(connection_, sql, -1, &statement, nullptr));
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
    int position = 0;
    for (const Parameter& parameter : parameters) {
        if (const auto* text = std::get_if<std::string_view>(&parameter)) {
            check(sqlite3_bind_text64(statement, ++position, text->data(), text->size(), SQLITE_STATIC,
                                      SQLITE_UTF8));
        } else {
            check(sqlite3_bind_int64(statement, ++position, std::get<std::int64_t>(parameter)));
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
    check(result);
    return rows;
}

void Database::write(bool durable, const std::function<void()>& body) {
    run(durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    run("BEGIN IMMEDIATE");
    try {
        body();
        run("COMMIT");
    } catch (...) {
        sqlite3_exec(connection_, "ROLLBACK", nullptr, nullptr, nullptr);
        throw;
    }
}

} // namespace maka::catalog
