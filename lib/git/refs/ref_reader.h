// Reads refs kept as loose files and `packed-refs`, safely beside `git pack-refs`. libgit2's iterator would
// silently drop a ref that it cannot read; here a snapshot names each such one, and its older packed value is
// never given in its place. A `packed-refs` that cannot be read throws `damaged_ref` or `io_error`.
#pragma once

#include "git/base/layout.h"
#include "git/refs/ref_snapshot.h"

#include <memory>
#include <optional>
#include <string>
#include <variant>

namespace maka::git {

struct SymbolicRef {
    std::string target;
    bool operator==(const SymbolicRef&) const = default;
};

using StoredRef = std::variant<ObjectId, SymbolicRef>;

// Returns nothing if `content` is not what a ref's file may hold.
std::optional<StoredRef> parse_ref_file(std::string_view content, HashAlgorithm hash);
// The text of a ref's file; an old-style symlink reads as "ref: <target>", and one that leads nowhere as
// empty. Nothing if there is no such file.
std::optional<std::string> read_ref_file(const std::string& path);

// Every name that is given to a reader must be a valid ref name.
class RefReader {
public:
    RefReader(Layout layout, HashAlgorithm hash) : layout_(std::move(layout)), hash_(hash) {}

    [[nodiscard]] std::string path_of(std::string_view name) const;
    // Throws `damaged_ref` or `io_error` if there is a file that cannot be read as a ref.
    [[nodiscard]] std::optional<StoredRef> read_loose(std::string_view name) const;
    // The current version of `packed-refs`.
    const std::shared_ptr<const PackedRefs>& packed();

    // The name at the end of any symbolic refs, which need not exist or be sound. It does not read
    // `packed-refs`. Throws `io_error` if a file on the way cannot be read.
    [[nodiscard]] std::string final_name(std::string name) const;
    // Like `final_name` for HEAD, but only HEAD's own file must be readable.
    [[nodiscard]] std::string branch_of_head() const;
    // Returns nothing if the ref is sound or absent.
    [[nodiscard]] std::optional<Error> why_unreadable(std::string name) const;
    // A ref that cannot be read has no id.
    Ref resolve(const std::string& name);

    RefSnapshot snapshot_of_readable();
    // Like `snapshot_of_readable`, for a clone in the making, whose HEAD is not valid yet.
    RefSnapshot snapshot_without_head();
    // For what needs every ref: throws if the value of one is lost.
    RefSnapshot snapshot();
    // Whether the refs number about `limit` or more, a loose one counting for what it costs to read.
    [[nodiscard]] bool has_about(std::size_t limit) const;

private:
    struct Scan {
        std::vector<Ref> refs;
        UnreadableRefs unreadable;
    };

    // Follows symbolic refs, leaving the last name in `name`. Throws as `read_loose` does, and for a loop.
    RefValue follow_loose(std::string& name) const;
    // Like `follow_loose`, but goes on to `packed-refs`, and puts a loose ref's fault in `fault`.
    Ref follow(const std::string& name, std::optional<Error>& fault);
    RefSnapshot snapshot_with(Ref head, Scan scan);
    void scan_directory(const std::string& home, const std::string& directory, Scan& scan);
    void scan_file(const std::string& name, Scan& scan);
    UnreadableRef::Kind kind_of_unreadable(const Ref& ref, const Error& fault);
    void hide_packed_below(const std::string& directory, const Error& fault, Scan& scan);

    Layout layout_;
    HashAlgorithm hash_;
    std::shared_ptr<const PackedRefs> packed_;
};

} // namespace maka::git
