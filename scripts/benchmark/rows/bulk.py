"""Large transfers. Each run gets a new destination, and the first of Maka's gets a full fsck."""

import itertools
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .. import repository
from ..lab import Lab
from ..measure import BIG_RUNS, Row, Step, compare, simple_row
from ..pair import Side
from ..process import BenchError, run
from ..repository import BRANCHES_AND_TAGS
from ..results import Result, SpeedUp

BIG_BRANCH = "refs/heads/bench-big"


def expect_copy(lab: Lab, copy: Path, *, fsck: bool) -> None:
    wanted = ("refs/heads", "refs/tags")
    if repository.refs(lab.git, copy, *wanted) != repository.refs(lab.git, lab.source, *wanted):
        raise BenchError(f"the refs of '{copy}' differ from the source's")
    if fsck:
        lab.fsck(copy)


def _turns(side: Side) -> Iterator[bool]:
    """Endless; says whether this run is the one to fsck."""
    return itertools.chain([side is Side.MAKA], itertools.repeat(False))


def _new_space(copy: Path) -> dict[str, float]:
    return {"new disk space, MiB": repository.unshared_mib(copy)}


def clone(lab: Lab, side: Side) -> Iterator[Step]:
    remote, copy = lab.new_duplicate(), lab.new_path("clone.git")
    for fsck in _turns(side):
        command = lab.git.command(copy.parent, "clone", "--bare", side.url(remote), copy)
        yield Step([command], partial(expect_copy, lab, copy, fsck=fsck), observe=partial(_new_space, copy))
        shutil.rmtree(copy)


def later_clone(lab: Lab, side: Side) -> Iterator[Step]:
    """As CI jobs clone: the same user has done so before, and a commit has come since."""
    remote, copy = lab.new_duplicate(), lab.new_path("clone.git")
    command = lab.git.command(copy.parent, "clone", "--bare", side.url(remote), copy)
    env = {"XDG_CACHE_HOME": str(lab.new_path("cache"))}
    if side is Side.MAKA:
        run(command, lab.git.env | env)
        shutil.rmtree(copy)
    for serial, fsck in enumerate(_turns(side)):
        lab.editor.extend(remote, lab.branch, range(serial, serial + 1))
        yield Step([command], partial(expect_copy, lab.on(remote), copy, fsck=fsck), env)
        shutil.rmtree(copy)


def first_push(lab: Lab, side: Side) -> Iterator[Step]:
    local = lab.new_duplicate()
    for fsck in _turns(side):
        remote = lab.new_empty()
        command = lab.git.command(local, "push", side.url(remote), *BRANCHES_AND_TAGS)
        yield Step([command], partial(expect_copy, lab, remote, fsck=fsck))
        shutil.rmtree(remote)


def first_fetch(lab: Lab, side: Side) -> Iterator[Step]:
    remote = lab.new_duplicate()
    for fsck in _turns(side):
        local = lab.new_empty()
        command = lab.git.command(local, "fetch", side.url(remote), *BRANCHES_AND_TAGS)
        yield Step([command], partial(expect_copy, lab, local, fsck=fsck))
        shutil.rmtree(local)


def expect_big_file(lab: Lab, receiver: Path, tip: str) -> None:
    """Hashes only the new file: a full fsck would spend its time on the history that was there before."""
    repository.expect_ref(lab.git, receiver, BIG_BRANCH, tip)
    repository.expect_intact_blob(lab.git, receiver, f"{tip}:bench.bin")


def big_file(lab: Lab) -> Iterator[Result]:
    mib, local = lab.scaled(100), lab.new_duplicate()
    tip = repository.add_big_file(lab.git, local, BIG_BRANCH, mib)

    def push(lab: Lab, side: Side) -> Iterator[Step]:
        while True:
            remote = lab.new_duplicate()
            command = lab.git.command(local, "push", side.url(remote), BIG_BRANCH)
            yield Step([command], partial(expect_big_file, lab, remote, tip))
            shutil.rmtree(remote)

    yield compare(lab, f"push of a {mib} MB file", push, SpeedUp(5), runs=BIG_RUNS)


ROWS = [
    Row("push-big-file", "push of a 100 MB file", big_file),
    simple_row("clone", "first bare clone", clone, SpeedUp(3), beside=Side.PATH, runs=BIG_RUNS),
    simple_row("later-clone", "later bare clone", later_clone, SpeedUp(8), runs=BIG_RUNS),
    simple_row("first-push", "first push of a whole history", first_push, SpeedUp(3), runs=BIG_RUNS),
    simple_row(
        "first-fetch", "first fetch into an empty repository", first_fetch, SpeedUp(2.2), runs=BIG_RUNS
    ),
]
