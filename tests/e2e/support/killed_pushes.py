"""Kills pushes at random moments, and checks the repository after each."""

import os
import random
import subprocess
import time

from outcomes import lock_files
from sandbox import expect_no_crash
from specimens import add_history


def push_and_kill(box, work, remote, refspecs, delay, how):
    """Signals the whole process group after `delay` seconds. Returns the status of the push."""
    command = ["git", "push", "--atomic", f"maka::{remote}", *refspecs]
    with box.start(*command, cwd=work, start_new_session=True, stdin=subprocess.DEVNULL) as push:
        time.sleep(delay)
        os.killpg(push.pid, how)  # The leader is not reaped yet, so the id is still this group's.
        # The child that writes refs outlives the group, and holds stderr open until it is done.
        expect_no_crash(push.communicate(timeout=60)[1])
    return push.returncode


def kill_pushes(box, kills, how):
    """Returns the locks that were left."""
    remote, work = box.remote_and_clone()
    box.git(remote, "config", "gc.auto", "0")
    commits = iter(add_history(box, work, 3 * kills + 200, "supply", "main"))
    chance = random.Random(2)
    state, left, landed, killed, window = box.refs(remote), [], 0, 0, 0.01
    has_outlived = False
    while killed < kills or not landed:
        branch, twin = (f"refs/heads/{side}/{chance.randrange(4)}" for side in ("left", "right"))
        value = "" if branch in state and chance.random() < 0.5 else next(commits)
        changes = {ref: value for ref in (branch, twin) if value or ref in state}
        refspecs = [f"{value}:{ref}" for ref in changes]
        status = push_and_kill(box, work, remote, refspecs, chance.uniform(0, window), how)
        assert status in (0, -how)
        # The window follows the machine's speed, so that about one push in five outlives it.
        has_outlived |= status == 0
        window *= 0.92 if status == 0 else 1.02 if has_outlived else 1.1

        locks = lock_files(remote / "refs") + list(remote.glob("packed-refs.*"))
        for lock in locks:
            lock.unlink()
        left += locks
        applied = {ref: tip for ref, tip in (state | changes).items() if tip}
        before, state = state, box.refs(remote)
        assert state == applied or (status != 0 and state == before)
        killed += status != 0
        landed += status != 0 and state == applied
        if chance.random() < 0.1:
            box.git(remote, "pack-refs", "--all")
        if chance.random() < 0.01:
            box.fsck(remote)
    box.fsck(remote)
    assert 0 < landed < killed, "the kills must fall both before and after the refs change"
    return left
