#include "helper/client.h"

#include "git/repo/config_files.h"
#include "git/repo/programs.h"
#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

namespace maka::helper {

Client::Client() {
    std::optional<git::Layout> layout = git::Layout::from_environment();
    git::Config config = git::read_client_config(layout);
    if (!layout) {
        config_ = std::move(config);
        return;
    }
    local_.emplace(std::move(*layout), std::move(config), git::Side::local);
    may_be_cloning_ = platform::is_absolute(platform::environment_variable("GIT_DIR").value_or("")) &&
                      local_->has_no_refs();
}

const git::Repository& Client::require_local() const {
    if (!local_) {
        throw Error(Fault::bad_request, "GIT_DIR does not name a local repository",
                    "git starts this program itself; try 'git clone maka::<path>'");
    }
    return *local_;
}

void Client::make_url_absolute(const std::string& remote_name, const std::string& path,
                               Cloning cloning) const {
    const std::string key = concat("remote.", remote_name, ".url");
    if (!local_ || platform::is_absolute(path) || local_->config.own().text(key) != "maka::" + path) {
        return;
    }
    const std::string& git_dir = local_->layout.git_dir;
    if (cloning == Cloning::unknown &&
        (!may_be_cloning_ || local_->config.find(concat("remote.", remote_name, ".fetch")) != nullptr ||
         platform::exists(platform::join(git_dir, "FETCH_HEAD")))) {
        return;
    }
    git::output_of(
        git::git_command(*local_, {"config", "--file", platform::join(git_dir, "config"), "--", key,
                                   "maka::" + platform::join(platform::current_directory(), path)}));
}

} // namespace maka::helper
