#include "git/repo/advertisement.h"

#include "git/refs/ref_name.h"
#include "git/repo/programs.h"
#include "platform/base/error.h"
#include "platform/base/text.h"

namespace maka::git {
namespace {

[[noreturn]] void malformed(Service service, std::string_view text) {
    throw Error(Fault::git_failed,
                concat(name_of(service), " did not list its refs, but said ", quote(text)));
}

// Nothing at the flush packet that ends the list.
std::optional<std::string_view> take_packet(std::string_view& stream, Service service) {
    constexpr std::int64_t prefix_size = 4;
    const std::int64_t length = parse_integer(stream.substr(0, prefix_size), 16).value_or(-1);
    if (length == 0) {
        return std::nullopt;
    }
    if (length < prefix_size || length > std::ssize(stream)) {
        malformed(service, stream);
    }
    const std::string_view packet = stream.substr(0, static_cast<std::size_t>(length)).substr(prefix_size);
    stream.remove_prefix(static_cast<std::size_t>(length));
    return trim(packet);
}

} // namespace

RefSnapshot advertised_refs(const Repository& repository, Service service, const CustomService& custom) {
    platform::Command command = service_command(repository, service, custom);
    command.environment.erase("GIT_PROTOCOL");
    command.input = "0000"; // A client that wants nothing.
    const std::string output = output_of(command);

    Ref head{"HEAD", std::nullopt};
    std::vector<Ref> refs;
    std::string_view stream = output;
    while (const auto packet = take_packet(stream, service)) {
        std::string_view capabilities = *packet;
        std::string_view name = take_until(capabilities, '\0');
        const std::string_view first_word = take_until(name, ' ');
        for (std::string_view capability : split(capabilities, ' ')) {
            if (take_prefix(capability, "symref=HEAD:")) {
                head.target = capability;
            }
        }
        const auto id = ObjectId::parse(first_word, repository.hash);
        if (!id && first_word != "shallow") {
            malformed(service, *packet);
        }
        if (name == "HEAD") {
            head.id = id;
            head.peel_is_known = true;
        } else if (name.ends_with("^{}") && !refs.empty()) {
            refs.back().peeled = id;
        } else if (is_valid_full_ref_name(name)) {
            refs.push_back({.name = std::string(name), .id = id, .peel_is_known = true});
        }
    }
    return {std::move(head), std::move(refs)};
}

} // namespace maka::git
