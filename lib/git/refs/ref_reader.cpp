#include "git/refs/ref_reader.h"

#include "git/refs/ref_name.h"
#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>

namespace maka::git {

using platform::File;
using platform::join;

namespace {

// What file managers and sync clients leave in every directory, under names that a ref could have.
bool is_litter(std::string_view file_name) {
    constexpr std::array<std::string_view, 3> names = {"desktop.ini", "thumbs.db", "ehthumbs.db"};
    return std::ranges::count(names, to_lower(file_name)) > 0;
}

// Symlinks are followed.
bool is_of_kind(const std::string& path, platform::FileKind kind) {
    platform::FileStatus status;
    return !platform::get_status(path, status) && status.kind == kind;
}

UnreadableRef stray_at(const std::string& path) {
    return {UnreadableRef::Kind::stray,
            Error(Fault::damaged_ref, concat(quote(path), " is not a ref"), "move it out of the repository")};
}

} // namespace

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
        const auto target = platform::read_symlink(path);
        if (target && is_valid_full_ref_name(*target)) {
            return concat("ref: ", *target);
        }
        file = File::try_open(path, File::Mode::read, error);
        if (target && (platform::is_absent(error) || error == std::errc::too_many_symbolic_link_levels)) {
            return "";
        }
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
        constexpr std::size_t most_shown = 80;
        throw Error(Fault::damaged_ref,
                    is_of_kind(path, platform::FileKind::file)
                        ? concat(quote(path), " holds ", quote(trim(*content).substr(0, most_shown)),
                                 ", not an id or a ref")
                        : concat(quote(path), " is neither a regular file nor a link to one"),
                    "put a file with the right id there; the ref's reflog or a clone may know it. If it "
                    "never was a ref, move it away");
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
            return std::nullopt;
        }
        if (const auto* id = std::get_if<ObjectId>(&*stored)) {
            return *id;
        }
        name = std::move(std::get<SymbolicRef>(*stored).target);
    }
    throw Error(Fault::damaged_ref,
                concat("the symbolic refs that lead to ", quote(path_of(name)), " loop, or are too many"),
                "point them at a branch with 'git symbolic-ref'");
}

std::string RefReader::final_name(std::string name) const {
    try {
        follow_loose(name);
    } catch (const Error& error) {
        if (error.fault() != Fault::damaged_ref) {
            throw;
        }
    }
    return name;
}

std::string RefReader::branch_of_head() const {
    std::string name = "HEAD";
    try {
        follow_loose(name);
    } catch (const Error& error) {
        if (name == "HEAD" && error.fault() != Fault::damaged_ref) {
            throw;
        }
    }
    return name;
}

std::optional<Error> RefReader::why_unreadable(std::string name) const {
    try {
        follow_loose(name);
        return std::nullopt;
    } catch (const Error& error) {
        return error;
    }
}

Ref RefReader::follow(const std::string& name, std::optional<Error>& fault) {
    std::string last = name;
    RefValue id;
    try {
        id = follow_loose(last);
    } catch (const Error& error) {
        fault = error;
    }
    if (!id && !fault) {
        id = packed()->find(last);
    }
    return {name, id, last == name ? std::string() : last};
}

Ref RefReader::resolve(const std::string& name) {
    std::optional<Error> fault;
    return follow(name, fault);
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
        try {
            for (const auto& [name, kind] : platform::list_directory(directory, limit + directories_of_git)) {
                if (kind == platform::FileKind::directory) {
                    directories.push_back(join(directory, name));
                } else {
                    count += cost_of_loose_ref;
                }
            }
        } catch (const Error&) {
            count += cost_of_loose_ref; // It may hold refs.
        }
    }
    return count >= limit;
}

RefSnapshot RefReader::snapshot_of_readable() {
    std::optional<Error> fault;
    Ref head = follow("HEAD", fault);
    Scan scan;
    if (fault) {
        scan.unreadable.emplace("HEAD", UnreadableRef{UnreadableRef::Kind::valueless, *fault});
    }
    return snapshot_with(std::move(head), std::move(scan));
}

RefSnapshot RefReader::snapshot_without_head() {
    return snapshot_with({"HEAD", std::nullopt}, {});
}

RefSnapshot RefReader::snapshot() {
    RefSnapshot refs = snapshot_of_readable();
    for (const auto& [name, unreadable] : refs.unreadable()) {
        if (unreadable.loses_a_value()) {
            throw Error(unreadable.error);
        }
    }
    return refs;
}

RefSnapshot RefReader::snapshot_with(Ref head, Scan scan) {
    // Loose first: `pack-refs` adds a ref to `packed-refs` before it removes the loose file.
    scan_directory(layout_.common_dir, "refs", scan);
    if (layout_.git_dir != layout_.common_dir) {
        scan_directory(layout_.git_dir, "refs", scan);
    }
    // A symbolic ref must agree with its target, even if that moved between the two reads.
    const RefSnapshot direct(head, scan.refs, packed());
    const auto agree = [&](Ref& ref) {
        if (!ref.target.starts_with("refs/") || scan.unreadable.contains(ref.name)) {
            return;
        }
        ref.id = direct.find(ref.target);
        if (const UnreadableRef* target = find_unreadable(scan.unreadable, ref.target)) {
            scan.unreadable.emplace(ref.name, UnreadableRef{UnreadableRef::Kind::valueless, target->error});
        }
    };
    agree(head);
    for (Ref& ref : scan.refs) {
        agree(ref);
    }
    return {std::move(head), std::move(scan.refs), packed_, std::move(scan.unreadable)};
}

void RefReader::scan_directory(const std::string& home, const std::string& directory, Scan& scan) {
    std::vector<platform::DirectoryEntry> entries;
    try {
        entries = platform::list_directory(join(home, directory));
    } catch (const Error& error) {
        scan.unreadable.emplace(directory, UnreadableRef{UnreadableRef::Kind::directory, error});
        return hide_packed_below(directory, error, scan);
    }
    for (const auto& entry : entries) {
        // Git does not look at these either.
        if (entry.name.starts_with('.') || entry.name.ends_with(".lock")) {
            continue;
        }
        const std::string name = join(directory, entry.name);
        const bool is_directory = entry.kind == platform::FileKind::directory ||
                                  (entry.kind == platform::FileKind::symlink &&
                                   is_of_kind(join(home, name), platform::FileKind::directory));
        // A directory's name may end in a dot, though a ref's may not.
        if (!is_valid_ref_name(is_directory ? name + "/x" : name)) {
            scan.unreadable.emplace(name, stray_at(join(home, name)));
        } else if (is_directory) {
            scan_directory(home, name, scan);
        } else if (layout_.home_of_ref(name) == home) {
            scan_file(name, scan);
        }
    }
}

void RefReader::scan_file(const std::string& name, Scan& scan) {
    std::optional<Error> fault;
    Ref ref = follow(name, fault);
    if (fault) {
        const UnreadableRef::Kind kind = kind_of_unreadable(ref, *fault);
        scan.unreadable.emplace(name, kind == UnreadableRef::Kind::stray ? stray_at(path_of(name))
                                                                         : UnreadableRef{kind, *fault});
    }
    if (ref.id || !ref.target.empty() || fault) {
        scan.refs.push_back(std::move(ref));
    }
}

UnreadableRef::Kind RefReader::kind_of_unreadable(const Ref& ref, const Error& fault) {
    using enum UnreadableRef::Kind;
    if (!ref.target.empty()) {
        return valueless;
    }
    const std::string path = path_of(ref.name);
    platform::FileStatus status;
    const std::error_code error = platform::get_status(path, status);
    const bool is_packed = packed()->find(ref.name).has_value();
    if (!is_packed && is_litter(platform::file_name_of(ref.name))) {
        return stray;
    }
    if (error && fault.fault() != Fault::damaged_ref) {
        return unnoticed;
    }
    if (error || status.kind != platform::FileKind::file) {
        return is_packed ? unnoticed : valueless;
    }
    const bool is_its_own_target =
        fault.fault() == Fault::damaged_ref && parse_ref_file(read_ref_file(path).value_or(""), hash_);
    return is_its_own_target ? valueless : broken;
}

void RefReader::hide_packed_below(const std::string& directory, const Error& fault, Scan& scan) {
    const std::string prefix = directory + "/";
    packed()->for_each([&](const RefView& ref) {
        if (ref.name.starts_with(prefix)) {
            scan.refs.push_back({std::string(ref.name), std::nullopt});
            scan.unreadable.emplace(ref.name, UnreadableRef{UnreadableRef::Kind::unnoticed, fault});
        }
    });
}

} // namespace maka::git
