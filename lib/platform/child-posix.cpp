#include "platform/child.h"

#include "platform/error.h"
#include "platform/posix.h"
#include "platform/pulse.h"
#include "platform/scheduler.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <memory>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <utility>

namespace maka::platform {
namespace {

// Unlike pipes, sockets need not raise SIGPIPE.
std::pair<File, File> make_sockets(const std::string& program) {
    std::array<int, 2> ends{};
    check(error_of(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data())), "connect to", program);
    for (const int end : ends) {
        ::fcntl(end, F_SETFD, FD_CLOEXEC);
    }
    return {File(ends[0], program), File(ends[1], program)};
}

// Returns how many bytes went.
std::size_t send_some(const File& socket, std::string_view data, int flags) {
    const ssize_t count = retry_interrupted(
        [&] { return ::send(socket.descriptor(), data.data(), data.size(), MSG_NOSIGNAL | flags); });
    if (count < 0 && errno == EAGAIN) {
        return 0;
    }
    check(error_of(count), "write to", socket.path());
    return static_cast<std::size_t>(count);
}

void forward_standard_input(const File& socket) {
    try {
        std::array<char, 65536> buffer;
        while (const std::size_t count = standard_input().read_some(buffer)) {
            for (std::string_view rest(buffer.data(), count); !rest.empty();) {
                rest.remove_prefix(send_some(socket, rest, 0));
            }
        }
    } catch (const Error&) {
        return; // The child has hung up, which the other direction reports.
    }
    ::shutdown(socket.descriptor(), SHUT_WR);
}

} // namespace

Child::Child(const Command& command, Duration patience) : patience_(patience) {
    const std::lock_guard no_other_child(spawn_mutex());
    auto [ours, theirs] = make_sockets(command.arguments.front());
    auto [our_errors, their_errors] = make_sockets(command.arguments.front());
    id_ = start_process(command, {theirs.descriptor(), theirs.descriptor(), their_errors.descriptor()});
    socket_ = std::move(ours);
    errors_ = std::move(our_errors);
}

Child::~Child() {
    ::kill(id_, SIGKILL);
    retry_interrupted([&] { return ::waitpid(id_, nullptr, 0); });
}

// False at their end.
bool Child::take_in_errors() const {
    constexpr std::size_t longest_kept = 1000;
    std::array<char, 65536> buffer;
    const ssize_t count = ::recv(errors_.descriptor(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    last_errors_.append(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    last_errors_.erase(0, last_errors_.size() - std::min(last_errors_.size(), longest_kept));
    return count > 0;
}

void Child::wait_until_ready(short event) const {
    const Duration deadline = system_clock().now() + patience_;
    std::array<pollfd, 2> watched{{{socket_.descriptor(), event, 0}, {errors_.descriptor(), POLLIN, 0}}};
    while (watched[0].revents == 0) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - system_clock().now());
        if (left.count() <= 0) {
            fail(std::make_error_code(std::errc::timed_out), "talk to", socket_.path());
        }
        check(error_of(retry_interrupted(
                  [&] { return ::poll(watched.data(), watched.size(), static_cast<int>(left.count())); })),
              "talk to", socket_.path());
        if (watched[1].revents != 0 && !take_in_errors()) {
            watched[1].fd = File::closed;
        }
    }
    beat();
}

std::size_t Child::read_some(std::span<char> buffer) const {
    wait_until_ready(POLLIN);
    const ssize_t count =
        retry_interrupted([&] { return ::recv(socket_.descriptor(), buffer.data(), buffer.size(), 0); });
    if (count < 0 && errno == ECONNRESET) {
        return 0;
    }
    check(error_of(count), "read from", socket_.path());
    return static_cast<std::size_t>(count);
}

void Child::write(std::string_view data) const {
    while (!data.empty()) {
        wait_until_ready(POLLOUT);
        data.remove_prefix(send_some(socket_, data, MSG_DONTWAIT));
    }
}

void Child::relay() const {
    patience_ *= 20;
    last_errors_.clear();
    const int copy = ::fcntl(socket_.descriptor(), F_DUPFD_CLOEXEC, 0);
    check(error_of(copy), "connect to", socket_.path());
    system_scheduler().start(
        [socket = std::make_shared<File>(copy, socket_.path())] { forward_standard_input(*socket); });
    std::array<char, 65536> buffer;
    while (const std::size_t count = read_some(buffer)) {
        standard_output().write({buffer.data(), count});
    }
    write_standard_error(take_errors());
}

std::string Child::take_errors() const {
    take_in_errors();
    return std::exchange(last_errors_, {});
}

std::optional<Exit> Child::exit() const {
    constexpr Duration time_to_end = std::chrono::seconds(2);
    pollfd watched{socket_.descriptor(), POLLIN, 0};
    const bool has_hung_up = ::poll(&watched, 1, 0) > 0 && (watched.revents & POLLHUP) != 0;
    const Duration deadline = system_clock().now() + (has_hung_up ? time_to_end : Duration());
    std::optional<Exit> ended = peek_exit(id_);
    for (; !ended && system_clock().now() < deadline; ended = peek_exit(id_)) {
        system_clock().sleep(std::chrono::milliseconds(1));
    }
    return ended;
}

} // namespace maka::platform
