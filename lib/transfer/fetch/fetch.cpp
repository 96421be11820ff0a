#include "transfer/fetch/fetch.h"

#include "git/repo/settings.h"
#include "platform/base/error.h"
#include "platform/base/text.h"
#include "transfer/fetch/hand_over.h"
#include "transfer/objects/object_copy.h"
#include "transfer/objects/tag_index.h"

namespace maka::transfer {
namespace {

// Adds the annotated tags of listed objects, as `upload-pack` does. True if any tag at all names a listed
// object.
bool add_followed_tags(const Listing& listing, git::ObjectDatabase& source, ObjectList& list) {
    TagIndex tags;
    for_each_peeled(listing, [&](const git::RefView& ref) { tags.add(ref); });
    const TagIndex::TagReader read_checked = [&](const git::ObjectId& id) {
        const git::Tag tag = git::parse_tag(id, source.read(id));
        source.expect_type(tag.target, tag.type);
        return tag.target;
    };
    bool names_any = false;
    git::IdSet unlisted;
    for (const ListedObject& object : list) {
        if (tags.leads_to(object.id)) {
            names_any = true;
            tags.add_tag_objects(object.id, read_checked, unlisted);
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
        return setting::replica.read(repository.config);
    };
    return setting::hard_links.read(local.config) && !is_replica(remote) && !is_replica(local)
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

    FetchInProcess fetch(local);
    fetch.take_in(list.size(), options.progress_sink(),
                  [&](git::IncomingObjects& incoming, Progress& progress) {
                      copy_objects(source.objects, list, copy, incoming, progress);
                      incoming.reuse_open_packs(destination.objects.open_packs());
                  });
    return std::move(fetch).finish();
}

} // namespace

void FetchInProcess::take_in(std::size_t count, log::MessageSink* progress_sink, const Copier& copy) {
    Progress progress(progress_sink, Direction::fetch, count);
    copy(incoming_, progress);
    platform::SyncBatch syncs;
    incoming_.install(syncs);
    progress.finish(incoming_.size());
}

Fetched FetchInProcess::finish() && {
    std::optional<std::string> pack_lock =
        incoming_.keeps_a_pack() ? std::optional(incoming_.release_last_keep()) : std::nullopt;
    return {.pack_lock = std::move(pack_lock), .is_connected = true, .guard = std::move(incoming_)};
}

HandOverReason reason_to_hand_over_fetch(const git::Repository& remote, const git::Repository* local,
                                         const FetchOptions& options) {
    if (options.custom_service) {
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
