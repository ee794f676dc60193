"""`serve --record` and `collided replay`. Release 1.0.0 wrote both recordings here: version-1.recording of
`play_by_hand`, and matches-1.0.0.recording of `play_matches`."""

import contextlib
import os
import pathlib
import random
import struct
import zlib
from typing import Any, Callable

import msgpack
from harness import Client, Refused, column, wait_until
from running import SMALL, ProgramTest, address, names, serve

VERSION_1 = pathlib.Path(__file__).with_name("version-1.recording")
HEADER = len(msgpack.packb("collided recording")) + 1
BALL = {"type": "circle", "radius": 1}
RAY = {"op": "ray", "from": [-9, 0], "to": [9, 0]}
RAYS = {"op": "ray", "count": 2, "from": column("d", [[-9, 0], [-9, 5]]), "to": column("d", [[9, 0], [9, 5]])}


def play_by_hand(client: Client) -> None:
    """Twelve requests that are recorded, as different encoders would send them."""
    first = client.call("create", world="arena", dim=2, history=4, ttl=100)["epoch"]
    puts = [{"op": "put", "body": body, "shape": BALL, "position": [4 * body - 6, 0]} for body in (1, 2)]
    client.call("batch", world="arena", epoch=float(first), revision=0, ops=[*puts, {"op": "commit", "tick": 1}])
    client.batch("arena", RAY, RAYS, {**RAY, "mode": "any"}, {**RAYS, "mode": "any"})
    client.send([2, b"batch", [{b"world": b"arena", b"epoch": None, b"ops": [{b"op": b"remove", b"body": 1}]}]])
    client.call("create", world="copy", **{"from": "arena"})
    client.call("create", world="arena", dim=2, reuse=True)
    client.batch("arena", RAY, {**RAY, "at": 1})
    client.call("create", world="arena", dim=3, replace=True)
    with contextlib.suppress(Refused):
        client.call("batch", world="arena", epoch=first, ops=[])
    client.batch("copy", {"op": "move", "body": 2, "by": [1, 1]}, {"op": "scan"}, {**RAY, "at": 1})
    client.call("info", world="copy")
    client.call("drop", world="copy")


def play_matches(client: Client) -> None:
    """Every shape and query of 1.0.0, in 2D and 3D, with a character who walks and is shot at in the past."""
    rng = random.Random(1)
    for dim in 2, 3:

        def vector(x: float, y: float, z: float = 0) -> list[float]:
            return [x, y, z][:dim]

        def somewhere(reach: float) -> list[float]:
            return [round(rng.uniform(-reach, reach), 2) for _ in range(dim)]

        capsule = {"type": "capsule", "a": vector(0, -0.5), "b": vector(0, 0.5), "radius": 0.4}
        box, hull = {"type": "box", "half": [1] * dim}, {"type": "hull", "points": [somewhere(2) for _ in range(7)]}
        parts = [{"shape": box}, {"shape": BALL, "position": vector(1, 1)}]
        mesh = {"type": "mesh", "vertices": [x for _ in range(dim) for x in somewhere(4)], "indices": [0, 1, 2][:dim]}
        field = {"type": "heightfield", "rows": 2, "columns": 3, "heights": [0, 1, 0, 1, 0, 2], "cell": [2, 3]}
        shapes = [box, BALL, capsule, hull, {"type": "compound", "parts": parts}, mesh, field][: 4 + dim]
        world = f"match-{dim}d"
        client.call("create", world=world, dim=dim, history=8)
        ops = [
            {"op": "put", "body": 1, "shape": {"type": "box", "half": vector(9, 1, 9)}, "position": vector(0, -9)},
            {"op": "put", "body": 2, "shape": box, "position": vector(3, -8.75)},
            {"op": "put", "body": 3, "shape": box, "position": vector(5, -7), "layers": 2},
            {"op": "put", "body": 4, "shape": box, "position": vector(8, -7)},
            {"op": "put", "body": 9, "shape": capsule, "position": vector(0, -7), "owner": 7},
        ]
        for body, shape in enumerate(shapes, 10):
            turn = rng.random() if dim == 2 else [*somewhere(1), 1]
            ops.append({"op": "put", "body": body, "shape": shape, "position": somewhere(3), "rotation": turn})
        client.batch(world, *ops)
        for tick in range(8):
            path, past = {"from": somewhere(6), "to": somewhere(2)}, {"at": max(0, tick - 1.25)}
            client.batch(
                world,
                {
                    "op": "move",
                    "body": 9,
                    "by": vector(1, -0.2),
                    "up": vector(0, 1),
                    "step": 0.3,
                    "snap": 0.3,
                    "cross": 2,
                },
                {"op": "set", "body": 10, "position": somewhere(3)},
                {"op": "commit", "tick": tick},
                # Without `point`, which on a mesh is now moved by a rounding error to the side of the normal.
                {"op": "ray", **path, "mode": "all", "fields": ["body", "part", "t", "normal", "exit"]},
                {"op": "sweep", "shape": capsule, **path, **past, "fields": ["body", "part", "t", "normal", "depth"]},
                {"op": "ray", "from": vector(-9, -7), "to": vector(9, -7), **past},
                {"op": "overlap", "shape": box, "position": path["to"]},
                {"op": "nearest", "position": path["from"], "within": 9, "limit": 2, **past},
            )


def entries_of(path: pathlib.Path) -> list[Any]:
    unpacker = msgpack.Unpacker(max_buffer_size=1 << 28)
    unpacker.feed(path.read_bytes())
    return list(unpacker)[2:]


def pack_entry(kind: int, time: int, request: bytes, reply: bytes, *_: Any) -> bytes:
    start = struct.pack(">BBBQBI", 0x95, kind, 0xCF, time, 0xC6, len(request))
    start += request + struct.pack(">BI", 0xC6, len(reply)) + reply
    return start + struct.pack(">BI", 0xCE, zlib.crc32(start))


class RecordingTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.path = self.folder / "traffic"

    def recording(self, *flags: str) -> Any:
        return serve("--record", str(self.path), *flags)

    def assert_replays(self, path: pathlib.Path, requests: int, *flags: Any) -> Any:
        figures = self.figures("replay", path, "--speed", 0, *flags)
        self.assertEqual((figures["ticks"], figures["compared"], figures["differences"]), (requests, requests, 0))
        return figures


class Recording(RecordingTest):
    def test_a_shooter_run_replays_with_no_difference(self) -> None:
        with self.recording() as server:
            load = self.figures("load", "shooter", *SMALL, "--seconds", 0.5, "--server", address(server))
        requests = len(entries_of(self.path)) - 1
        self.assertGreater(requests, load["ticks"])
        with serve("--simd", "baseline") as server:
            client = server.connect()
            client.call("create", world="theirs", dim=2)
            self.assert_replays(self.path, 3 * requests, "--copies", 3, "--server", address(server))
            self.assertEqual(names(client), ["theirs"])
        paced = self.assert_replays(self.path, requests, "--speed", 1)
        self.assertGreater(paced["seconds"], 0.45)
        self.assertGreater(paced["queries"], load["queries"])

    def test_connections_that_race_for_one_world_keep_their_order(self) -> None:
        with self.recording("--threads", "4") as server:
            clients = [server.connect() for _ in range(4)]
            clients[0].call("create", world="shared", dim=2)
            for body, client in enumerate(clients, 1):
                for step in range(100):
                    put = {"op": "put", "body": body * 100 + step, "shape": BALL, "position": [step / 9, body / 9]}
                    client.start("batch", world="shared", ops=[put, {**RAY, "mode": "all", "fields": ["body"]}])
                    client.start("create", world=f"copy {body % 2}", replace=True, **{"from": f"copy {body % 2}"})
                    if step % 4 == 0:
                        client.start("create", world=f"copy {body}/{step}", **{"from": "shared"})
                    client.start("create", world="contested", dim=2, replace=True)
                    client.start("batch", world="contested", ops=[put, RAY])
            for client in clients:
                for _ in range(client.last_id - (client is clients[0])):
                    client.receive()
        self.assert_replays(self.path, 1 + 4 * 325)

    def test_it_stands_alone_after_a_restart_and_keeps_the_earlier_one(self) -> None:
        data = ("--data", str(self.folder / "data"))
        mesh = {"type": "mesh", "vertices": [3, -1, 3, 1], "indices": [0, 1]}
        with self.recording(*data) as server:
            client = server.connect()
            epoch = client.call("create", world="kept", dim=2, durable=True)["epoch"]
            client.batch("kept", {"op": "define", "name": "wall", "shape": mesh})
            client.batch("kept", {"op": "put", "body": 1, "shape": "wall", "rotation": 0.1, "owner": 7})
            client.batch("kept", {"op": "put", "body": 2, "shape": BALL, "one_way": [0, 1]})
        with self.recording(*data) as server:
            client = server.connect()
            ops = [{"op": "put", "body": 3, "shape": "wall"}, {**RAY, "mode": "all"}, {"op": "scan"}]
            client.call("batch", world="kept", epoch=epoch, revision=3, ops=ops)
            self.assertRaises(Refused, client.call, "batch", world="kept", revision=1, ops=[])
        self.assert_replays(self.path, 2)
        self.assert_replays(self.folder / "traffic.1", 4)

    def test_no_token_is_written(self) -> None:
        secret = "correct horse battery staple"
        (self.folder / "token").write_text(secret)
        with self.recording("--token-file", str(self.folder / "token")) as server:
            client = server.connect(secret)
            play_by_hand(client)
            self.assertRaises(Refused, client.call, "create", world="other", dim=2, token=secret)
            self.assertRaises(Refused, client.call, "helo", token=secret)
        self.assertNotIn(secret.encode(), self.path.read_bytes())
        self.assertEqual(self.path.stat().st_mode & 0o077, 0)
        self.assert_replays(self.path, 12)

    def test_it_ends_at_its_cap_and_the_server_goes_on(self) -> None:
        with self.recording("--max-record", "4K") as server:
            client = server.connect()
            client.call("create", world="arena", dim=2)
            for _ in range(100):
                self.assertEqual(client.batch("arena", RAY), [{"hits": []}])
        self.assertTrue(3500 < self.path.stat().st_size <= 4096)
        *traffic, end = entries_of(self.path)
        self.assertIn(b"--max-record", end[2])
        self.assertTrue(self.assert_replays(self.path, len(traffic))["settings"]["cut_short"])

    def test_a_disk_that_takes_nothing_holds_up_no_reply(self) -> None:
        os.mkfifo(self.path)
        with open(os.open(self.path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe, self.recording() as server:
            client = server.connect()
            client.call("create", world="arena", dim=2)
            for _ in range(10):
                client.batch("arena", {"op": "remove", "count": 1, "body": 1}, {**RAY, "ignore": [2**52] * 1_000_000})
            wait_until(lambda: "could not keep up" in server.log(), "the recorder gives up")
            os.set_blocking(pipe.fileno(), True)
            (self.folder / "saved").write_bytes(pipe.read())
        *traffic, end = entries_of(self.folder / "saved")
        self.assertEqual((len(traffic), end[2]), (9, b"the disk could not keep up"))

    def test_what_a_killed_server_wrote_replays(self) -> None:
        with self.recording() as server:
            play_by_hand(server.connect())
            wait_until(lambda: len(entries_of(self.path)) == 12, "it is written")
            server.kill()
        self.assertTrue(self.assert_replays(self.path, 12)["settings"]["cut_short"])


class Replaying(RecordingTest):
    def test_version_1(self) -> None:
        self.assertFalse(self.assert_replays(VERSION_1, 12)["settings"]["cut_short"])

    def test_matches_that_release_1_0_0_played(self) -> None:
        self.assert_replays(VERSION_1.with_name("matches-1.0.0.recording"), 20)

    def test_a_cut_recording_replays_up_to_the_cut(self) -> None:
        whole = VERSION_1.read_bytes()
        third = HEADER + sum(len(pack_entry(*entry)) for entry in entries_of(VERSION_1)[:3])
        with serve() as server:
            for size, requests in ((third - 1, 2), (third, 3), (third + 9, 3), (third + 40, 3)):
                for zeros in (0, 4096):
                    self.path.write_bytes(whole[:size] + bytes(zeros))
                    figures = self.assert_replays(self.path, requests, "--server", address(server))
                    self.assertTrue(figures["settings"]["cut_short"])

    def difference_after(self, change: Callable[[Any], None]) -> Any:
        """Changes the recorded results of the third entry: a ray, columns, and both again with `any`."""
        entries = entries_of(VERSION_1)
        reply = msgpack.unpackb(entries[2][3])
        change(reply[3]["results"])
        entries[2][3] = msgpack.packb(reply)
        self.path.write_bytes(VERSION_1.read_bytes()[:HEADER] + b"".join(pack_entry(*entry) for entry in entries))
        with self.started("replay", self.path, "--speed", 0) as run:
            run.process.wait()
            figures = run.figures(run.process.returncode)
        self.assertEqual(run.process.returncode, figures["differences"])
        return figures.get("first_difference")

    def test_the_first_difference_is_named(self) -> None:
        found = self.difference_after(lambda results: results[0]["hits"][0].update(body=2))
        self.assertRegex(found, r'entry 3 \(.*Z\), batch in "arena": results\[0\].hits\[0\].body was 2, and is now 1')
        found = self.difference_after(lambda results: results[1].update(t=results[1]["t"][:8] + column("d", [0.5])))
        self.assertIn("results[1].t[1] was 0.5, and is now 1", found)

    def test_any_is_compared_by_hit_or_miss(self) -> None:
        self.assertIsNone(self.difference_after(lambda results: results[2]["hits"][0].update(body=99, t=0.9)))
        self.assertIsNone(self.difference_after(lambda results: results[3].update(body=column("Q", [99, 0]))))
        self.assertIn("was a miss", self.difference_after(lambda results: results[2].update(hits=[])))
        found = self.difference_after(lambda results: results[3].update(body=column("Q", [1, 1])))
        self.assertIn("results[3][1] was a hit, and is now a miss", found)

    def test_other_files_are_refused_by_name(self) -> None:
        whole = VERSION_1.read_bytes()
        for content, words in (
            (b"", "was not written by"),
            (b"v 0 0 0\n" * 9, "was not written by"),
            (whole[:HEADER], "holds no request"),
            (whole[: HEADER - 1] + b"\x02" + whole[HEADER:], "format version 2"),
            (whole.replace(b"remove", b"remOve"), "damaged in entry 4"),
            (whole + whole, "more bytes after its end"),
        ):
            self.path.write_bytes(content)
            self.assertIn(words, self.refusal("replay", self.path))
