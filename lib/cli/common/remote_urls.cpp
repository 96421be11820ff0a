#include "cli/common/remote_urls.h"

#include "platform/base/error.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::cli {
namespace {

using transfer::Direction;

// The <subsection> of "<section>.<subsection>.<name>", given the text on both sides of it.
std::optional<std::string_view> subsection_of(std::string_view key, std::string_view before,
                                              std::string_view after) {
    if (!take_prefix(key, before) || !key.ends_with(after)) {
        return std::nullopt;
    }
    return key.substr(0, key.size() - after.size());
}

// The longest match wins, and of equal ones the first.
std::optional<std::string> rewrite_by(const git::Config& config, std::string_view rule,
                                      std::string_view url) {
    std::optional<std::string> rewritten;
    std::size_t longest = 0;
    for (const git::ConfigEntry& entry : config.entries()) {
        const auto base = subsection_of(entry.key, "url.", rule);
        if (base && entry.value && url.starts_with(*entry.value) &&
            (!rewritten || entry.value->size() > longest)) {
            longest = entry.value->size();
            rewritten = concat(*base, url.substr(longest));
        }
    }
    return rewritten;
}

std::vector<std::string> configured_urls(const git::Config& config, std::string_view key) {
    std::vector<std::string> urls;
    for (const git::ConfigEntry& entry : config.all(key)) {
        if (entry.value && !entry.value->empty()) {
            urls.push_back(*entry.value);
        } else {
            urls.clear();
        }
    }
    return urls;
}

} // namespace

bool is_maka_url(std::string_view url) {
    return url.starts_with("maka::") || url.starts_with("maka://");
}

std::optional<std::string> as_maka_url(std::string_view url) {
    if (is_maka_url(url)) {
        return std::string(url);
    }
    if (take_prefix(url, "file:///") || take_prefix(url, "file://localhost/")) {
        return concat("maka:///", url);
    }
    // To git, a colon before the first slash means a scheme, a helper or an ssh host.
    return url.find(':') < url.find('/') ? std::nullopt : std::optional(concat("maka::", url));
}

void refuse_network_url(std::string_view url) {
    const std::size_t at = url.rfind('@');
    const std::string shown = at == std::string_view::npos ? std::string(url) : concat("***", url.substr(at));
    throw Error(
        Fault::bad_url,
        concat(quote(shown), " is not a path: Maka serves repositories on this machine's filesystems"),
        "use a path or a file:// URL; start a path that has a colon with ./");
}

std::string rewrite_url(const git::Config& config, const std::string& url, Direction direction) {
    const auto for_push =
        direction == Direction::push ? rewrite_by(config, ".pushinsteadof", url) : std::nullopt;
    return for_push ? *for_push : rewrite_by(config, ".insteadof", url).value_or(url);
}

std::vector<std::string> remote_names(const git::Config& config) {
    std::vector<std::string> names;
    for (const git::ConfigEntry& entry : config.entries()) {
        const auto name = subsection_of(entry.key, "remote.", ".url");
        if (name && std::ranges::count(names, *name) == 0) {
            names.emplace_back(*name);
        }
    }
    return names;
}

std::vector<std::string> urls_of_remote(const git::Config& config, std::string_view name,
                                        Direction direction) {
    std::vector<std::string> urls = configured_urls(config, concat("remote.", name, ".url"));
    if (direction == Direction::fetch) {
        urls.resize(std::min<std::size_t>(urls.size(), 1));
    } else if (auto push_urls = configured_urls(config, concat("remote.", name, ".pushurl"));
               !push_urls.empty()) {
        urls = std::move(push_urls);
    } else {
        std::vector<std::string> diverted;
        for (const std::string& url : urls) {
            if (auto rewritten = rewrite_by(config, ".pushinsteadof", url)) {
                diverted.push_back(std::move(*rewritten));
            }
        }
        if (!diverted.empty()) {
            return diverted;
        }
    }
    for (std::string& url : urls) {
        url = rewrite_url(config, url, Direction::fetch);
    }
    return urls;
}

} // namespace maka::cli
