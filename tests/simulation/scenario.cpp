#include "scenario.h"

#include "checker.h"
#include "clients.h"
#include "store/admin/create.h"
#include "store/admin/rebalance.h"
#include "store/admin/rename_remove.h"
#include "store/mend/recover.h"
#include "store/mend/repair.h"
#include "store/model/placement.h"

namespace maka::simulation {
namespace {

using namespace std::chrono_literals;
using store::Store;

class Scenario {
public:
    explicit Scenario(World& world) : world_(world) {}

    void play() {
        const auto odds = [&](std::uint64_t usual) {
            return fibers_.one_in(4) ? 0 : usual << fibers_.below(4);
        };
        world_.odds = {
            .crash = odds(300), .pause = odds(120), .bad_message = odds(16), .accident = odds(100)};
        in_parallel({[&] { create(); }, [&] { create(); }});

        std::vector<std::function<void()>> actors(2 + fibers_.below(3), [&] { use(); });
        actors.emplace_back([&] { operate(); });
        actors.emplace_back([&] { operate(); });
        actors.emplace_back([&] { bring_ruin(); });
        in_parallel(actors);

        world_.trace("the faults stop");
        ++world_.truces;
        fibers_.sleep(10min);
        expect_service();
        expect_full_health();
        cluster_.take_catalog_away(1min);
        expect("a read without the catalog", clients_.read());
        fibers_.sleep(1min);
        expect("the last read", clients_.read());
    }

    void judge() {
        if (has_lost_catalog_) {
            clients_.excuse_reads_of_dropped_pushes();
        }
        if (const auto violation = find_violation(clients_.history())) {
            world_.violate(*violation);
        }
    }

private:
    void in_parallel(const std::vector<std::function<void()>>& actors) {
        std::size_t left = actors.size();
        for (const std::function<void()>& actor : actors) {
            fibers_.start([&] {
                actor();
                fibers_.update([&] { --left; });
            });
        }
        fibers_.wait_until([&] { return left == 0; }, Duration::max());
    }

    void expect(std::string_view what, const std::optional<Error>& failure) {
        if (failure) {
            world_.violate(concat(what, " fails with no fault at work: ", failure->what()));
        }
    }

    // An operator tries again until it works. Faults are held off at last, and then it has to.
    void insist(const std::string& title, const std::function<void(Store&)>& command) {
        constexpr int most_tries = 4;
        for (int tries = 0; tries < most_tries; ++tries) {
            if (!cluster_.run(title, command)) {
                return;
            }
            think();
        }
        ++world_.truces;
        fibers_.sleep(10min);
        expect(title, cluster_.run(title, command));
        --world_.truces;
    }

    void think() { fibers_.sleep(fibers_.up_to(fibers_.one_in(3) ? pace_ : 20ms)); }

    void wait_for_catalog() {
        fibers_.wait_until([&] { return !is_closed_; }, Duration::max());
    }

    void create() {
        insist("create", [&](Store& store) {
            try {
                store::create(store, cluster_.name, {{git::HashAlgorithm::sha1, Clients::first_head}});
            } catch (const Error& error) {
                if (error.fault() != Fault::repository_exists || !store.find(cluster_.name)) {
                    throw;
                }
                store.catalog().confirm_durable();
            }
        });
    }

    void use() {
        for (std::uint64_t left = 2 + fibers_.below(4); left > 0; --left) {
            think();
            wait_for_catalog();
            if (fibers_.one_in(3)) {
                clients_.read();
            } else if (fibers_.one_in(8)) {
                clients_.set_head();
            } else if (!clients_.push()) {
                fibers_.update([&] { ++pushes_; });
            }
        }
    }

    void operate() {
        for (std::uint64_t left = fibers_.below(4); left > 0; --left) {
            think();
            wait_for_catalog();
            const std::string name = cluster_.name;
            if (moves_ && fibers_.one_in(2)) {
                cluster_.run("move", [&](Store& store) { move(store, name); });
            } else if (renames_ && fibers_.one_in(2)) {
                const std::string to = std::array{"one", "two", "three"}.at(fibers_.below(3));
                cluster_.run("rename", [&](Store& store) { store::rename(store, name, to); });
            } else if ((moves_ || renames_) && fibers_.one_in(3)) {
                cluster_.run("gc", tidy);
            } else if (fibers_.one_in(3)) {
                cluster_.run("verify",
                             [&](Store& store) { store::verify(store, name, store::VerifyDepth::objects); });
            } else {
                cluster_.run("repair", [&](Store& store) { store::repair(store, name); });
            }
        }
    }

    void move(Store& store, const std::string& name) {
        const store::State state = store::expect_repository(name, store.find(name)).state;
        catalog::Settings settings = store.settings();
        for (catalog::NodeEntry& node : settings.nodes) {
            node.weight = static_cast<double>(1U << fibers_.below(12));
        }
        move_replicas(store, name, store::move_to_placement(settings, state));
    }

    static void tidy(Store& store) {
        const store::Leftovers leftovers = find_leftovers(store);
        for (const std::string& name : leftovers.leaving) {
            finish_leaving(store, name);
        }
        for (const auto& [name, node] : leftovers.strays) {
            discard_stray(store, name, node);
        }
    }

    // The worst moment is often the one just after a push was acknowledged.
    void wait_for_a_bad_moment() {
        const std::uint64_t enough = pushes_ + 1 + fibers_.below(2);
        fibers_.wait_until([&] { return pushes_ >= enough; }, fibers_.now() + fibers_.up_to(pace_ * 2));
        if (fibers_.one_in(2)) {
            fibers_.sleep(fibers_.up_to(30ms));
        }
    }

    void bring_ruin() {
        for (std::uint64_t left = fibers_.below(4); left > 0; --left) {
            think();
            const CatalogData backup = cluster_.catalog();
            wait_for_a_bad_moment();
            if (fibers_.one_in(3)) {
                cluster_.cut_all_power();
            }
            if (harms_ && fibers_.one_in(2)) {
                cluster_.do_harm();
            }
            if (fibers_.one_in(2)) {
                cluster_.take_catalog_away(fibers_.up_to(pace_));
                clients_.read();
            }
            if (fibers_.one_in(2)) {
                lose_catalog(backup);
                think();
                recover();
            }
            if (fibers_.one_in(2)) {
                replace_lost_node();
            }
        }
    }

    void lose_catalog(const CatalogData& backup) {
        has_lost_catalog_ = true;
        if (fibers_.one_in(2)) {
            world_.note("catalog lost");
            cluster_.set_catalog({}, fibers_.one_in(2));
            return;
        }
        // A stale catalog is found out only by a replica that is ahead of it. Where each of those may have
        // gone, users have to stay out until `recover` has run.
        is_closed_ = harms_ || moves_ || renames_ || fibers_.one_in(2);
        world_.note(is_closed_ ? "catalog restored" : "catalog restored and used");
        if (!is_closed_) {
            world_.kill_all();
            clients_.set_catalog_stale(true);
        }
        cluster_.set_catalog(backup, false);
    }

    store::RecoveryPlan plan_recovery() {
        store::RecoveryPlan plan;
        for (const Machine* machine : cluster_.nodes) {
            if (machine->is_lost) {
                plan.lost.push_back(machine->entry.name);
            } else {
                plan.nodes.push_back(machine->entry);
                if (machine->notice &&
                    (!plan.remembered || machine->notice->settings.is_newer_than(*plan.remembered))) {
                    plan.remembered = machine->notice->settings;
                }
            }
        }
        return plan;
    }

    // Does as the refusals advise. No push may go missing all the same.
    void recover_as_advised(Store& store) {
        for (bool accepts_loss = false;;) {
            store::RecoveryPlan plan = plan_recovery();
            plan.accept_data_loss = accepts_loss;
            try {
                for (const store::Recovered& result : store::recover(store, plan)) {
                    if (result.failure) {
                        throw Error(*result.failure);
                    }
                }
                return;
            } catch (const Error& error) {
                // A member that never got its replica looks lost too, and so does a name that was given up.
                if (error.fault() == Fault::data_loss && (cluster_.is_harmed() || renames_)) {
                    world_.note("data loss accepted", error.what());
                    accepts_loss = true;
                } else if (error.fault() != Fault::no_quorum || world_.truces == 0 ||
                           !cluster_.give_up_corrupted_node()) {
                    throw;
                }
            }
        }
    }

    void recover() {
        insist("recover", [&](Store& store) { recover_as_advised(store); });
        clients_.set_catalog_stale(false);
        fibers_.update([&] { is_closed_ = false; });
    }

    void replace_lost_node() {
        if (std::ranges::none_of(cluster_.nodes, &Machine::is_lost)) {
            return;
        }
        cluster_.replace_lost_disk();
        insist("replace", [&](Store& store) {
            store.change_settings([&](catalog::Settings& settings) {
                settings.nodes.clear();
                for (const Machine* machine : cluster_.nodes) {
                    settings.nodes.push_back(machine->entry);
                }
            });
        });
    }

    // The next push and read need no operator, unless a rename was cut off.
    void expect_service() {
        if (renames_) {
            // Each replica gets the new name from its own objects, so two that are unfit need a repair first.
            if (cluster_.is_harmed()) {
                cluster_.run("repair", [&](Store& store) {
                    store::verify(store, cluster_.name, store::VerifyDepth::objects);
                    store::repair(store, cluster_.name);
                });
            }
            expect("gc", cluster_.run("gc", tidy));
        } else if (!cluster_.is_harmed() && fibers_.one_in(2)) {
            cluster_.any_machine().down_until = fibers_.now() + 1min;
        }
        if (fibers_.one_in(2)) {
            expect("a read", clients_.read());
        }
        expect("a push", clients_.push());
        fibers_.sleep(1min);
    }

    void expect_full_health() {
        replace_lost_node();
        expect("repair", cluster_.run("repair", [&](Store& store) {
            for (const auto& [name, record] : store.records()) {
                if (!record.state.is_gone && name != cluster_.name) {
                    world_.violate(concat("the repository is also there as ", quote(name)));
                }
            }
            if (cluster_.is_harmed()) {
                store::verify(store, cluster_.name, store::VerifyDepth::objects);
            }
            for (const store::Replica& replica : store::repair(store, cluster_.name).states.replicas) {
                if (replica.condition != store::Condition::current ||
                    store.node(replica.node)->check_objects(cluster_.name)) {
                    world_.violate(concat("repair leaves node ", replica.node, " unsound: ", replica.note));
                }
            }
        }));
    }

    World& world_;
    Fibers& fibers_ = world_.fibers;
    Cluster cluster_{world_};
    Clients clients_{world_, cluster_};

    // Each run leaves some things out, so that the others go deeper.
    bool harms_ = fibers_.one_in(2);
    bool moves_ = cluster_.nodes.size() > 3 && fibers_.one_in(2);
    bool renames_ = fibers_.one_in(4);
    Duration pace_ = fibers_.one_in(2) ? 200ms : 15s;

    std::uint64_t pushes_ = 0;
    bool has_lost_catalog_ = false;
    bool is_closed_ = false;
};

} // namespace

std::optional<std::string> simulate(World& world) {
    Scenario scenario(world);
    world.fibers.run([&] { scenario.play(); });
    if (!world.violation) {
        scenario.judge();
    }
    return world.violation;
}

} // namespace maka::simulation
