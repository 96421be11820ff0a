#include "store/replica/journal.h"

#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/text.h"
#include "platform/fs/durable.h"
#include "store/replica/formats.h"
#include "wire/document.h"

#include <algorithm>

namespace maka::store {
namespace {

// The newline comes first, so that a torn line does not spoil the next.
std::string lines_for(const std::vector<JournalEntry>& entries) {
    std::string text;
    for (const JournalEntry& entry : entries) {
        text += concat("\n", trim(encode(entry)));
    }
    return text;
}

} // namespace

void append_to_journal(const std::string& path, const State& state, const Note& note) {
    append_to_journal(path, {{state, note, platform::wall_time().seconds}});
}

void append_to_journal(const std::string& path, const std::vector<JournalEntry>& entries) {
    platform::File journal = platform::File::require(path, platform::File::Mode::append_or_create);
    journal.write(lines_for(entries));
    journal.close();
}

std::vector<JournalEntry> read_journal(const std::string& path, std::size_t most) {
    const auto file = platform::MappedFile::open(path);
    std::vector<JournalEntry> entries;
    for (std::string_view rest = file ? file->bytes() : ""; !rest.empty() && entries.size() < most;) {
        const std::size_t start = rest.rfind('\n') + 1;
        if (auto entry = catalog::unless_damaged(
                [&] { return std::optional(decode_journal_entry(rest.substr(start), path)); })) {
            entries.push_back(std::move(*entry));
        }
        rest = rest.substr(0, std::max<std::size_t>(start, 1) - 1);
    }
    std::ranges::reverse(entries);
    return entries;
}

bool has_lines_without_checksum(const std::string& path) {
    const auto file = platform::MappedFile::open(path);
    std::string_view rest = trim(file ? file->bytes() : "");
    return !rest.empty() && !wire::has_checksum(take_until(rest, '\n'));
}

void replace_journal(const std::string& path, const std::vector<JournalEntry>& entries) {
    platform::replace_file_durably(path, lines_for(entries));
}

} // namespace maka::store
