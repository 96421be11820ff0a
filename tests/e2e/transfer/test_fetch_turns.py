"""Fetches into one clone take turns, and one that runs inside another does not wait for it."""

import pytest
from parity import BEHIND, Stage

# Longer than the sandbox waits for a command, so a fetch that waits for its own ancestor fails the test.
PATIENT = "git config maka.turnTimeout 600000"
LINKED = "git worktree add -q --detach ../linked"
LOG = {"MAKA_LOG": "debug"}


def clone_through_maka(box, setup):
    stage = Stage(box, BEHIND, setup)
    stage.reset("maka::")
    return stage.top / "work", stage.top / "remote.git"


@pytest.mark.stress
@pytest.mark.parametrize("route", ["in-process", "handed-over"])
def test_32_worktrees_fetch_at_once(each_git, route):
    box = each_git
    work, remote = clone_through_maka(
        box, "for n in $(seq 32); do git worktree add -q --no-checkout --detach ../linked$n; done"
    )
    for _ in range(2):
        tip = box.out(remote, "commit-tree", "-p", "main", "-m", "next", "main:")
        box.git(remote, "update-ref", "refs/heads/main", tip)
        fetches = [
            box.start("git", "fetch", "--prune", cwd=work.parent / f"linked{n}", env={"MAKA_ROUTE": route})
            for n in range(1, 33)
        ]
        errors = [fetch.communicate(timeout=120)[1] for fetch in fetches]
        assert [fetch.returncode for fetch in fetches] == [0] * 32, errors
        assert sum("origin/main" in error for error in errors) == 1
        assert box.out(work, "rev-parse", "origin/main") == tip
    box.fsck(work)


def paused_fetch(box, work):
    """Starts a fetch and returns once it is updating refs. A line written to the fifo lets it go on."""
    fetch = box.start("git", "-c", "core.hooksPath=../pausing", "fetch", cwd=work)
    for line in fetch.stderr:
        if line == "paused\n":
            return fetch
    pytest.fail("the fetch ended before its hook ran")


PAUSING = """
mkfifo ../gate && git remote add second $REMOTE
body='if mkdir ../once 2>/dev/null; then echo paused >&2; read go <../gate; fi'
hook reference-transaction "$body" ../pausing
"""


def test_a_fetch_goes_on_after_a_bounded_wait_and_ls_remote_never_waits(each_git):
    work, _ = clone_through_maka(each_git, f"{PAUSING}\n{PATIENT}")
    holder = paused_fetch(each_git, work)
    try:
        each_git.git(work, "ls-remote", "origin")
        late = each_git.git(work, "-c", "maka.turnTimeout=50", "fetch", "--no-tags", "second", env=LOG)
    finally:
        (work.parent / "gate").write_text("go\n")
        holder.communicate(timeout=120)
    assert "turn result=timed-out" in late.stderr
    assert holder.returncode == 0
    assert each_git.out(work, "rev-parse", "second/main") == each_git.out(work, "rev-parse", "origin/main")


@pytest.mark.parametrize("route", ["in-process", "handed-over"])
def test_a_hook_may_fetch_inside_a_fetch(each_git, route):
    hook = (
        "hook reference-transaction 'if mkdir ../once 2>/dev/null; then git fetch -n second; fi' .git/hooks"
    )
    work, remote = clone_through_maka(
        each_git, f"{PATIENT} && {LINKED} && git remote add second $REMOTE\n{hook}"
    )
    result = each_git.git(work, "fetch", env=LOG | {"MAKA_ROUTE": route})
    assert "turn result=nested" in result.stderr
    tips = each_git.out(work, "rev-parse", "origin/main", "second/main").split()
    assert tips == [each_git.out(remote, "rev-parse", "main")] * 2


def test_a_lazy_fetch_may_run_inside_a_fetch(each_git):
    setup = f"""
    remote config uploadpack.allowFilter true
    cd .. && rm -rf work && git clone -q --filter=blob:none --single-branch $REMOTE work && cd work
    {PATIENT} && {LINKED}
    hook reference-transaction 'test $1 != committed || git show topic:dir/rewritten >../read' .git/hooks
    """
    work, _ = clone_through_maka(each_git, setup)
    result = each_git.git(work, "fetch", "--no-tags", "origin", "topic:topic", env=LOG)
    assert "turn result=nested" in result.stderr
    assert (work.parent / "read").read_text() == "rewritten\n"
