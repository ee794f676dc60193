"""Starts a server on a free loopback port and talks to it.

    with serve("--threads", "2") as server:
        client = server.connect()
        client.call("create", world="arena", dim=2)
        results = client.batch("arena", {"op": "ray", "from": [0, 0], "to": [1, 0]})

The program is $COLLIDED_PROGRAM, which CTest sets, or else build/collided. Leaving the block stops the server with
SIGTERM and fails unless it exits with 0, so that a crash or a sanitizer's finding fails the test. A test that ends
the server itself, with `stop` or `kill`, is spared that.
"""

import contextlib
import ctypes
import os
import pathlib
import re
import select
import signal
import socket
import struct
import subprocess
import tempfile
import time
from typing import Any, Callable, Iterable, Iterator, Optional

import msgpack

ROOT = pathlib.Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("COLLIDED_PROGRAM", str(ROOT / "build/collided"))
PATIENCE = 60  # Seconds. Only a test that fails waits this long.
# The default limit is a second by the clock, which any query passes if the machine stalls. A later flag overrides this.
UNHURRIED = "--query-timeout", str(PATIENCE)
PR_SET_PDEATHSIG = 1
LIBC = ctypes.CDLL(None)


class Refused(Exception):
    """An error reply."""

    def __init__(self, error: dict[str, Any]) -> None:
        super().__init__(error)
        self.error = error
        self.code: str = error["code"]
        self.message: str = error["message"]


class Client:
    def __init__(self, port: int, token: Optional[str] = None) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.unpacker = msgpack.Unpacker(raw=False, max_buffer_size=1 << 28)
        self.last_id = 0
        if token is not None:
            self.call("hello", token=token)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.socket.close()

    def send(self, message: Any) -> None:
        """Sends bytes as they are, and anything else as MessagePack."""
        self.socket.sendall(message if isinstance(message, bytes) else msgpack.packb(message))

    def receive(self) -> Any:
        """The next message. Raises ConnectionError if the server has closed the connection."""
        while True:
            for message in self.unpacker:
                return message
            data = self.socket.recv(1 << 20)
            if not data:
                raise ConnectionError("the server closed the connection")
            self.unpacker.feed(data)

    def start(self, method: str, **params: Any) -> int:
        """Sends a request without waiting for its reply. Returns its id, for `finish`."""
        self.last_id += 1
        self.send([0, self.last_id, method, [params]])
        return self.last_id

    def finish(self, request_id: int) -> Any:
        reply = self.receive()
        if reply[:2] != [1, request_id]:
            raise ConnectionError(f"expected the reply to request {request_id}, got {str(reply)[:200]}")
        if reply[2] is not None:
            raise Refused(reply[2])
        return reply[3]

    def call(self, method: str, **params: Any) -> Any:
        return self.finish(self.start(method, **params))

    def batch(self, world: str, *ops: dict[str, Any]) -> Any:
        """The results of the ops."""
        return self.call("batch", world=world, ops=ops)["results"]


class Server:
    """A running `collided serve`. `port` is its port, and `http` that of --http."""

    def __init__(self, *flags: str, prepare: Optional[Callable[[], None]] = None, **popen: Any) -> None:
        """`prepare` runs in the new process before the program does. The rest goes to subprocess.Popen."""

        def in_child() -> None:
            LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
            if prepare:
                prepare()

        listen = () if "--listen" in flags else ("--listen", "127.0.0.1:0")
        self.log_file = tempfile.TemporaryFile("a+b")
        self.clients: list[Client] = []
        self.process = subprocess.Popen(
            [PROGRAM, "serve", *listen, *flags],
            **{"stdout": subprocess.PIPE, "stderr": self.log_file, "preexec_fn": in_child, **popen},
        )
        try:
            ports = self._read_ports({"listening", "http"} if "--http" in flags else {"listening"})
        except BaseException:
            self.close()
            raise
        self.port, self.http = ports["listening"], ports.get("http")

    def _read_ports(self, wanted: set[str]) -> dict[str, int]:
        assert self.process.stdout
        said, deadline = b"", time.monotonic() + PATIENCE
        while True:
            lines = [line.split() for line in said.decode().split("\n")[:-1]]
            ports = {words[0]: int(words[2].rsplit(":", 1)[1]) for words in lines if words[1:2] == ["on"]}
            if wanted <= ports.keys():
                return ports
            ready = select.select([self.process.stdout], [], [], max(0, deadline - time.monotonic()))[0]
            data = os.read(self.process.stdout.fileno(), 4096) if ready else b""
            if not data:
                raise RuntimeError(f"the server did not start:\n{self.log()}")
            said += data

    def connect(self, token: Optional[str] = None) -> Client:
        """A client that is closed with the server."""
        client = Client(self.port)
        self.clients.append(client)
        if token is not None:
            client.call("hello", token=token)
        return client

    def log(self) -> str:
        """All that it has written to standard error."""
        descriptor = self.log_file.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def wait_until_idle(self) -> None:
        """Waits for what it does in the background, such as a compaction, by finding all its threads asleep at once."""

        def threads() -> list[list[str]]:
            """The state of each, and how often it has gone to sleep."""
            files = pathlib.Path(f"/proc/{self.process.pid}/task").glob("*/status")
            return [re.findall(r"^(?:State|voluntary_ctxt_switches):\s(\w+)", f.read_text(), re.M) for f in files]

        def is_idle() -> bool:
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # A thread has just ended.
                first = threads()
                return all(state == "S" for state, _ in first) and threads() == first
            return False

        wait_until(is_idle, "the server is idle")

    def stop(self) -> int:
        """Sends SIGTERM and returns the exit code."""
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def close(self) -> None:
        self.kill()
        for resource in (*self.clients, self.log_file, self.process.stdout):
            if resource:
                resource.close()


@contextlib.contextmanager
def serve(*flags: str, **options: Any) -> Iterator[Server]:
    with contextlib.closing(Server(*flags, **options)) as server:
        try:
            yield server
        except ConnectionError as error:
            raise ConnectionError(f"{error}; the server's log:\n{server.log()}") from error
        for client in server.clients:
            client.close()
        if server.process.returncode is None and (code := server.stop()) != 0:
            raise AssertionError(f"the server exited with {code}:\n{server.log()}")


def run(*arguments: str, **options: Any) -> "subprocess.CompletedProcess[str]":
    """Runs the program to its end."""
    return subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, timeout=PATIENCE, **options)


def wait_until(condition: Callable[[], Any], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(0.01)


def column(code: str, values: Iterable[Any]) -> bytes:
    """A column of numbers or of vectors. `code` is struct's: B, I, Q, f or d."""
    flat = [number for value in values for number in (value if isinstance(value, (list, tuple)) else [value])]
    return struct.pack(f"<{len(flat)}{code}", *flat)


def values_of(code: str, data: bytes) -> list[Any]:
    """The numbers in a column."""
    return [value for value, in struct.iter_unpack("<" + code, data)]
