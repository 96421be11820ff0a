"""Small pushes."""

import itertools
from collections.abc import Iterator
from functools import partial

from .. import repository
from ..lab import Lab
from ..measure import Row, Step, compare, simple_row
from ..pair import Pair, Side
from ..process import BenchError
from ..results import Result, SpeedUp

PUSHERS = 32


def pushing_pair(lab: Lab, side: Side) -> Pair:
    pair = Pair(lab, side)
    pair.relist(for_push=True)
    return pair


def push_steps(pair: Pair, commits: int = 1) -> Iterator[Step]:
    branch = pair.lab.branch
    for first in itertools.count(0, commits):
        tip = pair.lab.editor.extend(pair.clone, branch, range(first, first + commits))
        yield Step([pair.command("push", "origin", branch)], partial(pair.expect_pushed, branch, tip))


def push_commits(lab: Lab, side: Side, commits: int = 1) -> Iterator[Step]:
    return push_steps(pushing_pair(lab, side), commits)


def push_old_branch(lab: Lab, side: Side) -> Iterator[Step]:
    """No object has to move, but that takes proof: each commit is far from the tip, and no ref names it."""
    pair = pushing_pair(lab, side)
    line = lab.git(lab.source, "rev-list", "--first-parent", "HEAD").split()
    for serial in itertools.count():
        ref, old = f"refs/heads/bench-old-{serial}", line[(len(line) // 2 + serial) % len(line)]
        yield Step([pair.command("push", "origin", f"{old}:{ref}")], partial(pair.expect_pushed, ref, old))
        # Left in place, it would be a short cut to the next run's commit.
        lab.git(pair.remote, "update-ref", "-d", ref)
        lab.git(pair.clone, "update-ref", "-d", ref.replace("heads", "remotes/origin", 1))
        pair.relist(for_push=True)


def push_delete(lab: Lab, side: Side) -> Iterator[Step]:
    """The branch is packed, which is the harder case: packed-refs has to be rewritten."""
    pair, ref = pushing_pair(lab, side), "refs/heads/bench-doomed"
    while True:
        lab.git(pair.remote, "update-ref", ref, "HEAD")
        lab.git(pair.remote, "pack-refs", "--all")
        lab.git(pair.clone, "update-ref", "refs/remotes/origin/bench-doomed", "HEAD")
        pair.relist(for_push=True)
        yield Step([pair.command("push", "origin", f":{ref}")], partial(pair.expect_pushed, ref, None))


def push_at_once(lab: Lab, side: Side) -> Iterator[Step]:
    """Each pusher has its own clone and its own branch."""
    remote = lab.new_duplicate()
    base = lab.git(remote, "rev-parse", "HEAD")
    clones = {f"refs/heads/bench-job-{job}": Pair(lab, side).clone for job in range(PUSHERS)}
    for ref, clone in clones.items():
        lab.git(clone, "remote", "set-url", "origin", side.url(remote))
        lab.git(clone, "update-ref", ref, base)
    serials = itertools.count()

    def check(tips: dict[str, str]) -> None:
        if repository.refs(lab.git, remote, "refs/heads/bench-job-*") != tips:
            raise BenchError(f"a pushed branch is missing from '{remote}'")
        lab.git(remote, "rev-list", "--objects", "--quiet", *tips.values(), "--not", base)

    while True:
        tips = {
            ref: lab.editor.extend(clone, ref, range(serial, serial + 1))
            for (ref, clone), serial in zip(clones.items(), serials, strict=False)
        }
        commands = [lab.git.command(clone, "push", "origin", ref) for ref, clone in clones.items()]
        yield Step(commands, partial(check, tips))


def many_refs(lab: Lab) -> Iterator[Result]:
    title = f"push of one commit to a remote with {lab.many_refs:,} refs"
    yield compare(lab.with_many_refs(), title, push_commits, SpeedUp(2), beside=Side.FLOOR, runs=7)


def at_once(lab: Lab) -> Iterator[Result]:
    result = compare(lab, f"{PUSHERS} pushers at once", push_at_once, SpeedUp(2.5), runs=5)
    stock, maka = (PUSHERS * 1000 / ms for ms in (result.stock_ms, result.maka_ms))
    result.notes.append(f"pushes per second: file:// {stock:.0f}, maka:: {maka:.0f}")
    yield result


ROWS = [
    simple_row("push-one", "push of one commit", push_commits, SpeedUp(2.5), beside=Side.FLOOR),
    simple_row(
        "push-50",
        "push of 50 commits",
        partial(push_commits, commits=50),
        SpeedUp(2),
        beside=Side.FLOOR,
        runs=9,
    ),
    simple_row(
        "push-branch",
        "push of a new branch from an old commit",
        push_old_branch,
        SpeedUp(2),
        beside=Side.FLOOR,
    ),
    simple_row("push-delete", "push of a delete", push_delete, SpeedUp(2), beside=Side.FLOOR),
    Row("push-many-refs", "push of one commit to a remote with 100,000 refs", many_refs),
    Row("push-32", f"{PUSHERS} pushers at once", at_once),
]
