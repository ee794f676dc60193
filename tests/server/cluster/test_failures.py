"""Nodes that die, freeze, leave or lose the database, and a database that crashes, all under writes."""

import select
import signal
import subprocess
import time

from contents import Writer, balls, contents, state
from fleet import FleetTest, address, ask_http
from harness import wait_until

RAY = {"op": "ray", "from": [-5, 1], "to": [5, 1]}
APPEND = b"SELECT collided_add_record(id, $2, $3, $4)"


class Failures(FleetTest):
    def test_killed_node(self) -> None:
        victim, scribes = self.nodes[1], self.scribes(durable=True)
        passing = self.create_on(victim, "passing")
        victim.kill()
        successor = self.add_node("--listen", address(victim))
        self.assertEqual(self.code_of(successor.connect().call, "info", world=scribes[1].world), "unavailable")
        self.assert_nothing_lost(scribes)
        self.assertEqual(self.code_of(self.anywhere.call, "info", world=passing["world"]), "no_world")

    def test_frozen_node(self) -> None:
        victim, scribes = self.nodes[1], self.scribes(durable=True)
        durable, passing = scribes[1].world, self.create_on(victim, "passing")["world"]
        requests = [(victim.connect(), world, op) for world in (durable, passing) for op in (RAY, balls(1, 1))]
        victim.process.send_signal(signal.SIGSTOP)
        self.stack.callback(victim.process.send_signal, signal.SIGCONT)
        scribes[1].progress()
        self.anywhere.close()
        self.anywhere.port = self.nodes[0].port
        self.anywhere.call("create", world=passing, dim=2)

        waiting = [(client, client.start("batch", world=world, ops=[op])) for client, world, op in requests]
        victim.process.send_signal(signal.SIGCONT)
        for client, request in waiting:
            self.assertIn(self.code_of(client.finish, request), ("moved", "unavailable"))
        for client, world, op in requests:
            wait_until(lambda: self.code_of(client.batch, world, op) != "unavailable", "the node has caught up")
            self.assertEqual(self.code_of(client.batch, world, op), "moved")
        self.assert_nothing_lost(scribes)
        self.create_on(victim, "rejoined")

    def test_node_cut_off_in_the_middle_of_a_transaction(self) -> None:
        victim, scribes = self.nodes[0], self.scribes(durable=True)
        durable, passing, client = scribes[0].world, self.create_on(victim, "passing")["world"], victim.connect()
        self.relay.stall_after = APPEND
        self.relay.cut.wait()
        scribes[0].progress()
        self.assertEqual(self.code_of(client.batch, durable, RAY), "unavailable")
        self.assertEqual(self.code_of(client.batch, passing, balls(1, 1), RAY), "ok")
        self.relay.cut.clear()
        wait_until(lambda: self.code_of(client.batch, passing, RAY) == "no_world", "the node has caught up")
        wait_until(lambda: self.code_of(client.batch, durable, RAY) == "moved", "the node has caught up")
        self.assert_nothing_lost(scribes)

    def test_database_down_for_longer_than_a_lease(self) -> None:
        durable, passing = self.scribes(durable=True), self.scribes()
        client = self.nodes[1].connect()
        self.database.crash()
        try:
            self.assertEqual(self.code_of(client.batch, durable[1].world, balls(1, 1)), "unavailable")
            for method, params in (("list", {}), ("create", {"world": "new", "dim": 2}), ("info", {"world": "new"})):
                self.assertEqual(self.code_of(client.call, method, **params), "unavailable")
            wait_until(lambda: self.code_of(client.batch, durable[1].world, RAY) == "unavailable", "the lease is over")
            wait_until(lambda: ask_http(self.nodes[1], "/readyz")[0] == 503, "the node is not ready")
            self.assertEqual(ask_http(self.nodes[1], "/healthz")[0], 200)
            self.assertEqual(ask_http(self.nodes[1], "/view/frame", {"world": durable[1].world})[0], 503)
            self.assertEqual(ask_http(self.nodes[1], "/view/frame", {"world": passing[1].world})[0], 200)
            time.sleep(1)
            for scribe in passing:
                scribe.progress()
            self.assertFalse(client.call("create", world=passing[1].world, dim=2, reuse=True)["created"])
        finally:
            self.database.start()
        self.assert_nothing_lost(durable + passing)
        wait_until(lambda: ask_http(self.nodes[1], "/readyz")[0] == 200, "the node is ready again")
        self.assertEqual([self.holder(scribe.world) for scribe in durable + passing], self.nodes * 2)

    def test_rolling_upgrade(self) -> None:
        scribes, expected = self.scribes(durable=True) + self.scribes(), {}
        for seed in range(4):
            world, writer = f"rich {seed}", Writer(seed, 3)
            self.anywhere.call("create", world=world, dim=3, durable=seed % 2 == 0, history=4, ttl=1000)
            for _ in range(15):
                self.anywhere.batch(world, *writer.batch())
            expected[world] = state(self.anywhere, world)
        for _ in range(3):
            self.assertEqual(self.nodes[0].stop(), 0)
            self.add_node("--listen", address(self.nodes.pop(0)))
        self.assert_nothing_lost(scribes)

        for node in self.nodes:  # With nobody left to take them, worlds wait in the database.
            node.process.terminate()
        self.assertEqual([node.process.wait() for node in self.nodes], [0, 0, 0])
        client = self.add_node().connect()
        self.assertEqual({world: state(client, world) for world in expected}, expected)
        self.assertEqual(
            len(client.call("list")["worlds"]), int(self.database.sql("SELECT count(*) FROM collided_worlds"))
        )

    def test_after_a_lost_reply_the_revision_tells(self) -> None:
        world, client = self.create_on(self.nodes[0], "w", durable=True)["world"], self.nodes[0].connect()
        self.relay.lose_reply_to = APPEND
        self.assertEqual(self.code_of(client.batch, world, balls(1, 5)), "unavailable")
        info = self.anywhere.call("info", world=world)
        self.assertEqual((info["revision"], info["bodies"]), (1, 5))
        self.assertEqual(self.anywhere.call("batch", world=world, ops=[balls(6, 1)])["revision"], 2)

    def test_a_refused_write_changes_nothing(self) -> None:
        world = self.create_on(self.nodes[1], "w", durable=True)["world"]
        self.anywhere.batch(world, balls(1, 2))
        before = state(self.anywhere, world)
        self.database.sql("ALTER TABLE collided_records ADD CHECK (length(data) < 1000)")
        self.assertEqual(self.code_of(self.anywhere.batch, world, balls(1, 100, 3)), "storage")
        self.assertEqual(state(self.anywhere, world), before)
        self.anywhere.batch(world, balls(3, 1))

    def test_queries_do_not_wait_for_a_write(self) -> None:
        node, writer = self.nodes[1], Writer(5, 3)
        world, twin = (self.create_on(node, f"{d}", dim=3, durable=d, history=99)["world"] for d in (True, False))
        slow, reader = node.connect(), node.connect()
        session = subprocess.Popen(self.database.psql(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.stack.enter_context(session)
        assert session.stdin and session.stdout
        for _ in range(8):
            ops = writer.batch() + writer.batch()
            print("BEGIN; LOCK collided.collided_records IN SHARE MODE; SELECT 1;", file=session.stdin, flush=True)
            session.stdout.readline()
            request = slow.start("batch", world=world, ops=ops)
            wait_until(lambda: self.database.sql("SELECT 1 FROM pg_locks WHERE NOT granted"), "the write waits")
            self.assertEqual(contents(reader, world), contents(reader, twin))
            self.assertFalse(select.select([slow.socket], [], [], 0)[0])
            print("COMMIT;", file=session.stdin, flush=True)
            self.assertEqual(slow.finish(request)["results"], reader.batch(twin, *ops))
        past = [{"op": "get", "body": list(range(1, 33)), "at": tick / 2} for tick in range(2 * writer.tick)]
        self.assertEqual(reader.batch(world, *past), reader.batch(twin, *past))
        node.stop()
        self.assertEqual(contents(self.anywhere, world), contents(self.anywhere, twin))
