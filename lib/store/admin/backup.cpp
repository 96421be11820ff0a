#include "store/admin/backup.h"

#include "git/repo/programs.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/fs/durable.h"
#include "platform/fs/path_lock.h"
#include "platform/fs/temporary_file.h"
#include "store/mend/salvage.h"
#include "store/model/json.h"
#include "store/model/names.h"
#include "store/objects/git_packing.h"
#include "store/objects/object_set.h"
#include "store/objects/snapshot_repository.h"

namespace maka::store {
namespace {

using platform::join;

constexpr std::string_view home_suffix = "@backup";
constexpr const char* manifest_name = "manifest.json";

struct Manifest {
    RefTable refs;
    std::vector<catalog::PolicyEntry> policy = {};
    // The bundles that are needed are numbered from `first` on, and have these sizes.
    std::size_t first = 1;
    std::vector<std::uint64_t> sizes = {};

    [[nodiscard]] std::size_t next() const { return first + sizes.size(); }
};

std::string home_of(const std::string& directory, const std::string& name) {
    return concat(directory, "/", name, home_suffix);
}

std::string bundle_path(const std::string& home, std::size_t number) {
    constexpr std::size_t digits = 6;
    const std::string text = std::to_string(number);
    return concat(home, "/", std::string(digits - std::min(digits, text.size()), '0'), text, ".bundle");
}

std::optional<Manifest> read_manifest(const std::string& home) {
    const std::string path = join(home, manifest_name);
    const std::optional<std::string> text = platform::read_file(path);
    if (!text) {
        return std::nullopt;
    }
    try {
        const Json content = wire::parse_document(*text, quote(path));
        Manifest manifest{content.at("refs").get<RefTable>(), content.at("policy"), content.at("first"),
                          content.at("sizes")};
        if (manifest.refs.checksum() != content.at("checksum").get<std::string>()) {
            wire::damaged_document(quote(path), "its refs do not match its checksum");
        }
        return manifest;
    } catch (const Json::exception& error) {
        wire::damaged_document(quote(path), error.what());
    }
}

void write_manifest(const std::string& home, const Manifest& manifest) {
    platform::replace_file_durably(join(home, manifest_name),
                                   wire::to_document({{"refs", manifest.refs},
                                                      {"checksum", manifest.refs.checksum()},
                                                      {"policy", manifest.policy},
                                                      {"first", manifest.first},
                                                      {"sizes", manifest.sizes}}));
}

// The size of each bundle, by its number.
std::map<std::size_t, std::uint64_t> bundles_in(const std::string& home) {
    std::map<std::size_t, std::uint64_t> bundles;
    for (const platform::DirectoryEntry& entry : platform::list_directory(home)) {
        const auto number =
            static_cast<std::size_t>(parse_integer(entry.name.substr(0, entry.name.find('.'))).value_or(0));
        if (const auto status = platform::status_of(bundle_path(home, number))) {
            bundles[number] = status->size;
        }
    }
    return bundles;
}

bool is_whole(const Manifest& manifest, const std::map<std::size_t, std::uint64_t>& bundles) {
    std::size_t number = manifest.first;
    return std::ranges::all_of(manifest.sizes, [&](std::uint64_t size) {
        const auto bundle = bundles.find(number++);
        return bundle != bundles.end() && bundle->second == size;
    });
}

std::string bundle_header(const RefTable& refs, const RefTable& earlier) {
    std::string header = refs.hash() == git::HashAlgorithm::sha1
                             ? "# v2 git bundle\n"
                             : concat("# v3 git bundle\n@object-format=", name_of(refs.hash()), "\n");
    // Git takes only commits here, and only branches are sure to name one.
    earlier.snapshot().for_each([&](const git::RefView& ref) {
        header += ref.name.starts_with("refs/heads/") ? concat("-", ref.id.hex(), "\n") : "";
    });
    if (const std::optional<Target> head = refs.find(refs.head())) {
        header += concat(head->id.hex(), " HEAD\n");
    }
    refs.snapshot().for_each(
        [&](const git::RefView& ref) { header += concat(ref.id.hex(), " ", ref.name, "\n"); });
    return header + "\n";
}

// Asks each usable replica in turn, until one gives sound objects.
void gather(Store& store, const ReplicaStates& states, const ObjectRequest& request,
            const git::Repository& scratch) {
    std::optional<Error> failure;
    for (const Replica& replica : states.replicas) {
        try {
            if (replica.is_usable()) {
                return install_objects(*objects_on(store, states.name, replica.node)(request), scratch);
            }
        } catch (const Error& error) {
            log::warning(concat(quote(states.name), " on ", replica.node, ": ", error.what()));
            failure = error;
        }
    }
    throw Error(failure.value());
}

std::uint64_t write_bundle(Store& store, const ReplicaStates& states, const RefTable& earlier,
                           const std::string& path) {
    const RefTable& refs = states.expect_refs();
    const SnapshotRepository scratch(RefTable(refs.hash(), refs.head()),
                                     std::string(platform::parent_of(path)));
    gather(store, states, {new_tips(earlier.changes_to(refs)), earlier}, scratch.repository());

    platform::TemporaryFile bundle(join(scratch.repository().layout.git_dir, "bundle-"), 0666);
    bundle.file().write(bundle_header(refs, earlier));
    platform::Command pack = git::git_command(scratch.repository(),
                                              {"pack-objects", "--stdout", "--delta-base-offset", "--quiet"});
    pack.input = git::output_of(
        git::git_command(scratch.repository(),
                         {"cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)"}));
    git::expect_success(pack,
                        platform::run(pack, [&](std::string_view piece) { bundle.file().write(piece); }));
    const std::uint64_t size = bundle.status().size;
    bundle.close();
    check(platform::sync_path(bundle.path()), "sync", bundle.path());
    platform::rename_durably(std::move(bundle).release(), path);
    return size;
}

void unbundle(const std::string& home, const Manifest& manifest, const git::Repository& scratch) {
    for (std::size_t number = manifest.first; number < manifest.next(); ++number) {
        // Only the pack: git would look for the earlier bundles' commits among the refs, and there are none.
        const std::string path = bundle_path(home, number);
        const auto bundle = platform::MappedFile::open(path);
        const std::size_t end_of_header = bundle ? bundle->bytes().find("\n\n") : std::string_view::npos;
        if (end_of_header == std::string_view::npos) {
            throw Error(Fault::damaged_object, concat(quote(path), " is missing, or is not a bundle"));
        }
        const std::string stem = concat(scratch.layout.object_dir, "/pack/pack-", number);
        platform::write_new_file(stem + ".pack", bundle->bytes().substr(end_of_header + 2));
        try {
            index_pack(scratch, stem);
        } catch (const Error& error) {
            throw Error(error.fault(), concat(quote(path), ": ", error.what()));
        }
    }
}

} // namespace

BackedUp back_up(Store& store, const std::string& name, const std::string& directory,
                 const BackupOptions& how) {
    const std::string home = home_of(directory, name);
    const bool is_dry_run = how.mode == RunMode::dry_run;
    std::optional<platform::PathLock> alone;
    if (!is_dry_run) {
        platform::make_directories_durably(home);
        if (alone.emplace(home).try_take() == platform::PathLock::Attempt::busy) {
            throw Error(Fault::io_error, concat("another backup is writing to ", quote(home)));
        }
        for (const platform::DirectoryEntry& entry : platform::list_directory(home)) {
            if (entry.name.starts_with("maka-") || entry.name.starts_with(concat(manifest_name, ".new-"))) {
                platform::remove_tree(join(home, entry.name)); // Left by a backup that was killed.
            }
        }
    }
    const ReplicaStates states = read_replica_states(store, name, Goal::write);
    const RefTable& refs = states.expect_refs();
    const RefTable none(refs.hash(), refs.head());
    const std::map<std::size_t, std::uint64_t> bundles = bundles_in(home);
    std::optional<Manifest> old = how.starts_anew ? std::nullopt : read_manifest(home);
    if (old && (old->refs.hash() != refs.hash() || !is_whole(*old, bundles))) {
        log::warning(concat("the bundles in ", quote(home),
                            " cannot be added to, so it starts again with a whole one"));
        old.reset();
    }
    Manifest manifest = old.value_or(Manifest{none, {}, bundles.empty() ? 1 : bundles.rbegin()->first + 1});
    BackedUp result{.has_changed = !old || manifest.refs.checksum() != refs.checksum() ||
                                   manifest.policy != states.record.state.policy};
    if (manifest.refs.text() != refs.text() && refs.text() != none.text()) {
        result.bundle = bundle_path(home, manifest.next());
        result.bytes = is_dry_run ? 0 : write_bundle(store, states, manifest.refs, *result.bundle);
        manifest.sizes.push_back(result.bytes);
    }
    if (is_dry_run) {
        return result;
    }
    if (result.has_changed) {
        write_manifest(home, {refs, states.record.state.policy, manifest.first, manifest.sizes});
    }
    // Bundles that are no longer needed are kept, since they may hold what the repository has lost since.
    for (const auto& [number, size] : bundles) {
        if (number < manifest.first || number >= manifest.next()) {
            platform::rename_durably(bundle_path(home, number), bundle_path(join(home, "earlier"), number));
        }
    }
    return result;
}

std::vector<std::string> names_to_back_up(Store& store) {
    std::vector<std::string> names = repository_names(store, std::nullopt);
    std::erase_if(names, [](const std::string& name) { return name.starts_with(removed_prefix); });
    return names;
}

std::vector<std::string> backed_up_names(const std::string& directory) {
    std::vector<std::string> names = names_below(directory, home_suffix);
    std::erase_if(names, [&](const std::string& name) {
        return !platform::exists(join(home_of(directory, name), manifest_name));
    });
    std::ranges::sort(names);
    return names;
}

RestoreOutcome restore_backup(Store& store, const std::string& name, const std::string& directory,
                              RunMode mode) {
    const std::string home = home_of(directory, name);
    const std::optional<Manifest> stored = read_manifest(home);
    if (!stored) {
        throw Error(Fault::repository_missing, concat(quote(directory), " holds no backup of it"));
    }
    const Manifest& manifest = *stored;
    std::optional<ReplicaStates> there;
    if (const std::optional<Record> record = store.find(name); record && !record->state.is_gone) {
        if (record->state.checksum != manifest.refs.checksum()) {
            throw Error(Fault::repository_exists,
                        concat("the store already has a repository ", quote(name), " with other refs"),
                        "restore into a new store, or rename that repository first");
        }
        there = read_replica_states(store, name, *record, Goal::report);
        if (there->usable() + there->count(Condition::ahead) > 0) {
            return RestoreOutcome::unchanged;
        }
        if (there->count(Condition::down) == there->replicas.size()) {
            there->fail_for_quorum("has no node to be restored to");
        }
    }
    const SnapshotRepository scratch(RefTable(manifest.refs.hash(), manifest.refs.head()));
    unbundle(home, manifest, scratch.repository());
    if (mode == RunMode::dry_run) {
        return RestoreOutcome::restored;
    }
    if (there) {
        return salvage(store, *there, &scratch.repository(), manifest.refs).empty()
                   ? RestoreOutcome::unchanged
                   : RestoreOutcome::restored;
    }
    git::OpenRepository source(scratch.repository());
    const LaggingNodes lagging_nodes =
        create(store, name, {manifest.refs, manifest.policy, [&](const ObjectRequest& request) {
                                 return collect_objects(source, nullptr, request);
                             }});
    if (lagging_nodes) {
        log::warning(concat("not every replica of ", quote(name), " was written (", *lagging_nodes, ")"));
    }
    return RestoreOutcome::restored;
}

} // namespace maka::store
