#include "transfer/ref_turn.h"

#include "git/ref_name.h"
#include "platform/log.h"
#include "platform/path.h"
#include "transfer/object_list.h"

#include <algorithm>

namespace maka::transfer {

std::optional<platform::PathLock> take_ref_turn(const git::Repository& remote,
                                                const std::vector<RefUpdate>& updates) {
    // The system keeps a file's tags in one list.
    constexpr std::size_t most_refs = 1000;
    constexpr platform::Duration longest_wait = std::chrono::seconds(5);
    constexpr std::uint64_t longest_pause_ms = 20;
    if (updates.size() > most_refs) {
        return std::nullopt;
    }
    const std::string prefix = git::namespace_prefix();
    std::vector<std::uint64_t> tags;
    tags.reserve(updates.size());
    for (const RefUpdate& update : updates) {
        tags.push_back(path_hash_of(prefix + update.name));
    }
    platform::Clock& clock = platform::system_clock();
    for (const platform::Duration deadline = clock.now() + longest_wait; clock.now() < deadline;) {
        // Each shows its tags before it looks, so of two rivals at least one sees the other.
        std::optional<platform::PathLock> turn(platform::join(remote.layout.common_dir, "refs"));
        std::ranges::for_each(tags, [&](std::uint64_t tag) { turn->show_tag(tag); });
        if (std::ranges::none_of(tags, [&](std::uint64_t tag) { return turn->holder_shows_tag(tag); })) {
            return turn;
        }
        turn.reset();
        log::debug("ref-turn", {{"result", "busy"}});
        clock.sleep(std::chrono::milliseconds(1 + platform::random_number() % longest_pause_ms));
    }
    return std::nullopt;
}

} // namespace maka::transfer
