"""What is solid in a scene: marks, colliders, materials and flags."""

import json

from importing import SAMPLES, ImportCase, names
from scenes import gltf, sample, triangles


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

    def kinds(self):
        return {body["label"]: body["shape"]["type"] for body in self.bodies()}

    def test_godot_marks_as_its_importer_reads_them(self):
        marked = ("a$col_left", "b$ConvCol.2", "c-rigid", "d-col 2", "e-colonly@3")
        self.load(self.write("a.obj", triangles(*marked, "f-navmesh", "g-occonly", "h-occ", "i-col-x", "j$noimp-col")))
        self.assertEqual(self.kinds(), dict(zip(marked, ("mesh", "hull", "hull", "mesh", "mesh"))))
        self.load(self.write("a.obj", triangles("floor", "crate-rigid", "f-navmesh", "g-occonly", "h-occ")))
        self.assertEqual(self.kinds(), {"floor": "mesh", "crate-rigid": "hull", "h-occ": "mesh"})

    def test_a_mark_on_the_mesh(self):
        for name, expected in (("m-col", "a"), ("m-convcol", "a"), ("m-colonly", "a b"), ("m-navmesh", "a b")):
            document = gltf({"name": "a", "mesh": 0}, {"name": "b", "mesh": 1})
            document["meshes"].insert(0, document["meshes"][0] | {"name": name})
            self.assertEqual(names(self.load(self.write("a.gltf", document))), expected.split())

    def test_godot_gives_later_users_of_a_mesh_its_collider(self):
        document = gltf({"name": "before", "mesh": 0}, {"name": "a-col", "mesh": 0}, {"name": "after", "mesh": 0})
        self.assertEqual(names(self.load(self.write("a.gltf", document))), ["a-col", "after"])

    def test_an_unreal_hull_replaces_one_node_at_most(self):
        def left(*nodes):
            nodes = [{"name": name, "mesh": 0, "translation": [x, 0, 0], **dict(more)} for name, x, *more in nodes]
            self.load(self.write("a.gltf", gltf(*nodes)))
            return [(body["label"], body["position"][0]) for body in self.bodies() if body["label"][:3] != "UCX"]

        self.assertEqual(left(("Rock", 50), ("Rock_01", 0), ("UCX_Rock_01", 0)), [("Rock", 50)])
        self.assertEqual(left(("Rock", 50), ("Rock", 7), ("UCX_Rock_01", 7)), [("Rock", 50)])
        self.assertEqual(left(("Rock", 50), ("Rock", 7, ("children", [2])), ("UCX_Rock", 1)), [("Rock", 50)])
        self.assertEqual(left(("Rock", 50), ("Rock", 7), ("UCX_Rock", 1)), [("Rock", 50), ("Rock", 7)])

    def test_an_unreal_hull_takes_the_layers_of_its_node(self):
        path = self.write("a.obj", triangles("Pane", "UCX_Pane_01", "UCX_Pane_02", "Bush", "UCX_Bush"))
        self.load(path, "--layers", "UCX_Pane_02=8", "--layers", "pane=4")
        self.assertEqual([body["layers"] for body in self.bodies()], [4, 8, 1])
        report = self.load(path, "--skip", "bush")
        self.assertEqual(report["warnings"], ['"Bush" is skipped, but its hull "UCX_Bush" is not'])
        report = self.load(path, "--skip", "*bush")
        self.assertEqual((names(report), report["warnings"]), (["UCX_Pane_01", "UCX_Pane_02"], []))

    def test_custom_properties(self):
        extras = ({"Damage": 5}, {"damage": 0}, {"kind": "ice"}, None)
        path = self.write("a.gltf", gltf(*({"name": f"n{i}", "mesh": 0, "extras": e} for i, e in enumerate(extras))))
        self.load(path, "--layers", "property:damage=2", "--layers", "property:kind=ICE=4")
        self.assertEqual([body["layers"] for body in self.bodies()], [2, 1, 4, 1])
        self.assertEqual(names(self.load(path, "--solid", "property:damage=5.0")), ["n0"])
        self.refused(path, "--skip", "property:mass", says='nothing has the property "mass"')

    def test_a_long_label_is_cut_between_characters(self):
        self.load(self.write("a.obj", triangles("x" + "\u00e9" * 200)))
        self.assertEqual(self.bodies()[0]["label"], "x" + "\u00e9" * 127)


WALL = "o wall\n" + "".join(
    f"usemtl {name}\nv {x} 0 0\nv {x + 1} 0 0\nv {x + 1} 1 0\nv {x} 1 0\nf -4 -3 -2 -1\n"
    for x, name in enumerate(("wood", "steel plate", "wood", "glass"))
)


class Materials(ImportCase):
    def along_wall(self, mask=-1):
        rays = [{"op": "ray", "from": [x + 0.5, 0.4, 1], "to": [x + 0.5, 0.4, -1], "mask": mask} for x in range(4)]
        return [result["hits"][0]["material"] if result["hits"] else None for result in self.ask(*rays)]

    def test_they_reach_hits(self):
        report = self.load(self.write("a.obj", WALL))
        self.assertEqual((report["bodies"], report["materials"]), (1, {"wood": 1, "steel plate": 2, "glass": 3}))
        self.assertEqual(self.along_wall(), [1, 2, 1, 3])
        self.assertRegex(
            self.run_import(self.folder / "a.obj", "--replace").stdout, r'materials +1: "wood"\n +2: "steel'
        )

    def test_flags_divide_a_mesh(self):
        path = self.write("a.obj", WALL)
        report = self.load(path, "--layers", "material:STEEL*=2", "--skip", "material:glass")
        self.assertEqual((report["layers"], report["materials"]), ({"1": 1, "2": 1}, {"wood": 1, "steel plate": 2}))
        self.assertEqual([self.along_wall(1), self.along_wall(2)], [[1, None, 1, None], [None, 2, None, None]])
        self.load(path, "--solid", "material:glass")
        self.assertEqual(self.along_wall(), [None, None, None, 3])
        self.refused(path, "--skip", "material:tin", says='no material is named "tin". Its materials: "wood", ')

    def test_in_each_format(self):
        fbx = sample("ramp.fbx").replace("\tModel: 2", 'Material: 3, "Material::oak", "" {\nVersion: 102\n}\nModel: 2')
        layer = (
            'LayerElementMaterial: 0 {\nMappingInformationType: "AllSame"\nReferenceInformationType: "IndexToDirect"\n'
        )
        layer += "Materials: *1 {\na: 0\n}\n}\n"
        layer += 'Layer: 0 {\nLayerElement: {\nType: "LayerElementMaterial"\nTypedIndex: 0\n}\n}\n'
        fbx = fbx.replace('C: "OO",1,2', 'C: "OO",1,2\nC: "OO",3,2').replace("\t\tVertices", layer + "Vertices")
        for path in (self.write("a.fbx", fbx), SAMPLES / "ramp.dae", SAMPLES / "yard.gltf"):
            self.assertEqual(self.load(path)["materials"], {"oak": 1})
            self.assertEqual(self.ray([1, 9, 1], [1, -9, 1])["material"], 1)
        self.assertEqual(self.load(SAMPLES / "ramp.fbx")["materials"], {})


def khronos(shape, **node):
    body = {"KHR_physics_rigid_bodies": {"collider": {"geometry": {"shape": 0}}}}
    return gltf({"extensions": body, **node}, extensions={"KHR_implicit_shapes": {"shapes": [shape]}})


class Colliders(ImportCase):
    def layers(self):
        return {body["label"]: body["layers"] for body in self.bodies()}

    def test_a_scene_from_godot(self):
        report = self.load(SAMPLES / "yard.gltf")
        self.assertEqual(self.layers(), {"FenceShape": 1, "GoalShape": 2, "RampShape": 1})
        self.assertEqual([body["shape"]["type"] for body in self.bodies()], ["box", "capsule", "mesh"])
        self.assertEqual((report["trigger_layers"], report["bounds"]), (2, [[0, -2, -3], [20.5, 2, 3]]))
        self.assertRegex(report["warnings"][0], 'no collider such as that of "FenceShape": 1;')
        self.assert_near(self.ray([20, 9, 0], [20, 0, 0])["point"], [20, 1.5, 0])
        self.assertRegex(self.run_import(SAMPLES / "yard.gltf", "--replace").stdout, "triggers +1, on layers 2")

    def test_triggers_keep_a_layer_of_their_own(self):
        for flags, expected in (
            (["--layers", "Yard=2"], [2, 4, 2]),
            (["--trigger-layers", "0x100"], [1, 256, 1]),
            (["--layers", "Goal=8"], [1, 8, 1]),
        ):
            self.load(SAMPLES / "yard.gltf", *flags)
            self.assertEqual(list(self.layers().values()), expected)

    def test_triggers_alone_leave_the_other_meshes_solid(self):
        trigger = {"name": "coin", "mesh": 0, "extensions": {"OMI_physics_body": {"trigger": {"shape": 0}}}}
        shapes = {"OMI_physics_shape": {"shapes": [{"type": "sphere"}]}}
        self.load(self.write("a.gltf", gltf({"name": "floor", "mesh": 0}, trigger, extensions=shapes)))
        self.assertEqual(self.layers(), {"floor": 1, "coin": 2})

    def test_the_older_forms(self):
        for extension, key, plural in (
            ("OMI_collider", "collider", "colliders"),
            ("OMI_physics_shape", "shape", "shapes"),
        ):
            area = {"extensions": {"OMI_physics_body": {"type": "trigger"}}, "children": [1]}
            nodes = [{"name": name, "extensions": {extension: {key: 0}}} for name in ("inside", "alone")]
            shapes = {extension: {plural: [{"type": "box", "size": [2, 2, 2]}]}}
            report = self.load(self.write("a.gltf", gltf(area, *nodes, extensions=shapes)))
            self.assertEqual((self.layers(), report["bounds"]), ({"inside": 2, "alone": 1}, [[-1, -1, -1], [1, 1, 1]]))

    def test_khronos_shapes_under_scale(self):
        for kind, measures, scale, form, half in (
            ("box", {"size": [1, 2, 3]}, [1, -2, 3], "box", [0.5, 2, 4.5]),
            ("sphere", {}, [2, 2, -2], "sphere", [1, 1, 1]),
            ("sphere", {"radius": 1}, [1, 2, 3], "hull", [1, 2, 3]),
            ("capsule", {}, [2, 2, 2], "capsule", [0.5, 1, 0.5]),
            ("cylinder", {"height": 4, "radiusTop": 0, "radiusBottom": 3}, [1, 1, 1], "hull", [3, 2, 3]),
            ("plane", {"sizeX": 8, "sizeZ": 2}, [1, 1, 1], "box", [4, 0, 1]),
        ):
            report = self.load(self.write("a.gltf", khronos({"type": kind, kind: measures}, scale=scale)))
            self.assert_near(report["bounds"], [[-n for n in half], half])
            self.assertEqual(self.bodies()[0]["shape"]["type"], form)
            self.assert_near(self.ray([0, 9, 0], [0, -9, 0])["point"], [0, half[1], 0])

    def test_khronos_geometry_from_a_mesh_or_from_nodes_outside_the_scene(self):
        for geometry, form, bounds in (
            ({"mesh": 0}, "mesh", [[5, 0, 0], [7, 1.5, 2]]),
            ({"node": 1, "convexHull": True}, "hull", [[5, 0, 0], [7, 4.5, 2]]),
        ):
            body = {
                "translation": [5, 0, 0],
                "extensions": {"KHR_physics_rigid_bodies": {"collider": {"geometry": geometry}}},
            }
            document = gltf(body, {"mesh": 0, "children": [2]}, {"mesh": 0, "translation": [0, 3, 0]})
            report = self.load(self.write("a.gltf", document | {"scenes": [{"nodes": [0]}]}))
            self.assertEqual((self.bodies()[0]["shape"]["type"], report["bounds"]), (form, bounds))

    def test_what_cannot_be_read_is_refused(self):
        for document, says in (
            (khronos({"type": "torus"}, name="ring"), 'node "ring": its collider has the unknown type "torus"'),
            (khronos({"type": "sphere", "sphere": {"radius": -1}}), "radius is not a number from 0"),
            (json.dumps(khronos({"type": "box"})).replace('"shape": 0', '"shape": 4'), r"there is no shapes\[4\]"),
        ):
            self.refused(self.write("a.gltf", document), says=says)
