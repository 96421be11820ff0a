#include "transfer/fetch/listing.h"

#include "git/refs/ref_reader.h"
#include "git/repo/advertisement.h"
#include "git/repo/programs.h"
#include "platform/base/error.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "transfer/fetch/ref_check.h"

namespace maka::transfer {
namespace {

git::RefSnapshot read_refs(const git::Repository& remote, Direction direction,
                           const git::CustomService& custom_service) {
    if (!custom_service && !reason_to_hand_over_listing(remote, direction)) {
        return git::RefReader(remote.layout, remote.hash).snapshot_of_readable();
    }
    const git::RefSnapshot checked = check_refs(remote);
    expect_git_not_to_hang(checked.unreadable(), remote);
    return corrected(git::advertised_refs(remote,
                                          direction == Direction::fetch ? git::Service::upload_pack
                                                                        : git::Service::receive_pack,
                                          custom_service),
                     checked);
}

// Git lets a branch name nothing but a commit.
bool needs_peeling(const git::RefView& ref) {
    return !ref.peel_is_known && ref.name != "HEAD" && !ref.name.starts_with("refs/heads/");
}

// Reads the objects itself until it meets a pack in a form that only git knows.
class Peeler {
public:
    explicit Peeler(const Listing& listing) : listing_(listing), objects_(listing.remote) {}

    git::RefValue peel(const git::ObjectId& id) {
        if (answers_of_git_.empty()) {
            try {
                return objects_.peel(id);
            } catch (const Error& error) {
                if (error.fault() == Fault::damaged_object) {
                    // Only a fetch of this very ref depends on it, and that will meet the damage again.
                    log::warning(error.what());
                    return std::nullopt;
                }
                if (error.fault() != Fault::unknown_format) {
                    throw;
                }
            }
            ask_git_about_all();
        }
        return answers_of_git_[id];
    }

private:
    void ask_git_about_all() {
        std::vector<git::ObjectId> ids;
        std::string questions;
        listing_.refs.for_each([&](const git::RefView& ref) {
            if (needs_peeling(ref)) {
                ids.push_back(ref.id);
                questions += concat(ref.id.hex(), "^{}\n");
            }
        });
        platform::Command command = git::batch_check(listing_.remote, "%(objectname)", std::move(questions));
        command.environment["GIT_NO_REPLACE_OBJECTS"] = "1";
        const std::string output = git::output_of(command);
        std::string_view answers = output;
        for (const git::ObjectId& id : ids) {
            answers_of_git_[id] = git::ObjectId::parse(take_until(answers, '\n'), listing_.remote.hash);
        }
    }

    const Listing& listing_;
    git::ObjectDatabase objects_;
    git::IdMap<git::RefValue> answers_of_git_;
};

} // namespace

Listing list_refs(admission::Ticket ticket, Direction direction, const git::CustomService& custom_service) {
    const bool for_fetch = direction == Direction::fetch;
    git::Repository remote =
        std::move(ticket).redeem(for_fetch ? admission::Purpose::read : admission::Purpose::list_for_push);
    git::RefSnapshot refs = read_refs(remote, direction, custom_service);
    return {std::move(remote), std::move(refs)};
}

void for_each_peeled(const Listing& listing, const git::RefVisitor& visit) {
    Peeler peeler(listing);
    const auto peel_and_visit = [&](const git::RefView& listed) {
        if (!needs_peeling(listed)) {
            return visit(listed);
        }
        git::RefView ref = listed;
        if (const auto peeled = peeler.peel(ref.id); peeled != ref.id) {
            ref.peeled = peeled;
        }
        visit(ref);
    };
    if (listing.refs.head().id) {
        peel_and_visit(listing.refs.head().view());
    }
    listing.refs.for_each(peel_and_visit);
}

void expect_same_repository(const Listing& listing, const git::Repository& admitted) {
    if (admitted.identity != listing.remote.identity || admitted.hash != listing.remote.hash) {
        throw Error(
            Fault::repository_replaced,
            concat(quote(admitted.layout.git_dir), " is no longer the repository whose refs were listed"),
            "run the command again");
    }
}

void expect_same_hash(const git::Repository& remote, const git::Repository& local) {
    expect_same_hash(remote.layout.git_dir, remote.hash, local);
}

void expect_same_hash(std::string_view remote, git::HashAlgorithm its_hash, const git::Repository& local) {
    if (its_hash != local.hash) {
        throw Error(
            Fault::hash_mismatch,
            concat(quote(remote), " names its objects by ", name_of(its_hash), ", but this repository by ",
                   name_of(local.hash)),
            "git cannot convert between them; make one repository again with 'git init --object-format'");
    }
}

} // namespace maka::transfer
