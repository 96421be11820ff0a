// For the build under Wine, which has no libgit2. The tests' repositories have no config file, so all that
// is asked of it is whether GIT_CONFIG_NOSYSTEM is true. A call of any other function of it aborts.
#include <cstring>

extern "C" {

int git_libgit2_init() {
    return 1;
}

int git_config_parse_bool(int* result, const char* text) {
    *result = 1;
    return std::strcmp(text, "1") == 0 ? 0 : -1;
}
}
