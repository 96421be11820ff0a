// What stands in for libgit2's network code in a static build (see cmake/Dependencies.cmake). Maka never
// opens a connection through libgit2, whose start-up would otherwise parse every CA certificate.

extern "C" int maka_libgit2_skip() {
    return 0;
}

extern "C" int maka_libgit2_refuse() {
    return -1;
}
