#include "transfer/objects/lfs_objects.h"

#include "git/base/hasher.h"
#include "git/base/permissions.h"
#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/sync_batch.h"

#include <vector>

namespace maka::transfer {
namespace {

using platform::File;
using platform::join;
using platform::TemporaryFile;

std::string storage_of(const git::Repository& repository) {
    const std::string chosen = repository.config.text("lfs.storage").value_or("");
    return join(repository.layout.common_dir, chosen.empty() ? "lfs" : chosen);
}

// Reads all of `file`, into `copy` if there is one.
bool holds(const File& file, const LfsObject& object, const File* copy = nullptr) {
    const platform::FileStatus status = file.status();
    if (status.kind != platform::FileKind::file || status.size != object.size) {
        return false;
    }
    constexpr std::size_t piece_size = 1U << 18U;
    std::vector<char> buffer(piece_size);
    git::Hasher hasher(git::HashAlgorithm::sha256);
    while (const std::size_t count = file.read_some(buffer)) {
        const std::string_view piece(buffer.data(), count);
        hasher.add(piece);
        if (copy != nullptr) {
            copy->write(piece);
        }
    }
    return hasher.finish() == object.id;
}

TemporaryFile verified_copy(const std::string& source, const LfsObject& object,
                            const git::Repository& destination) {
    const auto file = File::open(source);
    if (!file) {
        throw Error(Fault::missing_object, concat("the LFS object ", quote(source), " does not exist"),
                    "push it from a clone that has it: git lfs push --all <remote>");
    }
    const git::Permissions permissions(destination.config);
    const std::string directory = lfs_scratch_directory(destination);
    check(permissions.make_directories(directory), "create", directory);
    TemporaryFile copy(join(directory, "tmp_lfs_"), 0666);
    if (!holds(*file, object, &copy.file())) {
        throw Error(Fault::damaged_object,
                    concat("the LFS object ", quote(source), " does not match its size and hash"),
                    "push it again from a clone with a good copy: git lfs push --all <remote>");
    }
    permissions.apply(copy.path());
    copy.close();
    check(platform::sync_path(copy.path()), "sync", copy.path());
    return copy;
}

} // namespace

std::string lfs_object_path(const git::Repository& repository, const LfsObject& object) {
    const std::string hex = object.id.hex();
    return concat(storage_of(repository), "/objects/", hex.substr(0, 2), "/", hex.substr(2, 2), "/", hex);
}

std::string lfs_scratch_directory(const git::Repository& repository) {
    return join(storage_of(repository), "tmp");
}

void upload_lfs_object(admission::Ticket ticket, const LfsObject& object, const std::string& source) {
    if (!ticket.covers({"", admission::Action::write})) {
        throw Error(Fault::internal, "the upload of an LFS object was not admitted");
    }
    const git::Repository remote = std::move(ticket).redeem(admission::Purpose::push);
    const std::string path = lfs_object_path(remote, object);
    platform::SyncBatch syncs;
    if (const auto present = File::open(path); present && holds(*present, object)) {
        syncs.add(path); // Whoever wrote it may not have synced it.
    } else {
        TemporaryFile copy = verified_copy(source, object, remote);
        check(git::Permissions(remote.config).with_directory_for(path, [&] { return copy.rename_to(path); }),
              "create", path);
    }
    // Any of the directories from the storage down may be new.
    std::string_view directory = path;
    for (const std::size_t top = storage_of(remote).size(); directory.size() >= top && directory != "/";) {
        directory = platform::parent_of(directory);
        syncs.add(std::string(directory));
    }
    syncs.flush();
}

TemporaryFile download_lfs_object(admission::Ticket ticket, const LfsObject& object,
                                  const git::Repository& local) {
    const git::Repository remote = std::move(ticket).redeem(admission::Purpose::read);
    return verified_copy(lfs_object_path(remote, object), object, local);
}

} // namespace maka::transfer
