"""A thread that waits for a frozen disk cannot be killed, and must not keep a command's caller waiting."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest
from power_cut import PowerCutDisk, run_tool
from sandbox import BIN
from stores import Store, settings

# Waiting for the node would run past the sandbox's own limit.
IMPATIENT = settings({"maka.nodeTimeout": 600_000, "maka.nodeGrace": 500})


@contextlib.contextmanager
def frozen(path):
    run_tool("fsfreeze", "--freeze", path)
    try:
        yield
    finally:
        run_tool("fsfreeze", "--unfreeze", path)


def test_commands_return_while_one_disk_is_frozen(box):
    with PowerCutDisk(box.path / "disk") as disk:
        (disk.path / "node").mkdir()
        (box.path / "store-c").symlink_to(disk.path / "node")
        store = Store(box)
        work = store.with_clone()
        # `run` waits for the end of both pipes, and for the process.
        with frozen(disk.path):
            for _ in range(2):
                commit = store.push_commit(work, "main", "main:trunk", env=IMPATIENT, timeout=60)
            store.maka("head", "app", "trunk", env=IMPATIENT, timeout=60)
            for number, options in enumerate([[], ["--depth=1"]]):
                box.run("git", "clone", *options, store.url(), f"clone-{number}", env=IMPATIENT, timeout=60)
                assert box.out(box.path / f"clone-{number}", "rev-parse", "trunk") == commit
            for command in (["watch", "--once"], ["verify", "--objects"]):
                store.maka(*command, env=settings({"maka.nodeTimeout": 1000}), ok=False, timeout=60)
        store.maka("repair")
        assert set(store.expect_sound().values()) == {commit}


def test_reads_return_while_one_disk_does_not_answer(box):
    store = Store(box)
    store.with_clone()
    stamp = store.node("c") / ".maka/node.json"
    stamp.unlink()
    os.mkfifo(stamp)
    assert "refs/heads/main" in box.run("git", "ls-remote", store.url(), env=IMPATIENT, timeout=60).stdout


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("victim", ["helper", "its child"])
def test_the_helper_and_its_child_end_together(box, victim, how):
    store = Store(box)
    store.with_clone()
    with box.start(BIN / "git-remote-maka", "origin", store.url(), stderr=subprocess.DEVNULL) as helper:
        helper.stdin.write("capabilities\n")
        helper.stdin.flush()
        while helper.stdout.readline() != "\n":
            pass
        (child,) = Path(f"/proc/{helper.pid}/task/{helper.pid}/children").read_text().split()
        os.kill(helper.pid if victim == "helper" else int(child), how)
        # Its input is still open, so only death closes its output.
        assert helper.stdout.read() == "" and helper.wait() == -how
