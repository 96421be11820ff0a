// A node that is a directory on this machine. Each call first reads its stamp, so that a directory which is
// unmounted, emptied or another's is down, and is never taken for an empty node.
#pragma once

#include "git/repo/service.h"
#include "store/model/node_admin.h"
#include "store/replica/replica_files.h"

namespace maka::store {

class LocalNode final : public Node, public NodeAdmin {
public:
    LocalNode(std::string store, catalog::NodeEntry entry, platform::Duration longest_lock_wait)
        : store_(std::move(store)), entry_(std::move(entry)), longest_lock_wait_(longest_lock_wait) {}

    [[nodiscard]] ReplicaFiles files(const std::string& name) const;

    [[nodiscard]] bool is_on_this_host() const override { return true; }
    NodeAdmin& admin() override { return *this; }
    std::vector<std::string> repositories() override;
    ReplicaView inspect(const std::string& name, Detail detail) override;
    std::optional<std::string> check_objects(const std::string& name) override;
    std::shared_ptr<const ObjectSet> collect(const std::string& name, const ObjectRequest& request) override;
    std::optional<git::Repository> open_here(const std::string& name) override;
    void serve(const std::string& name, const RefTable& refs, git::Service service,
               ReadClient& client) override;
    Receipt receive(const std::string& name, const Destination& destination,
                    const ObjectSet& objects) override;
    Reply prepare(const std::string& name, const Proposal& proposal) override;
    std::optional<State> apply(const std::string& name, const std::string& transaction) override;
    Reply restore(const std::string& name, const RestoreRequest& request) override;
    Reply fence(const std::string& name, const Token& token) override;

    NodeFacts describe() override;
    void write_stamp(const Stamp& stamp) override;
    void post_notice(const CatalogNotice& notice) override;
    std::vector<std::string> tidy(const std::string& name) override;
    std::vector<JournalEntry> journal(const std::string& name, std::size_t most) override;
    void extend_journal(const std::string& name, const Destination& copy,
                        const std::vector<JournalEntry>& entries) override;
    std::vector<git::ObjectId> find_complete(const std::string& name, const Destination& copy,
                                             const std::vector<git::ObjectId>& ids,
                                             const RefTable& trusted) override;
    void abandon(const std::string& name, const Destination& copy) override;
    Compacted compact(const std::string& name, const Compaction& how) override;
    void lend(const std::string& lender, const std::string& name, const Destination& copy) override;
    Reply discard(const std::string& name, const Token& token, const Token& newest) override;

private:
    [[nodiscard]] std::string stamp_path() const;
    [[nodiscard]] std::optional<Stamp> read_stamp() const;

    std::string store_;
    catalog::NodeEntry entry_;
    platform::Duration longest_lock_wait_;
};

// Throws `node_down` unless `stamp` is that of this node of this store.
void expect_stamp(const std::optional<Stamp>& stamp, const std::string& store,
                  const catalog::NodeEntry& entry);

} // namespace maka::store
