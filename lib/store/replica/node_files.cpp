#include "store/replica/node_files.h"

#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/case_folding.h"
#include "platform/fs/durable.h"
#include "platform/fs/path_lock.h"
#include "store/replica/formats.h"
#include "store/replica/reserve.h"

#include <algorithm>

namespace maka::store {
namespace {

using platform::join;

std::string notice_path(const std::string& node_directory) {
    return join(own_files_of(node_directory), "catalog.json");
}

} // namespace

std::string own_files_of(const std::string& node_directory) {
    return join(node_directory, ".maka");
}

std::optional<CatalogNotice> read_notice(const std::string& node_directory) {
    const std::string path = notice_path(node_directory);
    const std::optional<std::string> text = platform::read_file(path);
    return catalog::unless_damaged(
        [&] { return text ? std::optional(decode_notice(*text, path)) : std::nullopt; });
}

void write_notice(const std::string& node_directory, const CatalogNotice& notice) {
    drop_ballast_if_full(own_files_of(node_directory));
    auto lock = platform::PathLock::on_new_file(join(own_files_of(node_directory), "locks/@notice"));
    if (lock.try_take() == platform::PathLock::Attempt::busy && !lock.take_within(std::chrono::seconds(5))) {
        throw Error(Fault::node_down, concat(quote(notice_path(node_directory)), " is being written"));
    }
    const std::optional<CatalogNotice> old = read_notice(node_directory);
    if (!old || old->settings.store != notice.settings.store ||
        (old != notice && !old->settings.is_newer_than(notice.settings))) {
        platform::replace_file_durably(notice_path(node_directory), encode(notice));
    }
}

std::uint64_t last_epoch_of_removal(const std::string& node_directory) {
    std::int64_t last = 0;
    for (const platform::DirectoryEntry& entry :
         platform::list_directory(join(own_files_of(node_directory), "epochs"))) {
        last = std::max(last, parse_integer(entry.name).value_or(0));
    }
    return static_cast<std::uint64_t>(last);
}

void expect_own_spelling(const std::string& node_directory, std::string_view path) {
    const auto other = platform::folds_case(node_directory, ".maka")
                           ? platform::other_spelling(node_directory, path.substr(node_directory.size() + 1))
                           : std::nullopt;
    if (other) {
        throw Error(Fault::node_down, concat(quote(path), " would be confused with ", quote(*other),
                                             ", since its filesystem ignores case"));
    }
}

} // namespace maka::store
