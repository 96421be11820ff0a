"""What Maka adds where it leaves the work to git's own programs."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import repository
from ..lab import Lab
from ..measure import BIG_RUNS, Row, Step, compare, simple_row
from ..pair import Pair, Side
from ..process import BenchError
from ..results import ExtraTime, Result
from .fetch import fetch_nothing
from .push import push_steps


def forced_fetch(lab: Lab, side: Side) -> Iterator[Step]:
    return (replace(step, env={"MAKA_ROUTE": "handed-over"}) for step in fetch_nothing(lab, side))


def shallow_fetch(lab: Lab, side: Side) -> Iterator[Step]:
    """One new commit into a shallow clone: a first shallow clone varies by more than the 2 ms at stake."""
    remote, clone = lab.new_duplicate(), lab.new_path("shallow.git")
    lab.git(remote, "clone", "--bare", "--depth=1", Side.STOCK.url(remote), clone)

    def check(tip: str) -> None:
        repository.expect_ref(lab.git, clone, lab.branch, tip)
        if lab.git(clone, "rev-list", "--count", tip) != "1":
            raise BenchError(f"'{clone}' is deeper than one commit")

    for serial in itertools.count():
        tip = lab.editor.extend(remote, lab.branch, range(serial, serial + 1))
        command = lab.git.command(
            clone, "fetch", "--depth=1", side.url(remote), f"+{lab.branch}:{lab.branch}"
        )
        yield Step([command], partial(check, tip))


def _add_hook(remote: Path) -> Path:
    """Returns the file that the hook makes."""
    hook, trace = remote / "hooks" / "pre-receive", remote / "hook-ran"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\n: >{trace.name}\n")
    hook.chmod(0o755)
    return trace


def hooked_refs(lab: Lab) -> Iterator[Result]:
    count, local = lab.scaled(2000), lab.new_duplicate()
    repository.add_refs(lab.git, local, "refs/tags/bench/{}", count)

    def check(remote: Path) -> None:
        if repository.refs(lab.git, remote) != repository.refs(lab.git, local):
            raise BenchError(f"a pushed tag is missing from '{remote}'")

    def push(lab: Lab, side: Side) -> Iterator[Step]:
        while True:
            remote = lab.new_duplicate()
            _add_hook(remote)
            yield Step([lab.git.command(local, "push", "--tags", side.url(remote))], partial(check, remote))

    yield compare(lab, f"handed over: push of {count:,} tags past a hook", push, ExtraTime(), runs=BIG_RUNS)


def hooked_push(lab: Lab, side: Side) -> Iterator[Step]:
    pair = Pair(lab, side)
    trace = _add_hook(pair.remote)

    def check(step: Step) -> None:
        step.check()
        if not trace.exists():
            raise BenchError(f"the hook of '{pair.remote}' did not run")
        trace.unlink()

    return (replace(step, check=partial(check, step)) for step in push_steps(pair))


ROWS = [
    simple_row(
        "handed-fetch", "handed over: no-op fetch", forced_fetch, ExtraTime(2), beside=Side.HAND_OVER_FLOOR
    ),
    simple_row(
        "handed-shallow",
        "handed over: `--depth 1` fetch of one commit",
        shallow_fetch,
        ExtraTime(2),
        beside=Side.HAND_OVER_FLOOR,
    ),
    simple_row("handed-push", "handed over: push of one commit past a hook", hooked_push, ExtraTime()),
    Row("handed-many-refs", "handed over: push of 2,000 tags past a hook", hooked_refs),
]
