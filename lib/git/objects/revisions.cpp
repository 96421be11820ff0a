#include "git/objects/revisions.h"

#include "git/repo/known_variables.h"
#include "git/repo/programs.h"
#include "platform/base/error.h"
#include "platform/base/text.h"

namespace maka::git {
namespace {

// Git starts a helper at the top of the work tree, but `HEAD:./file` is relative to where the user was.
platform::Command in_users_directory(platform::Command command) {
    if (const std::string prefix = platform::environment_variable("GIT_PREFIX").value_or("");
        !prefix.empty()) {
        command.environment["GIT_WORK_TREE"] = platform::current_directory();
        command.arguments.insert(command.arguments.begin() + 1, {"-C", prefix});
    }
    return command;
}

enum class Parents { as_stored, as_replaced };

platform::Command with_parents(Parents parents, platform::Command command) {
    if (parents == Parents::as_stored) {
        command.environment["GIT_NO_REPLACE_OBJECTS"] = "1";
        command.environment["GIT_GRAFT_FILE"] = "";
    }
    // Git believes the graph unchecked, and a damaged one can make a rewrite look like a fast-forward.
    add_config(command.environment, "core.commitGraph", "false");
    // The user's own git has given this advice.
    add_config(command.environment, "advice.graftFileDeprecated", "false");
    return command;
}

Relation ask_git(const Repository& local, const ObjectId& old_id, const ObjectId& new_id, Parents parents) {
    const std::string types = output_of(with_parents(
        parents, batch_check(local, "%(objecttype)", concat(old_id.hex(), "^{}\n", new_id.hex(), "^{}\n"))));
    if (types != "commit\ncommit\n") {
        return types.starts_with(old_id.hex()) ? Relation::old_is_unknown : Relation::not_commits;
    }
    const auto command = with_parents(
        parents, git_command(local, {"merge-base", "--is-ancestor", old_id.hex(), new_id.hex()}));
    const platform::Exit exit = capture(command).exit;
    if (exit.code == 1) {
        return Relation::diverged;
    }
    expect_success(command, exit);
    return Relation::fast_forward;
}

Relation relate_in_process(OpenRepository& local, const ObjectId& old_id, const ObjectId& new_id) {
    const auto old_end = local.objects.peel(old_id);
    const auto new_end = local.objects.peel(new_id);
    if (!new_end) {
        local.objects.missing(new_id);
    }
    if (!old_end) {
        return Relation::old_is_unknown;
    }
    if (local.history.find(*old_end) == nullptr || local.history.find(*new_end) == nullptr) {
        return Relation::not_commits;
    }
    return local.history.is_ancestor(*old_end, *new_end) ? Relation::fast_forward : Relation::diverged;
}

} // namespace

std::vector<RefValue> ask_for_revisions(const Repository& local, const std::vector<std::string>& revisions) {
    if (revisions.empty()) {
        return {};
    }
    const std::string output =
        output_of(in_users_directory(batch_check(local, "%(objectname)", joined(revisions, "\n") + "\n")));
    std::string_view answers = output;
    std::vector<RefValue> values(revisions.size());
    for (RefValue& value : values) {
        value = ObjectId::parse(take_until(answers, '\n'), local.hash);
    }
    return values;
}

Relation relate(OpenRepository& local, const ObjectId& old_id, const ObjectId& new_id) {
    if (local.repository.hash == HashAlgorithm::sha1 &&
        (local.repository.side == Side::remote || !first_unknown_variable())) {
        try {
            return relate_in_process(local, old_id, new_id);
        } catch (const Error& error) {
            if (error.fault() != Fault::unknown_format) {
                throw;
            }
        }
    }
    return ask_git(local.repository, old_id, new_id, Parents::as_stored);
}

Relation relate_as_replaced(const Repository& local, const ObjectId& old_id, const ObjectId& new_id) {
    return ask_git(local, old_id, new_id, Parents::as_replaced);
}

} // namespace maka::git
