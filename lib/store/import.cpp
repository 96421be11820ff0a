#include "store/import.h"

#include "git/programs.h"
#include "platform/log.h"
#include "platform/path.h"
#include "platform/text.h"
#include "store/cargo.h"
#include "store/policy.h"
#include "transfer/route.h"

namespace maka::store {
namespace {

transfer::Cause what_would_be_dropped(const git::Repository& source) {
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
    return transfer::cause_in_hooks(source);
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

} // namespace

Seed seed_from(admission::Ticket ticket, const std::string& default_head) {
    const auto source =
        std::make_shared<transfer::Endpoint>(std::move(ticket).redeem(admission::Purpose::read));
    const git::Repository& repository = source->repository;
    if (const transfer::Cause cause = what_would_be_dropped(repository)) {
        throw Error(
            Fault::unsupported,
            concat("a store cannot keep all of ", quote(repository.layout.git_dir), ": ", *cause),
            "a store runs no hooks, and takes neither signed pushes nor LFS; keep it as a plain repository");
    }
    const git::Config own = repository.config.own();
    refuse_other_rules(own);

    platform::Command listing =
        git::git_command(repository, {"for-each-ref", "--format=%(objectname) %(refname)"});
    listing.captures_errors = true;
    std::vector<git::ObjectId> ids;
    std::vector<Change> refs;
    git::for_each_output_line(listing, [&](std::string_view line) {
        const auto id = git::ObjectId::parse(line.substr(0, line.find(' ')), repository.hash);
        if (!id) {
            throw Error(Fault::damaged_ref,
                        concat("git says of ", quote(repository.layout.git_dir), ": ", line));
        }
        if (const std::string_view name = line.substr(line.find(' ') + 1); !git::is_per_worktree_ref(name)) {
            ids.push_back(*id);
            refs.push_back({std::string(name), std::nullopt, std::nullopt});
        }
    });
    const std::vector<Tip> tips = describe_tips(*source, ids);
    for (std::size_t index = 0; index < refs.size(); ++index) {
        refs[index].to = tips[index].target;
    }
    const git::Captured head =
        git::capture(git::git_command(repository, {"symbolic-ref", "--quiet", "HEAD"}));
    if (!head.exit.succeeded()) {
        log::warning(concat("the source's HEAD is detached, so the default branch is ", quote(default_head)));
    }
    return {RefTable(repository.hash, head.exit.succeeded() ? std::string(trim(head.output)) : default_head)
                .with(std::move(refs)),
            policy_in(own), [source](const Order& order) { return collect_cargo(*source, nullptr, order); }};
}

} // namespace maka::store
