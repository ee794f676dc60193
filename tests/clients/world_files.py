"""Loading and exporting world files."""

import subprocess
import zlib
from typing import Any

import harness
import msgpack
from driving import HERE, ClientTest

BALL = {"type": "sphere", "radius": 1}
SETTINGS = {"dim": 2, "tolerance": 0.001, "history": 8, "durable": False}
SCAN = {"op": "scan", "limit": 5000}


def file_of(*values: Any, version: int = 2) -> bytes:
    body = b"".join(map(msgpack.packb, ["collided world", version, *values]))
    return body + b"\xce" + zlib.crc32(body).to_bytes(4, "big")


def balls(count: int) -> list[dict[str, Any]]:
    return [{"op": "put", "body": 2**53 - i, "shape": BALL, "position": [i / 3, 0.1]} for i in range(1, count + 1)]


class WorldFiles(ClientTest):
    """With a server, and with a local engine."""

    def path(self) -> Any:
        return self.folder / f"{self.driver.name}.collided"

    def load(self, name: str, file: bytes, **settings: Any) -> Any:
        self.path().write_bytes(file)
        return self.driver.load(name, str(self.path()), settings)

    def export(self, name: str) -> bytes:
        self.expect({}, self.driver.export(name, str(self.path())))
        return self.path().read_bytes()

    def expect_no_scratch_world(self) -> None:
        """Other drivers share the server, so there it goes by what this one has sent."""
        if self.local:
            self.assertNotIn("scratch", str(self.driver.list({})))
        calls = [(message[2], message[3][0].get("world", "")) for message in self.proxy.seen]
        made, dropped = (
            {name for m, name in calls if m == method and "scratch" in name} for method in ("create", "drop")
        )
        self.assertEqual(made, dropped)

    def test_a_file_that_version_1_0_0_wrote_is_loaded(self) -> None:
        name = self.new_name()
        self.expect({"dim": 3, "created": True}, self.load(name, (HERE / "written-by-1.0.0.collided").read_bytes()))
        self.expect({"bodies": 2, "history": 16}, self.driver.info(name))
        ray = {"op": "ray", "from": [0.25, 4, 0.25], "to": [0.25, -4, 0.25], "mode": "all"}
        self.expect({"results": [{"hits": [{"body": 2, "t": 0.125}, {"body": 1, "t": 0.5}]}]}, self.send(name, ray))

    def test_an_exported_world_loads_the_same_here_and_by_the_command(self) -> None:
        world, again, imported = self.new_world(tolerance=0.001, history=8), self.new_name(), self.new_name()
        mesh = {"type": "mesh", "vertices": [0, 0.1, 4, 0.1], "indices": [0, 1]}
        self.send(
            world, {"op": "define", "name": "é", "shape": mesh}, {"op": "put", "body": 1, "shape": "é"}, *balls(9)
        )
        self.expect({"dim": 2}, self.load(again, self.export(world)))
        self.expect({**SETTINGS, "bodies": 10}, self.driver.info(again))
        self.assertEqual(self.send(again, SCAN, {"op": "shapes"}), self.send(world, SCAN, {"op": "shapes"}))
        command = [harness.PROGRAM, "import", self.path(), "--world", imported, "--server", self.server]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        self.expect({**SETTINGS, "bodies": 10}, self.direct.call("info", world=imported))
        self.expect_no_scratch_world()

    def test_a_file_keeps_the_sign_of_zero(self) -> None:
        name = self.new_name()
        self.load(name, file_of(SETTINGS, {"op": "put", "body": 1, "shape": BALL, "position": [-0.0, 2.5]}))
        self.assertIn(msgpack.packb([-0.0, 2.5]), self.export(name))

    def test_a_world_appears_whole_or_not_at_all(self) -> None:
        name = self.new_name()
        self.load(name, file_of(SETTINGS, *balls(2)))
        self.expect_error("exists", self.load(name, file_of(SETTINGS, *balls(3))))
        unsound = file_of(SETTINGS, *balls(3), {"op": "put", "body": 1, "shape": "rock"})
        self.expect_error("no_shape", self.load(name, unsound, replace=True))
        self.expect({"bodies": 2}, self.driver.info(name))
        self.load(name, file_of({**SETTINGS, "durable": True}), replace=True, history=3, durable=False)
        self.expect({"bodies": 0, "history": 3}, self.driver.info(name))
        self.expect_no_scratch_world()

    def test_a_bad_file_is_refused_with_the_cause(self) -> None:
        good = file_of(SETTINGS, *balls(2))
        for file, words in [
            (b"", "world file"),
            (b"glTF\2\0\0\0", "world file"),
            (good[:15], "checksum"),
            (good[:-9], "checksum"),
            (good.replace(b"sphere", b"circle"), "checksum"),
            (file_of(SETTINGS, version=3), "format version 3"),
            (file_of(), "something other"),
            (file_of(7), "something other"),
            (file_of(SETTINGS, None), "something other"),
            (file_of(SETTINGS, {"op": "commit", "tick": 1}), "something other"),
        ]:
            with self.subTest(file):
                self.expect_error("bad_request", self.load("never", file), words)
        self.expect_error("no_world", self.driver.export("never", str(self.path())))


class RemoteWorldFiles(WorldFiles):
    def test_a_file_larger_than_a_message_is_loaded_in_parts(self) -> None:
        self.connect(self.strict_server, token="open sesame")
        name = self.new_name()
        self.expect({"dim": 2}, self.load(name, file_of(SETTINGS, *balls(1500))))
        self.expect({"bodies": 1500}, self.driver.info(name))

    def test_a_world_that_changes_meanwhile_is_exported_from_a_copy(self) -> None:
        world = self.new_world(history=8)
        self.send(world, *balls(3))
        self.proxy.cues = ["pass", {"code": "stale_revision", "message": "the world has changed"}]
        self.load(world, self.export(world), replace=True)
        self.expect({"bodies": 3, "history": 8}, self.driver.info(world))
        self.assertIn(world, [message[3][0].get("from") for message in self.proxy.seen])
        self.expect_no_scratch_world()
