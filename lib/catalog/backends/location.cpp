#include "catalog/backends/location.h"

#include "catalog/backends/embedded.h"
#include "catalog/backends/remote_catalog.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/machine.h"
#include "wire/ssh.h"

namespace maka::catalog {

EtcdAddress parse_etcd_url(std::string_view url) {
    constexpr const char* hint = "write ssh://host/path, etcd://host:port,... or etcds://host:port,...";
    if (url.find('@') != std::string_view::npos) {
        throw Error(Fault::bad_url, "the catalog's URL holds a credential",
                    "etcds:// takes a client certificate instead");
    }
    std::string_view rest = url;
    const std::string scheme = to_lower(take_until(rest, ':'));
    if ((scheme != "etcd" && scheme != "etcds") || !take_prefix(rest, "//")) {
        throw Error(Fault::bad_url, concat(quote(url), " is not the URL of a catalog"), hint);
    }
    EtcdAddress address;
    for (const std::string_view typed : split(take_until(rest, '/'), ',')) {
        const std::string_view endpoint = trim(typed);
        if (!wire::is_host_and_port(endpoint)) {
            throw Error(Fault::bad_url,
                        concat(quote(endpoint), " in ", quote(url), " is not a host and port"), hint);
        }
        const bool has_port = endpoint.find(':') != std::string_view::npos && !endpoint.ends_with(']');
        address.endpoints.push_back(
            concat(scheme == "etcd" ? "http://" : "https://", endpoint, has_port ? "" : ":2379"));
    }
    if (address.endpoints.empty()) {
        throw Error(Fault::bad_url, concat(quote(url), " names no host"), hint);
    }
    // No other prefix starts with this one, since a name's own `%` is encoded.
    rest = platform::without_trailing_slashes(rest);
    address.prefix = concat("maka/", percent_encoded(rest == "/" ? "" : rest), "%/");
    return address;
}

std::string canonical_catalog_url(std::string_view typed) {
    std::string url(platform::without_trailing_slashes(trim(typed)));
    if (wire::is_ssh_url(url)) {
        wire::parse_ssh_url(url);
    } else {
        parse_etcd_url(url);
    }
    return url.replace(0, url.find(':'), to_lower(url.substr(0, url.find(':'))));
}

std::shared_ptr<Catalog> open_catalog(const Location& location, const std::string& store_directory,
                                      const git::Config& config, platform::Duration patience,
                                      IfMissing if_missing) {
    if (location.url.empty()) {
        const std::string directory = platform::join(store_directory, "catalog");
        if (if_missing == IfMissing::create) {
            create_embedded(directory);
        }
        return open_embedded(directory);
    }
    const auto connect = [&](platform::Command command) {
        return std::make_shared<wire::Connection>(std::move(command), location.url,
                                                  Fault::catalog_unreachable, patience);
    };
    if (!wire::is_ssh_url(location.url)) {
        // A program of its own, so that nothing else pays for loading HTTP and TLS.
        return open_remote_catalog(
            connect({{platform::join(platform::program_directory(), "maka-etcd"), location.url,
                      location.ca_file, location.cert_file, location.key_file},
                     platform::current_environment()}),
            {});
    }
    const wire::SshAddress address = wire::parse_ssh_url(location.url);
    auto connection = connect(wire::ssh_command(address, config));
    if (if_missing == IfMissing::create) {
        create_remote_catalog(*connection, address.path);
    }
    return open_remote_catalog(std::move(connection), address.path);
}

} // namespace maka::catalog
