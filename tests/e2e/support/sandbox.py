"""Runs real git and the built programs, cut off from the user's own config.

MAKA_BIN names the directory of the programs (default: build/bin) and MAKA_NEWEST_GIT a second git.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BIN = Path(os.environ.get("MAKA_BIN", ROOT / "build" / "bin")).resolve()
GITS = {"system": shutil.which("git"), "newest": os.environ.get("MAKA_NEWEST_GIT") or None}
# The newest git would repack small repositories in the background, while a test looks at them.
GLOBAL_CONFIG = """[init]
\tdefaultBranch = main
[maintenance]
\tstrategy = gc
\tautoDetach = false
"""
CRASH_SIGNS = ("Sanitizer", "runtime error:", "terminate called", "internal-error", "BUG:")


def expect_no_crash(stderr):
    """A crash never counts as an expected failure."""
    assert not any(sign in stderr for sign in CRASH_SIGNS), stderr


class Sandbox:
    def __init__(self, directory, git=GITS["system"]):
        self.path = Path(directory)
        self.home = self.path / "home"
        self.home.mkdir(parents=True)
        (self.home / ".gitconfig").write_text(GLOBAL_CONFIG)
        self.env = {
            "PATH": os.pathsep.join(
                [str(BIN), str(Path(git).parent), "/usr/bin", "/bin", "/usr/sbin", "/sbin"]
            ),
            "HOME": str(self.home),
            "LC_ALL": "C",
            "TZ": "UTC",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_AUTHOR_NAME": "Test",
            "GIT_AUTHOR_EMAIL": "test@example.com",
            "GIT_COMMITTER_NAME": "Test",
            "GIT_COMMITTER_EMAIL": "test@example.com",
        }
        self.commits = 0

    def options(self, cwd=None, env=None):
        """Keywords for `subprocess`. A variable set to None is removed."""
        merged = {name: str(value) for name, value in (self.env | (env or {})).items() if value is not None}
        return {"cwd": cwd or self.path, "env": merged, "text": True, "errors": "surrogateescape"}

    def run(self, *command, cwd=None, env=None, stdin="", ok=True, timeout=120, **more):
        """`ok` is whether it must succeed (True), must fail (False) or may do either (None)."""
        result = subprocess.run(
            [str(word) for word in command],
            input=stdin,
            capture_output=True,
            timeout=timeout,
            check=False,
            **self.options(cwd, env),
            **more,
        )
        expect_no_crash(result.stderr)
        assert ok is None or (result.returncode == 0) == ok, f"{command}\n{result.stdout}{result.stderr}"
        return result

    def start(self, *command, cwd=None, env=None, **more):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([str(word) for word in command], **self.options(cwd, env), **(pipes | more))

    def git(self, repository, *arguments, **more):
        return self.run("git", *arguments, cwd=repository, **more)

    def out(self, repository, *arguments, **more):
        return self.git(repository, *arguments, **more).stdout.strip()

    def init(self, name, *options):
        self.run("git", "init", "--quiet", *options, self.path / name)
        return self.path / name

    def commit(self, repository, name="file", content=None):
        """Commits a new version of one file and returns the commit's id."""
        self.commits += 1
        file = Path(repository) / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(f"version {self.commits}\n".encode() if content is None else content)
        self.git(repository, "add", "--", name)
        self.git(repository, "commit", "--quiet", "--message", f"commit {self.commits}")
        return self.out(repository, "rev-parse", "HEAD")

    def remote_and_clone(self, *remote_options):
        """A bare repository with one commit on main, and a work tree whose origin it is, through Maka."""
        if (
            "--ref-format=reftable" in remote_options
            and "--ref-format" not in self.run("git", "init", "-h", ok=None).stdout
        ):
            pytest.skip("this git has no reftable")
        remote, work = self.init("remote.git", "--bare", *remote_options), self.init("work")
        self.commit(work)
        self.git(work, "remote", "add", "origin", f"maka::{remote}")
        self.git(work, "push", "--quiet", "--set-upstream", "origin", "main")
        return remote, work

    def refs(self, repository):
        lines = self.out(repository, "for-each-ref", "--format=%(refname) %(objectname)").splitlines()
        return dict(line.split(" ") for line in lines)

    def fsck(self, repository):
        self.git(repository, "fsck", "--strict", "--no-dangling")


def fingerprint(directory):
    """Every name below the directory, with its mode, size and time stamps."""
    paths = [Path(directory), *Path(directory).rglob("*")]
    return {
        path: (s.st_mode, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path in paths for s in [path.lstat()]
    }
