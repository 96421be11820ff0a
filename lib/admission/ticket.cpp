#include "admission/ticket.h"

#include "platform/error.h"

namespace maka::admission {

const Ticket::Content& Ticket::content() const {
    if (!content_) {
        throw Error(Fault::internal, "a ticket was used twice");
    }
    return *content_;
}

const git::Repository& Ticket::repository() const {
    return content().repository;
}

bool Ticket::covers(const RefAction& action) const {
    const auto found = content().refs.find(action.ref);
    return found != content().refs.end() && found->second == action.action;
}

git::Repository Ticket::redeem(Purpose purpose) && {
    if (content().purpose != purpose) {
        throw Error(Fault::internal, "a ticket was used for another operation");
    }
    const std::unique_ptr<Content> spent = std::move(content_);
    return std::move(spent->repository);
}

} // namespace maka::admission
