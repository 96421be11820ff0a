#include "admission/ticket.h"

#include "platform/base/error.h"
#include "platform/base/text.h"

namespace maka::admission {

const Ticket::Content& Ticket::content() const {
    if (!content_) {
        throw Error(Fault::internal, "a ticket was used twice");
    }
    return *content_;
}

const StorePlace* Ticket::store() const {
    return std::get_if<StorePlace>(&content().place);
}

const git::Repository& Ticket::repository() const {
    if (const StorePlace* place = store()) {
        throw Error(Fault::unsupported,
                    concat(quote(place->directory()), " is a store, and this needs a plain repository"));
    }
    return std::get<git::Repository>(content().place);
}

bool Ticket::covers(const RefAction& action) const {
    const auto found = content().refs.find(action.ref);
    return found != content().refs.end() && found->second == action.action;
}

std::unique_ptr<Ticket::Content> Ticket::spend(Purpose purpose, RemoteKind kind) {
    if (content().purpose != purpose) {
        throw Error(Fault::internal, "a ticket was used for another operation");
    }
    if ((store() != nullptr) != (kind == RemoteKind::store)) {
        throw Error(Fault::repository_replaced, "the URL no longer leads where it did",
                    "run the command again");
    }
    return std::move(content_);
}

git::Repository Ticket::redeem(Purpose purpose) && {
    return std::get<git::Repository>(std::move(spend(purpose, RemoteKind::plain)->place));
}

StorePlace Ticket::redeem_in_store(Purpose purpose) && {
    return std::get<StorePlace>(std::move(spend(purpose, RemoteKind::store)->place));
}

Ticket Ticket::delegate(git::Repository replica) && {
    std::unique_ptr<Content> content = spend(Purpose::read, RemoteKind::store);
    content->place = std::move(replica);
    return Ticket(std::move(content));
}

} // namespace maka::admission
