"""What worlds share in memory, they share on disk and after a restart, and it goes when the last of them does."""

import os
import random
import stat

from contents import state
from data_directory import DataDirectoryTest
from harness import Refused, column, wait_until
from sharing import SharingWriter, boxes, copy, memory, terrain

SEEDS = int(os.environ.get("COLLIDED_SEEDS", 2))
LEVEL = terrain(120)


class Sharing(DataDirectoryTest):
    def assert_memory_comes_back(self, fill, *flags):
        with self.serve(*flags) as server:
            fill(server.connect())
            server.clients[0].close()
            worlds = server.connect().call("list")["worlds"]
            wait_until(lambda: server.clients[1].call("status")["connections"] == 1, "the writer's buffers are freed")
            before = memory(server.clients[1])
        with self.serve(*flags) as server:
            client = server.connect()
            self.assertEqual(client.call("list")["worlds"], worlds)
            server.wait_until_idle()
            self.assertLess(memory(client), 1.5 * before)
            self.assertNotIn("--max-memory", server.log())

    def test_copies_of_a_level_open_under_the_limit_that_they_were_made_with(self):
        def fill(client):
            client.call("create", world="level", dim=3, durable=True)
            client.batch("level", {"op": "put", "body": 1, "shape": LEVEL}, boxes(2, 10_000))
            for match in range(20):
                copy(client, f"match {match}", "level", durable=True)
                client.batch(f"match {match}", boxes(100_000, 16, match), {"op": "remove", "body": 2 + match})

        self.assert_memory_comes_back(fill, "--max-memory", "24M")
        self.assertLess(self.sql("SELECT sum(length(data)) FROM blobs")[0][0], 1_300_000)  # One level is 1.1 MB.

    def test_a_source_shares_with_its_one_copy(self):
        def fill(client):
            client.call("create", world="level", dim=3, durable=True)
            for first in range(1, 4000, 1000):  # Too little for a snapshot.
                client.batch("level", boxes(first, 1000))
            copy(client, "match", "level", durable=True)

        self.assert_memory_comes_back(fill)

    def test_copies_that_have_each_changed_a_third(self):
        def fill(client):
            client.call("create", world="level", dim=3)
            client.batch("level", boxes(1, 6000))
            for match in range(8):
                copy(client, str(match), "level", durable=True)
                client.batch(str(match), boxes(1, 1600, match + 1))
            client.call("drop", world="level")

        self.assert_memory_comes_back(fill)

    def test_copies_share_many_names(self):
        def fill(client):
            client.call("create", world="level", dim=3, durable=True)
            ball = {"type": "sphere", "radius": 1}
            client.batch("level", *({"op": "define", "name": str(n), "shape": ball} for n in range(5000)))
            for match in range(10):
                copy(client, str(match), "level", durable=True)
                client.batch(str(match), {"op": "define", "name": "player", "shape": ball})
                copy(client, f"{match} again", str(match), durable=True)

        self.assert_memory_comes_back(fill)

    def test_a_shape_that_is_sent_twice_is_held_once(self):
        with self.serve() as server:
            client = server.connect()
            used = [memory(client)]
            for world in "abcd":
                client.call("create", world=world, dim=3, durable=True)
                client.batch(world, {"op": "define", "name": world, "shape": LEVEL})
                server.wait_until_idle()
                used.append(memory(client))
            self.assertLess(used[4] - used[1], (used[1] - used[0]) / 2)
        self.assertLess(self.size(), 700_000)

    def test_a_directory_opens_under_a_lower_limit_too(self):
        with self.serve() as server:
            client = server.connect()
            for y, world in enumerate("ab"):
                client.call("create", world=world, dim=3, durable=True)
                client.batch(world, boxes(1, 25_000, y))
        with self.serve("--max-memory", "8M") as server:
            client = server.connect()
            self.assertIn("--max-memory", server.log())
            self.assertEqual(self.refusal(client.batch, "a", boxes(30_000, 5000)).code, "no_memory")
            client.call("drop", world="b")
            client.batch("a", boxes(1, 1, 5))
            client.call("drop", world="a")
            wait_until(lambda: memory(client) < 4 << 20, "the worlds are freed")
            client.call("create", world="c", dim=3)
            with self.assertRaises(Refused):
                for first in range(1, 100_000, 500):
                    client.batch("c", boxes(first, 500))
            self.assertLess(memory(client), 8 << 20)

    def test_blobs_go_with_their_last_user(self):
        with self.serve() as server:
            client = server.connect()
            client.call("create", world="a", dim=3, durable=True)
            client.batch("a", {"op": "put", "body": 1, "shape": LEVEL}, boxes(2, 10_000))
            copy(client, "b", "a", durable=True)
            expected = state(client, "b")
            client.call("drop", world="a")
        with self.serve() as server:
            client = server.connect()
            self.assertEqual(state(client, "b"), expected)
            client.call("drop", world="b")
        for table in ("records", "blobs", "blob_needs", "record_needs", "obsolete", "marked_blobs"):
            self.assertEqual(self.sql(f"SELECT count(*) FROM {table}"), [(0,)], table)

    def test_a_shape_goes_when_its_world_lets_go_of_it(self):
        with self.serve() as server:
            client = server.connect()
            client.call("create", world="w", dim=3, durable=True)
            client.batch("w", boxes(2, 1000))
            for seed in range(4):
                client.batch("w", {"op": "define", "name": "ground", "shape": terrain(120, seed)})
                client.batch("w", {"op": "put", "body": 1, "shape": "ground"})
        with self.serve() as server:
            client = server.connect()
            server.wait_until_idle()  # A compaction at the start would keep the next one from beginning.
            before = memory(client)
            client.batch("w", {"op": "undefine", "name": "ground"}, {"op": "remove", "body": 1})
            # The mesh takes 1.3 MB. What else is held depends on when the last snapshot was taken.
            wait_until(lambda: memory(client) < before - 1_200_000, "the mesh is freed")
        self.assertLess(self.sql("SELECT sum(length(data)) FROM blobs")[0][0], 100_000)

    def test_random_writes_copies_and_drops_come_back_bit_for_bit(self):
        for seed in range(SEEDS):
            rng, dim = random.Random(seed), 2 + seed % 2
            writer, expected = SharingWriter(seed, dim), {}
            for _ in range(4):
                with self.serve() as server:
                    client = server.connect()
                    self.assertEqual({world: state(client, world) for world in expected}, expected)
                    worlds = list(expected)
                    if not worlds:
                        worlds.append(client.call("create", world=f"{seed}", dim=dim, durable=True)["world"])
                    for _ in range(12):
                        world, other = rng.choice(worlds), f"{seed}.{rng.randrange(4)}"
                        writer.write(client, world, rng.randrange(8))
                        if rng.random() < 0.2 and len(worlds) > 1:
                            client.call("drop", world=world)
                            worlds.remove(world)
                        else:
                            copy(client, other, world, durable=True, replace=True)
                            worlds = sorted({*worlds, other})
                    expected = {world: state(client, world) for world in worlds}
                    if rng.random() < 0.5:
                        server.kill()

    def test_a_family_may_be_turned_upside_down_in_one_batch(self):
        ids = list(range(1, 17))

        def chain(order):
            loosen = {"op": "set", "count": 16, "body": column("I", ids), "parent": 0}
            return loosen, {"op": "set", "count": 15, "body": column("I", order[1:]), "parent": column("I", order[:-1])}

        with self.serve() as server:
            client = server.connect()
            client.call("create", world="w", dim=3, durable=True)
            client.batch("w", boxes(1, 16), *chain(ids))
            copy(client, "before", "w", durable=True)
            client.batch("w", *chain(ids[::-1]))
            copy(client, "after", "w", durable=True)
            client.batch("after", {"op": "set", "body": 15, "parent": 0}, {"op": "remove", "body": 16})
            expected = [state(client, world) for world in ("w", "before", "after")]
        with self.serve() as server:
            self.assertEqual([state(server.connect(), world) for world in ("w", "before", "after")], expected)


class Defaults(DataDirectoryTest):
    def test_replace_keeps_a_world_durable(self):
        with self.serve() as server:
            client = server.connect()
            for world in ("copied", "emptied", "reused", "demoted"):
                client.call("create", world=world, dim=3, durable=True)
                client.batch(world, boxes(1, 3))
            copy(client, "copied", "copied", replace=True, history=9)
            client.call("create", world="emptied", dim=2, replace=True)
            client.call("create", world="reused", dim=2, replace=True, reuse=True)
            client.call("create", world="demoted", dim=2, replace=True, durable=False)
            server.kill()
        with self.serve() as server:
            found = [(w["world"], w["bodies"], w["history"]) for w in server.connect().call("list")["worlds"]]
            self.assertEqual(found, [("copied", 3, 9), ("emptied", 0, 0), ("reused", 0, 0)])

    def test_only_the_owner_reads_the_files(self):
        self.addCleanup(os.umask, os.umask(0))
        with self.serve() as server:
            server.connect().call("create", world="w", dim=2, durable=True)
            modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (self.data, *self.data.iterdir())}
        self.assertEqual(modes, {"data": 0o700, "worlds.db": 0o600, "worlds.db-wal": 0o600, "worlds.db-reserve": 0o600})
