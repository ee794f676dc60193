"""Shapes and queries a little off the beaten path, each against its plain counterpart."""

import itertools

import numpy as np

from . import level, workloads
from .figure import Figures, Settings, insist, ratio
from .ops import CHARACTER, floats, mesh, put, put_boxes, put_mesh, wholes
from .rig import BATCH, Link, Queries, cast, insist_close, linked, pieces, race

RAYS, SWEEPS = 30_000, 10_000
MOST_FOR_SHAPES = 3


def _against_plain(
    settings: Settings, link: Link, what: str, paths: np.ndarray, sweep: bool, same_solids: bool = True
) -> Figures:
    """Compares the worlds `fancy` and `plain`."""
    keys = {"shape": CHARACTER[paths.shape[2]]} if sweep else {}
    fancy, plain = (cast(link, world, paths, **keys) for world in ("fancy", "plain"))
    if same_solids:
        insist_close(fancy.fractions(), plain.fractions(), paths, share=0.99)
    else:
        insist(abs(np.mean(fancy.fractions() >= 0) - np.mean(plain.fractions() >= 0)) < 0.2, "the scenes are unlike")
    race(settings, fancy, plain)
    yield ratio(f"{'Sweeps' if sweep else 'Rays'}: {what}", fancy.cost, plain.cost, at_most=MOST_FOR_SHAPES)


def _against_boxes(settings: Settings, link: Link, what: str, dim: int, same_solids: bool) -> Figures:
    for sweep, count in (False, RAYS), (True, SWEEPS):
        paths = workloads.boxes(settings, dim, count, sweep).paths
        yield from _against_plain(settings, link, what, paths, sweep, same_solids)


def turned(settings: Settings) -> Figures:
    """Boxes turned at random, against the same boxes unturned."""
    for dim in 2, 3:
        boxes = workloads.boxes(settings, dim, 1).scene
        rotations = settings.random().normal(size=(len(boxes), 4)) if dim == 3 else np.arange(len(boxes))
        with linked() as link:
            link.load("plain", dim, put_boxes(boxes))
            link.load("fancy", dim, put_boxes(boxes, rotation=floats(rotations)))
            yield from _against_boxes(settings, link, f"turned / unturned boxes, {dim}D", dim, False)


def hulls(settings: Settings) -> Figures:
    """Every box as a hull of its own corners, against the boxes."""
    for dim in 2, 3:
        boxes = workloads.boxes(settings, dim, 1).scene.astype(float)
        corners = np.array(list(itertools.product((-0.5, 0.5), repeat=dim)))
        with linked() as link:
            link.load("plain", dim, put_boxes(boxes))
            link.load("fancy", dim)
            for indices in pieces(np.arange(len(boxes)), 25_000):
                low, high = boxes[indices, 0], boxes[indices, 1]
                rows = zip(indices.tolist(), ((low + high) / 2).tolist(), (corners * (high - low)[:, None]).tolist())
                ops = (
                    {"op": "put", "body": index + 1, "position": centre, "shape": {"type": "hull", "points": points}}
                    for index, centre, points in rows
                )
                link.batch("fancy", *ops)
            yield from _against_boxes(settings, link, f"hulls / boxes, {dim}D", dim, True)


class _Instances:
    """Copies of a mesh, each scaled and turned about +y."""

    def __init__(self, triangles: np.ndarray, places: np.ndarray, scales: np.ndarray, angles: np.ndarray) -> None:
        self.triangles, self.places, self.scales, self.angles = triangles, places.astype(float), scales, angles

    def placed(self, copy: int, points: np.ndarray) -> np.ndarray:
        return level.turned(points * self.scales[copy], self.angles[copy]) + self.places[copy]

    def load(self, link: Link) -> None:
        """As instances in the world `fancy`, and as one mesh in `plain`."""
        rotations = np.outer(np.sin(self.angles / 2), [0, 1, 0, 0]) + np.outer(np.cos(self.angles / 2), [0, 0, 0, 1])
        bodies = put("piece", self.places, scale=self.scales.tobytes(), rotation=rotations.tobytes())
        link.load("fancy", 3, {"op": "define", "name": "piece", "shape": mesh(self.triangles)}, bodies)
        link.load("plain", 3, put_mesh(np.vstack([self.placed(i, self.triangles) for i in range(len(self.places))])))


def instances(settings: Settings) -> Figures:
    """Scaled and turned copies of one mesh, a few large or many small, against the same triangles as one mesh."""
    random = settings.random()
    tile, places = workloads.tiling(settings)
    wings = _Instances(tile, 2 * places, random.uniform(1, 1.3, len(places)), random.uniform(0, 0.3, len(places)))
    barrel = level.lathe(10, [0.7, 1, 1, 0.7], [-1, -0.4, 0.4, 1])
    spread = Settings(settings.seed, settings.scaled(workloads.TRIANGLES) // len(barrel) + 1, smoke=settings.smoke)
    centres = workloads.boxes(spread, 3, 1).scene.mean(1)
    props = _Instances(barrel, centres, random.uniform(0.5, 2, len(centres)), random.uniform(0, 7, len(centres)))
    with linked() as link:
        wings.load(link)
        for sweep, count in (False, RAYS), (True, SWEEPS):
            starts = np.array_split(workloads.above_floor(random, tile, settings.repeats(count), sweep), len(places))
            placed = random.permutation(np.vstack([wings.placed(i, piece) for i, piece in enumerate(starts)]))
            paths = workloads.paths_indoors(random, placed, sweep)
            yield from _against_plain(settings, link, f"{len(places)} instances of the level / one mesh", paths, sweep)
        props.load(link)
        for sweep, count in (False, RAYS), (True, SWEEPS):
            paths = workloads.boxes(spread, 3, count, sweep).paths
            yield from _against_plain(settings, link, f"{len(centres):,} instances of a prop / one mesh", paths, sweep)


def long_rays(settings: Settings) -> Figures:
    """Rays as long as the map in dense scenes, against the same rays ended just past their first hit."""
    scenes = {
        "2D boxes": workloads.boxes(settings, 2, RAYS, crowding=4),
        "3D boxes": workloads.boxes(settings, 3, RAYS, crowding=4),
        "the level": workloads.mesh(settings, RAYS),
    }
    for name, (scene, paths) in scenes.items():
        starts, headings = paths[:, 0], paths[:, 1] - paths[:, 0]
        headings *= np.ptp(scene[..., 0]) / np.linalg.norm(headings, axis=1)[:, None]
        paths = np.stack([starts, starts + headings], 1)
        with linked() as link:
            link.load("dense", paths.shape[2], put_boxes(scene) if scene.shape[1] == 2 else put_mesh(scene))
            t = cast(link, "dense", paths).fractions()
            ended = np.stack([starts, starts + headings * (1.01 * t[:, None])], 1)[t > 0]
            long, short = cast(link, "dense", paths[t > 0]), cast(link, "dense", ended)
            insist_close(short.fractions(), np.full(len(ended), 1 / 1.01), ended, slack=0.05, share=0.98)
            race(settings, long, short)
        yield ratio(f"Map-long rays / ended at the hit, {name}", long.cost, short.cost, at_most=2)


def overlap(settings: Settings) -> Figures:
    """Which body is in a 20 m box in the level: asked by `overlap`, against a sweep in `any` mode that stands still."""
    triangles, paths = workloads.mesh(settings, SWEEPS)
    places, keys = paths[:, 0], {"shape": {"type": "box", "half": [10, 10, 10]}, "fields": ["body"]}
    with linked() as link:
        link.load("level", 3, put_mesh(triangles))
        asked = (
            [{"op": "overlap", "count": len(piece), "position": floats(piece), "limit": 1, **keys}]
            for piece in pieces(places, BATCH)
        )
        overlaps, sweeps = Queries(link, "level", asked), cast(link, "level", paths[:, [0, 0]], mode="any", **keys)
        insist(np.array_equal(*(side.column("body", "<u8") for side in (overlaps, sweeps))), "they find other bodies")
        race(settings, overlaps, sweeps)
    yield ratio(
        "Overlaps of a 20 m box, for the body alone / sweeps in `any` mode", overlaps.cost, sweeps.cost, at_most=3
    )


def mask(settings: Settings) -> Figures:
    """Rays in `all` mode with a mask that matches 1% of the bodies, against no mask."""
    boxes, paths = workloads.boxes(settings, 3, RAYS)
    rare = np.arange(1, len(boxes) + 1) % 100 == 0
    with linked() as link:
        link.load("layered", 3, put_boxes(boxes, layers=wholes(1 + rare)))
        masked, unmasked = cast(link, "layered", paths, mode="all", mask=2), cast(link, "layered", paths, mode="all")
        bodies = unmasked.column("body", "<u8")
        insist(np.array_equal(masked.column("body", "<u8"), bodies[bodies % 100 == 0]), "the mask picks other bodies")
        race(settings, masked, unmasked)
    yield ratio("Rays in `all` mode: a mask for 1% / none", masked.cost, unmasked.cost, at_most=1)
