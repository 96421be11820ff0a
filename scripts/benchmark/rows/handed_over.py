"""What Maka adds where it leaves the work to git's own programs."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from .. import repository
from ..lab import Lab
from ..measure import Step, simple_row
from ..pair import Pair, Side
from ..process import BenchError
from ..results import ExtraTime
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


def hooked_push(lab: Lab, side: Side) -> Iterator[Step]:
    pair = Pair(lab, side)
    hook, trace = pair.remote / "hooks" / "pre-receive", pair.remote / "hook-ran"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\n: >{trace.name}\n")
    hook.chmod(0o755)

    def check(step: Step) -> None:
        step.check()
        if not trace.exists():
            raise BenchError(f"'{hook}' did not run")
        trace.unlink()

    return (replace(step, check=partial(check, step)) for step in push_steps(pair))


ROWS = [
    simple_row("handed-fetch", "handed over: no-op fetch", forced_fetch, ExtraTime(2)),
    simple_row("handed-shallow", "handed over: `--depth 1` fetch of one commit", shallow_fetch, ExtraTime(2)),
    simple_row("handed-push", "handed over: push of one commit past a hook", hooked_push, ExtraTime()),
]
