"""What a benchmark is given, and what it gives back."""

import dataclasses
import pathlib
from typing import Callable, Iterator, Optional

import numpy as np

FULL_SIZE = 100_000


class Wrong(Exception):
    """The answers that were timed are not the right ones."""


def insist(condition: object, problem: str) -> None:
    if not condition:
        raise Wrong(problem)


@dataclasses.dataclass(frozen=True)
class Settings:
    seed: int = 1
    size: int = FULL_SIZE  # Boxes. The other scenes grow in proportion.
    level: Optional[pathlib.Path] = None
    rounds: int = 3
    smoke: bool = False
    simd: str = "auto"  # Of the server in a contest.

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def scaled(self, count: int) -> int:
        """The size of a scene that has `count` things by default."""
        return max(1, count * self.size // FULL_SIZE)

    def repeats(self, count: int) -> int:
        """How many queries, ticks or passes to make where a full run makes `count`."""
        return max(1, count // 100) if self.smoke else count


@dataclasses.dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str
    detail: str = ""
    at_least: Optional[float] = None
    at_most: Optional[float] = None
    curves: Optional[dict[str, dict[int, float]]] = None  # Nanoseconds a ray by batch size, for the chart.
    times: Optional[dict[str, float]] = None  # Of a contest: nanoseconds for the server, the library and the peer.

    @property
    def met(self) -> Optional[bool]:
        """None if it has no target."""
        if self.at_least is not None:
            return bool(self.value >= self.at_least)
        return None if self.at_most is None else bool(self.value <= self.at_most)


Figures = Iterator[Figure]
Benchmark = Callable[[Settings], Figures]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def duration(nanoseconds: float) -> str:
    for unit, size in ("s", 1e9), ("ms", 1e6), ("µs", 1e3):
        if nanoseconds >= size:
            return f"{number(nanoseconds / size)} {unit}"
    return f"{number(nanoseconds)} ns"


def ratio(what: str, over: float, under: float, **target: Optional[float]) -> Figure:
    """One time over another."""
    detail = f"{duration(over)} / {duration(under)}"
    return Figure(what, over / under, "x", detail, target.get("at_least"), target.get("at_most"))
