// What a plain repository and a store's repository both offer to a push. A back end judges against the refs
// that it has listed for the push, and compares each ref again as it writes.
#pragma once

#include "admission/backoff.h"
#include "admission/ticket.h"
#include "receive/staged_push.h"

namespace maka::receive {

// The only form in which a back end takes a push.
struct AdmittedPush {
    // Throws `internal` unless the ticket covers each pending ref.
    AdmittedPush(StagedPush& its_push, admission::Ticket its_ticket, admission::Backoff its_backoff);

    StagedPush& push;
    admission::Ticket ticket;
    // For locks that the write itself meets.
    admission::Backoff backoff;
};

// Pushes whose rejected refs are settled, and of which nothing is in the repository yet. Dropping it without
// `commit` leaves no trace. The back end and the pushes must outlive it.
class JudgedBatch {
public:
    virtual ~JudgedBatch() = default;

    // Commits the pushes in order, and settles their refs. A ref is settled as ok only once it and its
    // objects are durable. If this throws, the results so far stand, and no pending ref may be reported as
    // pushed.
    virtual void commit() = 0;
};

class Backend {
public:
    virtual ~Backend() = default;

    [[nodiscard]] virtual git::HashAlgorithm hash() const = 0;
    [[nodiscard]] virtual const git::RefSnapshot& refs() const = 0;
    // A repository on this machine that has all that the refs reach, for a quarantine to borrow from. It may
    // be null if there are no refs.
    virtual std::shared_ptr<const git::Repository> lend_objects() = 0;

    // `batch` is not empty. Spends the tickets, and settles the refs that the rules reject. A push that loses
    // a ref to an earlier one of the batch is told that the ref has moved, even if that one fails later.
    [[nodiscard]] virtual std::unique_ptr<JudgedBatch> judge(std::vector<AdmittedPush> batch) = 0;
};

} // namespace maka::receive
