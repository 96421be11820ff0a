// Each target gives its input to some parsers. They may throw `Error`; any other exception is a finding.
#pragma once

#include "platform/base/error.h"

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace maka::fuzz {

void helper_commands(std::string_view input);
void urls(std::string_view input);
void grants(std::string_view input);
void packed_refs(std::string_view input);
void stored_state(std::string_view input);
void wire(std::string_view input);

inline void expect(bool holds, const char* what) {
    if (!holds) {
        std::fprintf(stderr, "it should hold that %s\n", what);
        std::abort();
    }
}

// False if it refused the input.
template <typename Parse>
bool accepts(const Parse& parse) {
    try {
        parse();
        return true;
    } catch (const Error& error) {
        expect(error.fault() != Fault::internal, "bad input is no internal error");
        return false;
    }
}

} // namespace maka::fuzz
