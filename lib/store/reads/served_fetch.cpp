#include "store/reads/served_fetch.h"

#include "git/base/packet_line.h"
#include "git/objects/history.h"
#include "git/objects/stored_copies.h"
#include "git/repo/programs.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "transfer/objects/tag_index.h"

#include <algorithm>
#include <future>
#include <mutex>
#include <unordered_set>

namespace maka::store {
namespace {

using git::ObjectId;

// Git runs it in the repository, and adds the command line of `pack-objects`.
constexpr std::string_view noting_hook = R"(cat >pack-input && printf '%s\n' >pack-arguments)";

// What `upload-pack` asked of `pack-objects`.
struct PackRequest {
    std::string arguments;
    std::string input;

    [[nodiscard]] bool has(std::string_view option) const {
        return arguments.find(concat("\n", option, "\n")) != std::string::npos;
    }
};

std::optional<PackRequest> take_pack_request(const git::Repository& snapshot) {
    const auto take = [&](std::string_view name) {
        const std::string path = platform::join(snapshot.layout.git_dir, name);
        std::optional<std::string> text = platform::read_file(path);
        platform::remove_file(path);
        return text;
    };
    std::optional<std::string> arguments = take("pack-arguments");
    return arguments ? std::optional(PackRequest{std::move(*arguments), take("pack-input").value_or("")})
                     : std::nullopt;
}

// Git takes a boundary of the client's that it lacks for none of its business, and would deepen nothing. If
// the wanted history is whole, that is right.
void expect_boundaries_to_deepen(const git::Repository& snapshot, std::string_view request) {
    if (request.find("deepen-relative") == std::string_view::npos) {
        return;
    }
    git::ObjectDatabase objects(snapshot);
    std::string wanted;
    bool lacks_one = false;
    while (std::optional<std::string_view> line = git::take_packet(request)) {
        const std::string_view word = take_until(*line, ' ');
        if (const auto id = ObjectId::parse(trim(*line), snapshot.hash)) {
            wanted += word == "want" ? id->hex() + "\n" : "";
            lacks_one = lacks_one || (word == "shallow" && !objects.find(*id));
        }
    }
    if (lacks_one) {
        platform::Command walk = serving_command(snapshot, {"rev-list", "--count", "--stdin"});
        walk.input = std::move(wanted);
        served_output(walk);
    }
}

// Lines of an id and a path. An id after a dash is a commit that the client has, next to one that it lacks.
std::string list_for_pack(const git::Repository& snapshot, const PackRequest& request) {
    platform::Command walk = serving_command(
        snapshot, {"rev-list", request.has("--shallow") ? "--objects-edge-aggressive" : "--objects-edge"});
    for (const std::string_view argument : split(request.arguments, '\n')) {
        if (argument.starts_with("--filter=")) {
            walk.arguments.emplace_back(argument);
        }
    }
    walk.arguments.emplace_back("--stdin");
    std::string boundaries;
    std::string revisions;
    std::string_view sign;
    for (std::string_view line : split(request.input, '\n')) {
        if (take_prefix(line, "--shallow ")) {
            boundaries += concat(line, "\n");
        } else if (line == "--not") {
            sign = "^";
        } else if (!line.empty()) {
            revisions += concat(sign, line, "\n");
        }
    }
    const std::string shallow_file = platform::join(snapshot.layout.git_dir, "pack-shallow");
    platform::remove_file(shallow_file);
    platform::write_new_file(shallow_file, boundaries);
    walk.environment["GIT_SHALLOW_FILE"] = shallow_file;
    walk.input = std::move(revisions);
    return served_output(walk);
}

std::string input_for_packing(std::string_view listing, bool is_thin) {
    // `pack-objects` takes no line longer than a path may be, and uses the path only to pair up deltas.
    constexpr std::size_t longest_line = 1024;
    std::string input;
    input.reserve(listing.size());
    while (!listing.empty()) {
        if (const std::string_view line = take_until(listing, '\n'); is_thin || !line.starts_with('-')) {
            input.append(line.substr(0, longest_line)).append("\n");
        }
    }
    return input;
}

void add_tags_of(std::vector<ObjectId>& sent, const RefTable& refs, git::ObjectDatabase& objects) {
    transfer::TagIndex index;
    refs.snapshot().for_each([&](const git::RefView& ref) { index.add(ref); });
    const transfer::TagIndex::TagReader read = [&](const ObjectId& id) {
        return git::target_of_tag(id, objects.read(id));
    };
    git::IdSet tags;
    for (const ObjectId& id : sent) {
        index.add_tag_objects(id, read, tags);
    }
    sent.insert(sent.end(), tags.begin(), tags.end());
}

void check_listed(const git::Repository& snapshot, const RefTable& refs, std::string_view listing,
                  bool includes_tags) {
    std::vector<ObjectId> sent;
    std::vector<ObjectId> edges;
    std::unordered_set<std::string_view> paths;
    const bool has_edges = listing.starts_with('-');
    while (!listing.empty()) {
        std::string_view line = take_until(listing, '\n');
        const bool is_edge = take_prefix(line, "-");
        const std::optional<ObjectId> id = ObjectId::parse(take_until(line, ' '), snapshot.hash);
        if (!id) {
            throw Error(Fault::git_failed, "'git rev-list' printed a line without an id");
        }
        (is_edge ? edges : sent).push_back(*id);
        if (has_edges) {
            paths.insert(line);
        }
    }
    git::ObjectDatabase objects(snapshot);
    if (includes_tags) {
        add_tags_of(sent, refs, objects);
    }
    // The trees of the edges have decided what is left out, and their files are the bases of new deltas.
    git::check_trees(
        objects, edges, [&](std::string_view path) { return paths.contains(path); }, sent);
    git::expect_sound_copies(objects, std::move(sent));
}

void send_checked_pack(const git::Repository& snapshot, const RefTable& refs, const PackRequest& request,
                       HeldAnswer& answer) {
    const std::string listing = list_for_pack(snapshot, request);
    const std::shared_future<void> check = std::async(std::launch::async | std::launch::deferred, [&] {
        check_listed(snapshot, refs, listing, request.has("--include-tag"));
    });
    platform::Command pack = serving_command(snapshot, {"pack-objects", "--stdout"});
    for (const char* option : {"--progress", "--delta-base-offset", "--include-tag"}) {
        if (request.has(option)) {
            pack.arguments.emplace_back(option);
        }
    }
    pack.input = input_for_packing(listing, request.has("--thin"));

    std::mutex answering;
    std::string said;
    const platform::Exit exit = platform::run(
        pack,
        [&](std::string_view piece) {
            check.get();
            const std::lock_guard lock(answering);
            answer.release();
            answer.add(git::packets_in_band(git::Band::data, piece));
        },
        [&](std::string_view piece) {
            const std::lock_guard lock(answering);
            said += piece;
            answer.add(git::packets_in_band(git::Band::progress, piece));
        });
    check.get();
    expect_served(pack, exit, said);
}

} // namespace

void answer_fetch(const git::Repository& snapshot, const RefTable& refs, const std::string& request,
                  HeldAnswer& answer) {
    platform::Command command = serving_command(snapshot, {"upload-pack", "--stateless-rpc"});
    if (request.empty()) {
        command.arguments.emplace_back("--advertise-refs");
    }
    command.arguments.push_back(snapshot.layout.git_dir);
    command.environment["GIT_PROTOCOL"] = "version=2";
    git::add_config(command.environment, "uploadpack.packObjectsHook", noting_hook);
    command.input = request;
    expect_boundaries_to_deepen(snapshot, request);
    const std::string output = served_output(command);
    const std::optional<PackRequest> pack = take_pack_request(snapshot);
    if (!pack) {
        return answer.add(output);
    }
    // The pack's place is before the last flush.
    answer.add(std::string_view(output).substr(0, output.rfind(git::flush_packet)));
    send_checked_pack(snapshot, refs, *pack, answer);
    answer.add(git::flush_packet);
}

} // namespace maka::store
