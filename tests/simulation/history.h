// What clients asked of one repository, and what they were told.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace maka::simulation {

enum class Outcome {
    read,
    ok,
    rejected, // Some ref did not have its old value.
    failed,   // No effect, for any reason.
    unknown,  // It takes effect at any time after its start, or never.
};

struct RefChange {
    std::string ref;
    std::optional<std::string> from;
    std::optional<std::string> to;
};

using Refs = std::map<std::string, std::string>;

struct Operation {
    std::int64_t start = 0;
    std::int64_t end = 0;
    Outcome outcome = Outcome::read;
    std::vector<RefChange> changes = {};
    // All that a read saw.
    Refs refs = {};
};

// The operations may be in any order. The repository starts with no refs.
using History = std::vector<Operation>;

// One JSON object a line, as docs/simulation.md has them. Throws `std::runtime_error`, naming the line.
History read_history(std::istream& lines);
std::string describe(const Operation& operation);

} // namespace maka::simulation
