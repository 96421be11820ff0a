#include "git/ref_update/reflog.h"

#include "git/repo/programs.h"
#include "platform/base/error.h"
#include "platform/base/file.h"
#include "platform/base/filesystem.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <cstdlib>

namespace maka::git {
namespace {

// Empty where git would have to guess the value or tidy it.
std::string plain_identity_part(const Config& config, const char* variable, std::string_view field) {
    auto value = platform::environment_variable(variable);
    value = value ? value : config.text(concat("committer.", field));
    value = value ? value : config.text(concat("user.", field));
    const auto is_stripped_at_ends = [](char character) {
        return static_cast<unsigned char>(character) <= ' ' ||
               std::string_view(".,:;\"\\'").find(character) != std::string_view::npos;
    };
    if (!value || value->empty() || value->find_first_of("<>\n") != std::string::npos ||
        is_stripped_at_ends(value->front()) || is_stripped_at_ends(value->back())) {
        return {};
    }
    return *value;
}

std::string committer_identity(const Repository& repository) {
    const std::string name = plain_identity_part(repository.config, "GIT_COMMITTER_NAME", "name");
    const std::string email = plain_identity_part(repository.config, "GIT_COMMITTER_EMAIL", "email");
    if (!name.empty() && !email.empty() && !platform::environment_variable("GIT_COMMITTER_DATE")) {
        const platform::WallTime now = platform::wall_time();
        const int minutes = std::abs(now.minutes_east_of_utc);
        const std::string zone = std::to_string(10000 + minutes / 60 * 100 + minutes % 60).substr(1);
        return concat(name, " <", email, "> ", now.seconds, now.minutes_east_of_utc < 0 ? " -" : " +", zone);
    }
    // Unlike `git var GIT_COMMITTER_IDENT`, the full list guesses where nothing is set, as reflogs do.
    std::string identity;
    for_each_output_line(git_command(repository, {"var", "-l"}), [&](std::string_view line) {
        if (take_prefix(line, "GIT_COMMITTER_IDENT=")) {
            identity = line;
        }
    });
    return identity;
}

} // namespace

void ReflogEntry::take_back() const {
    // HEAD's log is not under the ref's lock, so someone else may have added to it.
    if (platform::FileStatus status;
        platform::get_status(path, status) || status.size > end || status.size < start) {
        return;
    }
    if (made_the_file && start == 0) {
        platform::remove_file(path);
    } else {
        platform::truncate_file(path, start);
    }
}

Reflog::Reflog(const Repository& repository, std::string message)
    : repository_(repository), permissions_(repository.config), message_(std::move(message)),
      log_everything_(to_lower(repository.config.text("core.logAllRefUpdates").value_or("")) == "always"),
      log_branches_(log_everything_ || repository.config.boolean("core.logAllRefUpdates")
                                           .value_or(repository.config.boolean("core.bare") == false)) {}

bool Reflog::prepare(std::string_view name) {
    const bool branch_like = name == "HEAD" || name.starts_with("refs/heads/") ||
                             name.starts_with("refs/remotes/") || name.starts_with("refs/notes/");
    if (!log_everything_ && !(log_branches_ && branch_like)) {
        const auto status = platform::status_of(path_of(name));
        if (!status || status->kind != platform::FileKind::file) {
            return false;
        }
    }
    if (identity_.empty()) {
        identity_ = committer_identity(repository_);
    }
    return true;
}

ReflogEntry Reflog::append(std::string_view name, const RefValue& from, const RefValue& to) const {
    const std::string path = path_of(name);
    const auto before = platform::status_of(path);
    std::optional<platform::File> file;
    const auto open = [&] {
        std::error_code error;
        file = platform::File::try_open(path, platform::File::Mode::append_or_create, error);
        return error;
    };
    std::error_code error = permissions_.with_directory_for(path, open);
    if (error == std::errc::is_a_directory && remove_empty_tree(path)) {
        error = open();
    }
    if (!file) {
        fail(error, "append to", path);
    }
    const ObjectId zero(repository_.hash);
    const std::string line =
        concat(from.value_or(zero).hex(), " ", to.value_or(zero).hex(), " ", identity_, "\t", message_, "\n");
    const std::uint64_t start = file->status().size;
    ReflogEntry entry{path, start, start + line.size(),
                      !before || before->kind == platform::FileKind::directory};
    try {
        if (start == 0) {
            permissions_.apply(path);
        }
        file->write(line);
        file->close();
    } catch (const Error&) {
        entry.take_back(); // Half a line would spoil the next one too.
        throw;
    }
    return entry;
}

std::string Reflog::path_of(std::string_view name) const {
    return concat(repository_.layout.home_of_ref(name), "/logs/", name);
}

bool remove_empty_tree(const std::string& path) {
    for (const auto& entry : platform::list_directory(path)) {
        if (entry.kind != platform::FileKind::directory ||
            !remove_empty_tree(platform::join(path, entry.name))) {
            return false;
        }
    }
    const std::error_code error = platform::remove_empty_directory(path);
    return !error || error == std::errc::no_such_file_or_directory;
}

} // namespace maka::git
