#include "cli/inspect/doctor.h"

#include "admission/policy.h"
#include "cli/common/output.h"
#include "cli/common/workspace.h"
#include "cli/locks/lock_owners.h"
#include "cli/program/command_line.h"
#include "cli/setup/setup.h"
#include "git/refs/ref_reader.h"
#include "git/repo/config_files.h"
#include "git/repo/settings.h"
#include "platform/base/error.h"
#include "platform/base/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <set>

namespace maka::cli {
namespace {

struct Diagnosis {
    std::string_view name;
    Tone tone;
    std::string message;
};

struct Examination {
    std::vector<Diagnosis> checks;
    std::vector<Lock> locks;
    std::vector<StrayFile> leftovers;

    void add(std::string_view name, Tone tone, std::string_view message) {
        checks.push_back({name, tone, std::string(message)});
    }
    [[nodiscard]] bool is_sound() const {
        return std::ranges::count(checks, Tone::bad, &Diagnosis::tone) == 0;
    }
};

std::string_view label_of(Tone tone) {
    constexpr std::array labels = {"ok", "note", "failed"};
    return labels.at(static_cast<std::size_t>(tone));
}

// Each program is started through git, which also looks in its own directory.
void check_programs(Examination& examination) {
    const auto git_version = ask_git({"--version"});
    if (!git_version) {
        return examination.add("git", Tone::bad, "it does not run; install it, or add it to PATH");
    }
    examination.add("git", Tone::good, trim(*git_version));
    for (const std::string_view program : {"git-remote-maka", "git-maka"}) {
        const auto version = ask_git({std::string(program.substr(program.find('-') + 1)), "--version"});
        if (!version) {
            examination.add(program, Tone::bad, "git cannot run it; add its directory to PATH");
        } else if (trim(*version) != version_text()) {
            examination.add(program, Tone::bad,
                            concat("git finds ", quote(trim(*version)), ", but this is ", version_text(),
                                   "; remove the other installation"));
        } else {
            examination.add(program, Tone::good, version_text());
        }
    }
}

void check_config(Examination& examination, const git::Config& config) {
    // Each call below throws for a setting that would stop the helper.
    const admission::Policy policy(config, "");
    transfer::forced_route();
    for (const git::ConfigEntry& entry : config.entries()) {
        const setting::Key* key = setting::find_key(entry.key);
        if (key == nullptr || key->set_by != setting::SetBy::user) {
            continue;
        }
        if (key->kind == setting::Kind::grants) {
            admission::Grants().add(config, entry.key);
        } else if (key->kind == setting::Kind::directory) {
            const std::string value = entry.value.value_or("");
            if (!value.empty() && platform::check_access(admission::directory_setting(value, entry.key) + "/",
                                                         platform::Access::execute)) {
                examination.add("config", Tone::warning,
                                concat(quote(value), " in ", entry.key, " cannot be reached"));
            }
        }
    }
    const auto allowed = config.text("protocol.maka.allow");
    if (to_lower(allowed ? *allowed : config.text("protocol.allow").value_or("")) == "never") {
        examination.add("config", Tone::bad, "git's config forbids the protocol; run: git maka setup");
    } else {
        examination.add("config", Tone::good, "grants, roots and aliases are well formed");
    }
    if (missing_setup(config).empty()) {
        examination.add("setup", Tone::good, "submodules and Git LFS are set up");
    } else {
        examination.add("setup", Tone::warning, "submodules and Git LFS need: git maka setup");
    }
}

void check_refs(Examination& examination, const git::Layout& layout) {
    try {
        if (const git::Repository repository(layout, git::read_remote_config(layout), git::Side::remote);
            repository.has_file_refs) {
            const git::RefSnapshot refs = git::RefReader(layout, repository.hash).snapshot_without_head();
            refs.for_each([](const git::RefView&) {});
            std::set<std::string_view> named;
            for (const auto& [name, ref] : refs.unreadable()) {
                if (named.insert(ref.error.what()).second) {
                    examination.add("refs", ref.loses_a_value() ? Tone::bad : Tone::warning,
                                    concat(name_of(ref.error.fault()), ": ", ref.error.what()));
                }
            }
            if (refs.was_out_of_order()) {
                examination.add(
                    "refs", Tone::warning,
                    "'packed-refs' is out of order or has a name twice, so git may miss refs in it");
            }
        }
    } catch (const Error& error) {
        examination.add("refs", Tone::bad, concat(name_of(error.fault()), ": ", error.what()));
    }
}

void list_leftovers(Examination& examination, const git::Layout& layout, const git::Config& config) {
    examination.locks = examine_locks(layout, config);
    examination.leftovers = find_leftovers(layout);
    const bool is_clean = examination.locks.empty() && examination.leftovers.empty();
    examination.add("repository", is_clean ? Tone::good : Tone::warning,
                    concat(layout.common_dir, " (locks: ", examination.locks.size(),
                           ", leftovers: ", examination.leftovers.size(), ")"));
}

void check_repository(Examination& examination, const Workspace& workspace, const std::string& target) {
    const auto found = workspace.find_repository(target);
    if (const auto* refusal = std::get_if<admission::Refusal>(&found)) {
        return examination.add("repository", Tone::bad,
                               concat(name_of(refusal->reason), ": ", refusal->message));
    }
    check_refs(examination, std::get<git::Layout>(found));
    list_leftovers(examination, std::get<git::Layout>(found), workspace.config());
}

Examination examine(const std::optional<std::string>& target) {
    Examination examination;
    check_programs(examination);
    std::string_view subject = "config";
    try {
        const Workspace workspace;
        check_config(examination, workspace.config());
        subject = "repository";
        if (target) {
            check_repository(examination, workspace, *target);
        } else if (workspace.repository() != nullptr) {
            check_refs(examination, workspace.repository()->layout);
            list_leftovers(examination, workspace.repository()->layout, workspace.config());
        }
    } catch (const Error& error) {
        examination.add(subject, Tone::bad, concat(name_of(error.fault()), ": ", error.what()));
    }
    return examination;
}

void print_examination(const Examination& examination) {
    for (const auto& [name, tone, message] : examination.checks) {
        print_line(tone, label_of(tone), concat(name, ": ", message));
    }
    std::ranges::for_each(examination.locks, print_lock);
    for (const StrayFile& file : examination.leftovers) {
        print_line(Tone::warning, "leftover", concat(file.name, ": ", file.meaning));
    }
}

Json examination_json(const Examination& examination) {
    Json json = {{"sound", examination.is_sound()},
                 {"checks", Json::array()},
                 {"locks", Json::array()},
                 {"leftovers", Json::array()}};
    for (const auto& [name, tone, message] : examination.checks) {
        json["checks"].push_back({{"name", name}, {"result", label_of(tone)}, {"message", message}});
    }
    for (const Lock& lock : examination.locks) {
        Json owners = Json::array();
        for (const auto& [id, program, evidence] : lock.suspects) {
            owners.push_back({{"pid", id}, {"program", program}, {"evidence", evidence}});
        }
        json["locks"].push_back(
            {{"name", lock.file.name}, {"blocks", lock.file.meaning}, {"possible_owners", owners}});
    }
    for (const StrayFile& file : examination.leftovers) {
        json["leftovers"].push_back({{"name", file.name}, {"meaning", file.meaning}});
    }
    return json;
}

} // namespace

int run_doctor(const std::optional<std::string>& target, OutputFormat format) {
    const Examination examination = examine(target);
    if (format == OutputFormat::json) {
        print_json(examination_json(examination));
    } else {
        print_examination(examination);
    }
    return examination.is_sound() ? 0 : exit_failure;
}

} // namespace maka::cli
