"""Writes that the database is slow to take, refuses, or does not confirm."""

import select

from contents import balls, contents, state
from fleet import APPEND, FleetTest
from matches import RigWriter, past


class Writes(FleetTest):
    def test_a_lost_confirmation_may_have_applied(self) -> None:
        world, client = self.create_on(self.nodes[0], "w", durable=True)["world"], self.nodes[0].connect()
        self.relay.lose_reply_to = APPEND
        self.assertEqual(self.error_of(client.batch, world, balls(1, 5)), ("unavailable", True))
        info = self.anywhere.call("info", world=world)
        self.assertEqual((info["revision"], info["bodies"]), (1, 5))
        self.assertEqual(self.anywhere.call("batch", world=world, ops=[balls(6, 1)])["revision"], 2)

        self.relay.lose_reply_to = b"INSERT INTO collided_worlds"
        self.assertEqual(self.error_of(client.call, "create", world="new", dim=2), ("unavailable", True))
        self.anywhere.call("info", world="new")
        self.relay.lose_reply_to = b"DELETE FROM collided_worlds WHERE claim"
        self.assertEqual(self.error_of(client.call, "drop", world=world), ("unavailable", True))
        self.assertEqual(self.code_of(self.anywhere.call, "info", world=world), "no_world")

    def test_a_write_that_was_never_made_says_so(self) -> None:
        client = self.nodes[0].connect()
        # Only a lookup is lost. While there is no world, the node makes none of its own.
        self.relay.lose_reply_to = b"LEFT JOIN collided_worlds w ON name"
        self.assertEqual(self.error_of(client.call, "create", world="new", dim=2), ("unavailable", False))
        world = self.create_on(self.nodes[0], "w", durable=True)["world"]
        with self.database.locked("collided_records"):
            self.assertEqual(self.error_of(client.batch, world, balls(1, 5)), ("unavailable", False))
        self.assertIn((world, 0), [(info["world"], info["revision"]) for info in client.call("list")["worlds"]])

    def test_a_refused_write_changes_nothing(self) -> None:
        world = self.create_on(self.nodes[1], "w", durable=True)["world"]
        self.anywhere.batch(world, balls(1, 2))
        before = state(self.anywhere, world)
        self.database.sql("ALTER TABLE collided_records ADD CHECK (length(data) < 1000)")
        self.assertEqual(self.code_of(self.anywhere.batch, world, balls(1, 100, 3)), "storage")
        self.assertEqual(state(self.anywhere, world), before)
        self.anywhere.batch(world, balls(3, 1))

    def test_statements_behind_a_refused_one_work_later(self) -> None:
        """They were never prepared, as the database skips what follows an error."""
        node = self.nodes[1]
        world, client = self.create_on(node, "w", durable=True)["world"], node.connect()
        self.database.sql("CREATE TABLE refer (world bigint REFERENCES collided_worlds)")
        self.database.sql("INSERT INTO refer SELECT id FROM collided_worlds")
        self.assertEqual(self.code_of(client.call, "create", world=world, dim=3, replace=True), "unavailable")
        self.database.sql("DROP TABLE refer")
        self.assertEqual(client.call("create", world=world, dim=3, replace=True)["dim"], 3)

    def test_queries_do_not_wait_for_a_write(self) -> None:
        node, writer = self.nodes[1], RigWriter(5, 3)
        world, twin = (self.create_on(node, f"{d}", dim=3, durable=d, history=99)["world"] for d in (True, False))
        slow, reader = node.connect(), node.connect()
        self.database.lift_lock_timeout()
        for _ in range(8):
            ops = [op for _ in range(4) for op in writer.batch()]
            with self.database.locked("collided_records") as lock:
                request = slow.start("batch", world=world, ops=ops)
                lock.await_waiter()
                self.assertEqual(contents(reader, world), contents(reader, twin))
                self.assertFalse(select.select([slow.socket], [], [], 0)[0])
            self.assertEqual(slow.finish(request)["results"], reader.batch(twin, *ops))
        self.assertEqual(past(reader, world, writer.tick), past(reader, twin, writer.tick))
        node.stop()
        self.assertEqual(contents(self.anywhere, world), contents(self.anywhere, twin))

    def test_a_large_write_holds_up_no_other_world(self) -> None:
        node = self.nodes[1]
        large, small = (self.create_on(node, name, durable=True)["world"] for name in ("large", "small"))
        slow, quick = node.connect(), node.connect()
        self.database.lift_lock_timeout()
        with self.database.locked("collided_blobs") as lock:
            request = slow.start("batch", world=large, ops=[balls(1, 20_000)])
            lock.await_waiter()
            quick.batch(small, balls(1, 1))
            self.assertFalse(select.select([slow.socket], [], [], 0)[0])
        self.assertEqual(slow.finish(request)["revision"], 1)
