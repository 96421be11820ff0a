#include "git/objects/incoming_objects.h"

#include "git/base/slices.h"
#include "git/packs/pack_verifier.h"
#include "platform/base/error.h"
#include "platform/base/filesystem.h"
#include "platform/base/parallel.h"
#include "platform/base/path.h"
#include "platform/base/system.h"
#include "platform/base/text.h"

#include <utility>

namespace maka::git {
namespace {

using platform::File;
using platform::TemporaryFile;

constexpr unsigned read_only = 0444;

// Returns nothing unless the link is just what a copy would have been.
std::optional<TemporaryFile> link_in_place_of(const TemporaryFile& copy, const std::string& path,
                                              const platform::FileStatus& checked) {
    const platform::FileStatus wanted = copy.status();
    if (checked.owner != wanted.owner || checked.group != wanted.group || checked.mode != wanted.mode) {
        return std::nullopt;
    }
    std::optional<TemporaryFile> link = TemporaryFile::link(path, copy.path() + "_link");
    // A symlink is linked as such, and `git gc` may have put another file under that name.
    const auto linked = link ? platform::status_of(link->path(), platform::Symlinks::keep) : std::nullopt;
    return linked && linked->identity == checked.identity ? std::move(link) : std::nullopt;
}

bool reflink_into(const TemporaryFile& copy, const std::string& path, const platform::FileStatus& checked) {
    const std::optional<File> source = File::open(path);
    return source && source->status().identity == checked.identity && platform::reflink(*source, copy.file());
}

platform::MappedFile map_staged(const std::string& path) {
    auto file = platform::MappedFile::open(path);
    if (!file) {
        fail(std::make_error_code(std::errc::no_such_file_or_directory), "read", path);
    }
    return std::move(*file);
}

} // namespace

IncomingObjects::IncomingObjects(const Repository& destination)
    : object_dir_(destination.layout.object_dir),
      object_dir_and_alternates_(destination.object_directories()), hash_(destination.hash),
      permissions_(destination.config) {}

TemporaryFile IncomingObjects::create(std::string_view prefix) const {
    const std::string start = platform::join(object_dir_, prefix);
    if (const std::string directory(platform::parent_of(start)); directory != object_dir_) {
        check(permissions_.make_directories(directory), "create", directory);
    }
    TemporaryFile file(start, read_only);
    permissions_.apply(file.path());
    return file;
}

void IncomingObjects::stage_loose(TemporaryFile file, const ObjectId& id) {
    file.close();
    arrivals_.push_back({std::move(file), loose_path(object_dir_, id), id});
}

void IncomingObjects::stage_pack(TemporaryFile data, TemporaryFile index, const ObjectId& checksum) {
    data.close();
    index.close();
    const std::string stem = concat(object_dir_, "/pack/pack-", checksum.hex());
    arrivals_.push_back({std::move(data), stem + ".pack"});
    arrivals_.push_back({std::move(index), stem + ".idx"});
}

void IncomingObjects::add_loose(const ObjectId& id, LooseObject source, Sharing sharing) {
    TemporaryFile file = create("tmp_obj_");
    size_ += std::move(source).copy_to(file.file(),
                                       sharing == Sharing::copy ? Reflink::never : Reflink::if_worthwhile);
    stage_loose(std::move(file), id);
}

void IncomingObjects::add_loose(const ObjectId& id, const Object& object) {
    TemporaryFile file = create("tmp_obj_");
    const std::string content = loose_form(object);
    file.file().write(content);
    size_ += content.size();
    stage_loose(std::move(file), id);
}

void IncomingObjects::add_whole_pack(const Pack& source, Sharing sharing) {
    const auto transfer = [&](const platform::MappedFile& content, const char* prefix,
                              const char* extension) {
        TemporaryFile file = create(prefix);
        auto link = sharing == Sharing::hard_link
                        ? link_in_place_of(file, source.stem() + extension, content.status())
                        : std::nullopt;
        if (!link &&
            (sharing == Sharing::copy || !reflink_into(file, source.stem() + extension, content.status()))) {
            for_each_slice(content.bytes(), [&](std::string_view slice) {
                file.file().write(slice);
                file.file().start_writeback();
            });
        }
        return std::move(link ? *link : file);
    };
    std::optional<TemporaryFile> data;
    std::optional<TemporaryFile> index;
    platform::parallel_for(2, 2, [&](std::size_t task) {
        if (task == 0) {
            data.emplace(transfer(source.data(), "pack/tmp_pack_", ".pack"));
            index.emplace(transfer(source.index(), "pack/tmp_idx_", ".idx"));
        } else {
            source.verifier().verify_whole();
            source.verifier().remember();
        }
    });
    size_ += source.data().bytes().size() + source.index().bytes().size();
    stage_pack(std::move(data.value()), std::move(index.value()), source.checksum());
}

void IncomingObjects::add_pack(std::size_t count, const std::function<void(PackWriter&)>& fill) {
    TemporaryFile data = create("pack/tmp_pack_");
    TemporaryFile index = create("pack/tmp_idx_");
    PackWriter writer(data.file(), count, hash_);
    fill(writer);
    const ObjectId checksum = writer.finish(index.file());
    size_ += writer.size();
    stage_pack(std::move(data), std::move(index), checksum);
}

void IncomingObjects::for_each_file(
    const std::function<void(const std::string&, std::string_view)>& visit) const {
    for (const Arrival& arrival : arrivals_) {
        visit(arrival.file.path(), std::string_view(arrival.final_path).substr(object_dir_.size() + 1));
    }
}

void IncomingObjects::keep(const std::string& stem) {
    // A `.keep` file that is there already is someone else's.
    if (auto file = TemporaryFile::claim(stem + ".keep", 0600)) {
        file->close();
        keeps_.push_back(std::move(*file));
    }
}

ArrivingObjects IncomingObjects::open_arrivals() const {
    ArrivingObjects arriving{hash_};
    for (auto arrival = arrivals_.begin(); arrival != arrivals_.end(); ++arrival) {
        const std::string& path = arrival->file.path();
        if (arrival->loose_id) {
            arriving.loose.push_back({*arrival->loose_id, path});
        } else {
            arriving.packs.push_back(
                std::make_unique<Pack>(path, hash_, map_staged(path), map_staged((++arrival)->file.path())));
        }
    }
    return arriving;
}

// A sound file stays, with a new time stamp so that `git prune` leaves it. Only if that cannot be had, as for
// another user's file, does the same content take its place.
bool IncomingObjects::is_there_already(const Arrival& arrival) const {
    const std::string& path = arrival.final_path;
    const auto status = platform::status_of(path, platform::Symlinks::keep);
    if (!status || status->kind != platform::FileKind::file ||
        platform::check_access(path, platform::Access::read)) {
        return false;
    }
    if (arrival.loose_id) {
        return digest_if_sound(path, *arrival.loose_id, hash_) && !platform::touch_file(path);
    }
    const auto existing = platform::MappedFile::open(path);
    const platform::MappedFile staged = map_staged(arrival.file.path());
    if (existing && existing->bytes() == staged.bytes()) {
        return !platform::touch_file(path);
    }
    if (existing && path.ends_with(".pack") && ends_with_own_checksum(existing->bytes(), hash_)) {
        throw Error(
            Fault::damaged_object, concat(quote(path), " is another pack than the one of that name"),
            "run 'git fsck' in that repository; if it finds no damage, 'git gc' there frees the name");
    }
    return false;
}

void IncomingObjects::install(platform::SyncBatch& batch) {
    expect_no_collision(open_arrivals(), object_dir_and_alternates_, std::exchange(open_packs_, {}));
    std::vector<bool> stays;
    stays.reserve(arrivals_.size());
    for (const Arrival& arrival : arrivals_) {
        stays.push_back(is_there_already(arrival));
        batch.add(arrival.file.path());
        // Whoever wrote a file that is there already may not have synced it.
        if (stays.back()) {
            batch.add_if_present(arrival.final_path);
        }
    }
    batch.flush();
    for (std::size_t index = 0; index < arrivals_.size(); ++index) {
        Arrival& arrival = arrivals_[index];
        const std::string& path = arrival.final_path;
        if (constexpr std::string_view extension = ".pack"; path.ends_with(extension)) {
            keep(path.substr(0, path.size() - extension.size()));
        }
        // `git gc` may have removed it meanwhile.
        if (!stays[index] || !platform::exists(path)) {
            check(permissions_.with_directory_for(path, [&] { return arrival.file.rename_to(path); }),
                  "create", path);
        }
        batch.add_if_present(std::string(platform::parent_of(path)));
        batch.add(object_dir_);
    }
    arrivals_.clear();
    if (!batch.flush()) {
        // `git gc` has packed an object already, and does not sync the pack's name.
        batch.add_if_present(platform::join(object_dir_, "pack"));
        batch.flush();
    }
}

std::string IncomingObjects::release_last_keep() {
    std::string path = std::move(keeps_.back()).release();
    keeps_.pop_back();
    return path;
}

} // namespace maka::git
