#include "admission/findings.h"

namespace maka::admission {

const Refusal* Findings::main_refusal() const {
    const Refusal* main = refusal ? &*refusal : nullptr;
    for (const auto& [ref, of_ref] : refused_refs) {
        if (main == nullptr || (main->is_retryable() && !of_ref.is_retryable())) {
            main = &of_ref;
        }
    }
    return main;
}

} // namespace maka::admission
