"""collided export, and collided import of its file."""

import contextlib
import io
import json
import os
import pathlib
import stat
import struct
import subprocess
import tempfile
import threading
import unittest
import zlib
from typing import Any, Iterator

import msgpack
from contents import Writer, balls, contents
from harness import PROGRAM, Client, Refused, column, run, serve
from sharing import SharingWriter, boxes, memory, terrain

HERE = pathlib.Path(__file__).parent


def values_in(path: pathlib.Path) -> list[Any]:
    with path.open("rb") as file:
        return list(msgpack.Unpacker(file))


def sealed(*values: Any) -> bytes:
    data = b"".join(map(msgpack.packb, values))
    return data + b"\xce" + struct.pack(">I", zlib.crc32(data))


class Archive(unittest.TestCase):
    def setUp(self) -> None:
        self.stack = contextlib.ExitStack()
        self.addCleanup(self.stack.close)
        self.folder = pathlib.Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.file = self.folder / "world.collided"
        self.start()

    def start(self, *flags: str, token: Any = None) -> None:
        self.server = self.stack.enter_context(serve("--threads", "2", *flags))
        self.client = self.server.connect(token)
        self.address = ("--server", f"127.0.0.1:{self.server.port}")

    def command(self, *arguments: Any, status: int = 0) -> str:
        result = run(*map(str, arguments), *self.address)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr if status else result.stdout

    def worlds(self) -> list[str]:
        return [info["world"] for info in self.client.call("list")["worlds"]]

    def test_round_trip(self) -> None:
        for seed in range(6):
            writer = Writer(seed, 2 + seed % 2)
            self.client.call("create", world="w", dim=writer.dim, tolerance=0.02, history=9, replace=True)
            for _ in range(seed * 10):
                self.client.batch("w", *writer.batch())
            self.command("export", self.file, "--world", "w")
            self.command("import", self.file, "--world", "back", "--replace")
            self.assertEqual(contents(self.client, "back"), contents(self.client, "w"))
            info = self.client.call("info", world="back")
            self.assertEqual((info["dim"], info["tolerance"], info["history"]), (writer.dim, 0.02, 9))
            self.assertEqual(values_in(self.file)[2]["revision"], seed * 10)
        self.assertEqual(self.worlds(), ["back", "w"])

    def round_trip(self) -> int:
        """Exports "w", imports it as "back", and returns the file's size."""
        self.command("export", self.file, "--world", "w")
        self.command("import", self.file, "--world", "back", "--replace")
        return self.file.stat().st_size

    def test_round_trip_with_parents_and_shared_shapes(self) -> None:
        self.start("--max-reply", "3M")
        for seed in range(4):
            self.client.call("create", world="w", dim=2 + seed % 2, replace=True)
            taken = {"op": "define", "name": "~2", "shape": {"type": "sphere", "radius": 1}}
            self.client.batch("w", taken)
            SharingWriter(seed, 2 + seed % 2).write(self.client, "w", 80)
            self.round_trip()
            self.assertEqual(contents(self.client, "back"), contents(self.client, "w"))

    def test_far_coordinates_survive_a_restart_and_an_export(self) -> None:
        far, data = 5_000_000.2, str(self.folder / "data")
        mesh = {"type": "mesh", "vertices": [far, 0, 0, far, 0.1, 0, far, 0, 0.1], "indices": [0, 1, 2]}
        field = {"type": "heightfield", "rows": 20, "columns": 20, "heights": [far] * 400, "cell": [1, 1]}
        with serve("--data", data) as server:
            client = server.connect()
            client.call("create", world="w", dim=3, durable=True)
            client.batch("w", {"op": "put", "body": 1, "shape": mesh}, {"op": "put", "body": 2, "shape": field})
        self.start("--data", data)
        self.round_trip()
        first, second = self.client.batch("back", {"op": "get", "body": [1, 2]})[0]["bodies"]
        self.assertEqual((first["shape"]["vertices"], second["shape"]["heights"]), (mesh["vertices"], field["heights"]))
        ray = {"op": "ray", "from": [5_000_001, 0.02, 0.02], "to": [5_000_000, 0.02, 0.02]}
        self.assertAlmostEqual(self.client.batch("back", ray)[0]["hits"][0]["t"], 0.8)

    def assert_imports_as_small(self, *ops: Any) -> int:
        """Loads the file on a server of its own, which has nothing to share with."""
        self.client.call("create", world="w", dim=3)
        self.client.batch("w", *ops)
        ends = {"from": column("d", [(x / 7, 30, 0.1) for x in range(99)]), "to": [5, -9, 0.2]}
        rays = {"op": "ray", "count": 99, **ends}
        expected, before = self.client.batch("w", rays), memory(self.client)
        self.assertTrue(any(expected[0]["body"]))
        self.command("export", self.file, "--world", "w")
        self.start("--load", f"w={self.file}")
        self.assertLess(memory(self.client), 1.5 * before)
        self.assertEqual(self.client.batch("w", rays), expected)
        return self.file.stat().st_size

    def test_a_compound_of_many_parts_that_name_one_hull(self) -> None:
        rock = {"type": "hull", "points": [[n % 7 - 3, n * n % 5 - 2, n % 3 - 1] for n in range(100)]}
        parts = [{"shape": "rock", "position": [n, 0, 0]} for n in range(8000)]
        size = self.assert_imports_as_small(
            {"op": "define", "name": "rock", "shape": rock},
            {"op": "put", "body": 1, "shape": {"type": "compound", "parts": parts}},
        )
        self.assertLess(size, 500_000)

    def test_a_compound_that_only_just_fits_a_message(self) -> None:
        self.start("--max-values", "3100")
        self.client.call("create", world="w", dim=3)
        crate = {"op": "define", "name": "crate", "shape": {"type": "box", "half": [1, 1, 1]}}
        wall = {"type": "compound", "parts": [{"shape": "crate"}] * 1000}
        self.client.batch("w", crate, {"op": "put", "body": 1, "shape": wall})
        self.round_trip()
        self.assertEqual(contents(self.client, "back"), contents(self.client, "w"))

    def test_a_shape_that_only_just_fits_the_values_on_a_body_with_many_keys(self) -> None:
        self.start("--max-values", "1630")
        self.client.call("create", world="w", dim=3)
        hull = {"type": "hull", "points": [[n % 7, n * n % 5, n % 3] for n in range(402)]}
        self.client.batch("w", {"op": "put", "body": 1, "shape": hull})
        self.client.batch("w", {"op": "set", "body": 1, "position": [1, 2, 3], "layers": 6, "label": "rock"})
        self.round_trip()
        self.assertEqual(contents(self.client, "back"), contents(self.client, "w"))

    def test_the_largest_shape_that_is_accepted_imports(self) -> None:
        def put(vertices: int) -> None:
            mesh = {"type": "mesh", "vertices": bytes(8 * vertices), "indices": [0, 1]}
            self.client.batch("w", {"op": "put", "body": 1, "shape": mesh})

        most = ((64 << 20) - 1024) // 8 - 1
        self.client.call("create", world="w", dim=2)
        with self.assertRaises(Refused) as caught:
            put(most + 1)
        self.assertEqual((caught.exception.code, caught.exception.error["op"]), ("too_large", 0))
        put(most)
        self.assertGreater(self.round_trip(), 8 * most)
        self.assertEqual(self.client.call("info", world="back")["bodies"], 1)

    def test_many_bodies_on_a_mesh_that_lost_its_name(self) -> None:
        size = self.assert_imports_as_small(
            {"op": "define", "name": "m", "shape": terrain(50)},
            boxes(1, 2000, shape="m"),
            {"op": "define", "name": "m", "shape": terrain(1)},
        )
        self.assertLess(size, 250_000)

    def test_shapes_larger_than_a_reply_and_more_holes_than_values(self) -> None:
        self.start("--max-reply", "16K", "--max-values", "1000")
        field = {"type": "heightfield", "rows": 101, "columns": 101, "heights": bytes(4 * 101 * 101), "cell": [1, 1]}
        self.client.call("create", world="w", dim=3)
        self.client.batch("w", {"op": "put", "body": 1, "shape": {**field, "holes": column("I", range(0, 10_000, 2))}})
        self.round_trip()
        first = self.file.read_bytes()
        self.command("export", self.file, "--world", "back")
        self.assertEqual(values_in(self.file)[3:-1], list(msgpack.Unpacker(io.BytesIO(first)))[3:-1])

    def test_a_cursor_holds_only_for_the_world_that_gave_it(self) -> None:
        self.start("--max-reply", "4K")
        self.client.call("create", world="w", dim=2)
        self.client.batch("w", balls(1, 500))
        cursor = self.client.batch("w", {"op": "export"})[0]["cursor"]
        self.client.batch("w", {"op": "remove", "body": 7})
        for given, code in ((cursor, "stale_revision"), ("x" * 32, "bad_request"), (cursor[1:], "bad_request")):
            with self.assertRaises(Refused) as caught:
                self.client.batch("w", {"op": "export", "cursor": given})
            self.assertEqual(caught.exception.code, code)

    def test_only_the_owner_reads_the_file(self) -> None:
        self.addCleanup(os.umask, os.umask(0))
        self.client.call("create", world="w", dim=2)
        for _ in range(2):
            self.command("export", self.file, "--world", "w")
            self.assertEqual(stat.S_IMODE(self.file.stat().st_mode), 0o600)
            self.file.chmod(0o666)

    def test_serve_loads_files_but_keeps_durable_worlds(self) -> None:
        data, old = ("--data", str(self.folder / "data")), HERE / "version-1.collided"
        self.start(*data)
        self.client.call("create", world="town", dim=2, durable=True, history=7)
        self.client.batch("town", balls(1, 3))
        self.command("export", self.file, "--world", "town")
        self.client.batch("town", balls(4, 1))
        self.server.stop()
        loads = f"--load=town={self.file}", f"--load=map={self.file}", f"--load=old={old}"
        self.start(*data, *loads, "--max-worlds", "3")
        found = {w["world"]: (w["bodies"], w["durable"], w["history"]) for w in self.client.call("list")["worlds"]}
        self.assertGreater(found.pop("old")[0], 10)
        self.assertEqual(found, {"map": (3, False, 7), "town": (4, True, 7)})

    def test_serve_does_not_start_without_its_files(self) -> None:
        self.file.write_bytes((HERE / "version-1.collided").read_bytes()[:-9])
        for flags, status, cause in (
            (["map"], 2, "NAME=FILE"),
            (["a=x", "--load", "a=y"], 2, "twice"),
            (["a=x", "--cluster", "postgres://127.0.0.1:1/none"], 2, "collided import"),
            ([f"a={self.folder}/none"], 1, "No such file"),
            ([f"a={self.file}"], 1, "checksum"),
        ):
            result = run("serve", "--listen", "127.0.0.1:0", "--load", *flags)
            self.assertEqual((result.returncode, result.stdout), (status, ""))
            self.assertIn(cause, result.stderr)

    def test_through_a_pipe_between_servers_with_low_limits(self) -> None:
        self.start("--max-reply", "8K", "--max-message", "16K", "--max-rows", "200", "--max-values", "3000")
        self.client.call("create", world="w", dim=2)
        for first in range(1, 1000, 100):
            self.client.batch("w", balls(first, 100))
        data = subprocess.check_output([PROGRAM, "export", "-", "--world", "w", *self.address])
        subprocess.check_output([PROGRAM, "import", "-", "--world", "back", *self.address], input=data)
        self.assertEqual(self.client.call("info", world="back")["bodies"], 1000)
        # After a message that is too long, the next could be lost in the closing connection.
        self.assertNotIn("closing the connection", self.server.log())

    @contextlib.contextmanager
    def writing(self, client: Client) -> Iterator[None]:
        """Every batch moves all bodies to the same x, which is the revision."""
        stop = threading.Event()

        def write() -> None:
            revision = 1
            while not stop.is_set():
                revision = client.call("batch", world="w", ops=[balls(1, 2000, revision + 1)])["revision"]

        client.call("create", world="w", dim=2)
        client.batch("w", balls(1, 2000, 1))
        thread = threading.Thread(target=write)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def test_one_moment_of_a_busy_world(self) -> None:
        self.start("--max-reply", "4K")
        with self.writing(self.server.connect()):
            for _ in range(3):
                self.command("export", self.file, "--world", "w")
                _, _, header, *ops, _ = values_in(self.file)
                self.assertEqual([op["body"] for op in ops], list(range(1, 2001)))
                x = ops[0]["position"][0]
                self.assertEqual({op["position"][0] for op in ops}, {header.get("revision", x)})
        self.assertEqual(self.worlds(), ["w"])

    def test_a_read_only_token_is_enough(self) -> None:
        for name in ("write", "read"):
            (self.folder / name).write_text(f"{name}-0123456789abcdef\n")
        tokens = "--token-file", str(self.folder / "write"), "--read-token-file", str(self.folder / "read")
        self.start(*tokens, token="write-0123456789abcdef")
        self.client.call("create", world="w", dim=2)
        self.client.batch("w", balls(1, 5))
        self.assertIn("5 bodies", self.command("export", self.file, "--world", "w", "--token-file", tokens[3]))

    def test_a_durable_world_comes_back_durable(self) -> None:
        plain = self.address
        self.start("--data", str(self.folder / "data"))
        self.client.call("create", world="w", dim=2, durable=True)
        self.command("export", self.file, "--world", "w")
        self.command("import", self.file, "--world", "back")
        self.assertTrue(self.client.call("info", world="back")["durable"])
        self.address = plain
        self.assertIn("--not-durable", self.command("import", self.file, "--world", "back", status=1))
        self.command("import", self.file, "--world", "back", "--not-durable")

    def test_summary(self) -> None:
        triangle = {"type": "mesh", "vertices": [0, 0, 0, 1, 0, 0, 0, 3, 0], "indices": [0, 1, 2]}
        ball = {"type": "compound", "parts": [{"shape": {"type": "sphere", "radius": 1}, "position": [0, 0, 5]}]}
        self.client.call("create", world="w", dim=3)
        self.client.batch(
            "w",
            {"op": "define", "name": "t", "shape": triangle},
            {"op": "put", "body": 1, "shape": "t", "position": [10, 0, 0]},
            {"op": "put", "body": 2, "shape": "t", "rotation": [0, 0, 1, 1]},
            {"op": "put", "body": 3, "shape": ball, "scale": 2},
        )
        renamed = self.folder / "backup.monday"
        self.command("export", renamed, "--world", "w")
        summary = json.loads(self.command("import", renamed, "--dry-run", "--json"))
        bounds = [[round(x, 9) for x in corner] for corner in summary.pop("bounds")]
        self.assertEqual(bounds, [[-3, -2, 0], [11, 3, 12]])
        self.assertEqual(summary, {"dim": 3, "bodies": 3, "shapes": 1, "triangles": 2, "warnings": []})
        self.assertIn("--scale", self.command("import", renamed, "--world", "x", "--scale", "2", status=2))

    def test_bad_files_are_refused_and_make_no_world(self) -> None:
        good = (HERE / "version-1.collided").read_bytes()
        start = "collided world", 1, {"dim": 2}
        for data, cause in (
            (b"", "not a world file"),
            (good[:16], "cut short"),
            (good[:-100], "checksum"),
            (good[:500] + bytes([good[500] ^ 1]) + good[501:], "checksum"),
            (good.replace(b"\n", b"\r\n"), "checksum"),
            (sealed("collided world", 3, {}), "version 3"),
            (sealed("collided world", 1, []), "other than settings"),
            (sealed(*start, {"op": "commit", "tick": 1}), "ops that build a world"),
            (sealed(*start, balls(1, 1), {"op": "put", "body": 2, "shape": "unknown"}), "unknown"),
        ):
            self.file.write_bytes(data)
            self.assertIn(cause, self.command("import", self.file, "--world", "w", status=1))
        self.assertEqual(self.worlds(), [])

    def test_a_failed_export_leaves_the_old_file(self) -> None:
        self.file.write_text("yesterday")
        self.assertIn('"none"', self.command("export", self.file, "--world", "none", status=1))
        self.client.call("create", world="w", dim=2)
        self.assertIn("No such file", self.command("export", self.folder / "a/b", "--world", "w", status=1))
        self.assertEqual([file.read_text() for file in self.folder.iterdir()], ["yesterday"])

    def test_version_1_opens(self) -> None:
        path = HERE / "version-1.collided"
        self.command("import", path, "--world", "w")
        shapes, bodies, _ = contents(self.client, "w")
        found = [{"op": "define", **row} for row in shapes["shapes"]] + [
            {"op": "put", **row} for row in bodies["bodies"]
        ]
        self.assertGreater(len(found), 20)
        defaults = {"parent": 0, "material": 0, "label": ""}
        self.assertEqual(found, [op | defaults if op["op"] == "put" else op for op in values_in(path)[3:-1]])
