#include "fake_disk.h"

#include "store/replica/formats.h"

#include <utility>

namespace maka::simulation {

using store::RefTable;
using store::State;
using store::StoredState;

git::ObjectId Commits::add(const git::RefValue& parent) {
    std::array<unsigned char, git::raw_size(git::HashAlgorithm::sha1)> raw = {};
    raw.fill(1);
    raw[0] = static_cast<unsigned char>(ancestries_.size());
    ancestries_.push_back((parent ? reached_by({*parent}) : Objects()).set(ancestries_.size()));
    return git::ObjectId::from_raw(raw.data(), git::HashAlgorithm::sha1);
}

Objects Commits::reached_by(const std::vector<git::ObjectId>& tips) const {
    Objects reached;
    for (const git::ObjectId& tip : tips) {
        reached |= ancestries_.at(number_of(tip));
    }
    return reached;
}

void Machine::cut_power(World& world) {
    ++boots;
    for (auto& [name, slot] : slots) {
        const std::size_t kept = world.fibers.below(slot.versions.size());
        if (kept + 1 < slot.versions.size()) {
            world.note("unsynced files lost", entry.name);
        }
        slot.versions = {Directory(slot.versions[kept])};
        world.fibers.update([&is_locked = slot.is_locked] { is_locked = false; });
    }
}

void Machine::prune(const Commits& commits) {
    for (auto& [name, slot] : slots) {
        Objects kept;
        for (const Directory& files : slot.versions) {
            kept |= files.refs ? commits.reached_by(files.refs->tips()) : Objects();
            for (const auto& [transaction, refs] : files.staged) {
                kept |= commits.reached_by(refs.tips());
            }
        }
        if (!slot.is_locked) {
            slot.objects &= kept;
        }
    }
}

std::string describe(const State& state) {
    return concat(state.transaction, " (generation ", state.generation, ", token ", state.token.text(),
                  ", on ", joined(state.members, ""), state.moved_to.empty() ? "" : ", frozen",
                  state.is_gone ? ", gone)" : ")");
}

FakeDisk::FakeDisk(World& world, const Commits& commits, Machine& machine, std::string name)
    : world_(world), commits_(commits), machine_(machine), name_(std::move(name)),
      slot_(machine.slots[name_]), boot_(machine.boots) {
    step();
}

FakeDisk::~FakeDisk() {
    if (has_lock_ && boot_ == machine_.boots) {
        world_.fibers.update([&] { slot_.is_locked = false; });
    }
}

void FakeDisk::step() {
    world_.step(Fault::node_down);
    if (machine_.is_lost || machine_.boots != boot_ || machine_.down_until > world_.fibers.now()) {
        throw Error(Fault::node_down, "the machine is away");
    }
}

void FakeDisk::violate(std::string_view problem) {
    world_.violate(concat("node ", machine_.entry.name, " ", problem));
}

void FakeDisk::trace(std::string_view action, const State& state) {
    if (world_.is_traced()) {
        world_.trace(machine_.entry.name, "/", name_, " ", action, " ", describe(state));
    }
}

Directory& FakeDisk::change() {
    step();
    if (!has_lock_) {
        violate("writes without its lock");
    }
    return slot_.versions.emplace_back(Directory(slot_.files()));
}

void FakeDisk::sync() {
    step();
    slot_.versions.erase(slot_.versions.begin(), slot_.versions.end() - 1);
}

void FakeDisk::lock() {
    const Duration deadline = world_.fibers.now() + std::chrono::seconds(10);
    if (!world_.fibers.wait_until([&] { return !slot_.is_locked; }, deadline) || boot_ != machine_.boots) {
        throw Error(Fault::node_down, "it is locked");
    }
    slot_.is_locked = has_lock_ = true;
}

std::optional<StoredState> FakeDisk::read_applied() {
    step();
    if (const std::optional<std::string>& text = slot_.files().rotten_state) {
        return store::decode_stored_state(*text, "maka-state");
    }
    return slot_.files().applied ? std::optional(*slot_.files().applied) : std::nullopt;
}

std::optional<StoredState> FakeDisk::read_intent() {
    step();
    return slot_.files().intent ? std::optional(*slot_.files().intent) : std::nullopt;
}

RefTable FakeDisk::read_refs(git::HashAlgorithm hash) {
    step();
    const std::string head = slot_.files().refs ? slot_.files().refs->head() : "";
    step();
    return slot_.files().refs ? slot_.files().refs->with_head(head) : RefTable(hash, head);
}

std::optional<RefTable> FakeDisk::read_staged_refs(const State& intent) {
    step();
    const auto staged = slot_.files().staged.find(intent.transaction);
    return staged == slot_.files().staged.end() ? std::nullopt : std::optional(staged->second);
}

Objects& FakeDisk::objects_of(const store::Destination& copy) {
    if (copy.is_rebuild) {
        return machine_.rebuilding[copy.identity];
    }
    if (!slot_.files().applied || slot_.files().applied->state.identity != copy.identity) {
        throw Error(Fault::node_down, "it is not a replica of this repository");
    }
    return slot_.objects;
}

bool FakeDisk::has_objects(const store::Destination& copy, const std::vector<git::ObjectId>& tips,
                           const RefTable& trusted) {
    step();
    return (commits_.reached_by(tips) & ~commits_.reached_by(trusted.tips()) & ~objects_of(copy)).none();
}

void FakeDisk::check_arrival(const State& state, const RefTable& refs, const Objects& objects) {
    const Directory& old = slot_.files();
    if (!slot_.is_corrupted && (commits_.reached_by(refs.tips()) & ~objects).any()) {
        violate("takes refs whose objects it lacks");
    }
    if (old.applied && old.applied->state.token > state.token) {
        violate("goes back to an earlier state");
    }
    if (old.intent && old.intent->state.transaction == world_.latest &&
        state.token < old.intent->state.token) {
        violate("gives up the decided intent for an earlier holder's");
    }
    world_.predecessors[state.transaction] = state.previous_transaction;
}

void FakeDisk::store_intent(const StoredState& intent, const RefTable& refs, const store::Note& note) {
    sync();
    change().staged.insert_or_assign(intent.state.transaction, refs);
    Directory& files = change();
    check_arrival(intent.state, refs, slot_.objects);
    files.intent = std::make_shared<StoredState>(intent);
    if (intent.is_decided) {
        world_.restored.insert(intent.state.transaction);
    }
    trace(concat("stores the intent of a ", note.kind.spelling()), intent.state);
    sync();
    if (slot_.files().staged.size() > 1) {
        change().staged = {{intent.state.transaction, refs}};
    }
}

void FakeDisk::drop_intent() {
    change().intent = nullptr;
    sync();
    change().staged.clear();
}

void FakeDisk::install_refs(const StoredState& intent) {
    Directory& files = change();
    if (!intent.is_decided && !world_.decided.contains(intent.state.transaction)) {
        violate("applies a transaction that was not decided");
    }
    if (const auto staged = files.staged.extract(intent.state.transaction)) {
        files.refs = staged.mapped().with_head(files.refs.value().head());
    }
    trace("installs", intent.state);
    if (const RefTable refs = files.refs.value(); refs.head() != intent.state.head) {
        change().refs = refs.with_head(intent.state.head);
    }
    sync();
}

void FakeDisk::promote_intent(store::Sync when) {
    Directory& files = change();
    files.applied = std::move(files.intent);
    files.rotten_state.reset();
    if (when == store::Sync::now) {
        sync();
    }
}

void FakeDisk::store_applied(const StoredState& applied) {
    Directory& files = change();
    files.applied = std::make_shared<StoredState>(applied);
    files.rotten_state.reset();
    world_.trace(machine_.entry.name, "/", name_, " is fenced at ", applied.fence.text());
    sync();
}

void FakeDisk::take_away() {
    slot_.versions = {Directory()};
    slot_.objects.reset();
    slot_.is_corrupted = false;
}

void FakeDisk::swap_in(const StoredState& applied, const RefTable& refs, const store::Note& note) {
    step();
    check_arrival(applied.state, refs, machine_.rebuilding[applied.state.identity]);
    world_.restored.insert(applied.state.transaction);
    trace(concat("swaps in a ", note.kind.spelling()), applied.state);
    take_away();
    step();
    slot_.versions = {{.applied = std::make_shared<StoredState>(applied), .refs = refs}};
    slot_.objects = std::exchange(machine_.rebuilding[applied.state.identity], {});
}

store::Token FakeDisk::read_fence_of_removed() {
    return std::max(slot_.fence_of_removed,
                    store::Token{machine_.notice ? machine_.notice->settings.epoch : 0});
}

void FakeDisk::remove(const store::Token& fence) {
    step();
    slot_.fence_of_removed = fence;
    step();
    world_.note("replica discarded", concat(machine_.entry.name, "/", name_));
    take_away();
}

} // namespace maka::simulation
