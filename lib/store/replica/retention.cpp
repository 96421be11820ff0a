#include "store/replica/retention.h"

#include "git/objects/history.h"
#include "platform/base/filesystem.h"
#include "platform/base/text.h"
#include "store/model/journal_entry.h"
#include "store/objects/git_packing.h"
#include "store/objects/integrity.h"
#include "store/replica/journal.h"

#include <algorithm>

namespace maka::store {
namespace {

using git::ObjectId;

// Finds the complete ones among `ids` by halving, since nearly always all of them are complete.
void add_complete(const git::Repository& replica, const std::vector<ObjectId>& ids, const RefTable& trusted,
                  std::vector<ObjectId>& complete) {
    if (is_complete(replica, ids, trusted)) {
        complete.insert(complete.end(), ids.begin(), ids.end());
    } else if (ids.size() > 1) {
        const auto middle = ids.begin() + std::ssize(ids) / 2;
        add_complete(replica, {ids.begin(), middle}, trusted, complete);
        add_complete(replica, {middle, ids.end()}, trusted, complete);
    }
}

} // namespace

void extend_journal(ReplicaFiles& files, const Destination& copy, std::vector<JournalEntry> entries) {
    files.lock();
    files.open(copy);
    std::ranges::stable_sort(entries, {}, place_in_history);
    // A push may be waiting for this catch-up, so its cost must not follow the whole journal.
    if (const auto last = read_journal(files.journal_path(), 1);
        !copy.is_rebuild && !entries.empty() && !last.empty() &&
        place_in_history(last.back()) < place_in_history(entries.front())) {
        append_to_journal(files.journal_path(), entries);
        return check(platform::sync_path(files.journal_path()), "sync", files.journal_path());
    }
    std::vector<JournalEntry> journal = read_journal(files.journal_path());
    if (copy.is_rebuild && !is_journal_of(copy.identity, journal)) {
        journal.clear();
    }
    std::set<std::string> known;
    for (const JournalEntry& entry : journal) {
        if (!concerns_one_replica(entry) && entry.note.kind != NoteKind::prune) {
            known.insert(entry.state.transaction);
        }
    }
    std::ranges::copy_if(entries, std::back_inserter(journal), [&](const JournalEntry& entry) {
        return known.insert(entry.state.transaction).second;
    });
    std::ranges::stable_sort(journal, {}, place_in_history);
    replace_journal(copy.is_rebuild ? files.journal_path(copy) : files.journal_path(), journal);
}

std::vector<JournalEntry> unexpired(std::vector<JournalEntry> journal, const ReplicaView& view,
                                    std::int64_t cutoff) {
    const auto is_present = [&](const JournalEntry& entry) {
        return !concerns_one_replica(entry) && (view.applied == entry.state || view.intent == entry.state);
    };
    std::vector<JournalEntry> kept;
    git::IdSet expired;
    std::optional<JournalEntry> horizon;
    for (JournalEntry& entry : journal) {
        const bool is_old = entry.time <= cutoff || entry.note.kind == NoteKind::prune;
        if (is_old) {
            add_named(entry, expired);
        }
        forget_in(entry, expired);
        if (!is_old || is_present(entry)) {
            kept.push_back(std::move(entry));
        } else if (!concerns_one_replica(entry) && entry.state.generation < view.applied.value().generation) {
            horizon = {entry.state, {NoteKind::prune, "", {}}, entry.time};
        }
    }
    if (horizon) {
        kept.insert(kept.begin(), std::move(*horizon));
    }
    return kept;
}

std::vector<ObjectId> complete_in(const git::Repository& replica, const std::vector<ObjectId>& ids,
                                  const RefTable& trusted) {
    if (is_complete(replica, ids, trusted)) {
        return ids;
    }
    std::vector<ObjectId> complete;
    add_complete(replica, present_in(replica, ids), trusted, complete);
    return complete;
}

} // namespace maka::store
