#include "store/admin/verify_store.h"

#include "store/objects/integrity.h"

namespace maka::store {
namespace {

ReplicaStates verify_as_far_as_possible(Store& store, const std::string& name, VerifyDepth depth,
                                        AdminJob& job) {
    try {
        return verify(store, name, depth);
    } catch (const Error& error) {
        if (!is_failure_to_check(error)) {
            throw;
        }
        job.report(event::CheckFailed{error});
        return verify(store, name, VerifyDepth::refs);
    }
}

} // namespace

StoreHealth verify_store(Store& store, const std::optional<std::string>& only, VerifyDepth depth,
                         AdminJob& job) {
    const std::size_t total = select_records(store, only).size();
    std::size_t done = 0;
    job.report(event::Progress{Phase::verifying, done, total});
    return examine(store, only, [&](const std::string& name, const Record&) {
        ReplicaStates states = verify_as_far_as_possible(store, name, depth, job);
        job.report(event::Progress{Phase::verifying, std::min(++done, total), total});
        return states;
    });
}

} // namespace maka::store
