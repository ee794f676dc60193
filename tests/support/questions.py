"""Random queries, moves and reads of every kind, plain and in columns, to go with the writes of contents.py."""

import random
from typing import Any

from contents import MOVER, Writer, convex_shape, rotation, some_of, vector
from harness import column

Op = dict[str, Any]
VECTORS = ("from", "to", "by", "position")
REACH = 6  # Small enough that most queries meet something.


def query(rng: random.Random, dim: int, tick: int) -> Op:
    start, end = vector(rng, dim, -REACH, REACH), vector(rng, dim, -REACH, REACH)
    path = {"from": start, "to": end, **some_of(rng, mode=rng.choice(["all", "any", "closest"]), inside=False)}
    probe = {"shape": convex_shape(rng, dim), **some_of(rng, rotation=rotation(rng, dim))}
    op = rng.choice(
        [
            {"op": "ray", **path, **some_of(rng, graze=False)},
            {"op": "sweep", **path, **probe},
            {"op": "overlap", "position": start, **probe},
            {"op": "overlap", "position": start},
            {"op": "nearest", "position": start, "within": 30.0},
        ]
    )
    if rng.random() < 0.3:
        op |= some_of(rng, mask=-2, ignore=rng.randint(1, 30), ignore_owner=7, limit=3, fields=["body", "part"])
    return op | some_of(rng, at=rng.uniform(0, tick))


def move(rng: random.Random, dim: int) -> Op:
    op = {"op": "move", "body": MOVER, rng.choice(["to", "by"]): vector(rng, dim, -REACH, REACH)}
    if rng.random() < 0.5:
        op |= {"up": [0.0, 1.0, 0.0][:dim], **some_of(rng, step=0.5, snap=0.25, max_slope=1.0)}
    return op | some_of(rng, touch=8, cross=2, bounce=4, dry=True)


def in_columns(rng: random.Random, op: Op, rows: int) -> Op:
    """The op for several rows, each a little way from the first."""
    code = rng.choice("fd")
    result = op | {"count": rows}
    for key in (key for key in VECTORS if key in op):
        result[key] = column(code, [x + rng.uniform(0, row % 4) for row in range(rows) for x in op[key]])
    if "at" in op:
        result["at"] = column("d", [op["at"] * rng.random() for _ in range(rows)])
    if "body" in op:
        result["body"] = column(rng.choice("IQ"), [op["body"]] * rows)
    if op.get("shape", {}).get("type") == "sphere":
        result["shape"] = {"type": "sphere", "radius": column(code, vector(rng, rows, 0, 2))}
    return result


class Player(Writer):
    """Makes batches that also ask, in a world that is crowded around the origin."""

    def writes(self) -> list[Op]:
        ops = self.op()
        for op in ops:
            if isinstance(op.get("position"), list):
                op["position"] = vector(self.rng, self.dim, -REACH, REACH)
        return [op for op in ops if op["op"] != "move" and op.get("body") != MOVER]

    def mover(self) -> Op:
        return {"op": "put", "body": MOVER, "shape": convex_shape(self.rng, self.dim), "position": [0.0] * self.dim}

    def commit(self) -> Op:
        self.tick += 1
        return {"op": "commit", "tick": self.tick}

    def question(self) -> Op:
        rng = self.rng
        if rng.random() < 0.1:
            return rng.choice([{"op": "get", "body": [1, 2, MOVER], "at": 1.5}, {"op": "scan"}, {"op": "shapes"}])
        op = move(rng, self.dim) if rng.random() < 0.3 else query(rng, self.dim, self.tick)
        return in_columns(rng, op, rng.randint(1, 4)) if rng.random() < 0.4 else op

    def turn(self, writes: int, questions: int) -> list[Op]:
        """One tick's batch."""
        ops = [op for _ in range(writes) for op in self.writes()] + [self.mover(), self.commit()]
        return ops + [self.question() for _ in range(questions)]
