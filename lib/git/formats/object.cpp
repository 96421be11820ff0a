#include "git/formats/object.h"

#include "git/base/hasher.h"
#include "platform/base/error.h"
#include "platform/base/text.h"

#include <array>

namespace maka::git {
namespace {

constexpr std::array<std::string_view, 4> type_names = {"commit", "tree", "blob", "tag"};

// Nothing if the next line is of another field.
std::optional<ObjectId> take_id_line(const ObjectId& owner, std::string_view& text, std::string_view field) {
    if (!take_prefix(text, field)) {
        return std::nullopt;
    }
    const auto id = ObjectId::parse(take_until(text, '\n'), owner.hash());
    if (!id || text.empty()) {
        damaged_object(owner, concat("has a malformed ", field, "line"));
    }
    return id;
}

} // namespace

std::string_view name_of(ObjectType type) {
    return type_names.at(static_cast<std::size_t>(type) - 1);
}

std::optional<ObjectType> type_named(std::string_view name) {
    for (const ObjectType type : {ObjectType::commit, ObjectType::tree, ObjectType::blob, ObjectType::tag}) {
        if (name_of(type) == name) {
            return type;
        }
    }
    return std::nullopt;
}

std::string header_of(ObjectType type, std::uint64_t size) {
    return concat(name_of(type), " ", size, std::string_view("\0", 1));
}

ObjectId id_of(const Object& object, HashAlgorithm hash) {
    return Hasher(hash).add(header_of(object.type, object.data.size())).add(object.data).finish();
}

void damaged_object(const ObjectId& id, std::string_view problem) {
    throw Error(Fault::damaged_object, concat("object ", id.hex(), " ", problem),
                "run 'git fsck' in the repository that holds it, and restore the object from another copy");
}

Commit parse_commit(const ObjectId& id, const Object& object) {
    std::string_view text = object.data;
    const auto tree = object.type == ObjectType::commit ? take_id_line(id, text, "tree ") : std::nullopt;
    if (!tree) {
        damaged_object(id, "should be a commit, but is not one");
    }
    Commit commit{*tree};
    // Git takes a last line that is too short for a parent's for something else.
    constexpr std::string_view field = "parent ";
    while (const auto parent = text.size() > field.size() + hex_size(id.hash())
                                   ? take_id_line(id, text, field)
                                   : std::nullopt) {
        commit.parents.push_back(*parent);
    }
    // The time only orders walks, so an odd one does no harm.
    take_until(text, '\n');
    const std::string_view committer = take_until(text, '\n');
    std::string_view date = trim(committer.substr(committer.rfind('>') + 1));
    commit.time = parse_integer(take_until(date, ' ')).value_or(0);
    return commit;
}

ObjectId target_of_tag(const ObjectId& id, const Object& object) {
    std::string_view text = object.data;
    const auto target = take_id_line(id, text, "object ");
    if (!target) {
        damaged_object(id, "is a tag that names no object");
    }
    return *target;
}

Tag parse_tag(const ObjectId& id, const Object& object) {
    constexpr std::size_t least_beside_the_id = 24;
    const ObjectId target = target_of_tag(id, object);
    std::string_view text = object.data;
    take_until(text, '\n');
    const auto type = take_prefix(text, "type ") ? type_named(take_until(text, '\n')) : std::nullopt;
    if (!type || !text.starts_with("tag ") || text.find('\n') == std::string_view::npos ||
        object.data.size() < hex_size(id.hash()) + least_beside_the_id) {
        damaged_object(id, "is a malformed tag");
    }
    return {target, *type};
}

void expect_type(const ObjectId& id, ObjectType actual, ObjectType linked) {
    if (actual != linked) {
        damaged_object(id,
                       concat("is a ", name_of(actual), ", but a link to it says it is a ", name_of(linked)));
    }
}

TreeEntry take_tree_entry(const ObjectId& tree, std::string_view& entries) {
    unsigned mode = 0;
    std::size_t digits = 0;
    for (; digits < entries.size() && entries[digits] >= '0' && entries[digits] <= '7'; ++digits) {
        mode = mode * 8 + static_cast<unsigned>(entries[digits] - '0');
    }
    const std::size_t end = entries.find('\0', digits);
    const std::size_t id_size = raw_size(tree.hash());
    if (digits == 0 || end == std::string_view::npos || entries[digits] != ' ' || end == digits + 1 ||
        entries.size() - end <= id_size) {
        damaged_object(tree, "is a malformed tree");
    }
    // As in git, an unknown mode counts as a submodule's.
    const unsigned format = mode & 0170000U;
    const auto kind = format == 0040000U                         ? TreeEntry::Kind::tree
                      : format == 0100000U || format == 0120000U ? TreeEntry::Kind::blob
                                                                 : TreeEntry::Kind::submodule;
    const TreeEntry entry{kind, entries.substr(digits + 1, end - digits - 1),
                          ObjectId::from_raw(&entries[end + 1], tree.hash())};
    entries.remove_prefix(end + 1 + id_size);
    return entry;
}

int compare_entries(const TreeEntry& left, const TreeEntry& right) {
    const std::size_t shared = std::min(left.name.size(), right.name.size());
    if (const int order = left.name.substr(0, shared).compare(right.name.substr(0, shared))) {
        return order;
    }
    const auto next_byte = [&](const TreeEntry& entry) -> int {
        if (entry.name.size() > shared) {
            return static_cast<unsigned char>(entry.name[shared]);
        }
        return entry.kind == TreeEntry::Kind::tree ? '/' : 0;
    };
    return next_byte(left) - next_byte(right);
}

} // namespace maka::git
