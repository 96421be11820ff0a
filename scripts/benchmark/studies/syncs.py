"""A small push on a disk whose syncs are slow, against stock git set to sync everything."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..lab import Lab
from ..measure import Row, Step, compare
from ..pair import Pair, Side
from ..results import Figure, Result
from ..rows.push import push_steps

CALLS = "fsync,fdatasync,syncfs,sync"
DELAY_MS = 5
ROUNDS = "rounds of syncs"
TRACED_CALL = re.compile(r"^(\d+\.\d+) \w+\(.*<(\d+\.\d+)>$", re.MULTILINE)


def longest_chain(spans: Iterable[tuple[float, float]]) -> int:
    """The most (start, end) spans of which each began after the one before it had ended."""
    length, reached = 0, 0.0
    for start, end in sorted(spans, key=lambda span: span[1]):
        if start >= reached:
            length, reached = length + 1, end
    return length


def _count_syncs(logs: Path) -> dict[str, float]:
    calls = [call for log in logs.iterdir() for call in TRACED_CALL.findall(log.read_text())]
    spans = [(float(start), float(start) + float(duration)) for start, duration in calls]
    return {"syncs": len(spans), ROUNDS: longest_chain(spans)}


def _push(lab: Lab, side: Side, delay_ms: int | None) -> Iterator[Step]:
    pair = Pair(lab, side)
    lab.git(pair.remote, "config", "core.fsync", "all")
    for step in push_steps(pair):
        if delay_ms is None:
            yield step
            continue
        # The helper is static, so LD_PRELOAD cannot reach it. One log for each thread keeps lines whole.
        log = lab.new_path("strace")
        strace = ["strace", "-f", "-ff", "--seccomp-bpf", "-qq", "-ttt", "-T", f"-o{log}", f"-etrace={CALLS}"]
        if delay_ms:
            strace.append(f"-einject={CALLS}:delay_enter={delay_ms * 1000}")
        yield replace(step, wrapper=strace, observe=partial(_count_syncs, log.parent) if delay_ms else dict)


def slow_syncs(lab: Lab) -> Iterator[Result]:
    title = "push of one commit, `core.fsync=all`"
    plain = compare(lab, title, partial(_push, delay_ms=None))
    traced = compare(lab, f"{title}, under strace", partial(_push, delay_ms=0))
    slow = compare(lab, f"{title}, {DELAY_MS} ms a sync", partial(_push, delay_ms=DELAY_MS))
    yield from (plain, traced, slow)
    # Tracing taxes every new process, and stock git starts more of them, so the target is judged without it.
    stock = plain.stock_ms + slow.stock_ms - traced.stock_ms
    maka = plain.maka_ms + slow.maka_ms - traced.maka_ms
    yield Figure(f"push with {DELAY_MS} ms a sync, less the cost of tracing", maka, "ms", stock, stock)
    rounds = {side: max(samples.observed[ROUNDS]) for side, samples in slow.sides.items()}
    yield Figure(
        "rounds of syncs that wait on each other, worst run", rounds[Side.MAKA], "", 3, rounds[Side.STOCK]
    )


ROWS = [Row("slow-syncs", "a small push with 5 ms injected into each sync (needs strace)", slow_syncs)]
