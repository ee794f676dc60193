"""A server to time, and the ways to time it."""

import contextlib
import ctypes
import pathlib
import socket
import struct
import time
from typing import Any, Iterable, Iterator, Sequence

import msgpack
import numpy as np
from harness import PATIENCE, PROGRAM, Client, Refused, Server, serve

from .figure import Settings, insist
from .ops import Op, rays

BUILD = pathlib.Path(PROGRAM).resolve().parent
BATCH = 1000


def request(method: str, **params: Any) -> bytes:
    return bytes(msgpack.packb([0, 0, method, [params]]))


def batch(world: str, *ops: Op) -> bytes:
    return request("batch", world=world, ops=ops)


def make_blocking(connection: socket.socket) -> None:
    """Python's own timeout would cost a further system call for each read."""
    connection.settimeout(None)
    for option in socket.SO_RCVTIMEO, socket.SO_SNDTIMEO:
        connection.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", PATIENCE, 0))


class Link(Client):
    def __init__(self, server: Server) -> None:
        super().__init__(server.port)
        make_blocking(self.socket)
        self.server = server
        self.inbox = memoryview(bytearray(1 << 20))

    def exchange(self, message: bytes) -> tuple[int, Any, bytes]:
        """The nanoseconds until the reply's last byte was in, the reply's result, and its bytes."""
        pieces, reply, began = [], None, time.perf_counter_ns()
        self.socket.sendall(message)
        while reply is None:
            size = self.socket.recv_into(self.inbox)
            elapsed = time.perf_counter_ns() - began
            if not size:
                raise ConnectionError("the server closed the connection")
            pieces.append(bytes(self.inbox[:size]))
            self.unpacker.feed(pieces[-1])
            reply = next(self.unpacker, None)
        insist(reply[0] == 1, f"a notification failed: {reply}")
        if reply[2] is not None:
            raise Refused(reply[2])
        for result in reply[3].get("results", ()):
            if "error" in result:
                raise Refused(result["error"])
        return elapsed, reply[3], b"".join(pieces)

    def load(self, world: str, dim: int, *ops: Op, **settings: Any) -> int:
        """Makes a world, a batch for each op. Returns the nanoseconds until it has answered a first ray."""
        self.call("create", world=world, dim=dim, replace=True, **settings)
        messages = [batch(world, op) for op in (*ops, rays(np.ones((1, 2, dim))))]
        return sum(self.exchange(message)[0] for message in messages)

    def stream(self, world: str, batches: Iterable[Sequence[Op]]) -> None:
        """Sends batches without waiting for each, and returns when all have run."""
        packer = msgpack.Packer()
        for ops in batches:
            self.socket.sendall(packer.pack([2, "batch", [{"world": world, "ops": ops}]]))
        self.exchange(batch(world))

    def counted_memory(self) -> int:
        """The bytes that the server has allocated, once it has stopped freeing in the background."""
        before, now = -1, self.call("status")["memory_bytes"]
        while now != before:
            time.sleep(0.02)
            before, now = now, self.call("status")["memory_bytes"]
        return int(now)

    def resident_memory(self) -> int:
        """The same as the kernel sees it, with the allocator's waste."""
        self.counted_memory()
        status = pathlib.Path(f"/proc/{self.server.process.pid}/status").read_text()
        return 1024 * int(status.split("VmRSS:")[1].split()[0])


@contextlib.contextmanager
def linked(threads: int = 1, simd: str = "auto", **options: Any) -> Iterator[Link]:
    flags = "--threads", str(threads), "--simd", simd, "--query-timeout", str(PATIENCE)
    with serve(*flags, **options) as server, Link(server) as link:
        yield link


class Exchange(ctypes.Structure):
    _fields_ = [
        ("request", ctypes.c_char_p),
        ("reply", ctypes.c_char_p),
        ("request_size", ctypes.c_size_t),
        ("reply_size", ctypes.c_size_t),
    ]


class Replay:
    """Requests whose replies are known, to be timed again and again by native/replay.c."""

    def __init__(self, connection: socket.socket, exchanges: Sequence[tuple[bytes, bytes]], period: float = 0) -> None:
        """With a period, in seconds, it sleeps before each request until that is due."""
        self.connection, self.period = connection, ctypes.c_int64(round(period * 1e9))
        self.script = (Exchange * len(exchanges))(*((ask, reply, len(ask), len(reply)) for ask, reply in exchanges))
        self.best = np.full(len(exchanges), np.inf)
        self.library = ctypes.CDLL(str(BUILD / "bench_replay.so"))

    def _timed(self, replay: Any, *target: object) -> np.ndarray:
        times = np.zeros(len(self.script), np.int64)
        count, out = ctypes.c_size_t(len(times)), ctypes.c_void_p(times.ctypes.data)
        done = replay(*target, self.script, count, self.period, out)
        insist(done == len(times), f"request {done} was not answered as it was the first time")
        return times

    def run(self) -> np.ndarray:
        """One pass. Returns each round trip's nanoseconds, and keeps its fastest so far in `best`."""
        times = self._timed(self.library.replay, self.connection.fileno())
        self.best = np.minimum(self.best, times)
        return times

    def run_in_process(self, call: object, engine: ctypes.c_void_p) -> np.ndarray:
        """One pass through collided_engine_call. Returns each call's nanoseconds."""
        return self._timed(self.library.replay_calls, call, engine)


def fractions_of(results: Sequence[dict[str, Any]]) -> np.ndarray:
    """Each query's t, or -1 for a miss."""
    if "hits" in results[0]:
        return np.array([result["hits"][0]["t"] if result["hits"] else -1 for result in results])
    bodies, t = (b"".join(result[field] for result in results) for field in ("body", "t"))
    return np.where(np.frombuffer(bodies, "<u8") > 0, np.frombuffer(t), -1)


class Queries(Replay):
    """Batches that change nothing."""

    def __init__(self, link: Link, world: str, batches: Iterable[Sequence[Op]]) -> None:
        exchanges, self.results, self.rows = [], [], 0
        for ops in batches:
            message = batch(world, *ops)
            _, result, reply = link.exchange(message)
            exchanges.append((message, reply))
            self.results += result["results"]
            self.rows += sum(op.get("count", 1) for op in ops)
        super().__init__(link.socket, exchanges)

    @property
    def cost(self) -> float:
        """Nanoseconds a query."""
        return float(self.best.sum() / self.rows)

    def column(self, field: str, kind: str = "<f8") -> np.ndarray:
        return np.concatenate([np.frombuffer(result[field], kind) for result in self.results])

    def fractions(self) -> np.ndarray:
        return fractions_of(self.results)


def pieces(rows: np.ndarray, size: int = BATCH) -> list[np.ndarray]:
    return [rows[first : first + size] for first in range(0, len(rows), size)]


def cast(link: Link, world: str, paths: np.ndarray, size: int = BATCH, **keys: Any) -> Queries:
    """Batches of one column op each: rays, or sweeps if there is a `shape`."""
    return Queries(link, world, ([rays(piece, **keys)] for piece in pieces(paths, size)))


def race(settings: Settings, *sides: Replay) -> None:
    """The sides take turns, so that a noisy spell falls on all of them."""
    for _ in range(settings.repeats(3 * settings.rounds)):
        for side in sides:
            side.run()


def insist_close(
    ours: np.ndarray, theirs: np.ndarray, paths: np.ndarray, slack: float = 0.005, share: float = 0.999
) -> None:
    """That `share` of the queries miss on both sides, or hit within `slack` metres of each other."""
    length = np.linalg.norm(paths[:, 1] - paths[:, 0], axis=1)
    agree = np.mean(((ours < 0) == (theirs < 0)) & (np.abs(ours - theirs) * length < slack))
    insist(agree >= share, f"only {agree:.2%} of the answers agree")
    insist((ours > 0).any(), "nothing was hit")
