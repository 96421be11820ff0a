// Judges pushes to a plain repository, and chooses for each whether Maka writes it or git's programs do.
//
// Git gets the pushes that need more than moving objects and refs. It also gets those that break one of its
// own rules, since its settings may allow them after all, and since the user then reads git's words.
#pragma once

#include "receive/judge.h"
#include "transfer/route/route.h"

namespace maka::transfer {

struct PushToRoute {
    receive::Candidate candidate;
    git::OpenRepository& objects;
    const receive::PushOptions& options;
};

struct RoutedPush {
    // Whatever git would say: the principal's grants refuse these refs, or they have moved.
    std::map<std::string, receive::RefResult> rejected;
    HandOverReason hand_over;
};

// One result for each push. It changes nothing.
std::vector<RoutedPush> route_pushes(const git::Repository& remote, const git::RefSnapshot& listed,
                                     std::vector<PushToRoute> pushes);

} // namespace maka::transfer
