"""collided as a server and as a library, against engines that run in their caller's process."""

import dataclasses
from typing import Any, Callable, NamedTuple, Optional

import numpy as np

from . import characters, workloads
from .figure import Benchmark, Figure, Figures, Settings, duration
from .ops import CAPSULE, CHARACTER, Op, floats, ids, put, put_boxes, put_mesh, rays
from .rig import BATCH, fractions_of, pieces
from .sides import Peer, Scene, contend
from .workloads import Workload

RAYS, SWEEPS, TICKS = 100_000, 20_000, 300
# Of the full size: a tenth of the boxes, and four copies of the level.
FEW_BOXES, SMALL_LEVEL = 0.1, 0.16


def casts(workload: Workload, body: Op, **keys: Any) -> Scene:
    def play(run: characters.Run) -> np.ndarray:
        return fractions_of([run(rays(some, **keys))[0] for some in pieces(workload.paths)])

    return Scene(len(workload.scene), workload.paths.shape[2], [body], play, workload.paths, {"scene": workload.scene})


def _among_boxes(dim: int, sweep: bool = False) -> Callable[[Settings], Scene]:
    def scene(settings: Settings) -> Scene:
        workload = workloads.boxes(settings, dim, SWEEPS if sweep else RAYS, sweep)
        return casts(workload, put_boxes(workload.scene), **({"shape": CHARACTER[dim]} if sweep else {}))

    return scene


def _on_level(sweep: bool = False) -> Callable[[Settings], Scene]:
    def scene(settings: Settings) -> Scene:
        workload = workloads.mesh(settings, SWEEPS if sweep else RAYS, sweep)
        return casts(workload, put_mesh(workload.scene), **({"shape": CAPSULE} if sweep else {}))

    return scene


def _moving_crowd(settings: Settings) -> Scene:
    frames, paths = workloads.crowd(settings, settings.repeats(TICKS), BATCH)
    count = frames.shape[1]

    def play(run: characters.Run) -> np.ndarray:
        moves = ({"op": "set", "count": count, "body": ids(count), "position": floats(frame)} for frame in frames[1:])
        return fractions_of([run(move, rays(some))[1] for move, some in zip(moves, pieces(paths))])

    return Scene(count, 3, [put(CAPSULE, frames[0])], play, paths, {"scene": frames}, writes=True)


class Contest(NamedTuple):
    what: str  # With room for the scene's size.
    scene: Callable[[Settings], Scene]
    peer: Peer
    target: Optional[float]  # How many times as fast the server is to be.
    scale: float = 1


def embree_on_boxes(dim: int) -> Peer:
    return Peer("Embree", f"ray{dim}d", ((), ("packets",), ("quads",), ("quads", "packets")))


def _jolt_sweeps(workload: str) -> Peer:
    """It stops within a margin, so its answers are held more loosely."""
    return Peer("Jolt", workload, ((), ("shrunken",)), share=0.995, slack=0.05)


EMBREE_ON_LEVEL = Peer("Embree", "raymesh", ((), ("packets",)))
RAYS_ON_LEVEL, RAYS_2D = "1,000 rays on a level of {:,} triangles", "1,000 rays among {:,} boxes in 2D"
RAYS_3D = "1,000 rays among {:,} boxes in 3D"
# Each side's characters go their own way from the same starts, so fewer of their answers agree.
CONTESTS = {
    "walk": Contest(
        "1,000 characters take a step on a level of {:,} triangles",
        characters.walk,
        Peer("Jolt", "walk", share=0.7, slack=0.01),
        3,
        SMALL_LEVEL,
    ),
    "shooter": Contest(
        "A 64-player shooter's whole tick, sent 60 times a second",
        characters.shooter,
        Peer("Jolt", "shooter", share=0.7, slack=0.5),
        None,
        SMALL_LEVEL,
    ),
    "shots": Contest(
        "1,000 rewound, filtered shots at 64 players on {:,} triangles",
        characters.shots,
        Peer("Embree", "shots"),
        1.2,
        SMALL_LEVEL,
    ),
    "smallmesh": Contest(RAYS_ON_LEVEL, _on_level(), EMBREE_ON_LEVEL, 1.2, SMALL_LEVEL),
    "small2d": Contest(RAYS_2D, _among_boxes(2), embree_on_boxes(2), 1.5, FEW_BOXES),
    "small3d": Contest(RAYS_3D, _among_boxes(3), embree_on_boxes(3), 1.3, FEW_BOXES),
    "raymesh": Contest(RAYS_ON_LEVEL, _on_level(), EMBREE_ON_LEVEL, 1.6),
    "ray2d": Contest(RAYS_2D, _among_boxes(2), embree_on_boxes(2), 3),
    "ray3d": Contest(RAYS_3D, _among_boxes(3), embree_on_boxes(3), 2.2),
    "tick3d": Contest("Moving {:,} capsules, then 1,000 rays", _moving_crowd, Peer("Embree", "tick3d"), 1.5),
    "sweepmesh": Contest("1,000 capsule sweeps on {:,} triangles", _on_level(True), _jolt_sweeps("sweepmesh"), 5),
    "sweep3d": Contest("1,000 capsule sweeps among {:,} boxes", _among_boxes(3, True), _jolt_sweeps("sweep3d"), 7),
    "sweep2d": Contest(
        "1,000 circle sweeps among {:,} boxes in 2D",
        _among_boxes(2, True),
        Peer("Box2D", "sweep2d", share=0.995, slack=0.05),
        None,
    ),
}
# Box2D 2.4 is years behind today's 2D engines, so a ratio to it would flatter.
IN_TABLE = [name for name in CONTESTS if name != "sweep2d"]
IN_README = ["walk", "shooter", "shots", "smallmesh", "small2d", "small3d", "ray3d", "sweepmesh"]


def are_built() -> bool:
    return all(contest.peer.program.exists() for contest in CONTESTS.values())


def against(name: str) -> Benchmark:
    contest = CONTESTS[name]

    def benchmark(settings: Settings) -> Figures:
        scene = contest.scene(dataclasses.replace(settings, size=int(settings.size * contest.scale)))
        times = contend(settings, scene, contest.peer)
        detail = ", ".join(f"{side} {duration(time)}" for side, time in times.items())
        speed = times[contest.peer.name] / times["server"]
        yield Figure(contest.what.format(scene.size), speed, "x", detail, at_least=contest.target, times=times)

    benchmark.__doc__ = f"Against {contest.peer.name}: {contest.what.replace('{:,}', 'N')}."
    return benchmark
