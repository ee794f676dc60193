"""The ops and keys that put a whole tick in one batch: their column forms, their refusals, and that all of it comes
through a copy, a restart, an export, a recording and the gateway. cases/tick.json has their plain forms."""

import base64
import json
import pathlib
import tempfile
import unittest
import urllib.request
from typing import Any

from common import BOX, RAY, ServerTest, new_world, put, rows_of
from harness import PATIENCE, UNHURRIED, Client, column, run, serve, values_of
from lift import HISTORY, QUESTIONS, TICK, assert_same, play

LINE = {"type": "mesh", "vertices": [0, -1, 0, 0, 0, 1], "indices": [0, 1, 1, 2]}
SCAN = {"op": "scan"}


def get(client: Client, world: str, body: int, **keys: Any) -> Any:
    return client.batch(world, {"op": "get", "body": body, **keys})[0]["bodies"][0]


def change(body: Any, **keys: Any) -> dict[str, Any]:
    return {"op": "set", "body": body, **keys}


class Keys(ServerTest):
    def setUp(self) -> None:
        self.client = self.start("--max-rows", "1000").connect()
        self.world = new_world(self.client, history=8)

    def batch(self, *ops: dict[str, Any]) -> Any:
        return self.client.batch(self.world, *ops)

    def test_set_takes_every_key_of_put_and_leaves_the_others(self) -> None:
        keys = {"shape": {"type": "sphere", "radius": 2}, "position": [1, 2], "rotation": 3, "scale": 4, "layers": 5}
        keys |= {"owner": 6, "one_way": [0, 7], "one_way_margin": 8, "material": 65535, "label": "é" * 128, "parent": 2}
        self.batch(put(1), put(2))
        plain = expected = get(self.client, self.world, 1)
        for key, value in keys.items():
            self.batch(change(1, **{key: value}))
            expected = expected | {key: value}
            self.assertEqual(get(self.client, self.world, 1) | expected, get(self.client, self.world, 1))
        self.batch(change(**plain))
        self.assertEqual(get(self.client, self.world, 1), plain)

    def test_a_change_of_parent_leaves_the_body_where_it_is(self) -> None:
        self.batch(put(1, position=[10, 0], rotation=0.5, scale=3), put(2, position=[10, 4], rotation=2))
        self.batch(change(2, parent=1))
        child = get(self.client, self.world, 2)
        self.assertAlmostEqual(child["rotation"], 1.5)
        self.assertAlmostEqual(abs(complex(*child["position"])), 4)
        self.batch(change(2, parent=0), change(1, position=[0, 0]))
        free = get(self.client, self.world, 2)
        self.assertEqual((free["position"], free["rotation"]), (child["world_position"], child["world_rotation"]))
        self.assertAlmostEqual(complex(*free["position"]), 10 + 4j)
        self.assertNotIn("world_position", free)

    def test_a_child_in_the_past(self) -> None:
        ticks = [{"op": "commit", "tick": tick} for tick in range(3)]
        self.batch(put(1), put(2, parent=1, position=[0, 2]), ticks[0])
        self.batch(change(1, position=[8, 0]), change(2, position=[0, 4]), ticks[1])
        self.batch(change(1, position=[100, 0], teleport=True), ticks[2], {"op": "remove", "body": 1})
        halfway, held = (get(self.client, self.world, 2, at=at) for at in (0.5, 1.5))
        self.assertEqual((halfway["position"], halfway["world_position"]), ([0, 3], [4, 3]))
        self.assertEqual(held["world_position"], [8, 4])

    def test_columns_of_parents_and_materials(self) -> None:
        rows = {"count": 3, "body": column("I", [1, 2, 3])}
        self.batch(put(**rows, parent=column("Q", [0, 1, 2]), material=column("H", [7, 8, 9]), position=[3, 0]))
        (found,) = self.batch(RAY | {"count": 1, "to": [20, 0], "mode": "all"})
        self.assertEqual(values_of("H", found["material"]), [7, 8, 9])
        self.assertEqual(values_of("d", found["point"])[::2], [2, 5, 8])
        # Each row is checked against the world as the rows before it have left it.
        self.batch(change(column("I", [3, 2, 1]), count=3, parent=column("I", [0, 3, 2]), material=1))
        self.assertEqual(
            [(b["parent"], b["material"]) for b in self.batch(SCAN)[0]["bodies"]], [(2, 1), (3, 1), (0, 1)]
        )
        error = self.refusal("bad_request", self.batch, change(**rows, parent=column("I", [3, 1, 2])))
        self.assertEqual(error["row"], 2)

    def test_a_parts_material_wins_over_the_bodys(self) -> None:
        parts = [{"shape": BOX, "position": [0, 3 * i], "material": m} for i, m in enumerate([4, 0, None])]
        self.batch(put(1, shape={"type": "compound", "parts": parts}, material=9))
        self.batch(put(2, shape=LINE | {"materials": column("H", [5, 6])}, position=[0, 10], material=9))
        for y, material in (0, 4), (3, 0), (6, 9), (9.5, 5), (10.5, 6):
            ball, path = {"type": "circle", "radius": 0.1}, {"from": [-4, y], "to": [4, y]}
            results = self.batch(
                {"op": "ray", **path},
                {"op": "sweep", "shape": ball, **path},
                {"op": "overlap", "shape": ball, "position": [0, y]},
                {"op": "nearest", "position": [-2, y], "within": 2},
                put(3, shape=ball, position=[-4, y], layers=0),
                {"op": "move", "body": 3, "by": [8, 0]},
            )
            self.assertEqual([result["hits"][0]["material"] for result in results if result], [material] * 5)

    def test_anchors_in_columns(self) -> None:
        self.batch(put(1, position=[0, 5], layers=2), put(2, position=[10, 0], layers=2), put(3, position=[5, 0]))
        self.batch({"op": "commit", "tick": 1}, change(1, position=[0, 0]))
        anchors = {"from_body": column("I", [1, 0, 8, 1, 9]), "to_body": column("Q", [2, 2, 2, 7, 9])}
        for at in {}, {"at": 1}:
            (found,) = self.batch({"op": "ray", "count": 5, "from": [2, 0], "to": [0, 0], "mask": 1, **anchors, **at})
            self.assertEqual(values_of("d", found["t"]), [0.25, 0.25, 1, 1, 1])
            self.assertEqual(found["missing"], [8, 7, 9])
        (found,) = self.batch({"op": "overlap", "count": 3, "position": [5, 0], "from_body": column("I", [1, 4, 2])})
        self.assertEqual((values_of("I", found["offsets"]), found["missing"]), ([0, 1, 1, 1], [4]))

    def test_many_families_move_at_once_and_are_undone(self) -> None:
        """Enough bodies that the engine shifts them in bulk. Two of them have children of their own."""
        world = new_world(self.client)
        parents = [0 if body % 10 == 1 else body - (body - 1) % 10 for body in range(1, 201)] + [5, 139]
        places = [[0, 3 * (body // 10)] if body % 10 == 1 else [3 * ((body - 1) % 10), 0] for body in range(1, 201)]
        rows = {"count": 202, "parent": column("I", parents), "position": column("d", places + [[0, 100]] * 2)}
        self.client.batch(world, put(column("I", range(1, 203)), **rows))

        def shift(x: float) -> dict[str, Any]:
            return change(
                column("I", range(1, 201, 10)), count=20, position=column("d", [[x, 3 * i] for i in range(20)])
            )

        def found(x: float) -> list[int]:
            points = [[x + 3 * (i % 10), 3 * (i // 10)] for i in range(200)] + [[x + 12, 100], [x + 24, 139]]
            (result,) = self.client.batch(world, {"op": "overlap", "count": 202, "position": column("d", points)})
            return values_of("Q", result["body"])

        for x in 100, 200, 300:
            self.client.batch(world, shift(x))
            self.refusal("bad_request", self.client.batch, world, shift(-500), change(1, parent=2))
            self.assertEqual((found(x), found(-500)), (list(range(1, 203)), []))

    def test_columns_of_until_and_sight(self) -> None:
        self.batch(put(1, position=[0, -6], layers=2), put(2, position=[3, 6], layers=4), {"op": "commit", "tick": 0})
        self.batch(change(1, position=[0, 6]), {"op": "commit", "tick": 1}, put(3, position=[-6, 0], layers=0))
        times = {"at": column("d", [0, 0, 0.75]), "until": column("d", [1, 0.25, 9])}
        dot = {"type": "circle", "radius": 0}
        (flown,) = self.batch(
            {"op": "sweep", "count": 3, "shape": dot, "from_body": 3, "from": [0, 0], "to": [6, 0], **times}
        )
        self.assertEqual((values_of("Q", flown["body"]), values_of("d", flown["until"])), ([1, 0, 0], [1, 0.25, 1]))
        self.assertAlmostEqual(values_of("d", flown["t"])[0], 5 / 12, 3)
        blast = {"op": "nearest", "count": 2, "position": [6, 6], "within": 9, "mask": 2, "sight": column("I", [4, 1])}
        self.assertEqual(values_of("I", self.batch(blast)[0]["offsets"]), [0, 0, 1])

    def test_a_column_of_shapes_for_a_move(self) -> None:
        self.batch(put(1, position=[0, 3]), put(8), put(9, position=[9, 0]))
        tall = {"type": "box", "half": column("f", [[1, 2.5], [1, 3]])}
        (moved,) = self.batch({"op": "move", "count": 2, "body": column("I", [8, 9]), "by": [1, 0], "shape": tall})
        self.assertEqual([row["resized"] for row in rows_of(moved, 2)], [False, True])
        self.assertEqual([get(self.client, self.world, body)["shape"]["half"] for body in (8, 9)], [[1, 1], [1, 3]])

    def test_a_column_of_pushes(self) -> None:
        self.batch(put(1), put(2, position=[10, 0]), put(8, position=[0, 2], layers=2, owner=80))
        self.batch(put(9, position=[13, 0], layers=2), put(10, parent=9, position=[0, 5]))
        before = self.client.call("info", world=self.world)["revision"], self.batch(SCAN)
        push = {"op": "push", "count": 3, "body": column("I", [1, 5, 2]), "movers": 2, "up": [0, 1]}
        push["position"] = column("d", [[1, 1], [0, 0], [15, 0]])
        (asked,) = self.batch(push | {"dry": True})
        self.assertEqual((self.client.call("info", world=self.world)["revision"], self.batch(SCAN)), before)
        self.assertEqual(self.batch(push), [asked])
        self.assertEqual(asked["missing"], [5])
        self.assertEqual((values_of("I", asked["offsets"]), values_of("Q", asked["owner"])), ([0, 1, 1, 2], [80, 0]))
        self.assertEqual((values_of("d", asked["position"]), asked["carried"]), ([1, 3, 17, 0], b"\1\0"))
        self.assertEqual(get(self.client, self.world, 10)["world_position"], [17, 5])

    def test_bad_input_names_its_field_and_changes_nothing(self) -> None:
        self.batch(*(put(body, parent=body - 1) for body in range(1, 17)), put(20), put(21, parent=20))
        self.batch(put(30, position=[-1e9, 0]), put(31, position=[1e9, 0]), put(32, position=[1e9, 9], layers=2))
        self.batch(put(33, position=[1e9 - 3, 9]))
        before = self.batch(SCAN)
        for op, words in [
            (put(17, parent=16), ".parent: under 16, body 17 would be in a chain of more than 16"),
            (change(20, parent=15), ".parent: under 15"),
            (change(1, parent=9), "own ancestor"),
            (put(40, parent=40), "own ancestor"),
            (put(40, parent=41), ".parent: there is no body 41"),
            (change(30, parent=31), ".parent: the pose of body 30 would pass the largest coordinate"),
            (put(40, material=65536), ".material"),
            (put(40, count=2, material=b"\0\0\0"), ".material"),
            (put(40, label="x" * 257), ".label"),
            (change(1, label=b"\xff"), ".label"),
            (put(40, shape=LINE | {"materials": [1]}), ".materials: expected one for each of the 2 segments"),
            (put(40, shape=LINE | {"materials": b"\0\0\0"}), ".materials"),
            (put(40, shape=LINE | {"materials": [1, -1]}), ".materials"),
            (put(40, shape={"type": "compound", "parts": [{"shape": BOX, "material": 0.5}]}), ".parts[0].material"),
            ({"op": "move", "body": 21, "by": [1, 0], "dry": True}, ".body: 21 follows its parent"),
            ({"op": "move", "body": 20, "by": [1, 0], "shape": LINE}, ".shape"),
            (RAY | {"from_body": -1}, ".from_body"),
            (RAY | {"to_body": 0.5}, ".to_body"),
            (RAY | {"op": "sweep", "shape": BOX, "until": 1}, ".at: required with until"),
            (RAY | {"op": "sweep", "shape": BOX, "at": 2, "until": 1}, ".until"),
            ({"op": "nearest", "position": [0, 0], "within": 1, "sight": 1 << 32}, ".sight"),
            ({"op": "push", "body": 20}, ".movers"),
            ({"op": "push", "body": 20, "movers": 1, "position": [0, float("nan")]}, ".position"),
            ({"op": "push", "body": 20, "movers": 1, "rotation": [0, 0, 0, 1]}, ".rotation"),
            ({"op": "push", "body": 20, "movers": 1, "up": [0, 1], "max_slope": 2}, ".max_slope"),
            ({"op": "push", "body": 20, "movers": 1, "step": 0.3}, ".up"),
            ({"op": "push", "body": 20, "movers": 1, "fields": ["t"]}, ".fields"),
            ({"op": "push", "body": 20, "movers": 1, "up": [0, 0]}, ".up"),
            ({"op": "push", "body": 33, "movers": 2, "position": [1e9, 9]}, ".position: body 32 would end past"),
        ]:
            with self.subTest(words):
                error = self.refusal("bad_request", self.batch, change(1, position=[5, 5]), op)
                self.assertIn(words, error["message"])
                self.assertEqual(self.batch(SCAN), before)

    def test_descendants_count_against_the_limit_on_rows(self) -> None:
        self.batch(put(1), put(column("I", range(2, 602)), count=600, parent=1))
        self.batch(change(1, count=2, position=[1, 0]))
        error = self.refusal("too_large", self.batch, change(1, count=900, position=[2, 0]))
        self.assertIn("follow their parents", error["message"])
        self.assertEqual(get(self.client, self.world, 2)["world_position"], [1, 0])


class Everywhere(ServerTest):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)

    def command(self, *arguments: Any) -> str:
        done = run(*map(str, arguments))
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return str(done.stdout)

    def test_a_copy(self) -> None:
        client = self.start().connect()
        answers = play(client)
        client.call("create", world="copy", history=4, **{"from": "w"})
        assert_same(self, client, "copy", answers)
        assert_same(self, client, "w", answers)

    def test_a_restart(self) -> None:
        data = ("--data", str(self.folder))
        with serve(*UNHURRIED, *data) as server:
            client = server.connect()
            answers = play(client, durable=True)
            client.call("create", world="copy", durable=True, history=4, **{"from": "w"})
            server.kill()
        client = self.start(*data).connect()
        assert_same(self, client, "w", answers)
        assert_same(self, client, "copy", answers)

    def test_an_export(self) -> None:
        server, path = self.start(), self.folder / "w.collided"
        answers, address = play(server.connect()), ("--server", f"127.0.0.1:{server.port}")
        self.command("export", path, "--world", "w", *address)
        self.command("import", path, "--world", "again", *address)
        assert_same(self, server.connect(), "again", answers)

    def test_a_recording_that_opens_with_the_world(self) -> None:
        data, path = ("--data", str(self.folder / "data")), self.folder / "traffic"
        with serve(*UNHURRIED, *data) as server:
            answers = play(server.connect(), durable=True)
        with serve(*UNHURRIED, *data, "--record", str(path)) as server:
            client = server.connect()
            assert_same(self, client, "w", answers)
            play(client, replace=True, durable=False)
        figures = json.loads(self.command("replay", path, "--speed", 0, "--json"))
        self.assertEqual(figures["differences"], 0)
        self.assertGreater(figures["compared"], 5 + len(HISTORY))

    def test_the_gateway(self) -> None:
        server = self.start("--http", "127.0.0.1:0")
        answers = play(server.connect())

        def post(method: str, **params: Any) -> Any:
            url, headers = f"http://127.0.0.1:{server.http}/v1/{method}", {"Content-Type": "application/json"}
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with opener.open(
                urllib.request.Request(url, json.dumps(params).encode(), headers), None, PATIENCE
            ) as reply:
                return json.load(reply, object_hook=lambda map: base64.b64decode(map["$bin"]) if "$bin" in map else map)

        post("create", world="web", dim=3, history=4)
        for ops in HISTORY:
            post("batch", world="web", ops=ops)
        self.assertEqual(post("batch", world="web", ops=QUESTIONS)["results"], answers[0])
        self.assertEqual(post("batch", world="web", ops=TICK)["results"], answers[1])


if __name__ == "__main__":
    unittest.main()
