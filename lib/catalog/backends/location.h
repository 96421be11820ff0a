// Where a catalog is, and opening it there.
#pragma once

#include "catalog/model/catalog.h"
#include "git/base/config.h"

#include <memory>

namespace maka::catalog {

struct Location {
    // `ssh://`, `etcd://` or `etcds://`; empty for the embedded catalog in the store's directory.
    std::string url = {};
    // Paths of PEM files, for `etcds://`. Only the TLS library reads them.
    std::string ca_file = {};
    std::string cert_file = {};
    std::string key_file = {};
};

struct EtcdAddress {
    // Such as `https://host:2379`.
    std::vector<std::string> endpoints;
    // What all keys start with, so that one cluster can serve several stores.
    std::string prefix;
};

// `etcd://host:port,...[/prefix]`, or the same with `etcds`. Throws `bad_url`.
EtcdAddress parse_etcd_url(std::string_view url);

// The one way to write a URL as people may type it. Throws `bad_url`.
std::string canonical_catalog_url(std::string_view typed);

enum class IfMissing { fail, create };

// Unless it has to create the catalog, this starts no program and opens no file before the first call. A
// remote catalog that is silent for `patience` is unreachable.
std::shared_ptr<Catalog> open_catalog(const Location& location, const std::string& store_directory,
                                      const git::Config& config, platform::Duration patience,
                                      IfMissing if_missing = IfMissing::fail);

} // namespace maka::catalog
