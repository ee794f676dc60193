"""Scenes with characters on the level: a crowd that walks, a shooter's whole tick, and its shots alone."""

from typing import Callable

import numpy as np

from . import workloads
from .figure import Settings, insist
from .ops import CAPSULE, Op, floats, ids, mesh, put, put_mesh, rays, wholes
from .rig import BATCH, fractions_of, pieces
from .sides import Results, Scene

# As in peers/jolt.cpp.
STEP, SNAP, GRAVITY, TICK, SPEED = 0.4, 0.3, 9.81, 1 / 60, 5
PLAYERS, HITBOXES = 64, 8
HITBOX = {"type": "capsule", "a": [0, -0.15, 0], "b": [0, 0.15, 0], "radius": 0.12}

TICKS, SHOTS = 120, 100_000
LAG = 12  # The most ticks that a shot is rewound.
LEVEL, PLAYER, HITBOX_LAYER, TRIGGER = 1, 2, 4, 8
LEVEL_BODY = 1_000_000
Run = Callable[..., Results]


class Crowd:
    """Characters that wander at a run under gravity, and pass through each other. Many end up pushing along a wall."""

    def __init__(self, settings: Settings, count: int) -> None:
        random = self.random = settings.random()
        tile, places = workloads.tiling(settings)
        self.triangles = (tile + places[:, None, None]).reshape(-1, 3, 3).astype("<f4")
        starts = workloads.above_floor(random, tile, count, sweep=True) + random.choice(places, count)
        self.starts = starts.astype("<f4")
        self.ticks = 3 if settings.smoke else TICKS
        heading = random.uniform(0, 2 * np.pi, count) + random.normal(0, 0.1, (self.ticks, count)).cumsum(0)
        self.steps = SPEED * TICK * np.stack([np.cos(heading), 0 * heading, np.sin(heading)], 2)
        self.fall = np.zeros(count)
        self.setup = [
            {**put_mesh(self.triangles, LEVEL_BODY), "layers": LEVEL},
            put(CAPSULE, self.starts, layers=PLAYER, owner=ids(count)),
        ]

    def move(self, tick: int) -> Op:
        self.fall -= GRAVITY * TICK
        by, count = self.steps[tick] + np.outer(self.fall * TICK, [0, 1, 0]), len(self.starts)
        rules = {"mask": LEVEL, "up": [0, 1, 0], "step": STEP, "snap": SNAP}
        return {"op": "move", "count": count, "body": ids(count), "by": floats(by), **rules, "fields": []}

    def land(self, moved: Op) -> np.ndarray:
        """Takes the result of a move, and returns who is on the ground."""
        grounded = np.frombuffer(moved["grounded"], bool)
        self.fall[grounded] = 0
        return grounded


def walk(settings: Settings) -> Scene:
    crowd = Crowd(settings, BATCH)

    def play(run: Run) -> np.ndarray:
        """The share of each step that was made, or -1 in the air."""
        at, shares = crowd.starts, []
        for tick in range(crowd.ticks):
            (moved,) = run(crowd.move(tick))
            to = np.frombuffer(moved["position"]).reshape(-1, 3)
            shares.append(np.where(crowd.land(moved), np.linalg.norm((to - at)[:, ::2], axis=1) / (SPEED * TICK), -1))
            at = to
        return np.concatenate(shares)

    steps = crowd.steps.reshape(-1, 3)
    files = {"scene": crowd.triangles, "starts": crowd.starts}
    return Scene(len(crowd.triangles), 3, crowd.setup, play, np.stack([0 * steps, steps], 1), files, writes=True)


def shooter(settings: Settings) -> Scene:
    crowd, count = Crowd(settings, PLAYERS), PLAYERS * HITBOXES
    random, owners, hitboxes = crowd.random, 1 + np.arange(count) // HITBOXES, ids(count, PLAYERS + 1)
    swings = np.sin(random.uniform(0, 2 * np.pi, (count, 3)) + np.arange(crowd.ticks)[:, None, None] / 5)
    joints = random.uniform([-0.25, -0.6, -0.25], [0.25, 0.6, 0.25], (count, 3)) + 0.05 * swings
    paths = workloads.paths_from(random, np.tile([0, 0.7, 0], (crowd.ticks * PLAYERS, 1)), (50, 50), (-10, 5))
    family = {"body": hitboxes, "parent": wholes(owners), "owner": wholes(owners)}
    setup = [*crowd.setup, put(HITBOX, joints[0], layers=HITBOX_LAYER, **family)]

    def play(run: Run) -> np.ndarray:
        hits = []
        for tick, shots in enumerate(pieces(paths, PLAYERS)):
            shooters = dict.fromkeys(("from_body", "to_body", "ignore_owner"), ids(PLAYERS))
            moved, _, _, shot = run(
                crowd.move(tick),
                {"op": "set", "count": count, "body": hitboxes, "position": floats(joints[tick])},
                {"op": "commit", "tick": tick},
                rays(
                    shots, **shooters, mask=LEVEL | HITBOX_LAYER, at=(tick - random.uniform(0, LAG, PLAYERS)).tobytes()
                ),
            )
            crowd.land(moved)
            hits.append(shot)
        return fractions_of(hits)

    files = {"scene": crowd.triangles, "starts": crowd.starts, "steps": crowd.steps, "joints": joints}
    return Scene(len(crowd.triangles), 3, setup, play, paths, files, history=LAG, writes=True, period=TICK)


def shots(settings: Settings) -> Scene:
    """The level is a body for each copy. Players run in straight lines, among triggers that the mask leaves out."""
    random, count = settings.random(), max(BATCH, settings.repeats(SHOTS))
    tile, places = workloads.tiling(settings)
    tile, places = tile.astype("<f4"), places.round()
    starts = workloads.above_floor(random, tile, PLAYERS, sweep=True) + random.choice(places, PLAYERS)
    runs = workloads.paths_from(random, starts, (SPEED * TICK * LAG,) * 2, (0, 0)).astype("<f4").astype(float)
    eyes = workloads.above_floor(random, tile, count) + random.choice(places, count)
    paths = workloads.paths_indoors(random, eyes, False).astype("<f4")
    shooters, times = random.integers(PLAYERS, size=count), random.uniform(0, LAG, count).astype("<f4")
    setup = [
        {"op": "define", "name": "tile", "shape": mesh(tile)},
        put("tile", places, body=ids(len(places), LEVEL_BODY), layers=LEVEL),
        put({"type": "box", "half": [2, 2, 2]}, starts, body=ids(PLAYERS, PLAYERS + 1), layers=TRIGGER),
        put(CAPSULE, runs[:, 0], layers=PLAYER, owner=ids(PLAYERS)),
    ]
    for tick in range(LAG + 1):
        at = runs[:, 0] + (runs[:, 1] - runs[:, 0]) * tick / LAG
        setup += [{"op": "set", "count": PLAYERS, "body": ids(PLAYERS), "position": at.tobytes()}]
        setup += [{"op": "commit", "tick": tick}]

    def play(run: Run) -> np.ndarray:
        results = [
            run(
                rays(
                    some,
                    mask=LEVEL | PLAYER,
                    ignore_owner=wholes(who + 1),
                    at=when.astype(float).tobytes(),
                    inside=False,
                )
            )[0]
            for some, who, when in zip(pieces(paths), pieces(shooters), pieces(times))
        ]
        bodies = np.concatenate([np.frombuffer(result["body"], "<u8") for result in results])
        insist(np.isin(bodies, range(1, PLAYERS + 1)).any(), "no shot hit a player")
        return fractions_of(results)

    files = {
        "scene": tile + places[:, None, None],
        "runs": runs,
        "shooters": np.stack([shooters, times / LAG], 1),
    }
    return Scene(len(tile) * len(places), 3, setup, play, paths, files, history=LAG)
