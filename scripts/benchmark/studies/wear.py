"""The state in which thousands of small pushes leave a remote."""

import itertools
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .. import repository
from ..history import Shape
from ..lab import Lab
from ..measure import Row, Step, compare, time_step
from ..pair import Pair, Side
from ..results import Comparison, Figure, Result, Samples, SpeedUp
from ..rows.bulk import expect_copy
from ..rows.push import push_steps

Remotes = dict[Side, Path]


def _push_all(lab: Lab, remotes: Remotes, count: int) -> Comparison:
    """Maintenance is left as each side starts it, and finishes before the next push."""
    local = lab.new_duplicate()
    tip = lab.editor.extend(local, lab.branch, range(count), loose=False)
    result = Comparison(f"each of {count:,} pushes in a row", {side: Samples() for side in remotes})
    for commit in lab.git(local, "rev-list", "--reverse", f"-{count}", tip).split():
        for side, remote in remotes.items():
            command = lab.git.command(local, "push", side.url(remote), f"{commit}:{lab.branch}")
            ms, peak_mib = time_step(lab, Step([command]))
            result.sides[side].add(ms, peak_mib)
    for remote in remotes.values():
        repository.expect_ref(lab.git, remote, lab.branch, tip)
        lab.fsck(remote)
    return result


def _stock_clone(remotes: Remotes, lab: Lab, side: Side) -> Iterator[Step]:
    copy = lab.new_path("clone.git")
    while True:
        command = lab.git.command(copy.parent, "clone", "--bare", Side.STOCK.url(remotes[side]), copy)
        yield Step([command], partial(expect_copy, lab.on(remotes[side]), copy, fsck=False))
        shutil.rmtree(copy)


def _stock_log(remotes: Remotes, lab: Lab, side: Side) -> Iterator[Step]:
    return itertools.repeat(Step([lab.git.command(remotes[side], "log", "--oneline", "--raw")]))


def _stock_push(remotes: Remotes, lab: Lab, side: Side) -> Iterator[Step]:
    """From equal, freshly packed clones, so that only the remotes differ."""
    packed = lab.cached(
        f"worn-{lab.git.version}", lambda to: repository.create_from(lab.git, to, remotes[side])
    )
    return push_steps(Pair(packed, Side.STOCK, remote=remotes[side]))


def wear(lab: Lab) -> Iterator[Result]:
    lab = lab.generated(Shape(commits=200, files=200, mean_lines=40))
    remotes = {side: lab.new_duplicate() for side in (Side.STOCK, Side.MAKA)}
    yield _push_all(lab, remotes, lab.scaled(5000))
    stock, maka = (repository.object_counts(lab.git, remote) for remote in remotes.values())
    for label, key in (("loose objects", "count"), ("packs", "packs")):
        yield Figure(f"{label} after the pushes", maka[key], "", stock=stock[key])
    for name, scenario, runs in (
        ("clone", _stock_clone, 4),
        ("log", _stock_log, 5),
        ("push", _stock_push, 15),
    ):
        title = f"stock `git {name}` on the remote that each side left"
        yield compare(lab, title, partial(scenario, remotes), SpeedUp(1), runs=runs)


ROWS = [Row("wear", "5,000 small pushes in a row, then how fast stock git finds each remote", wear)]
