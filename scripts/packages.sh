# shellcheck shell=bash
# What the other scripts need, and how to get it on Debian 12 or Ubuntu 24.04. Source it from the top directory.

# Usage: install_packages build|unit|test|sanitize|lint|cross...
install_packages() {
    local group package boost="" browser=() wanted=() missing=()
    # Debian 12's default Boost is 1.74.
    if grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then
        boost=1.81
    fi
    # Ubuntu has Chromium only as a snap.
    if grep -qsx ID=debian /etc/os-release; then
        browser=(chromium chromium-driver python3-selenium)
    fi
    for group in "$@"; do
        case $group in
        build)
            wanted+=(g++ cmake ninja-build pkg-config git libgit2-dev "libboost$boost-dev"
                "libboost-program-options$boost-dev" nlohmann-json3-dev nettle-dev libdeflate-dev zlib1g-dev
                libsqlite3-dev libcurl4-openssl-dev)
            ;;
        unit) wanted+=(doctest-dev) ;;
        test)
            wanted+=(python3-pytest python3-pytest-xdist strace xfsprogs e2fsprogs ntfs-3g exfat-fuse exfatprogs
                git-lfs gnupg openssh-client openssh-server etcd-server etcd-client iproute2 openssl
                bindfs procps dpkg-dev file man-db bash-completion zsh "${browser[@]}")
            ;;
        sanitize) wanted+=(clang libclang-rt-dev) ;;
        lint) wanted+=(clang-format clang-tidy shellcheck mypy) ;;
        cross) wanted+=(g++-mingw-w64-x86-64-posix wine wine64 llvm) ;;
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
        install_without_services "${missing[@]}"
    fi
    if [[ " $* " == *" test "* ]] && ! git_speaks_german; then
        echo "installing git's German messages"
        as_root apt-get update -qq
        # Container images tell dpkg to leave translations out. Ubuntu keeps them in a package of their own.
        package=$(grep -qsx ID=ubuntu /etc/os-release && echo language-pack-de-base || echo git)
        install_without_services --reinstall -o 'DPkg::Options::=--path-include=/usr/share/locale*' "$package"
    fi
}

git_speaks_german() {
    [[ $(LC_ALL=C.UTF-8 LANGUAGE=de git --git-dir=/dev/null status 2>&1) == *Schwerwiegend* ]]
}

# The tests start their own sshd and etcd. The packages' services must start neither now nor at the next boot.
install_without_services() (
    policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
        trap 'as_root rm -f "$policy"' EXIT
        printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin "$policy"
    fi
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null || exit
    if [[ -d /run/systemd/system ]]; then
        for package in "$@"; do
            case $package in
            openssh-server) as_root systemctl disable --quiet ssh.service ssh.socket || exit ;;
            etcd-server) as_root systemctl disable --quiet etcd.service || exit ;;
            esac
        done
    fi
)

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

# Usage: conda_prefix <package>...
# Prints the directory below build/ that holds these packages of conda-forge, and installs them on first use.
# Prints nothing where that would need micromamba and there is none.
conda_prefix() {
    local prefix=$PWD/build/conda/$1
    if [[ ! -d $prefix/conda-meta ]] && command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >&2 ||
            { rm -rf "$prefix" && return 1; }
    fi
    if [[ -d $prefix/conda-meta ]]; then
        echo "$prefix"
    fi
}

# The same for a program whose package has its name.
conda_program() {
    local prefix
    prefix=$(conda_prefix "$1") || return
    echo "${prefix:+$prefix/bin/$1}"
}

newest_libraries() {
    conda_prefix libgit2 libboost-devel
}
