#include "git/packs/pack_verifier.h"

#include "git/base/damage.h"
#include "git/packs/pack_hashing.h"
#include "platform/base/log.h"
#include "platform/base/parallel.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace maka::git {

void log_hashed_entries(const Pack& pack, std::size_t count) {
    if (count > 0) {
        log::debug("hashed", {{"entries", std::to_string(count)}, {"pack", pack.stem()}});
    }
}

bool PackVerifier::is_worth_caching() const {
    constexpr std::uint64_t fewest_bytes = 8U << 10U;
    return !bypasses_cache_ && pack_.entries_end() >= fewest_bytes;
}

// The cache holds for the pack as a whole, so using it costs a checksum of all the pack.
bool PackVerifier::cache_repays_checksum(std::span<const std::uint32_t> positions) const {
    // In bytes that could be checksummed in the same time.
    constexpr std::uint64_t cost_of_an_entry = 8U << 10U;
    constexpr std::uint64_t cost_of_a_byte = 3;
    std::uint64_t cost = cost_of_an_entry * positions.size();
    for (; cost < pack_.entries_end() && !positions.empty(); positions = positions.subspan(1)) {
        cost += cost_of_a_byte *
                unless_damaged([&] { return pack_.entry_at(pack_.offset_at(positions.front())).size; });
    }
    return is_worth_caching() && cost >= pack_.entries_end();
}

void PackVerifier::read_cache() {
    if (std::exchange(has_read_cache_, true) || !is_worth_caching()) {
        return;
    }
    if (auto facts = read_cached_facts(pack_); facts && index_matches_checksum()) {
        cached_ = std::move(facts->verified);
        closure_ = closure_ ? std::move(closure_) : std::move(facts->closure);
    }
}

bool PackVerifier::index_matches_checksum() {
    if (!index_matches_) {
        index_matches_ = ends_with_own_checksum(pack_.index().bytes(), pack_.checksum().hash());
    }
    return *index_matches_;
}

bool PackVerifier::data_matches_checksum() {
    if (!data_matches_) {
        const std::string_view entries = pack_.data().bytes().substr(0, pack_.entries_end());
        data_matches_ = checksum_.add(entries.substr(checksummed_size_)).finish() == pack_.checksum();
    }
    return *data_matches_;
}

void PackVerifier::adopt(DeltaForest forest) {
    const std::lock_guard lock(mutex_);
    forest_ = std::move(forest);
}

void PackVerifier::compare_with_index(std::uint32_t position, const ObjectId& id) {
    is_sound_[position] = static_cast<char>(id.raw() == pack_.ids().raw_at(position));
}

void PackVerifier::work_ahead(const std::atomic<bool>& stop) {
    constexpr std::size_t step = 1U << 20U;
    const std::lock_guard lock(mutex_);
    for (; !stop && !data_matches_ && checksummed_size_ + step <= pack_.entries_end();
         checksummed_size_ += step) {
        checksum_.add(pack_.data().bytes().substr(checksummed_size_, step));
    }
    if (stop || !forest_ || !cached_.empty()) {
        return;
    }
    // Less than a step is left. `remember` needs the answer, and `verify` may find nothing left to do.
    data_matches_checksum();
    // No heavy family, since it may not be wanted, and could not be stopped.
    auto batches = forest_->batches({ObjectType::blob}, DeltaForest::heavy_weight);
    is_sound_.resize(pack_.ids().count());
    std::atomic<std::size_t> hashed = 0;
    platform::parallel_for(batches.size(), platform::processor_count() - 1, [&](std::size_t index) {
        if (!stop) {
            hash_families(forest_.value(), std::move(batches[index]), pack_.checksum().hash(),
                          [&](std::uint32_t position, const ObjectId& id) {
                              compare_with_index(position, id);
                              ++hashed;
                          });
        }
    });
    cache_is_behind_ = cache_is_behind_ || hashed > 0;
    log_hashed_entries(pack_, hashed);
}

void PackVerifier::hash_unverified(std::vector<std::uint32_t> positions) {
    is_sound_.resize(pack_.ids().count());
    const auto drop_sound = [&] {
        std::erase_if(positions, [&](std::uint32_t position) { return is_sound_[position] != 0; });
    };
    drop_sound();
    if (positions.empty()) {
        return;
    }
    const bool uses_cache = data_matches_.has_value() || cache_repays_checksum(positions);
    if (uses_cache) {
        read_cache();
        if (!cached_.empty() && data_matches_checksum()) {
            for (std::size_t position = 0; position < cached_.size(); ++position) {
                is_sound_[position] = static_cast<char>(is_sound_[position] != 0 || cached_[position]);
            }
            drop_sound();
        }
        cached_.clear();
    }
    if (positions.empty()) {
        return;
    }
    log_hashed_entries(pack_, positions.size());
    cache_is_behind_ = true;
    platform::compute_in_parallel(uses_cache && !data_matches_ ? 2 : 1, [&](std::size_t task) {
        if (task == 1) {
            data_matches_checksum();
            return;
        }
        std::optional<DeltaForest> own;
        hash_entries(forest_ ? *forest_ : own.emplace(pack_, positions), positions, pack_.checksum().hash(),
                     [&](std::uint32_t position, const ObjectId& id) { compare_with_index(position, id); });
    });
}

std::vector<bool> PackVerifier::verify(std::span<const std::uint32_t> positions) {
    const std::lock_guard lock(mutex_);
    hash_unverified({positions.begin(), positions.end()});
    std::vector<bool> answers;
    answers.reserve(positions.size());
    for (const std::uint32_t position : positions) {
        answers.push_back(is_sound_[position] != 0);
    }
    return answers;
}

void PackVerifier::verify_checksums() {
    const std::lock_guard lock(mutex_);
    if (!data_matches_checksum()) {
        pack_.damaged("does not match its checksum");
    }
    if (!index_matches_checksum()) {
        pack_.damaged("has an index that does not match its checksum");
    }
}

void PackVerifier::expect_sound(std::span<const std::uint32_t> positions) {
    const std::vector<bool> is_sound = verify(positions);
    if (const auto bad = std::find(is_sound.begin(), is_sound.end(), false); bad != is_sound.end()) {
        pack_.damaged_copy(pack_.ids().at(positions[static_cast<std::size_t>(bad - is_sound.begin())]));
    }
}

void PackVerifier::verify_whole() {
    std::vector<std::uint32_t> positions(pack_.ids().count());
    std::iota(positions.begin(), positions.end(), 0U);
    expect_sound(positions);
    verify_checksums();
    pack_.expect_regular_index();
}

std::vector<bool> PackVerifier::known_entries() {
    read_cache();
    std::vector<bool> known = cached_;
    known.resize(pack_.ids().count());
    for (std::size_t position = 0; position < is_sound_.size(); ++position) {
        known[position] = known[position] || is_sound_[position] != 0;
    }
    return known;
}

std::vector<bool> PackVerifier::already_hashed() {
    const std::lock_guard lock(mutex_);
    return known_entries();
}

void PackVerifier::mark_sound(std::span<const std::uint32_t> positions) {
    const std::lock_guard lock(mutex_);
    is_sound_.resize(pack_.ids().count());
    for (const std::uint32_t position : positions) {
        is_sound_[position] = 1;
        cache_is_behind_ = true;
    }
}

void PackVerifier::mark_all_sound() {
    const std::lock_guard lock(mutex_);
    is_sound_.assign(pack_.ids().count(), 1);
}

std::optional<PackClosure> PackVerifier::closure() {
    const std::lock_guard lock(mutex_);
    read_cache();
    return closure_;
}

void PackVerifier::set_closure(PackClosure closure) {
    if (!closure.fits(pack_)) {
        throw Error(Fault::internal, "a closure does not fit its pack");
    }
    const std::lock_guard lock(mutex_);
    cache_is_behind_ = cache_is_behind_ || closure != closure_;
    closure_ = std::move(closure);
}

void PackVerifier::remember() {
    const std::lock_guard lock(mutex_);
    if (!cache_is_behind_ || data_matches_ != true || !is_worth_caching() || !index_matches_checksum()) {
        return;
    }
    cache_is_behind_ = false;
    PackFacts facts{known_entries()};
    facts.closure = closure_;
    write_cached_facts(pack_, facts);
}

} // namespace maka::git
