"""Nodes on one database, and clients that follow their worlds."""

import atexit
import contextlib
import functools
import http.client
import itertools
import json
import random
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Iterator, Optional

from database import Database, reserve_port
from harness import PATIENCE, UNHURRIED, Client, Refused, Server, serve
from relay import Relay

APPEND = b"SELECT collided_add_record(id, $2, $3, $4)"  # Part of the statement that stores a batch.


@functools.cache
def shared_database() -> Database:
    database = Database()
    atexit.register(database.close)
    return database


def address(node: Server) -> str:
    return f"127.0.0.1:{node.port}"


def memory_of(node: Server) -> int:
    with contextlib.closing(node.connect()) as client:
        return client.call("status")["memory_bytes"]


def ask_http(node: Server, path: str, params: Optional[dict[str, Any]] = None) -> tuple[int, bytes]:
    """A POST if there are params, or else a GET."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", node.http, timeout=PATIENCE)) as connection:
        if params:
            connection.request("POST", path, json.dumps(params), {"Content-Type": "application/json"})
        else:
            connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read()


class Follower(Client):
    """Follows `moved`, and tries another node when one is silent or unavailable."""

    def __init__(self, nodes: list[Server], timeout: float = PATIENCE) -> None:
        self.nodes, self.timeout = nodes, timeout
        self.link: Optional[Client] = None
        self.port, self.broken = nodes[0].port, 0

    def close(self) -> None:
        if self.link:
            self.link.close()
        self.link = None

    def call(self, method: str, **params: Any) -> Any:
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            port = random.choice(self.nodes).port
            try:
                self.link = self.link or Client(self.port)
                self.link.socket.settimeout(self.timeout)
                return self.link.call(method, **params)
            except Refused as refusal:
                if refusal.code == "moved":
                    port = int(refusal.error["address"].split(":")[1])
                elif refusal.code == "unavailable":
                    time.sleep(0.05)
                else:
                    raise
            except OSError:
                self.broken += self.link is not None
                time.sleep(0.05)
            self.close()
            self.port = port
        raise AssertionError(f"no node took {method}")


class Scribe(threading.Thread):
    """Adds one body a batch to a world, each exactly once, and notes the longest wait for an acknowledgement."""

    def __init__(self, nodes: list[Server], info: dict[str, Any]) -> None:
        super().__init__(daemon=True)
        self.client, self.world, self.epoch = Follower(nodes, timeout=1), info["world"], info["epoch"]
        self.acknowledged, self.longest_wait = 0, 0.0
        self.stopping = threading.Event()
        self.error: Optional[BaseException] = None
        self.start()

    def write(self) -> None:
        put = {"op": "put", "body": self.acknowledged + 1, "shape": {"type": "circle", "radius": 1}}
        try:
            self.client.call("batch", world=self.world, ops=[put], epoch=self.epoch, revision=self.acknowledged)
        except Refused as refusal:  # A resent batch may have been applied. Any other revision means lost writes.
            if refusal.code != "stale_revision" or f"is at {self.acknowledged + 1}," not in refusal.message:
                raise
        self.acknowledged += 1

    def run(self) -> None:
        try:
            while not self.stopping.wait(0.02):
                start = time.monotonic()
                self.write()
                self.longest_wait = max(self.longest_wait, time.monotonic() - start)
        except BaseException as error:
            self.error = error

    def progress(self) -> None:
        """Waits for writes that began after now."""
        goal, deadline = self.acknowledged + 3, time.monotonic() + PATIENCE
        while self.acknowledged < goal:
            assert not self.error and time.monotonic() < deadline, f"{self.world}: {self.error!r}"
            time.sleep(0.01)

    def lost(self) -> int:
        """Stops, and counts the acknowledged bodies that are not there."""
        self.stopping.set()
        self.join()
        assert not self.error, f"{self.world}: {self.error!r}"
        with self.client:
            found = self.client.batch(self.world, {"op": "scan", "limit": 1_000_000})[0]["bodies"]
        return len(set(range(1, self.acknowledged + 1)) - {body["body"] for body in found})


class ClusterTest(unittest.TestCase):
    """Starts with no node. `nodes` are those that run, and `url` is where new ones find the database."""

    def setUp(self) -> None:
        self.stack = contextlib.ExitStack()
        self.addCleanup(self.stack.close)
        self.nodes: list[Server] = []

    def run(self, result: Any = None) -> Any:
        """Shows the ends of the nodes' logs if the test fails."""
        self.logs: list[str] = []
        before = len(result.failures + result.errors)
        super().run(result)
        if len(result.failures + result.errors) > before:
            print(*self.logs[-8:], sep="\n", flush=True)
        return result

    def use_shared_database(self) -> None:
        self.database = shared_database()
        self.database.empty()
        self.url = self.database.url()

    def own_database(self, *primary: Database, own_clock: bool = False) -> Database:
        return self.stack.enter_context(contextlib.closing(Database(*primary, own_clock=own_clock)))

    def start_nodes(self, urls: list[str], *flags: str) -> None:
        self.stack.enter_context(self.servers_of(urls, *flags))
        self.anywhere = self.stack.enter_context(Follower(self.nodes))

    @contextlib.contextmanager
    def servers_of(self, urls: list[str], *flags: str) -> Iterator[None]:
        """They start together, and so race to create the tables. They stop together too."""
        with ThreadPoolExecutor(len(urls)) as threads:  # A server lives only as long as the thread that started it.
            started = threading.Barrier(len(urls))

            def enter(server: Any) -> Server:
                started.wait()
                return server.__enter__()

            def listen() -> tuple[str, ...]:
                """The port stays this test's when the node has gone, for its successor and for clients that ask on."""
                if "--listen" in flags:
                    return ()
                return "--listen", f"127.0.0.1:{self.stack.enter_context(reserve_port()).getsockname()[1]}"

            common = "--threads", "1", *UNHURRIED
            servers = [serve("--cluster", url, *listen(), *common, *flags) for url in urls]
            running = list(threads.map(enter, servers))
            self.nodes.extend(running)
            try:
                yield
            finally:
                self.logs[:0] = [node.log()[-4000:] for node in running]
                list(threads.map(lambda server: server.__exit__(None, None, None), servers))

    def add_node(self, *flags: str) -> Server:
        self.stack.enter_context(self.servers_of([self.url], *flags))
        return self.nodes[-1]

    def stop_all(self) -> None:
        for node in self.nodes:
            node.process.terminate()
        self.assertEqual([node.process.wait(PATIENCE) for node in self.nodes], [0] * len(self.nodes))
        self.nodes.clear()

    def holder(self, world: str) -> Server:
        self.anywhere.call("info", world=world)
        return next(node for node in self.nodes if node.port == self.anywhere.port)

    def create_on(self, node: Server, name: str, **settings: Any) -> dict[str, Any]:
        """Creates worlds, named `name` and a number, until one lands on the node.

        None does while the node is late with its renewal.
        """
        deadline = time.monotonic() + PATIENCE
        for number in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count()):
            info = self.anywhere.call("create", world=f"{name} {number}", **{"dim": 2, **settings})
            if self.holder(info["world"]) is node:
                return info
            if number >= len(self.nodes):
                time.sleep(0.05)
        raise AssertionError("no world went to the node")

    def scribes(self, **settings: Any) -> list[Scribe]:
        """One for a new world on each node, in order."""
        infos = [self.create_on(node, f"scribe {settings} {i}", **settings) for i, node in enumerate(self.nodes)]
        scribes = [Scribe(self.nodes, info) for info in infos]
        for scribe in scribes:
            self.stack.callback(scribe.stopping.set)
            scribe.progress()
        return scribes

    def assert_nothing_lost(self, scribes: list[Scribe]) -> None:
        for scribe in scribes:
            scribe.progress()
        self.assertEqual([scribe.lost() for scribe in scribes], [0] * len(scribes))
        waits = ", ".join(f"{scribe.longest_wait:.2f}" for scribe in scribes)
        print(f"{self._testMethodName}: {sum(s.acknowledged for s in scribes)} writes, longest waits {waits} s")

    def code_of(self, call: Any, *arguments: Any, **params: Any) -> str:
        """The error's code, or "ok"."""
        try:
            call(*arguments, **params)
        except Refused as refusal:
            return refusal.code
        return "ok"

    def error_of(self, call: Any, *arguments: Any, **params: Any) -> tuple[str, Optional[bool]]:
        """The error's code, and its `may_have_applied`."""
        with self.assertRaises(Refused) as caught:
            call(*arguments, **params)
        return caught.exception.code, caught.exception.error.get("may_have_applied")


class FleetTest(ClusterTest):
    """Starts with three nodes. The first reaches the database through `relay`."""

    def setUp(self) -> None:
        super().setUp()
        self.use_shared_database()
        self.relay = self.stack.enter_context(contextlib.closing(Relay(self.database.port)))
        self.start_nodes([self.database.url(self.relay.port), self.url, self.url], "--http", "127.0.0.1:0")
