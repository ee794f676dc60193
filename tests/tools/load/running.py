"""Runs `collided load` and `collided replay` for the tests."""

import contextlib
import json
import pathlib
import subprocess
import tempfile
import unittest
from typing import Any, Iterator

from harness import PATIENCE, PROGRAM, Client, Server, wait_until

SMALL = ("--bodies", "200", "--matches", "2")


def address(server: Server) -> str:
    return f"127.0.0.1:{server.port}"


def names(client: Client) -> list[str]:
    return [info["world"] for info in client.call("list")["worlds"]]


def wait_for_ticks(client: Client) -> list[str]:
    """Returns the names of the matches, once their timed ticks have begun."""

    wait_until(lambda: client.call("status")["requests"]["batch"] > 12, "the matches tick")
    return [name for name in names(client) if "-match-" in name]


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
