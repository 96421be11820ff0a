#include "git/refs/ref_snapshot.h"

#include "platform/base/text.h"

#include <algorithm>

namespace maka::git {

const UnreadableRef* find_unreadable(const UnreadableRefs& unreadable, std::string_view name) {
    for (std::size_t end = name.size(); !unreadable.empty() && end > 0 && end != std::string_view::npos;
         end = name.rfind('/', end - 1)) {
        const auto found = unreadable.find(name.substr(0, end));
        if (found != unreadable.end() &&
            (end == name.size() || found->second.kind == UnreadableRef::Kind::directory)) {
            return &found->second;
        }
    }
    return nullptr;
}

RefSnapshot::RefSnapshot(Ref head, std::vector<Ref> refs, std::shared_ptr<const PackedRefs> packed,
                         UnreadableRefs unreadable)
    : head_(std::move(head)), refs_(std::move(refs)), packed_(std::move(packed)),
      unreadable_(std::move(unreadable)) {
    std::ranges::sort(refs_, {}, &Ref::name);
}

RefValue RefSnapshot::find(std::string_view name) const {
    if (const auto found = first_from(name); found != refs_.end() && found->name == name) {
        return found->id;
    }
    return packed_ ? packed_->find(name) : std::nullopt;
}

bool RefSnapshot::conflicts_with(std::string_view name) const {
    for (std::size_t slash = name.find('/'); slash != std::string_view::npos;
         slash = name.find('/', slash + 1)) {
        if (find(name.substr(0, slash))) {
            return true;
        }
    }
    const std::string directory = concat(name, "/");
    const auto below = first_from(directory);
    return (below != refs_.end() && below->name.starts_with(directory)) ||
           (packed_ && packed_->first_from(directory).starts_with(directory));
}

bool RefSnapshot::empty() const {
    return refs_.empty() && (!packed_ || packed_->first_from("").empty());
}

void RefSnapshot::for_each(const RefVisitor& visit) const {
    auto next = refs_.begin();
    const auto visit_next = [&] {
        if (next->id) {
            visit(next->view());
        }
        ++next;
    };
    if (packed_) {
        packed_->for_each([&](const RefView& packed) {
            while (next != refs_.end() && next->name < packed.name) {
                visit_next();
            }
            if (next == refs_.end() || next->name != packed.name) {
                visit(packed);
            }
        });
    }
    while (next != refs_.end()) {
        visit_next();
    }
}

std::vector<Ref>::const_iterator RefSnapshot::first_from(std::string_view name) const {
    return std::ranges::lower_bound(refs_, name, {},
                                    [](const Ref& ref) { return std::string_view(ref.name); });
}

} // namespace maka::git
