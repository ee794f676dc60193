"""A lift with a rider, and a tick on it that uses parents, materials, labels, anchors, `push`, `until` and `sight`. It
shows that these come through whatever copies, stores or moves a world."""

import unittest
from typing import Any

from harness import Client

FIELD = {"type": "heightfield", "rows": 2, "columns": 3, "heights": [0] * 6, "cell": [1, 1]}


def put(body: int, **keys: Any) -> dict[str, Any]:
    return {"op": "put", "body": body, **keys}


def change(body: int, **keys: Any) -> dict[str, Any]:
    return {"op": "set", "body": body, **keys}


def turn(x: float, y: float, z: float) -> list[float]:
    return [x, y, z, 1]


CUBE = {"type": "box", "half": [0.5, 0.5, 0.5]}
# Children come before their parents in the order of ids, and change parents in ways that no order of puts would undo.
HISTORY: list[list[dict[str, Any]]] = [
    [
        {"op": "define", "name": "ground", "shape": FIELD | {"materials": [3, 4]}},
        put(50, shape="ground", scale=20, position=[-20, -9, -10], label="Ground"),
        put(9, shape={"type": "box", "half": [3, 0.5, 3]}, position=[0, -0.5, 0], material=2, label="Lift/Déck"),
        put(8, shape=CUBE, position=[1, 0.5, 0], layers=2),
        put(7, shape=CUBE, parent=8, position=[0.1, 2, 0.3], rotation=turn(0.1, 0.2, 0.3), material=65535),
        put(6, shape={"type": "compound", "parts": [{"shape": CUBE, "material": 0}, {"shape": CUBE}]}, parent=7),
        put(5, shape=CUBE, parent=6, position=[3, 0, 0], scale=0.5),
        put(4, shape=CUBE, parent=5),
        put(3, shape=CUBE, parent=4),
    ],
    [{"op": "push", "body": 9, "position": [0.3, 0.7, 0], "rotation": turn(0, 0.2, 0), "movers": 2, "up": [0, 1, 0]}],
    [change(5, parent=9), change(6, parent=5), change(7, parent=6), change(8, label="Crate", owner=3)],
    [change(3, parent=8), {"op": "remove", "body": 4}, change(7, position=[0, 1.1, 0])],
    [{"op": "move", "body": 8, "by": [0.1, 0, 0], "shape": {"type": "sphere", "radius": 0.3}, "mask": 0}],
    [change(9, rotation=turn(0.3, 0.1, 0))],
]
QUESTIONS: list[dict[str, Any]] = [
    {"op": "scan"},
    {"op": "shapes"},
    {"op": "nearest", "from_body": 7, "position": [0, 0, 0], "within": 99, "limit": 99},
    {"op": "ray", "from": [9, 0, 1], "to": [9, -20, 1]},
    {"op": "push", "body": 9, "position": [0, 9, 0], "movers": 2, "dry": True},
]
BALL = {"type": "sphere", "radius": 0.2}
# The lift takes its rider up through a projectile's path. The rider shrinks and steps into a trigger.
TICK: list[dict[str, Any]] = [
    change(9, rotation=turn(0, 0, 0)),
    change(8, position=[0, 1.5, 0]),
    put(20, shape=CUBE, position=[1, 11.5, 0], layers=4),
    {"op": "commit", "tick": 1},
    {"op": "push", "body": 9, "position": [0.3, 10.7, 0], "movers": 2, "mask": 0, "up": [0, 1, 0]},
    {"op": "commit", "tick": 2},
    {"op": "sweep", "shape": BALL, "from": [-9, 6.5, 0], "to": [9, 6.5, 0], "mask": 2, "at": 1, "until": 2},
    {"op": "move", "body": 8, "by": [1, 0, 0], "shape": BALL, "mask": 0, "cross": 4},
    {"op": "ray", "from_body": 8, "from": [0, 0, 0], "to_body": 9, "to": [0, 0, 0], "mask": 1, "ignore": [3, 5, 6, 7]},
    {"op": "nearest", "position": [1, 9, 0], "within": 9, "mask": 2, "sight": 1},
    {"op": "nearest", "position": [1, 9, 0], "within": 9, "mask": 2, "sight": 8},
    {"op": "get", "body": 7, "at": 1},
    {"op": "get", "body": 7},
    {"op": "remove", "body": 9},
    {"op": "scan"},
]


def play(client: Client, **settings: Any) -> tuple[Any, Any]:
    """Makes the world `w`. Returns its answers to QUESTIONS, and those of a twin to TICK."""
    for world, own in ("twin", {"replace": True}), ("w", settings):
        client.call("create", world=world, dim=3, history=4, **own)
        for ops in HISTORY:
            client.batch(world, *ops)
    return client.batch("w", *QUESTIONS), client.batch("twin", *TICK)


def assert_same(test: unittest.TestCase, client: Client, world: str, answers: tuple[Any, Any]) -> None:
    """That a world answers as `play` found, bit for bit, and rightly."""
    test.assertEqual((client.batch(world, *QUESTIONS), client.batch(world, *TICK)), answers)
    test.assertEqual(answers[0][3]["hits"][0]["material"], 4)
    pushed, _, flown, moved, shot, hidden, seen, before, after, _, left = answers[1][4:]
    test.assertEqual([(hit["body"], hit["carried"]) for hit in pushed["hits"]], [(8, True)])
    test.assertEqual([(hit["body"], round(hit["t"], 1)) for hit in flown["hits"]], [(8, 0.5)])
    test.assertEqual((moved["resized"], [hit["ends_inside"] for hit in moved["hits"]]), (True, [True]))
    test.assertEqual([(hit["body"], hit["material"]) for hit in shot["hits"]], [(9, 2)])
    test.assertEqual((len(hidden["hits"]), len(seen["hits"])), (0, 1))
    test.assertAlmostEqual(after["bodies"][0]["world_position"][1], before["bodies"][0]["world_position"][1] + 10)
    test.assertEqual([body["body"] for body in left["bodies"]], [3, 8, 20, 50])
