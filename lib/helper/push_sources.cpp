#include "helper/push_sources.h"

#include "git/objects/revisions.h"
#include "git/refs/ref_name.h"
#include "git/refs/ref_reader.h"
#include "git/repo/programs.h"
#include "helper/calling_git.h"
#include "platform/base/error.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::helper {
namespace {

git::RefSnapshot read_local_refs(const git::Repository& local) {
    if (local.has_file_refs) {
        return git::RefReader(local.layout, local.hash).snapshot_of_readable();
    }
    git::Ref head{"HEAD", std::nullopt};
    std::vector<git::Ref> refs;
    const auto listing =
        git::git_command(local, {"for-each-ref", "--format=%(objectname) %(refname) %(HEAD)"});
    git::for_each_output_line(listing, [&](std::string_view line) {
        const git::RefValue id = git::ObjectId::parse(take_until(line, ' '), local.hash);
        refs.push_back({std::string(take_until(line, ' ')), id});
        if (line == "*") {
            head = {"HEAD", id, refs.back().name};
        }
    });
    return {std::move(head), std::move(refs)};
}

git::Ref current_head(const git::Repository& local) {
    return local.has_file_refs ? git::RefReader(local.layout, local.hash).resolve("HEAD")
                               : read_local_refs(local).head();
}

// It may hold words that are not refspecs.
std::vector<std::string> refspecs_of_git(const git::Config& config, const std::string& remote_name) {
    std::vector<std::string> refspecs;
    for (const std::string& word : arguments_of_git("push").value_or(std::span<const std::string>())) {
        if (!word.starts_with('-') && word != remote_name) {
            refspecs.push_back(word);
        }
    }
    for (const git::ConfigEntry& entry : config.all(concat("remote.", remote_name, ".push"))) {
        refspecs.push_back(entry.value.value_or(""));
    }
    return refspecs;
}

// Empty unless git would send the source as it was typed, and not as the full name of a ref.
std::string expression_in(std::string_view refspec, const git::RefSnapshot& refs) {
    take_prefix(refspec, "+");
    const std::size_t colon = refspec.rfind(':');
    const std::string_view source = refspec.substr(0, colon);
    if (colon == std::string_view::npos) {
        return source == "HEAD" || source == "@" ? "HEAD" : "";
    }
    const auto is_ref = [&](const std::string& name) { return refs.find(name).has_value(); };
    const bool is_expression = git::is_valid_ref_name(refspec.substr(colon + 1)) &&
                               source.find('\n') == std::string_view::npos &&
                               std::ranges::none_of(git::full_names_for(source), is_ref);
    return !is_expression ? "" : source == "@" ? "HEAD" : std::string(source);
}

[[noreturn]] void refuse_moved_source(const std::string& source) {
    throw Error(Fault::bad_request,
                concat(quote(source), " may no longer name the commit that git chose to push, because local "
                                      "refs changed meanwhile"),
                "nothing was pushed; push again, or name the source by its branch or id");
}

} // namespace

PushSources::PushSources(git::Repository local)
    : local_(std::move(local)),
      refs_(std::async(std::launch::async | std::launch::deferred, read_local_refs, local_)) {}

void PushSources::pin_refs() {
    refs_.wait();
}

void PushSources::pin_expressions(const std::string& remote_name) {
    std::vector<std::string> expressions;
    for (const std::string& refspec : refspecs_of_git(local_.config, remote_name)) {
        std::string expression = expression_in(refspec, refs_.get());
        if (!pinned_value(expression) && !expression.empty() &&
            !(expression == "HEAD" && local_.has_file_refs)) {
            expressions.push_back(std::move(expression));
        }
    }
    try {
        const std::vector<git::RefValue> values = git::ask_for_revisions(local_, expressions);
        for (std::size_t index = 0; index < values.size(); ++index) {
            expressions_[expressions[index]] = values[index];
        }
        if (local_.has_file_refs) {
            expressions_["HEAD"] = current_head(local_).id;
        }
    } catch (const Error&) {
        return; // The push may need none of them. If it does, `resolve` meets the fault again.
    }
}

git::RefValue PushSources::pinned_value(const std::string& source) const {
    if (const git::RefValue id = git::ObjectId::parse(source, local_.hash)) {
        return id;
    }
    const auto found = expressions_.find(source == "@" ? "HEAD" : source);
    return found != expressions_.end() ? found->second : refs_.get().find(source);
}

bool PushSources::any_ref_has_moved() const {
    const git::RefSnapshot& before = refs_.get();
    const git::RefSnapshot now = read_local_refs(local_);
    bool has_moved = now.head().id != before.head().id || now.head().target != before.head().target;
    now.for_each([&](const git::RefView& ref) { has_moved = has_moved || before.find(ref.name) != ref.id; });
    before.for_each([&](const git::RefView& ref) { has_moved = has_moved || !now.find(ref.name); });
    return has_moved;
}

// Git reads `HEAD` a moment after this process does, and takes the destination from it. If that is the branch
// which has been checked out since, git may have meant that branch's commit.
bool PushSources::head_has_switched_to(const std::string& branch) const {
    if (refs_.get().head().target == branch) {
        return false;
    }
    const git::Ref head = current_head(local_);
    return head.target == branch && head.id != pinned_value("HEAD");
}

std::vector<git::RefValue> PushSources::resolve(const std::vector<PushRequest>& requests) const {
    std::vector<git::RefValue> values;
    std::vector<std::size_t> places;
    std::vector<std::string> unpinned;
    for (const PushRequest& request : requests) {
        const git::RefValue value = request.source.empty() ? std::nullopt : pinned_value(request.source);
        if (!value && !request.source.empty()) {
            places.push_back(values.size());
            unpinned.push_back(request.source);
        } else if ((request.source == "HEAD" || request.source == "@") && head_has_switched_to(request.ref)) {
            refuse_moved_source(request.source);
        }
        values.push_back(value ? git::unless_zero(*value) : value);
    }
    const std::vector<git::RefValue> answers = git::ask_for_revisions(local_, unpinned);
    for (std::size_t index = 0; index < answers.size(); ++index) {
        if (!answers[index]) {
            throw Error(Fault::bad_request,
                        concat(quote(unpinned[index]), " names no object in the local repository"));
        }
        values[places[index]] = answers[index];
    }
    if (!unpinned.empty() && any_ref_has_moved()) {
        refuse_moved_source(unpinned.front());
    }
    return values;
}

} // namespace maka::helper
