// The little of SQLite that the embedded catalog needs. Failures throw `catalog_unreachable`.
#pragma once

#include "platform/error.h"

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

struct sqlite3;

namespace maka::catalog {

// The file is not a sound database, as opposed to busy or out of reach.
struct DamagedDatabase : Error {
    using Error::Error;
};

class Database {
public:
    using Parameter = std::variant<std::string_view, std::int64_t>;
    using Parameters = std::initializer_list<Parameter>;
    using Row = std::vector<std::string>;

    // The file must exist.
    explicit Database(std::string path);
    Database(const Database&) = delete;
    Database& operator=(const Database&) = delete;
    ~Database();

    [[nodiscard]] const std::string& path() const { return path_; }

    // One statement.
    std::vector<Row> run(const char* sql, Parameters parameters = {});
    // Runs `body` as one write transaction, which is synced if it must be `durable`.
    void write(bool durable, const std::function<void()>& body);

private:
    void check(int result) const;

    std::string path_;
    sqlite3* connection_ = nullptr;
};

} // namespace maka::catalog
