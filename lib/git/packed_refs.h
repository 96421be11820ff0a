// One version of a `packed-refs` file. Look-ups cost a binary search. Any record that is read and does not
// parse throws `damaged_ref`.
#pragma once

#include "git/object_id.h"
#include "platform/file.h"

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace maka::git {

// Valid only as long as what it came from.
struct RefView {
    std::string_view name;
    ObjectId id;
    // The object at the end of a chain of tags.
    std::optional<ObjectId> peeled = std::nullopt;
    // False if only reading the object can tell whether there is a `peeled`.
    bool peel_is_known = false;
    // For a symbolic ref, the ref that it finally leads to.
    std::string_view target = {};
};

using RefVisitor = std::function<void(const RefView&)>;

class PackedRefs {
public:
    // An absent file is an empty one.
    PackedRefs(std::string path, HashAlgorithm hash);
    // One that is in memory only.
    PackedRefs(HashAlgorithm hash, std::string text);
    PackedRefs(const PackedRefs&) = delete;
    PackedRefs& operator=(const PackedRefs&) = delete;

    // Whether the path still names this version.
    [[nodiscard]] bool is_current() const;

    [[nodiscard]] std::string_view text() const { return file_ ? file_->bytes() : text_; }
    [[nodiscard]] RefValue find(std::string_view name) const;
    [[nodiscard]] std::optional<RefView> view_of(std::string_view name) const;
    // The text from the first record whose name is not less than `name`.
    [[nodiscard]] std::string_view records_from(std::string_view name) const;
    // The first name that is not less than `name`, or an empty one.
    [[nodiscard]] std::string_view first_from(std::string_view name) const;
    void for_each(const RefVisitor& visit) const;

    // The content of a file that lacks the given refs, whose names must be sorted.
    [[nodiscard]] std::string without(std::span<const std::string_view> names) const;

private:
    RefView take_record(std::string_view& records) const;
    void read_header();
    void sort_records();
    [[noreturn]] void damaged(std::string_view problem, std::string_view line) const;

    std::string path_;
    HashAlgorithm hash_;
    std::optional<platform::MappedFile> file_;
    std::string text_;
    std::string sorted_copy_;
    std::string_view header_;
    std::string_view records_;
    bool fully_peeled_ = false;
};

} // namespace maka::git
