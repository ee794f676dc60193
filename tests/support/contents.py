"""Random writes of every kind, and reading a whole world back, for tests of whatever stores or moves worlds."""

import random
from typing import Any

from harness import Client, column

NAMES = ["crate", "ramp", "wall \0 é"]
MOVER = 1000


def vector(rng: random.Random, dim: int, low: float = -20, high: float = 20) -> list[float]:
    return [rng.uniform(low, high) for _ in range(dim)]


def rotation(rng: random.Random, dim: int) -> Any:
    return rng.uniform(-9, 9) if dim == 2 else vector(rng, 4)


def convex_shape(rng: random.Random, dim: int) -> dict[str, Any]:
    return rng.choice(
        [
            {"type": "box", "half": vector(rng, dim, 0.1, 3)},
            {"type": "sphere", "radius": rng.uniform(0, 3)},
            {"type": "capsule", "a": vector(rng, dim, -2, 2), "b": vector(rng, dim, -2, 2), "radius": rng.random()},
            {"type": "hull", "points": [vector(rng, dim, -2, 2) for _ in range(rng.randint(1, 7))]},
        ]
    )


def any_shape(rng: random.Random, dim: int) -> dict[str, Any]:
    kind = rng.randrange(6)
    if kind == 0:
        return {"type": "mesh", "vertices": vector(rng, 5 * dim, -4, 4), "indices": rng.choices(range(5), k=4 * dim)}
    if kind == 1 and dim == 3:
        holes = rng.sample(range(6), rng.randrange(3))
        return {
            "type": "heightfield",
            "rows": 3,
            "columns": 4,
            "heights": vector(rng, 12),
            "cell": [1.5, 2],
            "holes": holes,
        }
    if kind == 2:
        part = lambda: {"shape": convex_shape(rng, dim), "position": vector(rng, dim, -3, 3)}  # noqa: E731
        return {"type": "compound", "parts": [part(), {**part(), "rotation": rotation(rng, dim)}]}
    return convex_shape(rng, dim)


def some_of(rng: random.Random, **keys: Any) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if rng.random() < 0.5}


class Writer:
    """Makes batches that are valid one after another."""

    def __init__(self, seed: int, dim: int) -> None:
        self.rng, self.dim, self.tick = random.Random(seed), dim, 0
        self.defined: list[str] = []

    def shape(self) -> Any:
        named = self.defined and self.rng.random() < 0.4
        return self.rng.choice(self.defined) if named else any_shape(self.rng, self.dim)

    def op(self) -> list[dict[str, Any]]:
        rng, dim = self.rng, self.dim
        body, name, kind = rng.randint(1, 30), rng.choice(NAMES), rng.randrange(11)
        placed = some_of(rng, position=vector(rng, dim), rotation=rotation(rng, dim), layers=rng.getrandbits(32))
        if kind < 3:
            more = some_of(rng, scale=rng.uniform(0.5, 2), owner=rng.randrange(1, 2**53))
            if rng.random() < 0.3:
                more.update(one_way=vector(rng, dim), one_way_margin=rng.random())
            return [{"op": "put", "body": body, "shape": self.shape(), **placed, **more}]
        if kind == 3:
            ids, positions = column("I", range(body, body + 3)), column("d", vector(rng, 3 * dim))
            return [{"op": "put", "count": 3, "body": ids, "shape": self.shape(), "position": positions}]
        if kind < 6:
            return [{"op": "set", "body": body, **placed, **some_of(rng, shape=self.shape(), teleport=True)}]
        if kind == 6:
            return [{"op": "remove", "body": body}]
        if kind == 7:
            op = {"op": "define", "name": name, "shape": self.shape()}
            self.defined = sorted({*self.defined, name})
            return [op]
        if kind == 8 and rng.random() < 0.4:
            self.defined = [other for other in self.defined if other != name]
            return [{"op": "undefine", "name": name}]
        if kind == 9:
            self.tick += rng.randint(1, 3)
            return [{"op": "commit", "tick": self.tick}]
        ball = {"op": "put", "body": MOVER, "shape": {"type": "sphere", "radius": 0.5}, "position": vector(rng, dim)}
        return [ball][: rng.randrange(2)] + [{"op": "move", "body": MOVER, "to": vector(rng, dim)}]

    def batch(self) -> list[dict[str, Any]]:
        return [op for _ in range(self.rng.randint(1, 8)) for op in self.op()]


def contents(client: Client, world: str) -> Any:
    """The named shapes and bodies, and what some rays hit. It must fit one reply."""
    dim, rng = client.call("info", world=world)["dim"], random.Random(0)
    ends = {end: column("d", vector(rng, 50 * dim)) for end in ("from", "to")}
    everything = {"limit": 1_000_000}
    return client.batch(
        world, {"op": "shapes", **everything}, {"op": "scan", **everything}, {"op": "ray", "count": 50, **ends}
    )


def state(client: Client, world: str) -> Any:
    return client.call("info", world=world), contents(client, world)


def balls(first: int, count: int, x: float = 0) -> dict[str, Any]:
    """Puts many bodies into a 2D world, each at (x, its id)."""
    ids = range(first, first + count)
    positions = column("d", [(x, body) for body in ids])
    shape = {"type": "circle", "radius": 0.25}
    return {"op": "put", "count": count, "body": column("I", ids), "position": positions, "shape": shape}
