// Prints the median time, in microseconds, of admitting a one-ref push to the given repository.
#include "admission/gate.h"
#include "git/repo/config_files.h"
#include "platform/base/log.h"

#include <algorithm>
#include <chrono>
#include <iostream>
#include <vector>

namespace {

using namespace maka;

int measure(const char* url) {
    const git::Config config = git::read_client_config(std::nullopt);
    const admission::Gate gate(admission::parse_address(url, config), admission::Policy(config, ""));
    const admission::Operation push{admission::Purpose::push,
                                    {{"refs/heads/main", admission::Action::write}}};
    std::vector<double> times(2001);
    for (double& time : times) {
        const auto start = std::chrono::steady_clock::now();
        const admission::Verdict verdict = gate.admit(push);
        time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
        if (const admission::Refusal* refusal = verdict.findings.main_refusal()) {
            report(*refusal);
            return 1;
        }
    }
    std::ranges::sort(times);
    std::cout << times[times.size() / 2] << '\n';
    return 0;
}

} // namespace

int main(int count, char** arguments) {
    if (count != 2) {
        std::cerr << "usage: maka-admission-bench <repository>\n";
        return 2;
    }
    try {
        return measure(arguments[1]);
    } catch (const std::exception& error) {
        maka::log::failure(error);
        return 1;
    }
}
