#include "helper/requests.h"

#include "git/refs/ref_name.h"
#include "platform/base/error.h"
#include "platform/base/text.h"

#include <set>

namespace maka::helper {
namespace {

[[noreturn]] void malformed(std::string_view subject, std::string_view problem) {
    throw Error(Fault::bad_request, concat(quote(subject), " ", problem));
}

git::ObjectId parse_id(std::string_view text, git::HashAlgorithm hash) {
    const auto id = git::ObjectId::parse(text, hash);
    if (!id) {
        malformed(text, concat("is not a ", name_of(hash), " object id"));
    }
    return *id;
}

} // namespace

std::vector<git::ObjectId> parse_fetches(const std::vector<std::string>& lines, git::HashAlgorithm hash,
                                         const git::UnreadableRefs& unreadable) {
    std::vector<git::ObjectId> wanted;
    for (std::string_view line : lines) {
        wanted.push_back(parse_id(take_until(line, ' '), hash));
        if (!git::is_valid_ref_name(line)) {
            malformed(line, "is not a valid ref name");
        }
        if (const git::UnreadableRef* ref =
                wanted.back().is_zero() ? find_unreadable(unreadable, line) : nullptr) {
            throw Error(ref->error);
        }
    }
    return wanted;
}

std::vector<PushRequest> parse_pushes(const std::vector<std::string>& lines, const Options& options,
                                      git::HashAlgorithm hash) {
    std::vector<PushRequest> requests;
    std::set<std::string_view> refs;
    for (std::string_view line : lines) {
        const bool force = take_prefix(line, "+") || options.is_on("force");
        // A revision may hold colons; a ref's name cannot.
        const std::size_t colon = line.rfind(':');
        if (colon == std::string_view::npos) {
            malformed(line, "is not of the form <source>:<ref>");
        }
        const std::string_view ref = line.substr(colon + 1);
        if (!git::is_valid_ref_name(ref)) {
            malformed(ref, "is not a valid ref name");
        }
        if (!refs.insert(ref).second) {
            malformed(ref, "is pushed twice in one batch");
        }
        PushRequest request{std::string(line.substr(0, colon)), std::string(ref), force};
        if (const auto lease = options.leases().find(request.ref); lease != options.leases().end()) {
            request.lease.emplace(git::unless_zero(parse_id(lease->second, hash)));
        }
        requests.push_back(std::move(request));
    }
    return requests;
}

} // namespace maka::helper
