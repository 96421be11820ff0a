// Judges pushes to a plain repository, and chooses for each whether Maka writes it or git's programs do.
//
// Git gets the pushes that need more than moving objects and refs. It also gets those that break one of its
// own rules, since its settings may allow them after all, and since the user then reads git's words.
#pragma once

#include "receive/judge.h"
#include "transfer/route/route.h"

namespace maka::transfer {

struct RoutedPush {
    // Whatever git would say: these refs have moved.
    std::map<std::string, receive::RefResult> rejected;
    HandOverReason hand_over;
};

// It changes nothing.
class PushRouter {
public:
    // `remote` must outlive this.
    explicit PushRouter(const git::Repository& remote);
    ~PushRouter();

    // If this throws, the push is left out.
    void add(receive::Candidate candidate, git::OpenRepository& objects, const receive::PushOptions& options);
    // One result for each push that was added.
    [[nodiscard]] std::vector<RoutedPush> route(const git::RefSnapshot& listed) const;

private:
    class SpecialRefs;

    HandOverReason reason_in_refs(std::vector<receive::Update>& updates, git::OpenRepository& objects);

    const git::Repository& remote_;
    // Read for the first push that Maka may write itself.
    std::unique_ptr<SpecialRefs> special_;
    std::vector<receive::Candidate> candidates_;
    // One for each candidate: what was found before judging.
    std::vector<HandOverReason> reasons_;
};

} // namespace maka::transfer
