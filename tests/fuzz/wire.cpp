// A client's side of a connection. MAKA_FUZZ_SCRATCH holds `pristine`, a node and a catalog; each input is
// served from a copy named `root`, and confined to that as by `git maka serve --root`.
#include "targets.h"

#include "platform/base/filesystem.h"
#include "platform/base/system.h"
#include "platform/base/text.h"
#include "platform/fs/temporary_directory.h"
#include "store/remote/node_service.h"

#include <filesystem>

namespace maka::fuzz {
namespace {

// Most changes to a frame would only break its length, so it is worked out: each line is a letter and
// content.
std::string framed(std::string_view lines) {
    std::string bytes = "maka-wire 2\n";
    for (const std::string_view line : split(lines, '\n')) {
        if (!line.empty()) {
            std::array<char, 20> header{};
            std::snprintf(header.data(), header.size(), "%08zx", line.size() - 1);
            bytes += concat(line.substr(0, 1), header.data(), line.substr(1));
        }
    }
    return bytes;
}

} // namespace

void wire(std::string_view input) {
    static const std::string scratch = platform::environment_variable("MAKA_FUZZ_SCRATCH").value();
    const std::string root = scratch + "/root";
    platform::remove_tree(root);
    std::filesystem::copy(scratch + "/pristine", root, std::filesystem::copy_options::recursive);

    const std::string bytes = input.starts_with('J') ? framed(input) : std::string(input);
    std::string_view rest = bytes;
    const auto read_some = [&](std::span<char> buffer) {
        const std::size_t count = rest.copy(buffer.data(), buffer.size());
        rest.remove_prefix(count);
        return count;
    };
    // By the input's length, the key is restricted or not.
    const auto allow =
        input.size() % 2 == 0 ? std::nullopt : std::optional<std::string>("read,write:refs/heads/*");
    accepts([&] {
        store::serve_host({read_some, [](std::string_view) {}}, {admission::Policy({}, ""), {root}, allow});
    });
    expect(platform::list_directory(scratch).size() == 2, "nothing is made beside the root");
}

} // namespace maka::fuzz
