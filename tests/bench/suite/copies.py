"""What a level costs to hold: copies of a world, and heightfields."""

import numpy as np

from . import level, workloads
from .figure import Figure, Figures, Settings, duration, insist, ratio
from .ops import CAPSULE, floats, put_boxes, put_mesh, rays
from .rig import batch, cast, insist_close, linked, race, request

MATCHES, RAYS = 1000, 50_000


def copies(settings: Settings) -> Figures:
    """Matches created `from` a map of boxes and the level, each of which then removes a wall."""
    boxes, paths = workloads.boxes(settings, 3, MATCHES)
    triangles = workloads.mesh(settings, 1).scene - np.float32([0, 1000, 0])
    names = [f"match-{i}" for i in range(len(paths))]
    contents = put_boxes(boxes), put_mesh(triangles, len(boxes) + 1)
    with linked() as link:
        link.load("map", 3, *contents)
        original = cast(link, "map", paths)
        walls = original.column("body", "<u8").tolist()
        script, passes = [request("create", world=name, **{"from": "map"}) for name in names], []
        for _ in range(settings.rounds):
            for name in names if passes else ():
                link.call("drop", world=name)
            link.load("map", 3, *contents)
            before = link.counted_memory()
            passes.append([link.exchange(message)[0] for message in script])
        copied = (link.counted_memory() - before) / len(names) / 1024
        for name, wall, path in zip(names, walls, paths):
            hit = link.exchange(batch(name, {"op": "remove", "body": wall or 1}, rays(path[None])))[1]["results"][1]
            insist(not wall or np.frombuffer(hit["body"], "<u8")[0] != wall, "a removed wall was hit")
        changed = (link.counted_memory() - before) / len(names) / 1024
        insist(any(walls) and cast(link, "map", paths).results == original.results, "the map has changed")
    times = np.min(passes, 0)
    what, detail = (
        f"`create` from {len(boxes):,} bodies, slowest of {len(names):,}",
        f"median {duration(np.median(times))}",
    )
    yield Figure(what, times.max() / 1e6, "ms", detail, at_most=1)
    yield Figure("Memory a match, after it removes a wall", changed, "KiB", f"{copied:.1f} KiB before", at_most=64)


def heightfield(settings: Settings) -> Figures:
    """A heightfield's memory, and its queries against the same triangles as a mesh."""
    random, side, count = settings.random(), int(settings.scaled(513**2) ** 0.5) + 1, settings.repeats(RAYS)
    heights = level.hills(random, side)
    shape = {"type": "heightfield", "rows": side, "columns": side, "heights": floats(heights), "cell": [1, 1]}
    z, x = random.integers(side, size=(2, count))
    eyes = np.stack([x, heights[z, x] + 1.7, z], 1) + random.uniform(-0.2, 0.2, (count, 3))
    with linked() as link:
        # The first also grows the server's working memory. It differs, since equal shapes are held once.
        link.load("first", 3, {"op": "put", "body": 1, "shape": {**shape, "heights": floats(heights + 1)}})
        before = link.counted_memory()
        link.load("field", 3, {"op": "put", "body": 1, "shape": shape})
        size = (link.counted_memory() - before) / side**2
        yield Figure("Memory a sample", size, "B", f"{side} by {side} samples", at_most=8)
        link.load("mesh", 3, put_mesh(level.terrain(heights, 1)))
        for what, paths, keys in (
            ("Rays", workloads.paths_from(random, eyes, (5, 100), (-20, 10)), {}),
            ("Sweeps", workloads.paths_indoors(random, eyes[: count // 5], True), {"shape": CAPSULE}),
        ):
            field, mesh = cast(link, "field", paths, **keys), cast(link, "mesh", paths, **keys)
            insist_close(field.fractions(), mesh.fractions(), paths)
            race(settings, field, mesh)
            yield ratio(f"{what}: heightfield / the same as a mesh", field.cost, mesh.cost, at_most=1.3)
