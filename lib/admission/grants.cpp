#include "admission/grants.h"

#include "git/refs/ref_name.h"
#include "platform/base/error.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>

namespace maka::admission {
namespace {

constexpr std::array<std::string_view, 5> action_names = {"read", "write", "force", "delete", "index"};

bool is_ref_glob(std::string glob) {
    if (glob == "*") {
        return true;
    }
    std::ranges::replace(glob, '*', 'x');
    return git::is_valid_full_ref_name(glob);
}

} // namespace

std::string_view name_of(Action action) {
    return action_names.at(static_cast<std::size_t>(action));
}

std::optional<Action> action_named(std::string_view name) {
    const auto* found = std::ranges::find(action_names, to_lower(name));
    if (found == action_names.end()) {
        return std::nullopt;
    }
    return static_cast<Action>(found - action_names.begin());
}

GrantList::GrantList(std::string_view text, std::string source) : source_(std::move(source)) {
    for (const std::string_view item : split(text, ',')) {
        if (!trim(item).empty()) {
            grants_.push_back(parse(trim(item)));
        }
    }
}

GrantList::Grant GrantList::parse(std::string_view text) const {
    const auto bad = [&](std::string_view problem, std::string hint) {
        return Error(Fault::bad_grant, concat(quote(text), " in ", source_, " ", problem), std::move(hint));
    };
    std::string_view rest = text;
    const auto action = action_named(trim(take_until(rest, ':')));
    if (!action) {
        throw bad("is not a grant",
                  "grants are read, write[:<glob>], force[:<glob>], delete[:<glob>] and index, "
                  "with commas between them");
    }
    if (text.find(':') == std::string_view::npos) {
        return {*action, "*"};
    }
    if (action == Action::read || action == Action::index) {
        throw bad("has a glob", "only write, force and delete take one");
    }
    std::string glob(trim(rest));
    if (!is_ref_glob(glob)) {
        throw bad("does not name refs", "a glob is a full ref name in which * stands for any text, such as "
                                        "refs/heads/job-7/*");
    }
    return {*action, std::move(glob)};
}

bool GrantList::allows(Action action, std::string_view ref) const {
    return std::ranges::any_of(grants_, [&](const Grant& grant) {
        return grant.action == action && (ref.empty() || glob_matches(grant.glob, ref));
    });
}

void Grants::add(const git::Config& config, std::string_view key, std::string_view whose) {
    for (const git::ConfigEntry& entry : config.all(key)) {
        add({entry.value.value_or(""), concat(key, " in ", whose, " ", name_of(entry.scope), " config")});
    }
}

const GrantList* Grants::denier(Action action, std::string_view ref) const {
    const auto found =
        std::ranges::find_if(lists_, [&](const GrantList& list) { return !list.allows(action, ref); });
    return found == lists_.end() ? nullptr : &*found;
}

const GrantList* Grants::empty_source() const {
    const auto found = std::ranges::find_if(lists_, &GrantList::empty);
    return found == lists_.end() ? nullptr : &*found;
}

} // namespace maka::admission
