"""Drives any of the clients from Python, through a proxy that can misbehave on cue."""

import itertools
import os
import resource
import socket
import ssl
import subprocess
import sys
import threading
import unittest
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Iterator, Optional

import harness
import msgpack

HERE = Path(__file__).resolve().parent
CLIENTS = HERE.parents[1] / "src/clients"
LUAS = ["lua5.1", "lua5.2", "lua5.3", "lua5.4", "luajit"]
# Debian installs MessagePack.lua for 5.3 and earlier only, and that file suits 5.4 too.
SYSTEM_LUA_PATH = ";/usr/share/lua/5.3/?.lua"
ENGINE_LIBRARY = str(Path(harness.PROGRAM).with_name("libcollided-engine.so.1"))
ENVIRONMENT = {
    **os.environ,
    "COLLIDED_ENGINE_LIBRARY": ENGINE_LIBRARY,
    "PYTHONPATH": f"{CLIENTS}/python",
    "LUA_PATH": f"{CLIENTS}/lua/?.lua;{SYSTEM_LUA_PATH}",
}
DRIVERS = {
    "node": ["node", "driver.mjs"],
    **{mode: [sys.executable, "driver.py", mode] for mode in ("blocking", "asyncio", "bare")},
    **{lua: [lua, "driver.lua"] for lua in LUAS},
}
DRIVERS["lua5.2"].append("crowded")  # Its sockets get descriptors that select() does not take.
resource.setrlimit(resource.RLIMIT_NOFILE, (2048, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
LOCAL_DRIVERS = ["node", "blocking", "asyncio", "bare", "luajit"]
RAW_TEXT = "surrogateescape"  # Lua sends its columns as str.
names = (f"world-{number}" for number in itertools.count())
names_lock = threading.Lock()


@contextmanager
def serve(*flags: str) -> Iterator[str]:
    """Yields the address of a server of its own, whose queries do not fail when the machine stalls."""
    with harness.serve(*harness.UNHURRIED, *flags) as server:
        yield f"127.0.0.1:{server.port}"


class Peer:
    """MessagePack over a socket."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection, self.unpacker = connection, msgpack.Unpacker(unicode_errors=RAW_TEXT)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    @classmethod
    def dial(cls, address: str) -> "Peer":
        return cls(socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2]))))

    def receive(self) -> Any:
        while (message := next(self.unpacker, None)) is None:
            data = self.connection.recv(1 << 16)
            if not data:
                raise ConnectionError("closed")
            self.unpacker.feed(data)
        return message

    def exchange(self, message: Any) -> Any:
        self.connection.sendall(msgpack.packb(message, unicode_errors=RAW_TEXT))
        return self.receive()

    def call(self, method: str, **params: Any) -> Any:
        _, _, error, result = self.exchange([0, 1, method, [params]])
        return {"error": error} if error else result


class Proxy:
    """Stands for a node. Each request but hello takes the next of `cues`, or else `default`:

    pass          is forwarded                         lose request  ends the connection
    lose reply    is forwarded, then the same          silence       gets no reply, nor do later ones
    hold          is answered along with the next      trickle       is answered a few bytes at a time
    an error map  is the answer                        bytes         are the answer
    """

    def __init__(self, server: str, tls: Optional[ssl.SSLContext] = None) -> None:
        self.server, self.tls = server, tls
        self.cues: list[Any] = []
        self.default: Any = "pass"
        self.seen: list[Any] = []
        self.connections: list[socket.socket] = []
        self.down = False
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def cut(self) -> None:
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.cut()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self.relay, args=self.listener.accept()[:1], daemon=True).start()

    def relay(self, connection: socket.socket) -> None:
        server = Peer.dial(self.server)
        with suppress(OSError), server.connection, connection:
            with self.tls.wrap_socket(connection, server_side=True) if self.tls else connection as secured:
                self.connections.append(secured)
                self.converse(Peer(secured), server)

    def converse(self, client: Peer, server: Peer) -> None:
        held = b""
        while not self.down:
            message, cue = client.receive(), "pass"
            if message[2] != "hello":
                self.seen.append(message)
                cue = self.cues.pop(0) if self.cues else self.default
            while cue == "silence":
                client.receive()
            if cue == "lose request":
                return
            if isinstance(cue, bytes):
                held += cue
            else:
                held += msgpack.packb([1, message[1], cue, None] if isinstance(cue, dict) else server.exchange(message))
            if cue == "lose reply":
                return
            if cue != "hold":
                step = 3 if cue == "trickle" else len(held)
                for start in range(0, len(held), step):
                    client.connection.sendall(held[start : start + step])
                held = b""


class Driver:
    """A process that runs one client: `driver.create(name, settings)` runs that command of its script in drivers/."""

    def __init__(self, name: str) -> None:
        self.name = name
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(DRIVERS[name], cwd=HERE / "drivers", env=ENVIRONMENT, **pipes)
        self.answers = msgpack.Unpacker(self.process.stdout.raw)

    def __getattr__(self, command: str) -> Any:
        def run(*values: Any) -> Any:
            self.process.stdin.write(msgpack.packb([command, *values]))
            self.process.stdin.flush()
            return next(self.answers)

        return run


def mismatch(expected: Any, actual: Any, exact: bool, path: str = "") -> Optional[str]:
    """Where two values first differ. Unless `exact`, by the rules of README.md."""
    if actual in ([], {}) and expected in ([], {}):  # Lua has one kind of empty table.
        return None
    if isinstance(expected, dict) and isinstance(actual, dict) and (not exact or expected.keys() == actual.keys()):
        parts = [(value, actual.get(key), f"{path}.{key}") for key, value in expected.items()]
        if "error" in actual and "error" not in expected:
            return f"{path}: {actual}"
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        parts = [(value, actual[i], f"{path}[{i}]") for i, value in enumerate(expected)]
    else:
        numbers = {type(expected), type(actual)} <= {int, float}
        if numbers and abs(expected - actual) <= (0 if exact else 1e-6):
            return None
        return None if type(expected) is type(actual) and expected == actual else f"{path}: {actual} is not {expected}"
    return next(filter(None, (mismatch(mine, theirs, exact, where) for mine, theirs, where in parts)), None)


class ClientTest(unittest.TestCase):
    """run.py makes a subclass for each driver, and sets these."""

    driver: Driver
    server: str
    strict_server: str
    folder: Path
    local: bool

    def setUp(self) -> None:
        self.direct = Peer.dial(self.server)
        self.addCleanup(self.direct.connection.close)
        self.proxy = self.new_proxy()
        self.connect("local:" if self.local else self.proxy.address)

    def new_proxy(self, tls: Optional[ssl.SSLContext] = None) -> Proxy:
        proxy = Proxy(self.server, tls)
        self.addCleanup(proxy.close)
        return proxy

    def connect(self, *addresses: str, **options: Any) -> None:
        self.expect({}, self.driver.connect(addresses, options))

    def new_name(self) -> str:
        with names_lock:
            return next(names)

    def new_world(self, **settings: Any) -> str:
        name = self.new_name()
        self.expect({"created": True}, self.driver.create(name, {"dim": 2, **settings}))
        return name

    def send(self, world: str, *ops: Any) -> Any:
        return self.driver.send([world, ops])[0]

    def expect(self, expected: Any, actual: Any, exact: bool = False) -> None:
        self.assertIsNone(mismatch(expected, actual, exact))

    def expect_error(self, code: str, actual: Any, words: str = "") -> None:
        self.expect({"error": {"code": code}}, actual)
        self.assertIn(words, actual["error"]["message"])
