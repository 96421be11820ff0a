"""Many pushers on one repository, beside git's own maintenance."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

from outcomes import lock_files
from specimens import add_history

PUSHERS = 32


def in_parallel(job, count=PUSHERS):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(job, range(count)))


@contextlib.contextmanager
def beside_maintenance(box, remote):
    stop = threading.Event()

    def loop(*command):
        # Either may lose a race for a lock, which is no fault of the pushers.
        statuses = []
        while not statuses or not stop.is_set():
            statuses.append(box.git(remote, *command, ok=None).returncode)
        return statuses

    with ThreadPoolExecutor(2) as pool:
        loops = [pool.submit(loop, "gc", "--quiet"), pool.submit(loop, "pack-refs", "--all")]
        try:
            yield
        finally:
            stop.set()
        assert any(0 in finished.result() for finished in loops), "maintenance never ran"


def push_beside_gc(box, pushers, rounds):
    remote, work = box.remote_and_clone()
    histories = [add_history(box, work, rounds, f"job-{number}", "main") for number in range(pushers)]
    expected, failures = box.refs(remote), []

    def pusher(number):
        for step, commit in enumerate(histories[number]):
            # Each push moves one branch, creates a second, and deletes the second of two pushes ago.
            changes = {f"refs/heads/job-{number}/tip": commit, f"refs/heads/job-{number}/{step}": commit}
            if step >= 2 and step % 2 == 0:
                changes[f"refs/heads/job-{number}/{step - 2}"] = ""
            refspecs = [f"{value}:{ref}" for ref, value in changes.items()]
            result = box.git(work, "push", "--atomic", f"maka::{remote}", *refspecs, ok=None)
            if result.returncode == 0:
                expected.update(changes)
            else:
                failures.append(result.stderr)

    with beside_maintenance(box, remote):
        in_parallel(pusher, pushers)
    assert box.refs(remote) == {ref: value for ref, value in expected.items() if value}
    assert len(failures) * 1000 < pushers * rounds, "\n".join(failures)
    assert lock_files(remote) == []
    box.fsck(remote)


def race_for_one_branch(box, route):
    remote, work = box.remote_and_clone()
    winner = box.out(work, "rev-parse", "main")
    for _ in range(3):
        commit_tree = ["commit-tree", "-p", winner, "main^{tree}", "-m"]
        rivals = [box.out(work, *commit_tree, f"rival {number}") for number in range(PUSHERS)]

        def pusher(number, rivals=rivals):
            refspec = f"{rivals[number]}:refs/heads/main"
            return box.git(work, "push", f"maka::{remote}", refspec, env={"MAKA_ROUTE": route}, ok=None)

        with beside_maintenance(box, remote):
            results = in_parallel(pusher)
        (winner,) = [rival for rival, result in zip(rivals, results, strict=True) if result.returncode == 0]
        assert box.refs(remote) == {"refs/heads/main": winner}
    box.fsck(remote)
