#include "store/objects/object_set.h"

#include "git/packs/pack_verifier.h"
#include "platform/base/error.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/temporary_directory.h"
#include "store/objects/bare_repository.h"
#include "store/objects/git_packing.h"
#include "transfer/objects/object_copy.h"
#include "transfer/objects/object_walk.h"
#include "transfer/route/route.h"

#include <algorithm>

namespace maka::store {
namespace {

using git::ObjectId;
using git::OpenRepository;

class ListedObjects final : public ObjectSet {
public:
    ListedObjects(OpenRepository& source, transfer::ObjectList list)
        : source_(source.repository), list_(std::move(list)) {
        verify_ahead(source.objects, list_, replica_unpack_limit);
        packs_ = source.objects.open_packs();
    }

    void copy_into(git::IncomingObjects& incoming, std::size_t unpack_limit) const override {
        git::ObjectDatabase objects(source_, packs_);
        transfer::Progress unseen;
        copy_objects(objects, list_, {unpack_limit}, incoming, unseen);
    }

    [[nodiscard]] std::size_t count() const override { return list_.size(); }

private:
    git::Repository source_;
    transfer::ObjectList list_;
    // Shared by all copies, so that each object is hashed once.
    std::vector<std::shared_ptr<const git::Pack>> packs_;
};

// For sources that only git can read. It packs and checks the objects once; each replica gets a copy.
class PackedObjects final : public ObjectSet {
public:
    PackedObjects(const git::Repository& source, const ObjectRequest& request)
        : stem_(platform::join(directory_.path(), "outgoing")), hash_(source.hash) {
        pack_with_git(source, request, stem_ + ".pack");
        index_pack(source, stem_);
    }

    void copy_into(git::IncomingObjects& incoming, std::size_t /*unpack_limit*/) const override {
        if (const auto pack = git::Pack::open(stem_, hash_); pack && pack->ids().count() > 0) {
            pack->verifier().mark_all_sound(); // By `index_pack`.
            incoming.add_whole_pack(*pack, git::Sharing::copy);
        }
    }

    [[nodiscard]] std::size_t count() const override { return git::Pack::open(stem_, hash_)->ids().count(); }

private:
    platform::TemporaryDirectory directory_;
    std::string stem_;
    git::HashAlgorithm hash_;
};

// A rival first push may give a replica another hash at any time. Its config changes first, and then its
// objects are set aside. So the files that were staged before this check go with them, and are never
// installed.
void expect_hash_unchanged(const git::Repository& replica) {
    using git::HashAlgorithm;
    const HashAlgorithm other =
        replica.hash == HashAlgorithm::sha1 ? HashAlgorithm::sha256 : HashAlgorithm::sha1;
    if (platform::read_file(platform::join(replica.layout.git_dir, "config")) == replica_config_for(other)) {
        throw Error(Fault::hash_mismatch,
                    concat(quote(replica.layout.git_dir), " now names its objects by ", name_of(other)));
    }
}

std::shared_ptr<const ObjectSet> list_objects(OpenRepository& source, const git::Repository* holder,
                                              const ObjectRequest& request) {
    std::optional<OpenRepository> opened;
    transfer::Haves haves = haves_of(holder != nullptr ? opened.emplace(*holder) : source, request);
    auto list =
        holder == nullptr && request.also_held.empty() ? walk_short_lines(source, request) : std::nullopt;
    if (!list) {
        list = request.only_if_small
                   ? walk_objects(source, haves, request.wanted, transfer::longest_walk_in_process)
                   : list_missing_objects(source, haves, request.wanted);
    }
    if (!list) {
        return nullptr;
    }
    // Better to learn it now than from each replica: git can fetch what a partial clone lacks.
    source.objects.find_new_packs();
    const bool may_lack_some = source.repository.is_incomplete();
    for (const transfer::ListedObject& object : *list) {
        if (may_lack_some && !source.objects.type_of(object.id)) {
            source.objects.missing(object.id);
        }
    }
    return std::make_shared<ListedObjects>(source, std::move(*list));
}

} // namespace

transfer::Haves haves_of(OpenRepository& holder, const ObjectRequest& request) {
    const std::optional<Target> head = request.held.find(request.held.head());
    return {holder, head ? std::vector{head->id} : std::vector<ObjectId>(),
            [&request] { return held_tips(request); }};
}

std::optional<transfer::ObjectList> walk_short_lines(OpenRepository& holder, const ObjectRequest& request) {
    constexpr std::size_t most_commits = 64;
    if (request.wanted.size() > most_commits) {
        return std::nullopt;
    }
    const std::vector<ObjectId> tips = request.held.tips();
    std::vector<ObjectId> bases;
    std::size_t commits = 0;
    for (ObjectId id : request.wanted) {
        while (!std::ranges::binary_search(tips, id)) {
            const git::Commit* commit = ++commits <= most_commits ? holder.history.find_stored(id) : nullptr;
            if (commit == nullptr || commit->parents.size() != 1) {
                return std::nullopt;
            }
            id = commit->parents.front();
        }
        bases.push_back(id);
    }
    transfer::Haves haves(holder, bases, [&bases] { return bases; });
    return walk_objects(holder, haves, request.wanted, transfer::longest_walk_in_process);
}

void install_objects(const ObjectSet& object_set, const git::Repository& destination,
                     const std::function<void()>& before_install) {
    git::IncomingObjects incoming(destination);
    object_set.copy_into(incoming, replica_unpack_limit);
    object_set.bytes_copied = incoming.size();
    expect_hash_unchanged(destination);
    before_install();
    platform::SyncBatch syncs;
    incoming.install(syncs);
}

std::shared_ptr<const ObjectSet> collect_objects(OpenRepository& source, const git::Repository* holder,
                                                 const ObjectRequest& request) {
    if (!transfer::reason_to_hand_over_reading(source.repository, transfer::Direction::push)) {
        try {
            return list_objects(source, holder, request);
        } catch (const Error& error) {
            if (!transfer::is_a_matter_for_git(source.repository, error)) {
                throw;
            }
        }
    }
    return std::make_shared<PackedObjects>(source.repository, request);
}

std::shared_ptr<const ObjectSet> collect_readable(OpenRepository& source, const std::vector<ObjectId>& ids) {
    if (source.repository.hash != git::HashAlgorithm::sha1) {
        throw Error(Fault::unsupported, "only SHA-1 objects can be picked out of a damaged replica");
    }
    transfer::ObjectList list;
    for (const ObjectId& id : git::IdSet(ids.begin(), ids.end())) {
        try {
            if (source.objects.find(id)) {
                list.push_back({id});
            }
        } catch (const Error& error) {
            log::debug("unreadable", {{"cause", error.what()}});
        }
    }
    return std::make_shared<ListedObjects>(source, std::move(list));
}

} // namespace maka::store
