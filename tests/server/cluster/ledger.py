"""Clients that send each write once, and note what they were told about it."""

import collections
import itertools
import random
import threading
import time
from typing import Any, Optional

from harness import PATIENCE, Client, Refused, Server

ACKNOWLEDGED, REFUSED, UNKNOWN = "acknowledged", "refused", "unknown"
BALL = {"type": "sphere", "radius": 1}


class Worker(threading.Thread):
    """Repeats `step` until it is stopped."""

    PAUSE = 0.2

    def __init__(self, nodes: list[Server]) -> None:
        super().__init__(daemon=True)
        self.nodes, self.port = nodes, nodes[0].port
        self.link: Optional[Client] = None
        self.tally: collections.Counter[str] = collections.Counter()
        self.acknowledged = 0
        self.stopping = threading.Event()
        self.error: Optional[BaseException] = None
        self.start()

    def step(self) -> None:
        raise NotImplementedError

    def run(self) -> None:
        try:
            while not self.stopping.wait(self.PAUSE):
                self.step()
        except BaseException as error:
            self.error = error
        self.turn_to(0)

    def turn_to(self, port: int) -> None:
        if self.link:
            self.link.close()
        self.link, self.port = None, port

    def send(self, method: str, **params: Any) -> tuple[str, Any]:
        """The outcome, and the result if there is one."""
        outcome, result, elsewhere = REFUSED, None, random.choice(self.nodes).port
        try:
            self.link = self.link or Client(self.port)
            self.link.socket.settimeout(3)
            outcome = UNKNOWN
            outcome, result = ACKNOWLEDGED, self.link.call(method, **params)
            self.acknowledged += 1
        except Refused as refusal:
            assert refusal.code in ("moved", "unavailable", "no_world"), refusal
            outcome = UNKNOWN if refusal.error.get("may_have_applied") else REFUSED
            self.turn_to(int(refusal.error["address"].split(":")[1]) if refusal.code == "moved" else elsewhere)
        except OSError:
            self.turn_to(elsewhere)
        self.tally[f"{method} {outcome}"] += 1
        return outcome, result

    def progress(self) -> None:
        goal, deadline = self.acknowledged + 2, time.monotonic() + PATIENCE
        while self.acknowledged < goal:
            assert not self.error and time.monotonic() < deadline, repr(self.error or self.tally)
            time.sleep(0.01)

    def stop(self) -> None:
        self.stopping.set()
        self.join()
        assert not self.error, repr(self.error)


class Ledger:
    """The writes to one world. Write n puts the bodies 2n and 2n + 1."""

    def __init__(self, info: dict[str, Any]) -> None:
        self.world, self.epoch, self.durable = info["world"], info["epoch"], info["durable"]
        self.numbers = itertools.count(1)
        self.outcomes: dict[int, str] = {}
        self.revisions: dict[int, int] = {}  # To the write that was told it.
        self.latest = 0  # A write that was acknowledged.

    def check(self, client: Client) -> None:
        outcomes = dict(self.outcomes)
        reply = client.call("batch", world=self.world, epoch=self.epoch, ops=[{"op": "scan", "limit": 1_000_000}])
        bodies = collections.Counter(body["body"] // 2 for body in reply["results"][0]["bodies"])
        assert set(bodies.values()) <= {2}, f"{self.world}: a batch applied by half"
        assert len(bodies) == reply["revision"], f"{self.world}: {len(bodies)} writes at {reply['revision']}"
        wrong = {n: told for n, told in outcomes.items() if told != UNKNOWN and (n in bodies) != (told == ACKNOWLEDGED)}
        assert not wrong, f"{self.world}: {wrong}"


class Writer(Worker):
    def __init__(self, nodes: list[Server], ledger: Ledger) -> None:
        self.ledger = ledger
        super().__init__(nodes)

    def step(self) -> None:
        ledger = self.ledger
        number, earlier = next(ledger.numbers), ledger.latest
        puts = [{"op": "put", "body": 2 * number + i, "shape": BALL, "position": [number, 3 * i, 0]} for i in (0, 1)]
        look = {"op": "get", "body": 2 * (earlier or number)}
        ledger.outcomes[number], reply = self.send("batch", world=ledger.world, epoch=ledger.epoch, ops=[*puts, look])
        if reply:
            assert reply["results"][2]["bodies"], f"{ledger.world}: write {number} did not see write {earlier}"
            assert ledger.revisions.setdefault(reply["revision"], number) == number, f"{ledger.world}: {reply}"
            ledger.latest = number


class Creator(Worker):
    """Creates durable copies of the level, and drops most of them."""

    PAUSE = 0.4

    def __init__(self, nodes: list[Server]) -> None:
        self.exists: dict[str, Optional[bool]] = {}  # None where it is not known.
        super().__init__(nodes)

    def step(self) -> None:
        world = f"copy {len(self.exists)}"
        outcome, _ = self.send("create", world=world, durable=True, **{"from": "level"})
        self.exists[world] = {ACKNOWLEDGED: True, REFUSED: False, UNKNOWN: None}[outcome]
        for _ in range(2):  # The first may only learn where the world is.
            if self.exists[world] and len(self.exists) % 10:
                self.exists[world] = {ACKNOWLEDGED: False, REFUSED: True, UNKNOWN: None}[
                    self.send("drop", world=world)[0]
                ]

    def check(self, client: Client) -> None:
        listed = {info["world"] for info in client.call("list", limit=10_000)["worlds"]}
        wrong = {world: told for world, told in self.exists.items() if told is not None and told != (world in listed)}
        assert not wrong, wrong
        for world in listed:
            assert client.batch(world, {"op": "shapes"})[0]["shapes"], world
