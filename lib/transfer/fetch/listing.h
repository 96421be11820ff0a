// A remote's refs as a client is shown them. A later push compares each ref with the value listed here.
#pragma once

#include "admission/ticket.h"
#include "git/objects/open_repository.h"
#include "git/refs/ref_snapshot.h"
#include "git/repo/service.h"
#include "transfer/route/route.h"

#include <string_view>

namespace maka::transfer {

struct Listing {
    git::Repository remote;
    git::RefSnapshot refs;
};

// Reads the refs itself where it can, and otherwise asks `upload-pack` or `receive-pack`.
Listing list_refs(admission::Ticket ticket, Direction direction, const git::CustomService& custom_service);

// Visits HEAD, unless it is unborn, and then each ref, with `peeled` set for those that are tags.
void for_each_peeled(const Listing& listing, const git::RefVisitor& visit);

// Throws `repository_replaced` unless `admitted` is the repository that was listed.
void expect_same_repository(const Listing& listing, const git::Repository& admitted);
// Throws `hash_mismatch` unless both name objects by the same hash.
void expect_same_hash(const git::Repository& remote, const git::Repository& local);
void expect_same_hash(std::string_view remote, git::HashAlgorithm its_hash, const git::Repository& local);

} // namespace maka::transfer
