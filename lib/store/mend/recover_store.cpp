#include "store/mend/recover_store.h"

#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "store/commit/notices.h"

namespace maka::store {
namespace {

using catalog::NodeEntry;
using catalog::Settings;

std::optional<Settings> settings_if_reachable(const admission::StorePlace& admitted, const std::string& place,
                                              const catalog::Location& credentials,
                                              const git::Config& config) {
    try {
        return settings_in(*open_catalog_at(admitted, place, credentials, config));
    } catch (const Error& error) {
        log::debug("catalog", {{"place", place}, {"cause", error.what()}});
        return std::nullopt;
    }
}

// One catalog may have several URLs, and a copy of one has the same content. A lease shows in only the one.
bool is_one_catalog(Store& store, catalog::Catalog& other) {
    const std::string key = "probe/" + store.scheduler().unique_name();
    const std::unique_ptr<catalog::Lease> lease = store.lease(key);
    const bool is_seen = other.holders().contains(key);
    lease->release();
    return is_seen;
}

// Completes a plan. Each node that it meets may know of others.
class NodeSearch {
public:
    // `identity` is the store's, or empty if only the nodes can tell.
    NodeSearch(const admission::StorePlace& place, RecoveryPlan& plan, std::string identity,
               const git::Config& config)
        : store(std::move(identity)), plan_(plan), named_(plan.nodes),
          open_node_(node_opener(place, {}, config)) {}

    void learn(const std::optional<Settings>& settings) {
        if (settings && (store.empty() || settings->store == store) &&
            (!plan_.remembered || settings->is_newer_than(*plan_.remembered))) {
            plan_.remembered = settings;
        }
    }

    // Returns what is wrong with the first node that cannot take part.
    std::optional<Error> run() {
        while (true) {
            const std::optional<Settings> before = plan_.remembered;
            std::optional<Error> failure;
            plan_.nodes.clear();
            for (const NodeEntry& node : candidates()) {
                try {
                    plan_.nodes.push_back(identify(node));
                } catch (const Error& error) {
                    failure = failure.value_or(error);
                }
            }
            if (plan_.remembered == before) {
                add_lost_nodes();
                return failure;
            }
        }
    }

    std::string store;
    std::optional<CatalogNotice> newest_notice;

private:
    [[nodiscard]] bool is_lost(const NodeEntry& node) const {
        return node.location.empty() || std::ranges::count(plan_.lost, node.name) > 0;
    }

    [[nodiscard]] std::vector<NodeEntry> remembered_nodes() const {
        return plan_.remembered ? plan_.remembered->nodes : std::vector<NodeEntry>();
    }

    [[nodiscard]] std::vector<NodeEntry> candidates() const {
        std::vector<NodeEntry> nodes = named_;
        std::ranges::copy_if(remembered_nodes(), std::back_inserter(nodes), [&](const NodeEntry& node) {
            return std::ranges::count(named_, node.name, &NodeEntry::name) == 0;
        });
        std::erase_if(nodes, [&](const NodeEntry& node) { return is_lost(node); });
        return nodes;
    }

    // The nodes that an earlier recovery gave up stay lost, unless they are named.
    void add_lost_nodes() {
        std::set<std::string> lost(plan_.lost.begin(), plan_.lost.end());
        for (const NodeEntry& node : remembered_nodes()) {
            if (node.location.empty() && std::ranges::count(named_, node.name, &NodeEntry::name) == 0) {
                lost.insert(node.name);
            }
        }
        plan_.lost.assign(lost.begin(), lost.end());
    }

    NodeEntry identify(const NodeEntry& node) {
        const std::string hint = concat("bring it back; only if it is gone for good, add --lost ", node.name);
        NodeFacts facts;
        try {
            facts = open_node_(node)->admin().describe();
        } catch (const Error& error) {
            throw Error(error.fault(), concat("node ", quote(node.name), " is down: ", error.what()), hint);
        }
        if (!facts.stamp) {
            throw Error(Fault::node_down,
                        facts.stamp_damage.value_or(concat(quote(node.location), " has no stamp")), hint);
        }
        const Stamp& stamp = *facts.stamp;
        store = store.empty() ? stamp.store : store;
        if (stamp.store != store || stamp.name != node.name) {
            throw Error(Fault::bad_request,
                        concat(quote(node.location), " is ",
                               stamp.store != store ? "a node of another store"
                                                    : concat("the node ", quote(stamp.name))));
        }
        if (std::ranges::count(plan_.nodes, node.name, &NodeEntry::name) > 0) {
            throw Error(Fault::bad_request, concat("the node ", quote(node.name), " is named twice"));
        }
        if (facts.notice && facts.notice->settings.store == store) {
            learn(facts.notice->settings);
            if (!newest_notice || facts.notice->settings.is_newer_than(newest_notice->settings)) {
                newest_notice = facts.notice;
            }
        }
        // Its own notice may be the newest, so that is learnt first.
        const auto is_successor = [&](const NodeEntry& known) {
            return known.name == node.name && !known.identity.empty() && known.identity != stamp.identity;
        };
        const bool is_vouched_for =
            !facts.notice && std::ranges::count(named_, node.name, &NodeEntry::name) > 0;
        if (std::ranges::any_of(remembered_nodes(), is_successor) && !is_vouched_for) {
            throw Error(Fault::node_down,
                        concat(quote(node.location), " is an earlier disk of node ", quote(node.name),
                               ", which was replaced"),
                        hint);
        }
        plan_.last_epoch_of_removal = std::max(plan_.last_epoch_of_removal, facts.last_epoch_of_removal);
        plan_.replicas = stamp.replicas;
        return {node.name, node.location, stamp.identity, stamp.zone, stamp.weight};
    }

    RecoveryPlan& plan_;
    std::vector<NodeEntry> named_;
    Store::NodeOpener open_node_;
};

} // namespace

std::vector<Recovered> recover_store(const admission::StorePlace& place,
                                     const std::optional<catalog::Location>& catalog, RecoveryPlan plan,
                                     const git::Config& config) {
    const std::string& directory = place.directory();
    const std::optional<Descriptor> old = read_sound_descriptor(place);
    const catalog::Location own = old.value_or(Descriptor()).catalog;
    const catalog::Location target = catalog.value_or(own);
    const std::string target_place = place_of(target, directory);
    const std::optional<Settings> recalled = recall_nodes(place);
    const std::optional<Settings> at_target = settings_if_reachable(place, target_place, target, config);

    NodeSearch search(place, plan, old.value_or(Descriptor()).store, config);
    search.learn(recalled);
    search.learn(at_target);
    const std::optional<Error> failure = search.run();
    const std::optional<CatalogNotice>& notice = search.newest_notice;

    const Descriptor descriptor{search.store, target};
    Store store = open_store(place, descriptor, config, catalog::IfMissing::create);
    const std::uint64_t least_live_epoch =
        std::max(notice ? notice->settings.epoch : 0, at_target ? at_target->epoch : 0);
    for (const std::string& other :
         std::set{notice ? notice->place : target_place, old ? place_of(own, directory) : target_place}) {
        const auto there = other == target_place
                               ? std::nullopt
                               : settings_if_reachable(place, other, old ? own : target, config);
        if (there && there->store == search.store && there->moved_to.empty() &&
            there->epoch >= least_live_epoch &&
            !(there == at_target &&
              is_one_catalog(store, *open_catalog_at(place, other, old ? own : target, config)))) {
            throw Error(Fault::catalog_moved,
                        concat("the store's catalog at ", quote(other),
                               " is in use, and only 'catalog move' may replace it"),
                        hint_to_follow(other));
        }
    }
    // A catalog that does not answer may only be out of this client's reach, so it takes --catalog to give it
    // up.
    if (notice && !catalog && recalled) {
        // A directory whose descriptor is lost does not know that its catalog was elsewhere.
        const bool knows_its_catalog = old || platform::is_absolute(notice->place);
        const std::uint64_t epoch =
            knows_its_catalog ? std::max(recalled->epoch, at_target ? at_target->epoch : 0) : 0;
        if (is_of_later_catalog(*notice, target_place, epoch)) {
            fail_for_moved_catalog(notice->place,
                                   ", which does not answer; only if that is gone for good, name a place for "
                                   "the new one with --catalog, which may be 'embedded'");
        }
    }
    if (failure) {
        throw Error(*failure);
    }
    if (plan.nodes.empty()) {
        throw Error(Fault::bad_request, concat(quote(directory), " remembers no node that is there"),
                    "name at least one with --node");
    }
    std::vector<Recovered> results = recover(store, plan);
    write_descriptor(place, descriptor);
    return results;
}

} // namespace maka::store
