#include "transfer/fetch/ref_check.h"

#include "git/refs/ref_name.h"
#include "git/refs/ref_reader.h"
#include "git/repo/programs.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <set>
#include <utility>

namespace maka::transfer {

git::RefSnapshot check_refs(const git::Repository& remote, Pruning pruning) {
    if (!remote.has_file_refs) {
        return {{"HEAD", std::nullopt}, {}};
    }
    git::RefSnapshot refs = git::RefReader(remote.layout, remote.hash).snapshot_of_readable();
    // Git checks the packed refs that it lists, but a damaged or misplaced line can end its list early.
    // Reading a large file whole would cost more than the fetch.
    constexpr std::uint64_t largest_read_whole = 512U << 10U;
    const auto packed = platform::status_of(platform::join(remote.layout.common_dir, "packed-refs"));
    if (packed && packed->size <= largest_read_whole) {
        refs.for_each([](const git::RefView&) {});
    } else {
        refs.check_order_of_end(pruning == Pruning::possible ? SIZE_MAX : largest_read_whole);
    }
    return refs;
}

const git::UnreadableRef* what_git_would_miss(const git::UnreadableRefs& unreadable, Pruning pruning) {
    using enum git::UnreadableRef::Kind;
    for (const auto& [name, ref] : unreadable) {
        if (ref.kind == unnoticed || ref.kind == directory ||
            (pruning == Pruning::possible && ref.kind == valueless)) {
            return &ref;
        }
    }
    return nullptr;
}

Error packed_refs_out_of_order() {
    return {Fault::damaged_ref, "the remote's 'packed-refs' is out of order, so git would miss refs in it",
            "remove the word 'sorted' from the first line of the remote's 'packed-refs'"};
}

std::optional<Error> what_git_would_misread(const git::RefSnapshot& checked, Pruning pruning) {
    if (const git::UnreadableRef* missed = what_git_would_miss(checked.unreadable(), pruning)) {
        return missed->error;
    }
    if (pruning == Pruning::possible && checked.was_out_of_order()) {
        return packed_refs_out_of_order();
    }
    return std::nullopt;
}

git::RefSnapshot corrected(git::RefSnapshot advertised, const git::RefSnapshot& checked) {
    if (checked.unreadable().empty() && !checked.was_out_of_order()) {
        return advertised;
    }
    const std::string prefix = git::namespace_prefix();
    std::set<std::string> shown;
    std::vector<git::Ref> refs;
    advertised.for_each([&](const git::RefView& ref) {
        const std::string name = concat(prefix, ref.name);
        if (!shown.insert(name).second || find_unreadable(checked.unreadable(), name) != nullptr) {
            return;
        }
        const git::ObjectId id = checked.was_out_of_order() ? checked.find(name).value_or(ref.id) : ref.id;
        refs.push_back(id == ref.id ? git::Ref{std::string(ref.name), id, {}, ref.peeled, true}
                                    : git::Ref{std::string(ref.name), id});
    });
    git::UnreadableRefs unreadable;
    for (const auto& [name, ref] : checked.unreadable()) {
        // A broken ref that git has not listed is a hidden one.
        if (name.starts_with(prefix) &&
            (ref.kind != git::UnreadableRef::Kind::broken || shown.contains(name))) {
            unreadable.emplace(name.substr(prefix.size()), ref);
        }
    }
    git::Ref head = advertised.head();
    if (unreadable.contains("HEAD")) {
        head.id.reset();
    } else if (head.id && !head.target.empty() && checked.was_out_of_order()) {
        head.id = checked.find(prefix + head.target);
    }
    return {std::move(head), std::move(refs), nullptr, std::move(unreadable)};
}

void expect_git_not_to_hang(const git::UnreadableRefs& unreadable, const git::Repository& remote) {
    for (const auto& [name, ref] : unreadable) {
        if (platform::FileStatus status;
            !platform::get_status(platform::join(remote.layout.home_of_ref(name), name), status) &&
            status.kind == platform::FileKind::other && git::git_is_older_than(2, 43)) {
            throw Error(ref.error);
        }
    }
}

git::CustomService service_beside(const git::UnreadableRefs& unreadable, const git::Repository& remote,
                                  Direction direction, const git::CustomService& custom) {
    using enum git::UnreadableRef::Kind;
    expect_git_not_to_hang(unreadable, remote);
    std::string options;
    for (const auto& [name, ref] : unreadable) {
        // A reader must see a broken ref, but `receive-pack` would refuse every push because of it.
        if (ref.kind == stray || (ref.kind == broken && direction == Direction::push)) {
            options += concat(" -c ", shell_quote("transfer.hideRefs=^" + name));
        }
    }
    // `git gc` would take the objects of a ref that it misses for unreachable.
    if (direction == Direction::push && what_git_would_miss(unreadable) != nullptr) {
        options += " -c receive.autogc=false";
    }
    return options.empty() || custom
               ? custom
               : concat("git", options, direction == Direction::fetch ? " upload-pack" : " receive-pack");
}

void warn_about(const git::UnreadableRefs& unreadable) {
    constexpr std::size_t most_named = 10;
    std::set<std::string_view> named;
    for (const auto& [name, ref] : unreadable) {
        if (!named.insert(ref.error.what()).second) {
            continue;
        }
        if (named.size() > most_named) {
            return log::warning("more refs cannot be read; 'maka-inspect --doctor' lists them all");
        }
        log::warning(ref.kind == git::UnreadableRef::Kind::stray
                         ? concat(ref.error.what(), ", and is ignored")
                         : concat("a ref cannot be read: ", ref.error.what()));
    }
}

} // namespace maka::transfer
