"""Small fetches, and ls-remote."""

import itertools
from collections.abc import Iterator
from functools import partial

from ..lab import Lab
from ..measure import Row, Step, compare, simple_row
from ..pair import Pair, Side
from ..process import BenchError
from ..results import Result, SpeedUp


def fetch_commit(lab: Lab, side: Side) -> Iterator[Step]:
    pair = Pair(lab, side)
    for serial in itertools.count():
        tip = lab.editor.extend(pair.remote, lab.branch, range(serial, serial + 1))
        if side is Side.FLOOR:
            # It moves nothing, so the objects are there beforehand, with no ref that names them.
            lab.git(pair.clone, "fetch", "--no-tags", "--no-write-fetch-head", str(pair.remote), lab.branch)
            pair.relist()
        yield Step([pair.command("fetch", "origin")], partial(pair.expect_fetched, lab.branch, tip))


def fetch_nothing(lab: Lab, side: Side) -> Iterator[Step]:
    pair = Pair(lab, side)
    tip = lab.git(pair.remote, "rev-parse", "HEAD")
    fetch_head = pair.clone / ".git" / "FETCH_HEAD"

    def check() -> None:
        # No ref moves, so this file is the only sign that the remote was read.
        if not fetch_head.exists() or tip.encode() not in fetch_head.read_bytes():
            raise BenchError(f"the remote's tip is missing from '{fetch_head}'")
        fetch_head.unlink()

    return itertools.repeat(Step([pair.command("fetch", "origin")], check))


def ls_remote(lab: Lab, side: Side) -> Iterator[Step]:
    pair = Pair(lab, side)
    expected = sorted(lab.git.raw(pair.remote, "ls-remote", ".").splitlines())

    def check(output: bytes) -> None:
        if sorted(output.splitlines()) != expected:
            raise BenchError(f"ls-remote of '{pair.url}' differs from stock git's")

    return itertools.repeat(Step([pair.command("ls-remote", "origin")], check_output=check))


def many_refs(lab: Lab) -> Iterator[Result]:
    title = f"no-op fetch from {lab.many_refs:,} refs"
    yield compare(lab.with_many_refs(), title, fetch_nothing, SpeedUp(0.85), beside=Side.FLOOR)


ROWS = [
    simple_row("fetch-one", "fetch of one commit", fetch_commit, SpeedUp(1.15), beside=Side.FLOOR),
    simple_row("fetch-noop", "no-op fetch", fetch_nothing, SpeedUp(0.9), beside=Side.FLOOR),
    Row("fetch-many-refs", "no-op fetch from 100,000 refs", many_refs),
    simple_row("ls-remote", "ls-remote", ls_remote, SpeedUp(0.75), beside=Side.FLOOR, runs=75),
]
