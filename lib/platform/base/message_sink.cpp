#include "platform/base/message_sink.h"

#include "platform/base/file.h"
#include "platform/base/log.h"

namespace maka::log {
namespace {

class StandardError final : public MessageSink {
public:
    void failure(std::string_view reason, std::string_view message, std::string_view hint) override {
        log::failure(reason, message, hint);
    }
    void warning(std::string_view message) override { log::warning(message); }
    void hint(std::string_view text) override { log::hint(text); }
    void relay(std::string_view text) override { platform::write_standard_error(text); }
    [[nodiscard]] bool is_standard_error() const override { return true; }
};

} // namespace

MessageSink& standard_error() {
    static StandardError sink;
    return sink;
}

} // namespace maka::log
