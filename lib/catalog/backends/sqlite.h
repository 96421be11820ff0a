// The little of SQLite that the embedded catalog needs. Failures throw `catalog_unreachable`.
#pragma once

#include "platform/base/error.h"

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

struct sqlite3;

namespace maka::catalog {

// The file is not a sound database, as opposed to busy or out of reach.
struct DamagedDatabase : Error {
    DamagedDatabase(const std::string& path, std::string_view problem);
};

class Database {
public:
    using Parameter = std::variant<std::string_view, std::int64_t>;
    using Parameters = std::initializer_list<Parameter>;
    using Row = std::vector<std::string>;
    // When a write becomes safe from a power cut.
    enum class Sync { now, later };

    // The file must exist. It is opened at the first use.
    explicit Database(std::string path) : path_(std::move(path)) {}
    Database(const Database&) = delete;
    Database& operator=(const Database&) = delete;
    ~Database() = default;

    [[nodiscard]] const std::string& path() const { return path_; }

    // Runs one statement. One that only reads also works on a full disk.
    std::vector<Row> run(const char* sql, Parameters parameters = {});
    // Runs a statement that gives one number.
    std::int64_t number(const char* sql);
    // Runs `body` as one write transaction, and rolls it back if anything throws.
    void write(Sync sync, const std::function<void()>& body);

private:
    using Handle = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;
    enum class Access { read_write, read_only };

    [[nodiscard]] Handle open(Access access) const;
    sqlite3* connection();
    std::vector<Row> run_on(sqlite3* connection, const char* sql, Parameters parameters = {}) const;
    std::vector<Row> read_without_space(const char* sql, Parameters parameters) const;
    void checkpoint();
    void check(sqlite3* connection, int result) const;

    std::string path_;
    Handle connection_{nullptr, nullptr};
    // As of this connection's last commit.
    int pages_in_log_ = 0;
};

} // namespace maka::catalog
