"""OBJ, glTF, FBX, STL and PLY."""

import base64
import json
import math
import random
import struct
import zlib

from importing import SAMPLES, ImportCase, names

RAMP = [[0, 0, 0], [4, 1.5, 2]]
RAMP_CORNERS = [(0, 0, 0), (0, 1.5, 2), (4, 1.5, 2), (4, 0, 0)]


def sample(name):
    return (SAMPLES / name).read_text()


def gltf(*nodes, **changes):
    """The sample's one mesh, a slope from (0, 0, 0) to (2, 1.5, 2), under other nodes."""
    document = json.loads(sample("ramp.gltf"))
    if nodes:
        children = {child for node in nodes for child in node.get("children", [])}
        document.update(nodes=nodes, scenes=[{"nodes": [i for i in range(len(nodes)) if i not in children]}])
    return document | changes


def add_accessor(document, data, count, kind, component=5126, **more):
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    document["buffers"].append({"byteLength": len(data), "uri": uri})
    document["bufferViews"].append({"buffer": len(document["buffers"]) - 1, "byteLength": len(data)})
    accessor = {"bufferView": len(document["bufferViews"]) - 1, "componentType": component, "count": count}
    document["accessors"].append(accessor | {"type": kind} | more)
    return len(document["accessors"]) - 1


def take_buffer(document):
    return base64.b64decode(document["buffers"][0].pop("uri").split(",")[1])


def glb(document):
    data = take_buffer(document)
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN") + data
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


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


def triangles(*named):
    """An OBJ file with a triangle for each name."""
    return "".join(f"o {name}\nv {i} 0 0\nv {i} 0 1\nv {i} 1 0\nf -3 -2 -1\n" for i, name in enumerate(named))


class Formats(ImportCase):
    def assert_ramp(self, path):
        with self.subTest(path.name):
            report = self.load(path)
            self.assertEqual((report["bodies"], report["triangles"]), (1, 2))
            self.assert_near(report["bounds"], RAMP)
            hit = self.ray([3, 9, 1], [3, -9, 1])
            self.assert_near(hit["point"], [3, 0.75, 1])
            self.assertFalse(hit["back"])

    def test_text(self):
        for extension in ("gltf", "fbx", "stl", "ply"):
            self.assert_ramp(SAMPLES / f"ramp.{extension}")
            windows = sample(f"ramp.{extension}").replace("\n", "\r\n\r\n").encode("utf-8-sig")
            self.assert_ramp(self.write(f"mes niveaux/Côte.{extension.upper()}", windows))
        self.assert_ramp(self.write("loud.stl", sample("ramp.stl").upper()))

    def test_binary_whole_and_cut_short(self):
        for name, data in {
            "ramp.glb": glb(gltf()),
            "ramp.fbx": binary_fbx(),
            "ramp.stl": binary_stl(),
            "little.ply": binary_ply("<", "binary_little_endian"),
            "big.ply": binary_ply(">", "binary_big_endian"),
        }.items():
            self.assert_ramp(self.write(name, data))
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
            ("ramp.fbx", "1,2\n}", "1,2\n", "cut short"),
            ("ramp.fbx", "2,-4", "2,-9", "ramp.fbx: cannot be read as .fbx: .*out of range"),
        ):
            self.refused(self.write(name, sample(name).replace(old, new)), says=says)

    def test_fbx_units_are_told_and_not_applied(self):
        path = self.write("ramp.fbx", sample("ramp.fbx").replace('"",1\n', '"",2\n').replace('"",100', '"",1'))
        report = self.load(path)
        self.assert_near(report["bounds"], RAMP)
        self.assertRegex(" ".join(report["warnings"]), "--scale 0.01 .*--up z")
        report = self.load(path, "--scale", "0.01", "--up", "z")
        self.assert_near(report["bounds"], [[0, 0, -0.015], [0.04, 0.02, 0]])
        self.assertEqual(report["warnings"], [])
        self.assertFalse(self.ray([0.03, 0.01, -1], [0.03, 0.01, 1])["back"])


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


class Marks(ImportCase):
    def test_godot_marks_leave_the_rest_out(self):
        path = self.write("a.obj", triangles("a-col", "b-colonly.001", "c-convcol", "D_ConvColOnly", "protocol", "e"))
        report = self.load(path)
        self.assertEqual(names(report), ["a-col", "b-colonly.001", "c-convcol", "D_ConvColOnly"])
        self.assertEqual([body["shape"]["type"] for body in self.bodies()], ["mesh", "mesh", "hull", "hull"])
        self.assertRegex(report["warnings"][0], '"a-col": 2; --all-solid')
        self.assertEqual(self.load(path, "--all-solid")["bodies"], 6)
        self.assertEqual(names(self.load(path, "--solid", "e")), ["e"])

    def test_unreal_hulls_stand_in_for_their_mesh(self):
        text = triangles("Wall", "Floor", "sky-noimp", "UCX_Wall_01", "UCX_Wall_02") + "v 9 0 0\nv 9 0 1\nv 9 1 0\n"
        self.assertEqual(
            names(self.load(self.write("a.obj", text + "f -3 -2 -1"))), ["Floor", "UCX_Wall_01", "UCX_Wall_02"]
        )
        self.assertEqual([body["shape"]["type"] for body in self.bodies()], ["mesh", "hull", "compound"])

    def test_flags_cover_a_nodes_children(self):
        nodes = [{"name": "Water", "children": [1]}, {"name": "lake", "mesh": 0}, {"name": "Trees", "children": [3]}]
        path = self.write("a.gltf", gltf(*nodes, {"name": "oak", "mesh": 0}, {"mesh": 0}))
        self.assertEqual(names(self.load(path, "--skip", "trees", "--layers", "water=4")), ["lake", "nodes[4]"])
        self.assertEqual([body["layers"] for body in self.bodies()], [4, 1])


def transform(node, point):
    x, y, z = (a * b for a, b in zip(point, node["scale"]))
    i, j, k, w = node["rotation"]
    tx, ty, tz = 2 * (j * z - k * y), 2 * (k * x - i * z), 2 * (i * y - j * x)
    turned = (x + w * tx + j * tz - k * ty, y + w * ty + k * tx - i * tz, z + w * tz + i * ty - j * tx)
    return [a + b for a, b in zip(turned, node["translation"])]


class Gltf(ImportCase):
    def random_node(self, chance, scale, x=0):
        turn = [chance.gauss(0, 1) for _ in range(4)]
        return {"rotation": [n / math.hypot(*turn) for n in turn], "scale": scale, "translation": [x, 1, 2]}

    def test_any_transform_keeps_the_surface_and_its_front(self):
        chance, nodes = random.Random(6), []
        for i in range(40):
            outer, inner = ([chance.choice([-2, -1, 0.5, 1, 1, 1]) for _ in range(3)] for _ in range(2))
            nodes.append(self.random_node(chance, outer, 50 * i) | {"children": [2 * i + 1]})
            nodes.append(self.random_node(chance, inner) | {"mesh": 0})
        self.load(self.write("a.gltf", gltf(*nodes)))
        for outer, inner in zip(nodes[::2], nodes[1::2]):
            above, on, below = (transform(outer, transform(inner, [0.5, y, 1])) for y in (2, 0.75, -1))
            hit = self.ray(above, below)
            self.assert_near(hit["point"], on, 1e-4)
            self.assertFalse(hit["back"])

    def test_copies_share_one_shape_and_their_mirror_images_another(self):
        chance = random.Random(6)
        sizes = [chance.uniform(0.1, 9) * (-1) ** i for i in range(200)]
        nodes = [self.random_node(chance, [size, abs(size), abs(size)]) | {"mesh": 0} for size in sizes]
        self.assertEqual(self.load(self.write("a.gltf", gltf(*nodes)))["triangles"], 400)
        self.assertEqual(len({body["shape"] for body in self.bodies()}), 2)

    def test_gpu_instances(self):
        document = gltf(extensionsRequired=["EXT_mesh_gpu_instancing"])
        shifts = add_accessor(document, struct.pack("<6f", 0, 0, 0, 10, 0, 0), 2, "VEC3")
        turns = add_accessor(document, struct.pack("<8b", 0, 0, 0, 127, 0, 127, 0, 0), 2, "VEC4", 5120, normalized=True)
        attributes = {"TRANSLATION": shifts, "ROTATION": turns}
        document["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
        report = self.load(self.write("a.gltf", document))
        self.assertEqual((names(report), report["bounds"]), (["ramp", "ramp"], [[0, 0, -2], [20, 1.5, 2]]))

    def test_quantised_positions(self):
        for normalized, expected in ((True, [[-2, 0, 0], [2, 1, 1]]), (False, [[-256, 0, 0], [254, 127, 127]])):
            document = gltf(extensionsRequired=["KHR_mesh_quantization"])
            data = struct.pack("<12b", -128, 0, 0, -128, 127, 127, 127, 127, 127, 127, 0, 0)
            position = add_accessor(document, data, 4, "VEC3", 5120, normalized=normalized)
            document["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = position
            self.assertEqual(self.load(self.write("a.gltf", document))["bounds"], expected)

    def test_a_sparse_accessor(self):
        document = gltf()
        add_accessor(document, struct.pack("<I3f", 2, 2, 7, 2), 1, "SCALAR")
        indices, values = {"bufferView": 2, "componentType": 5125}, {"bufferView": 2, "byteOffset": 4}
        document["accessors"][0]["sparse"] = {"count": 1, "indices": indices, "values": values}
        self.assertEqual(self.load(self.write("a.gltf", document))["bounds"], [[0, 0, 0], [4, 7, 2]])

    def test_draco(self):
        """The data is the sample's mesh, from draco_encoder -qp 0."""
        data = "RFJBQ08CAgEBAAAABAIAAgAAAR//AREB/wAAAQAJAwAAAAAAAAAAAAAAAAAAAAAAAEAAAMA/"
        data += "AAAAQAAAAEAAAAAAAAAAAAAAAAAAAMA/AAAAQA=="
        name = "KHR_draco_mesh_compression"
        document = gltf(extensionsUsed=[name], extensionsRequired=[name])
        add_accessor(document, base64.b64decode(data), 1, "SCALAR")
        document["meshes"][0]["primitives"][0]["extensions"] = {name: {"bufferView": 2, "attributes": {"POSITION": 0}}}
        for accessor in document["accessors"]:
            del accessor["bufferView"]
        self.assertEqual(self.load(self.write("a.gltf", document))["bounds"], RAMP)

    def test_looks_are_not_needed_and_a_buffer_is_found(self):
        looks = {"images": [{"uri": "gone.ktx2"}], "materials": [{"normalTexture": {"index": 7}}]}
        document = gltf(extensionsRequired=["KHR_texture_basisu", "KHR_materials_unlit"], **looks)
        document["meshes"][0]["primitives"][0]["material"] = 0
        self.write("données/my ramp.bin", take_buffer(document))
        document["buffers"][0]["uri"] = "donn%C3%A9es\\My%20ramp.bin"
        self.assertEqual(self.load(self.write("a.gltf", document))["bounds"], RAMP)

    def test_damage_is_named_with_its_place(self):
        for document, says in (
            (gltf(extensionsRequired=["EXT_meshopt_compression"]), "needs the extension EXT_meshopt_compression"),
            (gltf(asset={"version": "1.0"}), "only glTF 2"),
            (gltf(buffers=[{"byteLength": 60, "uri": "gone.bin"}]), "a.gltf: cannot read .*gone.bin"),
            (gltf(buffers=[{"byteLength": 60, "uri": "data:;base64,AAAA"}]), r"buffers\[0\] has 3 bytes of the 60"),
            (gltf({"mesh": 3}), r"there is no meshes\[3\]"),
            (gltf({"mesh": 0, "scale": [2, 2]}), r"nodes\[0\].scale: expected 3 numbers"),
            (gltf({"children": [1]}, {"children": [1]}), "inside itself"),
            (gltf(*({"children": [i + 1]} for i in range(300)), {"mesh": 0}), "nested deeper than the limit"),
            (sample("ramp.gltf").replace('"count": 4', '"count": 3'), "index 5 is 3, and there are 3 vertices"),
            (sample("ramp.gltf").replace('"count": 4', '"count": 5'), r"accessors\[0\] is not 5 of VEC3"),
            (sample("ramp.gltf").replace('"count": 6', '"count": 5'), "5 corners do not make whole triangles"),
        ):
            self.refused(self.write("a.gltf", document), says=says)
