#include "platform/process/uninterruptible.h"

#include "platform/base/win32.h"

#include <mutex>
#include <shared_mutex>

namespace maka::platform {
namespace {

std::shared_mutex sections;

// Windows calls it on a thread of its own for Ctrl-C and its like, and then ends the process.
BOOL WINAPI wait_for_sections(DWORD /*event*/) {
    sections.lock();
    return FALSE;
}

} // namespace

void run_uninterruptibly(const std::function<void()>& section) {
    [[maybe_unused]] static const BOOL is_watching = ::SetConsoleCtrlHandler(wait_for_sections, TRUE);
    const std::shared_lock running(sections);
    section();
}

} // namespace maka::platform
