#include "store/client/descriptor.h"

#include "admission/store_probe.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/durable.h"
#include "store/client/known_nodes.h"

namespace maka::store {
namespace {

std::string descriptor_path(const admission::StorePlace& place) {
    return platform::join(place.directory(), admission::store_descriptor_name);
}

} // namespace

std::optional<Descriptor> read_descriptor(const admission::StorePlace& place) {
    const std::string path = descriptor_path(place);
    const auto text = platform::read_file(path);
    try {
        return text ? std::optional(decode_descriptor(*text, path)) : std::nullopt;
    } catch (const Error& error) {
        if (error.fault() != Fault::damaged_state) {
            throw;
        }
        throw Error(error.fault(), error.what(),
                    "have it written anew: git maka recover " + shell_word(place.directory()));
    }
}

std::optional<Descriptor> read_sound_descriptor(const admission::StorePlace& place) {
    return catalog::unless_damaged([&] { return read_descriptor(place); });
}

void write_descriptor(const admission::StorePlace& place, const Descriptor& descriptor) {
    platform::make_directories_durably(place.directory());
    platform::replace_file_durably(descriptor_path(place), encode(descriptor));
}

Descriptor require_descriptor(const admission::StorePlace& place) {
    std::optional<Descriptor> descriptor = read_descriptor(place);
    if (!descriptor) {
        throw Error(
            Fault::bad_request,
            concat(quote(place.directory()), " is not a store: it has no ", admission::store_descriptor_name),
            recall_nodes(place)
                ? "bring it back from its nodes: git maka recover " + shell_word(place.directory())
                : "'init' makes a store, and 'recover' brings a lost one back from its nodes; see: "
                  "git maka recover -h");
    }
    return std::move(*descriptor);
}

} // namespace maka::store
