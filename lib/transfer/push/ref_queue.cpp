#include "transfer/push/ref_queue.h"

#include "git/base/hasher.h"
#include "git/refs/ref_name.h"
#include "git/repo/settings.h"
#include "git/repo/worktrees.h"
#include "platform/base/error.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/process/process_table.h"

#include <algorithm>
#include <set>

namespace maka::transfer {
namespace {

using platform::Duration;
using platform::PathLock;

enum class TagKind : std::uint64_t { ref_for_git, ref_for_maka, hierarchy_for_maka, process };

std::uint64_t turn_tag(TagKind kind, std::string_view subject) {
    constexpr unsigned hash_bits = 60;
    const std::string hex = git::Hasher(git::HashAlgorithm::sha1).add(subject).finish().hex();
    const auto hash = static_cast<std::uint64_t>(parse_integer(hex.substr(0, hash_bits / 4), 16).value_or(0));
    return static_cast<std::uint64_t>(kind) << hash_bits | hash;
}

std::uint64_t process_tag(const platform::ProcessInfo& process) {
    return turn_tag(TagKind::process, concat(process.id, " ", process.start_stamp));
}

// Whether a `proc-receive` hook takes the ref, such as `refs/for/main`, which many push to at once and which
// never comes to exist.
bool goes_to_proc_receive(const git::Config& config, const receive::Update& update) {
    return !update.from && std::ranges::any_of(config.entries(), [&](const git::ConfigEntry& entry) {
        if (entry.key != "receive.procreceiverefs" || !entry.value) {
            return false;
        }
        std::string_view prefix = *entry.value;
        const std::string_view kinds =
            prefix.find(':') == std::string_view::npos ? "a" : take_until(prefix, ':');
        return kinds.find('a') != std::string_view::npos && kinds.find('!') == std::string_view::npos &&
               concat(update.name, "/").starts_with(concat(platform::without_trailing_slashes(prefix), "/"));
    });
}

struct RefClaim {
    const receive::Update* update;
    // The ref's name with its namespace, after following any symbolic refs.
    std::string stored_name;
    bool is_settled = false;

    [[nodiscard]] std::uint64_t tag(TagKind kind) const {
        if (kind == TagKind::hierarchy_for_maka) {
            // The hierarchy is the name's first two parts, such as "refs/tags".
            return turn_tag(kind, stored_name.substr(0, stored_name.find('/', stored_name.find('/') + 1)));
        }
        return turn_tag(kind, concat(stored_name, " ", update->from ? update->from->hex() : ""));
    }
};

class TurnTaker {
public:
    TurnTaker(const git::Repository& remote, RefWriter writer, std::span<const receive::Update> updates,
              receive::StagedPush& push, Duration longest_wait)
        : remote_(remote), directory_(platform::join(remote.layout.common_dir, "refs")), writer_(writer),
          push_(push), longest_wait_(longest_wait) {
        // Maka writes neither symbolic refs nor within a namespace.
        const auto symbolic_refs =
            writer == RefWriter::git ? std::optional(git::SymbolicRefs(remote)) : std::nullopt;
        const std::string prefix = git::namespace_prefix();
        claims_.reserve(updates.size());
        for (const receive::Update& update : updates) {
            claims_.push_back(
                {&update, symbolic_refs ? symbolic_refs->final_name(prefix + update.name) : update.name});
        }
    }

    PathLock take() {
        while (true) {
            // Each shows its tags before it looks, so of two rivals at least one sees the other.
            std::optional<PathLock> lock(directory_);
            show_tags(*lock);
            const std::vector<RefClaim*> contested = contested_claims(*lock);
            if (contested.empty()) {
                return std::move(*lock);
            }
            lock.reset();
            wait_for(contested);
            const bool has_failed =
                std::erase_if(claims_, [](const RefClaim& claim) { return claim.is_settled; }) > 0;
            if (has_failed && push_.is_atomic()) {
                claims_.clear();
            }
        }
    }

    [[nodiscard]] const std::vector<RefClaim>& claims() const { return claims_; }

private:
    void show_tags(PathLock& lock) const {
        // The system keeps a file's tags in one list, so their cost grows with the square of their number.
        // That is little beside git's cost for each ref, but not beside Maka's.
        constexpr std::size_t most_for_maka = 1000;
        const TagKind kind = writer_ == RefWriter::git         ? TagKind::ref_for_git
                             : claims_.size() <= most_for_maka ? TagKind::ref_for_maka
                                                               : TagKind::hierarchy_for_maka;
        std::set<std::uint64_t, std::greater<>> tags;
        for (const RefClaim& claim : claims_) {
            if (writer_ == RefWriter::maka || !goes_to_proc_receive(remote_.config, *claim.update)) {
                tags.insert(claim.tag(kind));
            }
        }
        if (const auto self = writer_ == RefWriter::git ? platform::process_info(platform::current_process())
                                                        : std::nullopt) {
            tags.insert(process_tag(*self));
        }
        for (const std::uint64_t tag : tags) {
            check(lock.show_tag(tag), "lock", directory_);
        }
    }

    std::vector<RefClaim*> contested_claims(const PathLock& lock) {
        std::vector<RefClaim*> contested;
        if (lock.shown_tag()) {
            for (RefClaim& claim : claims_) {
                if (has_rival(lock, claim)) {
                    contested.push_back(&claim);
                }
            }
        }
        return contested;
    }

    [[nodiscard]] bool has_rival(const PathLock& lock, const RefClaim& claim) const {
        const auto is_shown = [&](TagKind kind) { return lock.holder_shows_tag(claim.tag(kind)); };
        return is_shown(TagKind::ref_for_git) ||
               (writer_ == RefWriter::git &&
                (is_shown(TagKind::ref_for_maka) || is_shown(TagKind::hierarchy_for_maka)));
    }

    static bool runs_in_hook(const PathLock& lock) {
        auto process = platform::process_info(platform::parent_process());
        while (process && !lock.holder_shows_tag(process_tag(*process))) {
            process = platform::process_info(process->parent);
        }
        return process.has_value();
    }

    void wait_for(const std::vector<RefClaim*>& contested) {
        // The push whose hook this is may be the rival, or be what the rival's hook waits for.
        constexpr Duration longest_wait_in_hook = std::chrono::seconds(1);
        log::debug("ref-turn", {{"result", "busy"}});
        const PathLock lock(directory_);
        const bool is_nested = runs_in_hook(lock);
        git::RefReader refs(remote_.layout, remote_.hash);
        pause();
        for (RefClaim* claim : contested) {
            const receive::Update& update = *claim->update;
            while (!claim->is_settled && has_rival(lock, *claim)) {
                const bool may_be_own = is_nested && lock.holder_shows_tag(claim->tag(TagKind::ref_for_git));
                if (refs.resolve(claim->stored_name).id != update.from) {
                    push_.settle(update.name, receive::RefResult::of(receive::Outcome::moved));
                    claim->is_settled = true;
                } else if (clock_.now() - start_ >= (may_be_own ? longest_wait_in_hook : longest_wait_)) {
                    push_.settle(update.name,
                                 receive::RefResult::refused_by(refusal(claim->stored_name, may_be_own)));
                    claim->is_settled = true;
                } else {
                    pause();
                }
            }
        }
    }

    // The pause has a random length, so that two who have made way for each other do not meet again.
    void pause() {
        constexpr std::uint64_t longest_pause_ms = 20;
        clock_.sleep(std::chrono::milliseconds(1 + platform::random_number() % longest_pause_ms));
    }

    [[nodiscard]] admission::Refusal refusal(const std::string& name, bool is_nested) const {
        return {admission::Layer::operation, admission::Reason::ref_locked,
                concat("another push is still changing ", quote(name), " in ", quote(remote_.layout.git_dir),
                       is_nested ? ", and this one runs in a hook of a push there" : ""),
                is_nested ? "push that ref from the post-receive hook instead"
                          : "try again when it has ended; maka.turnTimeout says how long to wait for it"};
    }

    const git::Repository& remote_;
    std::string directory_;
    RefWriter writer_;
    receive::StagedPush& push_;
    Duration longest_wait_;
    platform::Clock& clock_ = platform::system_clock();
    Duration start_ = clock_.now();
    std::vector<RefClaim> claims_;
};

Duration longest_wait_for_turn(const git::Config& config, const admission::Backoff& backoff) {
    return std::max(setting::turn_timeout.read(config), backoff.user_timeout());
}

} // namespace

RefQueueTurn::RefQueueTurn(const git::Repository& remote, RefWriter writer,
                           std::span<const receive::Update> updates, receive::StagedPush& push,
                           const admission::Backoff& backoff) {
    TurnTaker taker(remote, writer, updates, push,
                    longest_wait_for_turn(push.objects().repository.config, backoff));
    lock_.emplace(taker.take());
    updates_.reserve(taker.claims().size());
    for (const RefClaim& claim : taker.claims()) {
        updates_.push_back(*claim.update);
    }
}

} // namespace maka::transfer
