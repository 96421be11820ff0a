#include "platform/child.h"

#include "platform/error.h"
#include "platform/posix.h"
#include "platform/pulse.h"
#include "platform/scheduler.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <memory>
#include <sys/socket.h>
#include <sys/wait.h>

namespace maka::platform {
namespace {

// Unlike pipes, sockets have time limits and need not raise SIGPIPE.
std::pair<File, File> make_sockets(const std::string& program) {
    std::array<int, 2> ends{};
    check(error_of(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data())), "connect to", program);
    for (const int end : ends) {
        ::fcntl(end, F_SETFD, FD_CLOEXEC);
    }
    return {File(ends[0], program), File(ends[1], program)};
}

void set_patience(const File& socket, Duration patience) {
    const timeval limit{static_cast<time_t>(patience.count() / 1'000'000),
                        static_cast<suseconds_t>(patience.count() % 1'000'000)};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
        check(error_of(::setsockopt(socket.descriptor(), SOL_SOCKET, option, &limit, sizeof limit)),
              "connect to", socket.path());
    }
}

std::size_t bytes_moved(ssize_t count, std::string_view action, const File& socket) {
    check(count < 0 && errno == EAGAIN ? std::make_error_code(std::errc::timed_out) : error_of(count), action,
          socket.path());
    beat();
    return static_cast<std::size_t>(count);
}

void send_all(const File& socket, std::string_view data) {
    while (!data.empty()) {
        const auto send = [&] { return ::send(socket.descriptor(), data.data(), data.size(), MSG_NOSIGNAL); };
        data.remove_prefix(bytes_moved(retry_interrupted(send), "write to", socket));
    }
}

void forward_standard_input(const File& socket) {
    try {
        std::array<char, 65536> buffer;
        while (const std::size_t count = standard_input().read_some(buffer)) {
            send_all(socket, {buffer.data(), count});
        }
    } catch (const Error&) {
        return; // The child has hung up, which the other direction reports.
    }
    ::shutdown(socket.descriptor(), SHUT_WR);
}

} // namespace

Child::Child(const Command& command, Duration patience) {
    const std::lock_guard no_other_child(spawn_mutex());
    auto [ours, theirs] = make_sockets(command.arguments.front());
    auto [our_errors, their_errors] = make_sockets(command.arguments.front());
    set_patience(ours, patience);
    id_ = start_process(command, {theirs.descriptor(), theirs.descriptor(), their_errors.descriptor()});
    socket_ = std::move(ours);
    errors_ = std::move(our_errors);
}

Child::~Child() {
    ::kill(id_, SIGKILL);
    retry_interrupted([&] { return ::waitpid(id_, nullptr, 0); });
}

std::size_t Child::read_some(std::span<char> buffer) const {
    const ssize_t count =
        retry_interrupted([&] { return ::recv(socket_.descriptor(), buffer.data(), buffer.size(), 0); });
    return count < 0 && errno == ECONNRESET ? 0 : bytes_moved(count, "read from", socket_);
}

void Child::write(std::string_view data) const {
    send_all(socket_, data);
}

void Child::relay() const {
    set_patience(socket_, {});
    const int copy = ::fcntl(socket_.descriptor(), F_DUPFD_CLOEXEC, 0);
    check(error_of(copy), "connect to", socket_.path());
    system_scheduler().start(
        [socket = std::make_shared<File>(copy, socket_.path())] { forward_standard_input(*socket); });
    std::array<char, 65536> buffer;
    while (const std::size_t count = read_some(buffer)) {
        standard_output().write({buffer.data(), count});
    }
}

std::string Child::take_errors() const {
    std::array<char, 4096> buffer;
    const ssize_t count = ::recv(errors_.descriptor(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

} // namespace maka::platform
