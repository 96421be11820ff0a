#include "helper/plain_remote.h"

namespace maka::helper {
namespace {

using admission::Ticket;

class PlainRemote final : public transfer::Remote {
public:
    transfer::Cause cause_for_serving(const Ticket& ticket, std::string_view service,
                                      const transfer::Reader& reader,
                                      const transfer::FetchOptions& options) override {
        return service == "upload-pack" ? cause_for_connecting(ticket.repository(), reader, options)
                                        : "only git makes archives";
    }

    platform::Exit serve(Ticket ticket, std::string_view service, std::string_view custom_service,
                         const git::Config& client_config) override {
        return transfer::serve(std::move(ticket), service, custom_service, client_config);
    }

    void list(Ticket ticket, transfer::Direction direction, std::string_view custom_service) override {
        listing_.emplace(list_refs(std::move(ticket), direction, custom_service));
    }

    [[nodiscard]] git::HashAlgorithm hash() const override { return listing_.value().remote.hash; }
    [[nodiscard]] const git::RefSnapshot& refs() const override { return listing_.value().refs; }

    void for_each_peeled(const git::RefVisitor& visit) const override {
        transfer::for_each_peeled(listing_.value(), visit);
    }

    transfer::Fetched fetch(const Admit& admit, const git::Repository& local,
                            const std::vector<git::ObjectId>& wanted,
                            const transfer::FetchOptions& options) override {
        return transfer::fetch(admit(), listing_.value(), local, wanted, options);
    }

    void push(Ticket ticket, transfer::Endpoint& local, transfer::PushPlan& plan,
              const transfer::PushOptions& options, admission::Backoff backoff) override {
        transfer::push(std::move(ticket), listing_.value(), local, plan, options, backoff);
    }

private:
    std::optional<transfer::Listing> listing_;
};

} // namespace

std::unique_ptr<transfer::Remote> open_plain_remote() {
    return std::make_unique<PlainRemote>();
}

} // namespace maka::helper
