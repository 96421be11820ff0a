#include "store/commit/notices.h"

#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

namespace maka::store {
namespace {

template <typename Value>
Enough<Value> most_of(const NodeNames& nodes) {
    return {.suffice = [half = nodes.size() / 2](const NodeNames& voters) { return voters.size() > half; }};
}

} // namespace

void announce_settings(Store& store) {
    store.memory().remember(store.settings());
    const auto post = [notice = CatalogNotice{store.memory().place, store.settings()}](
                          Node& node, const std::string&) { node.admin().post_notice(notice); };
    const NodeNames nodes = store.node_names();
    for (const auto& [node, error] : store.ask(nodes, post, most_of<Done>(nodes)).failures) {
        log::debug("notice", {{"node", node}, {"cause", error.what()}});
    }
}

std::optional<CatalogNotice> newest_notice(Store& store) {
    const auto read = [](Node& node, const std::string&) { return node.admin().describe().notice; };
    const NodeNames nodes = store.node_names();
    auto enough = most_of<std::optional<CatalogNotice>>(nodes);
    enough.is_read = true;
    std::optional<CatalogNotice> newest;
    for (auto& [node, notice] : store.ask(nodes, read, enough).values) {
        if (notice && notice->settings.store == store.identity() &&
            (!newest || notice->settings.is_newer_than(newest->settings))) {
            newest = std::move(notice);
        }
    }
    return newest;
}

bool is_of_later_catalog(const CatalogNotice& notice, const std::string& place, std::uint64_t epoch) {
    return notice.settings.epoch > epoch && notice.place != place;
}

void expect_same_catalog(const CatalogNotice& notice, const std::string& place, std::uint64_t epoch) {
    if (is_of_later_catalog(notice, place, epoch)) {
        fail_for_moved_catalog(notice.place);
    }
}

void expect_latest_catalog(Store& store) {
    if (const std::optional<CatalogNotice> notice = newest_notice(store)) {
        expect_same_catalog(*notice, store.memory().place, store.settings().epoch);
    }
}

std::string hint_to_follow(const std::string& place) {
    return concat(platform::is_absolute(place) ? "use the store's directory "
                                               : "follow it with: git maka init <store> --catalog ",
                  shell_quote(place));
}

void fail_for_moved_catalog(const std::string& place, std::string_view remark) {
    throw Error(Fault::catalog_moved, concat("the store's catalog has moved to ", quote(place), remark),
                hint_to_follow(place));
}

} // namespace maka::store
