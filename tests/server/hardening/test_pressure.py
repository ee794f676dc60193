"""A server with its default limits, in 2 GiB of address space, among clients that misbehave or are just many."""

import contextlib
import math
import resource
import socket
import struct
import time
import unittest
from typing import Any

import msgpack
from common import MEGABYTE, memory, open_files
from contents import balls
from harness import Client, Refused, column, serve, wait_until

RAY = {"op": "ray", "from": [-4, 1], "to": [4, 1]}
START = b"\x94\x00\x01\xa5batch\x91\x82\xa5world\xa1w\xa3ops"
ENDING = {
    "a huge list": (START + b"\xdd\xff\xff\xff\xff", "too_large"),
    "a huge map": (START + b"\xdf\xff\xff\xff\xff", "too_large"),
    "a huge bin": (START + b"\xc6\xff\xff\xff\xff", "too_large"),
    "a huge string": (START + b"\xdb\xff\xff\xff\xff", "too_large"),
    "a huge extension": (START + b"\xc9\xff\xff\xff\xff\x00", "too_large"),
    "lists that are huge together": (START + b"\xdd\x00\x10\x00\x00" * 8, "too_large"),
    "deep nesting": (START + b"\x91" * 100000, "too_large"),
    "a web request": (b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n", "bad_request"),
}
FIELD = {"type": "heightfield", "rows": 2**31 - 1, "columns": 2**31 - 1, "heights": [0], "cell": [1, 1]}
REFUSED = [
    (RAY | {"to": [math.nan, 0]}, "bad_request"),
    (RAY | {"count": 2, "to": column("f", [0, 0, 0, math.nan])}, "bad_request"),
    (RAY | {"count": 10**6, "to": bytes(8)}, "bad_request"),
    (RAY | {"count": 2**53 - 1}, "too_large"),
    ({"op": "put", "count": 10**6, "body": bytes(4), "shape": "none"}, "bad_request"),
    ({"op": "put", "body": 1, "shape": FIELD}, "bad_request"),
    (
        {"op": "put", "body": 1, "shape": {"type": "mesh", "vertices": [0, 0], "indices": [0, 2**32 - 1]}},
        "bad_request",
    ),
]


def cap_address_space() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


class Pressure(unittest.TestCase):
    def setUp(self) -> None:
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        flags = "--threads", "2", "--http", "127.0.0.1:0", "--query-timeout", "60", "--drain-timeout", "0.1"
        self.server = stack.enter_context(serve(*flags, prepare=cap_address_space))
        self.good = self.server.connect()
        self.good.call("create", world="w", dim=2)
        self.good.batch("w", balls(1, 1000))
        self.start = time.monotonic()

    def tearDown(self) -> None:
        self.assert_served()
        peak = memory(self.server, "VmHWM")
        print(f"{self.id()}: {time.monotonic() - self.start:.2f} s, peak {peak / MEGABYTE:.0f} MB")
        self.assertLess(peak, 256 * MEGABYTE)

    def assert_served(self) -> None:
        self.assertEqual(self.good.batch("w", RAY | {"fields": ["body"]}), [{"hits": [{"body": 1}]}])

    def flood(self, connection: socket.socket, message: bytes) -> None:
        """Sends without reading until the server takes no more. It must not take a gigabyte."""
        connection.settimeout(0.5)
        with self.assertRaises(TimeoutError):
            for _ in range(10**9 // len(message)):
                connection.sendall(message)
        self.assert_served()

    def test_bad_messages_are_refused_before_their_end(self) -> None:
        for name, (message, code) in list(ENDING.items()) * 20:
            client = self.server.connect()
            client.send(message)
            self.assertEqual(client.receive()[2]["code"], code, name)
            self.assertEqual(client.socket.recv(1), b"", name)
            self.assert_served()

    def test_bad_values_are_refused(self) -> None:
        self.good.call("create", world="space", dim=3)
        for op, code in REFUSED:
            with self.assertRaises(Refused) as caught:
                self.good.batch("space" if op.get("shape") == FIELD else "w", op)
            self.assertEqual(caught.exception.code, code, op)

    def test_sizes_that_are_declared_and_never_sent_cost_nothing(self) -> None:
        head = b"POST /v1/batch HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        for _ in range(100):
            self.server.connect().send(START + b"\xc6" + struct.pack(">I", 60 << 20) + bytes(1000))
            self.server.connect().send(START + b"\xdd" + struct.pack(">I", 2 * 10**6) + bytes(1000))
            self.server.clients.append(web := Client(self.server.http))
            web.send(head + b"Content-Length: 60000000\r\n\r\n{")
        self.assertEqual(self.good.batch("w", balls(2000, 100000)), [{}])

    def test_the_largest_message(self) -> None:
        for count, value in ((1, bytes(63 << 20)), (2 * 10**6, 0), (2 * 10**6, bytes(29))):
            self.good.send(START + b"\xdd" + struct.pack(">I", count) + msgpack.packb(value) * count)
            self.assertIn(self.good.receive()[2]["code"], ("bad_request", "too_large"))

    def test_small_requests_for_huge_answers(self) -> None:
        along = {"op": "ray", "from": [0, 0], "to": [0, 2000], "mode": "all"}
        for ops in ([along | {"count": 10**6}], [along | {"count": 100}] * 8, [RAY | {"count": 2**20}]):
            self.assertEqual(self.good.batch("w", *ops)[-1]["error"]["code"], "too_large")

    def test_a_client_that_never_reads(self) -> None:
        def request(*ops: dict[str, Any]) -> bytes:
            return bytes(msgpack.packb([0, 1, "batch", [{"world": "w", "ops": ops}]]))

        self.flood(self.server.connect().socket, request(RAY) * 1000)
        self.flood(self.server.connect().socket, request(RAY | {"count": 600000}) * 1000)
        self.server.clients.append(web := Client(self.server.http))
        self.flood(web.socket, b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n" * 1000)

    def test_5000_connections_at_once(self) -> None:
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        if most < 5200:
            self.skipTest(f"only {most} files may be open")
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        files = open_files(self.server)
        clients = [self.server.connect() for _ in range(5000)]
        for body, client in enumerate(clients, 2000):
            near = {"op": "overlap", "position": [0, body], "fields": ["body"]}
            client.start("batch", world="w", ops=[balls(body, 1), near])
        for body, client in enumerate(clients, 2000):
            self.assertEqual(client.finish(1)["results"], [{}, {"hits": [{"body": body}]}])
        self.assertEqual(self.good.call("status")["connections"], 5001)
        for client in clients:
            client.close()
        wait_until(lambda: open_files(self.server) < files + 8, "all of them are closed")

    def test_running_out_of_address_space_is_a_refusal(self) -> None:
        with serve("--threads", "2", prepare=cap_address_space) as server:
            client, bodies = server.connect(), 0
            client.call("create", world="w", dim=2, history=4)
            client.batch("w", RAY | {"count": 100000})
            resource.prlimit(server.process.pid, resource.RLIMIT_AS, (memory(server, "VmSize"),) * 2)
            with self.assertRaises(Refused) as caught:
                while bodies < 10**7:
                    client.batch("w", balls(bodies + 1, 20000), {"op": "commit", "tick": bodies})
                    bodies += 20000
            self.assertEqual(caught.exception.code, "no_memory")
            self.assertEqual(client.call("info", world="w")["bodies"], bodies)
            client.call("drop", world="w")


if __name__ == "__main__":
    unittest.main()
