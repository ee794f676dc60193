"""Levels, writes and rewound reads for the cluster's tests."""

import random
from typing import Any

import numpy
from contents import MOVER, Writer, rotation, vector
from harness import Client, column


def terrain(side: int) -> dict[str, Any]:
    """A mesh of 2 * side * side triangles, as a level has."""
    x, z = numpy.meshgrid(numpy.arange(side + 1), numpy.arange(side + 1))
    vertices = numpy.stack([x, numpy.sin(x * 0.3) * numpy.cos(z * 0.2), z], axis=-1)
    corner = (z * (side + 1) + x)[:-1, :-1, None]
    indices = corner + numpy.array([0, side + 1, 1, 1, side + 1, side + 2])
    return {"type": "mesh", "vertices": vertices.astype("<f4").tobytes(), "indices": indices.astype("<u4").tobytes()}


def past(client: Client, world: str, ticks: int) -> Any:
    """The bodies and some rays' hits, at and between the ticks."""
    dim, rng = client.call("info", world=world)["dim"], random.Random(0)
    ends = {end: column("d", vector(rng, 20 * dim)) for end in ("from", "to")}
    times = [tick / 2 for tick in range(2 * ticks + 1)]
    bodies = [{"op": "get", "body": [*range(1, 50), MOVER], "at": at} for at in times]
    return client.batch(world, *bodies, *({"op": "ray", "count": 20, **ends, "at": at} for at in times))


class RigWriter(Writer):
    """Also hangs bodies from others. Those from 40 up are children of those below, so there is never a cycle."""

    def op(self) -> list[dict[str, Any]]:
        rng, dim = self.rng, self.dim
        if rng.random() < 0.75:
            return super().op()
        parent, child = rng.randint(1, 6), rng.randint(40, 45)
        placed = {"position": vector(rng, dim, -3, 3), "rotation": rotation(rng, dim)}
        if rng.random() < 0.5:
            return [{"op": "set", "body": rng.choice([parent, child]), **placed, "teleport": rng.random() < 0.2}]
        return [
            {"op": "put", "body": parent, "shape": self.shape(), "position": vector(rng, dim)},
            {"op": "put", "body": child, "parent": parent, "shape": self.shape(), "label": f"{child}", **placed},
        ]
