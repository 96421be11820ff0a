"""What `cmake --install` puts in place works with nothing from the build directory on PATH."""

import os
import shutil

import pytest
from sandbox import BIN, ROOT

PROGRAMS = sorted(source.stem for source in (ROOT / "git-remote-maka").glob("*.cpp"))


@pytest.mark.parametrize("staged", [False, True], ids=["prefix", "destdir"])
def test_installed_programs_clone_and_push(box, staged):
    if not (BIN.parent / "cmake_install.cmake").exists():
        pytest.skip("MAKA_BIN is not in a CMake build directory")
    remote, _ = box.remote_and_clone()
    prefix, stage = box.path / "some prefix", box.path / "stage"
    install = [shutil.which("cmake"), "--install", BIN.parent, "--prefix", prefix]
    box.run(*install, env={"DESTDIR": stage if staged else None})
    installed = (stage / prefix.relative_to("/") if staged else prefix) / "bin"
    assert prefix.exists() != staged
    assert sorted(program.name for program in installed.iterdir()) == PROGRAMS

    box.env["PATH"] = os.pathsep.join([str(installed), *box.env["PATH"].split(os.pathsep)[1:]])
    for program in PROGRAMS:
        assert box.run(program, "--version").stdout.startswith("maka ")
    box.run("git", "clone", f"maka::{remote}", "clone")
    commit = box.commit(box.path / "clone")
    box.git(box.path / "clone", "push")
    assert box.refs(remote) == {"refs/heads/main": commit}
    box.fsck(remote)
