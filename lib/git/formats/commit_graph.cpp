#include "git/formats/commit_graph.h"

#include "git/base/hasher.h"
#include "platform/base/text.h"

#include <algorithm>
#include <map>

namespace maka::git {
namespace {

constexpr std::size_t numbers_size = 4 * sizeof(std::uint32_t);
constexpr std::uint32_t no_parent = 0x70000000;
// On the second parent, this bit says to look among the further parents. On one of those, it marks the last.
constexpr std::uint32_t high_bit = 0x80000000;

std::map<std::string_view, std::string_view> chunks_of(std::string_view file) {
    constexpr std::size_t header_size = 8;
    constexpr std::size_t row_size = 12;
    std::map<std::string_view, std::string_view> chunks;
    const std::size_t count = static_cast<unsigned char>(file[6]);
    for (std::size_t index = 0; index < count && header_size + (count + 1) * row_size <= file.size();
         ++index) {
        const std::string_view row = file.substr(header_size + index * row_size);
        const auto start = number_at<std::uint64_t>(row.substr(4), 0);
        const auto end = number_at<std::uint64_t>(row.substr(row_size + 4), 0);
        if (start <= end && end <= file.size()) {
            chunks[row.substr(0, 4)] = file.substr(start, end - start);
        }
    }
    return chunks;
}

} // namespace

CommitGraph::CommitGraph(const std::string& object_dir, HashAlgorithm hash) : hash_(hash) {
    if (add_layer(object_dir + "/info/commit-graph")) {
        return;
    }
    const std::string home = object_dir + "/info/commit-graphs/";
    const std::string chain = platform::read_file(home + "commit-graph-chain").value_or("");
    for (const std::string_view name : split(trim(chain), '\n')) {
        if (!ObjectId::parse(name, hash) || !add_layer(concat(home, "graph-", name, ".graph"))) {
            return;
        }
    }
}

bool CommitGraph::add_layer(const std::string& path) {
    auto file = platform::MappedFile::open(path);
    const std::string_view bytes = file ? file->bytes() : "";
    if (!file || !bytes.starts_with(hash_ == HashAlgorithm::sha1 ? "CGPH\1\1" : "CGPH\1\2") ||
        bytes.size() < 8 || static_cast<unsigned char>(bytes[7]) != layers_.size()) {
        return false;
    }
    auto chunks = chunks_of(bytes);
    const auto ids = IdTable::over(chunks["OIDF"], chunks["OIDL"], hash_);
    if (!ids || chunks["CDAT"].size() != ids->count() * (raw_size(hash_) + numbers_size)) {
        return false;
    }
    layers_.push_back({std::move(*file), *ids, chunks["CDAT"], chunks["EDGE"]});
    return true;
}

std::size_t CommitGraph::size_in_bytes() const {
    std::size_t size = 0;
    for (const Layer& layer : layers_) {
        size += layer.file.bytes().size();
    }
    return size;
}

void CommitGraph::drop_damaged_layers() {
    const auto is_sound = [&](const Layer& layer) {
        return ends_with_own_checksum(layer.file.bytes(), hash_);
    };
    layers_.erase(std::ranges::find_if_not(layers_, is_sound), layers_.end());
}

bool CommitGraph::add_parent(Commit& commit, std::uint32_t position) const {
    for (const Layer& layer : layers_) {
        if (position < layer.ids.count()) {
            commit.parents.push_back(layer.ids.at(position));
            return true;
        }
        position -= layer.ids.count();
    }
    return false;
}

std::optional<Commit> CommitGraph::find(const ObjectId& id) const {
    for (const Layer& layer : layers_) {
        const auto position = layer.ids.find(id);
        if (!position) {
            continue;
        }
        const std::string_view row = layer.commits.substr(*position * (raw_size(hash_) + numbers_size));
        const std::string_view numbers = row.substr(raw_size(hash_));
        constexpr std::uint64_t time_mask = (std::uint64_t{1} << 34U) - 1;
        Commit commit{.tree = ObjectId::from_raw(row.data(), hash_),
                      .time = static_cast<std::int64_t>(number_at<std::uint64_t>(numbers, 1) & time_mask)};
        const auto first = number_at<std::uint32_t>(numbers, 0);
        const auto second = number_at<std::uint32_t>(numbers, 1);
        bool sound = first == no_parent || add_parent(commit, first);
        if ((second & high_bit) == 0) {
            sound = sound && (second == no_parent || add_parent(commit, second));
        } else {
            std::uint32_t edge = 0;
            for (std::size_t index = second ^ high_bit; sound && (edge & high_bit) == 0; ++index) {
                const bool in_bounds = index < layer.further_parents.size() / sizeof edge;
                edge = in_bounds ? number_at<std::uint32_t>(layer.further_parents, index) : 0;
                sound = in_bounds && add_parent(commit, edge & ~high_bit);
            }
        }
        return sound ? std::optional(std::move(commit)) : std::nullopt;
    }
    return std::nullopt;
}

} // namespace maka::git
