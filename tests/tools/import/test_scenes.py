"""Each format of scene, whole and damaged."""

import struct
import zlib

from importing import SAMPLES, ImportCase, names
from scenes import RAMP, RAMP_CORNERS, glb, gltf, sample


def binary_fbx():
    def value(item):
        if isinstance(item, bytes):
            return b"S" + struct.pack("<I", len(item)) + item
        if isinstance(item, int):
            return b"L" + struct.pack("<q", item)
        if item[0] == "I":
            return b"I" + struct.pack("<i", item[1])
        packed = zlib.compress(struct.pack(f"<{len(item[1])}{item[0]}", *item[1]))
        return item[0].encode() + struct.pack("<III", len(item[1]), 1, len(packed)) + packed

    def records(at, items):
        out = b""
        for name, values, *children in items:
            head = name.encode() + b"".join(map(value, values))
            start = at + len(out) + 13 + len(head)
            body = records(start, children) if children else b""
            out += struct.pack("<IIIB", start + len(body), len(values), len(head) - len(name), len(name)) + head + body
        return out + bytes(13)

    vertices = ("Vertices", [("d", [number for corner in RAMP_CORNERS for number in corner])])
    geometry = (
        "Geometry",
        [1, b"slope\0\1Geometry", b"Mesh"],
        vertices,
        ("PolygonVertexIndex", [("i", [0, 1, 2, -4])]),
    )
    model = ("Model", [2, b"ramp\0\1Model", b"Mesh"], ("Version", [("I", 232)]))
    sections = [
        ("FBXHeaderExtension", [], ("FBXVersion", [("I", 7400)])),
        ("Objects", [], geometry, model),
        ("Connections", [], ("C", [b"OO", 2, 0]), ("C", [b"OO", 1, 2])),
    ]
    return b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 7400) + records(27, sections)


def binary_stl():
    facets = [[number for i in facet for number in RAMP_CORNERS[i]] for facet in ((0, 1, 2), (0, 2, 3))]
    return struct.pack("<80sI", b"solid, yet binary", 2) + b"".join(struct.pack("<12x9f2x", *f) for f in facets)


def binary_ply(order, name):
    header = sample("ramp.ply").split("end_header")[0].replace("ascii", name) + "end_header\n"
    header = header.replace("element face", "element note 1\nproperty short mood\nelement face")
    # The first byte of data is a line feed in one of the two orders.
    corners = [struct.unpack("<f", b"\n\0\0\0")[0], 0, 0, *(number for c in RAMP_CORNERS[1:] for number in c)]
    return header.encode() + struct.pack(order + "12fhB4i", *corners, 7, 4, 0, 1, 2, 3)


class Formats(ImportCase):
    def assert_ramp(self, path, *flags):
        with self.subTest(path.name):
            report = self.load(path, *flags)
            self.assertEqual((report["bodies"], report["triangles"]), (1, 2))
            self.assert_near(report["bounds"], RAMP)
            hit = self.ray([3, 9, 1], [3, -9, 1])
            self.assert_near(hit["point"], [3, 0.75, 1])
            self.assertFalse(hit["back"])

    def test_text(self):
        for extension in ("gltf", "fbx", "dae", "stl", "ply"):
            self.assert_ramp(SAMPLES / f"ramp.{extension}")
            windows = sample(f"ramp.{extension}").replace("\n", "\r\n\r\n").encode("utf-8-sig")
            self.assert_ramp(self.write(f"mes niveaux/Côte.{extension.upper()}", windows))
        self.assert_ramp(self.write("loud.stl", sample("ramp.stl").upper()))

    def test_names_in_each_encoding(self):
        for extension in ("gltf", "fbx", "dae", "stl"):
            for encoding in ("utf-8", "latin-1", "utf-16"):
                text = (
                    sample(f"ramp.{extension}")
                    .replace("ramp", "c\u00f4te")
                    .replace("utf-8", encoding.replace("latin-1", "ISO-8859-1"))
                )
                self.assertEqual(
                    names(self.load(self.write(f"a.{extension}", text.encode(encoding)))),
                    ["c\u00f4te"],
                    (extension, encoding),
                )

    def test_a_ply_with_its_faces_first(self):
        head = "ply\nformat ascii 1.0\nelement face 1\n"
        head += "property list uchar int vertex_index\nproperty list uchar float uv\n"
        head += (
            "element vertex 4\nproperty double z\nproperty float y\nproperty uchar red\nproperty short x\nend_header\n"
        )
        rows = "".join(f"{z} {y} 9 {x}\n" for x, y, z in RAMP_CORNERS)
        self.assert_ramp(self.write("a.ply", head + "4 0 1 2 3 2 -0.5 0.5\n" + rows))

    def test_binary_whole_and_cut_short(self):
        for name, data in {
            "ramp.glb": glb(gltf()),
            "ramp.fbx": binary_fbx(),
            "ramp.stl": binary_stl(),
            "little.ply": binary_ply("<", "binary_little_endian"),
            "big.ply": binary_ply(">", "binary_big_endian"),
        }.items():
            self.assert_ramp(self.write(name, data), "--scale", "1")
            self.refused(self.write(name, data[:-30]), "--replace", says=name)

    def test_damaged_text(self):
        for name, old, new, says in (
            ("room.obj", "v 2 0 4", "v 2 0", 'room.obj:8: expected 3 numbers after "v"'),
            ("room.obj", "2.5", "2,5", 'room.obj:14: .*decimal point, got "2,5"'),
            ("room.obj", "2.5", "nan", "room.obj:14: expected a number"),
            ("room.obj", "f 3 2", "f 3 9", 'room.obj:16: there is no vertex .*"9"'),
            ("room.obj", "usemtl", "surf", "room.obj:11: .*free-form"),
            ("room.obj", "f ", "l ", "holds no triangles, only lines or points"),
            ("ramp.stl", "endsolid ramp", "", "cut short"),
            ("ramp.stl", "vertex 4 0 0", "", 'ramp.stl:14: expected "vertex", got "endloop"'),
            ("ramp.ply", "4 1.5 2", "4 1.5", "ramp.ply:13: expected a number"),
            ("ramp.ply", "face 1", "face 2", "cut short"),
            ("ramp.ply", "2 3\n", "2 9\n", "there is no vertex 9"),
            ("ramp.ply", "float z", "float w", "lack x, y or z"),
            ("ramp.dae", "</COLLADA>", "", "ramp.dae: cannot be read as .dae"),
            ("ramp.dae", '"#g1"', '"#gone"', "ramp.dae: cannot be read as .dae: .*gone"),
            ("ramp.fbx", "1,2\n}", "1,2\n", "cut short"),
            ("ramp.fbx", "2,-4", "2,-9", "ramp.fbx: cannot be read as .fbx: .*out of range"),
        ):
            self.refused(self.write(name, sample(name).replace(old, new)), says=says)


class Obj(ImportCase):
    def test_a_concave_face_is_not_folded_over(self):
        report = self.load(SAMPLES / "room.obj")
        self.assertEqual((names(report), report["triangles"]), (["floor", "wall"], 6))
        self.assertIsNone(self.ray([2.5, 1, 2.5], [2.5, -1, 2.5]))
        self.assertFalse(self.ray([1, 1, 3], [1, -1, 3])["back"])

    def test_weights_colours_leading_points_and_continued_lines(self):
        text = "v .5 0 0 0.1\nv 2 -.5e1 0 1 0 0 # red\nv 0 \\\n 1 +3\nf 1/1 2/1/1 \\\n3"
        self.assertEqual(self.load(self.write("a.obj", text))["bounds"], [[0, -5, 0], [2, 1, 3]])

    def test_survey_coordinates_keep_their_precision(self):
        self.load(self.write("a.obj", "v 5000000.01 0 0\nv 5000000.01 4 0\nv 5000000.01 0 4\nf 1 2 3"))
        self.assert_near(self.ray([4999999, 1, 1], [5000001, 1, 1])["point"], [5000000.01, 1, 1])
