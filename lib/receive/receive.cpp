#include "receive/receive.h"

namespace maka::receive {

void decide(const admission::Gate& gate, Backend& backend, std::span<StagedPush> batch) {
    std::vector<AdmittedPush> admitted;
    for (StagedPush& push : batch) {
        admission::Verdict verdict = gate.admit(push.operation());
        push.settle_refused(verdict.findings);
        if (verdict.ticket) {
            admitted.emplace_back(push, std::move(*verdict.ticket), gate.backoff());
        }
    }
    if (!admitted.empty()) {
        backend.judge(std::move(admitted))->commit();
    }
}

} // namespace maka::receive
