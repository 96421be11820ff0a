// Proof that one operation on one repository was admitted a moment ago. Only the gate makes one, and the
// functions that move data consume one, so code that skips admission does not compile.
//
// A ticket is a snapshot, not a lock: each write checks again as it happens. Never keep one for a later
// command.
#pragma once

#include "admission/operation.h"
#include "git/repo/repository.h"

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>

namespace maka::admission {

// A store's directory that has passed admission. Only the gate makes one, and no store opens without one.
class StorePlace {
public:
    // A real path.
    [[nodiscard]] const std::string& directory() const { return directory_; }
    // The repository's name, as it was typed.
    [[nodiscard]] const std::string& repository() const { return repository_; }

    bool operator==(const StorePlace&) const = default;

private:
    friend class Gate;

    StorePlace(std::string directory, std::string repository)
        : directory_(std::move(directory)), repository_(std::move(repository)) {}

    std::string directory_;
    std::string repository_;
};

class [[nodiscard]] Ticket {
public:
    Ticket(Ticket&&) noexcept = default;
    Ticket& operator=(Ticket&&) noexcept = default;
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket() = default;

    // Every call below throws `internal` if the ticket is spent.

    // Null for a plain repository.
    [[nodiscard]] const StorePlace* store() const;
    // Throws `unsupported` for a store.
    [[nodiscard]] const git::Repository& repository() const;
    [[nodiscard]] bool covers(const RefAction& action) const;

    // The next three spend the ticket. They throw if it was made for another purpose, or the other kind of
    // remote.
    [[nodiscard]] git::Repository redeem(Purpose purpose) &&;
    [[nodiscard]] StorePlace redeem_in_store(Purpose purpose) &&;
    // Turns a store's ticket to read into one for the copy that the store has chosen to read from.
    Ticket delegate(git::Repository replica) &&;

private:
    friend class Gate;

    struct Content {
        std::variant<git::Repository, StorePlace> place;
        Purpose purpose;
        std::map<std::string, Action, std::less<>> refs;
    };

    enum class RemoteKind { plain, store };

    explicit Ticket(std::unique_ptr<Content> content) : content_(std::move(content)) {}
    [[nodiscard]] const Content& content() const;
    std::unique_ptr<Content> spend(Purpose purpose, RemoteKind kind);

    std::unique_ptr<Content> content_;
};

} // namespace maka::admission
