#include "store/replica/reserve.h"

#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/filesystem.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/durable.h"
#include "platform/fs/temporary_directory.h"

#include <algorithm>
#include <random>

namespace maka::store {
namespace {

using platform::Space;

constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;
constexpr int spare_inodes = 48;

// A disk that is short of inodes counts as short of the same share of its bytes.
std::uint64_t usable(Space space) {
    const double share = space.free_inodes < space.total_inodes ? static_cast<double>(space.free_inodes) /
                                                                      static_cast<double>(space.total_inodes)
                                                                : 1;
    return share < 1
               ? std::min(space.free, static_cast<std::uint64_t>(share * static_cast<double>(space.total)))
               : space.free;
}

std::uint64_t warning_size(Space space) {
    return std::min(space.total / 10, 1024 * mebibyte);
}

std::uint64_t reserve_size(Space space) {
    return std::min(space.total / 20, 256 * mebibyte);
}

std::uint64_t ballast_size(Space space) {
    return std::min(space.total / 64, mebibyte);
}

std::string ballast_path(const std::string& directory) {
    return platform::join(directory, "maka-ballast");
}

void expect_free(const std::string& directory, Space space, std::uint64_t least) {
    if (usable(space) < least) {
        throw Error(Fault::disk_full,
                    concat("the disk of ", quote(directory), " ", lack_of_room(space).value_or("")),
                    room_hint);
    }
}

} // namespace

Room room_in(Space space) {
    return usable(space) < reserve_size(space)   ? Room::none
           : usable(space) < warning_size(space) ? Room::low
                                                 : Room::ample;
}

std::optional<std::string> lack_of_room(Space space) {
    const Room room = room_in(space);
    if (room == Room::ample) {
        return std::nullopt;
    }
    return concat(room == Room::none ? "is full: " : "is nearly full: ",
                  usable(space) < space.free
                      ? concat(space.free_inodes, " inodes are free")
                      : concat(readable_size(space.free), " is free, and the last ",
                               readable_size(reserve_size(space)), " is kept for upkeep"));
}

void expect_room_for_objects(const std::string& directory, Space space) {
    expect_free(directory, space, reserve_size(space));
}

void expect_room_for_refs(const std::string& directory, Space space) {
    expect_free(directory, space, ballast_size(space));
}

void keep_ballast(const std::string& directory) {
    try {
        const std::string path = ballast_path(directory);
        const std::string noise_path = platform::join(path, "noise");
        if (platform::exists(noise_path)) {
            return;
        }
        if (const Space space = platform::space_at(directory); room_in(space) == Room::ample) {
            platform::make_directories_durably(path);
            for (int number = 0; number < spare_inodes; ++number) {
                platform::File::require(platform::join(path, std::to_string(number)),
                                        platform::File::Mode::append_or_create);
            }
            // Noise, which a filesystem can neither compress nor share.
            std::vector<std::uint64_t> noise(ballast_size(space) / sizeof(std::uint64_t));
            std::ranges::generate(noise, std::mt19937_64(std::random_device()()));
            platform::replace_file_durably(noise_path, {reinterpret_cast<const char*>(noise.data()),
                                                        noise.size() * sizeof(std::uint64_t)});
        }
    } catch (const Error& error) {
        log::debug("ballast", {{"cause", error.what()}});
    }
}

void drop_ballast_if_full(const std::string& directory) {
    if (!platform::exists(ballast_path(directory))) {
        return;
    }
    if (const Space space = platform::space_at(directory); usable(space) < ballast_size(space)) {
        platform::remove_tree(ballast_path(directory));
    }
}

} // namespace maka::store
