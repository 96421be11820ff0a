#include "store/objects/tips.h"

#include "git/repo/programs.h"
#include "platform/base/text.h"
#include "transfer/route/route.h"

namespace maka::store {
namespace {

using git::ObjectId;
using git::OpenRepository;

std::vector<Tip> describe_with_git(const git::Repository& source, const std::vector<ObjectId>& ids) {
    std::string revisions;
    for (const ObjectId& id : ids) {
        revisions += concat(id.hex(), "^{}\n");
    }
    platform::Command command = git::batch_check(source, "%(objectname) %(objecttype)", std::move(revisions));
    command.environment["GIT_NO_REPLACE_OBJECTS"] = "1";
    std::vector<Tip> tips;
    git::for_each_output_line(command, [&](std::string_view line) {
        const ObjectId& id = ids.at(tips.size());
        const auto peeled = ObjectId::parse(take_until(line, ' '), source.hash);
        if (!peeled) {
            throw Error(Fault::missing_object, concat("object ", id.hex(), " is missing"));
        }
        tips.push_back({{id, peeled == id ? std::nullopt : peeled}, peeled == id && line == "commit"});
    });
    return tips;
}

} // namespace

std::vector<Tip> describe_tips(OpenRepository& source, const std::vector<ObjectId>& ids) {
    std::vector<Tip> tips;
    try {
        if (ids.empty() ||
            !transfer::reason_to_hand_over_reading(source.repository, transfer::Direction::push)) {
            for (const ObjectId& id : ids) {
                const bool is_commit = source.history.find_stored(id) != nullptr;
                const std::optional<ObjectId> peeled = is_commit ? id : source.objects.peel(id);
                if (!peeled) {
                    source.objects.missing(id);
                }
                tips.push_back({{id, peeled == id ? std::nullopt : peeled}, is_commit});
            }
            return tips;
        }
    } catch (const Error& error) {
        if (!transfer::is_a_matter_for_git(source.repository, error)) {
            throw;
        }
    }
    return describe_with_git(source.repository, ids);
}

void describe_new_tips(OpenRepository& source, std::vector<receive::Update>& updates) {
    const std::vector<Tip> tips = describe_tips(source, new_ids_of(updates));
    auto tip = tips.begin();
    for (receive::Update& update : updates) {
        if (update.to) {
            update.peeled = tip->target.peeled;
            update.names_commit = (tip++)->is_commit;
        }
    }
}

} // namespace maka::store
