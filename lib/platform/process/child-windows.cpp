// Anonymous pipes have no time limits here, so there is no such child, and no store over ssh or on etcd.
#include "platform/process/child.h"

#include "platform/base/error.h"
#include "platform/base/text.h"

namespace maka::platform {
namespace {

[[noreturn]] void refuse_child(std::string_view program) {
    throw Error(Fault::unsupported, concat("cannot keep a connection to ", quote(program), " on Windows"),
                "use a store whose nodes and catalog are local directories");
}

} // namespace

Child::Child(const Command& command, Duration /*patience*/) {
    refuse_child(command.arguments.front());
}

Child::~Child() = default;

std::size_t Child::read_some(std::span<char> /*buffer*/) const {
    refuse_child(output_.path());
}

void Child::write(std::string_view /*data*/) const {
    refuse_child(output_.path());
}

bool Child::wait_for_output() const {
    refuse_child(output_.path());
}

std::string Child::take_errors() const {
    refuse_child(output_.path());
}

std::optional<Exit> Child::exit() const {
    refuse_child(output_.path());
}

} // namespace maka::platform
