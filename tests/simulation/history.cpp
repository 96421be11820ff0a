#include "history.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <istream>
#include <set>

namespace maka::simulation {
namespace {

constexpr std::array<std::string_view, 5> outcome_names = {"read", "ok", "rejected", "failed", "unknown"};

std::optional<std::string> value_in(const nlohmann::json& value) {
    return value.is_null() ? std::nullopt : std::optional(value.get<std::string>());
}

Operation parse_operation(const nlohmann::json& line) {
    Operation operation{line.at("start").get<std::int64_t>(), line.at("end").get<std::int64_t>()};
    if (operation.end < operation.start) {
        throw std::runtime_error("it ends before it starts");
    }
    const auto kind = line.at("kind").get<std::string>();
    if (kind == "read") {
        line.at("refs").get_to(operation.refs);
        return operation;
    }
    const auto* outcome =
        std::find(outcome_names.begin() + 1, outcome_names.end(), line.value("outcome", std::string()));
    if (kind != "push" || outcome == outcome_names.end()) {
        throw std::runtime_error("it is neither a read nor a push that is ok, rejected, failed or unknown");
    }
    operation.outcome = static_cast<Outcome>(outcome - outcome_names.begin());
    std::set<std::string> refs;
    for (const nlohmann::json& change : line.at("changes")) {
        const auto ref = change.at("ref").get<std::string>();
        if (!refs.insert(ref).second) {
            throw std::runtime_error("it changes '" + ref + "' twice");
        }
        operation.changes.push_back({ref, value_in(change.at("from")), value_in(change.at("to"))});
    }
    return operation;
}

} // namespace

History read_history(std::istream& lines) {
    History history;
    std::size_t number = 0;
    for (std::string line; std::getline(lines, line);) {
        ++number;
        try {
            if (line.find_first_not_of(" \t\r") != std::string::npos) {
                history.push_back(parse_operation(nlohmann::json::parse(line)));
            }
        } catch (const std::exception& error) {
            throw std::runtime_error("line " + std::to_string(number) + " is malformed: " + error.what());
        }
    }
    return history;
}

std::string describe(const Operation& operation) {
    std::string text = "[" + std::to_string(operation.start) + ", " + std::to_string(operation.end) + "] ";
    text += operation.outcome == Outcome::read ? "" : "push, ";
    text.append(outcome_names.at(static_cast<std::size_t>(operation.outcome))).append(":");
    for (const auto& [ref, from, to] : operation.changes) {
        text += " " + ref + " " + from.value_or("none") + " -> " + to.value_or("none") + ";";
    }
    for (const auto& [ref, value] : operation.refs) {
        text.append(" ").append(ref).append(" ").append(value).append(";");
    }
    return text;
}

} // namespace maka::simulation
