#include "platform/process/child.h"

#include "platform/base/error.h"
#include "platform/base/heartbeat.h"
#include "platform/base/posix.h"

#include <array>
#include <fcntl.h>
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

// Reaps this child, and those that were left earlier, if they have ended.
void leave_child(int id) {
    static std::vector<int> left;
    const std::lock_guard lock(spawn_mutex());
    left.push_back(id);
    std::erase_if(left, [](int child) { return ::waitpid(child, nullptr, WNOHANG) != 0; });
}

} // namespace

Child::Child(const Command& command, Duration patience) : patience_(patience) {
    const std::lock_guard no_other_child(spawn_mutex());
    auto [our_input, their_input] = make_sockets(command.arguments.front());
    auto [our_output, their_output] = make_sockets(command.arguments.front());
    auto [our_errors, their_errors] = make_sockets(command.arguments.front());
    id_ = start_process(command,
                        {their_input.descriptor(), their_output.descriptor(), their_errors.descriptor()});
    input_ = std::move(our_input);
    output_ = std::move(our_output);
    errors_ = std::move(our_errors);
}

Child::~Child() {
    leave_child(id_);
}

// Returns false at the end of the child's standard error.
bool Child::take_in_errors() const {
    constexpr std::size_t longest_kept = 1000;
    std::array<char, 65536> buffer;
    const ssize_t count = ::recv(errors_.descriptor(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    last_errors_.append(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    if (last_errors_.size() > longest_kept) {
        const std::size_t excess = last_errors_.size() - longest_kept;
        const std::size_t line_end = last_errors_.find('\n', excess);
        last_errors_.erase(0, line_end < last_errors_.size() - 1 ? line_end + 1 : excess);
    }
    return count > 0;
}

bool Child::wait_until_ready(const File& socket, short event, int needed) const {
    const Duration deadline = system_clock().now() + patience_;
    std::array<pollfd, 3> watched{
        {{socket.descriptor(), event, 0}, {errors_.descriptor(), POLLIN, 0}, {needed, 0, 0}}};
    while (watched[0].revents == 0 && watched[2].revents == 0) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - system_clock().now());
        if (left.count() <= 0) {
            fail(std::make_error_code(std::errc::timed_out), "talk to", socket.path());
        }
        check(error_of(retry_interrupted(
                  [&] { return ::poll(watched.data(), watched.size(), static_cast<int>(left.count())); })),
              "talk to", socket.path());
        if (watched[1].revents != 0 && !take_in_errors()) {
            watched[1].fd = File::closed;
        }
    }
    beat();
    return watched[0].revents != 0;
}

std::size_t Child::receive(std::span<char> buffer, int flags) const {
    wait_until_ready(output_, POLLIN);
    const ssize_t count =
        retry_interrupted([&] { return ::recv(output_.descriptor(), buffer.data(), buffer.size(), flags); });
    if (count < 0 && errno == ECONNRESET) {
        return 0;
    }
    check(error_of(count), "read from", output_.path());
    return static_cast<std::size_t>(count);
}

std::size_t Child::read_some(std::span<char> buffer) const {
    return receive(buffer, 0);
}

bool Child::wait_for_output() const {
    std::array<char, 1> first{};
    return receive(first, MSG_PEEK) > 0;
}

void Child::write(std::string_view data) const {
    while (!data.empty()) {
        if (!wait_until_ready(input_, POLLOUT, output_.descriptor())) {
            fail(std::make_error_code(std::errc::broken_pipe), "write to", input_.path());
        }
        data.remove_prefix(send_some(input_, data, MSG_DONTWAIT));
    }
}

std::string Child::take_errors() const {
    take_in_errors();
    return std::exchange(last_errors_, {});
}

std::optional<Exit> Child::exit() const {
    constexpr Duration time_to_end = std::chrono::seconds(2);
    std::array<pollfd, 2> watched{{{input_.descriptor(), POLLIN, 0}, {output_.descriptor(), POLLIN, 0}}};
    const bool has_hung_up = ::poll(watched.data(), watched.size(), 0) > 0 &&
                             ((watched[0].revents | watched[1].revents) & POLLHUP) != 0;
    const Duration deadline = system_clock().now() + (has_hung_up ? time_to_end : Duration());
    std::optional<Exit> ended = peek_exit(id_);
    for (; !ended && system_clock().now() < deadline; ended = peek_exit(id_)) {
        system_clock().sleep(std::chrono::milliseconds(1));
    }
    return ended;
}

} // namespace maka::platform
