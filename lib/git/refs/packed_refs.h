// One version of a `packed-refs` file. Finding a ref costs a binary search. The file's word that it is sorted
// is not believed, so the first miss or walk also costs one pass over it. Any record that is read and does
// not parse throws `damaged_ref`.
#pragma once

#include "git/base/object_id.h"
#include "platform/base/file.h"

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace maka::git {

// A ref whose strings point into the file or snapshot that it came from, and live as long as that.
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
    // Makes a version that is in memory only.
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
    // Visits the refs in order, and each name once. This skips a name that no ref may have, with a warning.
    void for_each(const RefVisitor& visit) const;
    // Looks at about the last `bytes` of the file, which is where lines get appended.
    void check_order_of_end(std::size_t bytes) const;
    // Whether that check, a miss or a walk has found that a file which claims to be sorted is out of order,
    // or has a name twice.
    [[nodiscard]] bool was_out_of_order() const;

    // The content of a file that lacks the given refs, whose names must be sorted.
    [[nodiscard]] std::string without(std::span<const std::string_view> names) const;

private:
    struct Record {
        std::string_view name;
        std::string_view text;
    };

    RefView take_record(std::string_view& records) const;
    void read_header();
    // A binary search, which ends at the name or where the name would be.
    [[nodiscard]] std::string_view search(std::string_view records, std::string_view name) const;
    [[nodiscard]] std::optional<RefView> view_in(std::string_view records, std::string_view name) const;
    [[nodiscard]] bool is_in_order(std::string_view records) const;
    [[nodiscard]] std::vector<Record> sorted_records() const;
    // The records in order, and each name once.
    std::string_view ordered() const;
    void skip_bad_name(std::string_view name) const;
    [[noreturn]] void damaged(std::string_view problem, std::string_view line) const;

    std::string path_;
    HashAlgorithm hash_;
    std::optional<platform::MappedFile> file_;
    std::string text_;
    std::string sorted_copy_;
    std::string_view header_;
    std::string_view records_;
    bool fully_peeled_ = false;
    mutable std::mutex ordering_;
    mutable std::optional<std::string_view> ordered_;
    mutable std::string ordered_copy_;
    mutable std::atomic<bool> has_warned_ = false;
};

} // namespace maka::git
