"""A handed-over push of many refs, which may not fit on one command line."""

import pytest
from filesystems import ntfs
from outcomes import file_contents
from parity import AHEAD, Scenario, Stage, check
from specimens import write_script

# A small stack limit shrinks the command line to 128 KiB, which 150 long names overflow.
MANY = """
long=$(printf %0200d 0)
seq -f "create refs/heads/many/$long/$long/$long/$long/%g main" 150 | git update-ref --stdin
"""
PUSH = "ulimit -s 512 && push {} origin 'refs/heads/many/*:refs/heads/many/*'"
COUNTING = "hook pre-receive 'wc -l >>../batches'"


def test_the_result_is_the_same(each_git):
    check(each_git, AHEAD, Scenario(PUSH.format(""), MANY, routes=("in-process", "handed-over")))


def test_an_atomic_push_has_no_limit_on_the_fast_routes(each_git):
    check(each_git, AHEAD, Scenario(PUSH.format("--atomic"), MANY, routes=("in-process",)))


def test_hooks_run_once_for_each_batch(each_git):
    stage = Stage(each_git, AHEAD, MANY + COUNTING)
    (result,) = stage.play(PUSH.format(""), "maka::")
    assert result.returncode == 0, result.stderr
    batches = [int(count) for count in (stage.top / "batches").read_text().split()]
    assert len(batches) > 1 and sum(batches) == 150


def test_an_atomic_push_is_refused_by_name(each_git):
    stage = Stage(each_git, AHEAD, MANY + COUNTING)
    (result,) = stage.play(PUSH.format("--atomic"), "maka::")
    assert result.returncode == 1
    assert "maka: too-many-refs:" in result.stderr
    assert not (stage.top / "batches").exists()
    assert each_git.refs(stage.top / "remote.git") == each_git.refs(stage.start / "remote.git")


@pytest.mark.parametrize("rewrites_paths", [False, True])
def test_each_of_many_refs_keeps_its_lease(each_git, rewrites_paths):
    box = each_git
    remote, work = box.remote_and_clone()
    first = box.out(work, "rev-parse", "main")
    for name in ("moved", "vanished", "doomed", "spared", "forced", "forward"):
        box.git(remote, "branch", name)
    unknown = box.out(remote, "commit-tree", "-m", "Only the remote has this", "main^{tree}")
    box.git(remote, "branch", "--force", "forced", unknown)
    middle, tip = box.commit(work), box.commit(work)
    box.git(work, "push", "origin", f"{middle}:refs/heads/middle")
    write_script(remote / "hooks/pre-receive", "wc -l >>batches")
    write_script(work / ".git/hooks/reference-transaction", "cat >>.git/heard")
    if rewrites_paths:
        box.git(work, "config", f"url.maka::{box.path}/.insteadOf", f"{box.path}/")
    # Another writer comes between the list and the push. Each of its values could be fast-forwarded.
    raced = [f"refs/heads/{name}" for name in ("moved", "appeared", "spared")]
    race = "".join(f"update {ref} {middle}\n" for ref in raced) + "delete refs/heads/vanished\n"
    new = [f"refs/tags/many/{number}" for number in range(40)]
    pushed = [*new, *(f"refs/heads/{name}" for name in ("moved", "appeared", "vanished", "forward"))]
    refspecs = [
        *(f"main:{ref}" for ref in pushed),
        "+main:refs/heads/forced",
        ":refs/heads/doomed",
        ":refs/heads/spared",
    ]
    (box.path / "scratch").mkdir()
    before = file_contents(work)
    env = {"GIT_DIR": ".git", "TMPDIR": box.path / "scratch", "GIT_TRACE": box.path / "trace"}
    with box.start("git-remote-maka", "origin", remote, cwd=work, env=env) as helper:
        print("list for-push", file=helper.stdin, flush=True)
        while helper.stdout.readline().strip():
            pass
        box.git(remote, "update-ref", "--stdin", stdin=race)
        output, errors = helper.communicate("".join(f"push {refspec}\n" for refspec in refspecs) + "\n")
    assert (helper.returncode, errors) == (0, "")
    assert {line.split()[1] for line in output.splitlines() if line.endswith("fetch first")} == {
        *raced,
        "refs/heads/vanished",
    }
    assert box.refs(remote) == {
        "refs/heads/main": first,
        **dict.fromkeys([*raced, "refs/heads/middle"], middle),
        **dict.fromkeys([*new, "refs/heads/forward", "refs/heads/forced"], tip),
    }
    assert (remote / "batches").read_text().split() == ["43"]
    assert ("--force-with-lease=" in (box.path / "trace").read_text()) == rewrites_paths
    assert file_contents(work) == before
    assert list((box.path / "scratch").iterdir()) == []


def test_names_keep_their_case_whatever_holds_the_temporary_directory(box):
    remote, work = box.remote_and_clone()
    refs = {f"refs/heads/Job/{number}" for number in range(40)}
    with ntfs(box.path) as scratch:
        env = {"TMPDIR": scratch, "MAKA_ROUTE": "handed-over", "MAKA_ALLOW": "read,write:refs/heads/Job/*"}
        box.git(work, "push", "origin", *(f"main:{ref}" for ref in refs), env=env)
    assert set(box.refs(remote)) == {"refs/heads/main", *refs}
