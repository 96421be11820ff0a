// The refs of a repository at one moment, in name order. Packed refs stay in their mapped file, so a
// snapshot's cost follows the loose ones.
#pragma once

#include "git/packed_refs.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace maka::git {

struct Ref {
    std::string name;
    // Nothing for a symbolic ref that leads nowhere, which hides any packed ref of its name.
    RefValue id;
    std::string target = {};
    std::optional<ObjectId> peeled = std::nullopt;
    bool peel_is_known = false;

    [[nodiscard]] RefView view() const {
        return {name, id.value_or(ObjectId()), peeled, peel_is_known, target};
    }
};

class RefSnapshot {
public:
    // `refs`, in any order, take precedence over `packed`.
    RefSnapshot(Ref head, std::vector<Ref> refs, std::shared_ptr<const PackedRefs> packed = nullptr);

    [[nodiscard]] const Ref& head() const { return head_; }
    [[nodiscard]] RefValue find(std::string_view name) const;
    // Whether a ref of this name could not exist beside the others, as `a` cannot beside `a/b`.
    [[nodiscard]] bool conflicts_with(std::string_view name) const;
    [[nodiscard]] bool empty() const;
    // All but HEAD.
    void for_each(const RefVisitor& visit) const;

private:
    [[nodiscard]] std::vector<Ref>::const_iterator first_from(std::string_view name) const;

    Ref head_;
    std::vector<Ref> refs_;
    std::shared_ptr<const PackedRefs> packed_;
};

} // namespace maka::git
