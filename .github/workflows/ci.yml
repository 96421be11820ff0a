name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    container:
      image: debian:12
      # The tests mount filesystems and make network namespaces.
      options: --privileged --init --volume /dev:/dev
    steps:
      - run: apt-get update -qq && apt-get install -qq --no-install-recommends git ca-certificates curl bzip2
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory '*' && .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: brew install llvm ninja pkgconf libgit2 boost nlohmann-json nettle libdeflate doctest
      - name: Build
        run: |
          CXX="$(brew --prefix llvm)/bin/clang++" cmake -S . -B build -G Ninja -DMAKA_TESTS=ON
          cmake --build build --target git-remote-maka git-maka maka-inspect maka-etcd maka-portable-tests
      - run: build/tests/portable/maka-portable-tests
      - run: .github/clone-and-push

  windows:
    runs-on: windows-2022
    timeout-minutes: 45
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - uses: actions/checkout@v4
      - uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          # For Git for Windows.
          path-type: inherit
          pacboy: >-
            gcc:p cmake:p ninja:p pkgconf:p libgit2:p boost:p nlohmann-json:p nettle:p libdeflate:p zlib:p
            sqlite3:p curl:p doctest:p
      - name: Build
        run: |
          cmake -S . -B build -G Ninja -DMAKA_TESTS=ON
          cmake --build build --target git-remote-maka git-maka maka-inspect maka-etcd maka-portable-tests
      - run: build/tests/portable/maka-portable-tests
      - run: .github/clone-and-push
