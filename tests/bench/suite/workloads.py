"""Seeded scenes, and paths through them in random order, as float32. Every path starts clear of the scene."""

from typing import NamedTuple

import numpy as np

from . import level
from .figure import Settings
from .ops import HALF_HEIGHT, RADIUS

CLEARANCE = 0.05
TRIANGLES = 253_000
Span = tuple[float, float]


class Workload(NamedTuple):
    scene: np.ndarray
    paths: np.ndarray


def _workload(scene: np.ndarray, paths: np.ndarray) -> Workload:
    return Workload(scene.astype("<f4"), paths.astype("<f4"))


def _ranges(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(i, j) for every j < counts[i]."""
    i = np.repeat(np.arange(len(counts)), counts)
    return i, np.arange(len(i)) - np.repeat(np.cumsum(counts) - counts, counts)


def _contained(points: np.ndarray, low: np.ndarray, high: np.ndarray, cell: float) -> tuple[np.ndarray, np.ndarray]:
    """The indices of each point and a box that it is in, found by a grid on the first and last axes."""

    def cells(positions: np.ndarray) -> np.ndarray:
        return np.floor(positions[:, [0, -1]] / cell).astype(np.int64)

    def key(places: np.ndarray) -> np.ndarray:
        return (places[:, 0] << 32) + places[:, 1]

    first = cells(low)
    span = cells(high) - first + 1
    box, j = _ranges(span.prod(1))
    keys = key(first[box] + np.stack(np.divmod(j, span[box, 1]), 1))
    order = np.argsort(keys, kind="stable")
    keys, box, wanted = keys[order], box[order], key(cells(points))
    start = np.searchsorted(keys, wanted, "left")
    point, j = _ranges(np.searchsorted(keys, wanted, "right") - start)
    box = box[start[point] + j]
    inside = ((points[point] >= low[box]) & (points[point] <= high[box])).all(1)
    return point[inside], box[inside]


def _free_points(
    random: np.random.Generator, count: int, reach: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    points = random.uniform(-reach, reach, (2 * count + 64, len(reach)))
    return np.delete(points, _contained(points, low, high, 8.0)[0], 0)[:count]


def paths_from(random: np.random.Generator, starts: np.ndarray, length: Span, degrees: Span) -> np.ndarray:
    """In any direction, but in 3D pitched by `degrees`."""
    count, dim = starts.shape
    yaw, pitch = random.uniform(0, 2 * np.pi, count), np.radians(random.uniform(*degrees, count))
    axes = [np.cos(yaw), np.sin(yaw)]
    if dim == 3:
        axes = [axes[0] * np.cos(pitch), np.sin(pitch), axes[1] * np.cos(pitch)]
    return np.stack([starts, starts + np.stack(axes, 1) * random.uniform(*length, (count, 1))], 1)


def boxes(settings: Settings, dim: int, count: int, sweep: bool = False, crowding: float = 1) -> Workload:
    """Boxes of 0.5 to 4 m a side: one in 100 m² in 2D, and in 3D one in 16 m² of a slab 20 m high."""
    random = settings.random()
    half = np.sqrt(settings.size * (100 if dim == 2 else 16) / crowding) / 2
    reach = np.array([half, half] if dim == 2 else [half, 10, half])
    centre, extent = random.uniform(-reach, reach, (settings.size, dim)), random.uniform(0.25, 2, (settings.size, dim))
    low, high = centre - extent, centre + extent
    pad = CLEARANCE + sweep * (RADIUS + np.array([0, HALF_HEIGHT, 0] if dim == 3 else [0, 0]))
    starts = _free_points(random, settings.repeats(count), reach, low - pad, high + pad)
    return _workload(np.stack([low, high], 1), paths_from(random, starts, (1, 50) if sweep else (5, 100), (-10, 10)))


def _distance(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """From each point to its triangle."""

    def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", a, b)

    normal = level.normals(triangles)
    over_face, to_edge = np.full(len(points), True), np.full(len(points), np.inf)
    for i in range(3):
        edge, offset = triangles[:, (i + 1) % 3] - triangles[:, i], points - triangles[:, i]
        over_face &= dot(np.cross(edge, offset), normal) >= 0
        aside = offset - edge * np.clip(dot(offset, edge) / dot(edge, edge), 0, 1)[:, None]
        to_edge = np.minimum(to_edge, dot(aside, aside))
    return np.sqrt(np.where(over_face, dot(points - triangles[:, 0], normal) ** 2 / dot(normal, normal), to_edge))


def above_floor(random: np.random.Generator, triangles: np.ndarray, count: int, sweep: bool = False) -> np.ndarray:
    """Free places, spread evenly over slopes under 45°: of an eye, or of a character whose feet are 0.15 m up."""
    normal = level.normals(triangles)
    area = np.linalg.norm(normal, axis=1)
    weight = area * (normal[:, 1] > area * np.sqrt(0.5))
    reach, places = RADIUS * sweep + CLEARANCE, np.zeros((0, 3))
    low, high = triangles.min(1) - reach, triangles.max(1) + reach
    cell = max(1.0, np.sqrt(weight.sum()) / 500)
    while len(places) < count:
        if not weight.any():
            raise ValueError("the level has no floor; +y must be up")
        tries = (count - len(places)) * 5 // 4 + 100
        floor = triangles[random.choice(len(triangles), tries, p=weight / weight.sum())]
        points = (floor * random.dirichlet([1, 1, 1], tries)[:, :, None]).sum(1)
        points[:, 1] += RADIUS + HALF_HEIGHT + 0.15 if sweep else 1.7
        for rise in np.linspace(-HALF_HEIGHT, HALF_HEIGHT, 5) if sweep else [0]:
            probes = points + [0, rise, 0]
            point, near = _contained(probes, low, high, cell)
            points = np.delete(points, point[_distance(probes[point], triangles[near]) < reach], 0)
        if not len(points):
            raise ValueError("the level has no floor with room above it")
        places = np.vstack([places, points])[:count]
    return places


def tiling(settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """The level's triangles, and the places of as many copies side by side as make up the wanted number."""
    tile = level.read_obj(settings.level) if settings.level else level.castle(settings.random())
    copies = max(1, round(settings.scaled(TRIANGLES) / len(tile)))
    side = int(np.ceil(np.sqrt(copies)))
    x, z = np.divmod(np.arange(copies), side)
    return tile, np.stack([x - side // 2, 0 * x, z - side // 2], 1) * (np.ptp(tile.reshape(-1, 3), axis=0) + 1)


def paths_indoors(random: np.random.Generator, starts: np.ndarray, sweep: bool) -> np.ndarray:
    return paths_from(random, starts, (0.2, 5), (-20, 5)) if sweep else paths_from(random, starts, (1, 30), (-30, 30))


def mesh(settings: Settings, count: int, sweep: bool = False) -> Workload:
    random, count = settings.random(), settings.repeats(count)
    tile, places = tiling(settings)
    starts = above_floor(random, tile, count, sweep) + random.choice(places, count)
    return _workload((tile + places[:, None, None]).reshape(-1, 3, 3), paths_indoors(random, starts, sweep))


def crowd(settings: Settings, ticks: int, shots: int) -> Workload:
    """Characters, one in 25 m², that wander 0.1 m a tick: where they start and are at each tick, and its shots."""
    random, count = settings.random(), settings.scaled(10_000)
    half = np.sqrt(count * 25) / 2
    reach, pad = np.array([half, 0.5, half]), RADIUS + CLEARANCE + np.array([0, HALF_HEIGHT, 0])
    frames, paths = [random.uniform(-reach, reach, (count, 3))], []
    heading = random.uniform(0, 2 * np.pi, count)
    for _ in range(ticks):
        heading += random.normal(0, 0.05, count)
        frames.append(frames[-1] + 0.1 * np.stack([np.cos(heading), np.zeros(count), np.sin(heading)], 1))
        heading += np.pi * (np.abs(frames[-1]) > half).any(1)
        starts = _free_points(random, shots, reach, frames[-1] - pad, frames[-1] + pad)
        paths.append(paths_from(random, starts, (5, 100), (-1, 1)))
    return _workload(np.stack(frames), np.vstack(paths))
