"""How cost grows with the repository. These rows generate their own, whatever --repo says."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import repository
from ..history import Shape, commit
from ..lab import Lab
from ..measure import BIG_RUNS, Row, compare
from ..results import Comparison, Result
from ..rows.bulk import clone
from ..rows.fetch import fetch_commit
from ..rows.push import push_commits

LATEST_COMMITS = 200


def _variant(lab: Lab, shape: Shape, refs: int, packs: int) -> Lab:
    base = lab.generated(shape)

    def build(path: Path) -> None:
        repository.duplicate(base.source, path)
        repository.add_refs(lab.git, path, "refs/heads/more/{}", refs)
        each = LATEST_COMMITS // packs  # the same commits, however many packs hold them
        for first in range(0, LATEST_COMMITS, each):
            base.editor.extend(path, base.branch, range(first, first + each), loose=False)
        # Maintenance would merge the packs after the first run.
        lab.git(path, "config", "gc.auto", "0")
        lab.git(path, "config", "maintenance.auto", "false")

    return lab.cached(f"{base.source.stem}-{refs}-refs-{packs}-packs", build)


def _operations(lab: Lab, label: str, clones: int = BIG_RUNS) -> list[Comparison]:
    return [
        compare(lab, f"{label}: push of one commit", push_commits, runs=11),
        compare(lab, f"{label}: fetch of one commit", fetch_commit, runs=11),
        compare(lab, f"{label}: bare clone", clone, runs=clones),
    ]


def tenfold(lab: Lab) -> Iterator[Result]:
    shape = Shape(lab.scaled(1000), lab.scaled(1000), mean_lines=40)
    refs, packs = lab.scaled(500), 4
    label = f"{shape.commits:,} commits, {shape.files:,} files, {refs:,} refs, {packs} small packs"
    baseline = _operations(_variant(lab, shape, refs, packs), label)
    yield from baseline
    variants = {
        "history": (replace(shape, commits=shape.commits * 10), refs, packs),
        "files": (replace(shape, files=shape.files * 10), refs, packs),
        "refs": (shape, refs * 10, packs),
        "packs": (shape, refs, packs * 10),
    }
    for name, sizes in variants.items():
        results = _operations(_variant(lab, *sizes), f"10x the {name}")
        for before, after in zip(baseline, results, strict=True):
            stock, maka = after.stock_ms / before.stock_ms, after.maka_ms / before.maka_ms
            after.notes.append(f"growth: file:// {stock:.2f}x, maka:: {maka:.2f}x")
            yield after


def long_history(lab: Lab) -> Iterator[Result]:
    shape = Shape(
        lab.scaled(200_000), files=10, mean_lines=3, most_edits=1, depth=0, linear=True, fresh_deltas=False
    )
    yield from _operations(lab.generated(shape), f"{shape.commits:,} commits in a line", clones=1)


def many_packs(lab: Lab) -> Iterator[Result]:
    def build(count: int, path: Path) -> None:
        def stream() -> Iterator[bytes]:
            for serial in range(count):
                files = {b"dir%d/file%d" % (serial % 30, n): b"%d %d\n" % (serial, n) for n in range(10)}
                yield commit("refs/heads/main", 10**9 + serial, files, []) + b"checkpoint\n"

        lab.git.fast_import(repository.create(lab.git, path), stream())

    for count in (lab.scaled(500), lab.scaled(5000)):
        source = lab.cached(f"{count}-packs", partial(build, count))
        yield compare(source, f"{count:,} packs of one commit: first bare clone", clone, runs=BIG_RUNS)


ROWS = [
    Row("many-packs", "clone from 500 and from 5,000 packs", many_packs),
    Row("scaling", "push, fetch and clone with ten times the history, files, refs and packs", tenfold),
    Row("long-history", "push, fetch and clone with a 200,000-commit linear history", long_history),
]
