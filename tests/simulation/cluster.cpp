#include "cluster.h"

#include "fake_node.h"
#include "store/model/names.h"
#include "store/replica/formats.h"

#include <utility>

namespace maka::simulation {

using namespace std::chrono_literals;

constexpr const char* store_identity = "store";

// Flips a digit in one of the numbers that put states and leases in order.
static std::string with_flipped_digit(Fibers& fibers, std::string text) {
    const std::string field =
        std::array{R"("counter":)", R"("epoch":)", R"("generation":)"}.at(fibers.below(3));
    char& digit = text.at((fibers.one_in(2) ? text.find(field) : text.rfind(field)) + field.size());
    digit = static_cast<char>(digit ^ (1 << fibers.below(3)));
    return text;
}

Cluster::Cluster(World& world)
    : world_(world), remote_odds_(world.fibers.below(3)), is_catalog_remote_(world.fibers.one_in(2)) {
    catalog::Settings settings{store_identity};
    for (const char letter : std::string("abcde", 3 + world.fibers.below(3))) {
        nodes.push_back(&add_machine({letter}));
        settings.nodes.push_back(nodes.back()->entry);
    }
    catalog_->entries[catalog::settings_key] = encode(settings);
    remembered = first_settings_ = settings;
    world.accident = [this] { cause_accident(); };
}

Machine& Cluster::add_machine(const std::string& node) {
    return machines_.emplace_back(
        Machine{{node, "/" + node, concat(machines_.size())}, world_.fibers.one_in(remote_odds_)});
}

void Cluster::watch(const std::string& key, const catalog::Record& record) {
    if (world_.is_traced()) {
        world_.trace("decides ", key, " ", describe(record.state), " ", joined(record.damaged));
    }
    world_.latest = record.state.transaction;
    if (record.state.moved_to.empty()) {
        name = key.substr(store::record_prefix.size());
    }
}

std::optional<Error> Cluster::run(const std::string& title,
                                  const std::function<void(store::Store&)>& command) {
    const auto open_node = [this](const catalog::NodeEntry& entry) {
        return connect(world_, commits,
                       entry.identity.empty() ? nowhere_ : machines_.at(std::stoul(entry.identity)));
    };
    const auto written = std::make_shared<std::optional<store::State>>();
    const auto watcher = [this, data = catalog_, written](const std::string& key,
                                                          const catalog::Record& record) {
        if (data == catalog_) {
            watch(key, record);
            *written = record.state;
        }
    };
    // Half of the commands run in a directory that has missed every change of the settings.
    const store::CatalogMemory memory{
        "catalog", [settings = world_.fibers.one_in(2) ? first_settings_ : remembered] { return settings; },
        [this](const catalog::Settings& settings) { remembered = settings; }};
    std::optional<Error> failure;
    world_.as_process(concat(title, "-", ++commands_), [&] {
        world_.trace("starts");
        try {
            store::Store store(
                world_.fibers,
                [catalog = connect(world_, catalog_, is_catalog_remote_, watcher)] { return catalog; },
                open_node, store_identity, title, title, {}, memory);
            command(store);
        } catch (const Error& error) {
            failure = error;
        } catch (const std::exception& error) {
            failure = Error(Fault::internal, error.what());
        }
        if (failure && failure->fault() == Fault::internal) {
            world_.violate(concat(title, " has an internal error: ", failure->what()));
        }
        // What it has left running ends with it.
        if (std::exchange(world_.fibers.process()->is_dead, true)) {
            failure = Error(Fault::outcome_unknown, "it was killed");
        }
        if (!failure && *written && (title == "push" || title == "head")) {
            expect_safe(**written);
            acknowledged = (*written)->generation > acknowledged.generation ? **written : acknowledged;
        }
        world_.note(title + (failure ? " fails" : " works"), failure ? failure->what() : "");
    });
    return failure;
}

// Once the record has moved on, so may the replicas have.
void Cluster::expect_safe(const store::State& state) {
    std::size_t copies = is_harmed_ ? 1 : 0;
    for (Machine* machine : nodes) {
        const std::optional<store::RefTable>& synced = machine->slots[name].versions.front().refs;
        copies += synced && synced->checksum() == state.checksum ? 1 : 0;
    }
    if (world_.latest == state.transaction && copies < state.majority()) {
        world_.violate("a push is acknowledged before a majority has synced it");
    }
}

void Cluster::cause_accident() {
    Fibers& fibers = world_.fibers;
    Machine& machine = any_machine();
    switch (fibers.below(10)) {
    case 0:
        cut_all_power();
        break;
    case 1:
    case 2:
        world_.note("power cut", machine.entry.name);
        machine.cut_power(world_);
        break;
    case 3:
    case 4:
        world_.note("node down", machine.entry.name);
        machine.down_until = fibers.now() + fibers.up_to(fibers.one_in(2) ? 100ms : 10s);
        break;
    case 5:
    case 6:
        world_.note("prune", machine.entry.name);
        machine.prune(commits);
        break;
    case 7:
        take_catalog_away(fibers.up_to(fibers.one_in(2) ? 100ms : 10s));
        break;
    default:
        world_.note("leases expire");
        fibers.update([&] { catalog_->leases.clear(); });
    }
}

void Cluster::take_catalog_away(Duration how_long) {
    world_.note("catalog away");
    catalog_->away_until = world_.fibers.now() + how_long;
}

void Cluster::cut_all_power() {
    world_.note("power cut everywhere");
    world_.kill_all();
    catalog_->cut_power(world_);
    for (Machine* machine : nodes) {
        machine->cut_power(world_);
    }
}

void Cluster::do_harm() {
    if (std::exchange(is_harmed_, true)) {
        return;
    }
    Machine& machine = any_machine();
    ReplicaSlot& slot = machine.slots[name];
    const std::optional<store::RefTable> refs = slot.files().refs;
    if (!refs || refs->tips().empty() || slot.is_locked || world_.fibers.one_in(3)) {
        world_.note("node lost", machine.entry.name);
        machine.is_lost = true;
    } else if (world_.fibers.one_in(2)) {
        world_.note("state file rotten", machine.entry.name);
        slot.versions = {Directory(slot.files())};
        slot.versions.back().rotten_state = with_flipped_digit(world_.fibers, encode(*slot.files().applied));
    } else if (world_.fibers.one_in(2)) {
        world_.note("ref edited", machine.entry.name);
        slot.versions = {Directory(slot.files())};
        slot.versions.back().refs =
            refs->with({{"refs/heads/edited", {}, store::Target{refs->tips().front()}}});
    } else {
        world_.note("object lost", machine.entry.name);
        slot.objects.reset(Commits::number_of(refs->tips().front()));
        slot.is_corrupted = true;
    }
}

bool Cluster::give_up_corrupted_node() {
    const auto found = std::ranges::find_if(nodes, [](const Machine* machine) {
        return !machine->is_lost &&
               std::ranges::any_of(machine->slots, [](const auto& slot) { return slot.second.is_corrupted; });
    });
    if (found == nodes.end()) {
        return false;
    }
    world_.note("corrupted node given up", (*found)->entry.name);
    (*found)->is_lost = true;
    return true;
}

void Cluster::replace_lost_disk() {
    for (Machine*& machine : nodes) {
        if (machine->is_lost) {
            world_.note("node replaced", machine->entry.name);
            machine = &add_machine(machine->entry.name);
        }
    }
}

void Cluster::set_catalog(CatalogData data, bool in_place) {
    data.leases.clear();
    data.away_until = {};
    data.durable_entries.reset();
    world_.latest.clear();
    if (in_place) {
        *catalog_ = std::move(data);
    } else {
        catalog_ = std::make_shared<CatalogData>(std::move(data));
    }
}

} // namespace maka::simulation
