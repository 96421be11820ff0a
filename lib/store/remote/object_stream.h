// Sends an `ObjectSet` over a wire, as the files that a repository would keep it in: loose objects and packs.
// So nothing is compressed again on the way.
#pragma once

#include "platform/fs/path_lock.h"
#include "store/objects/object_set.h"
#include "store/objects/snapshot_repository.h"
#include "wire/frames.h"

namespace maka::store {

// Either recipient hashes every object that it is sent. A host does so with git, and makes its own index; a
// client takes the node's index, and checks it as it would on a local disk.
enum class Recipient { host, client };

// This and `ReceivedObjects` keep their files in a scratch repository below `parent`, or in the system's
// temporary directory if there is none.
class ObjectSender {
public:
    ObjectSender(const ObjectSet& object_set, git::HashAlgorithm hash, Recipient recipient,
                 const std::optional<std::string>& parent);

    void send(wire::Wire& wire) const;

private:
    SnapshotRepository scratch_;
    git::IncomingObjects files_;
    Recipient recipient_;
};

class ReceivedObjects final : public ObjectSet {
public:
    ReceivedObjects(git::HashAlgorithm hash, Recipient recipient, const std::optional<std::string>& parent);

    void receive(wire::Wire& wire);
    // Takes an object stream off the wire, and keeps nothing.
    static void skip(wire::Wire& wire);

    void copy_into(git::IncomingObjects& incoming, std::size_t unpack_limit) const override;
    [[nodiscard]] std::size_t count() const override;

private:
    SnapshotRepository scratch_;
    // Tells `git maka gc` that the scratch repository is in use, and no leftover.
    platform::PathLock in_use_;
    Recipient recipient_;
    std::vector<git::ObjectId> loose_;
    std::vector<std::string> pack_stems_;
};

} // namespace maka::store
