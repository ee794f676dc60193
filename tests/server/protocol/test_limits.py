"""Every limit is a flag, and is enforced."""

import contextlib
import os
import resource
import unittest

import msgpack
from common import BOX, RAY, ServerTest, new_world, put
from harness import Refused, column, run, serve, wait_until

MOVE = {"op": "move", "body": 1, "by": [1, 0]}


def boxes(first: int, count: int) -> dict[str, object]:
    return put(0, count=count) | {"body": column("I", range(first, first + count))}


class Limits(ServerTest):
    def test_hello_lists_them_and_the_environment_sets_them(self) -> None:
        defaults = {
            "message_bytes": 2**26,
            "reply_bytes": 2**26,
            "hello_bytes": 4096,
            "values": 2**21,
            "depth": 16,
        }
        defaults |= {"rows": 2**20, "query_seconds": 1, "coordinate": 10**9, "history": 4096, "build_seconds": 30}
        with serve() as server:
            self.assertLessEqual(defaults.items(), server.connect().call("hello")["limits"].items())
        environment = os.environ | {"COLLIDED_MAX_ROWS": "5", "COLLIDED_MAX_REPLY": "2M", "COLLIDED_MAX_WORLDS": "9"}
        limits = self.start("--max-worlds", "3", env=environment).connect().call("hello")["limits"]
        self.assertEqual((limits["rows"], limits["reply_bytes"], limits["worlds"]), (5, 2 << 20, 3))
        self.assertEqual(run("serve", "--max-depth", "33").returncode, 2)

    def test_a_message_is_refused_as_soon_as_it_declares_too_much(self) -> None:
        server = self.start("--max-message", "4K", "--max-values", "100", "--max-depth", "8")
        for rest, words in ((b"\xc5\x10\x00", "4096 bytes"), (b"\xdc\x00\x61", "100"), (b"\x91" * 8, "deeper than 8")):
            client = server.connect()
            client.send(b"\x94\x00\xcd\x01\x00\xa5batch" + rest)
            self.assertIn(words, self.last_words(client, "too_large", 256))

    def test_the_refusal_survives_the_rest_of_the_message(self) -> None:
        client = self.start("--max-message", "4K").connect()
        self.last_words(client, "too_large", client.start("batch", world=bytes(8 << 20)))

    def test_rows_coordinates_history_and_worlds(self) -> None:
        flags = "--max-rows", "10", "--max-coordinate", "100", "--max-history", "5", "--max-worlds", "2"
        client = self.start(*flags).connect()
        world = new_world(client, history=5)
        client.batch(world, put(1, position=[100, -100]), RAY | {"count": 9})
        self.assertEqual(self.refusal("too_large", client.batch, world, RAY | {"count": 10}, put(2))["op"], 1)
        self.refusal("too_large", client.batch, world, RAY | {"count": 2**50})
        self.refusal("bad_request", client.batch, world, put(1, position=[100.001, 0]))
        self.assertIn("coordinate", self.refusal("bad_request", client.batch, world, MOVE)["message"])
        self.refusal("too_large", new_world, client, history=6)
        new_world(client)
        self.refusal("too_large", new_world, client)
        client.call("create", world=world, dim=3, replace=True)
        client.call("drop", world=world)
        new_world(client)

    def test_past_the_reply_limit_a_query_fails_alone_and_a_move_fails_the_batch(self) -> None:
        client = self.start("--max-reply", "4K").connect()
        world = new_world(client)
        big = {"type": "hull", "points": [[i, i * i] for i in range(300)]}
        everything = RAY | {"mode": "all"}
        large = [RAY | {"count": 100}, everything, everything | {"count": 2}, {"op": "scan"}, {"op": "shapes"}]
        reply = client.call(
            "batch", world=world, ops=[boxes(1, 100), {"op": "define", "name": "a", "shape": big}, *large, RAY]
        )
        errors = [(result["error"]["code"], result["error"]["op"]) for result in reply["results"][2:-1]]
        self.assertEqual(errors, [("too_large", op) for op in range(2, 7)])
        self.assertEqual((reply["revision"], reply["results"][-1]["hits"][0]["body"]), (1, 1))
        for op in (
            MOVE | {"count": 100, "mask": 0},
            MOVE | {"cross": 1},
            {"op": "remove", "count": 900, "body": 2**50},
        ):
            self.refusal("too_large", client.batch, world, put(500), op)
        self.assertEqual(client.call("info", world=world)["bodies"], 100)
        for count in range(1, 120, 7):
            with contextlib.suppress(Refused):
                self.assertLessEqual(len(msgpack.packb(client.call("batch", world=world, ops=[RAY] * count))), 4092)

    def test_past_the_time_limit_a_query_fails_alone_and_a_move_fails_the_batch(self) -> None:
        for threads in ("1", "2"):
            client = self.start("--query-timeout", "0.005", "--threads", threads).connect()
            world = new_world(client)
            endless = {"op": "overlap", "count": 500000, "position": [0, 0], "shape": BOX, "fields": []}
            results = client.batch(world, boxes(1, 2000), endless, RAY, {"op": "scan"}, put(5000))
            self.assertEqual([result["error"]["code"] for result in results[1:4]], ["timeout"] * 3)
            self.refusal("timeout", client.batch, world, put(5001), MOVE | {"count": 500000, "cross": 1, "fields": []})
            self.assertEqual(client.call("info", world=world)["bodies"], 2001)

    def test_connections(self) -> None:
        server = self.start("--max-connections", "2")
        first, second = server.connect(), server.connect()
        first.call("hello"), second.call("hello")
        self.assertIn("2 connections", self.last_words(server.connect(), "too_large"))
        first.close()

        def admitted() -> bool:
            with server.connect() as client, contextlib.suppress(ConnectionError):
                return bool(client.call("hello"))
            return False

        wait_until(admitted, "the place is free again")

    def test_connections_are_fitted_to_the_limit_on_open_files(self) -> None:
        server = self.start("--threads", "1", prepare=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
        room = server.connect().call("hello")["limits"]["connections"]
        for _ in range(room - 1):
            server.connect().call("hello")
        self.last_words(server.connect(), "too_large")
        self.assertIn(f"only {room} connections", server.log())

    def test_a_half_sent_message_times_out_but_an_idle_connection_does_not(self) -> None:
        server = self.start("--message-timeout", "0.2")
        idle, slow = server.connect(), server.connect()
        idle.call("hello")
        slow.send(b"\x94\x00\x07\xa5hel")
        self.last_words(slow, "timeout", 7)
        self.assertEqual(idle.call("hello")["protocol"], 1)

    def test_a_full_server_refuses_to_grow_and_still_answers(self) -> None:
        server = self.start("--max-memory", "24M", "--threads", "2")
        client = server.connect()
        world, bodies = new_world(client), 0
        with self.assertRaises(Refused) as caught:
            while bodies < 10**6:
                client.batch(world, boxes(bodies + 1, 2000))
                bodies += 2000
        self.assertEqual(caught.exception.code, "no_memory")
        self.assertEqual(client.call("info", world=world)["bodies"], bodies)
        self.refusal("no_memory", client.batch, world, RAY | {"count": 10**6, "to": bytes(16 * 10**6)})
        self.refusal("no_memory", client.batch, world, RAY | {"count": 400000})
        self.assertEqual(server.connect().batch(world, RAY | {"from": [9, 9], "to": [8, 8]}), [{"hits": []}])
        client.call("drop", world=world)
        self.assertEqual(client.batch(new_world(client), boxes(1, 2000)), [{}])

    def test_a_client_that_does_not_read_is_held_back(self) -> None:
        server = self.start("--threads", "1", "--max-memory", "32M")
        deaf, good = server.connect(), server.connect()
        world = new_world(good)
        ops = [put(1, position=[0, 9]), RAY | {"count": 10000}]
        requests = [deaf.start("batch", world=world, ops=ops) for _ in range(60)]
        revisions = [-1]

        def stalled() -> bool:
            revisions.append(good.call("batch", world=world, ops=[RAY])["revision"])
            return revisions[-1] > 0 and revisions.count(revisions[-1]) > 10

        wait_until(stalled, "the server stops taking its requests")
        self.assertLess(revisions[-1], 60)
        self.assertEqual([deaf.finish(request)["revision"] for request in requests], list(range(1, 61)))


if __name__ == "__main__":
    unittest.main()
