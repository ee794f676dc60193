"""Triangles, in metres with +y up: a generated castle, an OBJ file, and hills."""

import pathlib

import numpy as np

ROOM, WALL_HEIGHT, ROOMS_A_SIDE = 12.0, 4.0, 5
CASTLE_TRIANGLES = 10_120


def sheet(points: np.ndarray) -> np.ndarray:
    """The triangles of a grid of points, split as a heightfield's cells are."""
    a, b, c, d = points[:-1, :-1], points[1:, :-1], points[1:, 1:], points[:-1, 1:]
    return np.stack([a, b, c, a, c, d], 2).reshape(-1, 3, 3)


def terrain(heights: np.ndarray, cell: float) -> np.ndarray:
    z, x = np.indices(heights.shape) * cell
    return sheet(np.stack([x, heights, z], 2))


def hills(random: np.random.Generator, side: int) -> np.ndarray:
    """Heights for cells of 1 m."""
    z, x = np.indices((side, side))
    heights = np.zeros((side, side))
    for length in 200, 90, 37, 13, 5:
        along, across = random.uniform(0, 2 * np.pi, 2)
        heights += length / 25 * np.sin(2 * np.pi * x / length + along) * np.sin(2 * np.pi * z / length + across)
    return heights.astype("<f4")


def lathe(sides: int, radii: list[float], heights: list[float]) -> np.ndarray:
    """A solid of revolution, closed at both ends."""
    angles = (np.arange(sides + 1) % sides + 0.5) * 2 * np.pi / sides
    radius, height = np.array([0, *radii, 0])[:, None], np.array([heights[0], *heights, heights[-1]])[:, None]
    points = np.broadcast_arrays(radius * np.cos(angles), height, radius * np.sin(angles))
    return with_area(sheet(np.stack(points, 2)))


def block(width: float, height: float, depth: float) -> np.ndarray:
    return lathe(4, [0.5**0.5] * 2, [0, 1]) * [width, height, depth]


def turned(points: np.ndarray, angle: float) -> np.ndarray:
    """About +y."""
    cos, sin = np.cos(angle), np.sin(angle)
    return points @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])


def normals(triangles: np.ndarray) -> np.ndarray:
    """Each as long as twice its triangle's area."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def with_area(triangles: np.ndarray) -> np.ndarray:
    return triangles[np.linalg.norm(normals(triangles), axis=1) > 1e-6]


def castle(random: np.random.Generator) -> np.ndarray:
    """Rooms with uneven floors and doors, and in them pillars, barrels, crates and stairs."""
    side = ROOMS_A_SIDE * ROOM
    parts = [terrain(random.uniform(-0.05, 0.05, (int(side / 2) + 1,) * 2), 2)]
    for line in np.arange(ROOMS_A_SIDE + 1) * ROOM:
        for start in np.arange(ROOMS_A_SIDE) * ROOM:
            for wall in _wall(random, start), turned(_wall(random, start), -np.pi / 2):
                parts.append(wall + ([0, 0, line] if np.ptp(wall[..., 0]) > 1 else [line, 0, 0]))
    furniture = [
        lathe(12, [0.6, 0.4, 0.4, 0.6], [0, 0.4, WALL_HEIGHT - 0.4, WALL_HEIGHT]),
        lathe(10, [0.35, 0.45, 0.35], [0, 0.55, 1.1]),
        block(1.2, 1.2, 1.2),
        block(2.5, 2.2, 0.6),
        np.vstack([block(0.4, 0.25 * (step + 1), 2) + [0.4 * step - 1.4, 0, 0] for step in range(8)]),
    ]
    while sum(map(len, parts)) < CASTLE_TRIANGLES:
        piece = turned(furniture[random.integers(len(furniture))], random.uniform(0, 2 * np.pi))
        parts.append(piece + random.uniform([2, 0, 2], [side - 2, 0, side - 2]))
    return np.vstack(parts)


def _wall(random: np.random.Generator, start: float) -> np.ndarray:
    """One side of a room, along x, with a door."""
    door = random.uniform(2, ROOM - 4)
    spans = (0, door, 0), (door, door + 2, 2.5), (door + 2, ROOM, 0)
    return np.vstack([block(b - a, WALL_HEIGHT - foot, 0.5) + [start + (a + b) / 2, foot, 0] for a, b, foot in spans])


def read_obj(path: pathlib.Path) -> np.ndarray:
    vertices: list[list[float]] = []
    faces = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        kind, *words = line.partition("#")[0].split() or [""]
        try:
            if kind == "v":
                x, y, z = map(float, words[:3])
                vertices.append([x, y, z])
            elif kind == "f":
                indices = [int(word.split("/")[0]) for word in words]
                corners = [vertices[index - 1 if index > 0 else index or len(vertices)] for index in indices]
                faces += [[corners[0], a, b] for a, b in zip(corners[1:], corners[2:])]
        except (ValueError, IndexError):
            raise ValueError(f"{path}:{number}: not a vertex, or not a face of known vertices") from None
    triangles = with_area(np.array(faces, float).reshape(-1, 3, 3))
    if not len(triangles):
        raise ValueError(f"{path}: no triangles; it must be an OBJ file")
    return triangles
