#include "admission/store_probe.h"

#include "admission/repository_layer.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

namespace maka::admission {

std::optional<Probe> find_store(const std::string& path) {
    constexpr int deepest_search = 32;
    const std::string whole = platform::join(".", platform::without_trailing_slashes(path));
    std::string_view directory = whole;
    for (int depth = 0; depth < deepest_search; ++depth) {
        Probe probe;
        if (!platform::get_status(platform::join(directory, store_descriptor_name), probe.status) &&
            !platform::get_status(std::string(directory), probe.status) &&
            !platform::get_real_path(std::string(directory), probe.path)) {
            const std::size_t start = whole.find_first_not_of('/', directory.size());
            probe.name_in_store = start == std::string::npos ? "" : whole.substr(start);
            return probe;
        }
        // Above `/`, `.` or `..`, the text of the path no longer says which directory holds which.
        const std::string_view last = platform::file_name_of(directory);
        if (directory == "/" || directory == "." || last == "..") {
            break;
        }
        directory = platform::parent_of(directory);
    }
    return std::nullopt;
}

bool check_store(const Probe& probe, const Operation& operation, const Policy& policy, Findings& findings) {
    std::optional<Refusal> unnamed;
    if (probe.name_in_store.value().empty() && operation.extent == Extent::repository) {
        unnamed = {Layer::repository, Reason::not_a_repository,
                   concat(quote(probe.path), " is a store, not one of its repositories"),
                   "add the repository's name to the URL; to see them: git maka list " +
                       shell_word(probe.path)};
    }
    return findings.note(Layer::repository, "store", std::move(unnamed)) &&
           (!probe.exists || findings.note(Layer::repository, "owner", check_store_owner(probe, policy)));
}

} // namespace maka::admission
