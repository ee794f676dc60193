"""What a whole tick in one batch needs: children, projectiles that take time, and platforms."""

import itertools
from typing import Any

import numpy as np

from . import workloads
from .characters import GRAVITY, SNAP, SPEED, STEP, TICK
from .figure import Figures, Settings, insist, ratio
from .ops import CAPSULE, HALF_HEIGHT, RADIUS, Op, floats, ids, put, put_mesh, rays, wholes
from .rewind import BONES, HITBOXES, PLAYERS, RATE, Match
from .rig import BATCH, Link, Queries, batch, linked, race

TICKS = 16
PLATFORMS, RIDERS = 64, 4
PLATFORM_IDS, LEVEL_BODY = ids(PLATFORMS, 1000), 1_000_000
LEVEL, MOVERS = 1, 2
UP = [0, 1, 0]
COMMIT = {"op": "commit"}  # It gets its tick when it is sent.


def _about_y(angles: np.ndarray) -> np.ndarray:
    return np.outer(np.sin(angles / 2), [0, 1, 0, 0]) + np.outer(np.cos(angles / 2), [0, 0, 0, 1])


def _turned(vectors: np.ndarray, angles: np.ndarray) -> np.ndarray:
    x, y, z = vectors.T
    return np.stack([x * np.cos(angles) + z * np.sin(angles), y, z * np.cos(angles) - x * np.sin(angles)], 1)


def _time_writes(settings: Settings, link: Link, **worlds: list[list[Op]]) -> tuple[np.ndarray, list[Any]]:
    """Each world's nanoseconds for its batches, each at its fastest, and its last results. The worlds take turns."""
    ticks, times, results = itertools.count(), [], {}
    for _ in range(settings.repeats(30 * settings.rounds)):
        for world, batches in worlds.items():
            for ops in batches:
                message = batch(world, *({**op, "tick": next(ticks)} if op is COMMIT else op for op in ops))
                time, results[world], _ = link.exchange(message)
                times.append(time)
    least = np.reshape(times, (-1, len(worlds), len(batches))).min(0)
    return least.sum(1), [result["results"] for result in results.values()]


def _positions(link: Link, world: str, count: int) -> np.ndarray:
    bodies = link.batch(world, {"op": "scan", "limit": count})[0]["bodies"]
    return np.array([body.get("world_position", body["position"]) for body in bodies])


def parents(settings: Settings) -> Figures:
    """Setting 64 parents of 19 children each, against setting the same 1,280 bodies in a column."""
    random, count = settings.random(), PLAYERS + HITBOXES
    homes, phases = random.uniform(-30, 30, (PLAYERS, 3)) * [1, 0, 1], random.uniform(0, 2 * np.pi, PLAYERS)
    player = np.concatenate([np.arange(PLAYERS), np.arange(HITBOXES) // BONES])
    joints = np.concatenate([np.zeros((PLAYERS, 3)), random.uniform(-0.8, 0.8, (HITBOXES, 3))])
    parent = wholes(np.where(np.arange(count) < PLAYERS, 0, player + 1))

    def write(tick: int, rows: int, turning: bool) -> Op:
        angles = (phases + 2 * np.pi * tick / TICKS)[player]
        places = homes[player] + _turned(np.tile([0.25, 0, 0], (count, 1)), angles) + _turned(joints, angles * turning)
        turns = {"rotation": floats(_about_y(angles[:rows]))} if turning else {}
        return {"op": "set", "count": rows, "body": ids(rows), "position": floats(places[:rows]), **turns}

    with linked() as link:
        for form, turning, history in ("shifted", False, 0), ("turned", True, 0), ("turned and committed", True, RATE):
            link.load("family", 3, put(CAPSULE, joints, parent=parent), history=history)
            link.load("apart", 3, put(CAPSULE, joints), history=history)
            commits = [COMMIT] if history else []
            family, apart = (
                [[write(tick, rows, turning), *commits] for tick in range(TICKS)] for rows in (PLAYERS, count)
            )
            times, _ = _time_writes(settings, link, family=family, apart=apart)
            error = np.abs(_positions(link, "family", count) - _positions(link, "apart", count)).max()
            insist(error < 1e-4, f"a child is {error} from where it should be")
            what = f"Set 64 parents / all 1,280 bodies, {form}"
            yield ratio(what, *times / TICKS, at_most=1)


def until(settings: Settings) -> Figures:
    """Projectiles among running players: sweeps that take a tick, against the same sweeps at one past time."""
    match, batches = Match(settings), settings.repeats(20)
    ticks = match.random.integers(RATE - 1, size=batches * BATCH)
    # At 100 m/s, and aimed at a hitbox from up to 10 m, so that about one in six arrives within the tick.
    targets = match.pose(ticks, match.random.integers(HITBOXES, size=len(ticks)))[0]
    starts = workloads.paths_from(match.random, targets, (1, 10), (0, 5))[:, 1]
    aims = targets + match.random.normal(0, 0.15, targets.shape) - starts
    paths = np.stack([starts, starts + 100 / RATE * aims / np.linalg.norm(aims, axis=1)[:, None]], 1)

    def sweeps(rows: slice, **times: np.ndarray) -> list[Op]:
        columns = {key: time[rows].astype(float).tobytes() for key, time in times.items()}
        return [rays(paths[rows], shape={"type": "sphere", "radius": 0.05}, **columns)]

    parts = [slice(first, first + BATCH) for first in range(0, len(ticks), BATCH)]
    with linked() as link:
        link.load("match", 3, match.level, match.put(), history=RATE)
        link.stream("match", ([match.by_rotations(tick), {"op": "commit", "tick": tick}] for tick in range(RATE + 1)))
        for form, at in ("from a commit", ticks), ("across a commit", ticks + 0.5):
            timed = Queries(link, "match", (sweeps(rows, at=at, until=at + 1) for rows in parts))
            rewound = Queries(link, "match", (sweeps(rows, at=at + 0.4) for rows in parts))
            shares = [np.isin(side.column("body", "<u8"), range(1, HITBOXES + 1)).mean() for side in (timed, rewound)]
            insist(min(shares) > 0.02 and np.ptp(shares) < 0.05, f"sweeps hit players unequally often: {shares}")
            race(settings, timed, rewound)
            yield ratio(f"Sweeps over one tick / rewound sweeps, {form}", timed.cost, rewound.cost, at_most=2)


class Platforms:
    """Boxes that go to and fro in rooms of their own, each with four characters on it or before it."""

    def __init__(self, half: list[float], step: list[float], turn: float, beside: list[list[float]]) -> None:
        self.shape, self.step, self.turn = {"type": "box", "half": half}, np.array(step), turn
        rooms = np.stack(np.meshgrid(range(8), [0], range(8)), -1).reshape(-1, 3) * 12.0
        self.homes = rooms + [0, half[1] + 0.01, 0]
        self.riders = (rooms[:, None] + beside).reshape(-1, 3) + [0, HALF_HEIGHT + RADIUS, 0]
        # A floor of triangles a metre wide.
        corners = np.stack(np.meshgrid(range(-6, 90), [0], range(-6, 90)), -1).reshape(-1, 1, 1, 3)
        halves = [[[0, 0, 0], [0, 0, 1], [1, 0, 1]], [[0, 0, 0], [1, 0, 1], [1, 0, 0]]]
        self.setup = [
            put_mesh((corners + halves).reshape(-1, 3, 3), LEVEL_BODY),
            put(self.shape, self.homes, body=PLATFORM_IDS),
        ]

    def place(self, tick: int) -> np.ndarray:
        return np.asarray(self.homes + tick * self.step)

    def rotation(self, tick: int) -> Op:
        return {"rotation": _about_y(np.full(PLATFORMS, tick * self.turn)).tobytes()} if self.turn else {}

    def pose(self, tick: int) -> Op:
        return {"count": PLATFORMS, "body": PLATFORM_IDS, "position": self.place(tick).tobytes(), **self.rotation(tick)}

    def sweep(self, tick: int) -> Op:
        paths = np.stack([self.place(tick - 1), self.place(tick)], 1)
        return rays(paths, shape=self.shape, ignore=PLATFORM_IDS, **self.rotation(tick))

    def push(self, tick: int) -> Op:
        return {"op": "push", **self.pose(tick), "movers": MOVERS, "mask": LEVEL, "up": UP}


def _walks(count: int) -> list[Op]:
    """A character's move for each tick, a step to one side or back."""
    rules = {"count": count, "body": ids(count), "mask": LEVEL, "up": UP, "step": STEP, "snap": SNAP}
    steps = ([0, -GRAVITY * TICK**2, (-1) ** tick * SPEED * TICK] for tick in range(TICKS))
    return [{"op": "move", "by": by, **rules} for by in steps]


def _as_plain(ops: list[Op]) -> list[Op]:
    """An op for each row."""
    kinds = {"body": "<u4", "ignore": "<u4", "from": "<f4", "to": "<f4", "position": "<f8", "rotation": "<f8"}
    plain = []
    for op in ops:
        columns = {key: np.frombuffer(op[key], kinds[key]).reshape(PLATFORMS, -1) for key in op.keys() & kinds}
        same = {key: value for key, value in op.items() if key != "count"}
        plain += [
            same | {key: rows[row].squeeze().tolist() for key, rows in columns.items()} for row in range(PLATFORMS)
        ]
    return plain


def push(settings: Settings) -> Figures:
    """Platforms against the moves of the characters that they take along, and empty ones against sweeps."""
    on_deck = [[x, 0.41, z] for x in (-1, 1) for z in (-1, 1)]
    before_door = [[0.1 + RADIUS, 0, z] for z in (-1.5, -0.5, 0.5, 1.5)]
    kinds = {
        "a lift": Platforms([2, 0.2, 2], [0, 0.04, 0], 0, on_deck),
        "a turning platform": Platforms([2, 0.2, 2], [0, 0, 0], 0.02, on_deck),
        "a door": Platforms([0.1, 1.5, 2], [0.05, 0, 0], 0, before_door),
    }
    # All ticks go in one batch, so that the round trip is a small part of the time.
    ticks, count = range(1, TICKS + 1), PLATFORMS * RIDERS
    with linked() as link:
        for name, kind in kinds.items():
            reset = [{"op": "set", **kind.pose(0)}, put(CAPSULE, kind.riders, layers=MOVERS)]
            for world in "pushed", "walking":
                link.load(world, 3, *kind.setup)
            pushes = [kind.push(tick) for tick in ticks]
            times, (pushed, walked) = _time_writes(
                settings, link, pushed=[reset + pushes], walking=[reset + _walks(count)]
            )
            insist(all(each["stuck"] == bytes(count) for each in pushed[2:]), "a character was left or crushed")
            insist(walked[-1]["grounded"] == b"\1" * count, "a character is in the air")
            each = times / (PLATFORMS * TICKS)
            yield ratio(f"Push of {name} / the moves of its 4 characters", *each, at_most=2)

        for name, kind in kinds.items():
            for world in "pushed", "swept":
                link.load(world, 3, *kind.setup, put(CAPSULE, kind.riders + [5, 0, 0], layers=MOVERS))
            pushes, sweeps = ([make(tick) for tick in ticks] for make in (kind.push, kind.sweep))
            for form, rewrite in ("plain ops", _as_plain), ("columns", list):
                times, (pushed, _) = _time_writes(settings, link, pushed=[rewrite(pushes)], swept=[rewrite(sweeps)])
                insist(not any(each.get("hits") or each.get("body") for each in pushed), "a platform met a character")
                each = times / (PLATFORMS * TICKS)
                yield ratio(f"Push of {name}, empty / a sweep, as {form}", *each, at_most=3)
