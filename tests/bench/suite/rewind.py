"""Lag compensation: 64 players of 19 turning capsules on the level, at 64 ticks a second, with a second of history."""

from typing import Callable

import numpy as np

from . import workloads
from .figure import Figure, Figures, Settings, duration, insist, ratio
from .ops import Op, floats, ids, put, put_mesh, rays, wholes
from .rig import BATCH, Link, Queries, batch, linked, race

PLAYERS, BONES, RATE = 64, 19, 64
HITBOXES = PLAYERS * BONES
LEVEL_BODY = 1_000_000
SPEED = 6.0


class Match:
    """Players run in circles and swing their bones. Any time, in ticks, can be asked for."""

    def __init__(self, settings: Settings) -> None:
        random = self.random = settings.random()
        tile, places = workloads.tiling(settings)
        self.level = put_mesh((tile + places[:, None, None]).reshape(-1, 3, 3), LEVEL_BODY)
        self.owners = np.arange(HITBOXES) // BONES
        self.homes = workloads.above_floor(random, tile, PLAYERS, sweep=True)[self.owners] + places[0]
        self.circles, self.phases = random.uniform([[1], [0]], [[4], [2 * np.pi]], (2, PLAYERS))[:, self.owners]
        self.joints = random.uniform([-0.3, -0.8, -0.15], [0.3, 0.7, 0.15], (HITBOXES, 3))
        self.halves, self.radii = random.uniform(0.08, 0.22, HITBOXES), random.uniform(0.05, 0.14, HITBOXES)
        self.swings = random.uniform(0, 2 * np.pi, HITBOXES)

    def pose(self, time: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The centre of each given hitbox, and its angles about +y and then about its own x."""
        yaw = self.phases[box] + SPEED / self.circles[box] * time / RATE
        x, y, z = self.joints[box].T
        x = x + self.circles[box]
        offset = np.stack([x * np.cos(yaw) + z * np.sin(yaw), y, z * np.cos(yaw) - x * np.sin(yaw)], 1)
        return self.homes[box] + offset, yaw, np.sin(self.swings[box] + 4 * np.pi * time / RATE)

    def capsules(self, half_axes: np.ndarray) -> Op:
        return {"type": "capsule", "a": floats(-half_axes), "b": floats(half_axes), "radius": floats(self.radii)}

    def put(self) -> Op:
        return put(self.capsules(np.outer(self.halves, [0, 1, 0])), self.homes, owner=wholes(self.owners + 1))

    def by_rotations(self, tick: int) -> Op:
        centres, yaw, swing = self.pose(np.array(tick), np.arange(HITBOXES))
        sin, cos = np.sin([yaw / 2, swing / 2]), np.cos([yaw / 2, swing / 2])
        turns = np.stack([cos[0] * sin[1], sin[0] * cos[1], -sin[0] * sin[1], cos[0] * cos[1]], 1)
        return self._set(centres, rotation=floats(turns))

    def by_ends(self, tick: int) -> Op:
        centres, yaw, swing = self.pose(np.array(tick), np.arange(HITBOXES))
        axes = np.stack([np.sin(swing) * np.sin(yaw), np.cos(swing), np.sin(swing) * np.cos(yaw)], 1)
        return self._set(centres, shape=self.capsules(axes * self.halves[:, None]))

    def _set(self, centres: np.ndarray, **keys: object) -> Op:
        return {"op": "set", "count": HITBOXES, "body": ids(HITBOXES), "position": floats(centres), **keys}

    def shots(self, times: np.ndarray) -> Op:
        """Each is fired from 3 to 20 m at where a hitbox was at its time, roughly, and flies for 50 m."""
        count = len(times)
        targets = self.pose(times, self.random.integers(HITBOXES, size=count))[0]
        muzzles = workloads.paths_from(self.random, targets, (3, 20), (0, 5))[:, 1]
        aims = targets + self.random.normal(0, 0.15, (count, 3)) - muzzles
        ends = muzzles + 50 * aims / np.linalg.norm(aims, axis=1)[:, None]
        return rays(np.stack([muzzles, ends], 1), ignore_owner=wholes(self.random.integers(PLAYERS, size=count) + 1))

    def rewound_shots(self, now: int, count: int) -> Op:
        times = self.random.uniform(max(0, now - RATE), now, count)
        return {**self.shots(times), "at": times.tobytes()}


def _play(settings: Settings, link: Link, match: Match, write: Callable[[int], Op], ticks: int) -> float:
    """Leaves the world `match` at its last tick. Returns the mean nanoseconds of a tick once the history is full."""
    script = [
        batch("match", write(tick), {"op": "commit", "tick": tick}, match.rewound_shots(tick, PLAYERS))
        for tick in range(ticks)
    ]
    witness, then = match.shots(np.full(BATCH, ticks - RATE // 2)), None
    passes = []
    for _ in range(settings.repeats(2 * settings.rounds)):
        link.load("match", 3, match.put(), history=RATE, **{"from": "level"})
        passes.append([link.exchange(message)[0] for message in script[: ticks - RATE // 2 + 1]])
        then = link.batch("match", witness)[0]
        passes[-1] += [link.exchange(message)[0] for message in script[ticks - RATE // 2 + 1 :]]
    now = link.batch("match", {**witness, "at": ticks - RATE // 2})[0]
    insist(then and all(now[field] == then[field] for field in then), "a past tick gives other answers than it gave")
    return float(np.min(passes, 0)[RATE:].mean())


def rewind(settings: Settings) -> Figures:
    """A whole tick, and a rewound ray against a present one, with hitboxes set by rotations and by their ends."""
    match, ticks = Match(settings), RATE + settings.repeats(5 * RATE)
    batches = range(settings.repeats(20))
    with linked() as link:
        link.load("level", 3, match.level)
        for form, write in ("rotations", match.by_rotations), ("capsule ends", match.by_ends):
            tick = _play(settings, link, match, write, ticks)
            rewound = Queries(link, "match", ([match.rewound_shots(ticks - 1, BATCH)] for _ in batches))
            present = Queries(link, "match", ([match.shots(np.full(BATCH, ticks - 1))] for _ in batches))
            shares = [np.isin(side.column("body", "<u8"), range(1, HITBOXES + 1)).mean() for side in (rewound, present)]
            insist(min(shares) > 0.02 and np.ptp(shares) < 0.15, f"shots hit players unequally often: {shares}")
            race(settings, rewound, present)
            yield ratio(f"Rewound / present rays, by {form}", rewound.cost, present.cost, at_most=2)
            what = f"Set, commit and 64 shots / a tick's 15.6 ms, by {form}"
            yield Figure(what, 100 * tick * RATE / 1e9, "%", duration(tick), at_most=2)
