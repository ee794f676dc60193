"""Many matches on one server: how it uses a second core, and whether one client can stall another."""

import multiprocessing
import pathlib
import select
import socket
import subprocess
import tempfile
import time
from multiprocessing.sharedctypes import Synchronized
from multiprocessing.synchronize import Event

import numpy as np
from harness import PATIENCE, Refused, Server, serve

from . import level, workloads
from .figure import Figure, Figures, Settings, duration, insist, ratio
from .ops import put_boxes, put_mesh, rays
from .rig import BUILD, Link, batch, linked, pieces, request

MOST_ROWS = 1 << 20
SMALL_BATCH, SMALL_PERIOD, SMALL_REQUESTS = 16, 0.002, 3000
TICK_RAYS, TICK_PERIOD, TICKS = 25_000, 0.025, 240
HULL_POINTS, HULL_CLIENTS = 300_000, 6


def threads(settings: Settings) -> Figures:
    """One thread against two, through the service without a socket, since a client would need a third core."""
    boxes, paths = workloads.boxes(settings, 3, 200_000)
    scripts = {
        "setup": [m for world in "ab" for m in (request("create", world=world, dim=3), batch(world, put_boxes(boxes)))],
        "a": [batch("a", rays(piece)) for piece in pieces(paths)],
        "b": [batch("b", rays(piece)) for piece in pieces(paths)],
        "large": [batch("a", rays(paths))],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, messages in scripts.items():
            pathlib.Path(folder, name).write_bytes(b"".join(messages))
        for what, names in ("two worlds", ["a", "b"]), (f"one batch of {len(paths):,} rays", ["large"]):
            runs = [
                subprocess.check_output([BUILD / "bench_service", count, "10", "setup", *names], cwd=folder).split()
                for count in "12" * settings.rounds
            ]
            insist(len({replies for _, replies in runs}) == 1, "the answers depend on the number of threads")
            best = np.reshape([int(nanoseconds) for nanoseconds, _ in runs], (-1, 2)).min(0)
            yield ratio(f"One thread / two: {what}", *best, at_least=1.6)


def _repeat(server: Server, message: bytes, stop: Event, answered: "Synchronized[int]") -> None:
    """An op may run out of time, but nothing else may go wrong."""
    with Link(server) as link:
        while not stop.is_set():
            try:
                link.exchange(message)
            except Refused as refusal:
                insist(refusal.code == "timeout", refusal.message)
            answered.value += 1


def _delays(link: Link, script: list[bytes], period: float) -> list[float]:
    """Each request goes when it is due, answered or not, and is timed from then: a stall counts in full."""
    delays: list[float] = []
    due = time.perf_counter() + period * np.arange(len(script))
    sent, rest = 0, memoryview(script[0])
    while len(delays) < len(script):
        wait = due[sent] - time.perf_counter() if sent < len(script) else PATIENCE
        # It never blocks in a send, since a server whose replies are not taken stops reading.
        sending = [link.socket] if wait <= 0 else []
        readable, writable, _ = select.select([link.socket], sending, [], PATIENCE if sending else wait)
        insist(readable or writable or 0 < wait < PATIENCE, "the server stopped answering")
        if writable:
            rest = rest[link.socket.send(rest, socket.MSG_DONTWAIT) :]
            if not rest:
                sent += 1
                rest = memoryview(script[sent % len(script)])
        if readable:
            size = link.socket.recv_into(link.inbox)
            now = time.perf_counter()
            insist(size, "the server closed the connection")
            link.unpacker.feed(link.inbox[:size])
            for _, _, error, result in link.unpacker:
                insist(not error and "error" not in result["results"][0], "a small request failed")
                delays.append(1e9 * (now - due[len(delays)]))
    return delays


def _beside(link: Link, script: list[bytes], period: float, loads: list[bytes]) -> tuple[list[float], list[int]]:
    """The delays of `script` while a process of its own repeats each load, and how often each was answered."""
    context = multiprocessing.get_context("fork")
    stop, counts = context.Event(), [context.Value("i") for _ in loads]
    others = [
        context.Process(target=_repeat, args=(link.server, load, stop, count), daemon=True)
        for load, count in zip(loads, counts)
    ]
    for other in others:
        other.start()
    try:
        delays = _delays(link, script, period)
    finally:
        stop.set()
        for other in others:
            other.join(PATIENCE)
    insist(all(other.exitcode == 0 for other in others), "a large request failed")
    return delays, [count.value for count in counts]


def _p99(what: str, delays: list[float], most_milliseconds: float) -> Figure:
    detail = f"median {duration(np.median(delays))}, worst {duration(max(delays))}"
    return Figure(what, np.percentile(delays, 99) / 1e6, "ms", detail, at_most=most_milliseconds)


def isolation(settings: Settings) -> Figures:
    """A small client's p99, beside one that uploads a million triangles and one that sends the largest batches."""
    boxes, paths = workloads.boxes(settings, 3, SMALL_BATCH * SMALL_REQUESTS)
    triangles = level.terrain(level.hills(settings.random(), int(settings.scaled(500_000) ** 0.5) + 2), 1)
    most = np.resize(paths, (settings.repeats(MOST_ROWS), 2, 3))
    loads = [batch("uploads", put_mesh(triangles)), batch("large", rays(most))]
    script = [batch("small", rays(piece)) for piece in pieces(paths, SMALL_BATCH)]
    for count in 1, 2:
        with linked(count) as link:
            link.load("uploads", 3)
            for world in "large", "small":
                link.load(world, 3, put_boxes(boxes))
            delays, (meshes, batches) = _beside(link, script, SMALL_PERIOD, loads)
        what = f"A small client's p99 beside {meshes} uploads and {batches} largest batches, `--threads {count}`"
        yield _p99(what, delays, 10)


def neighbours(settings: Settings) -> Figures:
    """The p99 of a match's batch of some milliseconds, beside clients whose every query brings a huge hull to build."""
    boxes, paths = workloads.boxes(settings, 3, TICK_RAYS)
    points = settings.random().normal(size=(settings.repeats(HULL_POINTS), 3))
    hull = {"type": "hull", "points": (points / np.linalg.norm(points, axis=1)[:, None]).tolist()}
    loads = [batch("hulls", {"op": "overlap", "position": [0, 0, 0], "shape": hull})] * HULL_CLIENTS
    script = [batch("match", rays(paths))] * settings.repeats(TICKS)
    with serve() as server, Link(server) as link:
        link.load("hulls", 3)
        link.load("match", 3, put_boxes(boxes))
        delays, _ = _beside(link, script, TICK_PERIOD, loads)
    yield _p99(f"The p99 of {len(paths):,} rays beside {HULL_CLIENTS} clients that send huge hulls", delays, 20)
