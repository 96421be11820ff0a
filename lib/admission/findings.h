// What one pass of admission has checked and refused.
#pragma once

#include "admission/reason.h"

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace maka::admission {

struct Check {
    Layer layer;
    std::string_view name;
    bool passed;
};

struct Findings {
    // In the order in which they ran.
    std::vector<Check> checks;
    // Why the whole operation is refused, if it is.
    std::optional<Refusal> refusal;
    // Why single refs are refused, by name. The other refs may go ahead.
    std::map<std::string, Refusal> refused_refs;

    // Records a check's result and returns whether it passed.
    bool note(Layer layer, std::string_view name, std::optional<Refusal> result) {
        checks.push_back({layer, name, !result});
        refusal = std::move(result);
        return !refusal;
    }

    // The refusal that best explains the verdict: one that waiting cannot cure, if there is such a one.
    [[nodiscard]] const Refusal* main_refusal() const;
};

} // namespace maka::admission
