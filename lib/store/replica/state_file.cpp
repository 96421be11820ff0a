#include "store/replica/state_file.h"

#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "store/replica/formats.h"
#include "store/replica/journal.h"
#include "store/replica/replica_layout.h"
#include "wire/document.h"

namespace maka::store {
namespace {

// Format 1 has no checksum, but the journal has another copy of the state.
void expect_as_journalled(const State& state, const std::string& path) {
    constexpr std::size_t most_entries = 4;
    for (const JournalEntry& entry :
         read_journal(platform::join(platform::parent_of(path), journal_file), most_entries)) {
        if (entry.state.transaction == state.transaction && entry.state != state) {
            throw Error(Fault::damaged_state,
                        concat(quote(path), " is damaged: it differs from the journal"));
        }
    }
}

} // namespace

std::optional<StoredState> read_state(const std::string& path) {
    const auto text = platform::read_file(path);
    if (!text) {
        return std::nullopt;
    }
    StoredState stored = decode_stored_state(*text, path);
    if (!wire::has_checksum(*text)) {
        expect_as_journalled(stored.state, path);
        if (stored.state.token > stored.fence) {
            throw Error(Fault::damaged_state,
                        concat(quote(path), " is damaged: its token is above its fence"));
        }
        // Nothing vouches for a higher fence, and it held off only processes of the release that wrote it.
        stored.fence = stored.state.token;
    }
    return stored;
}

} // namespace maka::store
