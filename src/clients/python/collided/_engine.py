"""The engine in this process: libcollided-engine, through ctypes. It takes the same messages as a server."""

from __future__ import annotations

import ctypes
import os
import sys
import weakref

from ._error import CollidedError
from ._link import Link

LOCAL = "local:"
NAMES = {"win32": "libcollided-engine.dll", "darwin": "libcollided-engine.1.dylib"}
REMEDY = (
    "build and install it from collided's source (cmake -B build -DCOLLIDED_ENGINE_ONLY=ON; cmake --build build; "
    "cmake --install build), or set COLLIDED_ENGINE_LIBRARY to its path"
)


def _load() -> ctypes.CDLL:
    name = os.environ.get("COLLIDED_ENGINE_LIBRARY") or NAMES.get(sys.platform, "libcollided-engine.so.1")
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    try:
        library = ctypes.CDLL(name)
        library.collided_engine_new.restype = library.collided_engine_call.restype = pointer
        library.collided_engine_call.argtypes = [pointer, ctypes.c_char_p, size, ctypes.POINTER(size)]
        library.collided_engine_free.restype, library.collided_engine_free.argtypes = None, [pointer]
    except (OSError, AttributeError) as error:
        raise CollidedError("no_engine", f"cannot load the engine's library ({error}): {REMEDY}") from None
    return library


class Engine:
    """Bytes in, bytes out."""

    def __init__(self) -> None:
        self._library = _load()
        self._engine = self._library.collided_engine_new()
        if not self._engine:
            raise CollidedError("no_memory", "out of memory")
        self.free = weakref.finalize(self, self._library.collided_engine_free, self._engine)

    def call(self, request: bytes) -> bytes:
        if not self.free.alive:
            raise CollidedError("closed", "the client is closed")
        size = ctypes.c_size_t()
        reply = self._library.collided_engine_call(self._engine, request, len(request), ctypes.byref(size))
        return ctypes.string_at(reply, size.value)


class LocalTransport:
    """Stands in for a link's socket. Each request is answered before `write` returns."""

    def __init__(self, link: Link, engine: Engine) -> None:
        self._link, self._engine = link, engine

    def write(self, data: bytes) -> None:
        self._link.received(self._engine.call(data))

    def abort(self) -> None:
        """The engine outlives a link."""
