"""From a level in memory to a world: replacing, failing, and levels larger than a message."""

import os
import pty
import struct
import subprocess

from importing import FIRST_BODY, SAMPLES, ImportCase

ROOM = SAMPLES / "room.obj"


def grid(side):
    vertices = "".join(f"v {x} {(x * z) % 3} {z}\n" for z in range(side + 1) for x in range(side + 1))
    firsts = [z * (side + 1) + x + 1 for z in range(side) for x in range(side)]
    return vertices + "".join(f"f {i} {i + side + 1} {i + side + 2} {i + 1}\n" for i in firsts)


class Upload(ImportCase):
    server_flags = ("--max-message", "8192", "--max-coordinate", "100000")

    def worlds(self):
        return {info["world"]: info for info in self.client.call("list")["worlds"]}

    def test_replacing_needs_a_flag_and_keeps_the_settings(self):
        self.assertRegex(self.run_import(ROOM, "--history", "9", "--tolerance", "0.01").stdout, r"bodies +2 ")
        before = self.worlds()
        self.refused(SAMPLES / "ramp.stl", says="exists; --replace")
        self.assertEqual(self.worlds(), before)
        self.load(SAMPLES / "ramp.stl")
        after = self.worlds()
        self.assertEqual(after.keys(), before.keys())
        self.assertEqual([after[self.world][key] for key in ("bodies", "history", "tolerance")], [1, 9, 0.01])

    def test_a_failure_late_in_the_upload_changes_nothing(self):
        far = self.write("far.obj", grid(30) + "o beyond\nv 200000 0 0\nf 1 2 -1\n")
        before = self.worlds()
        self.refused(far, says='far.obj: the server refused the body of "beyond"')
        self.assertEqual(self.worlds(), before)
        self.load(ROOM)
        before = self.worlds()
        self.refused(far, "--replace", says="beyond")
        self.refused(ROOM, "--replace", "--durable", says="durable")
        self.assertEqual(self.worlds(), before)

    def assert_ground(self, side, height):
        places = [(x, z) for x in range(side + 1) for z in range(side + 1)]
        for first in range(0, len(places), 100):
            some = places[first : first + 100]
            rays = [{"op": "ray", "from": [x, 9, z], "to": [x, -9, z], "fields": ["point"]} for x, z in some]
            self.assert_near([r["hits"][0]["point"][1] for r in self.ask(*rays)], [height(x, z) for x, z in some])

    def test_a_mesh_larger_than_a_message(self):
        report = self.load(self.write("big.obj", "o hills\n" + grid(30) + "o post\nf 1 2 -1\n"))
        self.assertEqual((report["triangles"], self.worlds()[self.world]["bodies"]), (1801, report["bodies"]))
        self.assertGreater(report["bodies"], 4)
        self.assertEqual([s["body"] for s in report["sources"] if s["name"] != "hills"], [FIRST_BODY + 1])
        self.ask({"op": "remove", "body": FIRST_BODY + 1})
        self.assert_ground(30, lambda x, z: x * z % 3)

    def test_materials_follow_their_triangles_into_the_pieces(self):
        lines = grid(30).splitlines()
        faces = [line for line in lines if line[0] == "f"]
        text = "\n".join(lines[: -len(faces)] + [f"usemtl m{i % 7}\n{face}" for i, face in enumerate(faces)])
        self.assertGreater(self.load(self.write("big.obj", "o " + "n" * 300 + "\n" + text))["bodies"], 4)
        for i in range(0, 900, 13):
            x, z = i % 30 + 0.4, i // 30 + 0.5
            self.assertEqual(self.ray([x, 9, z], [x, -9, z])["material"], i % 7 + 1)

    def test_a_heightmap_larger_than_a_message(self):
        for side in (60, 120):
            samples = [x * z % 5 for z in range(side + 1) for x in range(side + 1)]
            self.assertGreater(self.load(self.write("a.r8", struct.pack(f"{len(samples)}B", *samples)))["bodies"], 1)
            self.assert_ground(side, lambda x, z: x * z % 5)

    def test_a_dry_run_sends_nothing(self):
        self.assertEqual(self.load(ROOM, "--dry-run")["bodies"], 2)
        self.assertNotIn(self.world, self.worlds())

    def test_mistakes(self):
        self.refused(self.folder / "gone.obj", says="cannot read .*gone.obj: No such file")
        self.refused(self.write("a.blend", "BLENDER"), says="unknown kind of file.* .glb")
        self.refused(self.write("a.glb", "version https://git-lfs.github.com/spec/v1\n"), says="git lfs pull")
        self.refused(ROOM, "--height", "3", says="--height does not apply to a .obj file", status=2)
        self.refused(ROOM, "--layers", "floor=-1", says="expected NAME=BITS", status=2)

    def test_progress_shows_on_a_terminal_only(self):
        long = (SAMPLES / "ramp.gltf").read_text().replace('"2.0"', '"2.0", "extras": "' + "x" * (5 << 20) + '"')
        path = self.write("long.gltf", long)
        self.load(path)
        screen, terminal = pty.openpty()
        subprocess.run(self.command(path, "--replace"), stdout=subprocess.DEVNULL, stderr=terminal, check=True)
        os.close(terminal)
        self.assertIn(b"\rreading", os.read(screen, 4096))
        os.close(screen)
