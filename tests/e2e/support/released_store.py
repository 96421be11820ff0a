"""A store and a backup as the first release wrote them, with what that release said about them.

To make the archive again, as root: MAKA_BIN=<programs of 0.1.0> unshare --uts python3 released_store.py
Its nodes are `ssh://host/~/...`, so that it opens in any home directory.
"""

import json
import socket
import tarfile
import tempfile
from pathlib import Path

from sandbox import Sandbox
from stores import use_fake_ssh

ARCHIVE = Path(__file__).with_name("released-0.1.0.tar.gz")
REPOSITORIES = ["team/app", "renamed", "sha256"]


def maka(box, *arguments, **more):
    return box.run("git", "maka", *arguments, cwd=box.home, **more)


def describe(box, store="store"):
    """All that a user can ask about the repositories."""
    return {
        name: {
            "refs": box.out(box.home, "ls-remote", "--symref", f"maka::{store}/{name}"),
            "policy": maka(box, "config", store, name).stdout,
            "log": json.loads(maka(box, "log", store, name, "--json").stdout)["entries"],
        }
        for name in REPOSITORIES
    }


def unpack(box):
    """Returns what the release said."""
    use_fake_ssh(box)
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(box.home)
    return json.loads((box.home / "said.json").read_text())


def write(box):
    use_fake_ssh(box)
    maka(box, "init", "store", *(f"--node={name}=ssh://host/~/{name}" for name in "abc"))

    def push(work, name, *refspecs):
        box.git(work, "push", "--force", f"maka::{box.home}/store/{name}", *refspecs)

    work, other = box.init("work"), box.init("other", "--object-format=sha256")
    box.commit(work)
    box.commit(other)
    box.git(work, "tag", "--message=tag", "v1")
    for name in ("team/app", "first-name", "removed", "purged"):
        maka(box, "create", "store", name, "--from", work)
    maka(box, "create", "store", "sha256", "--from", other)
    maka(box, "backup", "store", "backup")
    overwritten = box.commit(work)
    push(work, "team/app", "main")
    push(work, "removed", "main")
    box.git(work, "reset", "--hard", "HEAD~")
    box.commit(work)
    push(work, "team/app", "main", "main:trunk")
    maka(box, "head", "store", "team/app", "trunk")
    maka(box, "config", "store", "team/app", "receive.denyDeletes", "true")
    maka(box, "gc", "store", "team/app")
    maka(box, "rename", "store", "first-name", "renamed")
    removed_log = json.loads(maka(box, "log", "store", "removed", "--json").stdout)["entries"]
    for name in ("removed", "purged"):
        maka(box, "remove", "store", name)
    # Node c misses a purge and a push.
    (box.home / "c").rename(box.home / "away")
    maka(box, "remove", "store", "purged", "--purge")
    box.commit(work)
    push(work, "team/app", "main")
    (box.home / "away").rename(box.home / "c")
    maka(box, "backup", "store", "backup")
    said = {"repositories": describe(box), "overwritten": overwritten, "removed_log": removed_log}
    (box.home / "said.json").write_text(json.dumps(said))
    with tarfile.open(ARCHIVE, "w:gz") as archive:
        for name in ("store", "a", "b", "c", "backup", "said.json"):
            archive.add(box.home / name, name)


if __name__ == "__main__":
    socket.sethostname("example")
    with tempfile.TemporaryDirectory() as scratch:
        write(Sandbox(scratch))
