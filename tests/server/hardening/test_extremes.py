"""Input that is valid, at the very ends of what is: every answer is finite and sound, and comes in time."""

import math
import random
import time
import unittest
from typing import Any, Iterator

from common import LONG, seconds_used
from harness import Refused, column, serve

Op = dict[str, Any]
MOST = 1e9
SIZES = (0, 5e-324, 1e-300, 1e-160, 1e-100, 1e-45, 1e-20, 1e-9, 1e-4, 0.5, 1, 1, 1, 3, 1e4, MOST)
LAST = 2**53 - 1
UNITS = ("normal", "exit_normal", "ground_normal")


class Extremes:
    """One world's values. They come from a few sizes around one spot, so that things meet and coincide."""

    def __init__(self, seed: int) -> None:
        self.rng = rng = random.Random(seed)
        self.dim = 2 + seed % 2
        self.sizes = rng.sample(SIZES, rng.randint(1, 4))
        self.spot = [rng.choice([0, 0, 0, 1, MOST, -MOST]) for _ in range(self.dim)]

    def size(self) -> float:
        return self.rng.choice(self.sizes) * self.rng.choice([1, 1, self.rng.random()])

    def positive(self) -> float:
        return self.size() or 5e-324

    def vector(self) -> list[float]:
        return [self.size() * self.rng.choice([-1, 0, 1, 1]) for _ in range(self.dim)]

    def direction(self) -> list[float]:
        return [max(self.size(), 1e-160), *self.vector()[1:]][:: self.rng.choice([1, -1])]

    def place(self) -> list[float]:
        return [max(-MOST, min(MOST, a + b)) for a, b in zip(self.spot, self.vector())]

    def rotation(self) -> Any:
        turned = self.rng.choice([self.size(), math.pi]) if self.dim == 2 else [*self.vector(), self.positive()]
        return self.rng.choice([None, turned])

    def convex(self) -> Op:
        kind = self.rng.randrange(4)
        if kind == 0:
            return {"type": "box", "half": [abs(x) for x in self.vector()]}
        if kind == 1:
            return {"type": "sphere", "radius": self.size()}
        if kind == 2:
            return {"type": "capsule", "a": self.vector(), "b": self.vector(), "radius": self.size()}
        return {"type": "hull", "points": [self.vector() for _ in range(self.rng.choice([1, 2, 3, 4, 8, 40]))]}

    def shape(self) -> Op:
        kind = self.rng.randrange(6)
        if kind == 0:
            vertices = [x for _ in range(6) for x in self.vector()]
            return {"type": "mesh", "vertices": vertices, "indices": self.rng.choices(range(6), k=6 * self.dim)}
        if kind == 1 and self.dim == 3:
            cell = [min(self.positive(), MOST / 2) for _ in range(2)]
            heights = [x for _ in range(3) for x in self.vector()]
            return {"type": "heightfield", "rows": 3, "columns": 3, "heights": heights, "cell": cell}
        if kind == 2:
            parts = [{"shape": self.convex(), "position": self.vector(), "rotation": self.rotation()} for _ in "ab"]
            return {"type": "compound", "parts": parts}
        return self.convex()

    def put(self, body: int, shape: Op) -> Op:
        op = {"op": "put", "body": body, "shape": shape, "position": self.place(), "rotation": self.rotation()}
        if self.rng.random() < 0.15:
            op |= {"one_way": self.direction(), "one_way_margin": self.size()}
        return op | {"scale": self.rng.choice([1, 1, self.positive()]), "layers": self.rng.choice([1, 1, 2, 4])}

    def questions(self, first_tick: int) -> Iterator[Op]:
        rng = self.rng
        at = {"at": rng.choice([None, first_tick + rng.random(), -MOST, 1e300])}
        path = {"from": self.place(), "to": self.place(), "mode": "all", **at}
        probe = {"shape": self.convex(), "rotation": self.rotation()}
        yield {"op": "ray", **path, "graze": rng.random() < 0.5}
        yield {"op": "sweep", **path, **probe}
        yield {"op": "overlap", "position": self.place(), **probe, **at}
        yield {"op": "nearest", "position": self.place(), "within": rng.choice([self.size(), MOST]), "limit": 9, **at}
        character = {"up": self.direction(), "step": self.size(), "snap": self.size()} if rng.random() < 0.5 else {}
        yield {"op": "move", "body": LAST, "to": self.place(), "bounce": 2, "cross": 4, **character}


def faults(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, member in value.items():
            yield from faults(member, name)
    elif isinstance(value, list):
        if key in UNITS and any(value) and not abs(math.hypot(*value) - 1) < 1e-6:
            yield f"{key} is no unit vector"
        for member in value:
            yield from faults(member, key)
    elif isinstance(value, float):
        least, most = (0, 1) if key in ("t", "exit") else (0 if key in ("depth", "distance") else -1e300, 1e300)
        if not least <= value <= most:
            yield f"{key} is {value}"


def ball_points(count: int, dim: int) -> list[list[float]]:
    """Every one is a corner of their hull."""
    rng = random.Random(count)
    points = [[rng.gauss(0, 1) for _ in range(dim)] for _ in range(count)]
    return [[x / math.hypot(*point) for x in point] for point in points]


class Extreme(unittest.TestCase):
    def try_world(self, client: Any, seed: int) -> Iterator[str]:
        world = Extremes(seed)
        tolerance = world.rng.choice([1e-4, world.positive(), world.rng.choice(SIZES[1:])])
        client.call("create", world="w", dim=world.dim, history=2, tolerance=tolerance, replace=True)
        first_tick = world.rng.choice([0, LAST - 1])
        for tick in (first_tick, first_tick + 1):
            puts = [world.put(body, world.shape()) for body in range(1, 6)] + [world.put(LAST, world.convex())]
            client.batch("w", *puts, {"op": "commit", "tick": tick})
        for _ in range(6):
            ops = list(world.questions(first_tick))
            try:
                results = client.batch("w", *ops, {"op": "get", "body": LAST, "at": first_tick + 0.5})
            except Refused as refusal:
                # A mover may be pushed or bounced out of range.
                self.assertRegex(refusal.message, r"ops\[4\].*coordinate")
                continue
            for op, result in zip([*ops, {"op": "get"}], results):
                self.assertNotIn("error", result)
                yield from (f"seed {seed}: {op['op']}: {fault}" for fault in faults(result))

    def test_tiny_huge_and_degenerate_values(self) -> None:
        with serve("--query-timeout", "30") as server:
            client = server.connect()
            found = [fault for seed in range(10000 if LONG else 200) for fault in self.try_world(client, seed)]
        self.assertEqual(found[:20], [])

    def test_the_time_limit_holds_whatever_the_work_is(self) -> None:
        """Each batch is far more work than its time allows."""
        size = 200000 if LONG else 5000
        with serve("--threads", "1", "--query-timeout", "0.05") as server:
            client = server.connect()
            for name, dim, body, probe in heavy_pairs(size):
                client.call("create", world="w", dim=dim, replace=True)
                origin, far, start = [0] * dim, [3.0] + [0.1] * (dim - 1), time.monotonic()
                mover = {"op": "put", "body": LAST, "shape": "probe", "layers": 0}
                client.batch("w", *body, {"op": "define", "name": "probe", "shape": probe}, mover)
                built, longest = time.monotonic() - start, 0.0
                for op in (
                    {"op": "ray", "from": far, "to": origin},
                    {"op": "nearest", "position": far, "within": 9},
                    {"op": "overlap", "position": origin, "shape": "probe"},
                    {"op": "sweep", "from": far, "to": origin, "shape": "probe"},
                    {"op": "move", "body": LAST, "to": far, "dry": True},
                ):
                    before = seconds_used(server)
                    try:
                        client.batch("w", op | {"count": 10**6, "fields": []})
                    except Refused as refusal:
                        self.assertIn(refusal.code, ("timeout", "too_large"))
                    used = seconds_used(server) - before
                    longest = max(longest, used)
                    with self.subTest(name=name, op=op["op"]):
                        self.assertLess(used, 1)
                print(f"{name}: built in {built:.2f} s, longest batch {longest:.2f} s")

    def test_a_write_costs_no_more_for_a_huge_hull(self) -> None:
        """Writes have no time limit. Looking at each corner for each body or part would take minutes."""
        hull = {"op": "define", "name": "hull", "shape": {"type": "hull", "points": ball_points(100000, 2)}}
        bodies = {
            "op": "put",
            "count": 10**5,
            "body": column("I", range(1, 10**5 + 1)),
            "shape": "hull",
            "rotation": 1,
        }
        parts = {"type": "compound", "parts": [{"shape": "hull", "rotation": 1}] * 10**5}
        with serve() as server:
            client = server.connect()
            client.call("create", world="w", dim=2)
            client.batch("w", hull, bodies, {"op": "put", "body": LAST, "shape": parts})
            self.assertLess(seconds_used(server), 15)


def heavy_pairs(size: int) -> Iterator[tuple[str, int, list[Op], Op]]:
    """A name, a dimension, ops that fill a world, and a shape to try on it."""
    ball = {"type": "sphere", "radius": 0.5}

    def alike(count: int, shape: Op) -> list[Op]:
        put = {"op": "put", "count": count, "body": column("I", range(1, count + 1)), "shape": "alike"}
        return [{"op": "define", "name": "alike", "shape": shape}, put]

    for dim in (2, 3):
        hull = {"type": "hull", "points": ball_points(size, dim)}
        yield f"huge hulls in {dim}D", dim, alike(500, hull), hull
        yield f"a ball in huge hulls in {dim}D", dim, alike(500, hull), ball
    disc = {"type": "hull", "points": [[x, y, z] for x, y in ball_points(size // 2, 2) for z in (-1, 1)]}
    yield "cylinders", 3, alike(500, disc), disc
    yield "bodies in one spot", 3, alike(size, ball), {"type": "box", "half": [1, 1, 1]}
    mesh = {"type": "mesh", "vertices": [0, -1, -1, 0, 1, -1, 0, 0, 1], "indices": [0, 1, 2] * size}
    yield "one triangle many times", 3, alike(1, mesh), ball
    yield "a huge hull on triangles", 3, alike(1, mesh), hull
    field = {"type": "heightfield", "rows": 99, "columns": 99, "heights": [0] * 99**2, "cell": [0.005, 0.005]}
    yield "a huge hull on a heightfield", 3, alike(1, field), hull
    yield "parts in one spot", 3, alike(5, {"type": "compound", "parts": [{"shape": ball}] * size}), ball


if __name__ == "__main__":
    unittest.main()
