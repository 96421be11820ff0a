#include "store/admin/init.h"

#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/durable.h"
#include "platform/fs/machine.h"
#include "store/admin/node_list.h"
#include "store/commit/notices.h"
#include "store/model/names.h"
#include "store/replica/reserve.h"

namespace maka::store {
namespace {

using catalog::IfMissing;
using catalog::Settings;

// Sets a key under its lease, to what `next` makes of its value.
void put(Store& store, const std::string& key,
         const std::function<catalog::Value(const catalog::Value&)>& next) {
    const std::unique_ptr<catalog::Lease> lease = store.lease(key);
    if (!lease->commit(next(lease->reading().value))) {
        throw Error(Fault::lease_lost, concat("the lease on ", quote(key), " was lost"),
                    "run the command again");
    }
    lease->release();
}

[[noreturn]] void catalog_is_taken() {
    throw Error(Fault::bad_request, "the catalog has a store already",
                "give only --catalog to join it, or choose another catalog");
}

void copy_records(Store& from, Store& to) {
    // A repository that is being created has a lease before it has a record.
    std::set<std::string> keys;
    for (const auto& entries : {from.catalog().holders(), from.catalog().list(std::string(record_prefix)),
                                to.catalog().list(std::string(record_prefix))}) {
        for (const auto& [key, value] : entries) {
            keys.insert(key);
        }
    }
    keys.erase(catalog::settings_key);
    for (const std::string& key : keys) {
        // Once its lease has been free, nobody is left who could move it: later holders see the settings.
        const std::unique_ptr<catalog::Lease> lease = from.lease(key);
        put(to, key, [&](const catalog::Value&) { return lease->reading().value; });
        lease->release();
        ++to.progress();
    }
}

bool is_in_use_at(const admission::StorePlace& place, const std::string& catalog_place,
                  const catalog::Location& credentials, const git::Config& config) {
    try {
        const std::optional<Settings> there =
            settings_in(*open_catalog_at(place, catalog_place, credentials, config));
        return there && there->moved_to.empty();
    } catch (const Error& error) {
        log::warning(concat("the catalog that it was moving to does not answer; do not use that one again: ",
                            error.what()));
        return false;
    }
}

void call_off_move(const admission::StorePlace& place, Store& store, const catalog::Location& location,
                   const git::Config& config) {
    const std::optional<Settings> present = settings_in(store.catalog());
    if (!present || present->moved_to.empty() || is_in_use_at(place, present->moved_to, location, config)) {
        return;
    }
    put(store, catalog::settings_key, [&](const catalog::Value& old) {
        Settings settings = catalog::decode_settings(old.value());
        settings.moved_to.clear();
        settings.epoch += 2; // Past the other catalog's, so that the replicas shut it out.
        store.adopt(settings);
        return encode(settings);
    });
    announce_settings(store);
}

} // namespace

void init_store(const admission::StorePlace& place, const catalog::Location& catalog,
                std::vector<catalog::NodeEntry> nodes, std::size_t replicas, StoreAccess access,
                const git::Config& config) {
    const std::string& directory = place.directory();
    if (read_descriptor(place)) {
        throw Error(
            Fault::bad_request, concat(quote(directory), " is a store already"),
            "'node add' adds a node, and 'recover' rebuilds a lost catalog; see: git maka status <store>");
    }
    if (replicas < 1 || replicas > nodes.size()) {
        throw Error(Fault::bad_request,
                    concat(replicas, " replicas do not fit on ", nodes.size(), " node(s)"),
                    "give more nodes, or --replicas");
    }
    // An earlier try may have stamped some of the nodes.
    const std::string draft = platform::join(directory, "maka-store.draft");
    const std::optional<std::string> earlier = platform::read_file(draft);
    Settings settings{earlier ? decode_descriptor(*earlier, draft).store
                              : platform::system_scheduler().unique_name(),
                      1, replicas};
    const Store::NodeOpener open_node = node_opener(place, settings.store, config);
    expect_fresh_nodes(directory, settings, nodes, open_node);

    for (std::size_t index = 0; access == StoreAccess::group && index <= nodes.size(); ++index) {
        if (const std::string& path = index < nodes.size() ? nodes[index].location : directory;
            index == nodes.size() || platform::is_absolute(path)) {
            platform::make_directories_durably(path);
            platform::share_with_group(path);
            platform::follow_sharing_of(path);
        }
    }
    Store store = open_store(place, {settings.store, catalog}, config, IfMissing::create);
    put(store, catalog::settings_key, [&](const catalog::Value& old) {
        if (old && catalog::decode_settings(*old).store != settings.store) {
            catalog_is_taken();
        }
        platform::make_directories_durably(directory);
        platform::replace_file_durably(draft, encode(Descriptor{settings.store, catalog}));
        for (catalog::NodeEntry& node : nodes) {
            settings.nodes.push_back(stamp_node(settings, std::move(node), open_node));
            ++store.progress();
        }
        return encode(settings);
    });
    write_descriptor(place, {settings.store, catalog});
    platform::remove_file(draft);
    store.adopt(settings);
    announce_settings(store);
    if (catalog.url.empty()) {
        keep_ballast(directory);
    }
}

void join_store(const admission::StorePlace& place, const catalog::Location& catalog,
                const git::Config& config) {
    const std::string& directory = place.directory();
    const std::optional<Settings> settings = settings_in(*open_catalog(place, catalog, config));
    if (!settings) {
        throw Error(Fault::bad_request, concat("there is no store at ", quote(catalog.url)),
                    "make one by giving its nodes with --node");
    }
    if (const auto old = read_sound_descriptor(place); old && old->store != settings->store) {
        throw Error(Fault::bad_request, concat(quote(directory), " belongs to another store"),
                    "choose another directory");
    }
    Store store = open_store(place, {settings->store, catalog}, config);
    store.adopt(*settings);
    expect_latest_catalog(store);
    write_descriptor(place, {settings->store, catalog});
    remember_nodes(place, *settings);
}

std::size_t move_catalog(const admission::StorePlace& place, const catalog::Location& destination,
                         const git::Config& config) {
    const Descriptor descriptor = require_descriptor(place);
    Store from = open_store(place, descriptor, config);
    if (destination.url == descriptor.catalog.url) {
        call_off_move(place, from, descriptor.catalog, config);
        return from.records().size();
    }
    Store to = open_store(place, {descriptor.store, destination}, config, IfMissing::create);
    const std::string& shown = to.memory().place;
    const std::optional<Settings> there = settings_in(to.catalog());
    const bool is_in_use = there && there->moved_to.empty();

    Settings settings;
    put(from, catalog::settings_key, [&](const catalog::Value& old) {
        settings = old ? catalog::decode_settings(*old) : Settings();
        // One that is in use may also be this very catalog, by another URL.
        if (there && (there->store != descriptor.store ||
                      (is_in_use && (settings.moved_to != shown || there->epoch <= settings.epoch)))) {
            catalog_is_taken();
        }
        if (settings.moved_to != shown) {
            from.adopt(catalog::Reading{std::nullopt, old});
            expect_latest_catalog(from);
        }
        settings.moved_to = shown;
        return encode(settings);
    });
    try {
        if (!is_in_use) {
            put(to, catalog::settings_key, [&](const catalog::Value& old) {
                if (old && catalog::decode_settings(*old).moved_to.empty()) {
                    catalog_is_taken();
                }
                copy_records(from, to);
                settings.moved_to.clear();
                ++settings.epoch;
                return encode(settings);
            });
        }
    } catch (const Error& error) {
        throw Error(error.fault(), error.what(),
                    concat("the store is closed until you run this again, or call it off by moving to ",
                           quote(descriptor.catalog.url.empty() ? "embedded" : descriptor.catalog.url)));
    }
    write_descriptor(place, {descriptor.store, destination});
    announce_settings(to);
    return to.records().size();
}

} // namespace maka::store
