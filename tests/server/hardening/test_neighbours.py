"""What one client does must not hurt the others."""

import contextlib
import http.client
import json
import math
import os
import random
import signal
import socket
import struct
import time
import unittest

import msgpack
from common import MEGABYTE, memory, seconds_used
from contents import balls
from harness import PATIENCE, UNHURRIED, Client, Refused, serve, wait_until

RAY = {"op": "ray", "from": [-4, 1], "to": [4, 1]}
HUGE = RAY | {"count": 600000}  # Its reply has over 50 MB.


def ball_of_points(count):
    dice = random.Random(1)
    points = ([dice.gauss(0, 1) for _ in range(3)] for _ in range(count))
    return {"type": "hull", "points": [[x / math.hypot(*point) for x in point] for point in points]}


def reset(client):
    client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()


class Neighbours(unittest.TestCase):
    def start(self, *flags):
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        flags = "--threads", "2", "--http", "127.0.0.1:0", "--drain-timeout", "0.1", *UNHURRIED, *flags
        self.server = stack.enter_context(serve(*flags))
        self.good = self.server.connect()
        self.good.call("create", world="w", dim=2)
        self.good.batch("w", balls(1, 1000))

    def connections(self):
        return self.good.call("status")["connections"]

    def wait_until_computing(self):
        before = seconds_used(self.server)
        wait_until(lambda: seconds_used(self.server) > before + 0.2, "a long batch is running")

    def ask(self, path, body=None):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.server.http, PATIENCE)) as connection:
            connection.request("POST" if body else "GET", path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, response.read()

    def test_there_is_a_memory_limit_unless_it_is_turned_off(self):
        self.start()
        with open("/proc/meminfo") as lines:
            machine = 1024 * int(next(lines).split()[1])
        self.assertTrue(0 < self.good.call("hello")["limits"]["memory_bytes"] < machine)
        self.start("--max-memory", "0")
        self.assertEqual(self.good.call("hello")["limits"]["memory_bytes"], 0)

    def test_unread_replies_are_bounded_in_total_and_a_reader_gets_its_turn(self):
        self.start()
        for _ in range(4):
            self.server.connect().start("batch", world="w", ops=[HUGE])

        def have_piled_up():
            """The pile lasts only until the server closes one of them for it."""
            return self.good.call("status")["memory_bytes"] > 130 * MEGABYTE or "replies for 2 s" in self.server.log()

        wait_until(have_piled_up, "replies pile up")
        late = [self.server.connect() for _ in range(11)]
        for client in late:
            client.start("batch", world="w", ops=[HUGE])
        self.assertEqual(self.good.batch("w", RAY | {"fields": ["body"]}), [{"hits": [{"body": 1}]}])
        for client in late:
            reset(client)
        # A write that has to wait for room for its reply is applied once.
        reply = self.good.call("batch", world="w", ops=[{"op": "commit", "tick": 1}, HUGE])
        self.assertEqual((reply["revision"], len(reply["results"][1]["body"])), (2, 8 * HUGE["count"]))
        self.assertIn("took none of its replies", self.server.log())
        self.assertLess(memory(self.server, "VmHWM"), 350 * MEGABYTE)

    def test_a_client_that_takes_none_of_a_large_reply_is_closed_and_a_slow_one_is_not(self):
        self.start("--message-timeout", "3")
        deaf, slow = self.server.connect(), self.server.connect()
        # The slow one's reply begins first, so it has waited longer than the other when that is closed.
        request = slow.start("batch", world="w", ops=[HUGE])
        slow.unpacker.feed(slow.socket.recv(1))
        deaf.start("batch", world="w", ops=[RAY | {"count": 300000}])
        while "took none of its replies" not in self.server.log():
            slow.unpacker.feed(slow.socket.recv(1 << 18))
            time.sleep(0.1)
        self.assertEqual(len(slow.finish(request)["results"][0]["t"]), 8 * HUGE["count"])
        wait_until(lambda: self.connections() == 2, "one of the three is closed")
        with self.assertRaises(ConnectionError):
            deaf.receive()

    def test_building_a_shape_has_a_time_limit(self):
        self.start("--query-timeout", "0.01", "--build-timeout", "0.02")
        self.good.call("create", world="space", dim=3)
        hull, point = ball_of_points(100000), {"op": "overlap", "position": [0, 0, 0]}
        small = {"op": "put", "body": 1, "shape": {"type": "sphere", "radius": 1}}
        results = self.good.batch("space", small, point | {"shape": hull}, point | {"shape": hull, "count": 2})
        self.assertEqual([result.get("error", {}).get("code") for result in results], [None, "timeout", "timeout"])
        compound = {"type": "compound", "parts": [{"shape": "a"}, {"shape": hull}]}
        for shape in hull, compound:
            with self.assertRaisesRegex(Refused, r"timeout.*ops\[2\].shape: building"):
                name = {"op": "define", "name": "a", "shape": small["shape"]}
                self.good.batch("space", name, small | {"body": 2}, small | {"shape": shape})
        self.assertEqual(self.good.call("info", world="space")["bodies"], 1)

    def test_long_batches_leave_room_for_a_short_one(self):
        self.start("--query-timeout", "3600")
        self.good.call("create", world="crowd", dim=2)
        self.good.batch("crowd", balls(1, 100000) | {"position": [0, 0]})
        endless = {"op": "nearest", "count": 10**6, "position": [0, 0], "within": 9, "fields": []}
        heavy = [self.server.connect() for _ in range(12)]
        for client in heavy:
            client.start("batch", world="crowd", ops=[endless])
        self.assertEqual(len(self.good.batch("w", RAY | {"count": 20000})[0]["t"]), 8 * 20000)
        # Each would run for an hour. They stop because their clients have gone, and the write that followed applies.
        heavy[0].send(msgpack.packb([2, "batch", [{"world": "crowd", "ops": [endless]}]]) * 20)
        client = self.server.connect()
        first = msgpack.packb([0, 1, "batch", [{"world": "crowd", "ops": [endless]}]])
        write = msgpack.packb([0, 1, "batch", [{"world": "w", "ops": [balls(5000, 1), endless]}]])
        client.send(msgpack.packb([0, 2, "hello", []]) + first * 20 + write)
        client.finish(2)  # So the server has read them all.
        self.wait_until_computing()
        for client in *heavy, client:
            reset(client)
        wait_until(lambda: self.connections() == 1, "their queries have stopped")
        self.assertEqual(self.good.call("info", world="w")["bodies"], 1001)

    def start_beside_a_long_batch(self, *flags):
        self.start("--query-timeout", "3600", *flags)
        self.good.call("create", world="crowd", dim=2)
        for first in range(1, 100000, 5000):  # Each arrives in one piece, so no --message-timeout is too short for it.
            self.good.batch("crowd", balls(first, 5000) | {"position": [0, 0]})
        busy = self.server.connect()
        endless = {"op": "nearest", "count": 10**6, "position": [0, 0], "within": 9, "fields": []}
        busy.start("batch", world="crowd", ops=[endless])
        self.wait_until_computing()
        return busy

    def test_a_heavy_message_that_is_paced_still_has_to_end(self):
        busy, heavy = self.start_beside_a_long_batch("--message-timeout", "1"), self.server.connect()
        heavy.send(msgpack.packb([0, 1, "batch", [{"world": "w", "ops": [RAY] * 100000}]])[:-1])
        self.assertEqual(heavy.receive()[2]["code"], "timeout")
        reset(busy)

    def test_the_time_for_which_a_heavy_message_is_paced_does_not_count_against_it(self):
        busy = self.start_beside_a_long_batch("--message-timeout", "0.05")
        heavy = [self.server.connect() for _ in range(300)]
        for client in heavy:
            client.call("hello")
        # It is heavy by the values that it declares, takes several reads, and is refused for its last byte.
        message = b"\x94\x00\x02\xa5batch\xdd" + struct.pack(">I", 600000) + bytes(30000) + b"\xc1"
        # All are there before the server reads any, so it never waits for a client.
        self.server.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.server.process.pid, os.WUNTRACED)
        for client in heavy:
            client.send(message)
        start = time.monotonic()
        self.server.process.send_signal(signal.SIGCONT)
        for client in heavy:
            self.assertIn("unused byte", client.receive()[2]["message"])
        # Each of the two loops ends one rest a millisecond.
        self.assertGreater(time.monotonic() - start, 0.25)
        reset(busy)

    def test_heavy_messages_arrive_whole_beside_a_long_batch(self):
        busy = self.start_beside_a_long_batch()
        heavy = [self.server.connect() for _ in range(4)]
        ops = [RAY] * 50000
        message = msgpack.packb([0, 1, "batch", [{"world": "w", "ops": ops}]])
        for client in heavy[1:]:
            client.send(message[:-1])
            reset(client)
        self.assertTrue(heavy[0].batch("w", *ops) == self.good.batch("w", RAY) * len(ops))
        reset(busy)
        wait_until(lambda: self.connections() == 2, "the others have gone")

    def test_idle_http_connections_do_not_keep_a_health_check_out(self):
        self.start("--message-timeout", "600")
        for i in range(700):
            self.server.clients.append(idle := Client(self.server.http))
            if i % 2:
                idle.send(b"GET /healthz HTTP/1.1\r\n")
        for _ in range(3):
            self.assertEqual(self.ask("/healthz"), (200, b"ok\n"))

    def test_a_json_body_takes_memory_in_proportion_to_its_size(self):
        self.start()
        status, answer = self.ask("/v1/batch", '{"world": "w", "ops": [' + "{}," * 2000000 + "{}]}")
        self.assertEqual((status, json.loads(answer)["op"]), (400, 0))
        self.assertLess(memory(self.server, "VmHWM"), 100 * MEGABYTE)

    def test_memory_is_given_back_after_worlds_are_dropped(self):
        self.start()
        before = memory(self.server)
        for i in range(150):
            for name, bodies in (f"big{i}", 3000), (f"small{i}", 1):
                self.good.call("create", world=name, dim=2)
                self.good.batch(name, balls(1, bodies))
        peak = memory(self.server)
        self.assertGreater(peak - before, 60 * MEGABYTE)
        for i in range(150):
            self.good.call("drop", world=f"big{i}")
        wait_until(lambda: memory(self.server) - before < (peak - before) / 3, "most of the memory is given back")


if __name__ == "__main__":
    unittest.main()
