#include "git/packed_refs.h"

#include "git/ref_name.h"
#include "platform/error.h"
#include "platform/text.h"

#include <algorithm>
#include <vector>

namespace maka::git {

PackedRefs::PackedRefs(std::string path, HashAlgorithm hash)
    : path_(std::move(path)), hash_(hash), file_(platform::MappedFile::open(path_)) {
    read_header();
}

PackedRefs::PackedRefs(HashAlgorithm hash, std::string text)
    : path_("packed-refs"), hash_(hash), text_(std::move(text)) {
    read_header();
}

void PackedRefs::read_header() {
    records_ = text();
    if (!records_.empty() && !records_.ends_with('\n')) {
        damaged("is cut off", records_.substr(records_.rfind('\n') + 1));
    }
    std::vector<std::string_view> traits;
    if (records_.starts_with("# pack-refs with:")) {
        header_ = records_.substr(0, records_.find('\n') + 1);
        traits = split(take_until(records_, '\n'), ' ');
    }
    fully_peeled_ = std::ranges::count(traits, "fully-peeled") > 0;
    if (std::ranges::count(traits, "sorted") == 0) {
        sort_records();
    }
}

bool PackedRefs::is_current() const {
    // The mapping keeps this version's inode in use, so a new version cannot have the same identity.
    return platform::status_of(path_) == (file_ ? std::optional(file_->status()) : std::nullopt);
}

RefValue PackedRefs::find(std::string_view name) const {
    const std::optional<RefView> ref = view_of(name);
    return ref ? RefValue(ref->id) : std::nullopt;
}

std::optional<RefView> PackedRefs::view_of(std::string_view name) const {
    std::string_view rest = records_from(name);
    if (rest.empty()) {
        return std::nullopt;
    }
    const RefView ref = take_record(rest);
    return ref.name == name ? std::optional(ref) : std::nullopt;
}

std::string_view PackedRefs::first_from(std::string_view name) const {
    std::string_view rest = records_from(name);
    return rest.empty() ? rest : take_record(rest).name;
}

void PackedRefs::for_each(const RefVisitor& visit) const {
    std::string_view previous;
    for (std::string_view rest = records_; !rest.empty();) {
        const RefView ref = take_record(rest);
        if (ref.name <= previous) {
            damaged("is out of order", ref.name);
        }
        previous = ref.name;
        visit(ref);
    }
}

std::string PackedRefs::without(std::span<const std::string_view> names) const {
    std::string content(header_);
    content.reserve(header_.size() + records_.size());
    const char* kept_from = records_.data();
    for (const std::string_view name : names) {
        std::string_view rest = records_from(name);
        const char* start = rest.data();
        if (!rest.empty() && start >= kept_from && take_record(rest).name == name) {
            content.append(kept_from, start);
            kept_from = rest.data();
        }
    }
    return content.append(kept_from, records_.data() + records_.size());
}

RefView PackedRefs::take_record(std::string_view& records) const {
    const std::string_view line = take_until(records, '\n');
    const std::size_t id_size = hex_size(hash_);
    const auto id = ObjectId::parse(line.substr(0, id_size), hash_);
    if (!id || line.size() <= id_size || line[id_size] != ' ' ||
        !is_valid_full_ref_name(line.substr(id_size + 1))) {
        damaged("has a malformed line", line);
    }
    RefView ref{.name = line.substr(id_size + 1), .id = *id, .peel_is_known = fully_peeled_};
    if (records.starts_with('^')) {
        const std::string_view peeled_line = take_until(records, '\n');
        ref.peeled = ObjectId::parse(peeled_line.substr(1), hash_);
        ref.peel_is_known = true;
        if (!ref.peeled) {
            damaged("has a malformed line", peeled_line);
        }
    }
    return ref;
}

std::string_view PackedRefs::records_from(std::string_view name) const {
    const auto line_start = [&](std::size_t offset) {
        return offset == 0 ? 0 : records_.rfind('\n', offset - 1) + 1;
    };
    std::size_t low = 0;
    std::size_t high = records_.size();
    while (low < high) {
        std::size_t start = line_start(low + (high - low) / 2);
        if (records_[start] == '^' && start > low) {
            start = line_start(start - 1);
        }
        std::string_view rest = records_.substr(start);
        if (take_record(rest).name < name) {
            low = records_.size() - rest.size();
        } else {
            high = start;
        }
    }
    return records_.substr(low);
}

void PackedRefs::sort_records() {
    std::vector<std::pair<std::string_view, std::string_view>> by_name;
    for (std::string_view rest = records_; !rest.empty();) {
        const std::string_view before = rest;
        const std::string_view name = take_record(rest).name;
        by_name.emplace_back(name, before.substr(0, before.size() - rest.size()));
    }
    std::ranges::sort(by_name);
    for (const auto& [name, record] : by_name) {
        sorted_copy_ += record;
    }
    records_ = sorted_copy_;
}

void PackedRefs::damaged(std::string_view problem, std::string_view line) const {
    throw Error(Fault::damaged_ref, concat(quote(path_), " ", problem, ": ", quote(line)),
                "repair the file or restore it from a backup; 'git fsck' there shows what else is wrong");
}

} // namespace maka::git
