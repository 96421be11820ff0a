#include "transfer/listing.h"

#include "git/advertisement.h"
#include "git/ref_reader.h"
#include "platform/error.h"
#include "platform/text.h"

namespace maka::transfer {

Listing list_refs(admission::Ticket ticket, Direction direction, std::string_view custom_service) {
    const bool for_fetch = direction == Direction::fetch;
    git::Repository remote =
        std::move(ticket).redeem(for_fetch ? admission::Purpose::read : admission::Purpose::list_for_push);
    git::RefSnapshot refs =
        custom_service.empty() && !cause_for_listing(remote, direction)
            ? git::RefReader(remote.layout, remote.hash).snapshot()
            : git::advertised_refs(remote, for_fetch ? "upload-pack" : "receive-pack", custom_service);
    return {std::move(remote), std::move(refs)};
}

void for_each_peeled(const Listing& listing, const git::RefVisitor& visit) {
    git::ObjectDatabase objects(listing.remote);
    const auto peel_and_visit = [&](const git::RefView& listed) {
        // Git lets a branch name nothing but a commit.
        if (listed.peel_is_known || listed.name == "HEAD" || listed.name.starts_with("refs/heads/")) {
            return visit(listed);
        }
        git::RefView ref = listed;
        if (const auto peeled = objects.peel(ref.id); peeled != ref.id) {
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
    if (remote.hash != local.hash) {
        throw Error(
            Fault::hash_mismatch,
            concat(quote(remote.layout.git_dir), " names its objects by ", name_of(remote.hash),
                   ", but this repository by ", name_of(local.hash)),
            "git cannot convert between them; make one repository again with 'git init --object-format'");
    }
}

} // namespace maka::transfer
