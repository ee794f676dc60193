"""Worlds whose parts are shared, for tests of what stores each part once."""

import contextlib
import random
from typing import Any

from contents import Writer, convex_shape, some_of, vector
from harness import Client, Refused, column


def terrain(side: int, seed: int = 0) -> dict[str, Any]:
    """A mesh of 2 side² triangles, at 36 side² bytes."""
    rng, points = random.Random(seed), range(side + 1)
    vertices = [(x, rng.randrange(4), z) for z in points for x in points]
    corners = (z * (side + 1) + x for z in range(side) for x in range(side))
    indices = [(c, c + side + 1, c + 1, c + 1, c + side + 1, c + side + 2) for c in corners]
    return {"type": "mesh", "vertices": column("f", vertices), "indices": column("I", indices)}


def boxes(first: int, count: int, y: float = 0, shape: Any = None) -> dict[str, Any]:
    """Puts many bodies into a 3D world."""
    ids = range(first, first + count)
    return {
        "op": "put",
        "count": count,
        "body": column("I", ids),
        "position": column("f", [(body % 500, y, body // 500) for body in ids]),
        "shape": shape or {"type": "box", "half": [0.4, 0.4, 0.4]},
    }


def memory(client: Client) -> int:
    return client.call("status")["memory_bytes"]


def copy(client: Client, world: str, source: str, **settings: Any) -> None:
    client.call("create", world=world, **{"from": source}, **settings)


class SharingWriter(Writer):
    """Adds parents, materials, labels, far meshes and large shapes that recur. A server refuses some of its batches."""

    def large_shape(self) -> dict[str, Any]:
        rng, dim = random.Random(self.rng.randrange(12)), self.dim
        hull = {"type": "hull", "points": [vector(rng, dim, -2, 2) for _ in range(80)]}
        mesh = {"type": "mesh", "vertices": vector(rng, 90 * dim, -4, 4), "indices": rng.choices(range(90), k=60 * dim)}
        kinds = [hull, convex_shape(rng, dim), convex_shape(rng, dim), *self.defined[:1]]
        parts = [
            {"shape": rng.choice(kinds), **some_of(rng, position=vector(rng, dim), material=rng.randrange(3))}
            for _ in range(rng.choice((3, 70)))
        ]
        far = {**mesh, "vertices": [x + 5e6 for x in mesh["vertices"]]}
        field = {"type": "heightfield", "rows": 20, "columns": 20, "heights": vector(rng, 400), "cell": [1, 1]}
        fields = [{**field, "holes": [7, 3, 7], "materials": rng.choices(range(9), k=361)}][: dim - 2]
        materials = {**mesh, "materials": rng.choices(range(9), k=60)}
        return self.rng.choice([hull, mesh, far, materials, {"type": "compound", "parts": parts}, *fields])

    def shape(self) -> Any:
        return self.large_shape() if self.rng.random() < 0.15 else super().shape()

    def op(self) -> list[dict[str, Any]]:
        rng = self.rng
        if rng.random() < 0.7:
            return super().op()
        keys = some_of(rng, parent=rng.randrange(12), material=rng.randrange(65536), label=rng.choice(("", "tür")))
        return [{"op": "set", "body": rng.randint(1, 30), **keys}]

    def write(self, client: Client, world: str, batches: int) -> None:
        for _ in range(batches):
            self.defined = [named["name"] for named in client.batch(world, {"op": "shapes"})[0]["shapes"]]
            with contextlib.suppress(Refused):
                client.batch(world, *self.batch())
