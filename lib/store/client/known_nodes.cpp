#include "store/client/known_nodes.h"

#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/fs/durable.h"

namespace maka::store {
namespace {

std::string known_nodes_path(const admission::StorePlace& place) {
    return platform::join(place.directory(), "maka-nodes.json");
}

} // namespace

std::optional<catalog::Settings> recall_nodes(const admission::StorePlace& place) {
    try {
        const std::optional<std::string> text = platform::read_file(known_nodes_path(place));
        return text ? std::optional(catalog::decode_settings(*text)) : std::nullopt;
    } catch (const Error& error) {
        log::debug("known-nodes", {{"cause", error.what()}});
        return std::nullopt;
    }
}

void remember_nodes(const admission::StorePlace& place, const catalog::Settings& settings) {
    try {
        if (const std::string text = encode(settings); platform::read_file(known_nodes_path(place)) != text) {
            platform::replace_file_durably(known_nodes_path(place), text);
        }
    } catch (const Error& error) {
        log::debug("known-nodes", {{"cause", error.what()}});
    }
}

} // namespace maka::store
