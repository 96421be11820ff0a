"""Many processes on one repository, beside git's own maintenance."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from helper_process import HelperProcess
from outcomes import lock_files
from specimens import add_history, write_script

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


@pytest.mark.stress
def test_pushers_on_distinct_branches_beside_gc_lose_and_bring_back_nothing(box):
    push_beside_gc(box, PUSHERS, rounds=32)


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


@pytest.mark.stress
@pytest.mark.parametrize("route", ["in-process", "handed-over"])
def test_a_race_for_one_branch_has_exactly_one_winner(box, route):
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


@pytest.mark.stress
def test_a_burst_of_pushes_to_a_reftable_remote_loses_none(each_git):
    box = each_git
    remote, work = box.remote_and_clone("--ref-format=reftable")
    write_script(remote / "hooks/pre-receive", f"cat >>{box.path}/seen")
    in_parallel(lambda number: box.git(work, "push", "origin", f"main:job-{number}"))
    assert len(box.refs(remote)) == 1 + PUSHERS
    assert len((box.path / "seen").read_text().splitlines()) == PUSHERS
    assert lock_files(remote) == []


@pytest.mark.stress
def test_clones_beside_pushes_and_gc_are_complete(box):
    remote, work = box.remote_and_clone()
    commits = add_history(box, work, 40, "main", "main^0")

    def job(number):
        if number == 0:
            for commit in commits:
                box.git(work, "push", "origin", f"{commit}:refs/heads/main")
            return
        for attempt in range(10):
            clone = box.path / f"clone-{number}-{attempt}"
            box.run("git", "clone", "--bare", "--template=", f"maka::{remote}", clone)
            assert list(box.refs(clone)) == ["refs/heads/main"]
            box.fsck(clone)

    with beside_maintenance(box, remote):
        in_parallel(job, 4)


@pytest.mark.stress
@pytest.mark.parametrize("route", ["in-process", "handed-over"])
def test_fetches_in_linked_worktrees_take_turns(each_git, route):
    box = each_git
    remote, work = box.remote_and_clone()
    for number in range(PUSHERS):
        box.git(work, "worktree", "add", "--quiet", "--detach", f"../tree-{number}")
    (tip,) = add_history(box, remote, 1, "main", "main^0")
    in_parallel(lambda number: box.git(box.path / f"tree-{number}", "fetch", env={"MAKA_ROUTE": route}))
    assert box.refs(work)["refs/remotes/origin/main"] == tip


def test_a_fetch_goes_on_when_its_turn_does_not_come(box):
    remote, work = box.remote_and_clone()
    # Through a shell, so that the holder's parent is no ancestor of the second fetch.
    holder = ["sh", "-c", 'git-remote-maka origin "$0"; true', remote]
    fetch = ["-c", "maka.turnTimeout=50", "fetch"]
    with box.start(*holder, env={"GIT_DIR": work / ".git"}) as process:
        process.stdin.write("list\n")
        process.stdin.flush()
        assert process.stdout.readline()
        assert "turn result=timed-out" in box.git(work, *fetch, env={"MAKA_LOG": "debug"}).stderr
        process.communicate()
    assert "turn result" not in box.git(work, *fetch, env={"MAKA_LOG": "debug"}).stderr


def test_a_fetch_inside_a_fetch_does_not_wait(box):
    remote, work = box.remote_and_clone()
    add_history(box, remote, 1, "topic")
    nested = 'test -n "$NESTED" || NESTED=1 git fetch --dry-run origin main'
    write_script(work / ".git/hooks/reference-transaction", nested)
    assert "turn result=nested" in box.git(work, "fetch", env={"MAKA_LOG": "debug"}).stderr


def test_a_push_does_not_wait_for_a_fetchs_turn(box):
    remote, work = box.remote_and_clone()
    with HelperProcess(box, remote, work / ".git") as fetcher:
        fetcher.ask("list")
        assert (
            "turn" not in box.git(work, "push", "origin", "main:a", env={"MAKA_LOG": "debug"}).stderr.split()
        )
