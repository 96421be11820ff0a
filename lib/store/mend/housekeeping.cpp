#include "store/mend/housekeeping.h"

#include "admission/store_probe.h"
#include "platform/base/file.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "store/client/open.h"
#include "store/commit/notices.h"
#include "store/model/names.h"
#include "store/replica/reserve.h"
#include "wire/document.h"

namespace maka::store {
namespace {

void add_checksum(Store& store, const std::string& key) {
    const std::unique_ptr<catalog::Lease> lease = store.lease(key);
    const catalog::Reading reading = lease->reading();
    const auto record = store.adopt(
        catalog::Reading{key == catalog::settings_key ? std::nullopt : reading.value, reading.settings});
    // A lost lease leaves it to the next pass.
    if (!reading.value || lease->commit(record ? encode(*record) : encode(store.settings()))) {
        lease->release();
    }
}

void upgrade_catalog(Store& store) {
    for (const auto& [key, text] : store.catalog().list("")) {
        if (!wire::has_checksum(text) && (key == catalog::settings_key || key.starts_with(record_prefix))) {
            add_checksum(store, key);
        }
    }
}

void tend_directory(Store& store, const admission::StorePlace& place) {
    const std::string& directory = place.directory();
    store.memory().remember(store.settings());
    if (store.memory().place == directory) {
        keep_ballast(directory);
    }
    try {
        const auto text = platform::read_file(platform::join(directory, admission::store_descriptor_name));
        if (text && !wire::has_checksum(*text)) {
            write_descriptor(place, require_descriptor(place));
        }
    } catch (const Error& error) {
        log::debug("descriptor", {{"cause", error.what()}}); // It need not be writable.
    }
}

} // namespace

NodeNames keep_house(Store& store, const admission::StorePlace& place) {
    const CatalogNotice own{store.memory().place, store.settings()};
    const catalog::Settings& settings = own.settings;
    const auto facts =
        store.ask(store.node_names(), [](Node& node, const std::string&) { return node.admin().describe(); })
            .values;
    bool has_news = false;
    for (const auto& [name, node] : facts) {
        if (node.notice && node.notice->settings.store == settings.store) {
            expect_same_catalog(*node.notice, own.place, settings.epoch);
        }
        has_news =
            has_news || (node.stamp && (!node.notice || settings.is_newer_than(node.notice->settings)));
    }
    NodeNames stamped;
    for (const catalog::NodeEntry& node : settings.nodes) {
        const auto found = facts.find(node.name);
        if (found != facts.end() && found->second.stamp_damage && found->second.may_be_of(settings.store)) {
            store.node(node.name)->admin().write_stamp(stamp_for(settings, node));
            stamped.push_back(node.name);
        }
    }
    if (has_news || !stamped.empty()) {
        announce_settings(store);
    }
    upgrade_catalog(store);
    tend_directory(store, place);
    return stamped;
}

} // namespace maka::store
