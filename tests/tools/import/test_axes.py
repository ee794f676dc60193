"""Units, up axes and inherited scale in FBX and Collada."""

import struct

from importing import ImportCase
from scenes import RAMP, sample


def properties(values):
    def line(key, value):
        if isinstance(value, tuple):
            return f'P: "{key}", "Vector3D", "", "",{",".join(map(str, value))}'
        if isinstance(value, str):
            return f'P: "{key}", "KString", "", "", "{value}"'
        return f'P: "{key}", "{"double" if isinstance(value, float) else "int"}", "", "",{value}'

    return (
        "Properties70: {\n" + "\n".join(line(key.replace("_", " "), value) for key, value in values.items()) + "\n}\n"
    )


def fbx(*models, **settings):
    """A chain of nodes, of which the last has the triangle (0, 0, 0), (1, 0, 0), (0, 1, 0)."""
    text = "FBXHeaderExtension: {\nFBXVersion: 7400\n}\n"
    text += "GlobalSettings: {\n" + properties({"UnitScaleFactor": 100.0} | settings) + "}\nObjects: {\n"
    text += 'Geometry: 99, "Geometry::g", "Mesh" {\nVertices: *9 {\na: 0,0,0,1,0,0,0,1,0\n}\n'
    text += "PolygonVertexIndex: *3 {\na: 0,1,-3\n}\n}\n"
    for i, model in enumerate(models, 1):
        text += f'Model: {i}, "Model::n{i}", "Mesh" {{\nVersion: 232\n{properties(model)}}}\n'
    links = "".join(f'C: "OO",{i + 1},{i}\n' for i in range(len(models)))
    return text + f'}}\nConnections: {{\n{links}C: "OO",99,{len(models)}\n}}\n'


class Axes(ImportCase):
    def bounds(self, text, *flags, name="a.fbx"):
        return self.load(self.write(name, text), *flags)["bounds"]

    def test_what_the_file_states_applies_unless_a_flag_is_given(self):
        for name, text in (
            ("a.fbx", sample("ramp.fbx").replace('"",1\n', '"",2\n').replace('"",100', '"",1')),
            ("a.dae", sample("ramp.dae").replace("Y_UP", "Z_UP").replace('meter="1"', 'meter="0.01"')),
        ):
            stated = self.bounds(text, name=name)
            self.assert_near(stated, [[0, 0, -0.015], [0.04, 0.02, 0]], 1e-8)
            self.assertFalse(self.ray([0.03, 0.01, -1], [0.03, 0.01, 1])["back"])
            self.assertEqual(self.bounds(text, "--scale", "0.01", "--up", "z", name=name), stated)
            self.assert_near(self.bounds(text, "--scale", "1", name=name), [[0, 0, -1.5], [4, 2, 0]])
            self.assert_near(self.bounds(text, "--scale", "1", "--up", "y", name=name), RAMP)

    def test_each_up_axis_is_turned_to_y_without_a_mirror(self):
        for axis in range(3):
            for sign in (1, -1):
                place = tuple(10 * sign * (i == axis) for i in range(3))
                low, high = self.bounds(fbx({"Lcl_Translation": place}, UpAxis=axis, UpAxisSign=sign))
                self.assert_near([low, high], [[0, 10, 0]] * 2, 1)
                self.assertEqual(self.bodies()[0]["shape"]["indices"], struct.pack("<3I", 0, 1, 2))

    def test_inherit_types(self):
        grandparent, parent = {"Lcl_Scaling": (5, 5, 5)}, {"Lcl_Scaling": (2, 3, 1)}
        child = {"Lcl_Translation": (1, 1, 0), "Lcl_Rotation": (0, 0, 90)}
        for inherit, width, height in ((0, 15, 10), (1, 10, 15), (2, 5, 5)):
            text = fbx(grandparent, parent, child | {"InheritType": inherit})
            self.assert_near(self.bounds(text), [[10 - width, 15, 0], [10, 15 + height, 0]])

    def test_pivots_move_children_and_a_geometric_transform_does_not(self):
        parent = {"RotationPivot": (1, 0, 0), "Lcl_Rotation": (0, 0, 180), "GeometricTranslation": (0, 0, 50)}
        child = {"GeometricScaling": (3, 3, 3), "GeometricTranslation": (0, 0, 4), "InheritType": 2}
        self.assert_near(self.bounds(fbx(parent, child)), [[-1, -3, 4], [2, 0, 4]])

    def test_user_properties(self):
        self.load(self.write("a.fbx", fbx({"surface": "ice"}, {})), "--layers", "property:surface=ice=8")
        self.assertEqual(self.bodies()[0]["layers"], 8)

    def test_a_level_from_unity_lies_where_its_terrain_does(self):
        path = self.write("a.fbx", fbx({"Lcl_Translation": (-3, 0, 0)}, Creator="Unity FBX Exporter"))
        for flags in ([], ["--scale", "1", "--mirror", "x"]):
            report = self.load(path, *flags)
            self.assertEqual((report["bounds"], report["warnings"]), ([[2, 0, 0], [3, 1, 0]], []))
            self.assertFalse(self.ray([2.8, 0.2, 1], [2.8, 0.2, -1])["back"])
        report = self.load(path, "--scale", "1")
        self.assertEqual(report["bounds"], [[-3, 0, 0], [-2, 1, 0]])
        self.assertRegex(report["warnings"][0], "mirror image .*--mirror x")
        self.assertEqual(self.load(path, "--mirror", "none")["bounds"], report["bounds"])
