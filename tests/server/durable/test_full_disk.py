"""A disk that takes no more.

A limit on the size of the server's files stands in for it. With SMALL_DISK naming an empty file system of 16 MB or so,
the test fills that instead.
"""

import contextlib
import os
import pathlib
import resource
import shutil
import unittest
from concurrent.futures import ThreadPoolExecutor
from typing import Iterator

from contents import balls, state
from data_directory import DataDirectoryTest
from harness import Client, Refused, Server

SMALL_DISK = os.environ.get("SMALL_DISK")
ROOM = 400_000


class FullDisk(DataDirectoryTest):
    def setUp(self) -> None:
        super().setUp()
        if SMALL_DISK:
            self.data = pathlib.Path(SMALL_DISK) / "data"
            self.addCleanup(shutil.rmtree, self.data)

    @contextlib.contextmanager
    def little_room(self, server: Server) -> Iterator[None]:
        if SMALL_DISK:
            filler = self.data.parent / "filler"
            free = shutil.disk_usage(SMALL_DISK).free
            self.assertLess(free, 100e6, "SMALL_DISK is not small")
            filler.write_bytes(bytes(free - ROOM))
            yield
            filler.unlink()
        else:
            usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (ROOM, usual[1]))
            yield
            if server.process.returncode is None:
                resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)

    def test_a_failed_write_changes_nothing(self) -> None:
        with self.serve() as server:
            client = server.connect()
            client.call("create", world="memory", dim=2)
            client.call("create", world="w", dim=2, durable=True, history=4)
            client.batch("w", balls(1, 10), {"op": "commit", "tick": 1})
            before = state(client, "w")
            with self.little_room(server):
                client.batch("memory", balls(1, 30_000))
                mixed = [
                    {"op": "define", "name": "new", "shape": {"type": "circle", "radius": 1}},
                    {"op": "remove", "body": 1},
                    {"op": "move", "body": 2, "by": [3, 0]},
                    balls(5, 30_000, 9),
                    {"op": "commit", "tick": 2},
                ]
                refusal = self.refusal(client.batch, "w", *mixed)
                self.assertEqual(refusal.code, "storage")
                self.assertIn("disk", refusal.message)
                for world in ("w", "other"):
                    copy = {"world": world, "from": "memory", "durable": True, "replace": True}
                    self.assertEqual(self.refusal(client.call, "create", **copy).code, "storage")
                self.assertEqual(state(client, "w"), before)
                self.assertEqual(self.refusal(client.call, "info", world="other").code, "no_world")
                client.batch("w", balls(11, 1))
            client.batch("w", *mixed)
            after = state(client, "w")
            self.assertEqual(after[0]["revision"], 3)
            self.assertIn('cannot store world "w"', server.log())
            server.kill()
        with self.serve() as server:
            client = server.connect()
            self.assertEqual(state(client, "w"), after)
            self.assertEqual(len(client.call("list")["worlds"]), 1)

    def test_writers_fill_it_and_the_server_is_killed(self) -> None:
        def fill(client: Client, world: str) -> int:
            stored = refused = 0
            while refused < 10:
                try:
                    client.batch(world, balls(1 + 100 * stored, 100))
                    stored += 1
                except Refused as refusal:
                    self.assertEqual(refusal.code, "storage")
                    refused += 1
            return stored

        clients = {}
        with self.serve() as server:
            for world in "abcd":
                clients[world] = server.connect()
                clients[world].call("create", world=world, dim=2, durable=True)
            with self.little_room(server), ThreadPoolExecutor(4) as threads:
                stored = dict(zip(clients, threads.map(fill, clients.values(), clients)))
                expected = {world: state(client, world) for world, client in clients.items()}
                server.kill()
        self.assertGreater(sum(stored.values()), 10)
        with self.serve() as server:
            for world, count in stored.items():
                self.assertEqual((expected[world][0]["revision"], expected[world][0]["bodies"]), (count, 100 * count))
                self.assertEqual(state(server.connect(), world), expected[world])

    @unittest.skipUnless(SMALL_DISK, "a limit on a file's size is not relieved by freeing another")
    def test_dropping_worlds_makes_room(self) -> None:
        with self.serve() as server:
            client, count = server.connect(), 0
            for bodies in (10_000, 300, 1):
                with contextlib.suppress(Refused):
                    while True:
                        count += 1
                        client.call("create", world=str(count), dim=2, durable=True)
                        client.batch(str(count), balls(1, bodies))
            server.kill()
        with self.serve() as server:
            client = server.connect()
            self.assertEqual(self.refusal(client.batch, "9", balls(1, 5000)).code, "storage")
            for world in "123":
                client.call("drop", world=world)
            client.batch("9", balls(1, 5000))
