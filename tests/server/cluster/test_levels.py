"""A level is stored once, travels to a node once, and is freed when nothing uses it."""

import contextlib
import pathlib
import re

from contents import contents
from database import poll
from fleet import ClusterTest, memory_of
from harness import Server, wait_until
from matches import terrain
from relay import Relay

RENEWAL_BYTES = 600  # At least. A slow machine sees more renewals for each match.
PLAYER = {"op": "put", "body": 2, "shape": {"type": "sphere", "radius": 1}}


def resident(node: Server) -> int:
    found = re.search(r"RssAnon:\s*(\d+)", pathlib.Path(f"/proc/{node.process.pid}/status").read_text())
    assert found
    return int(found[1]) * 1024


class Levels(ClusterTest):
    def setUp(self) -> None:
        super().setUp()
        self.use_shared_database()
        self.relay = self.stack.enter_context(contextlib.closing(Relay(self.database.port)))
        self.url = self.database.url(self.relay.port)

    def make_level(self, name: str, side: int, durable: bool = True) -> int:
        """Returns the size of its mesh."""
        mesh = terrain(side)
        self.anywhere.call("create", world=name, dim=3, durable=durable)
        self.anywhere.batch(name, {"op": "put", "body": 1, "shape": mesh})
        return len(mesh["vertices"]) + len(mesh["indices"])

    def stored(self) -> int:
        tables = "SELECT data FROM collided_blobs UNION ALL SELECT data FROM collided_records"
        return int(self.database.sql(f"SELECT coalesce(sum(length(data)), 0) FROM ({tables}) t"))

    def renewals(self) -> int:
        return int(self.database.sql("SELECT sum(renewals) FROM collided_nodes"))

    def age_blobs(self) -> None:
        self.database.sql("UPDATE collided_blobs SET touched = now() - interval '1 hour'")

    def test_matches_share_their_level_across_nodes_and_handovers(self) -> None:
        self.start_nodes([self.url] * 3)
        clients = [node.connect() for node in self.nodes]
        for durable in (True, False):
            level = f"level {durable}"
            size = self.make_level(level, 150, durable)

            def start_matches(numbers: range) -> None:
                for number in numbers:
                    world = f"match {durable} {number}"
                    clients[number % 3].call("create", world=world, durable=number % 2 == 0, **{"from": level})
                    self.anywhere.call("info", world=world)

            start_matches(range(6))
            before, renewals = self.relay.carried, self.renewals()
            start_matches(range(6, 36))
            carried = self.relay.carried - before - RENEWAL_BYTES * (self.renewals() - renewals)
            self.assertLess(carried / 30, 10_000)
        self.assertLess(self.stored(), 1.1 * size)

        expected, one_node = contents(self.anywhere, "match True 0"), max(map(memory_of, self.nodes))
        for _ in range(2):
            self.assertEqual(self.nodes.pop().stop(), 0)
        self.assertEqual(contents(self.anywhere, "match False 35"), expected)
        self.assertEqual(len(clients[0].call("list")["worlds"]), 74)
        self.assertLess(memory_of(self.nodes[0]), 1.5 * one_node)

    def test_a_level_is_freed_with_its_last_world(self) -> None:
        self.start_nodes([self.url])
        kept = self.make_level("level", 100)
        self.make_level("other", 101)
        self.anywhere.call("create", world="match", durable=True, **{"from": "level"})
        self.anywhere.batch("match", PLAYER)
        expected = contents(self.anywhere, "match")
        for world in ("level", "other"):
            self.anywhere.call("drop", world=world)

        def is_freed() -> bool:
            self.age_blobs()  # Each time, as a snapshot that is still being stored makes its blobs young again.
            return self.stored() < 1.1 * kept

        poll(is_freed, "the other level is freed")
        self.stop_all()
        self.assertEqual(contents(self.add_node().connect(), "match"), expected)

        self.make_level("other", 101)  # It is stored again.
        self.stop_all()
        self.assertEqual(self.add_node().connect().call("info", world="other")["bodies"], 1)

    def test_a_level_that_is_freed_while_it_is_read_is_not_taken_for_damaged(self) -> None:
        self.start_nodes([self.url])
        self.make_level("level", 100)
        self.stop_all()  # That leaves a snapshot, so the owner is not asked for one.
        self.add_node().connect().call("info", world="level")
        owner, client = self.nodes[0].connect(), self.add_node().connect()
        self.database.lift_lock_timeout()
        with self.database.locked("collided_blobs", "ACCESS EXCLUSIVE") as lock:
            request = client.start("create", world="match", **{"from": "level"})
            lock.await_waiter()
            owner.call("drop", world="level")
            lock.sql("DELETE FROM collided_blob_needs; DELETE FROM collided_blobs; COMMIT")
        self.assertEqual(self.code_of(client.finish, request), "no_world")

    def test_a_world_that_does_not_fit_goes_to_a_node_with_room(self) -> None:
        self.start_nodes([self.url])
        self.make_level("level", 400)
        self.anywhere.call("create", world="match", **{"from": "level"})
        expected = contents(self.anywhere, "match")
        small = [self.add_node("--max-memory", "16M") for _ in range(2)]
        self.assertEqual(self.nodes.pop(0).stop(), 0)
        wait_until(lambda: self.code_of(self.anywhere.call, "info", world="match") == "no_memory", "none has room")
        wait_until(lambda: "passed it to another node" in small[0].log() + small[1].log(), "one has passed it on")
        large = self.add_node()
        for world in ("level", "match"):
            self.assertEqual(contents(self.anywhere, world), expected)
            self.assertIs(self.holder(world), large)

    def test_a_node_keeps_no_buffers_of_a_level_that_was_dropped(self) -> None:
        self.url = self.database.url()
        self.start_nodes([self.url])
        empty, size = resident(self.nodes[0]), self.make_level("level", 700)
        self.anywhere.call("create", world="match", **{"from": "level"})
        for moved in (False, True):
            if moved:
                self.make_level("level", 700)
                self.anywhere.call("create", world="match", **{"from": "level"})
                self.stop_all()
                self.add_node()
            for world in ("match", "level"):
                self.anywhere.call("info", world=world)
                self.anywhere.call("drop", world=world)
            self.anywhere.close()
            wait_until(lambda: resident(self.nodes[0]) < empty + size / 2, "the memory is given back")
