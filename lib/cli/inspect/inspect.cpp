#include "cli/inspect/inspect.h"

#include "admission/gate.h"
#include "admission/operation_layer.h"
#include "cli/common/remote_urls.h"
#include "cli/common/workspace.h"
#include "cli/inspect/doctor.h"
#include "cli/inspect/report.h"
#include "git/refs/ref_name.h"
#include "git/refs/ref_reader.h"
#include "platform/base/error.h"
#include "platform/base/text.h"
#include "store/client/open.h"
#include "store/model/names.h"
#include "store/model/repository_rules.h"
#include "transfer/fetch/hand_over.h"
#include "transfer/fetch/ref_check.h"
#include "transfer/push/push_route.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace maka::cli {
namespace {

namespace po = boost::program_options;
using admission::Action;
using transfer::Direction;
using transfer::HandOverReason;

constexpr const char* inspect_synopsis =
    R"(usage: maka-inspect [--op <operation>] [--ref <ref>]... [--json] <url|path|remote>
       maka-inspect --doctor [--json] [<url|path|remote>]

Runs the checks that the remote helper runs, and prints each one, the verdict and the route.
It changes nothing. Exit code: 0 admitted, 1 refused, 75 a retry may help, 2 bad usage.)";

Action action_from(const po::variables_map& values) {
    if (values.count("op") == 0) {
        return values.count("ref") == 0 ? Action::read : Action::write;
    }
    const auto action = admission::action_named(values["op"].as<std::string>());
    if (!action) {
        throw UsageError("--op must be read, write, force, delete or index");
    }
    return *action;
}

std::vector<std::string> refs_from(const po::variables_map& values) {
    std::vector<std::string> refs;
    for (const std::string& name : values.count("ref") == 0 ? Arguments() : values["ref"].as<Arguments>()) {
        std::string ref = name.starts_with("refs/") ? name : "refs/heads/" + name;
        if (!git::is_valid_full_ref_name(ref) || name == "HEAD") {
            // With a colon it may be a misplaced URL, and hold a password.
            throw UsageError(concat("--ref takes a branch or a full ref name, not ",
                                    name.find(':') == std::string::npos ? quote(name) : "a URL or refspec"));
        }
        if (std::ranges::count(refs, ref) == 0) {
            refs.push_back(std::move(ref));
        }
    }
    return refs;
}

admission::Operation operation_for(const Inspection& question) {
    if (question.action == Action::read) {
        return {};
    }
    admission::Operation operation{admission::Purpose::push};
    for (const std::string& ref : question.refs.empty() ? Arguments{""} : question.refs) {
        operation.refs.push_back({ref, question.action});
    }
    return operation;
}

// Throws for an unreadable ref that the operation needs: a plain fetch needs the branches, and a clone the
// tags too. It warns about the others.
void expect_needed_refs(const Inspection& question, const git::Repository& remote, bool is_clone) {
    const git::RefSnapshot refs = transfer::check_refs(remote);
    const std::string prefix = git::namespace_prefix();
    for (const std::string& name : question.refs) {
        if (const git::UnreadableRef* ref = find_unreadable(refs.unreadable(), prefix + name)) {
            throw Error(ref->error);
        }
    }
    for (const auto& [name, ref] : refs.unreadable()) {
        const std::string path = name + "/";
        if (question.action == Action::read && question.refs.empty() && ref.loses_a_value() &&
            (path.starts_with(prefix + "refs/heads/") ||
             (is_clone && path.starts_with(prefix + "refs/tags/")))) {
            throw Error(ref.error);
        }
    }
    transfer::warn_about(refs.unreadable());
}

HandOverReason reason_to_hand_over(const Inspection& question, const git::Repository& remote,
                                   const git::Repository* local) {
    if (question.action == Action::read) {
        const bool shares_refs = local != nullptr && git::has_linked_worktrees(local->layout);
        const HandOverReason reason = transfer::reason_to_hand_over_fetch(remote, local, {});
        return reason ? reason
                      : transfer::reason_to_connect(remote, {local, local == nullptr, shares_refs}, {});
    }
    if (question.action == Action::index) {
        return "only git updates a work tree";
    }
    if (HandOverReason reason = reason_to_hand_over_transfer(remote, local, Direction::push);
        reason || question.refs.empty()) {
        return reason;
    }
    // The new values are not known, so each ref is judged as if pushed from the remote itself, unchanged.
    const git::RefSnapshot listed = git::RefReader(remote.layout, remote.hash).snapshot_of_readable();
    std::vector<receive::Update> updates;
    for (const std::string& ref : question.refs) {
        receive::Update& update = updates.emplace_back();
        update.name = ref;
        update.action = question.action;
        update.from = listed.find(ref);
        if (question.action != Action::remove) {
            update.to = update.from.value_or(git::ObjectId(remote.hash));
        }
    }
    git::OpenRepository source(remote);
    transfer::PushRouter router(remote);
    router.add({std::move(updates)}, source, {});
    return router.route(listed).front().hand_over;
}

void add_route(Inspection& inspection, const git::Repository& remote, const git::Repository* local) {
    if (const HandOverReason reason = reason_to_hand_over(inspection, remote, local)) {
        inspection.route = name_of(transfer::Route::handed_over);
        inspection.route_reason = *reason;
    } else if (const auto forced = transfer::forced_route()) {
        inspection.route = name_of(*forced);
        inspection.route_reason = "MAKA_ROUTE asks for it";
    } else {
        inspection.route = "fast";
        inspection.route_reason = "in-process or bulk, by size";
    }
}

store::RepositoryHealth look_at(store::Store& store, const std::string& name, Action action) {
    try {
        return examine(store, name).repositories.at(0);
    } catch (const Error&) {
        if (action != Action::read || !store.is_without_catalog()) {
            throw;
        }
        return {read_replica_states(store, name, store::Goal::read)};
    }
}

// The record's policy is part of the verdict here, although the helper judges it later, under the lease.
void add_store(Inspection& inspection, const admission::StorePlace& place, const git::Config& config) {
    try {
        const std::string name = store::repository_name(place.repository());
        inspection.git_dir = concat(place.directory(), "/", name);
        store::Store store = store::open_store(place, config);
        const store::RepositoryHealth& found =
            inspection.replicas.emplace(look_at(store, name, inspection.action));
        inspection.settings = store.settings();
        const admission::Grants grants = store::grants_of(found.states.record.state);
        for (const std::string& ref : inspection.refs.empty() ? Arguments{""} : inspection.refs) {
            if (auto refusal = check_granted(grants, inspection.action, ref, name)) {
                inspection.findings.refused_refs.emplace(ref, std::move(*refusal));
            }
        }
        inspection.obstacle = found.problem;
        const std::size_t read_only = found.states.count(store::Condition::read_only);
        const std::size_t mendable = found.states.replicas.size() -
                                     found.states.count(store::Condition::down) -
                                     found.states.count(store::Condition::damaged) - read_only;
        const bool has_source =
            found.states.usable() + found.states.count(store::Condition::ahead) + read_only > 0;
        if (!found.problem && (!has_source || (inspection.action != Action::read &&
                                               mendable < found.states.record.state.majority()))) {
            found.states.fail_for_quorum("has too few replicas for this");
        }
        inspection.route = "store";
        inspection.route_reason = inspection.action != Action::read
                                      ? "to every replica, committed by a majority"
                                  : store.is_without_catalog() ? "from a majority, without the catalog"
                                                               : "from one current replica";
    } catch (const Error& error) {
        inspection.obstacle = error;
    }
}

// One for each URL that git would use.
std::vector<Inspection> inspect_target(const Inspection& question, const std::string& target) {
    const Workspace workspace;
    const git::Config& config = workspace.config();
    const Direction direction = question.action == Action::read ? Direction::fetch : Direction::push;
    admission::Operation operation = operation_for(question);
    if (direction == Direction::fetch && workspace.repository() != nullptr &&
        !urls_of_remote(config, target, direction).empty()) {
        operation.destination = workspace.repository()->layout;
    }

    const admission::Policy policy(config, target);
    std::vector<Inspection> inspections;
    for (const admission::Address& address : workspace.addresses_of(target, direction)) {
        admission::Verdict verdict = admission::Gate(address, policy).look(operation);
        Inspection& inspection = inspections.emplace_back(question);
        inspection.url = address.shown;
        inspection.findings = std::move(verdict.findings);
        if (verdict.ticket && verdict.ticket->store() != nullptr) {
            add_store(inspection, *verdict.ticket->store(), config);
            continue;
        }
        if (verdict.ticket) {
            inspection.git_dir = verdict.ticket->repository().layout.git_dir;
        }
        if (verdict.ticket && inspection.exit_code() == 0) {
            expect_needed_refs(inspection, verdict.ticket->repository(), workspace.repository() == nullptr);
            add_route(inspection, verdict.ticket->repository(), workspace.repository());
        }
    }
    return inspections;
}

int explain(const Inspection& question, const std::string& target, OutputFormat format) {
    std::vector<Inspection> inspections = inspect_target(question, target);
    // The one that decides the exit code comes first.
    std::ranges::stable_sort(inspections, {}, [](const Inspection& inspection) {
        return std::pair(inspection.exit_code() == 0, inspection.exit_code() != exit_failure);
    });
    if (format == OutputFormat::json) {
        Json json = as_json(inspections.front());
        for (std::size_t index = 1; index < inspections.size(); ++index) {
            json["other_urls"].push_back(as_json(inspections[index]));
        }
        print_json(json);
    } else {
        std::ranges::for_each(inspections, print_text);
    }
    return inspections.front().exit_code();
}

} // namespace

int inspect(const Arguments& arguments) {
    CommandLine line{inspect_synopsis};
    line.options.add_options()("op", po::value<std::string>()->value_name("<operation>"),
                               "read (the default), write (the default with --ref), force, delete or index");
    line.options.add_options()("ref", po::value<Arguments>()->value_name("<ref>"),
                               "a branch or full ref name to be changed; may be repeated");
    line.options.add_options()("json", "print one JSON object");
    line.options.add_options()("doctor", "check the installation; list a repository's locks and leftovers");
    const auto values = line.parse(arguments);
    if (!values) {
        return 0;
    }
    const OutputFormat format = values->count("json") > 0 ? OutputFormat::json : OutputFormat::text;
    if (values->count("doctor") > 0) {
        if (line.operands.size() > 1 || values->count("op") > 0 || values->count("ref") > 0) {
            throw UsageError("--doctor takes at most one repository, and neither --op nor --ref");
        }
        return run_doctor(line.operands.empty() ? std::nullopt : std::optional(line.operands.front()),
                          format);
    }
    if (line.operands.size() != 1) {
        throw UsageError("expected one URL, path or remote");
    }
    const Inspection question{action_from(*values), refs_from(*values)};
    try {
        return explain(question, line.operands.front(), format);
    } catch (const Error& error) {
        if (format == OutputFormat::json) {
            Json json = as_json(question);
            json.update({{"admitted", false},
                         {"reason", name_of(error.fault())},
                         {"message", error.what()},
                         {"hint", error.hint()},
                         {"refs", Json::array()}});
            print_json(json);
        }
        throw;
    }
}

} // namespace maka::cli
