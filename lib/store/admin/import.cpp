#include "store/admin/import.h"

#include "git/refs/ref_reader.h"
#include "git/repo/programs.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "store/model/repository_rules.h"
#include "store/objects/integrity.h"
#include "store/objects/object_set.h"
#include "store/objects/tips.h"
#include "transfer/route/route.h"

namespace maka::store {
namespace {

transfer::HandOverReason what_would_be_dropped(const git::Repository& source) {
    if (source.is_incomplete()) {
        return "it is shallow or partial";
    }
    if (!platform::list_directory(platform::join(source.layout.common_dir, "lfs/objects"), 1).empty()) {
        return "it has Git LFS objects";
    }
    const git::Config own = source.config.own();
    for (const git::ConfigEntry& entry : own.entries()) {
        if (entry.key == "receive.certnonceseed") {
            return "it takes signed pushes (receive.certNonceSeed)";
        }
        if (entry.key.starts_with("hook.") && entry.key.ends_with(".event")) {
            return concat("it has the hook ", entry.key);
        }
    }
    return transfer::reason_in_hooks(source);
}

void refuse_other_rules(const git::Config& config) {
    for (const git::ConfigEntry& entry : config.entries()) {
        if (entry.key.ends_with(".hiderefs") ||
            ((entry.key == "receive.fsckobjects" || entry.key == "transfer.fsckobjects") &&
             git::parse_boolean(entry.value) != false) ||
            entry.key == "receive.maxinputsize") {
            throw Error(Fault::unsupported,
                        concat("the source sets ", entry.key, ", which a store does not honour"),
                        "unset it there, or import a mirror clone, if the store may do without it");
        }
    }
}

// Lines of "<id> <name>". Git leaves out a ref that it cannot read, with a warning at most.
std::string list_every_ref(const git::Repository& source) {
    // This throws if the value of a ref is lost, so these are files that hold none.
    const git::UnreadableRefs strays =
        source.has_file_refs ? git::RefReader(source.layout, source.hash).snapshot().unreadable()
                             : git::UnreadableRefs();
    std::string lines;
    const git::Diagnostics said = git::diagnose(
        git::git_command(source, {"for-each-ref", "--format=%(objectname) %(refname)"}),
        [&](std::string_view piece) { lines += piece; }, &log::standard_error());
    const auto fail_for = [&](std::string_view line) {
        throw Error(Fault::damaged_ref, concat("git says of ", quote(source.layout.git_dir), ": ", line),
                    "'git fsck' there lists what is broken; mend or delete those refs");
    };
    if (!said.exit.succeeded()) {
        fail_for(confirmed_finding(said, source));
    }
    for (const std::string& warning : said.warnings) {
        if (std::string_view ref = warning;
            take_prefix(ref, "warning: ignoring broken ref ") && !strays.contains(ref)) {
            fail_for(warning);
        }
    }
    return lines;
}

} // namespace

Seed seed_from(admission::Ticket ticket, const std::string& default_head) {
    const auto source =
        std::make_shared<git::OpenRepository>(std::move(ticket).redeem(admission::Purpose::read));
    const git::Repository& repository = source->repository;
    if (const transfer::HandOverReason cause = what_would_be_dropped(repository)) {
        throw Error(
            Fault::unsupported,
            concat("a store cannot keep all of ", quote(repository.layout.git_dir), ": ", *cause),
            "a store runs no hooks, and takes neither signed pushes nor LFS; keep it as a plain repository");
    }
    const git::Config own = repository.config.own();
    refuse_other_rules(own);

    const std::string listing = list_every_ref(repository);
    std::vector<git::ObjectId> ids;
    std::vector<Change> refs;
    for (std::string_view rest = listing; !rest.empty();) {
        std::string_view name = take_until(rest, '\n');
        const auto id = git::ObjectId::parse(take_until(name, ' '), repository.hash);
        if (!id) {
            throw Error(Fault::git_failed, "'git for-each-ref' printed a line without an id");
        }
        if (!git::is_per_worktree_ref(name)) {
            ids.push_back(*id);
            refs.push_back({std::string(name), std::nullopt, std::nullopt});
        }
    }
    const std::vector<Tip> tips = describe_tips(*source, ids);
    for (std::size_t index = 0; index < refs.size(); ++index) {
        refs[index].to = tips[index].target;
    }
    const std::optional<std::string> head =
        git::ask_for_branch_of_head(repository, repository.layout.git_dir);
    if (!head) {
        log::warning(concat("the source's HEAD is detached, so the default branch is ", quote(default_head)));
    }
    return {RefTable(repository.hash, head.value_or(default_head)).with(std::move(refs)), policy_in(own),
            [source](const ObjectRequest& request) { return collect_objects(*source, nullptr, request); }};
}

} // namespace maka::store
