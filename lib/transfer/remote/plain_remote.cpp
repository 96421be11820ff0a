#include "transfer/remote/plain_remote.h"

#include "transfer/fetch/ref_check.h"
#include "transfer/push/push.h"

namespace maka::transfer {
namespace {

using admission::Ticket;

class PlainRemote final : public Remote {
public:
    HandOverReason reason_to_serve(const Ticket& ticket, git::Service service, const Reader& reader,
                                   const FetchOptions& options) override {
        if (service != git::Service::upload_pack) {
            return "only git makes archives";
        }
        const git::Repository& remote = ticket.repository();
        HandOverReason reason = reason_to_connect(remote, reader, options);
        if (!reason) {
            return reason;
        }
        const git::RefSnapshot checked = check_refs(remote, reader.pruning);
        reader.expect_safe_to_list(checked.unreadable());
        const std::optional<Error> misread = what_git_would_misread(checked, reader.pruning);
        // The helper's own list is right where git's is not.
        if ((misread || checked.was_out_of_order()) &&
            (reader.local == nullptr || !needs_connection(remote, reader, options))) {
            return std::nullopt;
        }
        if (misread) {
            throw Error(*misread);
        }
        unreadable_ = checked.unreadable();
        return reason;
    }

    platform::Exit serve(Ticket ticket, git::Service service, const git::CustomService& custom_service,
                         const git::Config& client_config) override {
        const git::CustomService program =
            service_beside(unreadable_, ticket.repository(), Direction::fetch, custom_service);
        warn_about(unreadable_);
        return transfer::serve(std::move(ticket), service, program, client_config);
    }

    void list(Ticket ticket, Direction direction, const git::CustomService& custom_service) override {
        listing_.emplace(list_refs(std::move(ticket), direction, custom_service));
    }

    [[nodiscard]] git::HashAlgorithm hash() const override { return listing_.value().remote.hash; }
    [[nodiscard]] const git::RefSnapshot& refs() const override { return listing_.value().refs; }

    void for_each_peeled(const git::RefVisitor& visit) const override {
        transfer::for_each_peeled(listing_.value(), visit);
    }

    Fetched fetch(const Admit& admit, const git::Repository& local, const std::vector<git::ObjectId>& wanted,
                  const FetchOptions& options) override {
        const Listing& listing = listing_.value();
        if (!refs().unreadable().empty() && reason_to_hand_over_fetch(listing.remote, &local, options)) {
            expect_git_not_to_hang(refs().unreadable(), listing.remote);
        }
        try {
            return transfer::fetch(admit(), listing, local, wanted, options);
        } catch (const Error& error) {
            // Newer gits die when they look for tags in such a file.
            if (error.fault() == Fault::git_failed && refs().was_out_of_order()) {
                throw Error(error.fault(), error.what(), packed_refs_out_of_order().hint());
            }
            throw;
        }
    }

    std::shared_ptr<const git::Repository> lend_objects() override {
        return std::make_shared<git::Repository>(listing_.value().remote);
    }

    std::unique_ptr<receive::JudgedBatch> judge(std::vector<receive::AdmittedPush> batch) override {
        return judge_pushes(std::move(batch), listing_.value());
    }

private:
    std::optional<Listing> listing_;
    // What `reason_to_serve` found.
    git::UnreadableRefs unreadable_;
};

} // namespace

std::unique_ptr<Remote> open_plain_remote() {
    return std::make_unique<PlainRemote>();
}

} // namespace maka::transfer
