#include "git/packs/pack_cache.h"

#include "platform/base/error.h"
#include "platform/base/filesystem.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/system.h"
#include "platform/base/text.h"
#include "platform/fs/private_files.h"
#include "platform/fs/temporary_file.h"

#include <algorithm>

namespace maka::git {
namespace {

using platform::join;

constexpr HashAlgorithm cache_hash = HashAlgorithm::sha256;

std::optional<std::string> cache_home() {
    if (auto home = platform::environment_variable("XDG_CACHE_HOME"); home && platform::is_absolute(*home)) {
        return join(*home, "maka");
    }
    const auto home = platform::environment_variable("HOME");
    return home && platform::is_absolute(*home) ? std::optional(join(*home, ".cache/maka")) : std::nullopt;
}

std::string cache_key(const Pack& pack) {
    return concat(pack.checksum().hex(), "-", pack.index_checksum().hex());
}

// The version is raised whenever verifying comes to check more.
std::string cache_header(const Pack& pack) {
    return concat("maka verified pack 1 ", cache_key(pack), "\n");
}

std::string cache_path(const std::string& home, const Pack& pack) {
    const std::string key = cache_key(pack);
    return concat(home, "/packs/", key.substr(0, 2), "/", key);
}

void append_bits(std::string& bytes, const std::vector<bool>& bits) {
    const std::size_t start = bytes.size();
    bytes.resize(start + (bits.size() + 7) / 8);
    for (std::size_t index = 0; index < bits.size(); ++index) {
        char& byte = bytes[start + index / 8];
        byte = static_cast<char>(byte | (bits[index] ? 1 << index % 8 : 0));
    }
}

std::optional<std::vector<bool>> take_bits(std::string_view& bytes, std::size_t count) {
    if (bytes.size() < (count + 7) / 8) {
        return std::nullopt;
    }
    std::vector<bool> bits(count);
    for (std::size_t index = 0; index < count; ++index) {
        bits[index] = (static_cast<unsigned char>(bytes[index / 8]) >> index % 8 & 1U) != 0;
    }
    bytes.remove_prefix((count + 7) / 8);
    return bits;
}

std::string encode_facts(const Pack& pack, const PackFacts& facts) {
    std::string bytes = cache_header(pack);
    append_bits(bytes, facts.verified);
    if (facts.closure) {
        append_bits(bytes, facts.closure->members);
        for (const std::uint32_t root : facts.closure->roots) {
            append_number(bytes, root);
        }
    }
    return bytes += Hasher(cache_hash).add(bytes).finish().raw();
}

std::optional<PackFacts> decode_facts(const Pack& pack, std::string_view bytes) {
    if (!ends_with_own_checksum(bytes, cache_hash)) {
        return std::nullopt;
    }
    bytes.remove_suffix(raw_size(cache_hash));
    const std::uint32_t count = pack.ids().count();
    auto verified = take_prefix(bytes, cache_header(pack)) ? take_bits(bytes, count) : std::nullopt;
    if (!verified) {
        return std::nullopt;
    }
    PackFacts facts{std::move(*verified)};
    if (bytes.empty()) {
        return facts;
    }
    PackClosure closure{take_bits(bytes, count).value_or(std::vector<bool>()), {}};
    for (; bytes.size() >= sizeof count; bytes.remove_prefix(sizeof count)) {
        closure.roots.push_back(number_at<std::uint32_t>(bytes, 0));
    }
    if (!bytes.empty() || !closure.fits(pack)) {
        return std::nullopt;
    }
    facts.closure = std::move(closure);
    return facts;
}

// Bounds the cache, at the cost of one small listing.
void evict_oldest(const std::string& directory) {
    constexpr std::size_t most_in_a_directory = 8;
    std::vector<std::pair<std::int64_t, std::string>> files;
    for (const auto& [name, kind] : platform::list_directory(directory)) {
        if (const auto status = platform::status_of(join(directory, name))) {
            files.emplace_back(status->change_stamp, join(directory, name));
        }
    }
    std::ranges::sort(files, std::greater());
    for (; files.size() > most_in_a_directory; files.pop_back()) {
        platform::remove_file(files.back().second);
    }
}

} // namespace

bool PackClosure::fits(const Pack& pack) const {
    return members.size() == pack.ids().count() && !roots.empty() &&
           std::ranges::all_of(roots,
                               [&](std::uint32_t root) { return root < members.size() && members[root]; });
}

std::optional<PackFacts> read_cached_facts(const Pack& pack) {
    try {
        const auto home = cache_home();
        const auto file = home ? platform::MappedFile::open(cache_path(*home, pack)) : std::nullopt;
        if (file && platform::is_private(file->status())) {
            platform::touch_file(cache_path(home.value(), pack)); // A file in use is evicted last.
            return decode_facts(pack, file->bytes());
        }
    } catch (const Error& error) {
        log::debug("pack-cache", {{"cause", error.what()}});
    }
    return std::nullopt;
}

void write_cached_facts(const Pack& pack, const PackFacts& facts) {
    try {
        const auto home = cache_home();
        if (!home || !platform::make_private_directory(*home)) {
            return;
        }
        const std::string path = cache_path(*home, pack);
        const std::string directory(platform::parent_of(path));
        platform::make_private_directory(directory);
        // Not synced: a torn file fails its checksum.
        platform::TemporaryFile file(join(directory, "tmp_"), 0400);
        file.file().write(encode_facts(pack, facts));
        file.close();
        check(file.rename_to(path), "create", path);
        evict_oldest(directory);
    } catch (const Error& error) {
        log::debug("pack-cache", {{"cause", error.what()}});
    }
}

} // namespace maka::git
