# shellcheck shell=bash
# What the other scripts need, and how to get it on Debian 12 or Ubuntu 24.04. Source it from the top directory.

# Usage: install_packages build|test|lint...
install_packages() {
    local group package boost="" wanted=() missing=()
    # Debian 12's default Boost is 1.74.
    if grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then
        boost=1.81
    fi
    for group in "$@"; do
        case $group in
        build)
            wanted+=(g++ cmake ninja-build pkg-config git libgit2-dev "libboost$boost-dev"
                "libboost-program-options$boost-dev" nlohmann-json3-dev nettle-dev libdeflate-dev zlib1g-dev
                libsqlite3-dev libcurl4-openssl-dev)
            ;;
        test)
            wanted+=(doctest-dev python3-pytest python3-pytest-xdist strace xfsprogs e2fsprogs git-lfs gnupg
                openssh-client)
            ;;
        lint) wanted+=(clang-format clang-tidy shellcheck mypy doctest-dev) ;;
        *)
            echo "there is no group of packages '$group'" >&2
            return 2
            ;;
        esac
    done
    if ! command -v apt-get >/dev/null; then
        echo "there is no apt-get, so these or their like must be installed already: ${wanted[*]}" >&2
        return
    fi
    for package in "${wanted[@]}"; do
        if [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done
    if ((${#missing[@]} > 0)); then
        echo "installing ${missing[*]}"
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
    fi
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "this needs root, and there is no sudo: $*" >&2
        return 1
    fi
}

# Prints the path of conda-forge's `git` or `ruff`, installed below build/ on first use.
# Prints nothing where that would need micromamba and there is none.
conda_program() {
    local prefix=$PWD/build/conda
    if [[ ! -x $prefix/bin/$1 ]] && command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge git ruff >&2 || return
    fi
    if [[ -x $prefix/bin/$1 ]]; then
        echo "$prefix/bin/$1"
    fi
}

# Usage: configure <directory> <cmake option>...
configure() {
    # Unlike -G, the variable gives way to the generator of a directory that is configured already.
    CMAKE_GENERATOR=Ninja cmake -S . -B "$@" --log-level=WARNING
}
