// ObjectSet that crosses a wire, as the files that a repository would keep it in: loose objects and packs. So
// nothing is compressed again on the way.
#pragma once

#include "platform/fs/path_lock.h"
#include "store/objects/object_set.h"
#include "store/objects/snapshot_repository.h"
#include "wire/frames.h"

namespace maka::store {

// Both hash every object that they are sent. A host does so with git, and makes its own index; a client takes
// the node's index, and checks it as it would on a local disk.
enum class Recipient { host, client };

class ObjectSender {
public:
    // Both kinds lie in `parent`, or else in the system's temporary directory.
    ObjectSender(const ObjectSet& object_set, git::HashAlgorithm hash, Recipient recipient,
                 const std::string& parent);

    void send(wire::Wire& wire) const;

private:
    SnapshotRepository scratch_;
    git::IncomingObjects files_;
    Recipient recipient_;
};

class ReceivedObjects final : public ObjectSet {
public:
    ReceivedObjects(git::HashAlgorithm hash, Recipient recipient, const std::string& parent);

    void receive(wire::Wire& wire);
    // Takes one off the wire, and keeps nothing.
    static void skip(wire::Wire& wire);

    void copy_into(git::IncomingObjects& incoming, std::size_t unpack_limit) const override;
    [[nodiscard]] std::size_t count() const override;

private:
    SnapshotRepository scratch_;
    // Tells `gc` that this is no leftover.
    platform::PathLock in_use_;
    Recipient recipient_;
    std::vector<git::ObjectId> loose_;
    std::vector<std::string> pack_stems_;
};

} // namespace maka::store
