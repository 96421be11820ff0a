// Reads refs kept as loose files and `packed-refs`, safely beside `git pack-refs`. libgit2's iterator would
// drop a ref that it cannot read; here that throws `damaged_ref` or `io_error`.
#pragma once

#include "git/layout.h"
#include "git/ref_snapshot.h"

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

// Nothing if `content` is not what a ref's file may hold.
std::optional<StoredRef> parse_ref_file(std::string_view content, HashAlgorithm hash);
// The text of a ref's file; an old-style symlink reads as "ref: <target>". Nothing if there is no such file.
std::optional<std::string> read_ref_file(const std::string& path);

// Names given to it must be valid.
class RefReader {
public:
    RefReader(Layout layout, HashAlgorithm hash) : layout_(std::move(layout)), hash_(hash) {}

    [[nodiscard]] std::string path_of(std::string_view name) const;
    [[nodiscard]] std::optional<StoredRef> read_loose(std::string_view name) const;
    // The current version.
    const std::shared_ptr<const PackedRefs>& packed();

    // The name at the end of any symbolic refs, which need not exist. It does not read `packed-refs`.
    [[nodiscard]] std::string final_name(std::string name) const;
    Ref resolve(const std::string& name);
    RefSnapshot snapshot();
    // For a clone in the making, whose HEAD is not valid yet.
    RefSnapshot snapshot_without_head();
    // Passes over a loose ref that it cannot read, as git does.
    RefSnapshot snapshot_of_readable();
    // Whether the refs number about `limit` or more, a loose one counting for what it costs to read.
    [[nodiscard]] bool has_about(std::size_t limit) const;

private:
    enum class Unreadable { fail, skip };

    RefSnapshot snapshot_with(Ref head, Unreadable unreadable = Unreadable::fail);
    Ref resolve_listed(const std::string& name, Unreadable unreadable);
    // Follows symbolic refs, leaving the last name in `name`.
    RefValue follow_loose(std::string& name) const;
    void add_loose(const std::string& home, const std::string& directory, Unreadable unreadable,
                   std::vector<Ref>& refs);

    Layout layout_;
    HashAlgorithm hash_;
    std::shared_ptr<const PackedRefs> packed_;
};

} // namespace maka::git
