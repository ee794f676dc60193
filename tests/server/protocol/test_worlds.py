"""The methods, and a batch as a transaction."""

import concurrent.futures
import time
import unittest

from common import BOX, RAY, ServerTest, new_world, put
from harness import Refused, column, wait_until

SCAN = {"op": "scan"}


class Worlds(ServerTest):
    def setUp(self) -> None:
        self.server = self.start("--threads", "2")
        self.client = self.server.connect()
        self.call, self.batch = self.client.call, self.client.batch

    def ids(self, world: str) -> list[int]:
        return [body["body"] for body in self.batch(world, SCAN)[0]["bodies"]]

    def test_create_reuse_replace_and_drop(self) -> None:
        made = self.call("create", world="a", dim=3, history=4)
        settings = {"world": "a", "dim": 3, "tolerance": 1e-4, "history": 4, "durable": False}
        self.assertEqual(made, settings | {"epoch": made["epoch"], "revision": 0, "bodies": 0, "created": True})
        self.refusal("exists", self.call, "create", world="a", dim=3, history=4)
        self.assertEqual(self.call("create", world="a", dim=3, reuse=True), made | {"created": False})
        for key, value in (("dim", 2), ("history", 0), ("tolerance", 1), ("ttl", 5)):
            error = self.refusal("exists", self.call, "create", **{"world": "a", "dim": 3, "reuse": True, key: value})
            self.assertIn(key, error["message"])
        self.assertFalse(self.call("create", world="a", dim=3, reuse=True, replace=True)["created"])
        self.assertNotEqual(self.call("create", world="a", dim=2, reuse=True, replace=True)["epoch"], made["epoch"])
        self.refusal("stale_epoch", self.call, "batch", world="a", ops=[], epoch=made["epoch"])
        self.assertEqual(self.call("drop", world="a"), {})
        for method, more in (("info", {}), ("drop", {}), ("batch", {"ops": []})):
            self.assertIn('"a"', self.refusal("no_world", self.call, method, world="a", **more)["message"])

    def test_durable_needs_somewhere_to_go(self) -> None:
        error = self.refusal("bad_request", self.call, "create", world="a", dim=2, durable=True)
        self.assertIn("--data", error["message"])

    def test_list_pages_in_byte_order(self) -> None:
        names = ["B", "a", "a\0", "ab", "é"]
        for name in reversed(names):
            self.call("create", world=name, dim=2)
        for params, expected, more in (
            ({}, names, False),
            ({"limit": 5}, names, False),
            ({"after": "a", "limit": 2}, names[2:4], True),
            ({"after": "b"}, ["é"], False),
        ):
            page = self.call("list", **params)
            self.assertEqual(([info["world"] for info in page["worlds"]], page["more"]), (expected, more))

    def test_a_copy_goes_its_own_way(self) -> None:
        level = new_world(self.client, tolerance=0.01, history=2, ttl=1000)
        self.batch(level, {"op": "define", "name": "crate", "shape": BOX}, put(1, shape="crate"), put(2))
        copy = self.call("create", world="match", **{"from": level})
        self.assertEqual([copy.get(key) for key in ("tolerance", "bodies", "history", "ttl")], [0.01, 2, 0, None])
        self.batch("match", {"op": "remove", "body": 1}, put(3, shape="crate"))
        self.batch(level, {"op": "remove", "body": 2})
        self.assertEqual((self.ids(level), self.ids("match")), ([1], [2, 3]))
        self.call("drop", world=level)
        self.call("create", world="match", history=9, replace=True, **{"from": "match"})
        self.assertEqual(self.ids("match"), [2, 3])
        self.refusal("bad_request", self.call, "create", world="b", dim=3, **{"from": "match"})
        self.refusal("no_world", self.call, "create", world="match", replace=True, **{"from": level})
        self.assertEqual([info["world"] for info in self.call("list")["worlds"]], ["match"])

    def test_revision_counts_batches_that_write(self) -> None:
        world = new_world(self.client)
        dry = {"op": "move", "body": 1, "by": [1, 0], "dry": True}
        batches = ([], [put(1), put(2)], [RAY, dry], [{"op": "commit", "tick": 7}])
        self.assertEqual([self.call("batch", world=world, ops=ops)["revision"] for ops in batches], [0, 1, 1, 2])
        self.call("batch", world=world, ops=[put(3)], revision=2)
        self.refusal("stale_revision", self.call, "batch", world=world, ops=[put(4)], revision=2)
        info = self.call("info", world=world)
        self.assertEqual((info["revision"], info["bodies"], info["tick"]), (3, 3, 7))

    def test_a_refused_batch_takes_back_every_kind_of_write(self) -> None:
        world = new_world(self.client, history=4)
        self.batch(world, {"op": "define", "name": "a", "shape": BOX}, put(1), put(2), {"op": "commit", "tick": 1})
        looks = [SCAN, {"op": "shapes"}, RAY | {"mode": "all"}, RAY | {"at": 9}]
        before = self.call("info", world=world), self.batch(world, *looks)
        writes = [
            {"op": "remove", "body": 1},
            {"op": "move", "body": 2, "by": [3, 0]},
            {"op": "set", "body": 2, "layers": 8},
            {"op": "define", "name": "b", "shape": "a"},
            {"op": "undefine", "name": "a"},
            put(0, count=20000) | {"body": column("I", range(3, 20003))},
            {"op": "commit", "tick": 2},
            RAY,
        ]
        self.assertEqual(self.refusal("no_shape", self.batch, world, *writes, put(9, shape="a"))["op"], len(writes))
        self.assertEqual((self.call("info", world=world), self.batch(world, *looks)), before)

    def test_what_is_read_back_can_be_put_again(self) -> None:
        first, second = new_world(self.client, 3), new_world(self.client, 3)
        ball = {"type": "sphere", "radius": 0.5}
        shapes = [
            {"type": "capsule", "a": [0, 0, 0], "b": [0, 1, 0], "radius": 0.1},
            {"type": "hull", "points": [[0, 0, 0], [1, 0, 0], [1, 0, 0]]},
            {"type": "mesh", "vertices": column("f", range(9)), "indices": column("I", [0, 1, 2])},
            {"type": "heightfield", "rows": 2, "columns": 3, "heights": bytes(24), "cell": [1, 2], "holes": [1]},
            {"type": "compound", "parts": [{"shape": ball, "position": [1, 2, 3], "rotation": [0, 1, 0, 0]}]},
        ]
        keys = {"position": [1, 2, 3], "scale": 2, "layers": 6, "owner": 7, "one_way": [0, 2, 0], "one_way_margin": 1}
        self.batch(first, *(put(i + 1, shape=s, rotation=[1, 2, 3, 4], **keys) for i, s in enumerate(shapes)))
        self.batch(first, put(9, shape=ball))
        bodies = self.batch(first, SCAN)[0]["bodies"]
        self.assertEqual([body["shape"] for body in bodies], shapes + [ball])
        self.assertEqual({key: bodies[0][key] for key in keys}, keys)
        self.batch(second, *({"op": "put", **body} for body in bodies))
        self.assertEqual(self.batch(second, {"op": "get", "body": [9, 8, 5, 4, 3, 2, 1, 1]})[0]["bodies"], bodies)

    def test_named_parts_and_pages_of_shapes(self) -> None:
        world = new_world(self.client)
        pair = {"type": "compound", "parts": [{"shape": "b"}, {"shape": "b", "position": [3, 0]}]}
        defines = [{"op": "define", "name": name, "shape": s} for name, s in (("b", BOX), ("a", pair), ("c", "b"))]
        hits = self.batch(world, *defines, put(1, shape="a"), RAY | {"mode": "all"})[-1]["hits"]
        self.assertEqual([(hit["part"], hit["t"]) for hit in hits], [(0, 0.375), (1, 0.75)])
        pages = self.batch(world, {"op": "shapes", "after": "a", "limit": 1}, {"op": "shapes", "after": "b"})
        self.assertEqual(pages, [{"shapes": [{"name": n, "shape": BOX}], "more": n == "b"} for n in "bc"])
        for op in (RAY | {"op": "sweep", "shape": "a"}, {"op": "move", "body": 1, "by": [1, 0]}):
            self.assertIn("convex", self.refusal("bad_request", self.batch, world, op)["message"])

    def test_ttl_drops_only_an_idle_world(self) -> None:
        started = used = time.monotonic()
        idle, busy, lasting = (new_world(self.client, ttl=ttl) for ttl in (0.6, 0.6, None))

        def idle_is_gone() -> bool:
            nonlocal used
            now = time.monotonic()
            try:
                self.batch(busy, RAY)
                used = now
            except Refused:
                self.assertGreater(time.monotonic() - used, 0.6)
            return idle not in [info["world"] for info in self.call("list")["worlds"]]

        wait_until(idle_is_gone, "the idle world is dropped")
        self.assertGreater(time.monotonic() - started, 0.6)
        idle_is_gone()
        self.call("info", world=lasting)

    def test_nobody_sees_a_batch_half_done_while_worlds_come_and_go(self) -> None:
        ids = column("I", range(1, 3001))
        self.call("create", world="level", dim=2)
        self.batch("level", put(0, count=3000) | {"body": ids})
        self.call("create", world="match", **{"from": "level"})

        def work(number: int) -> None:
            client = self.server.connect()
            for step in range(25):
                if number == 0:
                    client.call("create", world="match", replace=True, **{"from": ("level", "match")[step % 2]})
                shift = {"op": "set", "count": 3000, "body": ids, "position": [number, step]}
                ends = {"op": "get", "body": [1, 3000]}
                ops = [ends, RAY | {"count": 5000, "mask": 0, "fields": ["t"]}, ends]
                results = client.batch("match", *ops, *[shift] * (number % 2))
                self.assertEqual(len({str(body["position"]) for r in results[:3:2] for body in r["bodies"]}), 1)

        with concurrent.futures.ThreadPoolExecutor(4) as threads:
            list(threads.map(work, range(4)))


if __name__ == "__main__":
    unittest.main()
