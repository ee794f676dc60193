"""Data directories that release 1.0.0 wrote. KILLS in the environment makes the run longer."""

import gzip
import lzma
import os
import pathlib
import random
import shutil
import stat
import subprocess
import time

import msgpack
from contents import contents
from data_directory import DataDirectoryTest
from harness import PROGRAM, run
from sharing import boxes, copy, memory, terrain

FORMATS = pathlib.Path(__file__).parent / "formats"
KILLS = int(os.environ.get("KILLS", 12))
MATCHES = [f"match {number}" for number in range(8)]


class Migration(DataDirectoryTest):
    def unpack_killed_server(self):
        """A compacted world, and changes in the log."""
        self.data.mkdir(parents=True)
        for name in ("worlds.db", "worlds.db-wal"):
            (self.data / name).write_bytes(gzip.decompress((FORMATS / f"1-{name}.gz").read_bytes()))

    def unpack_matches(self):
        """Durable copies of one level, as `make_matches` makes them, each stored whole."""
        shutil.rmtree(self.data, ignore_errors=True)
        self.data.mkdir(parents=True)
        self.file.write_bytes(lzma.decompress((FORMATS / "1-copies.db.xz").read_bytes()))

    def make_matches(self, client):
        client.call("create", world="level", dim=3)
        ground = {"op": "define", "name": "ground", "shape": terrain(40)}, {"op": "put", "body": 1, "shape": "ground"}
        client.batch("level", *ground, boxes(2, 1000))
        for number, match in enumerate(MATCHES):
            copy(client, match, "level")
            client.batch(match, boxes(5000, 4, number), {"op": "remove", "body": 2 + number})
        client.call("drop", world="level")

    def versions(self):
        return self.sql("PRAGMA user_version")[0][0], self.sql("SELECT DISTINCT data < x'02' FROM records")

    def test_it_opens_whole_and_is_rewritten(self):
        self.unpack_killed_server()
        expected = msgpack.unpackb((FORMATS / "1-expected.msgpack").read_bytes())
        for _, (_, scanned) in expected.values():
            scanned["bodies"] = [body | {"parent": 0, "material": 0, "label": ""} for body in scanned["bodies"]]
        for first in (True, False):
            with self.serve() as server:
                client = server.connect()
                self.assertEqual("to format version 2" in server.log(), first)
                self.assertEqual(len(client.call("list")["worlds"]), len(expected))
                for world, (info, stored) in expected.items():
                    self.assertLessEqual(info.items(), client.call("info", world=world).items())
                    self.assertEqual(contents(client, world)[:2], stored)
                self.assertEqual({stat.S_IMODE(file.stat().st_mode) for file in self.data.iterdir()}, {0o600})
            self.assertEqual(self.versions(), (2, [(0,)]))

    def test_one_that_is_refused_stays_at_version_1(self):
        self.unpack_matches()
        self.sql("DELETE FROM records WHERE world = 8 AND revision = 1")
        before = self.file.read_bytes()
        self.assertEqual(run("serve", "--listen", "127.0.0.1:0", "--data", str(self.data)).returncode, 1)
        self.assertEqual([file.read_bytes() for file in self.data.iterdir()], [before])

    def test_copies_share_again_whenever_the_server_is_killed(self):
        with self.serve() as server:
            client = server.connect()
            self.make_matches(client)
            expected, usual = [contents(client, match) for match in MATCHES[::7]], memory(server.connect())
        self.unpack_matches()
        start = time.monotonic()
        with self.serve():
            pass
        rng, span, stages = random.Random(1), time.monotonic() - start, []
        for _ in range(KILLS):
            self.unpack_matches()
            command = [PROGRAM, "serve", "--listen", "127.0.0.1:0", "--data", str(self.data)]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                time.sleep(rng.uniform(0, span))
                process.kill()
            stages.append(self.stage())
            with self.serve() as server:
                client = server.connect()
                self.assertEqual([info["world"] for info in client.call("list")["worlds"]], MATCHES)
                self.assertEqual([contents(client, match) for match in MATCHES[::7]], expected)
            self.assertEqual(self.versions(), (2, [(0,)]))
            self.assertLess(self.sql("SELECT sum(length(data)) FROM blobs")[0][0], 150_000)
        with self.serve() as server:
            self.assertLess(memory(server.connect()), usual)
        print("killed at", {stage: stages.count(stage) for stage in sorted(set(stages))})

    def stage(self):
        """Read from a copy, since opening the database would recover it."""
        original, self.file = self.file, shutil.copytree(self.data, self.data.parent / "look") / "worlds.db"
        version, old = self.versions()
        shutil.rmtree(self.file.parent)
        self.file = original
        return "not upgraded" if version == 1 else "rewriting" if (1,) in old else "done"
