"""Runs `collided load` and `collided replay` for the tests."""

import contextlib
import json
import pathlib
import select
import socket
import subprocess
import tempfile
import time
import unittest
from typing import Any, Callable, ContextManager, Iterator

import harness
from harness import PATIENCE, PROGRAM, Client, Server, wait_until

SMALL = ("--bodies", "200", "--matches", "2")


def serve(*flags: str) -> ContextManager[Server]:
    """A server whose queries do not fail when the machine stalls."""
    return harness.serve(*harness.UNHURRIED, *flags)


def address(server: Server) -> str:
    return f"127.0.0.1:{server.port}"


def names(client: Client) -> list[str]:
    return [info["world"] for info in client.call("list")["worlds"]]


def is_ticking(client: Client) -> bool:
    return client.call("status")["requests"]["batch"] > 12


def wait_for_ticks(client: Client) -> list[str]:
    """Returns the names of the matches, once their timed ticks have begun."""

    wait_until(lambda: is_ticking(client), "the matches tick")
    return [name for name in names(client) if "-match-" in name]


class Gate:
    """Comes before a server, and lets traffic through only while it is told to, so that a run cannot end unseen."""

    def __init__(self, server: Server) -> None:
        self.server, self.listener = server, socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.other_end: dict[socket.socket, socket.socket] = {}

    def open_until(self, condition: Callable[[], Any], what: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting until {what}"
            sources = [self.other_end[end] for end in select.select([], self.other_end, [], 0)[1]]
            ready = select.select([self.listener, *sources], [], [], 0.01)[0]
            if self.listener in ready:
                near, far = self.listener.accept()[0], self.server.connect().socket
                near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.other_end.update({near: far, far: near})
            elif ready:
                self.pass_on(ready[0])

    def pass_on(self, source: socket.socket) -> None:
        if data := source.recv(1 << 14):
            self.other_end[source].sendall(data)
        else:
            for end in source, self.other_end[source]:
                del self.other_end[end]
                end.close()

    def close(self) -> None:
        for end in self.listener, *self.other_end:
            end.close()


class Run:
    """The program, running with --json."""

    def __init__(self, *arguments: Any) -> None:
        command = [PROGRAM, *map(str, arguments), "--json"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)
        self.log = ""

    def figures(self, code: int = 0) -> Any:
        """Waits for it to exit with this code."""
        output, log = self.process.communicate(timeout=PATIENCE)
        self.log = log.decode(errors="replace")
        if self.process.returncode != code:
            raise AssertionError(f"exit code {self.process.returncode}, not {code}:\n{output!r}\n{self.log}")
        return json.loads(output) if output else None


class ProgramTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)

    @contextlib.contextmanager
    def started(self, *arguments: Any) -> Iterator[Run]:
        run = Run(*arguments)
        with run.process:
            try:
                yield run
            finally:
                run.process.kill()

    def figures(self, *arguments: Any, code: int = 0) -> Any:
        with self.started(*arguments) as run:
            return run.figures(code)

    def refusal(self, *arguments: Any, code: int = 1) -> str:
        with self.started(*arguments) as run:
            self.assertIsNone(run.figures(code))
            return run.log
