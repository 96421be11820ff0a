#include "git/ref_update/case_twins.h"

#include "git/ref_update/ref_transaction.h"
#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/system.h"
#include "platform/base/text.h"
#include "platform/fs/case_folding.h"
#include "platform/fs/temporary_directory.h"

#include <algorithm>

namespace maka::git {
namespace {

bool is_ascii(std::string_view text) {
    return std::ranges::all_of(text, [](char letter) { return static_cast<unsigned char>(letter) < 0x80; });
}

// Each filesystem has its own tables for Unicode, so this makes files to see which names it takes for one.
class UnicodeProbe {
public:
    // A name that git defines, and that `git prune` clears away if this process is killed.
    explicit UnicodeProbe(const Layout& layout)
        : directory_(concat(layout.object_dir, "/tmp_objdir-", platform::random_number() % 1'000'000'000)) {
        check(platform::make_directory(directory_), "create", directory_);
    }
    UnicodeProbe(const UnicodeProbe&) = delete;
    UnicodeProbe& operator=(const UnicodeProbe&) = delete;
    ~UnicodeProbe() {
        try {
            platform::remove_tree(directory_);
        } catch (const Error&) {
            return;
        }
    }

    // The first name that it was given and that the filesystem takes for this one.
    [[nodiscard]] std::string first_spelling(std::string_view name) const {
        const std::string path = platform::join(directory_, name);
        std::error_code error;
        if (auto file = platform::File::try_open(path, platform::File::Mode::create_new, error)) {
            file->write(name);
            file->close();
        } else if (error == std::errc::file_exists) {
            return platform::read_file(path).value_or("");
        } else if (error == std::errc::permission_denied || platform::is_out_of_space(error)) {
            fail(error, "create", path);
        }
        // A name that the filesystem cannot hold is nobody's twin.
        return std::string(name);
    }

    [[nodiscard]] bool normalizes() const {
        return first_spelling("\xc3\xa9") == first_spelling("e\xcc\x81");
    }

private:
    std::string directory_;
};

// The entries of the directories that the changes are in, as they would be if all refs were loose.
class Spellings {
public:
    Spellings(bool folds_case, const UnicodeProbe* probe) : folds_case_(folds_case), probe_(probe) {}

    void watch_parents_of(std::string_view name) {
        for_each_part(name,
                      [&](std::string_view parent, std::string_view) { directories_[std::string(parent)]; });
    }

    void add(std::string_view name) {
        for_each_part(name, [&](std::string_view parent, std::string_view part) {
            if (const auto directory = directories_.find(parent); directory != directories_.end()) {
                directory->second[key_of(part)].emplace(part, name);
            }
        });
    }

    std::optional<std::string> twin_of(std::string_view name) {
        std::optional<std::string> twin;
        for_each_part(name, [&](std::string_view parent, std::string_view part) {
            for (const auto& [spelling, ref] : directories_[std::string(parent)][key_of(part)]) {
                if (spelling != part) {
                    twin = ref;
                }
            }
        });
        return twin;
    }

private:
    template <typename Visitor>
    static void for_each_part(std::string_view name, const Visitor& visit) {
        for (std::string_view rest = name; !rest.empty();) {
            const std::string_view parent = name.substr(0, name.size() - rest.size());
            visit(parent, take_until(rest, '/'));
        }
    }

    [[nodiscard]] std::string key_of(std::string_view part) const {
        if (probe_ != nullptr && !is_ascii(part)) {
            return probe_->first_spelling(part);
        }
        return folds_case_ ? to_lower(part) : std::string(part);
    }

    // For each spelling of one entry, a ref that has it.
    using Entry = std::map<std::string, std::string>;

    bool folds_case_;
    const UnicodeProbe* probe_;
    std::map<std::string, std::map<std::string, Entry>, std::less<>> directories_;
};

bool file_is_anothers(const RefReader& reader, const std::string& name) {
    for (std::string_view start = name; start != "refs"; start = platform::parent_of(start)) {
        const auto entries = platform::list_directory(reader.path_of(platform::parent_of(start)));
        if (std::ranges::count(entries, platform::file_name_of(start), &platform::DirectoryEntry::name) ==
            0) {
            return reader.read_loose(name).has_value();
        }
    }
    return false;
}

} // namespace

Twins find_twins(const Layout& layout, RefReader& reader, const std::vector<const RefChange*>& changes,
                 Probing probing) {
    const bool folds_case = platform::folds_case(layout.common_dir, "refs");
    std::optional<UnicodeProbe> probe;
    if (probing == Probing::allowed &&
        std::ranges::any_of(changes, [](const RefChange* change) { return !is_ascii(change->name); })) {
        probe.emplace(layout);
    }
    if (!folds_case && !(probe && probe->normalizes())) {
        return {};
    }
    Spellings spellings(folds_case, probe ? &*probe : nullptr);
    for (const RefChange* change : changes) {
        spellings.watch_parents_of(change->name);
    }
    Twins twins{{}, reader.packed()};
    const RefSnapshot refs = reader.snapshot_without_head();
    refs.for_each([&](const RefView& ref) { spellings.add(ref.name); });
    for (const auto& [name, unreadable] : refs.unreadable()) {
        if (unreadable.kind != UnreadableRef::Kind::stray) {
            spellings.add(name);
        }
    }
    for (const RefChange* change : changes) {
        // Deleting one of two is the way out, as long as that does not remove the other's file.
        if (auto twin = spellings.twin_of(change->name);
            twin && (change->to || file_is_anothers(reader, change->name))) {
            twins.by_name.emplace(change->name, std::move(*twin));
        } else if (change->to) {
            spellings.add(change->name);
        }
    }
    return twins;
}

} // namespace maka::git
