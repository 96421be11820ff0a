"""A handed-over push whose refs do not fit on one command line."""

from parity import AHEAD, Scenario, Stage, check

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
