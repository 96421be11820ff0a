"""What rows produce."""

import statistics
from dataclasses import dataclass, field

from .pair import Side


@dataclass
class Samples:
    """One side's runs."""

    ms: list[float] = field(default_factory=list)
    peak_mib: float = 0  # RSS of the largest single process, mapped packs included
    observed: dict[str, list[float]] = field(default_factory=dict)

    def add(self, ms: float, peak_mib: float) -> None:
        self.ms.append(ms)
        self.peak_mib = max(self.peak_mib, peak_mib)

    @property
    def median(self) -> float:
        return statistics.median(self.ms)


@dataclass(frozen=True)
class SpeedUp:
    least: float

    def met(self, stock_ms: float, maka_ms: float) -> bool:
        return stock_ms / maka_ms >= self.least

    def __str__(self) -> str:
        return f"{self.least:g}x"


@dataclass(frozen=True)
class ExtraTime:
    most_ms: float | None = None

    def met(self, stock_ms: float, maka_ms: float) -> bool | None:
        return None if self.most_ms is None else maka_ms - stock_ms <= self.most_ms

    def __str__(self) -> str:
        return "" if self.most_ms is None else f"+{self.most_ms:g} ms"


Target = SpeedUp | ExtraTime


@dataclass
class Comparison:
    title: str
    sides: dict[Side, Samples]
    target: Target | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def stock_ms(self) -> float:
        return self.sides[Side.STOCK].median

    @property
    def maka_ms(self) -> float:
        return self.sides[Side.MAKA].median

    @property
    def met(self) -> bool | None:
        return self.target.met(self.stock_ms, self.maka_ms) if self.target else None


@dataclass(frozen=True)
class Figure:
    """One number about Maka, of which less is better."""

    title: str
    value: float
    unit: str
    most: float | None = None
    stock: float | None = None

    @property
    def met(self) -> bool | None:
        return None if self.most is None else self.value <= self.most


@dataclass(frozen=True)
class Failure:
    error: str


Result = Comparison | Figure | Failure
