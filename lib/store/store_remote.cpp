#include "store/store_remote.h"

#include "admission/operation_layer.h"
#include "git/ref_name.h"
#include "platform/log.h"
#include "platform/machine.h"
#include "platform/text.h"
#include "store/cargo.h"
#include "store/directory.h"
#include "store/names.h"
#include "store/push.h"
#include "store/snapshot_repository.h"
#include "transfer/holdings.h"
#include "transfer/progress.h"

namespace maka::store {
namespace {

using admission::Purpose;
using admission::Ticket;
using git::ObjectId;
using transfer::Direction;

[[noreturn]] void unsupported(std::string_view what) {
    throw Error(Fault::unsupported, concat("a store does not take ", what), "only a plain repository does");
}

void expect_plain_request(std::string_view custom_service) {
    if (!custom_service.empty()) {
        unsupported("--upload-pack, --receive-pack or --exec");
    }
    if (!git::namespace_prefix().empty()) {
        unsupported("GIT_NAMESPACE");
    }
}

std::vector<Update> updates_for(const std::vector<transfer::RefUpdate>& pending, transfer::Endpoint& local) {
    std::vector<ObjectId> ids;
    for (const transfer::RefUpdate& update : pending) {
        if (update.to) {
            ids.push_back(*update.to);
        }
    }
    const std::vector<Tip> tips = describe_tips(local, ids);
    auto tip = tips.begin();
    std::vector<Update> updates;
    for (const transfer::RefUpdate& update : pending) {
        Update& added = updates.emplace_back(Update{update.name, update.from, std::nullopt, update.action});
        if (update.to) {
            added.to = tip->target;
            added.names_commit = (tip++)->is_commit;
        }
    }
    return updates;
}

void settle(transfer::PushPlan& plan, const std::vector<transfer::RefUpdate>& pending,
            const Judgement& judgement) {
    for (const transfer::RefUpdate& update : pending) {
        const auto rejected = judgement.rejected.find(update.name);
        if (rejected == judgement.rejected.end()) {
            continue;
        }
        const auto& [message, refusal] = rejected->second;
        if (refusal) {
            plan.refuse(update.name, *refusal);
        } else {
            plan.settle(update.name, {false, std::string(message.empty() ? update.lost_race() : message)});
        }
    }
    for (const Change& change : judgement.accepted) {
        plan.settle(change.name, {true});
    }
}

void take_in(const Cargo& cargo, git::IncomingObjects& incoming, bool shows_progress) {
    transfer::Progress progress(shows_progress, Direction::fetch, cargo.count());
    cargo.unload(incoming, 0);
    platform::SyncBatch syncs;
    incoming.install(syncs);
    progress.finish(incoming.size());
}

// The annotated tags that `local` lacks, of objects that it has.
std::vector<ObjectId> tags_to_follow(const git::RefSnapshot& refs, const git::Repository& local) {
    git::ObjectDatabase objects(local);
    std::vector<ObjectId> tags;
    refs.for_each([&](const git::RefView& ref) {
        if (ref.peeled && ref.name.starts_with("refs/tags/") && objects.seems_to_have(*ref.peeled) &&
            !objects.seems_to_have(ref.id)) {
            tags.push_back(ref.id);
        }
    });
    return tags;
}

class StoreRemote final : public transfer::Remote {
public:
    explicit StoreRemote(git::Config config) : config_(std::move(config)) {}

    transfer::Cause cause_for_serving(const Ticket& ticket, std::string_view service,
                                      const transfer::Reader& reader,
                                      const transfer::FetchOptions& options) override {
        expect_plain_request(options.custom_service);
        if (ticket.store() == nullptr) {
            throw Error(Fault::repository_replaced, "the URL no longer leads to a store",
                        "run the command again");
        }
        enter(*ticket.store());
        read_refs(Direction::fetch);
        is_unlisted_ = true;
        if (service != "upload-pack") {
            return "only git makes archives";
        }
        if (const std::optional<git::Repository> replica = first_source().replica) {
            return cause_for_connecting(*replica, reader, options);
        }
        // What is handed over later needs a replica on this host.
        const SnapshotRepository stand_in(found_->expect_refs());
        const transfer::Cause cause = cause_for_fetch(stand_in.repository(), reader.local, options);
        return cause && reader.local != nullptr
                   ? cause
                   : cause_for_connecting(stand_in.repository(), reader, options);
    }

    platform::Exit serve(Ticket ticket, std::string_view service, std::string_view /*custom_service*/,
                         const git::Config& config) override {
        enter(std::move(ticket).redeem_in_store(Purpose::read));
        return {first_source().node->upkeep().serve(name_, found_->expect_refs(), std::string(service),
                                                    config.integer("protocol.version").value_or(2))};
    }

    void list(Ticket ticket, Direction direction, std::string_view custom_service) override {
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

    [[nodiscard]] git::HashAlgorithm hash() const override { return found_.value().record.state.hash; }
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
        NodeNames sources;
        for (const Replica& replica : found_.value().replicas) {
            if (replica.is_usable() || replica.condition == Condition::ahead) {
                sources.push_back(replica.node);
            }
        }
        // The others were slow, or on other hosts and not asked. Whatever objects they give are checked.
        for (const std::string& member : found_->record.state.members) {
            if (std::ranges::count(sources, member) == 0 && !found_->record.damaged.contains(member)) {
                sources.push_back(member);
            }
        }
        std::optional<Error> first_failure;
        for (std::size_t index = 0;; ++index) {
            Ticket ticket = admit();
            try {
                return fetch_from(sources.at(index), std::move(ticket), local, wanted, options);
            } catch (const Error& error) {
                if (error.fault() == Fault::disk_full) {
                    throw;
                }
                // The last source is the least likely one, so its failure says least.
                first_failure = first_failure.value_or(error);
                if (index + 1 == sources.size()) {
                    throw Error(*first_failure);
                }
                log::warning(
                    concat("node ", quote(sources[index]), " failed, so another is tried: ", error.what()));
            }
        }
    }

    void push(Ticket ticket, transfer::Endpoint& local, transfer::PushPlan& plan,
              const transfer::PushOptions& options, admission::Backoff /*backoff*/) override {
        const std::vector<transfer::RefUpdate> pending = plan.pending();
        expect_covered(ticket, pending);
        enter(std::move(ticket).redeem_in_store(Purpose::push));
        if (options.signing == transfer::Signing::yes) {
            unsupported("signed pushes");
        }
        if (!options.push_options.empty()) {
            unsupported("push options, which are for hooks");
        }
        const std::vector<Update> updates = updates_for(pending, local);
        if (options.dry_run) {
            return settle(plan, pending, judge_push(found_.value(), updates, plan.is_atomic()));
        }
        try {
            carry_out(updates, local, plan, options);
            remember_nodes(place_.value().directory(), store_.value().settings());
        } catch (const Error& error) {
            log::failure(error);
            for (const transfer::RefUpdate& update : pending) {
                plan.settle(update.name, {false, std::string(name_of(error.fault()))});
            }
        }
    }

private:
    void enter(const admission::StorePlace& place, Direction direction = Direction::fetch) {
        if (place_ && place != *place_) {
            throw Error(Fault::repository_replaced, "the URL no longer leads where it did",
                        "run the command again");
        }
        if (!store_) {
            name_ = repository_name(place.repository());
            store_.emplace(open_store_for(place, name_, direction == Direction::push, config_));
            place_ = place;
        }
    }

    void read_refs(Direction direction) {
        found_ = direction == Direction::fetch ? survey(store_.value(), name_, Goal::read)
                                               : survey_for_push(store_.value(), name_);
        const admission::Grants grants = grants_of(found_->record.state);
        if (const auto refusal = direction == Direction::fetch
                                     ? check_granted(grants, admission::Action::read, "", name_)
                                     : check_anything_granted(grants, name_)) {
            throw Error(Fault::not_granted, refusal->message, refusal->hint);
        }
        refs_ = found_->expect_refs().snapshot();
    }

    struct Source {
        std::shared_ptr<Node> node;
        // If it is on this host.
        std::optional<git::Repository> replica;
    };

    // A replica may have been moved away since it was looked at.
    Source first_source() {
        std::optional<Error> failure;
        for (const Replica& replica : found_.value().replicas) {
            try {
                if (replica.is_usable()) {
                    const std::shared_ptr<Node> node = store_.value().node(replica.node);
                    return {node, node->upkeep().open_here(name_)};
                }
            } catch (const Error& error) {
                failure = error;
            }
        }
        throw failure.value_or(Error(Fault::node_down, "no replica is left to read from"));
    }

    // A replica on this host tells best what need not be sent, but the push does not depend on it.
    std::shared_ptr<const Cargo> collect_beside_replica(transfer::Endpoint& local, const Order& order) {
        try {
            if (const std::optional<git::Repository> holder = first_source().replica) {
                return collect_cargo(local, &*holder, order);
            }
        } catch (const Error& error) {
            log::debug("holdings", {{"cause", error.what()}});
        }
        return collect_cargo(local, nullptr, order);
    }

    transfer::Fetched fetch_from(const std::string& node, Ticket ticket, const git::Repository& local,
                                 const std::vector<ObjectId>& wanted, const transfer::FetchOptions& options) {
        if (std::optional<git::Repository> replica = store_.value().node(node)->upkeep().open_here(name_)) {
            std::optional<SnapshotRepository> snapshot;
            if (cause_for_fetch(*replica, &local, options)) {
                replica = snapshot.emplace(*replica, found_.value().expect_refs()).repository();
            }
            return transfer::fetch(std::move(ticket).delegate(*replica), {*replica, refs()}, local, wanted,
                                   options);
        }
        enter(std::move(ticket).redeem_in_store(Purpose::read));
        if (transfer::cause_for_reading(local, Direction::fetch) || !options.git_arguments.empty()) {
            throw Error(Fault::unsupported, "this fetch cannot turn to another host half way",
                        "run it again");
        }
        const Supplier supplier = supplier_at(*store_, name_, node);
        Order order{wanted, RefTable(hash(), "HEAD"), false, transfer::tips_of(local)};
        transfer::Fetched fetched{.is_connected = true};
        git::IncomingObjects& incoming = fetched.guard.emplace(local);
        take_in(*supplier(order), incoming, options.progress);
        order.also_held.insert(order.also_held.end(), wanted.begin(), wanted.end());
        order.wanted = options.follow_tags ? tags_to_follow(refs(), local) : std::vector<ObjectId>();
        if (!order.wanted.empty()) {
            take_in(*supplier(order), incoming, false);
        }
        if (incoming.keeps_a_pack()) {
            fetched.pack_lock = incoming.release_last_keep();
        }
        return fetched;
    }

    void carry_out(const std::vector<Update>& updates, transfer::Endpoint& local, transfer::PushPlan& plan,
                   const transfer::PushOptions& options) {
        std::optional<transfer::Progress> progress;
        std::shared_ptr<const Cargo> cargo;
        const Pushed pushed =
            store::push(store_.value(), *found_, updates, plan.is_atomic(), [&](const Order& order) {
                cargo = cargo ? collect_cargo(local, nullptr, order) : collect_beside_replica(local, order);
                progress.emplace(options.progress, Direction::push, cargo->count());
                return cargo;
            });
        settle(plan, plan.pending(), pushed.judgement);
        if (progress) {
            progress->finish(cargo->bytes_unloaded);
        }
        const RefTable& before = found_->expect_refs();
        if (refs().empty() && !pushed.judgement.accepted.empty() &&
            std::ranges::count(pushed.judgement.accepted, before.head(), &Change::name) == 0) {
            log::hint(concat("the default branch ", quote(before.head()),
                             " does not exist; 'git maka head' names another"));
        }
        if (!pushed.shortfall.empty()) {
            log::warning(concat("the push is safe on a majority, but not on every replica (",
                                pushed.shortfall, "); see 'git maka status'"));
        }
        try {
            if (!pushed.untidy.empty()) {
                log::debug("maintenance", {{"node", pushed.untidy}});
                store_->ask_one(pushed.untidy,
                                [name = name_](Node& node) { return node.upkeep().compact(name, {}); });
            }
        } catch (const Error& error) {
            log::warning(
                concat("node ", quote(pushed.untidy), " could not pack its objects: ", error.what()));
        }
    }

    git::Config config_;
    std::optional<admission::StorePlace> place_;
    std::optional<Store> store_;
    std::string name_;
    std::optional<Survey> found_;
    std::optional<git::RefSnapshot> refs_;
    bool is_unlisted_ = false;
};

} // namespace

std::unique_ptr<transfer::Remote> open_store_remote(const git::Config& config) {
    return std::make_unique<StoreRemote>(config);
}

} // namespace maka::store
