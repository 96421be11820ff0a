#include "transfer/fetch/fetch.h"

#include "platform/base/error.h"
#include "platform/base/text.h"
#include "transfer/fetch/hand_over.h"
#include "transfer/objects/object_copy.h"

namespace maka::transfer {
namespace {

// Adds the annotated tags of listed objects, as `upload-pack` does. True if any tag at all names a listed
// object.
bool add_followed_tags(const Listing& listing, git::ObjectDatabase& source, ObjectList& list) {
    git::IdMap<std::vector<git::ObjectId>> tags_by_target;
    for_each_peeled(listing, [&](const git::RefView& ref) {
        if (ref.name.starts_with("refs/tags/")) {
            tags_by_target[ref.peeled.value_or(ref.id)].push_back(ref.id);
        }
    });
    bool names_any = false;
    git::IdSet unlisted;
    for (const ListedObject& object : list) {
        const auto found = tags_by_target.find(object.id);
        if (found == tags_by_target.end()) {
            continue;
        }
        names_any = true;
        for (git::ObjectId id : found->second) {
            while (id != object.id && unlisted.insert(id).second) {
                const git::Tag tag = git::parse_tag(id, source.read(id));
                source.expect_type(tag.target, tag.type);
                id = tag.target;
            }
        }
    }
    for (std::size_t index = 0; !unlisted.empty() && index < list.size(); ++index) {
        unlisted.erase(list[index].id);
    }
    for (const git::ObjectId& id : unlisted) {
        list.push_back({id});
    }
    return names_any;
}

// Through a hard link, a `chown` or `chmod` of the clone would reach the remote's packs.
git::Sharing sharing_between(const git::Repository& remote, const git::Repository& local) {
    const auto is_replica = [](const git::Repository& repository) {
        return repository.config.boolean("maka.replica") == true;
    };
    return local.config.boolean("maka.hardLinks") == true && !is_replica(remote) && !is_replica(local)
               ? git::Sharing::hard_link
               : git::Sharing::reflink;
}

Fetched fetch_directly(const git::Repository& remote, const Listing& listing, const git::Repository& local,
                       const std::vector<git::ObjectId>& wanted, const FetchOptions& options) {
    git::OpenRepository source(remote);
    git::OpenRepository destination(local);
    Haves haves(destination, {});
    ObjectList list = list_missing_objects(source, haves, wanted);

    CopyOptions copy{unpack_limit(local.config, "fetch.unpackLimit"), sharing_between(remote, local)};
    // Before 2.44, git sees that it now has a tag's target only if that came in a pack.
    if (options.follow_tags && !list.empty() && add_followed_tags(listing, source.objects, list)) {
        copy.unpack_limit = 0;
    }
    // Git spares itself the walk from those tips that it finds in the locked pack.
    if (options.cloning) {
        copy.unpack_limit = 0;
        copy.in_last_pack = wanted;
    }

    Fetched fetched{.is_connected = true};
    git::IncomingObjects& incoming = fetched.guard.emplace(local);
    Progress progress(options.progress, Direction::fetch, list.size());
    copy_objects(source.objects, list, copy, incoming, progress);
    platform::SyncBatch syncs;
    incoming.reuse_open_packs(destination.objects.open_packs());
    incoming.install(syncs);
    progress.finish(incoming.size());
    if (incoming.keeps_a_pack()) {
        fetched.pack_lock = incoming.release_last_keep();
    }
    return fetched;
}

} // namespace

HandOverReason reason_to_hand_over_fetch(const git::Repository& remote, const git::Repository* local,
                                         const FetchOptions& options) {
    if (!options.custom_service.empty()) {
        return "the user chose the upload-pack program";
    }
    if (!options.git_arguments.empty()) {
        return concat("the fetch has ", options.git_arguments.front());
    }
    return reason_to_hand_over_transfer(remote, local, Direction::fetch);
}

Fetched fetch(admission::Ticket ticket, const Listing& listing, const git::Repository& local,
              const std::vector<git::ObjectId>& wanted, const FetchOptions& options) {
    const git::Repository remote = std::move(ticket).redeem(admission::Purpose::read);
    expect_same_repository(listing, remote);
    expect_same_hash(remote, local);
    HandOverReason reason = reason_to_hand_over_fetch(remote, &local, options);
    if (!reason) {
        try {
            return fetch_directly(remote, listing, local, wanted, options);
        } catch (const Error& error) {
            if (error.fault() != Fault::unknown_format) {
                throw;
            }
            reason = error.what();
        }
    }
    log_route(Route::handed_over, *reason);
    return run_fetch_pack(remote, local, wanted, options);
}

} // namespace maka::transfer
