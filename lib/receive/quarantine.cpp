#include "receive/quarantine.h"

#include "git/repo/config_files.h"
#include "git/repo/diagnostics.h"
#include "git/repo/programs.h"
#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

namespace maka::receive {

Quarantine::Quarantine(git::HashAlgorithm hash, std::shared_ptr<const git::Repository> lender)
    : lender_(std::move(lender)), scratch_({.hash = hash, .lender = lender_.get()}) {
    const git::Layout layout = scratch_.layout();
    // Without the lender's boundary, its history would look damaged from here.
    if (const auto boundary = lender_
                                  ? platform::read_file(platform::join(lender_->layout.common_dir, "shallow"))
                                  : std::nullopt) {
        platform::write_new_file(platform::join(layout.common_dir, "shallow"), *boundary);
    }
    opened_.emplace(git::Repository(layout, git::read_remote_config(layout), git::Side::remote));
}

void Quarantine::add_pack(const platform::File& input) {
    git::Repository repository = objects().repository;
    platform::Command command =
        git::git_command(repository, {"index-pack", "--stdin", "--fix-thin", "--index-version=2"});
    command.input_file = &input;
    // The copies in the destination are the ones that must be durable.
    git::add_config(command.environment, "core.fsync", "none");
    const git::Diagnostics said = git::diagnose(std::move(command), [](std::string_view) {});
    if (!said.exit.succeeded()) {
        throw Error(Fault::damaged_object, concat("the pushed pack cannot be read: ", said.last_line));
    }
    opened_.emplace(std::move(repository));
}

} // namespace maka::receive
