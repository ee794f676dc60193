"""Clients that do everything at once to the same few worlds."""

import collections
import contextlib
import http.client
import json
import random
import socket
import struct
from typing import Any

from contents import balls
from harness import PATIENCE, Client, Refused, Server
from questions import Player, in_columns, query

WORLDS = ("a", "b", "c", "d")
DIM = 2
# What follows from others' changes to the same worlds, or from a busy machine.
EXPECTED = {"no_world", "exists", "no_shape", "stale_tick", "timeout", "unavailable"}
TWINS = (5001, 5002)
PROBE_BOX = 2  # As in viewer/probe.h.


class Visitor:
    """One client. `done` counts what it did."""

    def __init__(self, server: Server, seed: int, views: bool = True) -> None:
        self.server, self.rng, self.player = server, random.Random(seed), Player(seed, DIM)
        self.client = Client(server.port)
        self.views = ("frame", "past", "probe") if views else ()
        self.done: collections.Counter[str] = collections.Counter()

    def act(self) -> None:
        weights = {self.play: 8, self.twins: 6, self.crowd: 1, self.create: 2, self.drop: 0.3}
        weights |= {self.look: 1, self.browse: 2, self.hang_up: 2}
        action = self.rng.choices(list(weights), list(weights.values()))[0]
        try:
            action(self.rng.choice(WORLDS))
            self.done[action.__name__] += 1
        except Refused as refusal:
            if refusal.code not in EXPECTED and "expected a convex" not in refusal.message:
                raise
            self.done["refused"] += 1

    def play(self, world: str) -> None:
        self.player.tick = self.client.call("info", world=world).get("tick", 0)
        self.player.defined = []
        self.client.batch(world, *self.player.turn(4, 6))

    def twins(self, world: str) -> None:
        """Two bodies are only ever written together, so whoever sees them apart has seen half a batch."""
        found = self.client.batch(world, {"op": "get", "body": TWINS})[0]["bodies"]
        assert not found or found[0]["position"] == found[1]["position"], found
        put = {"op": "put", "shape": {"type": "circle", "radius": 1}, "position": [self.rng.random(), 50]}
        self.client.batch(world, put | {"body": TWINS[0]}, query(self.rng, DIM, 0), put | {"body": TWINS[1]})

    def long_ops(self) -> list[dict[str, Any]]:
        """Too long for a loop, so that workers share it."""
        rays = in_columns(self.rng, {"op": "ray", "from": [-9, 120], "to": [9, 300], "fields": ["body"]}, 100)
        return [rays | {"count": 20000, "from": rays["from"] * 200, "to": rays["to"] * 200}]

    def crowd(self, world: str) -> None:
        self.client.batch(world, *[balls(100, 800, self.rng.random())][: self.rng.randrange(2)], *self.long_ops())

    def create(self, world: str) -> None:
        rng = self.rng
        settings = {"dim": DIM, "history": rng.choice([0, 8]), "durable": rng.random() < 0.5}
        settings |= {"from": rng.choice([None, *WORLDS]), "ttl": rng.choice([None, None, 0.05])}
        self.client.call("create", world=world, replace=rng.random() < 0.5, **settings)

    def drop(self, world: str) -> None:
        self.client.call("drop", world=world)

    def look(self, world: str) -> None:
        self.client.call(self.rng.choice(["list", "status", "hello"]))
        self.client.call("info", world=world)

    def browse(self, world: str) -> None:
        body = json.dumps({"world": world, "ops": [query(self.rng, DIM, 0), {"op": "remove", "body": 1}]})
        view = json.dumps({"world": world, "at": 1, "to": [5, 5, 0], "shape": PROBE_BOX, "size": 1})
        views = [("POST", "/view/" + name, view) for name in self.views]
        asked = self.rng.choice([("POST", "/v1/batch", body), ("GET", "/metrics", None), *views])
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.server.http, PATIENCE)) as connection:
            connection.request(*asked, {"Content-Type": "application/json"})
            if self.rng.random() < 0.7:
                response = connection.getresponse()
                answer = response.read()
                assert response.status == 200 or json.loads(answer)["code"] in EXPECTED, answer

    def hang_up(self, world: str) -> None:
        with Client(self.server.port) as client:
            client.start("batch", world=world, ops=self.rng.choice([self.long_ops(), [balls(40, 5)]]))
            client.start("create", world=self.rng.choice(WORLDS), **{"from": world, "durable": True})
            client.send(b"\x94\x00\x01\xa5batch"[: self.rng.randrange(9)])
            client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", self.rng.randrange(2), 0))
