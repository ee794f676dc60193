"""SIGKILL at random moments under writes. KILLS and SEED in the environment make the run longer, or another."""

import contextlib
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from contents import balls
from data_directory import DataDirectoryTest
from harness import Client, column
from sharing import copy

KILLS, SEED = int(os.environ.get("KILLS", 8)), int(os.environ.get("SEED", 1))
SIZES = {"small": 2, "medium": 300, "large": 8000}  # Each batch of the last is stored in chunks, and then compacted.
MARKER = 1_000_000


def batch(count: int, revision: int) -> list[dict[str, Any]]:
    """Every part of it shows the revision, and one part builds on the batch before."""
    return [
        {"op": "define", "name": "stamp", "shape": {"type": "circle", "radius": revision}},
        balls(1, count, revision),
        {"op": "remove", "body": MARKER + revision - 1},
        {"op": "put", "body": MARKER + revision, "shape": "stamp"},
        {"op": "commit", "tick": revision},
    ]


def keep_writing(client: Client, world: str, revision: int) -> int:
    with contextlib.suppress(ConnectionError):
        while True:
            revision = client.call("batch", world=world, ops=batch(SIZES[world], revision + 1))["revision"]
    return revision


def keep_replacing(client: Client, count: int) -> int:
    """The world's `history` tells how often it was replaced."""
    with contextlib.suppress(ConnectionError):
        while True:
            client.call("create", world="copy", durable=True, replace=True, history=count + 1, **{"from": "medium"})
            count += 1
    return count


def outline(number: int) -> dict[str, Any]:
    """A mesh of two chunks. There are three, so each is wanted again just as it is being freed."""
    vertices = column("f", [number % 3, 1]) * 40_000
    return {"type": "mesh", "vertices": vertices, "indices": column("I", [0, 1])}


def churn_step(client: Client, step: int) -> None:
    """Over and over: a level gets a new mesh, a match is copied from it, and the match before that is dropped."""
    number, phase = divmod(step, 3)
    if phase == 0:
        ground = {"op": "define", "name": "ground", "shape": outline(number)}
        client.batch("level", ground, {"op": "put", "body": 1, "shape": "ground", "owner": number})
    elif phase == 1:
        copy(client, f"match {number}", "level", durable=True)
    elif number:
        client.call("drop", world=f"match {number - 1}")


def churned(steps: int) -> dict[str, int]:
    """Which mesh each world has after so many steps."""
    number, phase = divmod(steps - 1, 3)
    matches = ((number - 1,), (number - 1, number), (number,))[phase]
    return {"level": number} | {f"match {match}": match for match in matches}


def keep_churning(client: Client, steps: int) -> int:
    with contextlib.suppress(ConnectionError):
        while True:
            churn_step(client, steps)
            steps += 1
    return steps


class Kills(DataDirectoryTest):
    def assert_whole(self, client: Client, world: str, count: int, revision: int) -> None:
        shapes, bodies = client.batch(world, {"op": "shapes"}, {"op": "scan", "limit": 10_000})
        self.assertEqual(shapes["shapes"][0]["shape"]["radius"], revision)
        found = [(body["body"], *body["position"]) for body in bodies["bodies"]]
        self.assertTrue(found == [(n, revision, n) for n in range(1, count + 1)] + [(MARKER + revision, 0, 0)], world)

    def check_churn(self, client: Client, acknowledged: int) -> int:
        found = {}
        for world in {info["world"] for info in client.call("list")["worlds"]} - {*SIZES, "copy"}:
            shapes, bodies = client.batch(world, {"op": "shapes"}, {"op": "scan"})
            found[world] = bodies["bodies"][0]["owner"]
            self.assertEqual(bodies["bodies"][0]["shape"], "ground")
            self.assertTrue(shapes["shapes"] == [{"name": "ground", "shape": outline(found[world])}], world)
        self.assertIn(found, (churned(acknowledged), churned(acknowledged + 1)))
        return acknowledged + (found != churned(acknowledged))

    def check(self, client: Client, acknowledged: dict[str, int], epochs: dict[str, int]) -> dict[str, int]:
        stored = {}
        for world, count in SIZES.items():
            info = client.call("info", world=world)
            stored[world] = info["revision"]
            self.assertEqual((info["epoch"], info["tick"]), (epochs[world], info["revision"]))
            self.assert_whole(client, world, count, info["revision"])
        stored["copy"] = client.call("info", world="copy")["history"]
        stamp = client.batch("copy", {"op": "shapes"})[0]["shapes"][0]["shape"]["radius"]
        self.assert_whole(client, "copy", SIZES["medium"], stamp)
        stored["churn"] = self.check_churn(client, acknowledged["churn"])
        for world in stored:
            self.assertIn(stored[world] - acknowledged[world], (0, 1), world)
        return stored

    def test_every_acknowledged_batch_is_there_and_none_by_half(self) -> None:
        rng, epochs, unacknowledged = random.Random(SEED), {}, 0
        with self.serve() as server:
            client = server.connect()
            for world, count in SIZES.items():
                epochs[world] = client.call("create", world=world, dim=2, durable=True)["epoch"]
                for revision in range(1, 4):
                    client.batch(world, *batch(count, revision))
            client.call("create", world="copy", durable=True, **{"from": "medium"})
            client.call("create", world="level", dim=2, durable=True)
            for step in range(3):
                churn_step(client, step)
        acknowledged = {**dict.fromkeys(SIZES, 3), "copy": 0, "churn": 3}

        for _ in range(KILLS):
            with ThreadPoolExecutor(len(acknowledged)) as threads, self.serve("--max-history", "1000000") as server:
                stored = self.check(server.connect(), acknowledged, epochs)
                unacknowledged += sum(stored.values()) - sum(acknowledged.values())
                running = {name: threads.submit(keep_writing, server.connect(), name, stored[name]) for name in SIZES}
                running["copy"] = threads.submit(keep_replacing, server.connect(), stored["copy"])
                running["churn"] = threads.submit(keep_churning, server.connect(), stored["churn"])
                time.sleep(rng.uniform(0.01, 0.25))
                server.kill()
                acknowledged = {world: thread.result() for world, thread in running.items()}

        with self.serve() as server:
            self.check(server.connect(), acknowledged, epochs)
        unused = "hash NOT IN (SELECT needed FROM blob_needs UNION SELECT needed FROM record_needs)"
        self.assertEqual(self.sql(f"SELECT count(*) FROM blobs WHERE {unused}"), [(0,)])
        self.assertEqual(self.sql("SELECT count(*) FROM records WHERE world NOT IN (SELECT id FROM worlds)"), [(0,)])
        snapshots = dict(self.sql("SELECT name, min(r.revision) FROM worlds JOIN records r ON world = id GROUP BY id"))
        self.assertGreater(snapshots[b"large"], 0)
        print(f"{KILLS} kills: acknowledged {acknowledged}, {unacknowledged} more stored, snapshots at {snapshots}")
