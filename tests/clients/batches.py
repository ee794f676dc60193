"""What a batch builder must do while nothing fails."""

import json
import os
import random
from array import array
from typing import Any

from driving import HERE, ClientTest

BOX = {"type": "box", "half": [1, 1]}
PARENT = 100


class RandomOps:
    """Runs of like ops, of every kind and with every optional key."""

    def __init__(self, seed: int, dim: int) -> None:
        self.random, self.dim, self.tick = random.Random(seed), dim, 0

    def vector(self, low: float = -6, high: float = 6) -> list[float]:
        return [self.random.uniform(low, high) for _ in range(self.dim)]

    def body(self) -> int:
        return self.random.choice([self.random.randint(1, 24), 2**53 - self.random.randint(1, 4)])

    def shape(self, kind: str) -> Any:
        return {
            "box": {"type": "box", "half": self.vector(0.3, 1.5)},
            "sphere": {"type": "sphere", "radius": self.random.uniform(0.3, 1.5)},
            "capsule": {"type": "capsule", "a": self.vector(-1, 1), "b": self.vector(-1, 1), "radius": 0.5},
            "hull": {"type": "hull", "points": [self.vector(-1, 1) for _ in range(5)]},
            "same": {"type": "sphere", "radius": 1},
        }[kind]

    def keys(self, op: str, shape: str, same: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The keys that the op needs, and the ones that it may have."""
        pick = self.random.choice
        rotation = self.random.uniform(-4, 4) if self.dim == 2 else [*self.vector(), 1]
        pose = {"rotation": rotation, "layers": pick([1, 2, 3, -1, 2**31]), "teleport": pick([True, False])}
        pose |= {"scale": pick([1, 1.5]), "owner": pick([0, 2, 2**40]), "material": pick([0, 7, 65535]), "label": "é"}
        seen = {
            "mask": pick([1, 3, -1, -2]),
            "ignore": pick([self.body()] * 9 + [[1, 2]]),
            "ignore_owner": pick([0, 2]),
        }
        query = {**seen, "at": self.random.uniform(-1, self.tick + 1), "limit": same["limit"]}
        query["from_body"] = pick([0, 3, self.body()])
        cast, path = {**query, "mode": same["mode"], "inside": False}, {"from": self.vector(), "to": self.vector()}
        cast["to_body"] = pick([0, 3, self.body()])
        body, solid, place = {"body": self.body()}, {"shape": self.shape(shape)}, {"position": self.vector()}
        timed = {"at": cast["at"], "until": cast["at"] + self.random.uniform(0, 2)} if same["timed"] else {}
        # No child is moved or pushed, and no parent is a child, so that no batch is refused.
        child = {"body": self.random.randint(101, 106), "parent": pick([0, PARENT])}
        sight = {"sight": pick([0, 1, -1])}
        lift = {"mask": seen["mask"], "ignore": seen["ignore"], "rotation": rotation, "dry": True, "fields": ["stuck"]}
        character = {"up": [0, 1, 0][: self.dim], "dry": True, "cross": 2, "bounce": 2**31, "fields": ["response"]}
        return {
            "put": ({**body, **solid, **place}, pose),
            "set": ({**body, **place}, {**pose, **solid}),
            "put child": ({**child, **solid, **place}, pose),
            "set child": (child, {**pose, **place}),
            "remove": (body, {}),
            "push": ({**body, **place, "movers": pick([1, 3, -1])}, {**lift, "up": character["up"]}),
            "move": ({**body, same["goal"]: self.vector()}, {**seen, **character, **solid}),
            "ray": (path, {**cast, "graze": False, "fields": ["t", "exit_normal"]}),
            "sweep": ({**path, **solid, **timed}, {**cast, "rotation": rotation, "fields": ["body", "depth"]}),
            "overlap": (place, {**query, **solid, "fields": ["owner"]}),
            "nearest": ({**place, "within": self.random.uniform(0, 5)}, {**query, **sight, "fields": ["distance"]}),
        }[op]

    def run(self, op: str) -> list[dict[str, Any]]:
        pick = self.random.choice
        shape = pick(["box", "sphere", "capsule", "hull", "same"])
        same = {"limit": pick([1, 2]), "mode": pick(["closest", "all"]), "goal": pick(["to", "by"])}
        same["timed"] = pick([True, False])
        chosen = [key for key in self.keys(op, shape, same)[1] if self.random.random() < 0.4]
        rows = [self.keys(op, shape, same) for _ in range(self.random.randint(3, 8))]
        return [{"op": op.split()[0], **needed, **{key: free[key] for key in chosen}} for needed, free in rows]

    def batch(self) -> list[dict[str, Any]]:
        self.tick += 1
        kinds = ["put", "put", "set", "remove", "move", "move", "ray", "ray", "sweep", "overlap", "nearest"]
        kinds += ["put child", "set child", "push"]
        self.random.shuffle(kinds)
        parent = {"op": "put", "body": PARENT, "shape": self.shape("box"), "position": self.vector(), "layers": 4}
        ops = [op for kind in kinds for op in self.run(kind)]
        return [parent, *ops, {"op": "commit", "tick": self.tick}, {"op": "scan"}]


class Batches(ClientTest):
    """With a server, and with a local engine."""

    def new_twin(self, **settings: Any) -> str:
        """A world on the server, to be given the same ops without a client."""
        return self.direct.call("create", world=self.new_name(), **settings)["world"]

    def test_common_cases(self) -> None:
        for case in json.loads((HERE / "cases.json").read_text()):
            world = self.new_world(**case["world"])
            for batch in case["batches"]:
                with self.subTest(case["name"]):
                    ops = batch.pop("ops")
                    answer = self.send(world, *ops)
                    self.expect(batch, answer)

    def test_packed_results_equal_plain_ones(self) -> None:
        for seed in range(int(os.environ.get("SEEDS", 2))):
            ops = RandomOps(seed, 2 + seed % 2)
            world, twin = self.new_world(dim=ops.dim, history=3), self.new_twin(dim=ops.dim, history=3)
            for _ in range(5):
                batch = ops.batch()
                plain = self.direct.call("batch", world=twin, ops=batch)["results"]
                for result in plain:
                    result.get("error", {})["may_have_applied"] = False
                with self.subTest(seed=seed, tick=ops.tick):
                    self.expect({"results": plain}, self.send(world, *batch), exact=True)
        packed = {op["op"] for message in self.proxy.seen for op in message[3][0].get("ops", []) if "count" in op}
        if not self.local:
            self.assertEqual(packed, {"put", "set", "remove", "move", "push", "ray", "sweep", "overlap", "nearest"})

    def test_a_bad_op_among_like_ones_gets_the_plain_error(self) -> None:
        world, twin = self.new_world(), self.new_twin(dim=2)
        faults = [("body", 1.5), ("body", -1), ("body", 0), ("body", True), ("position", [1, 2, 3]), ("position", 1)]
        faults += [("position", ["1", 2]), ("position", [True, 2]), ("layers", 2**32), ("scale", -1), ("teleport", 1)]
        for key, value in faults:
            row = {"op": "put", "shape": BOX, "position": [0, 0], "layers": 1, "scale": 1, "teleport": False}
            ops = [{**row, "body": body} for body in range(1, 7)]
            ops[4][key] = value
            with self.subTest(key=key, value=value):
                plain = {**self.direct.call("batch", world=twin, ops=ops)["error"], "may_have_applied": False}
                self.expect({"error": plain}, self.send(world, *ops), exact=True)
        self.expect({"bodies": 0, "revision": 0}, self.driver.info(world))

    def test_an_error_names_the_row_of_an_op_with_a_count(self) -> None:
        rows = {"op": "put", "count": 3, "body": [1, 2, 3], "shape": BOX, "scale": [1, 1, -1]}
        self.expect({"error": {"op": 1, "row": 2}}, self.send(self.new_world(), {"op": "scan"}, rows))

    def test_columns_that_would_be_misread_are_refused(self) -> None:
        world = self.new_world()
        rows = {"op": "put", "count": 2, "body": [1, 2], "shape": BOX}
        faults = [("body", [1, 2, 3, 4]), ("body", [1, 2.5]), ("body", [1, -2]), ("position", [0] * 8)]
        faults += [("position", [[1, 2, 3], [4]]), ("position", [1, 2, 3, "4"]), ("layers", [1, 2**32])]
        for key, value in faults:
            answer = self.send(world, rows, {**rows, key: value})
            self.expect_error("bad_request", answer, f"ops[1].{key}: expected")
            self.expect({"error": {"op": 1}}, answer)
        self.assertNotIn("batch", [message[2] for message in self.proxy.seen])
        ray = {"op": "ray", "count": 2, "from": [0, 0], "to": [1, 1], "ignore": [1, 2]}
        self.expect_error("bad_request", self.send(world, ray), "ignore")

    def test_rows_and_meshes_may_be_nested_and_are_read_back(self) -> None:
        world = self.new_world()
        mesh = {"type": "mesh", "vertices": [[0, 0.1], [4, 0.1], [4, -3]], "indices": [[0, 1], [1, 2]]}
        circles = {"type": "sphere", "radius": [1, 2]}
        answer = self.send(
            world,
            {"op": "put", "body": 1, "shape": mesh},
            {"op": "put", "body": 2, "shape": {"type": "hull", "points": [20, 0, 22, 0, 21, 1]}},
            {
                "op": "put",
                "count": 2,
                "body": [3, 4],
                "shape": circles,
                "position": [[30, 0], [40, 0]],
                "layers": [1, -1],
            },
            {"op": "ray", "count": 3, "from": [[21, 4], [30, 4], [40, 4]], "to": [21, 0, 30, 0, 40, 0]},
            {"op": "get", "body": 1},
        )
        stored = {"vertices": [0, 0.1, 4, 0.1, 4, -3], "indices": [0, 1, 1, 2]}
        rays = {"body": [2, 3, 4], "t": [0.75, 0.75, 0.5]}
        self.expect({"results": [{}, {}, {}, rays, {"bodies": [{"shape": stored}]}]}, answer)

    def test_a_shape_is_sent_as_float32_only_if_that_is_within_the_tolerance(self) -> None:
        for tolerance, y, kept in (1e-4, 5_000_000.2, True), (1e-4, 100.1, False), (1e-6, 100.1, True):
            world = self.new_world(dim=3, tolerance=tolerance)
            mesh = {"type": "mesh", "vertices": [[0, y, 0], [0, y, 1], [1, y, 0]], "indices": [0, 1, 2]}
            field = {"type": "heightfield", "rows": 2, "columns": 2, "cell": [1, 1], "heights": [y] * 4}
            stored = y if kept else array("f", [y])[0]
            for key, shape in ("vertices", mesh), ("heights", field):
                answer = self.send(world, {"op": "put", "body": 1, "shape": shape}, {"op": "get", "body": 1})
                self.assertEqual(answer["results"][1]["bodies"][0]["shape"][key][1], stored)
                for message in self.proxy.seen[-1:]:
                    self.assertEqual(isinstance(message[3][0]["ops"][0]["shape"][key], list), kept)

    def test_nested_heights_must_have_the_rows_and_columns_given(self) -> None:
        world = self.new_world(dim=3)
        field = {"type": "heightfield", "cell": [1, 1], "heights": [[1, 2, 3], [4, 5, 6]]}
        put = {"op": "put", "body": 1}
        self.expect({"results": [{}]}, self.send(world, {**put, "shape": {**field, "rows": 2, "columns": 3}}))
        turned = {**put, "shape": {**field, "rows": 3, "columns": 2}}
        self.expect_error("bad_request", self.send(world, turned), "heights: expected 2 numbers in")

    def test_worlds_are_opened_listed_and_dropped(self) -> None:
        world = self.new_world(dim=3)
        epoch = self.driver.info(world)["epoch"]
        self.expect({"dim": 3, "epoch": epoch, "created": False}, self.driver.open(world))
        self.expect_error("exists", self.driver.create(world, {"dim": 3}))
        self.expect({"epoch": epoch, "created": False}, self.driver.create(world, {"dim": 3, "reuse": True}))
        self.expect({"dim": 3}, self.driver.create(f"{world}-é", {"from": world}))
        self.expect({"worlds": [{"world": f"{world}-é"}]}, self.driver.list({"after": world, "limit": 1}))
        self.expect({"results": []}, self.send(world))
        self.expect({}, self.driver.drop(world))
        self.expect_error("no_world", self.send(world, {"op": "scan"}))
        self.expect_error("unknown_method", self.driver.call("teleport", {}), "teleport")

    def test_replies_of_any_size_arrive_in_any_pieces(self) -> None:
        world = self.new_world()
        self.send(world, {"op": "put", "body": 7, "shape": BOX})
        ray = {"op": "ray", "from": [-3, 0], "to": [1, 0], "fields": ["body", "t"]}
        for cue, count in ("trickle", 20), ("pass", 20_000):
            self.proxy.cues = [cue]
            self.assertEqual(self.send(world, {**ray, "count": count})["results"][0]["t"], [0.5] * count)


class Local(ClientTest):
    """What only a local engine does."""

    def test_each_client_has_worlds_of_its_own_and_no_socket(self) -> None:
        world = self.new_world()
        self.connect("local:")
        self.expect_error("no_world", self.driver.info(world))
        self.assertEqual(self.proxy.connections, [])

    def test_what_needs_a_server_is_refused_by_name(self) -> None:
        for key, value in ("durable", True), ("ttl", 5):
            self.expect_error("bad_request", self.driver.create("kept", {"dim": 2, key: value}), key)
        self.expect_error("bad_request", self.driver.connect(["local:", self.server], {}), "expected HOST:PORT")

    def test_a_closed_engine_stays_closed(self) -> None:
        world = self.new_world()
        for _ in range(2):
            self.driver.close()
            self.expect_error("closed", self.send(world, {"op": "scan"}))

    def test_a_large_request_and_a_small_one_after_it_are_answered(self) -> None:
        world, count = self.new_world(), 30_000
        places = [value for i in range(count) for value in (3 * i, 0)]
        self.send(
            world, {"op": "put", "count": count, "body": [*range(1, count + 1)], "shape": BOX, "position": places}
        )
        found = self.send(world, {"op": "overlap", "position": places[-2:]})
        self.expect({"results": [{"hits": [{"body": count}]}]}, found)
