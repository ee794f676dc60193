"""Loads and exports world files, which docs/durability.md describes.

Each job is a generator that yields the calls to make, as (method, params), and is given their results or errors. So the
blocking and the asyncio client share it.
"""

from __future__ import annotations

import secrets
import zlib
from contextlib import suppress
from typing import Any, Callable, Generator, Mapping, TypedDict, TypeVar

import msgpack

from ._error import CollidedError, error_of
from ._types import Fields

Value = TypeVar("Value")
Job = Generator["tuple[str, Fields]", Fields, Value]

SIGNATURE: bytes = msgpack.packb("collided world")
VERSION = 2
CHECKSUM_BYTES = 5
OPS = ("define", "put", "set", "undefine")
BATCH_BYTES = 1 << 20  # Small enough not to hold up the server's other clients.
SCRATCH_TTL = 120  # Seconds after which a server drops a scratch world, should this process die.


class LoadSettings(TypedDict, total=False):
    """What is left out is as in the file."""

    history: int
    durable: bool
    ttl: float
    replace: bool


def _checksum(body: bytes) -> bytes:
    return b"\xce" + zlib.crc32(body).to_bytes(4, "big")


def _refusal(problem: str) -> CollidedError:
    return CollidedError("bad_request", f"file: {problem}")


def _open(file: bytes) -> tuple[list[Fields], list[int]]:
    """The settings and then the ops, and the offset at which each ends."""
    if not isinstance(file, (bytes, bytearray, memoryview)):
        raise _refusal(f"expected the file's bytes, got a {type(file).__name__}")
    file = bytes(file)
    if not file.startswith(SIGNATURE):
        raise _refusal("this is not a world file; `collided import --output` makes one of a level")
    body, start = file[:-CHECKSUM_BYTES], len(SIGNATURE) + 1
    if len(file) >= start and file[start - 1] > VERSION:
        raise _refusal(f"it has format version {file[start - 1]}, and this client reads up to {VERSION}")
    if file[-CHECKSUM_BYTES:] != _checksum(body):
        raise _refusal("it is cut short or damaged, and fails its checksum")
    unpacker = msgpack.Unpacker(max_buffer_size=len(body))
    unpacker.feed(body[start:])
    values: list[Fields] = []
    ends = [start]
    with suppress(ValueError, msgpack.UnpackException):
        for value in unpacker:
            if type(value) is not dict or (values and value.get("op") not in OPS):
                break
            values.append(value)
            ends.append(start + unpacker.tell())
    if not values or ends[-1] != len(body):
        raise _refusal("it holds something other than settings and ops that build a world")
    return values, ends[1:]


def _with_scratch(local: bool, settings: Fields, use: Callable[[Fields], Job[Value]]) -> Job[Value]:
    """Runs `use` on a new world with a random name, and drops that world."""
    world = f"collided-scratch-{secrets.token_hex(8)}"
    info = yield "create", {**settings, "world": world, "ttl": None if local else SCRATCH_TTL}
    failure = None
    try:
        value = yield from use(info)
    except CollidedError as error:
        failure = error
    with suppress(CollidedError):
        yield "drop", {"world": world}
    if failure:
        raise failure
    return value


def _send_ops(world: str, values: list[Fields], ends: list[int]) -> Job[None]:
    first, room = 1, BATCH_BYTES
    while first < len(values):
        stop = first + 1
        while stop < len(values) and ends[stop] - ends[first - 1] <= room:
            stop += 1
        try:
            yield "batch", {"world": world, "ops": values[first:stop]}
            first = stop
        except CollidedError as error:
            if error.code != "too_large" or stop == first + 1:
                raise
            room = (ends[stop - 1] - ends[first - 1]) // 4


def load_world(local: bool, name: str, file: bytes, settings: Mapping[str, Any]) -> Job[Fields]:
    """Builds the world aside and then copies it, so that it appears whole or not at all. Gives `create`'s result."""
    values, ends = _open(file)
    header = values[0]
    kept = {"history": header.get("history"), "durable": (header.get("durable") and not local) or None}

    def build(scratch: Fields) -> Job[Fields]:
        yield from _send_ops(scratch["world"], values, ends)
        return (yield "create", {**kept, **settings, "world": name, "from": scratch["world"]})

    return (yield from _with_scratch(local, {key: header.get(key) for key in ("dim", "tolerance")}, build))


def _read_ops(info: Fields) -> Job[bytes]:
    """Fails with `stale_revision` if the world changes meanwhile."""
    pinned = {key: info[key] for key in ("world", "epoch", "revision")}
    pages: list[bytes] = []
    cursor = None
    while not pages or cursor is not None:
        (page,) = (yield "batch", {**pinned, "ops": [{"op": "export", "cursor": cursor}]})["results"]
        if "error" in page:
            raise error_of(page["error"])
        pages.append(page["data"])
        cursor = page.get("cursor")
    return b"".join(pages)


def export_world(local: bool, name: str) -> Job[bytes]:
    """A world as of one moment. If others write to it meanwhile, it is read from a copy."""
    info = yield "info", {"world": name}
    try:
        ops = yield from _read_ops(info)
    except CollidedError as error:
        if error.code != "stale_revision":
            raise
        ops = yield from _with_scratch(local, {"from": name}, _read_ops)
    header: bytes = msgpack.packb({key: info[key] for key in ("world", "dim", "tolerance", "history", "durable")})
    body = SIGNATURE + bytes([VERSION]) + header + ops
    return body + _checksum(body)
