#include "cli/inspect/report.h"

#include "cli/program/command_line.h"
#include "cli/store/health_report.h"
#include "platform/base/text.h"

#include <nlohmann/json.hpp>

namespace maka::cli {
namespace {

using admission::Refusal;

void print_refusal(const Refusal& refusal) {
    print_line(refusal.is_retryable() ? Tone::warning : Tone::bad, "refused",
               concat(name_of(refusal.reason), ": ", refusal.message));
    print_detail("hint: " + refusal.hint);
}

Json verdict_json(const Refusal* refusal) {
    const bool admitted = refusal == nullptr;
    return {{"admitted", admitted},
            {"reason", admitted ? Json() : Json(name_of(refusal->reason))},
            {"layer", admitted ? Json() : Json(name_of(refusal->layer))},
            {"retryable", !admitted && refusal->is_retryable()},
            {"message", admitted ? Json() : Json(refusal->message)},
            {"hint", admitted ? Json() : Json(refusal->hint)}};
}

const Refusal* refusal_of(const admission::Findings& findings, const std::string& ref) {
    if (findings.refusal) {
        return &*findings.refusal;
    }
    const auto found = findings.refused_refs.find(ref);
    return found == findings.refused_refs.end() ? nullptr : &found->second;
}

} // namespace

int Inspection::exit_code() const {
    const Refusal* refusal = findings.main_refusal();
    return refusal == nullptr        ? (obstacle ? exit_failure : 0)
           : refusal->is_retryable() ? exit_try_again
                                     : exit_failure;
}

void print_text(const Inspection& inspection) {
    constexpr std::size_t layer_width = 12;
    const admission::Findings& findings = inspection.findings;
    print_line(concat(name_of(inspection.action), " on ", inspection.url));
    for (const admission::Check& check : findings.checks) {
        print_line(check.passed ? Tone::good : Tone::bad, check.passed ? "ok" : "failed",
                   concat(padded(name_of(check.layer), layer_width), check.name));
    }
    if (findings.refusal) {
        print_refusal(*findings.refusal);
    }
    for (const auto& [ref, refusal] : findings.refused_refs) {
        print_refusal(refusal);
    }
    for (const std::string& ref : inspection.refs) {
        const Refusal* refusal = refusal_of(findings, ref);
        print_line(refusal == nullptr ? Tone::good : Tone::bad, "ref",
                   concat(ref, ": ", refusal == nullptr ? "may go ahead" : name_of(refusal->reason)));
    }
    if (inspection.replicas) {
        print_repository(inspection.settings, *inspection.replicas);
    }
    if (inspection.obstacle) {
        print_line(Tone::bad, "refused",
                   concat(name_of(inspection.obstacle->fault()), ": ", inspection.obstacle->what()));
        print_detail("hint: " + inspection.obstacle->hint());
    } else if (findings.main_refusal() == nullptr) {
        print_line(Tone::good, "admitted", inspection.git_dir);
        print_line(Tone::good, "route", concat(inspection.route, ": ", inspection.route_reason));
    }
}

Json as_json(const Inspection& inspection) {
    Json json = verdict_json(inspection.findings.main_refusal());
    json["operation"] = name_of(inspection.action);
    json["url"] = text_or_null(inspection.url);
    json["git_dir"] = text_or_null(inspection.git_dir);
    json["route"] = text_or_null(inspection.route);
    json["route_cause"] = text_or_null(inspection.route_reason);
    if (inspection.replicas) {
        json["store"] = as_json(inspection.settings, *inspection.replicas);
    }
    if (const std::optional<Error>& obstacle = inspection.obstacle) {
        json.update({{"admitted", false},
                     {"reason", name_of(obstacle->fault())},
                     {"layer", "store"},
                     {"message", obstacle->what()},
                     {"hint", obstacle->hint()}});
    }
    json["checks"] = Json::array();
    for (const admission::Check& check : inspection.findings.checks) {
        json["checks"].push_back(
            {{"layer", name_of(check.layer)}, {"name", check.name}, {"passed", check.passed}});
    }
    json["refs"] = Json::array();
    for (const std::string& ref : inspection.refs) {
        Json item = {{"ref", ref}};
        item.update(verdict_json(refusal_of(inspection.findings, ref)));
        json["refs"].push_back(std::move(item));
    }
    return json;
}

} // namespace maka::cli
