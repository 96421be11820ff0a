#include "admission/gate.h"
#include "admission/store_probe.h"
#include "cli/common/config_editor.h"
#include "cli/common/output.h"
#include "cli/common/remote_urls.h"
#include "cli/common/subcommands.h"
#include "cli/common/workspace.h"
#include "cli/setup/setup.h"
#include "platform/base/error.h"
#include "platform/base/log.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#include <algorithm>

namespace maka::cli {
namespace {

using transfer::Direction;

constexpr const char* adopt_synopsis = R"(usage: git maka adopt [<remote>] [--undo]

Rewrites the paths and file:// URLs of a remote as Maka URLs. The default is the only
remote, or else 'origin'.)";

struct Change {
    // "url" or "pushurl".
    std::string field;
    std::string from;
    std::string to;
};

class Adoption {
public:
    explicit Adoption(const Arguments& operands) {
        const Arguments names = remote_names(workspace_.require_repository().config);
        remote_ = !operands.empty() ? operands.front() : names.size() == 1 ? names.front() : "origin";
        if (std::ranges::count(names, remote_) == 0 || file_.values(key("url")).empty()) {
            throw Error(Fault::bad_request,
                        concat("this repository's own config has no remote ",
                               remote_.find('@') == std::string::npos ? quote(remote_) : "of that name"),
                        "'git remote' lists the remotes");
        }
    }

    int adopt() const {
        const std::vector<Change> changes =
            plan([&](const std::string&, const std::string& url) { return adopted(url); });
        // Each new URL must be admitted: a remote that is a bundle, say, would stop working.
        for (const Change& change : changes) {
            const admission::Gate gate(workspace_.address_of_remote(change.to),
                                       {workspace_.config(), remote_});
            const auto refusal = gate.look({}).findings.refusal;
            if (refusal && refusal->layer != admission::Layer::operation) {
                report(*refusal);
                return exit_failure;
            }
        }
        for (const Change& change : changes) {
            file_.add(record_key(change.field), change.to + "\n" + change.from);
            apply(change);
        }
        if (changes.empty()) {
            print_line(concat("nothing to change: ", quote(remote_), " already uses Maka"));
        } else if (needs_setup()) {
            log::hint("this repository has submodules or LFS objects, which need: git maka setup");
        }
        return 0;
    }

    int undo() const {
        const std::vector<Change> changes =
            plan([&](const std::string& field, const std::string& url) { return original(field, url); });
        for (const Change& change : changes) {
            apply(change);
        }
        file_.assign(record_key("url"), {});
        file_.assign(record_key("pushurl"), {});
        if (changes.empty()) {
            print_line(concat("nothing to change: ", quote(remote_), " has no Maka URL"));
        }
        return 0;
    }

private:
    [[nodiscard]] std::string key(std::string_view field) const {
        return concat("remote.", remote_, ".", field);
    }
    // Each value is a new URL, a line end, and the URL that it replaced. It follows a remote that is renamed.
    [[nodiscard]] std::string record_key(std::string_view field) const {
        return key(concat("makaAdopted-", field));
    }

    // Nothing is written until every URL has been judged.
    template <typename Convert>
    [[nodiscard]] std::vector<Change> plan(const Convert& convert) const {
        std::vector<Change> changes;
        for (const std::string field : {"url", "pushurl"}) {
            for (const std::string& url : file_.values(key(field))) {
                const auto is_same = [&](const Change& other) {
                    return other.field == field && other.from == url;
                };
                if (std::string to = url.empty() ? url : convert(field, url);
                    to != url && std::ranges::none_of(changes, is_same)) {
                    changes.push_back({field, url, std::move(to)});
                }
            }
        }
        return changes;
    }

    void apply(const Change& change) const {
        file_.replace(key(change.field), change.from, change.to);
        print_line(Tone::good, "set",
                   concat(key(change.field), " = ", change.to, " (was ", change.from, ")"));
    }

    [[nodiscard]] std::string adopted(const std::string& url) const {
        const git::Config& config = workspace_.config();
        const std::string target = rewrite_url(config, url, Direction::fetch);
        if (is_maka_url(target)) {
            return url;
        }
        const auto maka_url = as_maka_url(target);
        if (!maka_url) {
            refuse_network_url(target);
        }
        if (config.find(key("pushurl")) == nullptr && rewrite_url(config, url, Direction::push) != target) {
            throw Error(Fault::bad_url,
                        concat("pushInsteadOf sends pushes for ", quote(target),
                               " elsewhere, and would no longer match"),
                        concat("set ", key("pushurl"), " first"));
        }
        if (platform::is_absolute(target) || target.starts_with('~') || target.starts_with("file://")) {
            return *maka_url;
        }
        // Git cannot resolve a submodule's relative URL against a helper's relative one.
        const std::string path = platform::join(workspace_.top(), target);
        return "maka::" + platform::real_path_of(path).value_or(path);
    }

    [[nodiscard]] std::string original(const std::string& field, const std::string& url) const {
        std::string recorded;
        for (const std::string& note : file_.values(record_key(field))) {
            recorded = note.starts_with(concat(url, "\n")) ? note.substr(url.size() + 1) : recorded;
        }
        if (!recorded.empty() || !is_maka_url(url)) {
            return recorded.empty() ? url : recorded;
        }
        // The remote has had a Maka URL from the start.
        const admission::Address address = workspace_.address_of_remote(url);
        if (address.has_credential) {
            refuse_network_url(url);
        }
        std::error_code error;
        if (const auto plain = admission::find_repository(address.path, error);
            (!plain || plain->defect) && admission::find_store(address.path)) {
            throw Error(
                Fault::bad_url, concat(quote(url), " is in a store, which git's own transport cannot reach"),
                "copy it to a plain repository with 'git clone --mirror', then use 'git remote set-url'");
        }
        return address.path;
    }

    [[nodiscard]] bool needs_setup() const {
        return !missing_setup(workspace_.config()).empty() &&
               (platform::exists(platform::join(workspace_.top(), ".gitmodules")) ||
                platform::exists(platform::join(workspace_.require_repository().layout.common_dir, "lfs")));
    }

    Workspace workspace_;
    ConfigEditor file_ = ConfigEditor::of_repository();
    std::string remote_;
};

} // namespace

int adopt(const Arguments& arguments) {
    CommandLine line{adopt_synopsis};
    line.options.add_options()("undo", "switch the remote back to git's own transport");
    const auto values = line.parse(arguments);
    if (!values) {
        return 0;
    }
    if (line.operands.size() > 1) {
        throw UsageError("expected at most one remote");
    }
    const Adoption adoption(line.operands);
    return values->count("undo") > 0 ? adoption.undo() : adoption.adopt();
}

} // namespace maka::cli
