#include "admission/repository_probe.h"

#include "git/refs/ref_reader.h"
#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

namespace maka::admission {
namespace {

using platform::join;

Refusal not_a_repository(std::string_view path, std::string_view why) {
    return {Layer::repository, Reason::not_a_repository,
            concat(quote(path), " is not a Git repository: ", why),
            "check the URL; 'git init --bare' makes a new repository"};
}

std::error_code check_listable(const std::string& directory) {
    return platform::check_access(directory + "/", platform::Access::list_directory);
}

// All that git asks of HEAD before it knows the repository's format.
bool looks_like_head(std::string_view content) {
    if (take_prefix(content, "ref:")) {
        return trim(content).starts_with("refs/");
    }
    return git::parse_ref_file(content, git::HashAlgorithm::sha1) ||
           git::parse_ref_file(content, git::HashAlgorithm::sha256);
}

std::optional<Refusal> examine(Probe& probe) {
    std::optional<std::string> git_dir = probe.path;
    if (probe.status.kind != platform::FileKind::directory) {
        const auto target = git::read_gitfile(probe.path);
        probe.is_gitfile = target.has_value();
        git_dir = target ? platform::real_path_of(*target) : std::nullopt;
        if (!git_dir) {
            return not_a_repository(probe.path,
                                    concat("it points to ", quote(target.value_or("")), ", which is gone"));
        }
    }
    probe.layout = git::Layout::of(*git_dir);
    const auto head = git::read_ref_file(join(*git_dir, "HEAD"));
    probe.head = head.value_or("");
    auto defect = check_directories(probe.layout);
    if (defect && !head && defect->reason != Reason::path_unreadable) {
        return not_a_repository(*git_dir, "it has no HEAD");
    }
    if ((!defect || defect->reason == Reason::objects_missing) && !looks_like_head(probe.head)) {
        return invalid_head(probe.layout);
    }
    return defect;
}

std::optional<Probe> probe_candidate(const std::string& path, std::error_code& error) {
    Probe probe;
    error = platform::get_status(path, probe.status);
    error = error ? error : platform::get_real_path(path, probe.path);
    if (error) {
        return std::nullopt;
    }
    try {
        probe.defect = examine(probe);
    } catch (const Error& failure) {
        probe.defect = unreadable(Layer::repository, probe.path, {});
        probe.defect->message = failure.what();
    }
    return probe;
}

} // namespace

Refusal unreadable(Layer layer, std::string_view path, std::error_code error) {
    return {layer, Reason::path_unreadable, concat("cannot read ", quote(path), ": ", error.message()),
            "check the permissions of that path and of the directories above it"};
}

Refusal invalid_head(const git::Layout& layout) {
    return {
        Layer::repository, Reason::head_invalid,
        concat(quote(join(layout.git_dir, "HEAD")), " is missing, or names neither a branch nor a commit"),
        "write 'ref: refs/heads/<default branch>' into that file"};
}

std::optional<Refusal> check_directories(const git::Layout& layout) {
    const std::string refs = join(layout.common_dir, "refs");
    if (const std::error_code error = check_listable(refs)) {
        return platform::is_absent(error) ? not_a_repository(layout.git_dir, "it has no 'refs' directory")
                                          : unreadable(Layer::repository, refs, error);
    }
    const std::error_code error = check_listable(layout.object_dir);
    if (platform::is_absent(error)) {
        return Refusal{Layer::repository, Reason::objects_missing,
                       concat(quote(layout.object_dir), " is missing, or is not a directory"),
                       "mount or restore it; a clone of the repository may have the objects"};
    }
    return error ? std::optional(unreadable(Layer::repository, layout.object_dir, error)) : std::nullopt;
}

std::optional<Probe> find_repository(const std::string& path, std::error_code& error) {
    const std::string_view base = platform::without_trailing_slashes(path);
    std::optional<Probe> closest;
    std::error_code error_of_path;
    for (const std::string_view suffix : {"/.git", "", ".git/.git", ".git"}) {
        std::optional<Probe> probe = probe_candidate(concat(base, suffix), error);
        if (probe && !probe->defect) {
            return probe;
        }
        if (suffix.empty()) {
            error_of_path = error;
        }
        if (probe && (!closest || (closest->defect->reason == Reason::not_a_repository &&
                                   probe->defect->reason != Reason::not_a_repository))) {
            closest = std::move(probe);
        }
    }
    error = closest ? std::error_code() : error_of_path;
    return closest;
}

} // namespace maka::admission
