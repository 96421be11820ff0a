#include "cli/program/command_line.h"

#include "admission/reason.h"
#include "platform/base/file.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "platform/process/scheduler.h"

#include <boost/program_options/parsers.hpp>

#include <sstream>

namespace maka::cli {

namespace po = boost::program_options;

std::optional<po::variables_map> CommandLine::parse(const Arguments& arguments) {
    options.add_options()("help,h", "show this help")("version", "show the version");
    po::variables_map values;
    try {
        const int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
        const po::parsed_options parsed =
            po::command_line_parser(arguments).options(options).style(style).run();
        po::store(parsed, values);
        operands = po::collect_unrecognized(parsed.options, po::include_positional);
        if (values.count("help") == 0 && values.count("version") == 0) {
            po::notify(values);
            return values;
        }
    } catch (const po::error& error) {
        throw UsageError(error.what());
    }
    std::ostringstream text;
    if (values.count("help") > 0) {
        text << synopsis << "\n\n" << options;
    } else {
        text << version_text() << "\n";
    }
    platform::standard_output().write(text.str());
    return std::nullopt;
}

std::string version_text() {
    return "maka " MAKA_VERSION;
}

void run_program(int count, char** arguments, const std::function<int(const Arguments&)>& program) {
    int code = exit_failure;
    try {
        code = program(platform::program_arguments(count, arguments));
    } catch (const UsageError& error) {
        log::failure("usage", error.what(), "-h shows how to call it");
        code = exit_usage;
    } catch (const admission::Refused& refused) {
        report(refused.refusal);
    } catch (const std::exception& error) {
        log::failure(error);
    }
    platform::exit_process(code);
}

} // namespace maka::cli
