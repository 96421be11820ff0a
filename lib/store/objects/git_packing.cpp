#include "store/objects/git_packing.h"

#include "git/repo/programs.h"
#include "platform/base/file.h"
#include "platform/base/text.h"
#include "store/objects/integrity.h"

namespace maka::store {

using git::ObjectId;

std::vector<ObjectId> held_tips(const ObjectRequest& request) {
    std::vector<ObjectId> tips = request.held.tips();
    tips.insert(tips.end(), request.also_held.begin(), request.also_held.end());
    return tips;
}

std::vector<ObjectId> present_in(const git::Repository& repository, const std::vector<ObjectId>& ids) {
    // Without `--objects` it prints commits only, and without `--filter` all that their trees hold.
    platform::Command command = git::git_command(
        repository, {"rev-list", "--no-walk", "--objects", "--no-object-names", "--filter=tree:0",
                     "--ignore-missing", "--missing=allow-any", "--stdin"});
    command.input = revision_lines(ids);
    std::vector<ObjectId> present;
    git::for_each_output_line(command, [&](std::string_view line) {
        present.push_back(ObjectId::parse(line, repository.hash).value());
    });
    return present;
}

std::string revision_lines(const std::vector<ObjectId>& ids, std::string_view prefix) {
    std::string lines;
    for (const ObjectId& id : ids) {
        lines += concat(prefix, id.hex(), "\n");
    }
    return lines;
}

void pack_with_git(const git::Repository& source, const ObjectRequest& request, const std::string& path) {
    platform::Command pack =
        git::git_command(source, {"pack-objects", "--revs", "--stdout", "--delta-base-offset", "--quiet"});
    pack.input = revision_lines(request.wanted) + revision_lines(present_in(source, held_tips(request)), "^");
    platform::File file = platform::File::require(path, platform::File::Mode::create_new);
    git::expect_success(pack, platform::run(pack, [&](std::string_view piece) { file.write(piece); }));
    file.close();
}

void index_pack(const git::Repository& repository, const std::string& stem) {
    run_with_progress(git::git_command(repository, {"index-pack", "-v", "--index-version=2", stem + ".pack"}),
                      repository);
}

std::string run_with_progress(platform::Command command, const git::Repository& repository) {
    git::sync_everything(command.environment);
    std::string output;
    const git::Diagnostics said =
        git::diagnose(std::move(command), [&](std::string_view piece) { output += piece; });
    if (!said.exit.succeeded()) {
        throw Error(Fault::damaged_object,
                    concat(quote(said.program), " failed: ", confirmed_finding(said, repository)));
    }
    return output;
}

} // namespace maka::store
