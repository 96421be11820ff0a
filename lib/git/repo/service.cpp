#include "git/repo/service.h"

#include <array>

namespace maka::git {

std::string_view name_of(Service service) {
    constexpr std::array names = {"upload-pack", "upload-archive", "receive-pack"};
    return names.at(static_cast<std::size_t>(service));
}

std::optional<Service> service_named(std::string_view name) {
    for (const Service service : {Service::upload_pack, Service::upload_archive, Service::receive_pack}) {
        if (name == name_of(service)) {
            return service;
        }
    }
    return std::nullopt;
}

} // namespace maka::git
