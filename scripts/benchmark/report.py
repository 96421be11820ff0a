"""Results as Markdown and as JSON."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from .pair import Side
from .results import Comparison, ExtraTime, Failure, Figure, Result

Named = tuple[str, Result]  # with the name of its row


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{round(value, 3):.3g}"


def _time(ms: float) -> str:
    return f"{_number(ms)} ms" if ms < 1000 else f"{_number(ms / 1000)} s"


def _verdict(target: str, met: bool | None) -> str:
    return "" if met is None else f"{target} {'met' if met else '**missed**'}"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, ["---"] * len(header), *rows))


def _beside(result: Comparison, side: Side) -> str:
    if side not in result.sides:
        return ""
    ms = result.sides[side].median
    return f"{_time(ms)} ({_number(result.stock_ms / ms)}x)"


def _notes(result: Comparison) -> Iterator[str]:
    if isinstance(result.target, ExtraTime):
        yield f"{result.maka_ms - result.stock_ms:+.1f} ms"
        if floor := result.sides.get(Side.HAND_OVER_FLOOR):
            yield f"floor {floor.median - result.stock_ms:+.1f} ms"
    if Side.PATH in result.sides:
        yield f"git's path clone: {_beside(result, Side.PATH)}"
    for label in result.sides[Side.STOCK].observed:
        medians = {side: statistics.median(samples.observed[label]) for side, samples in result.sides.items()}
        yield f"{label}: " + ", ".join(f"{side.value} {_number(value)}" for side, value in medians.items())
    yield from result.notes


def _comparison(result: Comparison) -> list[str]:
    return [
        result.title,
        _time(result.stock_ms),
        _time(result.maka_ms),
        f"{result.stock_ms / result.maka_ms:.2f}x",
        _verdict(str(result.target), result.met),
        _beside(result, Side.FLOOR) or _beside(result, Side.HAND_OVER_FLOOR),
        " / ".join(f"{result.sides[side].peak_mib:.0f}" for side in (Side.STOCK, Side.MAKA)),
        "; ".join(_notes(result)),
    ]


def _figure(result: Figure) -> list[str]:
    def show(value: float | None) -> str:
        return "" if value is None else f"{_number(value)} {result.unit}".strip()

    return [result.title, show(result.stock), show(result.value), _verdict(show(result.most), result.met)]


def markdown(results: Sequence[Named]) -> str:
    sides = ["`file://`", "`maka::`"]
    blocks = []
    if comparisons := [_comparison(result) for _, result in results if isinstance(result, Comparison)]:
        header = ["operation", *sides, "speed-up", "target", "floor", "peak MiB", "notes"]
        blocks.append(_table(header, comparisons))
    if figures := [_figure(result) for _, result in results if isinstance(result, Figure)]:
        blocks.append(_table(["figure", *sides, "at most"], figures))
    for name, result in results:
        if isinstance(result, Failure):
            blocks.append(f"**`{name}` failed:**\n```\n{result.error}\n```\n")
    return "\n".join(blocks)


def as_json(name: str, result: Result) -> dict[str, object]:
    if isinstance(result, Failure):
        return {"row": name, "error": result.error}
    if isinstance(result, Figure):
        return {"row": name, **asdict(result), "met": result.met}
    return {
        "row": name,
        "title": result.title,
        "speed_up": result.stock_ms / result.maka_ms,
        "target": asdict(result.target) if result.target else None,
        "met": result.met,
        "notes": result.notes,
        "sides": {
            side.name.lower(): {"median_ms": x.median, **asdict(x)} for side, x in result.sides.items()
        },
    }
