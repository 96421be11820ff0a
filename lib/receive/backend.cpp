#include "receive/backend.h"

#include "platform/base/text.h"

namespace maka::receive {

AdmittedPush::AdmittedPush(StagedPush& its_push, admission::Ticket its_ticket, admission::Backoff its_backoff)
    : push(its_push), ticket(std::move(its_ticket)), backoff(std::move(its_backoff)) {
    for (const admission::RefAction& action : push.operation().refs) {
        if (!ticket.covers(action)) {
            throw Error(Fault::internal, concat("the push of ", quote(action.ref), " was not admitted"));
        }
    }
}

} // namespace maka::receive
