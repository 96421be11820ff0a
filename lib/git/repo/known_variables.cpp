#include "git/repo/known_variables.h"

#include "platform/base/system.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::git {
namespace {

// Globs for what follows `GIT_`.
constexpr std::string_view known_variable_globs =
    // Maka reads these as git does, or asks git where they matter.
    "COMMON_DIR CONFIG CONFIG_COUNT CONFIG_GLOBAL CONFIG_KEY_* CONFIG_NOSYSTEM CONFIG_PARAMETERS "
    "CONFIG_SYSTEM "
    "CONFIG_VALUE_* DIR EXEC_PATH NAMESPACE NO_LAZY_FETCH NO_REPLACE_OBJECTS OBJECT_DIRECTORY PREFIX "
    "PROTOCOL_FROM_USER REPLACE_REF_BASE AUTHOR_* COMMITTER_* "
    // Git has acted on these before it starts a helper.
    "ALLOW_PROTOCOL CEILING_DIRECTORIES DEFAULT_BRANCH DEFAULT_HASH DEFAULT_REF_FORMAT "
    "DISCOVERY_ACROSS_FILESYSTEM TEMPLATE_DIR "
    // The work tree and the index.
    "*_PATHSPECS *_UNTRACKED_CACHE ATTR_* IMPLICIT_WORK_TREE INDEX_FILE INDEX_VERSION OPTIONAL_LOCKS "
    "WORK_TREE "
    // The network and Git LFS.
    "ASKPASS CURL_* HTTP_* LFS_* PROTOCOL PROXY_* SMART_HTTP SSH* SSL_* TCP_* TERMINAL_PROMPT USER_AGENT "
    // What people see, and the tools that they use.
    "ADVICE ASK_YESNO COMPLETION_* DIFF_* DIFFTOOL_* EDITOR EXTERNAL_DIFF* FLUSH MAN_VIEWER MERGE_* "
    "MERGETOOL_* NOTES_* PAGER PAGER_IN_USE PRINT_SHA1_ELLIPSIS PROGRESS_DELAY PROMPT_* PS1_* PYTHON_* "
    "REDIRECT_STD* SEQUENCE_EDITOR TEXTDOMAINDIR TRACE* TRANSLOOP_DEBUG TRANSPORT_HELPER_DEBUG "
    // Git sets these for its hooks, scripts and servers.
    "AUTO_COMMENT_CHAR_CONFIG_WARNING_GIVEN CHERRY_PICK_HELP EXT_SERVICE* INTERNAL_GETTEXT_* "
    "INTERNAL_SUPER_PREFIX PROJECT_ROOT PUSH_CERT* PUSH_OPTION_* QUARANTINE_PATH REFLOG_ACTION "
    // Jenkins and GitLab set these, and git does not read them.
    "BRANCH CHECKOUT CHECKOUT_DIR CLEAN_FLAGS CLONE_EXTRA_FLAGS CLONE_PATH COMMIT DEPTH FETCH_EXTRA_FLAGS "
    "LOCAL_BRANCH PASSWORD PREVIOUS_COMMIT PREVIOUS_SUCCESSFUL_COMMIT STRATEGY SUBMODULE_DEPTH "
    "SUBMODULE_FORCE_HTTPS SUBMODULE_PATHS SUBMODULE_STRATEGY SUBMODULE_UPDATE_FLAGS TAG_MESSAGE TAG_NAME "
    "URL "
    "URL_* USERNAME "
    // Nor these, which are common in build scripts.
    "COMMIT_HASH COMMIT_ID COMMIT_MESSAGE COMMIT_SHA EMAIL HASH REF REPO REPO_URL REPOSITORY REV REVISION "
    "SHA "
    "TAG TOKEN USER USER_EMAIL USER_NAME VERSION";

} // namespace

std::optional<std::string> first_unknown_variable() {
    static const std::vector<std::string_view> globs = split(known_variable_globs, ' ');
    for (const auto& variable : platform::current_environment()) {
        if (std::string_view name = variable.first;
            take_prefix(name, "GIT_") &&
            std::ranges::none_of(globs, [&](std::string_view glob) { return glob_matches(glob, name); })) {
            return variable.first;
        }
    }
    return std::nullopt;
}

} // namespace maka::git
