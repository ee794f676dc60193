"""Each allocation of a script of requests fails in turn. allocations.c does that; here are the scripts."""

import json
import os
import pathlib
import subprocess
import tempfile
import unittest
from typing import Any, Iterator

import msgpack
from common import LONG
from harness import PROGRAM, column
from questions import Player, in_columns

SEEDS = range(4 if LONG else 1)


def crowd(player: Player, count: int) -> list[dict[str, Any]]:
    """Enough bodies, hits and motion that every table and tree has to grow."""
    rng, dim, ids = player.rng, player.dim, column("I", range(100, 100 + count))
    ball = {"type": "sphere", "radius": 0.5}
    places = [column("f", [rng.uniform(-9, 9) for _ in range(count * dim)]) for _ in range(2)]
    return [
        {"op": "put", "count": count, "body": ids, "shape": ball, "position": places[0]},
        player.commit(),
        {"op": "set", "count": count, "body": ids, "position": places[1]},
        in_columns(rng, {"op": "nearest", "position": [0] * dim, "within": 99, "limit": 99, "fields": ["body"]}, 2),
        {"op": "remove", "count": count // 2, "body": ids[: count // 2 * 4]},
    ]


def script(seed: int, dim: int, durable: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    player = Player(seed, dim)
    size = 8 if LONG or not durable else 3

    def batch(world: str, *more: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        ops = [op for op in player.turn(size, size) if op.get("mode") != "any"]
        return "batch", {"world": world, "ops": ops + list(more)}

    yield "create", {"world": "a", "dim": dim, "history": 3, "durable": durable}
    yield "batch", {"world": "a", "ops": crowd(player, 40 * size if LONG else 40)}
    yield batch("a")
    yield batch("a")
    yield "create", {"world": "b", "from": "a", "history": 1, "ttl": 3600, "durable": durable}
    yield batch("b")
    yield batch("a", {"op": "commit", "tick": 0})
    yield "create", {"world": "a", "from": "b", "replace": True, "durable": durable}
    yield "list", {}
    yield "drop", {"world": "b"}


class Allocations(unittest.TestCase):
    def play(self, seed: int, dim: int, durable: bool) -> None:
        # Thousands of commits, and none has to reach a disk.
        with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as folder:
            file = pathlib.Path(folder, "script")
            file.write_bytes(b"".join(msgpack.packb([0, 1, name, [p]]) for name, p in script(seed, dim, durable)))
            command = [pathlib.Path(PROGRAM).with_name("fail_allocations"), file, *[folder + "/data"] * durable]
            done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        self.assertEqual(done.returncode, 0, f"seed {seed}: {done.stderr[-3000:]}")
        counts = json.loads(done.stdout)
        print(f"seed {seed}, {dim}D, durable {durable}: {counts}")
        self.assertGreater(counts["refused"], 50)

    def test_in_memory(self) -> None:
        for seed in SEEDS:
            self.play(seed, 2 + seed % 2, False)

    def test_durable(self) -> None:
        for seed in SEEDS:
            self.play(seed, 3 - seed % 2, True)


if __name__ == "__main__":
    unittest.main()
