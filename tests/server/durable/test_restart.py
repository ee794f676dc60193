"""What is there after a restart."""

import random

from contents import Writer, balls, state
from data_directory import DataDirectoryTest
from harness import column, serve, wait_until


class Restart(DataDirectoryTest):
    def test_random_writes_come_back_bit_for_bit(self) -> None:
        writers = {f"world {seed}": Writer(seed, 2 + seed % 2) for seed in range(4)}
        expected = {}
        for round in range(5):
            with self.serve() as server:
                client = server.connect()
                for world, writer in writers.items():
                    if round == 0:
                        client.call("create", world=world, dim=writer.dim, durable=True, history=5, tolerance=0.01)
                    else:
                        self.assertEqual(state(client, world), expected[world])
                    for _ in range(12):
                        client.batch(world, *writer.batch())
                    expected[world] = state(client, world)
                if round % 2:
                    server.kill()

    def test_the_latest_tick_is_back_but_no_history(self) -> None:
        ray = {"op": "ray", "from": [-5, 1], "to": [5, 1], "at": 7}
        with self.serve() as server:
            client = server.connect()
            client.call("create", world="w", dim=2, durable=True, history=10)
            client.batch("w", balls(1, 1), {"op": "commit", "tick": 7}, {"op": "remove", "body": 1})
        with self.serve() as server:
            client = server.connect()
            self.assertEqual(client.call("info", world="w")["tick"], 7)
            self.assertEqual(client.batch("w", ray)[0]["error"]["code"], "no_history")
            self.assertEqual(self.refusal(client.batch, "w", {"op": "commit", "tick": 7}).code, "stale_tick")
            self.assertEqual(client.batch("w", balls(1, 1), {"op": "commit", "tick": 8}, ray)[2]["at"], 8)

    def test_from_replace_and_drop(self) -> None:
        with self.serve() as server:
            client, writer = server.connect(), Writer(9, 3)
            client.call("create", world="level", dim=3)
            for _ in range(20):
                client.batch("level", *writer.batch())
            for world in ("replaced", "demoted", "dropped"):
                client.call("create", world=world, dim=2, durable=True)
                client.batch(world, balls(1, 3))
            client.call("create", world="copy", durable=True, ttl=1000, **{"from": "level"})
            client.call("create", world="replaced", durable=True, replace=True, **{"from": "level"})
            client.call("create", world="demoted", dim=2, durable=False, replace=True)
            client.call("drop", world="dropped")
            client.batch("copy", *writer.batch())
            client.call("create", world="level", durable=True, replace=True, **{"from": "level"})
            expected = {world: state(client, world) for world in ("copy", "level", "replaced")}
            server.kill()
        with self.serve("--max-worlds", "1") as server:
            client = server.connect()
            listed = [info["world"] for info in client.call("list")["worlds"]]
            self.assertEqual({world: state(client, world) for world in listed}, expected)

    def test_a_world_dropped_by_its_ttl_stays_dropped(self) -> None:
        with self.serve() as server:
            client = server.connect()
            client.call("create", world="w", dim=2, durable=True, ttl=0.01)
            wait_until(lambda: not client.call("list")["worlds"], "the ttl has run out")
            server.kill()
        with self.serve() as server:
            self.assertNotIn("loaded 1 ", server.log())
            self.assertEqual(server.connect().call("list")["worlds"], [])

    def test_durable_needs_somewhere_to_store(self) -> None:
        with serve() as server:
            refusal = self.refusal(server.connect().call, "create", world="w", dim=2, durable=True)
            self.assertEqual(refusal.code, "bad_request")
            self.assertIn("--data", refusal.message)


class Size(DataDirectoryTest):
    def test_it_follows_the_world_and_not_its_age(self) -> None:
        with self.serve() as server:
            client = server.connect()
            client.call("create", world="w", dim=2, durable=True)
            for step in range(150):  # 10 MB of changes to a world of 70 kB.
                client.batch("w", balls(1, 2000, step))
                if step % 5 == 0:  # No compaction begins while another is under way, however long that takes.
                    server.wait_until_idle()
            expected = state(client, "w")
        self.assertLess(self.size(), 1_500_000)
        with self.serve() as server:
            self.assertEqual(state(server.connect(), "w"), expected)

    def test_it_shrinks_with_the_world(self) -> None:
        with self.serve() as server:
            client = server.connect()
            for x, world in enumerate(("emptied", "dropped")):
                client.call("create", world=world, dim=2, durable=True)
                client.batch(world, balls(1, 30_000, x))
        self.assertGreater(self.size(), 2_000_000)
        with self.serve() as server:
            client = server.connect()
            client.call("drop", world="dropped")
            client.batch("emptied", {"op": "remove", "count": 29_999, "body": column("I", range(2, 30_001))})
        self.assertLess(self.size(), 600_000)

    def test_a_mesh_is_stored_once_however_it_is_shared_or_moved(self) -> None:
        rng = random.Random(1)
        vertices = column("f", [rng.uniform(0, 100) for _ in range(9000)])
        mesh = {"type": "mesh", "vertices": vertices, "indices": column("I", range(3000))}  # 48 kB
        rows = {"op": "put", "count": 50}
        with self.serve() as server:
            client = server.connect()
            client.call("create", world="w", dim=3, durable=True)
            client.batch("w", {**rows, "body": column("I", range(1, 51)), "shape": mesh})
            client.batch("w", {"op": "define", "name": "m", "shape": mesh})
            for step in range(2):
                client.batch("w", {**rows, "body": column("I", range(51, 101)), "shape": "m"})
                client.batch("w", {"op": "set", "body": 1, "position": [step, 0, 0]})
        self.assertLess(self.size(), 150_000)
