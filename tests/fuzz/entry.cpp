#include "targets.h"

#include "platform/base/system.h"

#include <map>

namespace {

using Target = void (*)(std::string_view);

Target chosen_target() {
    using namespace maka::fuzz;
    const std::map<std::string, Target> targets = {{"helper", helper_commands}, {"urls", urls},
                                                   {"grants", grants},          {"packed-refs", packed_refs},
                                                   {"state", stored_state},     {"wire", wire}};
    const auto found = targets.find(maka::platform::environment_variable("MAKA_FUZZ_TARGET").value_or(""));
    expect(found != targets.end(), "MAKA_FUZZ_TARGET names a target");
    return found->second;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const Target target = chosen_target();
    target({reinterpret_cast<const char*>(data), size});
    return 0;
}
