#include "fake_node.h"

#include "store/objects/object_set.h"

namespace maka::simulation {
namespace {

using namespace store;

[[noreturn]] void not_simulated() {
    throw std::logic_error("the protocol has made a call that is not simulated");
}

struct FakeObjects final : ObjectSet {
    Objects objects;

    void copy_into(git::IncomingObjects& /*incoming*/, std::size_t /*unpack_limit*/) const override {
        not_simulated();
    }
    [[nodiscard]] std::size_t count() const override { return objects.count(); }
};

class FakeNode final : public Node, public NodeAdmin {
    template <typename Serve>
    auto call(const std::string& name, Serve serve) {
        return world_.call(
            machine_.entry.name, machine_.is_remote, Fault::node_down,
            [&world = world_, &commits = commits_, &machine = machine_, name, serve = std::move(serve)] {
                FakeDisk disk(world, commits, machine, name);
                try {
                    return serve(disk);
                } catch (const Error&) {
                    throw;
                } catch (const std::exception& error) {
                    world.violate(concat("a node throws: ", error.what()));
                    throw Error(Fault::internal, error.what());
                }
            });
    }

    Reply noted(Reply reply) {
        if (reply.kind != Reply::Kind::done) {
            world_.note(reply.kind == Reply::Kind::fenced       ? "refused: fenced"
                        : reply.kind == Reply::Kind::incomplete ? "refused: incomplete"
                                                                : "refused: wrong state",
                        concat(machine_.entry.name, ": ", reply.detail));
        }
        return reply;
    }

public:
    FakeNode(World& world, const Commits& commits, Machine& machine)
        : world_(world), commits_(commits), machine_(machine) {}

    [[nodiscard]] bool is_on_this_host() const override { return !machine_.is_remote; }
    NodeAdmin& admin() override { return *this; }

    std::vector<std::string> repositories() override {
        return call("", [&machine = machine_](FakeDisk&) {
            std::vector<std::string> names;
            for (const auto& [name, slot] : machine.slots) {
                if (slot.files().applied) {
                    names.push_back(name);
                }
            }
            return names;
        });
    }

    ReplicaView inspect(const std::string& name, Detail detail) override {
        // A repairer that looks at a replica only after its lease has ended is the one that needs the fence.
        const auto& applied = machine_.slots[name].files().applied;
        if (detail == Detail::refs && applied && applied->state.transaction != world_.latest &&
            world_.strikes(3)) {
            world_.pause();
        }
        return call(name, [detail](FakeDisk& disk) { return replica::inspect(disk, detail); });
    }

    std::optional<std::string> check_objects(const std::string& name) override {
        return call(name, [&commits = commits_](FakeDisk& disk) {
            const Objects held = objects_on(disk);
            const Objects needed = commits.reached_by(disk.slot().files().refs.value().tips());
            return (needed & ~held).any() ? std::optional<std::string>("an object is missing") : std::nullopt;
        });
    }

    std::shared_ptr<const ObjectSet> collect(const std::string& name, const ObjectRequest& request) override {
        return call(name, [&commits = commits_, request](FakeDisk& disk) {
            return pack(commits, request, objects_on(disk));
        });
    }

    Receipt receive(const std::string& name, const Destination& destination,
                    const ObjectSet& object_set) override {
        return call(name, [destination,
                           objects = dynamic_cast<const FakeObjects&>(object_set).objects](FakeDisk& disk) {
            disk.objects_of(destination) |= objects;
            return Receipt();
        });
    }

    Reply prepare(const std::string& name, const Proposal& proposal) override {
        return noted(call(name, [proposal](FakeDisk& disk) { return replica::prepare(disk, proposal); }));
    }

    std::optional<State> apply(const std::string& name, const std::string& transaction) override {
        return call(name, [transaction](FakeDisk& disk) { return replica::apply(disk, transaction); });
    }

    Reply restore(const std::string& name, const RestoreRequest& request) override {
        return noted(call(name, [request](FakeDisk& disk) { return replica::restore(disk, request); }));
    }

    Reply fence(const std::string& name, const Token& token) override {
        return noted(call(name, [token](FakeDisk& disk) { return replica::fence(disk, token); }));
    }

    void lend(const std::string& lender, const std::string& /*name*/, const Destination& copy) override {
        call(lender, [copy](FakeDisk& disk) { return disk.objects_of(copy) |= objects_on(disk); });
    }

    Reply discard(const std::string& name, const Token& token, const Token& newest) override {
        return noted(
            call(name, [token, newest](FakeDisk& disk) { return replica::discard(disk, token, newest); }));
    }

    NodeFacts describe() override {
        return call("", [&machine = machine_](FakeDisk&) { return NodeFacts{.notice = machine.notice}; });
    }

    void post_notice(const CatalogNotice& notice) override {
        call("", [&machine = machine_, notice](FakeDisk&) {
            if (!machine.notice || !machine.notice->settings.is_newer_than(notice.settings)) {
                machine.notice = notice;
            }
            return true;
        });
    }

    std::vector<std::string> tidy(const std::string& name) override {
        return call(name, [](FakeDisk& disk) {
            return replica::drop_damaged_intent(disk) == replica::IntentCheck::dropped
                       ? std::vector<std::string>{"maka-intent"}
                       : std::vector<std::string>();
        });
    }

    void write_stamp(const Stamp& /*stamp*/) override { not_simulated(); }
    std::vector<JournalEntry> journal(const std::string& /*name*/, std::size_t /*most*/) override {
        return {};
    }
    void extend_journal(const std::string& /*name*/, const Destination& /*copy*/,
                        const std::vector<JournalEntry>& /*entries*/) override {
        not_simulated();
    }
    std::vector<git::ObjectId> find_complete(const std::string& /*name*/, const Destination& /*copy*/,
                                             const std::vector<git::ObjectId>& /*ids*/,
                                             const RefTable& /*trusted*/) override {
        not_simulated();
    }
    void abandon(const std::string& /*name*/, const Destination& /*copy*/) override {}
    Compacted compact(const std::string& /*name*/, const Compaction& /*how*/) override { not_simulated(); }
    std::optional<git::Repository> open_here(const std::string& /*name*/) override { not_simulated(); }
    void serve(const std::string& /*name*/, const RefTable& /*refs*/, git::Service /*service*/,
               store::ReadClient& /*client*/) override {
        not_simulated();
    }

private:
    static Objects objects_on(const FakeDisk& disk) {
        if (!disk.slot().files().applied) {
            throw Error(Fault::node_down, "the replica does not exist");
        }
        return disk.slot().objects;
    }

    World& world_;
    const Commits& commits_;
    Machine& machine_;
};

} // namespace

std::shared_ptr<Node> connect(World& world, const Commits& commits, Machine& machine) {
    return std::make_shared<FakeNode>(world, commits, machine);
}

std::shared_ptr<const ObjectSet> pack(const Commits& commits, const ObjectRequest& request,
                                      const Objects& available) {
    constexpr std::size_t largest_small_job = 2;
    const auto object_set = std::make_shared<FakeObjects>();
    object_set->objects = commits.reached_by(request.wanted) & ~commits.reached_by(request.held.tips());
    if ((object_set->objects & ~available).any()) {
        throw Error(Fault::missing_object, "the source lacks an object");
    }
    return request.only_if_small && object_set->count() > largest_small_job ? nullptr : object_set;
}

} // namespace maka::simulation
