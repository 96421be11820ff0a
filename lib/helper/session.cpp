#include "helper/session.h"

#include "admission/gate.h"
#include "admission/store_probe.h"
#include "helper/calling_git.h"
#include "helper/client.h"
#include "helper/clone_lock.h"
#include "helper/push_batch.h"
#include "helper/requests.h"
#include "helper/unreadable_refs.h"
#include "platform/base/error.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "platform/process/line_channel.h"
#include "platform/process/supervisor.h"
#include "store/client/store_remote.h"
#include "transfer/fetch/hand_over.h"
#include "transfer/fetch/ref_check.h"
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
            calling_git(); // It is found as this process's parent.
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
            if (client_.local() != nullptr && arguments_of_git("push")) {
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

    void lock_clone() {
        if (!clone_lock_ && client_.local() != nullptr) {
            clone_lock_.emplace(*client_.local());
        }
    }

    void connect(std::string_view name) {
        const std::optional<git::Service> named = git::service_named(name);
        if (!named) {
            throw Error(Fault::bad_request, concat("there is no service ", quote(concat("git-", name))));
        }
        const git::Service service = *named;
        // Grants need a push's refs. And git asks again after the list, when changing course would be racy.
        if (service == git::Service::receive_pack || (service == git::Service::upload_pack && listed_for_)) {
            channel_.answer() = "fallback\n";
            return;
        }
        if (service == git::Service::upload_pack) {
            lock_clone();
        }
        admission::Operation operation{Purpose::read};
        // A new clone is still half made, and `git ls-remote` writes nothing.
        if (service == git::Service::upload_pack && clone_lock_ && clone_lock_->is_for_fetch() &&
            !client_.may_be_cloning()) {
            operation.destination = client_.require_local().layout;
        }
        admission::Ticket ticket = admit(operation);
        const transfer::Reader reader{.local = client_.local(),
                                      .may_be_cloning = client_.may_be_cloning(),
                                      .must_keep_clone_lock = clone_lock_ && clone_lock_->is_contested(),
                                      .pruning = may_prune(client_.local()) ? transfer::Pruning::possible
                                                                            : transfer::Pruning::never,
                                      .is_fetching = arguments_of_git("fetch").has_value(),
                                      .expect_safe_to_list = expect_safe_to_list};
        const transfer::HandOverReason reason =
            remote_->reason_to_serve(ticket, service, reader, options_.for_fetch());
        if (!reason) {
            channel_.answer() = "fallback\n";
            return;
        }
        log_route(transfer::Route::handed_over, *reason);
        client_.make_url_absolute(remote_name_, gate_.address().path, Cloning::unknown);
        channel_.answer() = "\n";
        channel_.send();
        exit_code_ = remote_->serve(std::move(ticket), service, options_.custom_service(), client_.config())
                         .shell_code();
    }

    void read_listing(Direction direction) {
        if (direction == Direction::fetch) {
            lock_clone();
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
            expect_safe_to_list(unreadable);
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
            client_.make_url_absolute(remote_name_, gate_.address().path, Cloning::declared);
        }
        if (fetched.pack_lock) {
            channel_.answer() += concat("lock ", *fetched.pack_lock, "\n");
            if (fetched.is_connected && options.check_connectivity) {
                channel_.answer() += "connectivity-ok\n";
            }
        }
        channel_.answer() += "\n";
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
        const git::Repository& local = client_.require_local();
        PushBatch batch(local, parse_pushes(lines, options_, local.hash), options_.for_push());
        if (const std::optional<std::string> failure = failure_of([&] {
                expect_listing(Direction::push);
                batch.carry_out(sources_.value(), remote_name_, gate_, *remote_);
            })) {
            batch.fail(*failure);
        }
        if (batch.has_fault()) {
            exit_code_ = 1;
        }
        batch.write_status([&](const std::string& line) {
            channel_.answer() += line;
            channel_.send_if_long();
        });
        channel_.answer() += "\n";
        options_.forget_push_batch();
        // They are out of date now.
        listed_for_.reset();
        sources_.reset();
    }

    std::string remote_name_;
    Client client_;
    admission::Gate gate_;
    platform::LineChannel channel_;
    Options options_;
    std::optional<CloneLock> clone_lock_;
    std::optional<PushSources> sources_;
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
