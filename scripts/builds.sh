# shellcheck shell=bash
# The builds that the other scripts share. Source it from the top directory.
source scripts/packages.sh

MAKA_JOBS=${MAKA_JOBS:-$(nproc)}
export MAKA_JOBS

# Usage: configure <directory> <cmake option>...
configure() {
    # Unlike -G, the variable gives way to the generator of a directory that is configured already.
    CMAKE_GENERATOR=Ninja cmake -S . -B "$@" --log-level=WARNING
}

# What users get, with the unit tests, in build/.
build_release() {
    install_packages build unit &&
        configure build -DCMAKE_BUILD_TYPE=Release -DMAKA_WERROR=ON -DMAKA_TESTS=ON &&
        cmake --build build --parallel "$MAKA_JOBS"
}

# As unlike that as can be, in build/sanitize/: clang, sanitizers, the fuzzers, and the newest libgit2 and Boost
# as shared libraries.
build_sanitized() {
    local libraries
    install_packages build unit sanitize && libraries=$(newest_libraries) || return
    if [[ -z $libraries ]]; then
        echo "using the system's libgit2 and Boost: put micromamba on PATH to get the newest" >&2
    fi
    # conda-forge's Boost needs the libstdc++ that lies beside it.
    CXX=clang++ configure build/sanitize -DCMAKE_BUILD_TYPE=Debug "-DCMAKE_CXX_FLAGS_DEBUG=-O0 -g1" \
        -DCMAKE_PREFIX_PATH="$libraries" -DCMAKE_EXE_LINKER_FLAGS="${libraries:+-L\"$libraries/lib\" -Wl,-rpath,\"$libraries/lib\"}" \
        -DMAKA_SANITIZE=ON -DMAKA_FUZZ=ON -DMAKA_WERROR=ON -DMAKA_TESTS=ON &&
        cmake --build build/sanitize --parallel "$MAKA_JOBS"
}
