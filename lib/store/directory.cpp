#include "store/directory.h"

#include "admission/store_probe.h"
#include "catalog/ssh.h"
#include "platform/durable.h"
#include "platform/machine.h"
#include "platform/path.h"
#include "platform/process_table.h"
#include "platform/text.h"
#include "store/local_node.h"
#include "store/remote_node.h"

namespace maka::store {
namespace {

std::string descriptor_path(const std::string& directory) {
    return platform::join(directory, admission::store_descriptor_name);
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

} // namespace

std::optional<Descriptor> read_descriptor(const std::string& directory) {
    const std::string path = descriptor_path(directory);
    const auto text = platform::read_file(path);
    return text ? std::optional(decode_descriptor(*text, path)) : std::nullopt;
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
    timeouts.lease.longest_stall = 2 * timeouts.node;
    return timeouts;
}

Store::NodeOpener node_opener(const std::string& store, const git::Config& config) {
    return [store, config,
            patience = timeouts_in(config).node](const catalog::NodeEntry& entry) -> std::shared_ptr<Node> {
        // Shorter, so that the answer which names the lock's holder comes before the node is given up.
        const platform::Duration longest_lock_wait = patience / 2;
        if (!catalog::is_ssh_url(entry.location)) {
            return std::make_shared<LocalNode>(store, entry, longest_lock_wait);
        }
        const catalog::SshAddress address = catalog::parse_ssh_url(entry.location);
        return open_remote_node(std::make_shared<catalog::Connection>(
                                    ssh_command(address, config), entry.location, Fault::node_down, patience),
                                address.path, store, entry.identity, longest_lock_wait);
    };
}

std::shared_ptr<catalog::Catalog> open_catalog(const std::string& directory,
                                               const catalog::Location& location, const git::Config& config,
                                               catalog::IfMissing if_missing) {
    // Longer than SQLite waits for a lock, and than an etcd cluster takes to be given up.
    constexpr platform::Duration least_patience = std::chrono::seconds(12);
    return catalog::open_catalog(location, directory, config,
                                 std::max(timeouts_in(config).node, least_patience), if_missing);
}

Store open_store(const std::string& identity, std::shared_ptr<catalog::Catalog> catalog,
                 const git::Config& config) {
    const std::string author = author_in(config);
    return {platform::system_scheduler(),
            std::move(catalog),
            node_opener(identity, config),
            identity,
            author,
            concat("process ", platform::current_process(), " of ", author),
            timeouts_in(config)};
}

Descriptor require_descriptor(const std::string& directory) {
    std::optional<Descriptor> descriptor = read_descriptor(directory);
    if (!descriptor) {
        throw Error(
            Fault::bad_request,
            concat(quote(directory), " is not a store: it has no ", admission::store_descriptor_name),
            "'git maka init' makes a store, and 'git maka recover' brings a lost one back from its nodes");
    }
    return std::move(*descriptor);
}

Store open_store(const std::string& directory, const git::Config& config) {
    const Descriptor descriptor = require_descriptor(directory);
    return open_store(descriptor.store, open_catalog(directory, descriptor.catalog, config), config);
}

} // namespace maka::store
