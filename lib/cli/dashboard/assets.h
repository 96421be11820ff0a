// The files in lib/cli/dashboard, which cmake/Embed.cmake compiles in.
#pragma once

#include <string_view>

namespace maka::cli {

extern const std::string_view dashboard_html;
extern const std::string_view dashboard_css;
extern const std::string_view dashboard_js;

} // namespace maka::cli
