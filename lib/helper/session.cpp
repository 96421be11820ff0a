#include "helper/session.h"

#include "admission/gate.h"
#include "admission/store_probe.h"
#include "git/base/quoting.h"
#include "helper/client.h"
#include "helper/requests.h"
#include "platform/base/error.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "platform/process/line_channel.h"
#include "platform/process/supervisor.h"
#include "store/client/store_remote.h"
#include "transfer/fetch/calling_git.h"
#include "transfer/fetch/clone_lock.h"
#include "transfer/fetch/hand_over.h"
#include "transfer/push/unreadable_refs.h"
#include "transfer/remote/plain_remote.h"

namespace maka::helper {
namespace {

using admission::Purpose;
using transfer::Direction;

class Session {
public:
    Session(std::string remote_name, const std::string& url)
        : remote_name_(std::move(remote_name)), gate_(admission::parse_address(url, client_.config()),
                                                      admission::Policy(client_.config(), remote_name_)) {}

    int run() {
        // A store goes on without a disk that hangs, so git must not have to wait for it either.
        if (!gate_.address().path.empty() && admission::find_store(gate_.address().path)) {
            transfer::calling_git(); // It is found as this process's parent.
            platform::continue_in_child();
        }
        while (!exit_code_) {
            const std::string line = channel_.read_line().value_or("");
            if (line.empty()) {
                return 0;
            }
            obey(line);
            channel_.send();
        }
        return *exit_code_;
    }

private:
    void obey(const std::string& line) {
        std::string_view rest = line;
        if (line == "capabilities") {
            channel_.answer() = "option\nconnect\nfetch\npush\ncheck-connectivity\nobject-format\n\n";
            channel_.send();
            if (client_.local() != nullptr && transfer::arguments_of_git("push")) {
                sources_.emplace(*client_.local());
            }
        } else if (line == "list" || line == "list for-push") {
            list(line == "list" ? Direction::fetch : Direction::push);
        } else if (take_prefix(rest, "option ")) {
            channel_.answer() = options_.set(rest) + "\n";
        } else if (take_prefix(rest, "connect git-")) {
            connect(rest);
        } else if (take_prefix(rest, "fetch ")) {
            fetch(read_batch("fetch ", rest));
        } else if (take_prefix(rest, "push ")) {
            push(read_batch("push ", rest));
        } else {
            throw Error(Fault::bad_request, concat("unknown command ", quote(line)));
        }
    }

    std::vector<std::string> read_batch(std::string_view command, std::string_view first) {
        std::vector<std::string> lines{std::string(first)};
        while (const std::optional<std::string> line = channel_.read_line()) {
            std::string_view rest = *line;
            if (rest.empty()) {
                return lines;
            }
            if (take_prefix(rest, command)) {
                lines.emplace_back(rest);
            } else if (take_prefix(rest, "option ")) {
                channel_.answer() = options_.set(rest) + "\n";
                channel_.send();
            } else {
                throw Error(Fault::bad_request,
                            concat(quote(*line), " has no place in a ", command, "batch"));
            }
        }
        throw Error(Fault::bad_request, concat("the ", command, "batch is cut off before its blank line"));
    }

    admission::Ticket admit(const admission::Operation& operation) {
        admission::Verdict verdict = gate_.admit(operation);
        if (!verdict.ticket) {
            throw admission::Refused(verdict.findings.refusal.value());
        }
        if (!remote_) {
            remote_ = verdict.ticket->store() != nullptr
                          ? store::open_store_remote(client_.config(), client_.local())
                          : transfer::open_plain_remote();
        }
        return std::move(*verdict.ticket);
    }

    void take_turn() {
        if (!turn_ && client_.local() != nullptr) {
            turn_.emplace(*client_.local());
        }
    }

    void connect(std::string_view service) {
        if (service != "upload-pack" && service != "upload-archive" && service != "receive-pack") {
            throw Error(Fault::bad_request, concat("there is no service ", quote(concat("git-", service))));
        }
        // Grants need a push's refs. And git asks again after the list, when changing course would be racy.
        if (service == "receive-pack" || (service == "upload-pack" && listed_for_)) {
            channel_.answer() = "fallback\n";
            return;
        }
        if (service == "upload-pack") {
            take_turn();
        }
        admission::Operation operation{Purpose::read};
        // A new clone is still half made, and `git ls-remote` writes nothing.
        if (service == "upload-pack" && turn_ && turn_->is_for_fetch() && !client_.may_be_cloning()) {
            operation.destination = client_.require_local().layout;
        }
        admission::Ticket ticket = admit(operation);
        const transfer::Reader reader{client_.local(), client_.may_be_cloning(),
                                      turn_ && turn_->is_contested()};
        const transfer::HandOverReason reason =
            remote_->reason_to_serve(ticket, service, reader, options_.for_fetch());
        if (!reason) {
            channel_.answer() = "fallback\n";
            return;
        }
        log_route(transfer::Route::handed_over, *reason);
        client_.make_url_absolute(remote_name_, gate_.address().path, false);
        channel_.answer() = "\n";
        channel_.send();
        exit_code_ = remote_->serve(std::move(ticket), service, options_.custom_service(), client_.config())
                         .shell_code();
    }

    void read_listing(Direction direction) {
        if (direction == Direction::fetch) {
            take_turn();
        } else if (client_.local() != nullptr) {
            (sources_ ? *sources_ : sources_.emplace(*client_.local())).pin_refs();
        }
        admission::Ticket ticket =
            admit({direction == Direction::fetch ? Purpose::read : Purpose::list_for_push});
        remote_->list(std::move(ticket), direction, options_.custom_service());
        listed_for_ = direction;
        if (direction == Direction::push && client_.local() != nullptr) {
            transfer::expect_same_hash(gate_.address().shown, remote_->hash(), *client_.local());
        }
    }

    void expect_listing(Direction direction) {
        if (listed_for_ != direction) {
            read_listing(direction);
        }
    }

    void list(Direction direction) {
        if (listed_for_) {
            sources_.reset();
        }
        read_listing(direction);
        const git::UnreadableRefs& unreadable = remote_->refs().unreadable();
        if (direction == Direction::fetch) {
            transfer::expect_safe_to_list(unreadable);
        }
        std::set<std::string> broken =
            names_to_list_as_broken(unreadable, direction, client_.local(), remote_name_);
        transfer::warn_about(unreadable);
        std::string& answer = channel_.answer();
        if (options_.is_on("object-format")) {
            answer += concat(":object-format ", name_of(remote_->hash()), "\n");
        }
        const auto add_first_broken = [&] {
            answer += concat(git::ObjectId(remote_->hash()).hex(), " ", *broken.begin(), "\n");
            broken.erase(broken.begin());
        };
        const auto add_line = [&](const git::RefView& ref) {
            while (!broken.empty() && *broken.begin() < ref.name) {
                add_first_broken();
            }
            if (direction == Direction::fetch && ref.target.starts_with("refs/") &&
                remote_->refs().find(ref.target) == ref.id) {
                answer.append("@").append(ref.target);
            } else {
                ref.id.append_hex(answer);
            }
            answer.append(" ").append(ref.name).append("\n");
            if (direction == Direction::fetch && ref.peeled) {
                ref.peeled->append_hex(answer);
                answer.append(" ").append(ref.name).append("^{}\n");
            }
            channel_.send_if_long();
        };
        if (direction == Direction::fetch) {
            remote_->for_each_peeled(add_line);
        } else {
            remote_->refs().for_each(add_line);
            if (sources_) {
                sources_->pin_expressions(remote_name_);
            }
        }
        while (!broken.empty()) {
            add_first_broken();
        }
        answer += "\n";
    }

    void fetch(const std::vector<std::string>& lines) {
        const transfer::FetchOptions options = options_.for_fetch();
        if (options.cloning || client_.may_be_cloning()) {
            client_.read_again();
        }
        const git::Repository& local = client_.require_local();
        expect_listing(Direction::fetch);
        const std::vector<git::ObjectId> wanted =
            parse_fetches(lines, remote_->hash(), remote_->refs().unreadable());
        const auto admit_fetch = [&] {
            return admit({.purpose = Purpose::read, .destination = local.layout});
        };
        transfer::Fetched& fetched =
            fetched_.emplace_back(remote_->fetch(admit_fetch, local, wanted, options));
        if (options.cloning) {
            client_.make_url_absolute(remote_name_, gate_.address().path, true);
        }
        if (!fetched.pack_lock.empty()) {
            channel_.answer() += concat("lock ", fetched.pack_lock, "\n");
            if (fetched.is_connected && options.check_connectivity) {
                channel_.answer() += "connectivity-ok\n";
            }
        }
        channel_.answer() += "\n";
    }

    // If this throws, `plan` has the results so far, or is empty.
    void carry_out(const std::vector<transfer::PushRequest>& requests, git::OpenRepository& local,
                   std::optional<transfer::PushPlan>& plan) {
        expect_listing(Direction::push);
        const auto faults = faults_of(requests, remote_->refs(), local.repository, remote_name_);
        std::vector<transfer::PushRequest> sound = requests;
        std::erase_if(sound,
                      [&](const transfer::PushRequest& request) { return faults.contains(request.ref); });
        plan.emplace(local, sources_.value(), remote_->refs(), sound, options_.is_on("atomic"));
        std::set<std::string_view> reported;
        for (const auto& [ref, fault] : faults) {
            if (reported.insert(fault.what()).second) {
                log::failure(fault);
            }
            plan->settle(ref, {false, std::string(name_of(fault.fault()))});
        }
        admission::Verdict verdict = gate_.admit(plan->operation());
        plan->refuse(verdict.findings);
        if (verdict.ticket) {
            remote_->push(std::move(*verdict.ticket), local, *plan, options_.for_push(), gate_.backoff());
        }
    }

    // Tells the user of anything that `step` throws, and returns its name.
    static std::optional<std::string> failure_of(const std::function<void()>& step) {
        try {
            step();
            return std::nullopt;
        } catch (const admission::Refused& refused) {
            report(refused.refusal);
            return std::string(name_of(refused.refusal.reason));
        } catch (const Error& error) {
            log::failure(error);
            return std::string(name_of(error.fault()));
        } catch (const std::exception& error) {
            log::failure(error);
            return std::string(name_of(Fault::internal));
        }
    }

    void push(const std::vector<std::string>& lines) {
        git::OpenRepository local(client_.require_local());
        const auto requests = parse_pushes(lines, options_, local.repository.hash);
        std::optional<transfer::PushPlan> plan;
        // Git prints nothing about a ref that gets no answer, so a fault is the result of each that has none.
        const std::optional<std::string> failure = failure_of([&] { carry_out(requests, local, plan); });
        if (failure) {
            exit_code_ = 1;
        }
        for (const transfer::PushRequest& request : requests) {
            if (failure && plan) {
                plan->settle(request.ref, {false, *failure});
            }
            const transfer::RefResult result =
                plan ? plan->result_of(request.ref) : transfer::RefResult{false, failure.value_or("")};
            const std::string message = result.message.empty() ? "" : " " + status_text(result.message);
            channel_.answer() += concat(result.is_ok ? "ok " : "error ", request.ref, message, "\n");
            for (const std::string& report : result.reports) {
                channel_.answer() += report + "\n";
            }
            channel_.send_if_long();
        }
        channel_.answer() += "\n";
        options_.forget_push_batch();
        // They are out of date now.
        listed_for_.reset();
        sources_.reset();
    }

    static std::string status_text(const std::string& message) {
        return message.starts_with('"') || printable(message) != message ? git::c_quote(message) : message;
    }

    std::string remote_name_;
    Client client_;
    admission::Gate gate_;
    platform::LineChannel channel_;
    Options options_;
    std::optional<transfer::CloneLock> turn_;
    std::optional<transfer::PushSources> sources_;
    // From the first admission on.
    std::unique_ptr<transfer::Remote> remote_;
    std::optional<Direction> listed_for_;
    // Kept until git hangs up, which it does after it has updated the refs.
    std::vector<transfer::Fetched> fetched_;
    std::optional<int> exit_code_;
};

} // namespace

int run_session(const std::string& remote_name, const std::string& url) {
    return Session(remote_name, url).run();
}

} // namespace maka::helper
