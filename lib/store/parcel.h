// Cargo that crosses a wire, as the files that a repository would keep it in: loose objects and packs. So
// nothing is compressed again on the way.
#pragma once

#include "catalog/wire.h"
#include "platform/path_lock.h"
#include "store/cargo.h"
#include "store/snapshot_repository.h"

namespace maka::store {

// Both hash every object that they are sent. A host does so with git, and makes its own index; a client takes
// the node's index, and checks it as it would on a local disk.
enum class Recipient { host, client };

class OutgoingParcel {
public:
    // Both kinds lie in `parent`, or else in the system's temporary directory.
    OutgoingParcel(const Cargo& cargo, git::HashAlgorithm hash, Recipient recipient,
                   const std::string& parent);

    void send(catalog::Wire& wire) const;

private:
    SnapshotRepository scratch_;
    git::IncomingObjects files_;
    Recipient recipient_;
};

class IncomingParcel final : public Cargo {
public:
    IncomingParcel(git::HashAlgorithm hash, Recipient recipient, const std::string& parent);

    void receive(catalog::Wire& wire);
    // Takes one off the wire, and keeps nothing.
    static void skip(catalog::Wire& wire);

    void unload(git::IncomingObjects& incoming, std::size_t unpack_limit) const override;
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
