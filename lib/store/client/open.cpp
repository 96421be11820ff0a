#include "store/client/open.h"

#include "git/repo/settings.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/machine.h"
#include "platform/process/process_table.h"
#include "store/model/placement.h"
#include "store/remote/remote_node.h"
#include "store/replica/local_node.h"
#include "wire/ssh.h"

namespace maka::store {
namespace {

// Keeps one connection for each location.
class NodeOpener {
public:
    NodeOpener(std::string store, git::Config config)
        : store_(std::move(store)), config_(std::move(config)), patience_(timeouts_in(config_).node) {}

    std::shared_ptr<wire::Connection> connection_to(const std::string& location) {
        std::shared_ptr<wire::Connection>& connection = connections_[location];
        if (!connection) {
            connection = std::make_shared<wire::Connection>(
                ssh_command(wire::parse_ssh_url(location), config_), location, Fault::node_down, patience_);
        }
        return connection;
    }

    std::shared_ptr<Node> operator()(const catalog::NodeEntry& entry) {
        // Shorter, so that the answer which names the lock's holder comes before the node is given up.
        const platform::Duration longest_lock_wait = patience_ / 2;
        if (!wire::is_ssh_url(entry.location)) {
            return std::make_shared<LocalNode>(store_, entry, longest_lock_wait);
        }
        scratch_ = scratch_ ? scratch_ : std::make_shared<platform::TemporaryDirectory>();
        return open_remote_node(connection_to(entry.location), wire::parse_ssh_url(entry.location).path,
                                store_, entry.identity, longest_lock_wait, scratch_);
    }

private:
    std::string store_;
    git::Config config_;
    platform::Duration patience_;
    std::shared_ptr<platform::TemporaryDirectory> scratch_;
    std::map<std::string, std::shared_ptr<wire::Connection>> connections_;
};

// The remembered settings are only a guess at the members, so a failure here is ignored. A read connects
// early only if every member is on another host.
void connect_early(NodeOpener& opener, const catalog::Settings& settings, const std::string& name,
                   Goal goal) {
    try {
        const NodeNames members = place(settings, name);
        std::vector<std::string> far;
        for (const catalog::NodeEntry& node : settings.nodes) {
            if (std::ranges::count(members, node.name) > 0 && wire::is_ssh_url(node.location)) {
                far.push_back(node.location);
            }
        }
        for (std::size_t index = 0;
             index < far.size() && (goal != Goal::read || far.size() == members.size()); ++index) {
            opener.connection_to(far[index])->start_early();
        }
    } catch (const Error& error) {
        log::debug("known-nodes", {{"cause", error.what()}});
    }
}

std::string author_in(const git::Config& config) {
    const auto setting = [&](const char* variable, const char* key) {
        return platform::environment_variable(variable).value_or(config.text(key).value_or(""));
    };
    const std::string name = setting("GIT_COMMITTER_NAME", "user.name");
    const std::string email = setting("GIT_COMMITTER_EMAIL", "user.email");
    return concat(name.empty() ? platform::user_name() : name, email.empty() ? "" : concat(" <", email, ">"),
                  " on ", platform::host_name());
}

std::shared_ptr<catalog::Catalog>
connect_to_catalog(const std::string& directory, const catalog::Location& location, const git::Config& config,
                   catalog::IfMissing if_missing = catalog::IfMissing::fail) {
    // Longer than SQLite waits for a lock, and than an etcd cluster takes to be given up.
    constexpr platform::Duration least_patience = std::chrono::seconds(12);
    return catalog::open_catalog(location, directory, config,
                                 std::max(timeouts_in(config).node, least_patience), if_missing);
}

Store make_store(const admission::StorePlace& place, const Descriptor& descriptor, NodeOpener opener,
                 const git::Config& config, catalog::IfMissing if_missing) {
    log::set_store_directory(place.directory());
    const std::string author = author_in(config);
    return {platform::system_scheduler(),
            [=] { return connect_to_catalog(place.directory(), descriptor.catalog, config, if_missing); },
            std::move(opener),
            descriptor.store,
            author,
            concat("process ", platform::current_process(), " of ", author),
            timeouts_in(config),
            {place_of(descriptor.catalog, place.directory()), [place] { return recall_nodes(place); },
             [place](const catalog::Settings& settings) { remember_nodes(place, settings); }}};
}

} // namespace

Timeouts timeouts_in(const git::Config& config) {
    Timeouts timeouts;
    timeouts.lease.lifetime = setting::lease_lifetime.read(config);
    timeouts.lease.longest_wait = setting::lease_timeout.read(config);
    timeouts.node = setting::node_timeout.read(config);
    timeouts.grace = setting::node_grace.read(config);
    timeouts.lease.longest_stall = 2 * timeouts.node;
    return timeouts;
}

Store open_store(const admission::StorePlace& place, const git::Config& config) {
    return open_store(place, require_descriptor(place), config);
}

Store open_store_for(const admission::StorePlace& place, const std::string& name, Goal goal,
                     const git::Config& config) {
    const Descriptor descriptor = require_descriptor(place);
    NodeOpener opener(descriptor.store, config);
    if (const auto settings = descriptor.catalog.url.empty() ? std::nullopt : recall_nodes(place)) {
        connect_early(opener, *settings, name, goal);
    }
    return make_store(place, descriptor, std::move(opener), config, catalog::IfMissing::fail);
}

Store open_store(const admission::StorePlace& place, const Descriptor& descriptor, const git::Config& config,
                 catalog::IfMissing if_missing) {
    return make_store(place, descriptor, NodeOpener(descriptor.store, config), config, if_missing);
}

Store::NodeOpener node_opener(const admission::StorePlace& /*place*/, const std::string& store_identity,
                              const git::Config& config) {
    return NodeOpener(store_identity, config);
}

std::shared_ptr<catalog::Catalog> open_catalog(const admission::StorePlace& place,
                                               const catalog::Location& location, const git::Config& config) {
    return connect_to_catalog(place.directory(), location, config);
}

std::shared_ptr<catalog::Catalog> open_catalog_at(const admission::StorePlace& /*place*/,
                                                  const std::string& catalog_place,
                                                  catalog::Location credentials, const git::Config& config) {
    credentials.url = platform::is_absolute(catalog_place) ? "" : catalog_place;
    return connect_to_catalog(catalog_place, credentials, config);
}

std::string place_of(const catalog::Location& location, const std::string& directory) {
    return location.url.empty() ? directory : location.url;
}

std::optional<catalog::Settings> settings_in(catalog::Catalog& catalog) {
    const catalog::Value text = catalog.read(catalog::settings_key).settings;
    return text ? std::optional(catalog::decode_settings(*text)) : std::nullopt;
}

} // namespace maka::store
