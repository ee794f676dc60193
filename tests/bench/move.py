#!/usr/bin/python3
"""What a typical move costs, in sweeps: move.py [TICKS]. The program is $COLLIDED_PROGRAM, or build/collided.

1,024 characters walk through each scene with gravity, `step` and `snap`, meeting walls, ledges and each other. Every
tick sweeps each one's shape along its motion, and then moves it and stores the result. Both are one column op, timed
over the socket against a server with one thread. Fails if the median move costs more than 6 sweeps.
"""

import pathlib
import statistics
import sys
import time
from typing import Any, Callable

import msgpack
import numpy as np

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "support"))
from harness import Client, serve  # noqa: E402

Op = dict[str, Any]
MOVERS = 1024
MOST_SWEEPS = 6
WARM_UP = 60
SIZE = 512
CAPSULE = {"type": "capsule", "a": [0, -0.5, 0], "b": [0, 0.5, 0], "radius": 0.4}
random = np.random.default_rng(1)


def ids(first: int, count: int) -> bytes:
    return np.arange(first, first + count, dtype="<u4").tobytes()


def put_many(first: int, shape: Op, positions: np.ndarray) -> Op:
    body = ids(first, len(positions))
    return {"op": "put", "count": len(positions), "body": body, "shape": shape, "position": positions.tobytes()}


def scattered(height: float) -> np.ndarray:
    positions = random.uniform(50, SIZE - 50, (MOVERS, 3))
    positions[:, 1] = height
    return positions


def tiles() -> tuple[Op, Op, np.ndarray]:
    """64 storeys of tiles, with a block on one in 16."""
    floors = np.array([(x, 8 * storey - 0.5) for x in range(SIZE) for storey in range(64)])
    blocks = floors[random.random(len(floors)) < 1 / 16] + (0, 1)
    starts = np.column_stack([scattered(0)[:, 0], 8 * random.integers(0, 64, MOVERS) + 2])
    level = put_many(MOVERS + 1, {"type": "box", "half": [0.5, 0.5]}, np.vstack([floors, blocks]))
    return level, {"type": "box", "half": [0.4, 0.9]}, starts


def boxes() -> tuple[Op, Op, np.ndarray]:
    """A floor of cubes. Two in ten are a step higher, and one in ten is a wall."""
    grid = np.array([(x, 0.0, z) for x in range(0, SIZE, 4) for z in range(0, SIZE, 4)])
    grid[:, 1] = random.choice([-2, -1.75, 0], len(grid), p=[0.7, 0.2, 0.1])
    return put_many(MOVERS + 1, {"type": "box", "half": [2, 2, 2]}, grid), CAPSULE, scattered(3)


def mesh() -> tuple[Op, Op, np.ndarray]:
    """Hills of 130,050 triangles."""
    side = SIZE // 2
    x, z = np.divmod(np.arange(side * side), side)
    vertices = np.column_stack([2 * x, 2 * np.sin(0.3 * x) * np.cos(0.23 * z), 2 * z]).astype("<f4")
    corner = np.flatnonzero((x > 0) & (z > 0))
    indices = (corner[:, None] - (0, 1, side + 1, 0, side + 1, side)).astype("<u4")
    shape = {"type": "mesh", "vertices": vertices.tobytes(), "indices": indices.tobytes()}
    return {"op": "put", "body": MOVERS + 1, "shape": shape}, CAPSULE, scattered(3.1)


def timed(client: Client, world: str, op: Op) -> tuple[float, Any]:
    """Nanoseconds a row, and the result."""
    request = msgpack.packb([0, 0, "batch", [{"world": world, "ops": [op]}]])
    began = time.perf_counter_ns()
    client.send(request)
    result = client.finish(0)["results"][0]
    return (time.perf_counter_ns() - began) / MOVERS, result


def measure(client: Client, scene: Callable[[], tuple[Op, Op, np.ndarray]], ticks: int) -> float:
    level, shape, positions = scene()
    world, dim = scene.__name__, positions.shape[1]
    client.call("create", world=world, dim=dim)
    client.batch(world, level, put_many(1, shape, positions))
    headings = random.uniform(0, 2 * np.pi, MOVERS)
    sweep = {
        "op": "sweep",
        "count": MOVERS,
        "shape": shape,
        "ignore": ids(1, MOVERS),
        "fields": ["body", "t", "normal"],
    }
    move = {"op": "move", "count": MOVERS, "body": ids(1, MOVERS), "fields": ["body", "normal"]}
    move.update(up=[0, 1, 0][:dim], step=0.3, snap=0.3)
    samples = []
    for _ in range(WARM_UP + ticks):
        headings += random.normal(0, 0.1, MOVERS)
        by = np.column_stack([0.08 * np.cos(headings), np.full(MOVERS, -0.1), 0.08 * np.sin(headings)])[:, :dim]
        sweeping, _ = timed(client, world, {**sweep, "from": positions.tobytes(), "to": (positions + by).tobytes()})
        moving, result = timed(client, world, {**move, "by": by.tobytes()})
        positions = np.frombuffer(result["position"]).reshape(-1, dim)
        samples.append((sweeping, moving, moving / sweeping, np.frombuffer(result["grounded"], "u1").mean()))
    sweeping, moving, ratio, grounded = map(statistics.median, zip(*samples[WARM_UP:]))
    costs = f"sweep {sweeping:5.0f} ns  move {moving:5.0f} ns  {ratio:4.1f} sweeps"
    print(f"{dim}D {world:6} {costs}  {grounded:.0%} grounded")
    return float(ratio)


def main() -> int:
    ticks = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    with serve("--threads", "1") as server:
        client = server.connect()
        ratios = [measure(client, scene, ticks) for scene in (tiles, boxes, mesh)]
    return int(max(ratios) > MOST_SWEEPS)


if __name__ == "__main__":
    sys.exit(main())
