#include "git/ref_update/ref_transaction.h"

#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/process/uninterruptible.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace maka::git {
namespace {

using platform::join;
using Kind = RefOutcome::Kind;

bool is_locked_out(const RefOutcome& outcome) {
    return outcome.kind == Kind::ref_locked || outcome.kind == Kind::packed_refs_locked;
}

std::string content_for(const RefValue& value) {
    return value ? value->hex() + "\n" : std::string();
}

// Runs one step for those items that are still in the running. If it throws, they have failed.
template <typename Items, typename Step>
void guarded(const Items& items, const Step& step) {
    try {
        step();
    } catch (const Error& error) {
        for (auto* item : items) {
            if (item->outcome.kind == Kind::untried) {
                item->outcome = {Kind::failed, concat(name_of(error.fault()), ": ", error.what())};
            }
        }
    }
}

} // namespace

RefTransaction::RefTransaction(const Repository& repository, std::vector<RefChange> changes,
                               Atomicity atomicity, std::string reflog_message,
                               platform::SyncBatch& staged_files)
    : repository_(repository), atomicity_(atomicity), permissions_(repository.config),
      reader_(repository.layout, repository.hash), reflog_(repository, std::move(reflog_message)),
      had_branch_directory_(platform::is_directory(reader_.path_of("refs/heads"))) {
    const std::string head_branch = reader_.branch_of_head();
    items_.reserve(changes.size());
    for (RefChange& change : changes) {
        Item& item = items_.emplace_back(Item{std::move(change)});
        item.logged_for_head = item.change.name == head_branch && reflog_.prepare("HEAD");
        if (item.change.to) {
            item.logged = reflog_.prepare(item.change.name);
            // A name that git defines, and that `git prune` clears away if this process is killed.
            item.staged.emplace(join(repository.layout.object_dir, "tmp_obj_"), 0666);
            permissions_.apply(item.staged->path());
            item.staged->file().write(content_for(item.change.to));
            item.staged->close();
            staged_files.add(item.staged->path());
        }
    }
}

void RefTransaction::attempt() {
    // Deletions go first and together: they share one rewrite of `packed-refs`, and may free a name.
    std::vector<Group> groups(1);
    for (Item& item : items_) {
        if (item.outcome.kind != Kind::untried && !is_locked_out(item.outcome)) {
            continue;
        }
        item.outcome = {};
        if (atomicity_ == Atomicity::all_or_none || !item.change.to) {
            groups.front().push_back(&item);
        } else {
            groups.push_back({&item});
        }
    }
    platform::run_uninterruptibly([&] {
        for (const Group& group : groups) {
            attempt_group(group);
        }
    });
}

void RefTransaction::attempt_group(const Group& group) {
    const auto is_running = [](const Item* item) { return item->outcome.kind == Kind::untried; };
    const auto may_go_on = [&] {
        return atomicity_ == Atomicity::each_alone || std::ranges::all_of(group, is_running);
    };
    const auto for_each_running = [&](void (RefTransaction::*step)(Item&)) {
        for (Item* item : group) {
            if (is_running(item)) {
                guarded(std::span(&item, 1), [&] { (this->*step)(*item); });
            }
        }
    };
    const auto running_deletions = [&] {
        Group deletions;
        std::ranges::copy_if(group, std::back_inserter(deletions),
                             [&](const Item* item) { return is_running(item) && !item->change.to; });
        return deletions;
    };

    // Held until the loose files are gone too, or `pack-refs` could pack one of them in between.
    std::optional<LockFile> packed_refs_lock;
    for_each_running(&RefTransaction::lock);
    if (const Group deletions = running_deletions(); !deletions.empty() && may_go_on()) {
        guarded(deletions, [&] { packed_refs_lock = lock_packed_refs(deletions); });
    }
    for_each_running(&RefTransaction::verify);
    // Whatever needs disk space comes before the first change that a reader can see.
    if (may_go_on()) {
        for_each_running(&RefTransaction::log);
    }
    if (const Group deletions = running_deletions(); !deletions.empty() && may_go_on()) {
        guarded(deletions, [&] { remove_packed(deletions); });
    }
    const bool has_begun = may_go_on() || rewrote_packed_refs_;
    bool is_given_up = !may_go_on();
    for (Item* item : group) {
        if (!is_given_up && is_running(item)) {
            guarded(std::span(&item, 1), [&] { apply(*item); });
            is_given_up = atomicity_ == Atomicity::all_or_none && item->outcome.kind != Kind::done;
        }
    }
    if (has_begun && is_given_up) {
        roll_back(group, packed_refs_lock);
    }

    for (Item* item : group) {
        unlock(*item);
    }
    packed_refs_lock.reset();
    for (const Item* item : group) {
        if (!item->change.to || item->outcome.kind != Kind::done) {
            remove_empty_parents(item->change.name);
        }
    }
}

void RefTransaction::lock(Item& item) {
    const std::string path = reader_.path_of(item.change.name) + ".lock";
    std::error_code error;
    item.lock = LockFile::take(path, content_for(item.change.to), item.staged ? item.staged->path() : "",
                               permissions_, error);
    if (error == std::errc::file_exists) {
        item.outcome = {Kind::ref_locked, path};
    } else if (error == std::errc::not_a_directory) {
        item.outcome = {Kind::name_conflict};
    } else {
        check(error, "create", path);
    }
}

std::optional<LockFile> RefTransaction::lock_packed_refs(const Group& deletions) {
    const std::string path = join(repository_.layout.common_dir, "packed-refs.lock");
    std::error_code error;
    auto lock = LockFile::take(path, "", "", permissions_, error);
    if (error != std::errc::file_exists) {
        check(error, "create", path);
        return lock;
    }
    for (Item* item : deletions) {
        item->outcome = {Kind::packed_refs_locked, path};
    }
    return std::nullopt;
}

bool RefTransaction::has_twin(const Item& item) {
    // A twin that has come since is found by its file, unless it has been packed.
    if (!twins_ || (twins_->packed && !twins_->packed->is_current())) {
        std::vector<const RefChange*> changes;
        changes.reserve(items_.size());
        for (const Item& each : items_) {
            changes.push_back(&each.change);
        }
        twins_ = find_twins(repository_.layout, reader_, changes);
    }
    return twins_->by_name.contains(item.change.name);
}

void RefTransaction::verify(Item& item) {
    const RefChange& change = item.change;
    if (has_twin(item)) {
        item.outcome = {Kind::name_conflict};
        return;
    }
    const auto loose = reader_.read_loose(change.name);
    item.is_loose = loose.has_value();
    if (loose) {
        if (!change.from || *loose != StoredRef(*change.from)) {
            item.outcome = {Kind::moved};
        }
        return;
    }
    const RefSnapshot packed({}, {}, reader_.packed());
    const std::string path = reader_.path_of(change.name);
    if (packed.find(change.name) != change.from) {
        item.outcome = {Kind::moved};
    } else if (change.to && (packed.conflicts_with(change.name) ||
                             (platform::is_directory(path) && !remove_empty_tree(path)))) {
        item.outcome = {Kind::name_conflict};
    }
}

void RefTransaction::log(Item& item) {
    const RefChange& change = item.change;
    if (item.logged) {
        item.log_entries.push_back(reflog_.append(change.name, change.from, change.to));
    }
    if (item.logged_for_head) {
        item.log_entries.push_back(reflog_.append("HEAD", change.from, change.to));
    }
}

void RefTransaction::remove_packed(const Group& deletions) {
    const auto packed = reader_.packed();
    std::vector<std::string_view> names;
    bool also_loose = false;
    for (const Item* item : deletions) {
        if (packed->find(item->change.name)) {
            names.emplace_back(item->change.name);
            also_loose = also_loose || item->is_loose;
        }
    }
    if (names.empty()) {
        return;
    }
    std::ranges::sort(names);
    const std::string& directory = repository_.layout.common_dir;
    const std::string new_path = join(directory, "packed-refs.new");
    std::error_code error;
    auto next = LockFile::take(new_path, packed->without(names), "", permissions_, error);
    if (!next) {
        fail(error, "create", new_path);
    }
    std::move(*next).commit(join(directory, "packed-refs"));
    rewrote_packed_refs_ = true;
    if (also_loose) {
        // Without this sync a power cut could keep the loose file's removal alone, and bring back the older
        // packed value.
        check(platform::sync_path(directory), "sync", directory);
    }
}

void RefTransaction::apply(Item& item) {
    const RefChange& change = item.change;
    const std::string path = reader_.path_of(change.name);
    if (change.to) {
        std::move(item.lock.value()).commit(path);
    } else if (item.is_loose) {
        check(platform::remove_file(path), "remove", path);
    }
    item.outcome = {Kind::done};
}

void RefTransaction::roll_back(const Group& group, std::optional<LockFile>& packed_refs_lock) {
    for (Item* item : group) {
        const RefChange& change = item->change;
        // A ref that was only packed is gone already.
        if (item->outcome.kind != Kind::done && (change.to || item->is_loose || !change.from)) {
            continue;
        }
        const RefOutcome failure = std::exchange(item->outcome, {Kind::done});
        try {
            if (!change.from && !packed_refs_lock) {
                packed_refs_lock = lock_packed_refs({});
            }
            if ((change.from || packed_refs_lock) && restore(*item)) {
                item->outcome = failure.kind == Kind::done ? RefOutcome() : failure;
                item->is_rolled_back = true;
            }
        } catch (const Error&) {
            continue; // It stays changed, and is reported so.
        }
    }
}

bool RefTransaction::restore(Item& item) {
    const RefChange& change = item.change;
    const std::string path = reader_.path_of(change.name);
    item.lock.reset();
    std::error_code error;
    auto lock = LockFile::take(path + ".lock", content_for(change.from), "", permissions_, error);
    // The lock was free for a moment, in which another writer, or `pack-refs`, may have come.
    const Ref now = reader_.resolve(change.name);
    if (!lock || now.id != change.to || !now.target.empty() || reader_.why_unreadable(change.name) ||
        (!change.from && reader_.packed()->find(change.name))) {
        return false;
    }
    if (change.from) {
        std::move(*lock).commit(path);
    } else if (change.to) {
        check(platform::remove_file(path), "remove", path);
    }
    return true;
}

void RefTransaction::unlock(Item& item) const {
    if (item.outcome.kind != Kind::done) {
        std::ranges::for_each(item.log_entries, &ReflogEntry::take_back);
    } else if (!item.change.to) {
        platform::remove_file(reflog_.path_of(item.change.name));
    }
    item.log_entries.clear();
    item.lock.reset();
}

void RefTransaction::remove_empty_parents(const std::string& name) const {
    // As git does, this keeps `refs/heads` and its like.
    for (std::string_view parent = platform::parent_of(name); std::ranges::count(parent, '/') >= 2;
         parent = platform::parent_of(parent)) {
        platform::remove_empty_directory(reader_.path_of(parent));
        platform::remove_empty_directory(reflog_.path_of(parent));
    }
}

std::optional<RefOutcome> RefTransaction::waiting_for() const {
    std::optional<RefOutcome> lock;
    for (const Item& item : items_) {
        if (is_locked_out(item.outcome)) {
            if (!lock || item.outcome.kind > lock->kind) {
                lock = item.outcome;
            }
        } else if (atomicity_ == Atomicity::all_or_none && item.outcome.kind != Kind::untried) {
            return std::nullopt;
        }
    }
    return lock;
}

void RefTransaction::sync() {
    const std::string& common_dir = repository_.layout.common_dir;
    platform::SyncBatch directories;
    for (Item& item : items_) {
        item.staged.reset();
        if (item.outcome.kind != Kind::done && !item.is_rolled_back) {
            continue;
        }
        // Any directory on the way may be new, made by this process or by one that has not synced it yet.
        const std::string& name = item.change.name;
        const bool top_is_old = had_branch_directory_ && name.starts_with("refs/heads/");
        for (std::string_view parent = platform::parent_of(name); parent != (top_is_old ? "refs" : ".");
             parent = platform::parent_of(parent)) {
            directories.add_if_present(join(repository_.layout.home_of_ref(name), parent));
        }
    }
    if (rewrote_packed_refs_) {
        directories.add(common_dir);
    }
    if (!directories.flush()) {
        // A directory is gone, perhaps because `pack-refs`, which does not sync, has moved our ref.
        directories.add_if_present(join(common_dir, "packed-refs"));
        directories.add(common_dir);
        directories.flush();
    }
}

} // namespace maka::git
