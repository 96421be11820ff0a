#include "git/ref_reader.h"

#include "git/ref_name.h"
#include "platform/error.h"
#include "platform/path.h"
#include "platform/text.h"

#include <array>

namespace maka::git {

using platform::File;
using platform::join;

std::optional<StoredRef> parse_ref_file(std::string_view content, HashAlgorithm hash) {
    if (take_prefix(content, "ref:")) {
        content = trim(content);
        return is_valid_ref_name(content) ? std::optional<StoredRef>(SymbolicRef{std::string(content)})
                                          : std::nullopt;
    }
    const auto id = ObjectId::parse(content.substr(0, content.find_first_of(" \t\r\n")), hash);
    return id && !id->is_zero() ? std::optional<StoredRef>(*id) : std::nullopt;
}

std::optional<std::string> read_ref_file(const std::string& path) {
    std::error_code error;
    auto file = File::try_open(path, File::Mode::read_unless_symlink, error);
    if (error == std::errc::too_many_symbolic_link_levels) {
        if (const auto target = platform::read_symlink(path); target && is_valid_full_ref_name(*target)) {
            return concat("ref: ", *target);
        }
        file = File::try_open(path, File::Mode::read, error);
    }
    if (platform::is_absent(error) || error == std::errc::filename_too_long) {
        return std::nullopt;
    }
    if (!file) {
        fail(error, "read", path);
    }
    if (file->status().kind == platform::FileKind::directory) {
        return std::nullopt;
    }
    std::array<char, 8192> buffer;
    return std::string(buffer.data(), file->read_some(buffer));
}

std::string RefReader::path_of(std::string_view name) const {
    return join(layout_.home_of_ref(name), name);
}

std::optional<StoredRef> RefReader::read_loose(std::string_view name) const {
    const std::string path = path_of(name);
    const auto content = read_ref_file(path);
    if (!content) {
        return std::nullopt;
    }
    auto stored = parse_ref_file(*content, hash_);
    if (!stored) {
        throw Error(
            Fault::damaged_ref, concat(quote(path), " holds ", quote(trim(*content)), ", not an id or a ref"),
            "write the right id into that file, or remove it; the ref's reflog or a clone may know the id");
    }
    return stored;
}

const std::shared_ptr<const PackedRefs>& RefReader::packed() {
    if (!packed_ || !packed_->is_current()) {
        packed_ = std::make_shared<PackedRefs>(join(layout_.common_dir, "packed-refs"), hash_);
    }
    return packed_;
}

RefValue RefReader::follow_loose(std::string& name) const {
    constexpr int longest_chain = 5;
    for (int length = 0; length < longest_chain; ++length) {
        auto stored = read_loose(name);
        if (!stored) {
            break;
        }
        if (const auto* id = std::get_if<ObjectId>(&*stored)) {
            return *id;
        }
        name = std::move(std::get<SymbolicRef>(*stored).target);
    }
    return std::nullopt;
}

std::string RefReader::final_name(std::string name) const {
    follow_loose(name);
    return name;
}

Ref RefReader::resolve(const std::string& name) {
    std::string last = name;
    RefValue id = follow_loose(last);
    if (!id) {
        id = packed()->find(last);
    }
    return {name, id, last == name ? std::string() : last};
}

bool RefReader::has_about(std::size_t limit) const {
    constexpr std::size_t bytes_per_packed_ref = 64;
    constexpr std::size_t cost_of_loose_ref = 4;
    constexpr std::size_t directories_of_git = 8;
    const auto packed_file = platform::status_of(join(layout_.common_dir, "packed-refs"));
    std::size_t count = packed_file ? packed_file->size / bytes_per_packed_ref : 0;
    for (std::vector directories{join(layout_.common_dir, "refs")}; !directories.empty() && count < limit;) {
        const std::string directory = std::move(directories.back());
        directories.pop_back();
        for (const auto& [name, kind] : platform::list_directory(directory, limit + directories_of_git)) {
            if (kind == platform::FileKind::directory) {
                directories.push_back(join(directory, name));
            } else {
                count += cost_of_loose_ref;
            }
        }
    }
    return count >= limit;
}

RefSnapshot RefReader::snapshot() {
    return snapshot_with(resolve("HEAD"));
}

RefSnapshot RefReader::snapshot_without_head() {
    return snapshot_with({"HEAD", std::nullopt});
}

RefSnapshot RefReader::snapshot_of_readable() {
    return snapshot_with(resolve_listed("HEAD", Unreadable::skip), Unreadable::skip);
}

Ref RefReader::resolve_listed(const std::string& name, Unreadable unreadable) {
    try {
        return resolve(name);
    } catch (const Error&) {
        if (unreadable == Unreadable::fail) {
            throw;
        }
        return {name, std::nullopt};
    }
}

RefSnapshot RefReader::snapshot_with(Ref head, Unreadable unreadable) {
    // Loose first: `pack-refs` adds a ref to `packed-refs` before it removes the loose file.
    std::vector<Ref> refs;
    add_loose(layout_.common_dir, "refs", unreadable, refs);
    if (layout_.git_dir != layout_.common_dir) {
        add_loose(layout_.git_dir, "refs", unreadable, refs);
    }
    // A symbolic ref must agree with its target, even if that moved between the two reads.
    RefSnapshot direct(head, refs, packed());
    const auto agree = [&](Ref& ref) {
        if (ref.target.starts_with("refs/")) {
            ref.id = direct.find(ref.target);
        }
    };
    agree(head);
    for (Ref& ref : refs) {
        agree(ref);
    }
    return {std::move(head), std::move(refs), packed_};
}

void RefReader::add_loose(const std::string& home, const std::string& directory, Unreadable unreadable,
                          std::vector<Ref>& refs) {
    for (const auto& entry : platform::list_directory(join(home, directory))) {
        const std::string name = join(directory, entry.name);
        const bool linked_directory =
            entry.kind == platform::FileKind::symlink && platform::is_directory(join(home, name));
        if (entry.kind == platform::FileKind::directory || linked_directory) {
            if (unreadable == Unreadable::fail ||
                !platform::check_access(join(home, name), platform::Access::list_directory)) {
                add_loose(home, name, unreadable, refs);
            }
        } else if (is_valid_ref_name(name) && layout_.home_of_ref(name) == home) {
            if (Ref ref = resolve_listed(name, unreadable); ref.id || !ref.target.empty()) {
                refs.push_back(std::move(ref));
            }
        }
    }
}

} // namespace maka::git
