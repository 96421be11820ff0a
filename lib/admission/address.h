// The three forms of URL: `maka::<path>`, `maka:///<path>` and `maka://<alias>/<rest>`.
#pragma once

#include "git/base/config.h"

#include <string>
#include <string_view>

namespace maka::admission {

struct Address {
    // Safe to print: any password is left out.
    std::string shown;
    // The path that the URL names. It is empty if the URL has a credential.
    std::string path = {};
    // The directory that an alias confines the path to; empty without one.
    std::string alias_directory = {};
    bool has_credential = false;
};

// `url` may lack its `maka::`, as when git passes it. Throws `bad_url`.
Address parse_address(std::string_view url, const git::Config& config);

} // namespace maka::admission
