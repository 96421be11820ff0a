"""Transfers of every size, to show any cliff where one route gives way to the next."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .. import repository
from ..history import Shape
from ..lab import Lab
from ..measure import BIG_RUNS, Row, Step, compare
from ..pair import Side
from ..results import Result

SIZES = (1, 5, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000)
OBJECTS_PER_COMMIT = 4  # itself, the root, one directory and one file


def _sender(lab: Lab, objects: int) -> Lab:
    commits = objects // OBJECTS_PER_COMMIT + 500
    base = lab.generated(Shape(commits, files=300, mean_lines=30, most_edits=1, depth=1, linear=True))
    # An empty commit on top is the transfer of a single object.
    path = base.new_duplicate()
    tip = lab.git(path, "commit-tree", "-p", "HEAD", "-m", "Change nothing", "HEAD^{tree}")
    lab.git(path, "update-ref", "HEAD", tip)
    return lab.on(path)


def _receiver(lab: Lab, old: str) -> Path:
    """Holds the history up to `old`, and no object beyond it."""
    path = lab.new_empty()
    lab.git(
        lab.source,
        "pack-objects",
        "--revs",
        "--delta-base-offset",
        path / "objects/pack/pack",
        stdin=old + "\n",
    )
    lab.git(path, "update-ref", lab.branch, old)
    return path


def _transfer(verb: str, behind: Path, lab: Lab, side: Side) -> Iterator[Step]:
    sender = lab.new_duplicate()
    old, tip = (lab.git(path, "rev-parse", "HEAD") for path in (behind, sender))

    def check(receiver: Path) -> None:
        repository.expect_ref(lab.git, receiver, lab.branch, tip)
        lab.git(receiver, "rev-list", "--objects", "--quiet", tip, "--not", old)

    while True:
        receiver = lab.on(behind).new_duplicate()
        local, remote = (sender, receiver) if verb == "push" else (receiver, sender)
        command = lab.git.command(local, verb, side.url(remote), f"{lab.branch}:{lab.branch}")
        yield Step([command], partial(check, receiver))
        shutil.rmtree(receiver)


def sweep(lab: Lab) -> Iterator[Result]:
    largest = lab.scaled(SIZES[-1])
    lab = _sender(lab, largest)
    receivers = {}
    for size in (size for size in SIZES if size <= largest):
        old = lab.git(lab.source, "rev-parse", f"HEAD~{1 + size // OBJECTS_PER_COMMIT}")
        objects = int(lab.git(lab.source, "rev-list", "--objects", "--count", "HEAD", "--not", old))
        receivers[objects] = _receiver(lab, old)
    for verb in ("push", "fetch"):
        for objects, behind in receivers.items():
            title = f"{verb} of {objects:,} object{'s' if objects > 1 else ''}"
            runs = 7 if objects < 2000 else BIG_RUNS
            yield compare(lab, title, partial(_transfer, verb, behind), runs=runs)


ROWS = [Row("sweep", "push and fetch of 1 to 100,000 objects", sweep)]
