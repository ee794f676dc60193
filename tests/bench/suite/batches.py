"""The cost of a request and of its form: one ray, many plain ones, allocations, and every size of batch."""

import contextlib
import ctypes
import dataclasses
import mmap
import os
import signal
import socket
import subprocess
import tempfile
from typing import Iterator

import numpy as np
from harness import PR_SET_PDEATHSIG, wait_until

from . import peers, workloads
from .figure import Figure, Figures, Settings, duration, insist, ratio
from .ops import CAPSULE, plain_rays, put_boxes, rays
from .rig import BATCH, BUILD, Link, Queries, Replay, cast, linked, make_blocking, pieces, race
from .sides import Theirs

SIZES = [2**power for power in range(13)]
PING, PONG = b"*1\r\n$4\r\nPING\r\n", b"+PONG\r\n"


def plain_batches(link: Link, world: str, paths: np.ndarray, size: int = BATCH, **keys: object) -> Queries:
    return Queries(link, world, (plain_rays(piece, **keys) for piece in pieces(paths, size)))


@contextlib.contextmanager
def _redis() -> Iterator[tuple[int, socket.socket]]:
    """A Redis of our own on loopback: its process id, and a connection."""
    with socket.create_server(("127.0.0.1", 0)) as vacant:
        address = vacant.getsockname()
    command = ["redis-server", "--bind", address[0], "--port", str(address[1]), "--save", ""]
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/log", "w+") as log, subprocess.Popen(
        command, cwd=folder, stdout=log, preexec_fn=lambda: ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    ) as process:
        try:
            # Only its log tells that the port is still its own.
            wait_until(lambda: b"Ready to accept" in os.pread(log.fileno(), 1 << 16, 0), "Redis was ready")
            with socket.create_connection(address) as connection:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                make_blocking(connection)
                yield process.pid, connection
        finally:
            process.kill()


def _pin(process: int, core: int) -> None:
    for thread in os.listdir(f"/proc/{process}/task"):
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread), {core})


def ping(settings: Settings) -> Figures:
    """One ray in plain form, with every hit field, against a Redis PING."""
    boxes, paths = workloads.boxes(settings, 3, 2000)
    cores = sorted(os.sched_getaffinity(0))
    with linked() as link, _redis() as (redis, connection):
        link.load("boxes", 3, put_boxes(boxes))
        one_ray = Queries(link, "boxes", ([{"op": "ray", "from": start, "to": end}] for start, end in paths.tolist()))
        sides = one_ray, Replay(connection, [(PING, PONG)] * len(paths))
        # Where the two ends run matters more than what they do, so it is not left to the scheduler.
        for core, where in {cores[-1]: "another core", cores[0]: "the client's core"}.items():
            for server in link.server.process.pid, redis:
                _pin(server, core)
            os.sched_setaffinity(0, cores[:1])
            try:
                medians = [[np.median(side.run()) for side in sides] for _ in range(5 * settings.rounds)]
            finally:
                os.sched_setaffinity(0, cores)
            yield ratio(f"One plain ray / Redis PING, on {where}", *np.min(medians, 0), at_most=1.5)


def plain(settings: Settings) -> Figures:
    """Whether plain ops share a walk: what the boxes add to their time, against ops of one row, which cannot."""
    boxes, paths = workloads.boxes(settings, 3, 30_000)
    with linked() as link:
        link.load("boxes", 3, put_boxes(boxes))
        link.load("empty", 3)
        shared = [plain_batches(link, world, paths) for world in ("boxes", "empty")]
        alone = [
            Queries(link, world, ([rays(path[None]) for path in piece] for piece in pieces(paths)))
            for world in ("boxes", "empty")
        ]
        insist(np.array_equal(shared[0].fractions(), alone[0].fractions()), "the forms give different answers")
        race(settings, *shared, *alone)
    walks = [full.cost - empty.cost for full, empty in (shared, alone)]
    yield ratio("A ray's walk: among 1,000 plain ops / alone", *walks, at_most=1)


def allocations(settings: Settings) -> Figures:
    """Calls to malloc and its kin in the whole server, once it is warm, counted by a preloaded library."""
    boxes, paths = workloads.boxes(settings, 3, 20_000)
    with tempfile.NamedTemporaryFile() as file:
        file.truncate(8)
        calls = np.frombuffer(mmap.mmap(file.fileno(), 8), np.uint64)
        environment = {**os.environ, "LD_PRELOAD": str(BUILD / "bench_allocations.so"), "ALLOCATIONS_FILE": file.name}
        with linked(env=environment) as link:
            link.load("boxes", 3, put_boxes(boxes))
            insist(calls[0] > 0, "allocations are not being counted")
            kinds = {
                "one a request": [plain_batches(link, "boxes", paths[:2000], 1)],
                "1,000 a request": [
                    form(link, "boxes", paths, BATCH, **keys)
                    for form in (cast, plain_batches)
                    for keys in ({}, {"mode": "all"}, {"shape": CAPSULE})
                ],
            }
            for what, sides in kinds.items():
                count = 0
                for side in sides:
                    side.run()
                    before = int(calls[0])
                    side.run()
                    count += int(calls[0]) - before
                rows = sum(side.rows for side in sides)
                yield Figure(f"Allocations a query, {what}", count / rows, "", f"{count:,} in {rows:,}", at_most=0)


def sizes(settings: Settings) -> Figures:
    """The time of a ray by the size and form of its batch, beside Embree's. This is the chart."""
    workload = workloads.boxes(settings, 3, 8 * SIZES[-1])
    boxes, paths = workload
    embree = Theirs(peers.embree_on_boxes(3), peers.casts(workload, put_boxes(boxes))) if peers.are_built() else None
    with linked() as link:
        link.load("boxes", 3, put_boxes(boxes))
        answers = cast(link, "boxes", paths).fractions()
        forms = {
            form: {size: make(link, "boxes", paths[: settings.repeats(500) * size], size) for size in SIZES}
            for form, make in (("columns", cast), ("plain ops", plain_batches))
        }
        sides = [side for by_size in forms.values() for side in by_size.values()]
        insist(all(np.array_equal(side.fractions(), answers[: side.rows]) for side in sides), "the forms disagree")
        for _ in range(settings.rounds):
            for side in sides:
                side.run()
                side.run()
            if embree:
                embree.run(answers)
    curves = {form: {size: side.cost for size, side in by_size.items()} for form, by_size in forms.items()}
    if embree:
        curves["Embree"] = dict.fromkeys(SIZES, float(np.min(embree.passes, 0).sum()) / len(paths))
    costs = curves["plain ops"][1024], curves["columns"][1024]
    yield dataclasses.replace(ratio("1,024 rays: plain ops / columns", *costs, at_most=1.7), curves=curves)
    for form in forms if embree else ():
        theirs = curves["Embree"][1]
        losing = max([size for size in SIZES if curves[form][size] >= theirs], default=0.5)
        size = np.inf if losing == SIZES[-1] else 2 * losing
        yield Figure(f"Smallest batch of {form} that beats Embree", size, "rays", f"Embree: {duration(theirs)} a ray")
