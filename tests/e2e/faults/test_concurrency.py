"""Many processes on one repository, beside git's own maintenance."""

import pytest
from contention import PUSHERS, beside_maintenance, in_parallel, push_beside_gc, race_for_one_branch
from helper_process import HelperProcess
from outcomes import lock_files
from specimens import add_history, write_script


@pytest.mark.stress
def test_pushers_on_distinct_branches_beside_gc_lose_and_bring_back_nothing(box):
    push_beside_gc(box, PUSHERS, rounds=32)


@pytest.mark.stress
@pytest.mark.parametrize("route", ["in-process", "handed-over"])
def test_a_race_for_one_branch_has_exactly_one_winner(box, route):
    race_for_one_branch(box, route)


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
