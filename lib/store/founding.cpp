#include "store/founding.h"

#include "platform/durable.h"
#include "platform/log.h"
#include "platform/machine.h"
#include "platform/path.h"
#include "platform/text.h"
#include "store/names.h"
#include "store/nodes.h"

namespace maka::store {
namespace {

using catalog::IfMissing;
using catalog::Settings;

std::optional<Settings> settings_in(catalog::Catalog& catalog) {
    const catalog::Value text = catalog.read(catalog::settings_key).settings;
    return text ? std::optional(catalog::decode_settings(*text)) : std::nullopt;
}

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
                "join it with 'git maka init <store> --catalog <url>', or choose another catalog");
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

bool is_in_use_at(const std::string& place, catalog::Location credentials, const git::Config& config) {
    credentials.url = platform::is_absolute(place) ? "" : place;
    try {
        const std::optional<Settings> there = settings_in(*open_catalog(place, credentials, config));
        return there && there->moved_to.empty();
    } catch (const Error& error) {
        log::warning(concat("the catalog that it was moving to does not answer; do not use that one again: ",
                            error.what()));
        return false;
    }
}

void call_off_move(Store& store, const catalog::Location& location, const git::Config& config) {
    const std::optional<Settings> found = settings_in(store.catalog());
    if (!found || found->moved_to.empty() || is_in_use_at(found->moved_to, location, config)) {
        return;
    }
    put(store, catalog::settings_key, [&](const catalog::Value& old) {
        Settings settings = catalog::decode_settings(old.value());
        settings.moved_to.clear();
        settings.epoch += 2; // Past the other catalog's, so that the replicas shut it out.
        return encode(settings);
    });
}

} // namespace

void found_store(const admission::StorePlace& place, const catalog::Location& catalog,
                 std::vector<catalog::NodeEntry> nodes, std::size_t replicas, bool is_shared,
                 const git::Config& config) {
    const std::string& directory = place.directory();
    if (read_descriptor(directory)) {
        throw Error(Fault::bad_request, concat(quote(directory), " is a store already"),
                    "'git maka node add' adds a node, and 'git maka recover' rebuilds a lost catalog");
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
    const Store::NodeOpener open_node = node_opener(settings.store, config);
    expect_fresh_nodes(directory, settings, nodes, open_node);

    for (std::size_t index = 0; is_shared && index <= nodes.size(); ++index) {
        if (const std::string& path = index < nodes.size() ? nodes[index].location : directory;
            index == nodes.size() || platform::is_absolute(path)) {
            platform::make_directories_durably(path);
            platform::share_with_group(path);
            platform::follow_sharing_of(path);
        }
    }
    Store store =
        open_store(settings.store, open_catalog(directory, catalog, config, IfMissing::create), config);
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
    write_descriptor(directory, {settings.store, catalog});
    platform::remove_file(draft);
    remember_nodes(directory, settings);
}

void join_store(const admission::StorePlace& place, const catalog::Location& catalog,
                const git::Config& config) {
    const std::string& directory = place.directory();
    const auto opened = open_catalog(directory, catalog, config);
    const std::optional<Settings> settings = settings_in(*opened);
    if (!settings) {
        throw Error(Fault::bad_request, concat("there is no store at ", quote(catalog.url)),
                    "make one by giving its nodes with --node");
    }
    if (const auto old = read_descriptor(directory); old && old->store != settings->store) {
        throw Error(Fault::bad_request, concat(quote(directory), " belongs to another store"),
                    "choose another directory");
    }
    open_store(settings->store, opened, config).settings();
    write_descriptor(directory, {settings->store, catalog});
    remember_nodes(directory, *settings);
}

std::vector<Recovered> recover_store(const admission::StorePlace& place,
                                     const std::optional<catalog::Location>& catalog, RecoveryPlan plan,
                                     const git::Config& config) {
    const std::string& directory = place.directory();
    std::optional<Descriptor> descriptor;
    try {
        descriptor = read_descriptor(directory);
    } catch (const Error& error) {
        if (error.fault() != Fault::damaged_state) {
            throw;
        }
    }
    std::set<std::string> names(plan.lost.begin(), plan.lost.end());
    for (catalog::NodeEntry& node : plan.nodes) {
        const NodeFacts facts = node_opener({}, config)(node)->upkeep().describe();
        const std::optional<Stamp>& stamp = facts.stamp;
        plan.last_epoch_of_removal = std::max(plan.last_epoch_of_removal, facts.last_epoch_of_removal);
        if (!stamp) {
            throw Error(Fault::node_down, concat(quote(node.location), " has no stamp"),
                        concat("mount its disk, or say --lost ", node.name));
        }
        descriptor = descriptor.value_or(Descriptor{stamp->store});
        if (stamp->store != descriptor->store || stamp->name != node.name) {
            throw Error(Fault::bad_request,
                        concat(quote(node.location), " is ",
                               stamp->store != descriptor->store ? "a node of another store"
                                                                 : concat("the node ", quote(stamp->name))));
        }
        if (!names.insert(node.name).second) {
            throw Error(Fault::bad_request, concat("the node ", quote(node.name), " is named twice"));
        }
        node = {node.name, node.location, stamp->identity, stamp->zone, stamp->weight};
        plan.replicas = stamp->replicas;
    }
    descriptor.value().catalog = catalog.value_or(descriptor->catalog);
    Store store = open_store(descriptor->store,
                             open_catalog(directory, descriptor->catalog, config, IfMissing::create), config);
    std::vector<Recovered> results = recover(store, plan);
    write_descriptor(directory, *descriptor);
    return results;
}

std::size_t move_catalog(const admission::StorePlace& place, const catalog::Location& destination,
                         const git::Config& config) {
    const std::string& directory = place.directory();
    const Descriptor descriptor = require_descriptor(directory);
    Store from = open_store(descriptor.store, open_catalog(directory, descriptor.catalog, config), config);
    if (destination.url == descriptor.catalog.url) {
        call_off_move(from, descriptor.catalog, config);
        return from.records().size();
    }
    Store to =
        open_store(descriptor.store, open_catalog(directory, destination, config, IfMissing::create), config);
    const std::string shown = destination.url.empty() ? directory : destination.url;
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
    write_descriptor(directory, {descriptor.store, destination});
    return to.records().size();
}

} // namespace maka::store
