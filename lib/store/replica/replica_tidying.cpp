#include "store/replica/replica_tidying.h"

#include "git/refs/ref_name.h"
#include "git/repo/scratch_repository.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/durable.h"
#include "store/objects/bare_repository.h"
#include "store/replica/journal.h"
#include "store/replica/loose_files.h"
#include "store/replica/replica_layout.h"
#include "wire/document.h"

namespace maka::store {
namespace {

using platform::join;

bool has_own_config(const ReplicaFiles& files, git::HashAlgorithm hash) {
    return platform::read_file(join(files.path(), "config")) == replica_config_for(hash);
}

// A HEAD that names another branch is an edit, which repair journals.
bool has_valid_head(ReplicaFiles& files) {
    return git::is_valid_full_ref_name(files.read_head());
}

// Describes a file that a push has to write and this user may not. Nothing for a user who only reads the
// node.
std::optional<std::string> unwritable_part_of(const ReplicaFiles& files) {
    using platform::Access;
    for (const auto& [path, access] : {std::pair{files.path(), Access::change_directory},
                                       {join(files.path(), "objects"), Access::change_directory},
                                       {files.journal_path(), Access::write},
                                       {files.lock_path(), Access::write}}) {
        if (platform::check_access(path, access) == std::errc::permission_denied &&
            !platform::check_access(std::string(platform::parent_of(files.lock_path())),
                                    Access::change_directory)) {
            return concat("you may not write to ", quote(path));
        }
    }
    return std::nullopt;
}

void upgrade_documents(ReplicaFiles& files) {
    if (!wire::has_checksum(platform::read_file(join(files.path(), applied_file)).value_or(""))) {
        files.store_applied(files.read_applied().value());
    }
    if (has_lines_without_checksum(files.journal_path())) {
        replace_journal(files.journal_path(), read_journal(files.journal_path()));
    }
}

} // namespace

void add_layout_to(ReplicaView& view, ReplicaFiles& files) {
    if (!view.applied || !view.is_consistent()) {
        return;
    }
    const TopFiles top(files.path());
    if (!top.has_refs) {
        view.flaw = "its directory 'refs' is missing";
    } else if (!has_own_config(files, view.applied->hash)) {
        view.flaw = "its config is damaged or edited";
    }
    view.needs_tidying = !top.strays.empty() || !files.loose_files().strays.empty() || view.problem;
    view.obstacle = files.obstacle_among(top.locks.empty() ? files.loose_files().locks : top.locks);
    if (!view.obstacle) {
        view.obstacle = unwritable_part_of(files);
    }
}

std::vector<std::string> tidy_files(ReplicaFiles& files) {
    std::vector<std::string> mended;
    if (!platform::exists(files.path())) {
        return mended;
    }
    const auto set_aside = [&](const std::string& name) {
        files.set_aside(name);
        mended.push_back(name);
    };
    files.lock();
    const TopFiles top(files.path());
    std::ranges::for_each(top.strays, set_aside);
    for (const std::string& name : top.temporary) {
        platform::remove_file(join(files.path(), name)); // Its writer held this lock, so it is dead.
    }
    const std::optional<StoredState> applied = catalog::unless_damaged([&] { return files.read_applied(); });
    if (!applied) {
        return mended; // Only a rebuild helps.
    }
    std::ranges::for_each(LooseFiles(files.path(), applied->state.hash).strays, set_aside);
    if (!has_valid_head(files)) {
        set_aside("HEAD");
        platform::replace_file_durably(join(files.path(), "HEAD"), git::head_file_for(applied->state.head));
    }
    if (replica::drop_damaged_intent(files) == replica::IntentCheck::dropped) {
        mended.emplace_back(intent_file);
    }
    // That may have finished an apply, which may have changed the hash.
    const git::HashAlgorithm hash = files.read_applied().value().state.hash;
    if (!platform::exists(join(files.path(), "objects"))) {
        return mended;
    }
    std::ranges::for_each(strays_among_objects(files.path(), hash), set_aside);
    if (!has_own_config(files, hash)) {
        set_aside("config");
        platform::replace_file_durably(join(files.path(), "config"), replica_config_for(hash));
    }
    if (!top.has_refs) {
        mended.emplace_back("refs");
    }
    make_replica_directories(files.path());
    upgrade_documents(files);
    return mended;
}

} // namespace maka::store
