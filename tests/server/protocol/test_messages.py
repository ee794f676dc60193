"""Framing, pipelining, the ways of encoders, and what errors say."""

import math
import socket
import unittest
from typing import Any

import msgpack
from common import BOX, RAY, ServerTest, new_world, put
from harness import column
from pynvim.msgpack_rpc import tcp_session

MOVE = {"op": "move", "body": 1, "by": [1, 0]}
MESH = {"type": "mesh", "vertices": [0, 0, 1, 1], "indices": [0, 1]}
BAD_OPS: list[tuple[Any, str]] = [
    (7, ": expected a map, got 7"),
    ({}, ".op: expected one of ray, sweep,"),
    ({"op": b"\xffray"}, 'got "\\xffray"'),
    (RAY | {"to": [1, 2, 3]}, ".to: expected 2 numbers, got 3"),
    (RAY | {"to": 1}, ".to: expected a list of 2 numbers, got 1"),
    (RAY | {"to": [[0, 0]] * 3, "count": 3}, ".to: expected 2 numbers, got a list of lists"),
    (RAY | {"to": [1, "2"]}, '.to: expected a number from -1e+09 to 1e+09, got "2"'),
    (RAY | {"to": [1, math.nan]}, "got nan"),
    (RAY | {"at": math.inf}, ".at: expected a finite number, got inf"),
    (RAY | {"to": bytes(8)}, ".to: a bin is a column, which needs an op with a count"),
    (RAY | {"to": bytes(12), "count": 2}, ".to: expected a column of 2 x 2 float32 or float64, got 12 bytes"),
    (RAY | {"to": bytes(8), "count": 0}, ".to: expected a column of 0 x 2"),
    (RAY | {"count": -1}, ".count: expected a whole number from 0"),
    (RAY | {"limit": 0}, ".limit: expected a whole number from 1"),
    (RAY | {"mask": 2**32}, ".mask: expected a whole number from -2147483648 to 4294967295"),
    (RAY | {"inside": 1}, ".inside: expected true or false, got 1"),
    (RAY | {"fields": ["depth"]}, ".fields: expected one of body, owner, part, t,"),
    (RAY | {"ignore": [1, -1]}, ".ignore: expected whole numbers from 0"),
    (RAY | {"shape": BOX}, ': unknown key "shape"; expected one of op, from, to,'),
    (RAY | {b"to": [0, 0]}, ".to: the key is repeated"),
    (RAY | {1: 2}, ": expected strings as keys, got 1"),
    ({"op": "nearest", "position": [0, 0]}, ".within: required, but missing"),
    (put(2**53), ".body: expected a whole number from 1 to 9007199254740991, got 9007199254740992"),
    (put(1, scale=0), ".scale: expected a number above 0"),
    (put(1, rotation=[0, 0, 0, 1]), ".rotation: expected a number"),
    (put(1, shape=""), ".shape: expected 1 to 128 bytes of UTF-8"),
    (put(1, shape={"type": "cone"}), ".shape.type: expected one of box,"),
    (put(1, shape=BOX | {"radius": 1}), '.shape: unknown key "radius"'),
    (put(1, shape={"type": "hull", "points": []}), ".shape.points: expected one point or more"),
    (put(1, shape={"type": "hull", "points": [[0, 0], [1]]}), ".shape.points[1]: expected 2 numbers, got 1"),
    (put(1, shape=MESH | {"vertices": [0, 0, 1]}), ".shape.vertices: expected 2 numbers for each"),
    (put(1, shape=MESH | {"vertices": bytes(15)}), ".shape.vertices: expected a bin of float32, got 15 bytes"),
    (put(1, shape=MESH | {"vertices": column("f", [0, 0, 1, math.inf])}), ".shape.vertices: expected a number"),
    (put(1, shape=MESH | {"indices": column("I", [0, 2])}), ".shape.indices: expected numbers below 2"),
    (put(1, shape={"type": "compound", "parts": [{"shape": MESH}]}), ".shape.parts[0].shape: expected a convex"),
    (put(1, shape={"type": "heightfield", "rows": 2, "columns": 2, "heights": [0] * 4, "cell": [1, 1]}), "dim 3"),
    (MOVE | {"to": [0, 0]}, ": expected either to or by, got both"),
    (MOVE | {"up": [0, 0]}, ".up: expected a direction"),
    (MOVE | {"step": 1}, ".up: required with step or snap"),
    (MOVE | {"up": [0, 1], "max_slope": 45}, ".max_slope: expected radians from 0 to pi/2, got 45"),
    ({"op": "commit", "tick": 1.5}, ".tick: expected a whole number"),
    ({"op": "get", "body": 1, "count": 1}, ': unknown key "count"'),
]


class Messages(ServerTest):
    def setUp(self) -> None:
        self.server = self.start()
        self.client = self.server.connect()
        self.world = new_world(self.client)

    def test_an_error_names_the_op_and_the_field(self) -> None:
        for op, words in BAD_OPS:
            with self.subTest(words):
                error = self.refusal("bad_request", self.client.batch, self.world, put(1), op)
                self.assertEqual((error["op"], error.get("row"), error["message"][:6]), (1, None, "ops[1]"))
                self.assertIn(words, error["message"])
        short = RAY | {"count": 2, "to": column("f", [0, 0, 0, math.nan])}
        self.assertEqual(self.refusal("bad_request", self.client.batch, self.world, short)["row"], 1)
        self.assertEqual(self.client.call("info", world=self.world)["revision"], 0)

    def test_an_error_tells_the_cure(self) -> None:
        for history, words in (0, "create it with a history"), (4, "no commit yet"):
            world = new_world(self.client, history=history)
            self.assertIn(words, self.client.batch(world, RAY | {"at": 1})[0]["error"]["message"])
        error = self.refusal("bad_request", self.client.batch, self.world, put(1, shape=MESH), MOVE)
        self.assertIn("only a box, sphere, capsule or hull can move", error["message"])
        world = new_world(self.client, dim=3)
        for angles in 1.5, [0, 1.5, 0]:
            turn = {"op": "set", "body": 1, "rotation": angles}
            self.assertIn("quaternion", self.refusal("bad_request", self.client.batch, world, turn)["message"])

    def test_bad_params_leave_the_connection_usable(self) -> None:
        for name in ("", "x" * 129, b"\xff", 5, None):
            self.assertIn(
                "world", self.refusal("bad_request", self.client.call, "create", world=name, dim=2)["message"]
            )
        for params in ({}, {"dim": 4}, {"dim": 2, "tolerance": 0}, {"dim": 2, "ttl": -1}, {"dim": 2, "size": 1}):
            self.refusal("bad_request", self.client.call, "create", world="a", **params)
        for misshapen in ({"limit": 1}, [{}, {}], [1], "x"):
            self.client.send([0, 5, "list", misshapen])
            self.refusal("bad_request", self.client.finish, 5)
        self.assertIn('"raycast"', self.refusal("unknown_method", self.client.call, "raycast")["message"])

    def test_what_other_encoders_send(self) -> None:
        for params in ([], [{}], [[]], {}, [None]):
            self.client.send([0.0, 2.0**32, b"hello", params])
            self.assertEqual(self.client.finish(2**32)["protocol"], 1)
        undefined = msgpack.ExtType(0, b"\0")
        ops = [
            {b"op": b"define", b"name": b"crate", b"shape": {b"type": b"circle", b"radius": 1}},
            {"op": "put", "count": 1.0, "body": "\x07\0\0\0", "shape": b"crate", "layers": -1, "scale": undefined},
            RAY | {"mode": b"all", "ignore": {}, "fields": [b"body"], "mask": -1.0, "colour": None},
        ]
        self.client.send(msgpack.packb([0, 1, "batch", [{"world": self.world, "ops": ops}]], use_single_float=True))
        self.assertEqual(self.client.finish(1)["results"][2], {"hits": [{"body": 7}]})

    def test_notifications_are_answered_only_if_they_fail(self) -> None:
        self.client.send([2, "no such method", ["any", "params"]])
        self.client.send([2, "batch", [{"world": self.world, "ops": [put(1)]}]])
        self.client.send([2, "batch", [{"world": self.world, "ops": [put(2), put(0)]}]])
        kind, method, (error,) = self.client.receive()
        self.assertEqual((kind, method, error["code"], error["op"]), (2, "error", "bad_request", 1))
        self.assertEqual(self.client.call("info", world=self.world)["bodies"], 1)

    def test_pipelined_requests_keep_their_order_on_every_lane(self) -> None:
        calls: list[tuple[str, dict[str, Any]]] = []
        for body in range(1, 21):
            calls.append(("create", {"world": "next", "dim": 2}))
            calls.append(("batch", {"world": "next", "ops": [put(body)]}))
            calls.append(("batch", {"world": "next", "ops": [RAY | {"count": 500 * body, "fields": ["body"]}]}))
            calls.append(("drop", {"world": "next"}))
        self.client.send(b"".join(msgpack.packb([0, i, method, [params]]) for i, (method, params) in enumerate(calls)))
        self.client.socket.shutdown(socket.SHUT_WR)
        results = [self.client.finish(i) for i in range(len(calls))]
        for body, result in enumerate(results[2::4], 1):
            self.assertTrue(result["results"] == [{"body": column("Q", [body]) * 500 * body}])
        self.assertEqual(self.client.socket.recv(1), b"")

    def test_a_message_may_arrive_byte_by_byte(self) -> None:
        other = self.server.connect()
        for byte in msgpack.packb([0, 70000, "batch", [{"world": self.world, "ops": [put(300), RAY]}]]):
            self.client.send(bytes([byte]))
            other.call("hello")
        self.assertEqual(self.client.finish(70000)["results"][1]["hits"][0]["body"], 300)

    def test_other_protocols_get_one_error_and_the_end(self) -> None:
        hello = msgpack.packb([0, 1, "hello", []])
        for message, request_id in (
            (b"GET / HTTP/1.1\r\n", 0),
            (b"\x16\x03\x01", 0),
            (b"\x94\x00\x09\xc1", 9),
            (msgpack.packb([1, 9, None, {}]), 0),
            (msgpack.packb([0, -1, "hello", []]), 0),
            (msgpack.packb([0, 9, 7, []]), 9),
            (msgpack.packb([0, 9, "hello"]), 9),
        ):
            with self.subTest(message):
                client = self.server.connect()
                client.send(hello + message + hello)
                client.finish(1)
                self.last_words(client, "bad_request", request_id)

    def test_a_client_that_hangs_up_mid_request_harms_nobody(self) -> None:
        for size in (1, 100000):
            with self.server.connect() as client:
                client.start("batch", world=self.world, ops=[put(size), RAY | {"count": size}])
                client.send(b"\x94\x00")
        self.assertEqual(self.client.batch(self.world, put(5)), [{}])

    def test_a_stock_client(self) -> None:
        session = tcp_session("127.0.0.1", self.server.port)
        self.addCleanup(session.close)
        self.assertTrue(session.request("create", {"world": "stock", "dim": 2})["created"])
        reply = session.request("batch", {"world": "stock", "ops": [put(1), RAY | {"fields": ["body", "t"]}]})
        self.assertEqual(reply, {"results": [{}, {"hits": [{"body": 1, "t": 0.375}]}], "revision": 1})


if __name__ == "__main__":
    unittest.main()
