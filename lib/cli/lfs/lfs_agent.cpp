#include "admission/gate.h"
#include "admission/path_layer.h"
#include "cli/common/output.h"
#include "cli/common/subcommands.h"
#include "cli/lfs/lfs_endpoint.h"
#include "platform/base/error.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/process/line_channel.h"
#include "transfer/objects/lfs_objects.h"

#include <nlohmann/json.hpp>

namespace maka::cli {
namespace {

using admission::Refusal;
using transfer::Direction;

constexpr const char* lfs_agent_synopsis = R"(usage: git maka lfs-agent

The Git LFS transfer agent for Maka URLs. After 'git maka setup', git-lfs starts it by itself
and talks to it in JSON lines.)";

// Fails one request.
struct Refused : std::exception {
    explicit Refused(Refusal why) : refusal(std::move(why)) {}
    Refusal refusal;
};

std::string text_of(const Json& request, const char* field) {
    const auto found = request.find(field);
    if (found == request.end() || !found->is_string()) {
        throw Error(Fault::bad_request, concat("the request has no text in ", quote(field)));
    }
    return found->get<std::string>();
}

transfer::LfsObject object_of(const Json& request) {
    const auto id = git::ObjectId::parse(text_of(request, "oid"), git::HashAlgorithm::sha256);
    const auto size = request.find("size");
    if (!id || size == request.end() || !size->is_number_unsigned()) {
        throw Error(Fault::bad_request,
                    "the request needs a SHA-256 in 'oid' and a count of bytes in 'size'");
    }
    return {*id, size->get<std::uint64_t>()};
}

admission::Policy policy_for(const git::Config& config, const std::string& remote,
                             const LfsEndpoint& endpoint) {
    admission::Policy policy(config, remote);
    if (!endpoint.is_from_user) {
        policy.needs_root_or_alias = to_lower(config.text("protocol.file.allow").value_or("")) != "always";
    }
    return policy;
}

// One remote, in one direction. Each object is admitted afresh.
class Transfers {
public:
    Transfers(const std::string& remote, Direction direction)
        : direction_(direction), endpoint_(find_lfs_endpoint(workspace_, remote, direction)),
          policy_(policy_for(workspace_.config(), remote, endpoint_)),
          gate_(workspace_.address_of_remote(endpoint_.url), policy_) {}

    admission::Ticket admit() const {
        admission::Operation operation;
        if (direction_ == Direction::push) {
            operation = {admission::Purpose::push, {{"", admission::Action::write}}};
        }
        admission::Verdict verdict = gate_.admit(operation);
        if (!verdict.ticket || verdict.findings.main_refusal() != nullptr) {
            throw Refused(*verdict.findings.main_refusal());
        }
        if (verdict.ticket->store() != nullptr) {
            throw Error(Fault::unsupported, "a store does not take Git LFS objects",
                        "give LFS a place of its own with remote.<name>.lfsurl");
        }
        return std::move(*verdict.ticket);
    }

    // Returns the path of a download.
    std::optional<std::string> transfer(const Json& request, Direction direction) const {
        if (direction != direction_) {
            throw Error(Fault::bad_request, "the request is not for the operation that 'init' named");
        }
        const transfer::LfsObject object = object_of(request);
        admission::Ticket ticket = admit();
        expect_confined(lfs_object_path(ticket.repository(), object));
        if (direction == Direction::fetch) {
            return download_lfs_object(std::move(ticket), object, workspace_.require_repository()).release();
        }
        expect_confined(transfer::lfs_scratch_directory(ticket.repository()));
        upload_lfs_object(std::move(ticket), object, text_of(request, "path"));
        return std::nullopt;
    }

private:
    // A symlink or `lfs.storage` could lead out of the roots.
    void expect_confined(std::string path) const {
        std::optional<std::string> real = platform::real_path_of(path);
        while (!real) {
            // Once the missing directory before it was made, this would lead somewhere unchecked.
            if (platform::file_name_of(path) == "..") {
                throw Error(Fault::bad_config, concat("lfs.storage leads through the missing ", quote(path)));
            }
            path = std::string(platform::parent_of(path));
            real = platform::real_path_of(path);
        }
        if (auto refusal = check_confined(admission::Layer::repository, *real, policy_,
                                          gate_.address().alias_directory)) {
            throw Refused(std::move(*refusal));
        }
    }

    Workspace workspace_;
    Direction direction_;
    LfsEndpoint endpoint_;
    admission::Policy policy_;
    admission::Gate gate_;
};

Direction direction_of(std::string_view word) {
    if (word != "upload" && word != "download") {
        throw Error(Fault::bad_request, concat(quote(word), " is neither 'upload' nor 'download'"));
    }
    return word == "upload" ? Direction::push : Direction::fetch;
}

// git-lfs hides an agent's standard error, so the whole explanation goes into the answer.
Json error_json(std::string_view reason, std::string_view message, std::string_view hint) {
    return {{"code", exit_failure},
            {"message", concat("maka: ", reason, ": ", printable(message),
                               hint.empty() ? "" : "\nhint: ", printable(hint))}};
}

class Agent {
public:
    void run() {
        while (const auto line = channel_.read_line()) {
            const Json request = Json::parse(*line, nullptr, false);
            const std::string event = text_of(request, "event");
            if (event == "terminate") {
                return;
            }
            Json answer = Json::object();
            try {
                event == "init" ? start(request) : transfer(request, direction_of(event), answer);
            } catch (const Refused& refused) {
                const Refusal& refusal = refused.refusal;
                answer["error"] = error_json(name_of(refusal.reason), refusal.message, refusal.hint);
            } catch (const Error& error) {
                answer["error"] = error_json(name_of(error.fault()), error.what(), error.hint());
            }
            channel_.answer() += json_line(answer);
            channel_.send();
        }
    }

private:
    void start(const Json& request) {
        transfers_.emplace(text_of(request, "remote"), direction_of(text_of(request, "operation")));
        // One refusal now is clearer than one for each object.
        static_cast<void>(transfers_->admit());
    }

    void transfer(const Json& request, Direction direction, Json& answer) {
        answer = {{"event", "complete"}, {"oid", text_of(request, "oid")}};
        if (!transfers_) {
            throw Error(Fault::bad_request, "a transfer was requested before 'init'");
        }
        if (const auto path = transfers_->transfer(request, direction)) {
            // The path is relative where it can be, since JSON cannot carry a directory name that is not
            // UTF-8.
            const std::string here = platform::current_directory() + "/";
            answer["path"] = path->starts_with(here) ? path->substr(here.size()) : *path;
        }
        channel_.answer() = json_line({{"event", "progress"},
                                       {"oid", request["oid"]},
                                       {"bytesSoFar", request["size"]},
                                       {"bytesSinceLast", request["size"]}});
    }

    platform::LineChannel channel_;
    std::optional<Transfers> transfers_;
};

} // namespace

int lfs_agent(const Arguments& arguments) {
    CommandLine line{lfs_agent_synopsis};
    if (!line.parse(arguments)) {
        return 0;
    }
    if (!line.operands.empty()) {
        throw UsageError("expected no arguments");
    }
    Agent().run();
    return 0;
}

} // namespace maka::cli
