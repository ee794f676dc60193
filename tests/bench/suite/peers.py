"""The server's whole round trip, against engines that run in their caller's process."""

import dataclasses
import pathlib
import subprocess
import tempfile
from typing import NamedTuple, Optional

import numpy as np

from . import workloads
from .figure import Benchmark, Figure, Figures, Settings, ratio
from .ops import CAPSULE, CHARACTER, floats, ids, put, put_boxes, put_mesh, rays
from .rig import BATCH, BUILD, batch, cast, insist_close, linked, pieces
from .workloads import Workload

RAYS, SWEEPS, TICKS = 200_000, 20_000, 300


class Contest(NamedTuple):
    what: str
    peer: str
    target: float
    options: tuple[tuple[str, ...], ...] = ((),)  # The peer is timed with each, and its fastest counts.


FOR_BOXES = (), ("packets",), ("quads",), ("quads", "packets")
CONTESTS = {
    "ray2d": Contest("rays, {:,} boxes in 2D", "Embree", 1.5, FOR_BOXES),
    "ray3d": Contest("rays, {:,} boxes in 3D", "Embree", 1.5, FOR_BOXES),
    "raymesh": Contest("rays, {:,} triangles", "Embree", 1.2, ((), ("packets",))),
    "sweep2d": Contest("circle sweeps, {:,} boxes", "Box2D", 20),
    "sweep3d": Contest("capsule sweeps, {:,} boxes", "Bullet", 20),
    "sweepmesh": Contest("capsule sweeps, {:,} triangles", "Bullet", 25),
    "tick3d": Contest("moving {:,} capsules and 1,000 rays", "Embree", 1.0),
}


def are_built() -> bool:
    return all((BUILD / f"bench_{contest.peer.lower()}").exists() for contest in CONTESTS.values())


class Peer:
    """One of the programs in peers/, on one workload."""

    def __init__(self, peer: str, name: str, workload: Workload) -> None:
        self.peer, self.name, self.workload = peer, name, workload
        self.best: dict[tuple[str, ...], np.ndarray] = {}  # By options, the fastest time of each batch.

    def run(self, fractions: np.ndarray, *choices: tuple[str, ...]) -> None:
        """Times it with each choice of options, or later with the fastest only. Its answers must be `fractions`."""
        scene, paths = self.workload
        motions = np.stack([paths[:, 0], paths[:, 1] - paths[:, 0]], 1)
        with tempfile.TemporaryDirectory() as scratch:
            folder = pathlib.Path(scratch)
            scene.tofile(folder / "scene")
            np.pad(motions, [(0, 0), (0, 0), (0, 3 - paths.shape[2])]).tofile(folder / "paths")
            for options in sorted(self.best, key=lambda key: self.best[key].sum())[:1] or choices or [()]:
                subprocess.run([BUILD / f"bench_{self.peer.lower()}", self.name, folder, *options], check=True)
                self.best[options] = np.minimum(self.best.get(options, np.inf), np.fromfile(folder / "times", "<f4"))
                # Box2D and Bullet stop within a margin, so their answers are held more loosely.
                slack, share = (0.005, 0.999) if self.peer == "Embree" else (0.05, 0.995)
                insist_close(fractions, np.fromfile(folder / "t", "<f4"), paths, slack, share)

    @property
    def cost(self) -> float:
        """Nanoseconds a query."""
        return min(float(times.sum()) for times in self.best.values()) / len(self.workload.paths)


def _queries(settings: Settings, name: str) -> tuple[float, float, int]:
    sweep, dim, contest = name.startswith("sweep"), 2 if name.endswith("2d") else 3, CONTESTS[name]
    count = SWEEPS if sweep else RAYS
    on_mesh = name.endswith("mesh")
    workload = workloads.mesh(settings, count, sweep) if on_mesh else workloads.boxes(settings, dim, count, sweep)
    theirs = Peer(contest.peer, name, workload)
    with linked() as link:
        link.load(name, dim, (put_mesh if on_mesh else put_boxes)(workload.scene))
        ours = cast(link, name, workload.paths, **({"shape": CHARACTER[dim]} if sweep else {}))
        for _ in range(settings.rounds):
            for _ in range(3):
                ours.run()
            theirs.run(ours.fractions(), *contest.options)
    return theirs.cost, ours.cost, len(workload.scene)


def _ticks(settings: Settings, name: str) -> tuple[float, float, int]:
    workload = workloads.crowd(settings, settings.repeats(TICKS), BATCH)
    frames, count = workload.scene, workload.scene.shape[1]
    script = [
        batch(name, {"op": "set", "count": count, "body": ids(count), "position": floats(frame)}, rays(paths))
        for frame, paths in zip(frames[1:], pieces(workload.paths))
    ]
    theirs, passes = Peer(CONTESTS[name].peer, name, workload), []
    with linked() as link:
        for _ in range(2 * settings.rounds):
            link.load(name, 3, put(CAPSULE, frames[0]))
            times, results, _ = zip(*map(link.exchange, script))
            passes.append(times)
            hits = [result["results"][1] for result in results]
            bodies, t = (b"".join(hit[field] for hit in hits) for field in ("body", "t"))
            theirs.run(np.where(np.frombuffer(bodies, "<u8") > 0, np.frombuffer(t), -1))
    return theirs.cost * BATCH, np.min(passes, 0).mean(), count


def _figure(settings: Settings, name: str, target: Optional[float]) -> Figure:
    theirs, ours, size = (_ticks if name == "tick3d" else _queries)(settings, name)
    return ratio(f"{CONTESTS[name].peer} / collided: {CONTESTS[name].what.format(size)}", theirs, ours, at_least=target)


def against(name: str) -> Benchmark:
    def benchmark(settings: Settings) -> Figures:
        yield _figure(settings, name, CONTESTS[name].target)

    benchmark.__doc__ = f"Against {CONTESTS[name].peer}: {CONTESTS[name].what.replace('{:,} ', '')}."
    return benchmark


def cached(settings: Settings) -> Figures:
    """All the contests with peers in scenes a tenth the size, which fit the cache."""
    for name in CONTESTS:
        yield _figure(dataclasses.replace(settings, size=settings.size // 10), name, None)
