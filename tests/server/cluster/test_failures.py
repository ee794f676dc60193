"""Nodes that die, freeze or lose the database, and a database that crashes, all under writes."""

import os
import signal
import time

from contents import balls
from fleet import APPEND, FleetTest, Scribe, address, ask_http
from harness import PATIENCE, wait_until

RAY = {"op": "ray", "from": [-5, 1], "to": [5, 1]}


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
        os.waitid(os.P_PID, victim.process.pid, os.WSTOPPED)  # Until then, some of its threads may still answer.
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
        durable, client = scribes[0].world, victim.connect()
        idle, retaken = (self.create_on(victim, name)["world"] for name in ("idle", "retaken"))
        match = Scribe([victim], self.create_on(victim, "match"))
        self.stack.callback(match.stopping.set)
        self.relay.stall_after = APPEND
        self.assertTrue(self.relay.cut.wait(PATIENCE))
        scribes[0].progress()
        self.assertEqual(self.code_of(client.batch, durable, RAY), "unavailable")
        other = self.nodes[1].connect()
        other.call("create", world=retaken, dim=2)
        self.assertEqual(self.code_of(client.batch, retaken, balls(1, 1), RAY), "ok")
        match.progress()
        self.relay.cut.clear()
        for world in (durable, retaken):
            wait_until(lambda: self.code_of(client.batch, world, RAY) == "moved", "the node has caught up")
        for world in (match.world, idle):
            wait_until(lambda: self.code_of(other.call, "info", world=world) == "moved", "the world is back")
            self.assertIs(self.holder(world), victim)
        match.client.nodes = self.nodes
        self.assertEqual(self.nodes.pop(0).stop(), 0)
        self.assert_nothing_lost([*scribes, match])

    def test_database_down_for_longer_than_a_lease(self) -> None:
        durable, passing = self.scribes(durable=True), self.scribes()
        client = self.nodes[1].connect()
        self.database.crash()
        try:
            self.assertEqual(self.code_of(client.batch, durable[1].world, balls(1, 1)), "unavailable")
            self.assertEqual(self.error_of(client.batch, durable[1].world, balls(1, 1)), ("unavailable", False))
            for method, params in (("list", {}), ("create", {"world": "new", "dim": 2}), ("info", {"world": "new"})):
                self.assertEqual(self.error_of(client.call, method, **params), ("unavailable", False))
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
