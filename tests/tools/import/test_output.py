"""Export files: writing one with no server, and the summary of one that is read."""

import json
import subprocess

from harness import PROGRAM
from importing import SAMPLES, ImportCase


def run(*arguments):
    return subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, timeout=120)


class Output(ImportCase):
    def contents(self):
        return self.ask({"op": "scan"}, {"op": "shapes"})

    def test_a_file_gives_the_same_world_as_the_level(self):
        output = self.folder / "level.collided"
        for name in ("yard.gltf", "cave.tmx", "tower.ldtk", "room.obj"):
            report, direct = self.load(SAMPLES / name), self.contents()
            done = run("import", SAMPLES / name, "--output", output, "--json")
            self.assertEqual(json.loads(done.stdout) | {"world": self.world}, report)
            self.assert_near(self.load(output)["bounds"], report["bounds"])
            self.assertEqual(self.contents(), direct)

    def test_settings_and_standard_output(self):
        done = run("import", SAMPLES / "room.obj", "--output", "-", "--history", "9", "--tolerance", "0.01")
        self.load(self.write("piped.collided", done.stdout))
        info = self.client.call("info", world=self.world)
        self.assertEqual([info[key] for key in ("bodies", "history", "tolerance")], [2, 9, 0.01])

    def test_a_failure_leaves_an_older_file_and_the_level_alone(self):
        output, room = self.write("old.collided", "old"), self.write("room.obj", (SAMPLES / "room.obj").read_text())
        for arguments, status, says in (
            ([self.write("bad.obj", "v 1"), "--output", output], 1, "expected 3 numbers"),
            ([room, "--output", output, "--history", "999999"], 1, "history"),
            ([room, "--output", output, "--dry-run"], 0, "^$"),
            ([room, "--output", room], 2, "overwrite the level"),
            ([room, "--output", self.folder / "gone/a.collided"], 1, "cannot write .*No such file"),
        ):
            done = run("import", *arguments)
            self.assertEqual(done.returncode, status)
            self.assertRegex(done.stderr.decode(), says)
        self.assertEqual((output.read_text(), room.read_text()), ("old", (SAMPLES / "room.obj").read_text()))

    def test_the_summary_follows_parents_and_shared_shapes(self):
        self.client.call("create", world=self.world, dim=2)
        parts = [{"shape": "tooth", "position": [x, 0]} for x in (0, 4)]
        self.ask(
            {"op": "define", "name": "tooth", "shape": {"type": "hull", "points": [[0, 0], [1, 0], [0, 1]]}},
            {"op": "define", "name": "comb", "shape": {"type": "compound", "parts": parts}},
            {"op": "put", "body": 2, "shape": "comb", "position": [10, 0], "scale": 2},
            {"op": "put", "body": 1, "shape": "comb", "position": [20, 5], "parent": 2},
            {"op": "undefine", "name": "tooth"},
        )
        path = self.folder / "a.collided"
        run("export", path, "--server", f"127.0.0.1:{self.server.port}", "--world", self.world)
        report = self.load(path)
        self.assertEqual([report[key] for key in ("bodies", "shapes", "bounds")], [2, 1, [[10, 0], [35, 6]]])
