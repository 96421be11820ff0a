#include "transfer/objects/object_walk.h"

#include "platform/base/text.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace maka::transfer {
namespace {

using git::ObjectId;
using git::ObjectType;
using git::TreeEntry;
using TreeData = std::shared_ptr<const std::string>;

// A parent's version of a tree, read in step with the new version.
class BaseTree {
public:
    BaseTree(const ObjectId& id, TreeData data) : id_(id), data_(std::move(data)), rest_(*data_) {}

    // The entry of the same name, if any. `stored` is `entry` as its tree stores it.
    std::optional<TreeEntry> advance_to(const TreeEntry& entry, std::string_view stored) {
        while (!rest_.empty()) {
            if (take_prefix(rest_, stored)) {
                return entry;
            }
            std::string_view after = rest_;
            const TreeEntry next = git::take_tree_entry(id_, after);
            const int order = git::compare_entries(next, entry);
            if (order > 0) {
                break;
            }
            rest_ = after;
            if (order == 0) {
                return next;
            }
        }
        return std::nullopt;
    }

private:
    ObjectId id_;
    TreeData data_;
    std::string_view rest_;
};

class Walk {
public:
    Walk(git::OpenRepository& source, Haves& haves, std::size_t budget,
         std::function<std::size_t()> larger_budget)
        : source_(source), haves_(haves), budget_(budget), larger_budget_(std::move(larger_budget)) {}

    // The walk does not list an object for which `is_boundary` says yes, nor look behind it.
    void stop_at(std::function<bool(const ObjectId&)> is_boundary) { is_boundary_ = std::move(is_boundary); }

    std::optional<ObjectList> run(const std::vector<ObjectId>& wanted) {
        for (const ObjectId& id : wanted) {
            add_wanted(id);
        }
        // Parents first: an entry is left out because a parent's tree, listed whole by then, holds it.
        for (const git::Commit* commit : new_commits_) {
            std::vector<ObjectId> bases;
            for (const ObjectId& parent : commit->parents) {
                if (const git::Commit* base = source_.history.find_stored(parent)) {
                    bases.push_back(base->tree);
                }
            }
            if (std::ranges::count(bases, commit->tree) == 0) {
                add_tree(commit->tree, bases, root_path_hash, 0);
            }
        }
        if (budget_ == 0) {
            return std::nullopt;
        }
        list_.insert(list_.end(), commit_list_.begin(), commit_list_.end());
        std::ranges::reverse(list_);
        return std::move(list_);
    }

private:
    // Commits are read first, and each is taken to bring two trees, so a long walk is given up early.
    bool spend() {
        const std::size_t expected = std::max(++reads_, 3 * commits_read_);
        if (expected >= budget_ && larger_budget_) {
            budget_ = std::exchange(larger_budget_, nullptr)();
        }
        budget_ = expected < budget_ ? budget_ : 0;
        return budget_ > 0;
    }

    [[nodiscard]] bool is_boundary(const ObjectId& id) const { return is_boundary_ && is_boundary_(id); }

    // False if the object has been seen before. Any two links to it must agree on its type.
    bool is_new(const ObjectId& id, ObjectType linked) {
        const auto [entry, is_first] = seen_.try_emplace(id, linked);
        if (entry->second != linked) {
            source_.objects.expect_type(id, linked);
            git::expect_type(id, entry->second, linked);
        }
        return is_first;
    }

    // A shallow or partial source may lack an object that the destination has.
    void expect_type_on_either_side(const ObjectId& id, ObjectType linked) {
        const std::optional<ObjectType> type = source_.objects.type_of(id);
        type ? git::expect_type(id, *type, linked) : haves_.destination().objects.expect_type(id, linked);
    }

    void add_wanted(ObjectId id) {
        while (budget_ > 0 && !seen_.contains(id) && !is_boundary(id) && !haves_.contains(id)) {
            const std::optional<ObjectType> type = source_.objects.type_of(id);
            if (!type) {
                source_.objects.missing(id);
            }
            if (type == ObjectType::commit) {
                return add_commits(id);
            }
            if (type == ObjectType::tree) {
                return add_tree(id, {}, root_path_hash, 0);
            }
            seen_.emplace(id, *type);
            list_.push_back({id, 0, type});
            if (type == ObjectType::tag) {
                const git::Tag tag = git::parse_tag(id, source_.objects.read(id));
                expect_type_on_either_side(tag.target, tag.type);
                id = tag.target;
            }
        }
    }

    void add_commits(const ObjectId& tip) {
        struct Frame {
            ObjectId id;
            const git::Commit* commit;
            std::size_t next_parent = 0;
        };
        std::vector<Frame> stack;
        const auto enter = [&](const ObjectId& id) {
            const git::Commit* commit = source_.history.find_stored(id);
            if (commit == nullptr) {
                git::parse_commit(id, source_.objects.read(id)); // Throws, and says what is wrong.
                source_.objects.missing(id);
            }
            stack.push_back({id, commit});
            ++commits_read_;
            spend();
        };
        seen_.emplace(tip, ObjectType::commit);
        for (enter(tip); !stack.empty() && budget_ > 0;) {
            Frame& top = stack.back();
            if (top.next_parent == top.commit->parents.size()) {
                new_commits_.push_back(top.commit);
                commit_list_.push_back({top.id, 0, ObjectType::commit});
                stack.pop_back();
            } else if (const ObjectId& parent = top.commit->parents[top.next_parent++];
                       is_new(parent, ObjectType::commit)) {
                if (!is_boundary(parent) && !haves_.contains(parent)) {
                    enter(parent);
                } else if (const git::Commit* held = source_.history.find_stored(parent)) {
                    unread_held_trees_.push_back(held->tree);
                } else {
                    expect_type_on_either_side(parent, ObjectType::commit);
                }
            }
        }
    }

    // NOLINTNEXTLINE(misc-no-recursion): `deepest_tree` bounds it.
    void add_tree(const ObjectId& id, const std::vector<ObjectId>& base_ids, std::uint32_t path_hash,
                  std::size_t depth) {
        if (budget_ == 0 || !add_content({id, path_hash, ObjectType::tree}) || !spend()) {
            return;
        }
        const TreeData data = read_tree(id);
        if (!data) {
            source_.objects.missing(id);
        }
        expect_tree_depth(id, depth);
        std::vector<BaseTree> bases;
        for (const ObjectId& base : base_ids) {
            if (TreeData base_data = read_tree(base)) {
                bases.emplace_back(base, std::move(base_data));
            }
        }
        const std::uint32_t directory_hash = path_hash_of("/", path_hash);
        std::vector<ObjectId> versions;
        for (std::string_view rest = *data; !rest.empty();) {
            const char* start = rest.data();
            const TreeEntry entry = git::take_tree_entry(id, rest);
            versions.clear();
            for (BaseTree& base : bases) {
                if (const auto old = base.advance_to(entry, {start, rest.data()});
                    old && old->kind == entry.kind) {
                    versions.push_back(old->id);
                }
            }
            if (entry.kind == TreeEntry::Kind::submodule || std::ranges::count(versions, entry.id) > 0) {
                continue;
            }
            if (entry.kind == TreeEntry::Kind::tree) {
                add_tree(entry.id, versions, path_hash_of(entry.name, directory_hash), depth + 1);
            } else {
                add_content({entry.id, path_hash_of(entry.name, directory_hash), ObjectType::blob});
            }
        }
    }

    // Lists a tree or blob. False if it need not be listed.
    bool add_content(const ListedObject& object) {
        const ObjectType linked = object.type.value_or(ObjectType::blob);
        if (!is_new(object.id, linked)) {
            return false;
        }
        if (is_boundary(object.id) || was_only_moved(object.id)) {
            expect_type_on_either_side(object.id, linked);
            return false;
        }
        // A tree's type is checked when it is read.
        if (linked == ObjectType::blob) {
            source_.objects.expect_type(object.id, linked);
        }
        list_.push_back(object);
        return true;
    }

    // Comparing trees by name misses a rename. Reading the held trees whole finds it, but costs more than
    // sending a few small objects again.
    bool was_only_moved(const ObjectId& id) {
        constexpr std::size_t few = 32;
        constexpr std::uint64_t small = 128U << 10U;
        if (!unread_held_trees_.empty() && haves_.destination().objects.seems_to_have(id) &&
            (++sent_again_ > few || source_.objects.rough_size_of(id) > small)) {
            read_held_trees();
        }
        return in_held_trees_.contains(id);
    }

    void read_held_trees() {
        while (!unread_held_trees_.empty()) {
            const ObjectId id = unread_held_trees_.back();
            unread_held_trees_.pop_back();
            const TreeData data = in_held_trees_.insert(id).second ? read_tree(id) : nullptr;
            for (std::string_view rest = data ? *data : std::string_view(); !rest.empty();) {
                if (const TreeEntry entry = git::take_tree_entry(id, rest);
                    entry.kind == TreeEntry::Kind::tree) {
                    unread_held_trees_.push_back(entry.id);
                } else if (entry.kind == TreeEntry::Kind::blob) {
                    in_held_trees_.insert(entry.id);
                }
            }
        }
    }

    // Null if the tree is missing. Most trees are read again soon, as the next commit's base.
    TreeData read_tree(const ObjectId& id) {
        constexpr std::size_t cache_size = 8U << 20U;
        if (const auto cached = recent_trees_.find(id); cached != recent_trees_.end()) {
            return cached->second;
        }
        std::optional<git::Object> object = source_.objects.find(id);
        if (!object) {
            return nullptr;
        }
        if (object->type != ObjectType::tree) {
            git::damaged_object(id, "should be a tree, but is not one");
        }
        if ((cached_bytes_ += object->data.size()) > cache_size) {
            recent_trees_.clear();
            cached_bytes_ = 0;
        }
        return recent_trees_[id] = std::make_shared<const std::string>(std::move(object->data));
    }

    git::OpenRepository& source_;
    Haves& haves_;
    // What is left of the budget.
    std::size_t budget_;
    std::function<std::size_t()> larger_budget_;
    std::size_t reads_ = 0;
    std::size_t commits_read_ = 0;
    std::function<bool(const ObjectId&)> is_boundary_;
    git::IdMap<ObjectType> seen_;
    ObjectList list_;
    ObjectList commit_list_;
    std::vector<const git::Commit*> new_commits_;

    // The trees of the commits at which the walk stopped, because the destination has them.
    std::vector<ObjectId> unread_held_trees_;
    git::IdSet in_held_trees_;
    std::size_t sent_again_ = 0;

    git::IdMap<TreeData> recent_trees_;
    std::size_t cached_bytes_ = 0;
};

} // namespace

std::optional<ObjectList> walk_objects(git::OpenRepository& source, Haves& haves,
                                       const std::vector<ObjectId>& wanted, std::size_t budget,
                                       const std::function<std::size_t()>& larger_budget) {
    return Walk(source, haves, budget, larger_budget).run(wanted);
}

std::optional<ObjectList> walk_to_closure(git::OpenRepository& source, Haves& haves,
                                          const std::vector<ObjectId>& wanted, const git::Pack& pack,
                                          const git::PackClosure& closure, std::size_t budget) {
    // The roots reach every member, so meeting them all proves that no member is private. No member links to
    // a root, so the walk does meet each one that is wanted.
    std::vector<bool> is_met(closure.members.size());
    Walk walk(source, haves, budget, nullptr);
    walk.stop_at([&](const ObjectId& id) {
        const auto position = pack.ids().find(id);
        if (!position || !closure.members[*position]) {
            return false;
        }
        is_met[*position] = true;
        return true;
    });
    std::optional<ObjectList> list = walk.run(wanted);
    if (!list || !std::ranges::all_of(closure.roots, [&](std::uint32_t root) { return is_met[root]; })) {
        return std::nullopt;
    }
    list->reserve(list->size() + closure.members.size());
    for (std::uint32_t position = 0; position < closure.members.size(); ++position) {
        if (closure.members[position]) {
            list->push_back({.id = pack.ids().at(position), .packed = git::PackedObject{&pack, position}});
        }
    }
    return list;
}

} // namespace maka::transfer
