#include "store/remote/object_stream.h"

#include "git/packs/pack_verifier.h"
#include "platform/base/path.h"
#include "store/model/json.h"
#include "store/objects/git_packing.h"

namespace maka::store {
namespace {

constexpr const char* files_field = "files";

RefTable no_refs(git::HashAlgorithm hash) {
    return {hash, "refs/heads/main"};
}

std::vector<std::string> receive_names(wire::Wire& wire) {
    return wire.receive().at(files_field);
}

} // namespace

ObjectSender::ObjectSender(const ObjectSet& object_set, git::HashAlgorithm hash, Recipient recipient,
                           const std::optional<std::string>& parent)
    : scratch_(no_refs(hash), parent), files_(scratch_.repository()), recipient_(recipient) {
    // Before 2.44, git sees that a fetch has brought a tag's target only if that came in a pack.
    object_set.copy_into(files_, recipient == Recipient::client ? 0 : replica_unpack_limit);
    object_set.bytes_copied = files_.size();
}

void ObjectSender::send(wire::Wire& wire) const {
    std::vector<std::string> names;
    std::vector<std::string> paths;
    files_.for_each_file([&](const std::string& path, std::string_view name) {
        if (recipient_ == Recipient::client || !name.ends_with(".idx")) {
            names.emplace_back(name);
            paths.push_back(path);
        }
    });
    wire.send({{files_field, names}});
    for (const std::string& path : paths) {
        wire.send_file(platform::File::require(path, platform::File::Mode::read));
    }
}

ReceivedObjects::ReceivedObjects(git::HashAlgorithm hash, Recipient recipient,
                                 const std::optional<std::string>& parent)
    : scratch_(no_refs(hash), parent), in_use_(scratch_.repository().layout.git_dir), recipient_(recipient) {
    in_use_.try_take();
}

void ReceivedObjects::receive(wire::Wire& wire) {
    const git::Repository& scratch = scratch_.repository();
    const std::string& objects = scratch.layout.object_dir;
    // No name from the wire becomes a path: it only says what kind of file follows.
    for (std::string& name : receive_names(wire)) {
        std::string path;
        if (name.ends_with(".pack")) {
            path = pack_stems_.emplace_back(concat(objects, "/pack/pack-", pack_stems_.size())) + ".pack";
        } else if (name.ends_with(".idx") && recipient_ == Recipient::client && !pack_stems_.empty()) {
            path = pack_stems_.back() + ".idx";
        } else if (const auto id = git::ObjectId::parse((std::erase(name, '/'), name), scratch.hash)) {
            path = git::loose_path(objects, loose_.emplace_back(*id));
            platform::make_directory(std::string(platform::parent_of(path)));
        } else {
            throw Error(Fault::bad_request, concat(quote(name), " names no object or pack"));
        }
        platform::File file = platform::File::require(path, platform::File::Mode::create_new);
        wire.receive_file(file);
        file.close();
    }
}

void ReceivedObjects::skip(wire::Wire& wire) {
    for (std::size_t count = receive_names(wire).size(); count > 0; --count) {
        wire.skip_file();
    }
}

void ReceivedObjects::copy_into(git::IncomingObjects& incoming, std::size_t /*unpack_limit*/) const {
    const git::Repository& scratch = scratch_.repository();
    for (const git::ObjectId& id : loose_) {
        incoming.add_loose(id, git::LooseObject::open(scratch.layout.object_dir, id).value());
    }
    for (const std::string& stem : pack_stems_) {
        if (recipient_ == Recipient::host) {
            index_pack(scratch, stem);
        }
        const std::unique_ptr<git::Pack> pack = git::Pack::open(stem, scratch.hash);
        if (!pack) {
            throw Error(Fault::bad_request, "a pack came without its index");
        }
        if (recipient_ == Recipient::host) {
            pack->verifier().mark_all_sound();
        }
        incoming.add_whole_pack(*pack, git::Sharing::copy);
    }
}

std::size_t ReceivedObjects::count() const {
    std::size_t sum = loose_.size();
    for (const std::string& stem : pack_stems_) {
        // The count comes from the pack's header, since a host has no index yet.
        const auto pack = platform::MappedFile::open(stem + ".pack");
        const bool has_header = pack && pack->bytes().size() >= git::pack_header_size;
        sum += has_header ? git::number_at<std::uint32_t>(pack->bytes(), 2) : 0;
    }
    return sum;
}

} // namespace maka::store
