#include "store/client/open.h"

#include "admission/store_probe.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/durable.h"
#include "platform/fs/machine.h"
#include "platform/process/process_table.h"
#include "store/model/placement.h"
#include "store/remote/remote_node.h"
#include "store/replica/local_node.h"
#include "wire/ssh.h"

namespace maka::store {
namespace {

std::string descriptor_path(const std::string& directory) {
    return platform::join(directory, admission::store_descriptor_name);
}

std::string known_nodes_path(const std::string& directory) {
    return platform::join(directory, "maka-nodes.json");
}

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

// Only a guess, so nothing that is wrong with it matters.
void connect_early(NodeOpener& opener, const catalog::Settings& settings, const std::string& name,
                   bool needs_all) {
    try {
        const NodeNames members = place(settings, name);
        std::vector<std::string> far;
        for (const catalog::NodeEntry& node : settings.nodes) {
            if (std::ranges::count(members, node.name) > 0 && wire::is_ssh_url(node.location)) {
                far.push_back(node.location);
            }
        }
        for (std::size_t index = 0; index < far.size() && (needs_all || far.size() == members.size());
             ++index) {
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

Store make_store(const std::string& directory, const Descriptor& descriptor, NodeOpener opener,
                 const git::Config& config, catalog::IfMissing if_missing) {
    log::set_store_directory(directory);
    const std::string author = author_in(config);
    return {platform::system_scheduler(),
            [=] { return open_catalog(directory, descriptor.catalog, config, if_missing); },
            std::move(opener),
            descriptor.store,
            author,
            concat("process ", platform::current_process(), " of ", author),
            timeouts_in(config),
            {place_of(descriptor.catalog, directory), [directory] { return recall_nodes(directory); },
             [directory](const catalog::Settings& settings) { remember_nodes(directory, settings); }}};
}

} // namespace

std::optional<Descriptor> read_descriptor(const std::string& directory) {
    const std::string path = descriptor_path(directory);
    const auto text = platform::read_file(path);
    try {
        return text ? std::optional(decode_descriptor(*text, path)) : std::nullopt;
    } catch (const Error& error) {
        if (error.fault() != Fault::damaged_state) {
            throw;
        }
        throw Error(error.fault(), error.what(),
                    "have it written anew: git maka recover " + shell_word(directory));
    }
}

std::optional<Descriptor> read_sound_descriptor(const std::string& directory) {
    return catalog::unless_damaged([&] { return read_descriptor(directory); });
}

void write_descriptor(const std::string& directory, const Descriptor& descriptor) {
    platform::make_directories_durably(directory);
    platform::replace_file_durably(descriptor_path(directory), encode(descriptor));
}

Timeouts timeouts_in(const git::Config& config) {
    const auto setting = [&](const char* key, platform::Duration fallback) {
        constexpr std::chrono::milliseconds shortest(100);
        const platform::Duration value = admission::duration_setting(config, key, fallback);
        if (value < shortest) {
            throw Error(Fault::bad_config,
                        concat(key, " must be at least ", shortest.count(), " milliseconds"));
        }
        return value;
    };
    Timeouts timeouts;
    timeouts.lease.lifetime = setting("maka.leaseLifetime", timeouts.lease.lifetime);
    timeouts.lease.longest_wait =
        admission::duration_setting(config, "maka.leaseTimeout", timeouts.lease.longest_wait);
    timeouts.node = setting("maka.nodeTimeout", timeouts.node);
    timeouts.grace = setting("maka.nodeGrace", timeouts.grace);
    timeouts.lease.longest_stall = 2 * timeouts.node;
    return timeouts;
}

Store::NodeOpener node_opener(const std::string& store, const git::Config& config) {
    return NodeOpener(store, config);
}

std::shared_ptr<catalog::Catalog> open_catalog(const std::string& directory,
                                               const catalog::Location& location, const git::Config& config,
                                               catalog::IfMissing if_missing) {
    // Longer than SQLite waits for a lock, and than an etcd cluster takes to be given up.
    constexpr platform::Duration least_patience = std::chrono::seconds(12);
    return catalog::open_catalog(location, directory, config,
                                 std::max(timeouts_in(config).node, least_patience), if_missing);
}

Store open_store(const std::string& directory, const Descriptor& descriptor, const git::Config& config,
                 catalog::IfMissing if_missing) {
    return make_store(directory, descriptor, NodeOpener(descriptor.store, config), config, if_missing);
}

std::string place_of(const catalog::Location& location, const std::string& directory) {
    return location.url.empty() ? directory : location.url;
}

std::optional<catalog::Settings> settings_in(catalog::Catalog& catalog) {
    const catalog::Value text = catalog.read(catalog::settings_key).settings;
    return text ? std::optional(catalog::decode_settings(*text)) : std::nullopt;
}

std::shared_ptr<catalog::Catalog> open_catalog_at(const std::string& place, catalog::Location credentials,
                                                  const git::Config& config) {
    credentials.url = platform::is_absolute(place) ? "" : place;
    return open_catalog(place, credentials, config);
}

Descriptor require_descriptor(const std::string& directory) {
    std::optional<Descriptor> descriptor = read_descriptor(directory);
    if (!descriptor) {
        throw Error(Fault::bad_request,
                    concat(quote(directory), " is not a store: it has no ", admission::store_descriptor_name),
                    recall_nodes(directory)
                        ? "bring it back from its nodes: git maka recover " + shell_word(directory)
                        : "'init' makes a store, and 'recover' brings a lost one back from its nodes; see: "
                          "git maka recover -h");
    }
    return std::move(*descriptor);
}

Store open_store(const admission::StorePlace& place, const git::Config& config) {
    return open_store(place.directory(), require_descriptor(place.directory()), config);
}

Store open_store_for(const admission::StorePlace& place, const std::string& name, bool needs_all_replicas,
                     const git::Config& config) {
    const std::string& directory = place.directory();
    const Descriptor descriptor = require_descriptor(directory);
    NodeOpener opener(descriptor.store, config);
    if (const auto settings = descriptor.catalog.url.empty() ? std::nullopt : recall_nodes(directory)) {
        connect_early(opener, *settings, name, needs_all_replicas);
    }
    return make_store(directory, descriptor, std::move(opener), config, catalog::IfMissing::fail);
}

std::optional<catalog::Settings> recall_nodes(const std::string& directory) {
    try {
        const std::optional<std::string> text = platform::read_file(known_nodes_path(directory));
        return text ? std::optional(catalog::decode_settings(*text)) : std::nullopt;
    } catch (const Error& error) {
        log::debug("known-nodes", {{"cause", error.what()}});
        return std::nullopt;
    }
}

void remember_nodes(const std::string& directory, const catalog::Settings& settings) {
    try {
        if (const std::string text = encode(settings);
            platform::read_file(known_nodes_path(directory)) != text) {
            platform::replace_file_durably(known_nodes_path(directory), text);
        }
    } catch (const Error& error) {
        log::debug("known-nodes", {{"cause", error.what()}});
    }
}

} // namespace maka::store
