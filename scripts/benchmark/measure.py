"""The method: sides take turns, and only the git command itself is timed."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from .lab import Lab
from .pair import Side
from .process import run
from .results import Comparison, Result, Samples, Target

SMALL_RUNS = 25
BIG_RUNS = 3


@dataclass(frozen=True)
class Step:
    """One timed run."""

    commands: Sequence[Sequence[str]]  # all start at once
    check: Callable[[], object] = lambda: None  # raises unless the operation really happened
    env: Mapping[str, str] = field(default_factory=dict)
    wrapper: Sequence[str] = ()  # runs outside the stopwatch
    observe: Callable[[], Mapping[str, float]] = dict  # other numbers to report, by label
    check_output: Callable[[bytes], object] = lambda _: None


# Sets one side up, then prepares and yields a step each time that it is asked for one.
Scenario = Callable[[Lab, Side], Iterator[Step]]


@dataclass(frozen=True)
class Row:
    name: str
    summary: str
    run: Callable[[Lab], Iterator[Result]]


def time_step(lab: Lab, step: Step) -> tuple[float, float]:
    """Runs and checks the step; returns milliseconds and peak MiB."""
    report = lab.scratch / "stopwatch.txt"
    words = [word for command in step.commands for word in ("--and", *command)][1:]
    # Unless a step brings its own cache, Maka remembers nothing from an earlier run.
    with tempfile.TemporaryDirectory(dir=lab.scratch) as cache:
        env = {**lab.git.env, "XDG_CACHE_HOME": cache, **step.env}
        output = run([*step.wrapper, lab.tools / "stopwatch", report, *words], env)
    nanoseconds, kib = map(int, report.read_text().split())
    step.check_output(output)
    step.check()
    return nanoseconds / 1e6, kib / 1024


def compare(
    lab: Lab,
    title: str,
    scenario: Scenario,
    target: Target | None = None,
    *,
    beside: Side | None = None,
    runs: int = SMALL_RUNS,
) -> Comparison:
    sides = [Side.STOCK, Side.MAKA]
    if beside and (beside is not Side.FLOOR or lab.object_format == "sha1"):  # the floor knows only SHA-1
        sides.append(beside)
    steps = {side: scenario(lab, side) for side in sides}
    result = Comparison(title, {side: Samples() for side in sides}, target)
    warm_ups = 1 if runs > BIG_RUNS else 0  # a first run's extra cost is lost in a long one
    for turn in range(-warm_ups, lab.runs or runs):
        first = turn % len(sides)
        for side in sides[first:] + sides[:first]:
            step = next(steps[side])
            os.sync()  # or one side's fsync would pay for what set-up and the other side wrote
            ms, peak_mib = time_step(lab, step)
            if turn < 0:
                continue
            samples = result.sides[side]
            samples.add(ms, peak_mib)
            for label, value in step.observe().items():
                samples.observed.setdefault(label, []).append(value)
    return result


def simple_row(
    name: str,
    title: str,
    scenario: Scenario,
    target: Target | None,
    *,
    beside: Side | None = None,
    runs: int = SMALL_RUNS,
) -> Row:
    """A row that is one comparison on the source repository."""

    def run_row(lab: Lab) -> Iterator[Result]:
        yield compare(lab, title, scenario, target, beside=beside, runs=runs)

    return Row(name, title, run_row)
