// All of a repository's refs as one value, in the form of a `packed-refs` file. A replica keeps them that
// way, so a push of any number of refs takes effect by a single rename. Copies share their data.
#pragma once

#include "git/refs/ref_snapshot.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace maka::store {

// The value of a ref.
struct Target {
    git::ObjectId id;
    // For a tag: the object at the end of its chain.
    std::optional<git::ObjectId> peeled = std::nullopt;
    bool operator==(const Target&) const = default;
};

// A ref is created if it has no `from`, and deleted if it has no `to`.
struct Change {
    std::string name;
    std::optional<Target> from;
    std::optional<Target> to;
};

// The values that the changes bring in.
std::vector<git::ObjectId> new_tips(const std::vector<Change>& changes);

class RefTable {
public:
    // A table with no refs.
    RefTable(git::HashAlgorithm hash, std::string head);
    // `text` is a sorted, fully peeled `packed-refs`. Throws `damaged_ref` if it is plainly not.
    RefTable(git::HashAlgorithm hash, std::string head, std::string text);
    // A symbolic ref becomes an ordinary one. `for_each` must visit in order of name.
    static RefTable collect(git::HashAlgorithm hash, std::string head,
                            const std::function<void(const git::RefVisitor&)>& for_each);

    [[nodiscard]] git::HashAlgorithm hash() const { return hash_; }
    [[nodiscard]] const std::string& head() const { return head_; }
    [[nodiscard]] std::string_view text() const { return packed_->text(); }
    // The sum, modulo 2^256, of the SHA-256 of each ref's lines and of HEAD's.
    [[nodiscard]] std::string checksum() const;

    // Throws `damaged_ref` unless every line holds a valid id and name.
    void expect_well_formed() const;

    [[nodiscard]] std::optional<Target> find(std::string_view name) const;
    [[nodiscard]] git::RefSnapshot snapshot() const;
    [[nodiscard]] std::vector<git::ObjectId> tips() const;

    // Applies the changes without checking their `from`. The new checksum follows from this table's, without
    // reading the other refs.
    [[nodiscard]] RefTable with(std::vector<Change> changes) const;
    [[nodiscard]] RefTable with_head(std::string head) const;
    [[nodiscard]] std::vector<Change> changes_to(const RefTable& other) const;

private:
    struct Sum {
        std::array<std::uint8_t, 32> bytes = {};
        void add(std::string_view entry, int sign);
    };

    git::HashAlgorithm hash_;
    std::string head_;
    std::shared_ptr<const git::PackedRefs> packed_;
    // The sum of the refs alone, without HEAD.
    Sum sum_;
};

} // namespace maka::store
