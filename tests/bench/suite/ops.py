"""Ops from arrays. A path is a start and an end, a box a low and a high corner, a triangle three corners."""

from typing import Any

import numpy as np

Op = dict[str, Any]
RADIUS, HALF_HEIGHT = 0.4, 0.5  # A character, 1.8 m tall.
CAPSULE = {"type": "capsule", "a": [0, -HALF_HEIGHT, 0], "b": [0, HALF_HEIGHT, 0], "radius": RADIUS}
CHARACTER = {2: {"type": "circle", "radius": RADIUS}, 3: CAPSULE}
FIELDS = ["body", "t", "normal"]


def floats(values: np.ndarray) -> bytes:
    return values.astype("<f4").tobytes()


def wholes(values: np.ndarray) -> bytes:
    return values.astype("<u4").tobytes()


def ids(count: int, first: int = 1) -> bytes:
    return wholes(np.arange(first, first + count))


def rays(paths: np.ndarray, **keys: Any) -> Op:
    """One op in column form: rays, or sweeps if there is a `shape`."""
    columns = {"count": len(paths), "from": floats(paths[:, 0]), "to": floats(paths[:, 1])}
    return {"op": "sweep" if "shape" in keys else "ray", **columns, "fields": FIELDS, **keys}


def plain_rays(paths: np.ndarray, **keys: Any) -> list[Op]:
    """The same, with an op for each."""
    kind = "sweep" if "shape" in keys else "ray"
    return [{"op": kind, "from": start, "to": end, "fields": FIELDS, **keys} for start, end in paths.tolist()]


def put(shape: Any, positions: np.ndarray, **keys: Any) -> Op:
    count = len(positions)
    return {"op": "put", "count": count, "body": ids(count), "shape": shape, "position": positions.tobytes(), **keys}


def put_boxes(boxes: np.ndarray, **keys: Any) -> Op:
    low, high = boxes[:, 0].astype("<f8"), boxes[:, 1].astype("<f8")
    return put({"type": "box", "half": ((high - low) / 2).tobytes()}, (low + high) / 2, **keys)


def mesh(triangles: np.ndarray) -> Op:
    return {"type": "mesh", "vertices": floats(triangles), "indices": ids(3 * len(triangles), 0)}


def put_mesh(triangles: np.ndarray, body: int = 1) -> Op:
    return {"op": "put", "body": body, "shape": mesh(triangles)}
