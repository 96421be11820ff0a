#include "store/replica/local_node.h"

#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/fs/durable.h"
#include "platform/fs/machine.h"
#include "store/model/names.h"
#include "store/objects/object_files.h"
#include "store/objects/object_set.h"
#include "store/reads/read_service.h"
#include "store/replica/compaction.h"
#include "store/replica/formats.h"
#include "store/replica/journal.h"
#include "store/replica/node_files.h"
#include "store/replica/replica_tidying.h"
#include "store/replica/reserve.h"
#include "store/replica/retention.h"
#include "store/replica/unfinished.h"
#include "wire/document.h"

#include <algorithm>

namespace maka::store {

using platform::join;

namespace {

bool is_blank_disk(const std::string& directory) {
    const auto device_of = [](const std::string& path) {
        return platform::status_of(path).value_or(platform::FileStatus()).identity.device;
    };
    return device_of(directory) != device_of(join(directory, "..")) &&
           std::ranges::all_of(
               platform::list_directory(directory, 2),
               [](const platform::DirectoryEntry& entry) { return entry.name == "lost+found"; });
}

} // namespace

void expect_stamp(const std::optional<Stamp>& stamp, const std::string& store,
                  const catalog::NodeEntry& entry) {
    if (!stamp) {
        throw Error(Fault::node_down, concat(quote(entry.location), " has no stamp: is its disk mounted?"));
    }
    if (stamp->store != store || stamp->identity != entry.identity) {
        throw Error(Fault::node_down, concat(quote(entry.location), " is stamped as another node"));
    }
}

std::string LocalNode::stamp_path() const {
    if (entry_.location.empty()) {
        throw Error(Fault::node_down, "it is lost");
    }
    return join(own_files_of(entry_.location), "node.json");
}

std::optional<Stamp> LocalNode::read_stamp() const {
    const std::string path = stamp_path();
    const auto text = platform::read_file(path);
    return text ? std::optional(decode_stamp(*text, path)) : std::nullopt;
}

ReplicaFiles LocalNode::files(const std::string& name) const {
    expect_stamp(read_stamp(), store_, entry_);
    return {entry_.location, is_repository_name(name) ? name : repository_name(name), longest_lock_wait_};
}

std::vector<std::string> LocalNode::repositories() {
    expect_stamp(read_stamp(), store_, entry_);
    return names_below(entry_.location, ".git");
}

ReplicaView LocalNode::inspect(const std::string& name, Detail detail) {
    ReplicaFiles disk = files(name);
    ReplicaView view = replica::inspect(disk, detail);
    if (detail == Detail::health) {
        add_layout_to(view, disk);
    }
    return view;
}

std::optional<std::string> LocalNode::check_objects(const std::string& name) {
    ReplicaFiles disk = files(name);
    return find_damage_in(disk);
}

std::shared_ptr<const ObjectSet> LocalNode::collect(const std::string& name, const ObjectRequest& request) {
    git::OpenRepository source(files(name).open());
    if (request.scope == ObjectRequest::Scope::all_readable) {
        return collect_readable(source, ObjectFiles(source.repository).ids(source.repository.hash));
    }
    return collect_objects(source, nullptr, request);
}

Receipt LocalNode::receive(const std::string& name, const Destination& destination,
                           const ObjectSet& objects) {
    const git::Repository replica = files(name).open(destination);
    platform::Space space;
    const auto expect_room = [&] {
        space = platform::space_at(entry_.location);
        (objects.count() > 0 ? expect_room_for_objects : expect_room_for_refs)(entry_.location, space);
    };
    expect_room();
    install_objects(objects, replica, expect_room);
    return {is_compaction_due(replica), lack_of_room(space)};
}

Reply LocalNode::prepare(const std::string& name, const Proposal& proposal) {
    ReplicaFiles disk = files(name);
    return replica::prepare(disk, proposal);
}

std::optional<State> LocalNode::apply(const std::string& name, const std::string& transaction) {
    ReplicaFiles disk = files(name);
    return replica::apply(disk, transaction);
}

Reply LocalNode::restore(const std::string& name, const RestoreRequest& request) {
    ReplicaFiles disk = files(name);
    return replica::restore(disk, request);
}

Reply LocalNode::fence(const std::string& name, const Token& token) {
    ReplicaFiles disk = files(name);
    return replica::fence(disk, token);
}

NodeFacts LocalNode::describe() {
    NodeFacts facts;
    try {
        facts.stamp = read_stamp();
    } catch (const Error& error) {
        if (error.fault() != Fault::damaged_state) {
            throw;
        }
        facts.stamp_damage = error.what();
    }
    facts.notice = read_notice(entry_.location);
    std::string nearest = entry_.location;
    while (!platform::status_of(nearest)) {
        nearest = std::string(platform::parent_of(nearest));
    }
    facts.space = platform::space_at(nearest);
    facts.device =
        concat(platform::boot_identity(), ":", platform::status_of(nearest).value().identity.device);
    facts.is_mounted_read_only = platform::is_mounted_read_only(nearest);
    facts.last_epoch_of_removal = last_epoch_of_removal(entry_.location);
    // An empty filesystem further up, or in memory, is more likely the place where an automounter makes mount
    // points.
    const bool is_its_place =
        nearest == entry_.location ||
        (nearest == platform::parent_of(entry_.location) && !platform::is_memory_filesystem(nearest));
    facts.is_on_blank_disk = !facts.stamp && is_its_place && facts.space.total > 0 && is_blank_disk(nearest);
    return facts;
}

void LocalNode::write_stamp(const Stamp& stamp) {
    const NodeFacts old = describe();
    const bool may_overwrite =
        old.stamp ? std::tie(old.stamp->store, old.stamp->identity) == std::tie(stamp.store, stamp.identity)
                  : !old.stamp_damage || old.may_be_of(stamp.store);
    if (!may_overwrite) {
        throw Error(Fault::bad_request, concat(quote(entry_.location), " is a node already"));
    }
    platform::make_directories_durably(std::string(platform::parent_of(stamp_path())));
    platform::replace_file_durably(stamp_path(), encode(stamp));
    keep_ballast(own_files_of(entry_.location));
}

void LocalNode::post_notice(const CatalogNotice& notice) {
    const std::optional<Stamp> stamp = read_stamp();
    expect_stamp(stamp, store_, entry_);
    write_notice(entry_.location, notice);
    if (!wire::has_checksum(platform::read_file(stamp_path()).value_or(""))) {
        write_stamp(stamp.value());
    }
}

std::vector<std::string> LocalNode::tidy(const std::string& name) {
    ReplicaFiles disk = files(name);
    keep_ballast(own_files_of(entry_.location));
    // A frozen disk must hang this call, which has a deadline, and not a check, which has none. Even the
    // removal of a file that is not there waits for it to thaw.
    platform::remove_file(join(own_files_of(entry_.location), "none"));
    return tidy_files(disk);
}

std::vector<JournalEntry> LocalNode::journal(const std::string& name, std::size_t most) {
    return read_journal(files(name).journal_path(), most);
}

void LocalNode::extend_journal(const std::string& name, const Destination& copy,
                               const std::vector<JournalEntry>& entries) {
    ReplicaFiles disk = files(name);
    store::extend_journal(disk, copy, entries);
}

std::vector<git::ObjectId> LocalNode::find_complete(const std::string& name, const Destination& copy,
                                                    const std::vector<git::ObjectId>& ids,
                                                    const RefTable& trusted) {
    return complete_in(files(name).open(copy), ids, trusted);
}

void LocalNode::abandon(const std::string& name, const Destination& copy) {
    ReplicaFiles disk = files(name);
    abandon_copy(disk, copy);
}

Compacted LocalNode::compact(const std::string& name, const Compaction& how) {
    ReplicaFiles disk = files(name);
    if (how.depth != Compaction::Depth::look) {
        disk.clear_incoming();
    }
    return store::compact(disk, how);
}

void LocalNode::lend(const std::string& lender, const std::string& name, const Destination& copy) {
    ReplicaFiles source = files(lender);
    ReplicaFiles target = files(name);
    const Destination rebuilt{.identity = copy.identity, .hash = copy.hash, .is_rebuild = true};
    lend_objects(source, target.open(rebuilt));
    platform::replace_file_durably(target.journal_path(rebuilt),
                                   platform::read_file(source.journal_path()).value_or(""));
}

Reply LocalNode::discard(const std::string& name, const Token& token, const Token& newest) {
    ReplicaFiles disk = files(name);
    return replica::discard(disk, token, newest);
}

std::optional<git::Repository> LocalNode::open_here(const std::string& name) {
    return files(name).open();
}

void LocalNode::serve(const std::string& name, const RefTable& refs, git::Service service,
                      ReadClient& client) {
    serve_reads(files(name).open(), refs, service, client);
}

} // namespace maka::store
