#include "store/client/store_remote.h"

#include "admission/operation_layer.h"
#include "git/refs/ref_name.h"
#include "platform/base/text.h"
#include "platform/fs/machine.h"
#include "store/client/open.h"
#include "store/client/push.h"
#include "store/client/read.h"
#include "store/model/names.h"

namespace maka::store {
namespace {

using admission::Purpose;
using admission::Ticket;
using git::ObjectId;
using transfer::Direction;

[[noreturn]] void unsupported(std::string_view what) {
    throw Error(Fault::unsupported, concat("a store does not take ", what), "only a plain repository does");
}

void expect_plain_request(const git::CustomService& custom_service) {
    if (custom_service) {
        unsupported("--upload-pack, --receive-pack or --exec");
    }
    if (!git::namespace_prefix().empty()) {
        unsupported("GIT_NAMESPACE");
    }
}

void expect_plain_push(const receive::PushOptions& options) {
    expect_plain_request(options.custom_service);
    if (options.signing == receive::Signing::yes) {
        unsupported("signed pushes");
    }
    if (!options.push_options.empty()) {
        unsupported("push options, which are for hooks");
    }
}

class StoreRemote final : public transfer::Remote {
public:
    StoreRemote(git::Config config, std::optional<git::HashAlgorithm> local_hash)
        : config_(std::move(config)), local_hash_(local_hash) {}

    transfer::HandOverReason reason_to_serve(const Ticket& ticket, git::Service service,
                                             const transfer::Reader& reader,
                                             const transfer::FetchOptions& options) override {
        expect_plain_request(options.custom_service);
        enter_for(ticket);
        read_refs(Direction::fetch);
        is_unlisted_ = true;
        if (service != git::Service::upload_pack) {
            return "only git makes archives";
        }
        if (reader.is_fetching) {
            expect_hash_for_fetch(reader.local);
        }
        if (const std::optional<git::Repository> replica =
                first_replica_here(store_.value(), states_.value())) {
            return reason_to_connect(*replica, reader, options);
        }
        // What is handed over later needs a replica on this host.
        const SnapshotRepository stand_in(states_->expect_refs());
        const transfer::HandOverReason reason =
            reason_to_hand_over_fetch(stand_in.repository(), reader.local, options);
        return reason && reader.local != nullptr ? reason
                                                 : reason_to_connect(stand_in.repository(), reader, options);
    }

    platform::Exit serve(Ticket ticket, git::Service service, const git::CustomService& /*custom_service*/,
                         const git::Config& /*config*/) override {
        enter(std::move(ticket).redeem_in_store(Purpose::read));
        return serve_from_replicas(store_.value(), states_.value(), service);
    }

    void list(Ticket ticket, Direction direction, const git::CustomService& custom_service) override {
        expect_plain_request(custom_service);
        const admission::StorePlace place = std::move(ticket).redeem_in_store(
            direction == Direction::fetch ? Purpose::read : Purpose::list_for_push);
        if (direction == Direction::push) {
            platform::follow_sharing_of(place.directory());
        }
        enter(place, direction);
        // Git asks for the list right after `connect`, for which the refs have just been read.
        if (!std::exchange(is_unlisted_, false) || direction == Direction::push) {
            read_refs(direction);
        }
    }

    [[nodiscard]] git::HashAlgorithm hash() const override { return hash_; }
    [[nodiscard]] const git::RefSnapshot& refs() const override { return refs_.value(); }

    void for_each_peeled(const git::RefVisitor& visit) const override {
        if (refs().head().id) {
            visit(refs().head().view());
        }
        refs().for_each(visit);
    }

    transfer::Fetched fetch(const Admit& admit, const git::Repository& local,
                            const std::vector<ObjectId>& wanted,
                            const transfer::FetchOptions& options) override {
        transfer::expect_same_hash(name_, hash(), local);
        const Admit admit_here = [&] {
            Ticket ticket = admit();
            enter_for(ticket);
            return ticket;
        };
        return fetch_from_replicas(store_.value(), states_.value(), admit_here, local, wanted, options);
    }

    std::shared_ptr<const git::Repository> lend_objects() override {
        if (!lender_ && !refs().empty()) {
            lender_ = objects_on_this_host(store_.value(), states_.value());
        }
        return lender_;
    }

    std::unique_ptr<receive::JudgedBatch> judge(std::vector<receive::AdmittedPush> batch) override {
        std::vector<receive::StagedPush*> pushes;
        for (receive::AdmittedPush& admitted : batch) {
            enter(std::move(admitted.ticket).redeem_in_store(Purpose::push));
            receive::StagedPush& push = admitted.push;
            push.run_step([&] {
                expect_plain_push(push.options());
                pushes.push_back(&push);
            });
        }
        return judge_for_clients(store_.value(), states_.value(), std::move(pushes));
    }

private:
    void enter(const admission::StorePlace& place, Direction direction = Direction::fetch) {
        if (place_ && place != *place_) {
            throw Error(Fault::repository_replaced, "the URL no longer leads where it did",
                        "run the command again");
        }
        if (!store_) {
            name_ = repository_name(place.repository());
            store_.emplace(open_store_for(place, name_,
                                          direction == Direction::push ? Goal::write : Goal::read, config_));
            place_ = place;
        }
    }

    void enter_for(const Ticket& ticket) {
        if (ticket.store() == nullptr) {
            throw Error(Fault::repository_replaced, "the URL no longer leads to a store",
                        "run the command again");
        }
        enter(*ticket.store());
    }

    void read_refs(Direction direction) {
        states_ = direction == Direction::fetch ? read_replica_states(store_.value(), name_, Goal::read)
                                                : read_states_for_push(store_.value(), name_);
        if (!store_->is_without_catalog()) {
            store_->memory().remember(store_->settings());
        }
        const admission::Grants grants = grants_of(states_->record.state);
        if (const auto refusal = direction == Direction::fetch
                                     ? check_granted(grants, admission::Action::read, "", name_)
                                     : check_anything_granted(grants, name_)) {
            throw Error(Fault::not_granted, refusal->message, refusal->hint);
        }
        refs_ = states_->expect_refs().snapshot();
        lender_.reset();
        hash_ = states_->record.state.hash;
        if (direction == Direction::push && local_hash_.value_or(hash_) != hash_ &&
            awaits_first_push(*store_, *states_)) {
            hash_ = local_hash_.value_or(hash_);
        }
    }

    // A clone that was made before the first push may have another hash than that push brought.
    void expect_hash_for_fetch(const git::Repository* local) const {
        if (local != nullptr && local->hash != hash_ && !refs().empty() && local->has_no_refs()) {
            throw Error(Fault::hash_mismatch,
                        concat(quote(name_), " names its objects by ", name_of(hash_),
                               ", but this repository, which has no refs yet, by ", name_of(local->hash)),
                        concat("clone it into a new directory: git clone ",
                               shell_word(concat("maka::", place_.value().directory(), "/", name_))));
        }
    }

    git::Config config_;
    std::optional<git::HashAlgorithm> local_hash_;
    std::optional<admission::StorePlace> place_;
    std::optional<Store> store_;
    std::string name_;
    std::optional<ReplicaStates> states_;
    std::optional<git::RefSnapshot> refs_;
    // Shared by the pushes of one listing, since it may be a copy from another host.
    std::shared_ptr<const git::Repository> lender_;
    // The hash that git is told. A repository that awaits its first push shows the pusher's.
    git::HashAlgorithm hash_ = git::HashAlgorithm::sha1;
    bool is_unlisted_ = false;
};

} // namespace

std::unique_ptr<transfer::Remote> open_store_remote(const git::Config& config, const git::Repository* local) {
    return std::make_unique<StoreRemote>(config,
                                         local != nullptr ? std::optional(local->hash) : std::nullopt);
}

} // namespace maka::store
