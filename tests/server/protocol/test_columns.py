"""An op in column form gives the bits that its rows give as plain ops, wherever it runs."""

import random
import struct
import unittest
from typing import Any, Callable

from common import RAY, ServerTest, new_world, put, rows_of
from harness import Client, Refused, column, values_of

Op = dict[str, Any]
WHOLE = {"body": "IQ", "owner": "IQ", "ignore": "IQ", "ignore_owner": "IQ", "layers": "I", "mask": "I", "teleport": "B"}


class Maker:
    """Makes an op as rows and as columns. A function among its values is drawn once, or else for each row."""

    def __init__(self, seed: int, dim: int) -> None:
        self.random, self.dim = random.Random(seed), dim

    def number(self, low: float, high: float) -> Callable[[], float]:
        return lambda: struct.unpack("f", struct.pack("f", self.random.uniform(low, high)))[0]

    def vector(self, low: float, high: float, size: int = 0) -> Callable[[], list[float]]:
        return lambda: [self.number(low, high)() for _ in range(size or self.dim)]

    def whole(self, low: int, high: int) -> Callable[[], int]:
        return lambda: self.random.randint(low, high)

    def rotation(self) -> Callable[[], Any]:
        return self.number(-4, 4) if self.dim == 2 else self.vector(-1, 1, 4)

    def shape(self) -> Any:
        return self.random.choice(
            [
                {"type": "box", "half": self.vector(0.2, 2)},
                {"type": "sphere", "radius": self.number(0.2, 2)},
                {"type": "capsule", "a": self.vector(-1, 1), "b": self.vector(-1, 1), "radius": self.number(0, 1)},
                {"type": "hull", "points": [self.vector(-2, 2)() for _ in range(6)]},
                "rock",
            ]
        )

    def both(self, count: int, op: Op, top: bool = True) -> tuple[list[Op], Op]:
        rows: list[Op] = [{} for _ in range(count)]
        columns: Op = {"count": count} if top else {}
        for key, value in op.items():
            values: list[Any]
            if isinstance(value, dict):
                values, columns[key] = self.both(count, value, False)
            elif callable(value) and (key in ("body", "from") or self.random.random() < 0.7):
                values = [value() for _ in rows]
                columns[key] = column(self.random.choice(WHOLE.get(key, "d" if key == "at" else "fd")), values)
            else:
                columns[key] = value() if callable(value) else value
                values = [columns[key]] * count
            for row, one in zip(rows, values):
                row[key] = one
        return rows, columns

    def write(self) -> Op:
        keys = {"body": self.whole(1, 60), "position": self.vector(-9, 9), "rotation": self.rotation()}
        keys.update(shape=self.shape(), layers=self.whole(1, 7), teleport=lambda: self.random.random() < 0.2)
        if self.random.random() < 0.4:
            return {"op": "set", **keys}
        return {"op": "put", **keys, "scale": self.number(0.5, 1.5), "owner": self.whole(0, 5)}

    def filters(self) -> Op:
        keys = {"mask": self.whole(1, 7), "ignore": self.whole(0, 60), "ignore_owner": self.whole(0, 5)}
        return {key: value for key, value in keys.items() if self.random.random() < 0.5}

    def queries(self) -> list[Op]:
        place = self.vector(-9, 9)
        ops = [{"op": "ray", "from": place, "to": place, "mode": mode} for mode in ("closest", "all")]
        ops += [{**op, "op": "sweep", "shape": self.shape(), "rotation": self.rotation()} for op in ops]
        ops += [{"op": "overlap", "position": place}, {"op": "overlap", "position": place, "shape": self.shape()}]
        ops += [{"op": "nearest", "position": place, "within": self.number(0, 5), "limit": 3}]
        return [{**op, **self.filters(), **self.random.choice([{}, {"at": self.number(-1, 6)}])} for op in ops]


def crowd(client: Client, bodies: int, spread: float) -> str:
    world, generator = new_world(client), random.Random(1)
    places = [generator.uniform(-spread, spread) for _ in range(2 * bodies)]
    client.batch(
        world, put(0, count=bodies) | {"body": column("I", range(1, bodies + 1)), "position": column("f", places)}
    )
    return world


class Columns(ServerTest):
    def check_writes(self, client: Client, maker: Maker, worlds: list[str], op: Op, count: int) -> None:
        rows, columns = maker.both(count, op)
        plain, (packed,) = client.batch(worlds[0], *rows), client.batch(worlds[1], columns)
        self.assertEqual([body for result in plain for body in result.pop("missing", [])], packed.get("missing", []))
        if op["op"] == "move":
            moved = rows_of(packed, maker.dim)
            for row in moved:
                if row["position"][0] != row["position"][0]:
                    del row["position"]
            self.assertEqual(plain, moved)
        self.assertEqual(*(client.batch(world, {"op": "scan"}) for world in worlds))

    def test_columns_equal_rows(self) -> None:
        client = self.start().connect()
        hits = 0
        for seed, dim in ((1, 2), (2, 3)):
            maker, worlds = Maker(seed, dim), [new_world(client, dim, history=8) for _ in range(2)]
            for world in worlds:
                client.batch(world, {"op": "define", "name": "rock", "shape": {"type": "sphere", "radius": 1}})
            for tick in range(6):
                self.check_writes(client, maker, worlds, maker.write(), 300 if tick == 2 else 30)
                self.check_writes(client, maker, worlds, {"op": "remove", "body": maker.whole(1, 60)}, 5)
                move = {"op": "move", "body": maker.whole(1, 60), "by": maker.vector(-3, 3), "cross": 4, "bounce": 2}
                self.check_writes(client, maker, worlds, move | maker.filters(), 10)
                for world in worlds:
                    client.batch(world, {"op": "commit", "tick": tick})
                for query in maker.queries():
                    rows, columns = maker.both(140 if tick == 5 else 7, query)
                    plain = client.batch(worlds[0], *rows)
                    self.assertEqual(plain, rows_of(client.batch(worlds[1], columns)[0], dim), query)
                    hits += sum(len(result["hits"]) for result in plain)
        self.assertGreater(hits, 1000)

    def test_like_plain_queries_give_what_each_gives_alone(self) -> None:
        client = self.start().connect()
        spacer = {"op": "get", "body": 1}
        odd_values = (
            None,
            -1,
            0,
            -0.0,
            2.5,
            2**53,
            1e10,
            True,
            "x",
            b"1234",
            [],
            [1, 2],
            [0, 0, 0, 0],
            [1, "x", 3],
            {},
        )

        def outcome(world: str, ops: list[Op], spaced: bool) -> Any:
            """The results, or the refusal, with ops numbered as if there were no spacers."""
            step = 1 + spaced
            try:
                results = client.batch(world, *(one for op in ops for one in (op, spacer)[:step]))[::step]
            except Refused as refused:
                results = {"error": refused.error}
            for result in results if isinstance(results, list) else [results]:
                if error := result.get("error"):
                    error["message"] = error["message"].replace(f"ops[{error['op']}]", "ops[]")
                    error["op"] //= step
            return results

        refusals = 0
        for seed, dim, history in ((3, 2, 8), (4, 3, 8), (5, 3, 0)):
            maker, world = Maker(seed, dim), new_world(client, dim, history=history)
            client.batch(world, {"op": "define", "name": "rock", "shape": {"type": "sphere", "radius": 1}})
            client.batch(world, *maker.both(80, maker.write() | {"op": "put"})[0], {"op": "commit", "tick": 1})
            for query in (query for _ in range(12) for query in maker.queries()):
                if maker.random.random() < 0.3:
                    query["from_body"] = maker.whole(0, 70)
                ops = maker.both(maker.random.choice((3, 9, 9, 9, 200)), query)[0]
                changed = ops if maker.random.random() < 0.2 else maker.random.sample(ops, maker.random.randrange(3))
                key, value = maker.random.choice([*query, "mask", "ignore"]), maker.random.choice(odd_values)
                for op in changed:
                    op[key] = value
                together = outcome(world, ops, False)
                self.assertEqual(together, outcome(world, ops, True), (query, key, value))
                refusals += isinstance(together, dict)
        self.assertTrue(50 < refusals < 200, refusals)

    def test_long_ops_give_the_same_when_paused_or_split(self) -> None:
        generator, count = random.Random(2), 12000
        ends = {key: column("f", (generator.uniform(-60, 60) for _ in range(2 * count))) for key in ("from", "to")}
        answers = []
        for threads in ("1", "3"):
            client = self.start("--threads", threads).connect()
            world = crowd(client, 500, 60)
            ops = [{"op": "ray", "count": count, **ends, "mode": mode} for mode in ("all", "closest")]
            answers.append(client.batch(world, *ops))
        self.assertTrue(answers[0] == answers[1])
        for op, whole in zip(ops, answers[0]):
            parts = [
                client.batch(world, op | {"count": 100} | {key: ends[key][at : at + 800] for key in ends})[0]
                for at in range(0, 8 * count, 800)
            ]
            for field in ("body", "t", "normal"):
                self.assertTrue(b"".join(part[field] for part in parts) == whole[field], field)

    def test_a_long_move_runs_each_row_once(self) -> None:
        client = self.start().connect()
        world = new_world(client)
        client.batch(world, put(1))
        move = {"op": "move", "body": 1, "by": [1, 0]}
        results = client.batch(world, move | {"count": 20000}, *[move] * 3000)
        self.assertEqual(values_of("d", results[0]["position"])[::2], list(range(1, 20001)))
        self.assertEqual([result["position"][0] for result in results[1:]], list(range(20001, 23001)))

    def test_rows_with_very_many_hits(self) -> None:
        client = self.start().connect()
        world = crowd(client, 1100, 0.5)
        ray = RAY | {"mode": "all", "fields": ["body"]}
        packed, *plain = client.batch(world, ray | {"count": 130}, *[ray] * 130)
        self.assertEqual(sorted(hit["body"] for hit in plain[0]["hits"]), list(range(1, 1101)))
        self.assertTrue(plain == plain[:1] * 130)
        self.assertTrue(packed["body"] == column("Q", (hit["body"] for hit in plain[0]["hits"])) * 130)
        self.assertEqual(values_of("I", packed["offsets"]), list(range(0, 131 * 1100, 1100)))

    def test_no_rows_and_misses(self) -> None:
        client = self.start().connect()
        world = new_world(client)
        fields = {"fields": ["body", "t", "normal"]}
        results = client.batch(
            world,
            put(0, count=0) | {"body": b""},
            RAY | fields | {"count": 0, "from": b""},
            RAY | {"count": 0, "mode": "all", "fields": []},
            RAY | fields | {"count": 1},
        )
        self.assertEqual(results[:3], [{}, {"body": b"", "t": b"", "normal": b""}, {"offsets": bytes(4)}])
        self.assertEqual(results[3], {"body": bytes(8), "t": column("d", [1]), "normal": bytes(16)})


if __name__ == "__main__":
    unittest.main()
