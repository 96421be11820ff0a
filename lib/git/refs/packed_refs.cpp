#include "git/refs/packed_refs.h"

#include "git/refs/ref_name.h"
#include "platform/base/error.h"
#include "platform/base/log.h"
#include "platform/base/text.h"

#include <algorithm>
#include <utility>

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
        for (const Record& record : sorted_records()) {
            sorted_copy_ += record.text;
        }
        records_ = sorted_copy_;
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
    if (const std::optional<RefView> ref = view_in(records_, name)) {
        return ref;
    }
    const std::string_view records = ordered();
    return records.data() == records_.data() ? std::nullopt : view_in(records, name);
}

std::optional<RefView> PackedRefs::view_in(std::string_view records, std::string_view name) const {
    std::string_view rest = search(records, name);
    if (rest.empty()) {
        return std::nullopt;
    }
    const RefView ref = take_record(rest);
    return ref.name == name ? std::optional(ref) : std::nullopt;
}

std::string_view PackedRefs::records_from(std::string_view name) const {
    return search(ordered(), name);
}

std::string_view PackedRefs::first_from(std::string_view name) const {
    std::string_view rest = records_from(name);
    return rest.empty() ? rest : take_record(rest).name;
}

void PackedRefs::for_each(const RefVisitor& visit) const {
    for (std::string_view rest = ordered(); !rest.empty();) {
        if (const RefView ref = take_record(rest); is_valid_full_ref_name(ref.name)) {
            visit(ref);
        } else {
            skip_bad_name(ref.name);
        }
    }
}

void PackedRefs::skip_bad_name(std::string_view name) const {
    // Other tools write names that git would not. Anything stranger, such as a CRLF, was a good name once.
    const auto is_control = [](char letter) { return static_cast<unsigned char>(letter) < ' '; };
    const bool is_like_head = name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string_view::npos;
    if (std::ranges::any_of(name, is_control) || !(name.starts_with("refs/") || is_like_head)) {
        damaged("has a malformed name", name);
    }
    if (!has_warned_.exchange(true)) {
        log::warning(
            concat("ignoring names in ", quote(path_), " that no ref may have, such as ", quote(name)));
    }
}

void PackedRefs::check_order_of_end(std::size_t bytes) const {
    const std::size_t start = records_.size() > bytes ? records_.rfind('\n', records_.size() - bytes) + 1 : 0;
    if (!is_in_order(records_.substr(start))) {
        ordered();
    }
}

bool PackedRefs::was_out_of_order() const {
    const std::scoped_lock lock(ordering_);
    return sorted_copy_.empty() && !ordered_copy_.empty();
}

std::string PackedRefs::without(std::span<const std::string_view> names) const {
    const std::string_view records = ordered();
    std::string content(header_);
    content.reserve(header_.size() + records.size());
    const char* kept_from = records.data();
    for (const std::string_view name : names) {
        std::string_view rest = records_from(name);
        const char* start = rest.data();
        if (!rest.empty() && start >= kept_from && take_record(rest).name == name) {
            content.append(kept_from, start);
            kept_from = rest.data();
        }
    }
    return content.append(kept_from, records.data() + records.size());
}

RefView PackedRefs::take_record(std::string_view& records) const {
    const std::string_view line = take_until(records, '\n');
    const std::size_t id_size = hex_size(hash_);
    const auto id = ObjectId::parse(line.substr(0, id_size), hash_);
    if (!id || line.size() <= id_size + 1 || (line[id_size] != ' ' && line[id_size] != '\t')) {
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

std::string_view PackedRefs::search(std::string_view records, std::string_view name) const {
    const auto line_start = [&](std::size_t offset) {
        return offset == 0 ? 0 : records.rfind('\n', offset - 1) + 1;
    };
    std::size_t low = 0;
    std::size_t high = records.size();
    while (low < high) {
        std::size_t start = line_start(low + (high - low) / 2);
        if (records[start] == '^' && start > low) {
            start = line_start(start - 1);
        }
        std::string_view rest = records.substr(start);
        const int order = take_record(rest).name.compare(name);
        if (order == 0) {
            return records.substr(start);
        }
        if (order < 0) {
            low = records.size() - rest.size();
        } else {
            high = start;
        }
    }
    return records.substr(low);
}

bool PackedRefs::is_in_order(std::string_view records) const {
    const std::size_t name_offset = hex_size(hash_) + 1;
    std::string_view previous;
    for (std::string_view rest = records; !rest.empty();) {
        const std::string_view line = take_until(rest, '\n');
        const std::string_view name = line.substr(std::min(name_offset, line.size()));
        if (!line.starts_with('^') && std::exchange(previous, name) >= name) {
            return false;
        }
    }
    return true;
}

std::vector<PackedRefs::Record> PackedRefs::sorted_records() const {
    std::vector<Record> records;
    for (std::string_view rest = records_; !rest.empty();) {
        const std::string_view before = rest;
        const std::string_view name = take_record(rest).name;
        records.push_back({name, before.substr(0, before.size() - rest.size())});
    }
    // Equal names stay in the file's order.
    std::ranges::sort(records, {},
                      [](const Record& record) { return std::pair(record.name, record.text.data()); });
    return records;
}

std::string_view PackedRefs::ordered() const {
    const std::scoped_lock lock(ordering_);
    if (ordered_) {
        return *ordered_;
    }
    if (is_in_order(records_)) {
        return ordered_.emplace(records_);
    }
    std::vector<Record> kept;
    for (const Record& record : sorted_records()) {
        if (kept.empty() || kept.back().name != record.name) {
            kept.push_back(record);
        } else if (search(records_, record.name).data() != kept.back().text.data()) {
            // Of a name's records, the one that a look-up finds counts, as in git; failing that, the last.
            kept.back() = record;
        }
    }
    for (const Record& record : kept) {
        ordered_copy_ += record.text;
    }
    return ordered_.emplace(ordered_copy_);
}

void PackedRefs::damaged(std::string_view problem, std::string_view line) const {
    throw Error(Fault::damaged_ref, concat(quote(path_), " ", problem, ": ", quote(line)),
                "repair the file or restore it from a backup; 'git fsck' there shows what else is wrong");
}

} // namespace maka::git
