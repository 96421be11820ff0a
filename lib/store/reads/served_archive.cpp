#include "store/reads/served_archive.h"

#include "git/base/packet_line.h"
#include "git/objects/stored_copies.h"
#include "git/repo/programs.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>

namespace maka::store {
namespace {

// Git takes any unique start of an option's name.
bool is_followed_by_value(std::string_view option) {
    constexpr std::array<std::string_view, 8> with_value = {
        "--add-file", "--add-virtual-file", "--exec",   "--format",
        "--mtime",    "--output",           "--prefix", "--remote"};
    return option == "-o" ||
           (option.size() > 2 &&
            std::ranges::any_of(with_value, [&](std::string_view name) { return name.starts_with(option); }));
}

// The tree's name, and then the pathspecs.
std::vector<std::string_view> archive_operands(std::string_view request) {
    std::vector<std::string_view> operands;
    bool takes_options = true;
    while (std::optional<std::string_view> word = git::take_packet(request)) {
        if (!take_prefix(*word, "argument ")) {
            continue;
        }
        word->remove_suffix(word->ends_with('\n') ? 1 : 0);
        if (!takes_options || !word->starts_with('-') || word == "-") {
            operands.push_back(*word);
        } else if (word == "--" || word == "--end-of-options") {
            takes_options = false;
        } else if (is_followed_by_value(*word)) {
            git::take_packet(request);
        }
    }
    return operands;
}

// Every path that the pathspec matches starts with this.
std::string_view literal_start_of(std::string_view pathspec) {
    const bool needs_resolving = pathspec.starts_with(':') || pathspec.starts_with('/') ||
                                 pathspec.find("//") != std::string_view::npos ||
                                 std::ranges::any_of(split(pathspec, '/'), [](std::string_view part) {
                                     return part == "." || part == "..";
                                 });
    return needs_resolving ? "" : pathspec.substr(0, pathspec.find_first_of("*?[\\"));
}

// Returns nothing if the name does not resolve, which `upload-archive` then reports.
std::optional<git::ObjectId> resolve_for_archive(const git::Repository& snapshot, std::string_view name) {
    const auto [exit, output] = git::capture(serving_command(
        snapshot, {"rev-parse", "--quiet", "--verify", "--end-of-options", std::string(name)}));
    return exit.succeeded() ? git::ObjectId::parse(trim(output), snapshot.hash) : std::nullopt;
}

void check_archived(const git::Repository& snapshot, std::string_view request) {
    const std::vector<std::string_view> operands = archive_operands(request);
    std::string_view directory = operands.empty() ? "" : operands.front();
    const std::optional<git::ObjectId> root =
        operands.empty() ? std::nullopt : resolve_for_archive(snapshot, take_until(directory, ':'));
    if (!root) {
        return;
    }
    const std::string base =
        directory.empty() ? "" : concat(platform::without_trailing_slashes(directory), "/");
    std::vector<std::string> starts;
    for (std::size_t index = 1; index < std::max<std::size_t>(operands.size(), 2); ++index) {
        const std::string start =
            concat(base, index < operands.size() ? literal_start_of(operands[index]) : "");
        starts.push_back(literal_start_of(base) == base ? start : "");
    }
    const auto is_read = [&](std::string_view path) {
        return path.ends_with(".gitattributes") || std::ranges::any_of(starts, [&](std::string_view start) {
                   return path.starts_with(start) || start.starts_with(path);
               });
    };
    git::ObjectDatabase objects(snapshot);
    std::vector<git::ObjectId> blobs;
    git::check_trees(objects, {*root}, is_read, blobs);
    git::expect_sound_copies(objects, std::move(blobs));
}

} // namespace

void answer_archive(const git::Repository& snapshot, const std::string& request, HeldAnswer& answer) {
    check_archived(snapshot, request);
    platform::Command command = serving_command(snapshot, {"upload-archive", snapshot.layout.git_dir});
    command.input = request;
    std::string unread;
    std::string said;
    const auto pass_on = [&](std::string_view piece) {
        answer.add(piece);
        if (answer.is_released()) {
            return;
        }
        std::string_view rest = unread.append(piece);
        while (const std::optional<std::string_view> packet = git::take_packet(rest)) {
            if (packet->starts_with(static_cast<char>(git::Band::data))) {
                answer.release();
            } else if (packet->starts_with(static_cast<char>(git::Band::progress))) {
                said += packet->substr(1);
            }
        }
        unread.erase(0, unread.size() - rest.size());
    };
    // Its own messages only repeat what it has sent.
    const platform::Exit exit = platform::run(command, pass_on, [](std::string_view) {});
    expect_served(command, exit, said);
}

} // namespace maka::store
