"""The sides of a contest: collided's server, its library in this process, and a peer's program."""

import contextlib
import ctypes
import dataclasses
import pathlib
import subprocess
import tempfile
from typing import Any, Callable, Iterator, Optional, Sequence

import msgpack
import numpy as np

from .figure import Settings, insist
from .ops import Op
from .rig import BUILD, Link, Replay, batch, insist_close, linked, request

WORLD = "contest"
Results = list[dict[str, Any]]
Options = tuple[str, ...]


@dataclasses.dataclass(frozen=True)
class Scene:
    """What all sides are asked to do."""

    size: int  # Of boxes, triangles or bodies.
    dim: int
    setup: Sequence[Op]
    # Given a function that runs a batch, it runs those to be timed, and returns each path's fraction or -1.
    play: Callable[[Callable[..., Results]], np.ndarray]
    paths: np.ndarray
    files: dict[str, np.ndarray]  # For the peer, besides the paths: see peers/peer.h.
    history: int = 0
    writes: bool = False  # So each pass needs a new world.
    period: float = 0  # Seconds from one batch to the next, for which all sides sleep.


class Library:
    """collided_engine.h, loaded into this process."""

    def __init__(self) -> None:
        self.code = ctypes.CDLL(str(BUILD / "libcollided-engine.so"))
        self.code.collided_engine_new.restype = self.code.collided_engine_call.restype = ctypes.c_void_p
        self.engine = ctypes.c_void_p(self.code.collided_engine_new())

    def call(self, message: bytes) -> None:
        size = ctypes.c_size_t()
        reply = self.code.collided_engine_call(self.engine, message, ctypes.c_size_t(len(message)), ctypes.byref(size))
        error = msgpack.unpackb(ctypes.string_at(reply, size.value))[2]
        insist(error is None, f"the library refused: {error}")

    def close(self) -> None:
        self.code.collided_engine_free(self.engine)


class Ours:
    """The server and the library, given the same bytes. They must give the same bytes back, on every pass."""

    def __init__(self, scene: Scene, link: Link, library: Library) -> None:
        self.scene, self.link, self.library = scene, link, library
        create = request("create", world=WORLD, dim=scene.dim, history=scene.history, replace=True)
        self.setup = [create, batch(WORLD, *scene.setup)]
        self.passes: dict[str, list[np.ndarray]] = {"server": [], "library": []}
        exchanges = []

        def run(*ops: Op) -> Results:
            message = batch(WORLD, *ops)
            _, result, reply = link.exchange(message)
            exchanges.append((message, reply))
            return list(result["results"])

        self._load()
        self.fractions = scene.play(run)
        self.replay = Replay(link.socket, exchanges, scene.period)

    def _load(self) -> None:
        for message in self.setup:
            self.link.exchange(message)
            self.library.call(message)

    def run(self, passes: int) -> None:
        if self.scene.writes:
            self._load()
        count = 1 if self.scene.writes else passes
        self.passes["server"] += [self.replay.run() for _ in range(count)]
        call = self.library.code.collided_engine_call
        self.passes["library"] += [self.replay.run_in_process(call, self.library.engine) for _ in range(count)]


@contextlib.contextmanager
def ours_on(scene: Scene, simd: str) -> Iterator[Ours]:
    with linked(simd=simd) as link, contextlib.closing(Library()) as library:
        yield Ours(scene, link, library)


@dataclasses.dataclass(frozen=True)
class Peer:
    """One of the programs in peers/."""

    name: str
    workload: str
    choices: Sequence[Options] = ((),)  # It is timed with each, and its fastest counts.
    # This share of the paths must miss on both sides, or hit within so many metres of each other.
    share: float = 0.999
    slack: float = 0.005

    @property
    def program(self) -> pathlib.Path:
        return BUILD / f"bench_{self.name.lower()}"


class Theirs:
    def __init__(self, peer: Peer, scene: Scene) -> None:
        self.peer, self.scene = peer, scene
        self.by_options: dict[Options, list[np.ndarray]] = {}

    def _fastest(self) -> Optional[Options]:
        return min(self.by_options, key=lambda key: np.min(self.by_options[key], 0).sum(), default=None)

    @property
    def passes(self) -> list[np.ndarray]:
        return self.by_options[self._fastest() or ()]

    def run(self, fractions: np.ndarray) -> None:
        """Times it with each choice of options, or later with the fastest only. Its answers must be `fractions`."""
        peer, paths, fastest = self.peer, self.scene.paths, self._fastest()
        motions = np.pad(
            np.stack([paths[:, 0], paths[:, 1] - paths[:, 0]], 1), [(0, 0), (0, 0), (0, 3 - self.scene.dim)]
        )
        files = {**self.scene.files, "paths": motions, "period": np.array([self.scene.period])}
        with tempfile.TemporaryDirectory() as scratch:
            folder = pathlib.Path(scratch)
            for name, numbers in files.items():
                numbers.astype("<f4").tofile(folder / name)
            for options in peer.choices if fastest is None else [fastest]:
                subprocess.run([peer.program, peer.workload, folder, *options], check=True)
                self.by_options.setdefault(options, []).append(np.fromfile(folder / "times", "<f4"))
                insist_close(fractions, np.fromfile(folder / "t", "<f4"), paths, peer.slack, peer.share)


def contend(settings: Settings, scene: Scene, peer: Peer) -> dict[str, float]:
    """Each side's nanoseconds a batch. They take turns, so that a noisy spell falls on all of them."""
    theirs = Theirs(peer, scene)
    with ours_on(scene, settings.simd) as ours:
        for _ in range(settings.rounds):
            ours.run(3)
            theirs.run(ours.fractions)
    passes = {**ours.passes, peer.name: theirs.passes}
    # The time to wake is what a paced contest is about, so there it is not dropped as noise.
    return {
        side: float(np.median(times) if scene.period else np.min(times, 0).mean()) for side, times in passes.items()
    }
