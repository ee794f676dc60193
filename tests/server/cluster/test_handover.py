"""Nodes that leave on SIGTERM."""

import json
import os
import subprocess

from contents import Writer, balls, state
from fleet import FleetTest, address
from harness import PATIENCE, PROGRAM, wait_until
from matches import RigWriter, past


class Handover(FleetTest):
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

        self.stop_all()  # With nobody left to take them, worlds wait in the database.
        client = self.add_node().connect()
        self.assertEqual({world: state(client, world) for world in expected}, expected)
        self.assertEqual(
            len(client.call("list")["worlds"]), int(self.database.sql("SELECT count(*) FROM collided_worlds"))
        )

    def test_the_load_tester_loses_no_connection_to_a_node_that_left(self) -> None:
        old, survivor = self.nodes[0], self.nodes[1].connect()
        play = "platformer", "--bodies", "50", "--matches", "6", "--tick-rate", "30", "--seconds", "60", "--json"
        command = [PROGRAM, "load", *play, "--server", ",".join(map(address, self.nodes))]

        def matches_have_ticked(count: int) -> None:
            def revisions() -> list[int]:
                worlds = survivor.call("list")["worlds"]
                return [info["revision"] for info in worlds if "-match-" in info["world"]]

            wait_until(lambda: len(revisions()) == 6, "the matches are there")
            goal = max(revisions()) + count
            wait_until(lambda: min(revisions()) >= goal, "they tick")

        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as load:
            try:
                matches_have_ticked(5)
                self.assertEqual(old.stop(), 0)
                matches_have_ticked(5)
            finally:
                load.terminate()
            figures = json.loads(load.communicate(timeout=PATIENCE)[0])
        self.assertEqual((figures["errors"], figures["lost_connections"]), (0, 0))

    def test_the_history_goes_along(self) -> None:
        writers = {f"w{seed}": RigWriter(seed, 2 + seed % 2) for seed in range(int(os.getenv("COLLIDED_SEEDS", 12)))}
        for seed, (world, writer) in enumerate(writers.items()):
            self.anywhere.call(
                "create", world=world, dim=writer.dim, durable=seed % 4 < 2, history=(3, 12, 99)[seed % 3]
            )

        def everything() -> object:
            return {w: (state(self.anywhere, w), past(self.anywhere, w, writer.tick)) for w, writer in writers.items()}

        for _ in range(3):  # Every world moves, and some again with a history that they were handed.
            for world, writer in writers.items():
                self.anywhere.batch(world, *(op for _ in range(12) for op in writer.batch()))
            before = everything()
            self.assertEqual(self.nodes[0].stop(), 0)
            self.add_node("--listen", address(self.nodes.pop(0)))
            self.assertTrue(everything() == before)
        self.assertEqual(self.database.sql("SELECT count(*) FROM collided_records WHERE revision < 0"), "0")

    def test_a_world_that_the_database_refuses_is_named(self) -> None:
        node = self.nodes[1]
        match, kept = self.create_on(node, "match")["world"], self.create_on(node, "kept", durable=True)["world"]
        self.anywhere.batch(match, balls(1, 1))
        self.database.sql("ALTER TABLE collided_records ADD CONSTRAINT full_disk CHECK (revision < 1)")
        self.assertEqual(node.stop(), 1)
        self.assertIn(f'lost the world "{match}"', node.log())
        self.assertRegex(node.log(), "the handover failed: 1 worlds are lost.*full_disk")
        self.assertEqual(self.code_of(self.anywhere.call, "info", world=kept), "ok")

    def test_without_the_database_every_world_is_named(self) -> None:
        node = self.nodes[1]
        match, kept = self.create_on(node, "match")["world"], self.create_on(node, "kept", durable=True)["world"]
        self.database.crash()
        try:
            self.assertEqual(node.stop(), 1)
        finally:
            self.database.start()
        self.assertIn(f'lost the world "{match}"', node.log())
        self.assertIn(f'did not hand over the durable world "{kept}"', node.log())
        self.assertEqual(self.code_of(self.anywhere.call, "info", world=kept), "ok")
