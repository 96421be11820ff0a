#include "store/integrity.h"

#include "git/programs.h"
#include "platform/path.h"
#include "platform/text.h"
#include "store/cargo.h"
#include "transfer/object_walk.h"

namespace maka::store {
namespace {

// The walk takes a tree's word for what each entry is.
bool are_there_as_named(git::ObjectDatabase& objects, const transfer::ObjectList& list) {
    git::IdMap<git::ObjectType> types;
    for (const transfer::ListedObject& object : list) {
        const std::optional<git::ObjectType> type = objects.type_of(object.id);
        if (!type) {
            return false;
        }
        types[object.id] = *type;
    }
    for (const auto& [id, type] : types) {
        const git::Object tree = type == git::ObjectType::tree ? objects.read(id) : git::Object{type, {}};
        for (std::string_view entries = tree.data; !entries.empty();) {
            const git::TreeEntry entry = git::take_tree_entry(id, entries);
            const auto listed =
                entry.kind == git::TreeEntry::Kind::submodule ? types.end() : types.find(entry.id);
            if (listed != types.end() &&
                listed->second != (entry.kind == git::TreeEntry::Kind::tree ? git::ObjectType::tree
                                                                            : git::ObjectType::blob)) {
                return false;
            }
        }
    }
    return true;
}

platform::Command walk_command(const git::Repository& repository, const char* selection) {
    platform::Command command =
        git::git_command(repository, {"rev-list", "--objects", "--no-object-names", selection});
    command.environment["GIT_NO_REPLACE_OBJECTS"] = "1";
    command.captures_errors = true;
    return command;
}

// The first line of a program's output that `counts`.
std::string first_complaint(const platform::Command& command, bool& has_failed,
                            const std::function<bool(std::string_view)>& counts) {
    const auto [exit, output] = git::capture(command);
    if (exit.signal != 0) {
        git::expect_success(command, exit);
    }
    has_failed = !exit.succeeded();
    for (std::string_view rest = output; !rest.empty();) {
        if (const std::string_view line = take_until(rest, '\n'); counts(line)) {
            return std::string(line);
        }
    }
    return {};
}

std::string damage_in_packs(const git::Repository& replica) {
    constexpr std::string_view extension = ".idx";
    const std::string directory = platform::join(replica.layout.object_dir, "pack");
    try {
        for (const auto& [name, kind] : platform::list_directory(directory)) {
            if (name.ends_with(extension)) {
                if (const auto pack = git::Pack::open(
                        platform::join(directory, name.substr(0, name.size() - extension.size())),
                        replica.hash)) {
                    pack->verify();
                }
            }
        }
    } catch (const Error& error) {
        return error.what();
    }
    return {};
}

} // namespace

bool is_complete(const git::Repository& repository, const std::vector<git::ObjectId>& tips,
                 const RefTable& trusted) {
    if (tips.empty()) {
        return true;
    }
    if (repository.hash == git::HashAlgorithm::sha1) {
        transfer::Endpoint replica(repository);
        const Order order{tips, trusted};
        transfer::Holdings holdings = holdings_of(replica, order);
        try {
            auto list = walk_short_lines(replica, order);
            if (list || (list = walk_objects(replica, holdings, tips, transfer::longest_walk_in_process))) {
                return are_there_as_named(replica.objects, *list);
            }
        } catch (const Error& error) {
            if (error.fault() == Fault::missing_object) {
                return false;
            }
            if (error.fault() != Fault::unknown_format) {
                throw;
            }
        }
    }
    // Not `--quiet`: the output is what shows that a long walk makes progress.
    platform::Command command = walk_command(repository, "--stdin");
    command.input = revision_lines(tips) + revision_lines(trusted.tips(), "^");
    return platform::run(command, [](std::string_view) {}).succeeded();
}

std::string find_damage(const git::Repository& replica) {
    platform::Command fsck =
        git::git_command(replica, {"fsck", "--full", "--no-dangling", "--no-reflogs", "--no-progress"});
    fsck.captures_errors = true;
    bool has_failed = false;
    std::string damage = first_complaint(fsck, has_failed, [](std::string_view line) {
        const auto says = [&](const char* word) { return line.find(word) != std::string_view::npos; };
        return says("/objects/") && (says("mismatch") || says("corrupt"));
    });
    if (!has_failed || !damage.empty() || !(damage = damage_in_packs(replica)).empty()) {
        return damage;
    }
    // Git also objects to old history that breaks its later rules, and to rubbish that no ref reaches.
    platform::Command walk = walk_command(replica, "--all");
    walk.arguments.insert(walk.arguments.end(), {"--verify-objects", "--quiet"});
    damage = first_complaint(walk, has_failed, [](std::string_view line) {
        return line.starts_with("fatal:") || line.starts_with("error: hash mismatch");
    });
    return damage.empty() && has_failed ? "git cannot walk its history" : damage;
}

} // namespace maka::store
