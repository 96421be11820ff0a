#include "store/model/ref_table.h"

#include "git/base/hasher.h"
#include "git/refs/ref_name.h"
#include "platform/base/error.h"
#include "platform/base/text.h"

#include <algorithm>
#include <utility>

namespace maka::store {
namespace {

constexpr std::string_view header = "# pack-refs with: peeled fully-peeled sorted \n";

void append_entry(std::string& text, std::string_view name, const Target& target) {
    target.id.append_hex(text);
    text.append(" ").append(name).append("\n");
    if (target.peeled) {
        text += '^';
        target.peeled->append_hex(text);
        text += '\n';
    }
}

std::string_view take_entry(std::string_view& entries) {
    const std::string_view all = entries;
    take_until(entries, '\n');
    if (entries.starts_with('^')) {
        take_until(entries, '\n');
    }
    return all.substr(0, all.size() - entries.size());
}

std::string_view name_in(std::string_view entry) {
    take_until(entry, ' ');
    return take_until(entry, '\n');
}

} // namespace

std::vector<git::ObjectId> new_tips(const std::vector<Change>& changes) {
    std::vector<git::ObjectId> tips;
    for (const Change& change : changes) {
        if (change.to) {
            tips.push_back(change.to->id);
        }
    }
    return tips;
}

void RefTable::Sum::add(std::string_view entry, int sign) {
    const git::ObjectId term = git::Hasher(git::HashAlgorithm::sha256).add(entry).finish();
    int carry = 0;
    for (std::size_t index = bytes.size(); index-- > 0;) {
        carry += bytes[index] + sign * static_cast<std::uint8_t>(term.raw()[index]);
        bytes[index] = static_cast<std::uint8_t>(carry);
        carry >>= 8;
    }
}

RefTable::RefTable(git::HashAlgorithm hash, std::string head)
    : RefTable(hash, std::move(head), std::string(header)) {}

RefTable::RefTable(git::HashAlgorithm hash, std::string head, std::string text)
    : hash_(hash), head_(std::move(head)), packed_(std::make_shared<git::PackedRefs>(hash, std::move(text))) {
    std::string_view entries = packed_->text();
    bool is_sound = take_prefix(entries, header);
    // A sum does not notice the order, and a lookup depends on it.
    for (std::string_view previous; is_sound && !entries.empty();) {
        const std::string_view entry = take_entry(entries);
        is_sound = std::exchange(previous, name_in(entry)) < name_in(entry);
        sum_.add(entry, 1);
    }
    if (!is_sound) {
        throw Error(Fault::damaged_ref, "'packed-refs' is not sorted and peeled");
    }
}

void RefTable::expect_well_formed() const {
    for (const Change& ref : RefTable(hash_, head_).changes_to(*this)) {
        if (!git::is_valid_full_ref_name(ref.name)) {
            throw Error(Fault::damaged_ref, concat("'packed-refs' has the invalid name ", quote(ref.name)));
        }
    }
}

RefTable RefTable::collect(git::HashAlgorithm hash, std::string head,
                           const std::function<void(const git::RefVisitor&)>& for_each) {
    std::string text(header);
    for_each([&](const git::RefView& ref) {
        if (ref.name != "HEAD") {
            append_entry(text, ref.name, {ref.id, ref.peeled});
        }
    });
    return {hash, std::move(head), std::move(text)};
}

std::string RefTable::checksum() const {
    Sum sum = sum_;
    sum.add(concat("ref: ", head_, "\n"), 1);
    return git::ObjectId::from_raw(sum.bytes.data(), git::HashAlgorithm::sha256).hex();
}

std::optional<Target> RefTable::find(std::string_view name) const {
    const std::optional<git::RefView> ref = packed_->view_of(name);
    return ref ? std::optional(Target{ref->id, ref->peeled}) : std::nullopt;
}

git::RefSnapshot RefTable::snapshot() const {
    return {git::Ref{"HEAD", packed_->find(head_), head_}, {}, packed_};
}

std::vector<git::ObjectId> RefTable::tips() const {
    std::vector<git::ObjectId> tips;
    packed_->for_each([&](const git::RefView& ref) { tips.push_back(ref.id); });
    std::ranges::sort(tips);
    tips.erase(std::unique(tips.begin(), tips.end()), tips.end());
    return tips;
}

RefTable RefTable::with(std::vector<Change> changes) const {
    std::ranges::sort(changes, {}, &Change::name);
    RefTable next = *this;
    std::string text(header);
    text.reserve(packed_->text().size());
    std::string_view rest = packed_->text().substr(header.size());
    for (const Change& change : changes) {
        const std::size_t before =
            rest.size() - std::min(rest.size(), packed_->records_from(change.name).size());
        text += rest.substr(0, before);
        rest.remove_prefix(before);
        if (name_in(rest) == change.name) {
            next.sum_.add(take_entry(rest), -1);
        }
        if (change.to) {
            const std::size_t start = text.size();
            append_entry(text, change.name, *change.to);
            next.sum_.add(std::string_view(text).substr(start), 1);
        }
    }
    next.packed_ = std::make_shared<git::PackedRefs>(hash_, std::move(text.append(rest)));
    return next;
}

RefTable RefTable::with_head(std::string head) const {
    RefTable next = *this;
    next.head_ = std::move(head);
    return next;
}

std::vector<Change> RefTable::changes_to(const RefTable& other) const {
    std::vector<Change> changes;
    packed_->for_each([&](const git::RefView& ref) {
        const Target from{ref.id, ref.peeled};
        if (const std::optional<Target> to = other.find(ref.name); to != from) {
            changes.push_back({std::string(ref.name), from, to});
        }
    });
    other.packed_->for_each([&](const git::RefView& ref) {
        if (!packed_->find(ref.name)) {
            changes.push_back({std::string(ref.name), std::nullopt, Target{ref.id, ref.peeled}});
        }
    });
    return changes;
}

} // namespace maka::store
