// The refs of a repository at one moment, in name order. Packed refs stay in their mapped file, so a
// snapshot's cost follows the loose ones.
#pragma once

#include "git/refs/packed_refs.h"
#include "platform/base/error.h"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace maka::git {

struct Ref {
    std::string name;
    // There is no id if the ref is unreadable, or symbolic and leads nowhere. Such a ref still hides any
    // packed ref of its name.
    RefValue id;
    std::string target = {};
    std::optional<ObjectId> peeled = std::nullopt;
    bool peel_is_known = false;

    [[nodiscard]] RefView view() const {
        return {name, id.value_or(ObjectId()), peeled, peel_is_known, target};
    }
};

// Something under `refs/` that gives no value. It must never be taken for a ref that was deleted.
struct UnreadableRef {
    enum class Kind {
        stray,     // It never was a ref: a name that none may have, or a file manager's own file.
        valueless, // No value of its own is lost: a link that leads to nothing readable, or a pipe.
        broken,    // Its value is lost. Git's programs list it with the zero id.
        unnoticed, // Its value is lost, and git's programs miss it, or show an older packed value.
        directory, // It cannot be listed, so any name below it may be a ref.
    };
    Kind kind;
    Error error;

    [[nodiscard]] bool loses_a_value() const { return kind >= Kind::broken; }
};

// The key is the name of a ref, or of a directory of refs.
using UnreadableRefs = std::map<std::string, UnreadableRef, std::less<>>;

// The entry for that name, or for an unreadable directory above it; null if there is none.
const UnreadableRef* find_unreadable(const UnreadableRefs& unreadable, std::string_view name);

class RefSnapshot {
public:
    // `refs`, in any order, take precedence over `packed`.
    RefSnapshot(Ref head, std::vector<Ref> refs, std::shared_ptr<const PackedRefs> packed = nullptr,
                UnreadableRefs unreadable = {});

    [[nodiscard]] const Ref& head() const { return head_; }
    [[nodiscard]] RefValue find(std::string_view name) const;
    // Whether a ref of this name could not exist beside the others, as `a` cannot beside `a/b`.
    [[nodiscard]] bool conflicts_with(std::string_view name) const;
    [[nodiscard]] bool empty() const;
    // Visits every ref but HEAD.
    void for_each(const RefVisitor& visit) const;
    // `find` and `for_each` pass over these.
    [[nodiscard]] const UnreadableRefs& unreadable() const { return unreadable_; }
    // `PackedRefs` describes the next two.
    void check_order_of_end(std::size_t bytes) const {
        if (packed_) {
            packed_->check_order_of_end(bytes);
        }
    }
    [[nodiscard]] bool was_out_of_order() const { return packed_ && packed_->was_out_of_order(); }

private:
    [[nodiscard]] std::vector<Ref>::const_iterator first_from(std::string_view name) const;

    Ref head_;
    std::vector<Ref> refs_;
    std::shared_ptr<const PackedRefs> packed_;
    UnreadableRefs unreadable_;
};

} // namespace maka::git
