"""Worlds that are large, were filled slowly, or have lived long."""

import dataclasses
from typing import Iterator

import numpy as np

from . import workloads
from .figure import Figure, Figures, Settings, insist, ratio
from .ops import Op, floats, ids, put, put_boxes, wholes
from .rig import Link, cast, linked, race

RAYS = 100_000
TICKS, SPAWNED, MOVED = 100_000, 4, 16


def million(settings: Settings) -> Figures:
    """Ten times the boxes: the time of a ray and of loading, and the memory."""
    small, large = (
        workloads.boxes(dataclasses.replace(settings, size=settings.size * n), 3, 2 * RAYS) for n in (1, 10)
    )
    sizes, ops = f"{len(large.scene):,} / {len(small.scene):,} boxes", [put_boxes(large.scene), put_boxes(small.scene)]
    loading = np.full(2, np.inf)
    for _ in range(settings.rounds):
        # New servers, so that neither side finds memory that the kernel has already handed over.
        for side, op in enumerate(ops):
            with linked() as link:
                loading[side] = min(loading[side], link.load("boxes", 3, op))
    with linked() as link:
        before = link.resident_memory(), link.counted_memory()
        link.load("large", 3, ops[0])
        many = cast(link, "large", large.paths)
        resident, counted = np.subtract((link.resident_memory(), link.counted_memory()), before) / len(large.scene)
        link.load("small", 3, ops[1])
        few = cast(link, "small", small.paths)
        insist(min(many.fractions().max(), few.fractions().max()) > 0, "nothing was hit")
        race(settings, many, few)
    yield ratio(f"Rays: {sizes}", many.cost, few.cost, at_most=2.5)
    yield ratio(f"Loading: {sizes}", *loading, at_most=15)
    yield Figure("Resident memory a box", resident, "B", f"{counted:.0f} B allocated", at_most=256)


def _against_fresh(settings: Settings, link: Link, what: str, paths: np.ndarray) -> Figure:
    worn, fresh = cast(link, "worn", paths), cast(link, "fresh", paths)
    insist(worn.results == fresh.results and fresh.fractions().max() > 0, "the same bodies give other answers")
    race(settings, worn, fresh)
    return ratio(f"Rays: {what} / loaded at once", worn.cost, fresh.cost, at_most=1.5)


def filled(settings: Settings) -> Figures:
    """A world filled with one box a batch, from west to east."""
    boxes, paths = workloads.boxes(settings, 3, RAYS)
    boxes = boxes[np.argsort(boxes[:, 0, 0])].astype(float)
    rows = enumerate(zip(boxes.mean(1).tolist(), ((boxes[:, 1] - boxes[:, 0]) / 2).tolist()), 1)
    batches = (
        [{"op": "put", "body": body, "position": centre, "shape": {"type": "box", "half": half}}]
        for body, (centre, half) in rows
    )
    with linked() as link:
        link.load("fresh", 3, put_boxes(boxes))
        link.load("worn", 3)
        link.stream("worn", batches)
        yield _against_fresh(settings, link, "filled one by one, sorted", paths)


class _Churn:
    """Each tick the oldest boxes go, as many come anywhere on the map, and some others move by up to 2 m."""

    def __init__(self, random: np.random.Generator, boxes: np.ndarray, ticks: int) -> None:
        self.random, self.count, self.oldest = random, len(boxes), 0
        total, centres = len(boxes) + ticks * SPAWNED, boxes.mean(1)
        self.centres = random.uniform(centres.min(0), centres.max(0), (total, 3)).astype("<f4")
        self.halves = random.uniform(0.25, 2, (total, 3)).astype("<f4")

    def put(self, first: int, count: int) -> Op:
        shape = {"type": "box", "half": floats(self.halves[first : first + count])}
        return put(shape, self.centres[first : first + count], body=ids(count, first + 1))

    def ticks(self, count: int) -> Iterator[list[Op]]:
        picks = self.random.integers(self.count - MOVED, size=(count, 1)) * np.arange(1, MOVED + 1) % self.count
        for pick, step in zip(picks, self.random.uniform(-2, 2, (count, 1, 3)) * [1, 0.1, 1]):
            remove = {"op": "remove", "count": SPAWNED, "body": ids(SPAWNED, self.oldest + 1)}
            spawn = self.put(self.oldest + self.count, SPAWNED)
            self.oldest += SPAWNED
            moved = self.oldest + pick
            self.centres[moved] += step
            move = {"op": "set", "count": MOVED, "body": wholes(moved + 1), "position": floats(self.centres[moved])}
            yield [remove, spawn, move]


def churn(settings: Settings) -> Figures:
    """A world after many ticks of spawning, moving and removing: its rays, and whether its memory is flat."""
    boxes, paths = workloads.boxes(settings, 3, RAYS)
    ticks, samples = settings.repeats(TICKS), 4 if settings.smoke else 20
    life = _Churn(settings.random(), boxes, ticks)
    with linked() as link:
        link.load("worn", 3, life.put(0, life.count))
        memory = []
        for _ in range(samples):
            link.stream("worn", life.ticks(ticks // samples))
            memory.append(link.counted_memory() / 2**20)
        link.load("fresh", 3, life.put(life.oldest, life.count))
        yield _against_fresh(settings, link, f"after {ticks:,} ticks of churn", paths)
    early, late = max(memory[: samples // 2]), max(memory[samples // 2 :])
    detail = f"{late:.1f} MiB / {early:.1f} MiB"
    yield Figure("Peak memory: second / first half of those ticks", late / early, "x", detail, at_most=1.1)
