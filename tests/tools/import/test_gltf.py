"""glTF: transforms, the forms of its data, and skins."""

import base64
import json
import math
import random
import struct

from importing import SAMPLES, ImportCase, names
from scenes import RAMP, add_accessor, gltf, sample, take_buffer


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

    def test_meshopt(self):
        """The file is the sample's, from gltfpack -cc -kn."""
        self.assert_near(self.load(SAMPLES / "packed.glb")["bounds"], RAMP, 1e-3)
        self.assertFalse(self.ray([3, 9, 1], [3, -9, 1])["back"])
        data = (SAMPLES / "packed.glb").read_bytes()
        self.refused(self.write("a.glb", data[:-20] + bytes(20)), says=r"bufferViews\[1\]: its meshopt data is damaged")

    def test_every_integer_may_be_written_as_a_real(self):
        text = json.dumps(json.loads(sample("ramp.gltf"), parse_int=float))
        self.assertIn('"byteOffset": 48.0', text)
        self.assertEqual(self.load(self.write("a.gltf", text))["bounds"], RAMP)

    def test_anything_in_extras_and_a_primitive_without_positions(self):
        document = gltf(extras={"id": 2**64 - 1, "a\0b": "c\0d"})
        document["nodes"][0]["name"] = "\\u0000"
        document["meshes"][0]["primitives"].append({"attributes": {"COLOR_0": 0}})
        report = self.load(self.write("a.gltf", document))
        self.assertEqual((names(report), report["bounds"]), (["\\u0000"], RAMP))

    def test_strips_and_fans_keep_their_front(self):
        for mode, order in ((5, (1, 2, 0, 3)), (6, (0, 1, 2, 3))):
            document = gltf()
            indices = add_accessor(document, bytes(order), 4, "SCALAR", 5121)
            document["meshes"][0]["primitives"][0].update(mode=mode, indices=indices)
            self.load(self.write("a.gltf", document))
            self.assertEqual([self.ray([x, 9, 1], [x, -9, 1])["back"] for x in (1, 3)], [False, False])

    def test_joints_place_a_skinned_mesh_and_its_node_does_not(self):
        nodes = [{"mesh": 0, "skin": 0, "translation": [100, 0, 0]}, {"translation": [0, 5, 0], "children": [2]}]
        document = gltf(*nodes, {"translation": [0, 4, 0]})
        down = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, -5, 0, 1]
        binds = add_accessor(document, struct.pack("<32f", *down, *down), 2, "MAT4")
        document["skins"] = [{"joints": [1, 2], "inverseBindMatrices": binds}]
        weights = struct.pack("<16f", 1, 0, 0, 0, 1, 0, 0, 0, 0.5, 0.5, 0, 0, 1, 0, 0, 0)
        document["meshes"][0]["primitives"][0]["attributes"].update(
            JOINTS_0=add_accessor(document, bytes([0, 1, 0, 0] * 4), 4, "VEC4", 5121),
            WEIGHTS_0=add_accessor(document, weights, 4, "VEC4"),
        )
        self.assertEqual(self.load(self.write("a.gltf", document))["bounds"], [[0, 0, 0], [2, 3.5, 2]])

    def test_looks_are_not_needed_and_a_buffer_is_found(self):
        looks = {"images": [{"uri": "gone.ktx2"}], "materials": [{"normalTexture": {"index": 7}}]}
        document = gltf(extensionsRequired=["KHR_texture_basisu", "KHR_materials_unlit"], **looks)
        document["meshes"][0]["primitives"][0]["material"] = 0
        self.write("données/my ramp.bin", take_buffer(document))
        document["buffers"][0]["uri"] = "donn%C3%A9es\\My%20ramp.bin"
        self.assertEqual(self.load(self.write("a.gltf", document))["bounds"], RAMP)

    def test_damage_is_named_with_its_place(self):
        for document, says in (
            (gltf(extensionsRequired=["EXT_splines"]), "needs the extension EXT_splines"),
            (gltf(asset={"version": "1.0"}), "only glTF 2"),
            (gltf(buffers=[{"byteLength": 60, "uri": "gone.bin"}]), "a.gltf: cannot read .*gone.bin"),
            (gltf(buffers=[{"byteLength": 60, "uri": "data:;base64,AAAA"}]), r"buffers\[0\] has 3 bytes of the 60"),
            (gltf({"mesh": 0.5}), "not a whole number"),
            (gltf(buffers=[{"byteLength": 60, "uri": "data:;base64,AA*A"}]), "not valid base64"),
            (gltf({"mesh": 3}), r"there is no meshes\[3\]"),
            (gltf({"mesh": 0, "scale": [2, 2]}), r"nodes\[0\].scale: expected 3 numbers"),
            (gltf({"children": [1]}, {"children": [1]}), "inside itself"),
            (gltf(*({"children": [i + 1]} for i in range(300)), {"mesh": 0}), "nested deeper than the limit"),
            (sample("ramp.gltf").replace('"count": 4', '"count": 3'), "index 5 is 3, and there are 3 vertices"),
            (sample("ramp.gltf").replace('"count": 4', '"count": 5'), r"accessors\[0\] is not 5 of VEC3"),
            (sample("ramp.gltf").replace('"count": 6', '"count": 5'), "5 corners do not make whole triangles"),
        ):
            self.refused(self.write("a.gltf", document), says=says)
