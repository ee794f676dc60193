"""What Collada has beyond the other scenes: nodes without names, skins, and parts that Assimp cannot read."""

from importing import ImportCase, names
from scenes import sample


def source(name, kind, values, count, parameter, stride=1):
    return f"""<source id="{name}"><{kind}_array id="{name}-a" count="{count * stride}">{values}</{kind}_array>
        <technique_common><accessor source="#{name}-a" count="{count}" stride="{stride}"><param {parameter}/></accessor>
        </technique_common></source>"""


def shift(x, y, z):
    return f"1 0 0 {x} 0 1 0 {y} 0 0 1 {z} 0 0 0 1"


def skinned(*nodes):
    """The ramp, bound at z = 8 to a joint that has since gone from y = 1 to y = 11."""
    skin = f"""<library_controllers><controller id="c"><skin source="#g1">
        <bind_shape_matrix>{shift(0, 0, 8)}</bind_shape_matrix>
        {source("j", "Name", "bone", 1, 'name="JOINT" type="name"')}
        {source("b", "float", shift(0, -1, 0), 1, 'name="TRANSFORM" type="float4x4"', 16)}
        {source("w", "float", "1", 1, 'name="WEIGHT" type="float"')}
        <joints><input semantic="JOINT" source="#j"/><input semantic="INV_BIND_MATRIX" source="#b"/></joints>
        <vertex_weights count="4"><input semantic="JOINT" source="#j" offset="0"/>
        <input semantic="WEIGHT" source="#w" offset="1"/><vcount>1 1 1 1</vcount><v>0 0 0 0 0 0 0 0</v></vertex_weights>
        </skin></controller></library_controllers>"""
    scene = f"""<node id="j1" sid="bone" name="Bone" type="JOINT"><translate>0 11 0</translate></node>
        <node name="flag"><translate>50 0 0</translate><instance_controller url="#c"/></node>{"".join(nodes)}"""
    text = sample("ramp.dae").replace("<library_visual_scenes>", skin + "<library_visual_scenes>")
    return text.replace("</visual_scene>", scene + "</visual_scene>")


class Collada(ImportCase):
    def test_a_node_without_a_name_goes_by_its_id(self):
        text = sample("ramp.dae").replace('id="n1" name="ramp"', 'id="ramp-convcol"')
        self.assertEqual(names(self.load(self.write("a.dae", text))), ["ramp-convcol"])
        self.assertEqual(self.bodies()[0]["shape"]["type"], "hull")

    def test_a_skinned_mesh_stands_where_its_joints_put_it(self):
        report = self.load(self.write("a.dae", skinned()), "--solid", "flag")
        self.assertEqual((report["bounds"], report["warnings"]), ([[0, 10, 8], [2, 11.5, 10]], []))

    def test_blender_places_a_skin_by_its_node_too(self):
        tool = "<asset><contributor><authoring_tool>Blender 3.4.1</authoring_tool></contributor>"
        report = self.load(self.write("a.dae", skinned().replace("<asset>", tool)), "--solid", "flag")
        self.assertEqual(report["bounds"], [[50, 10, 8], [52, 11.5, 10]])

    def test_a_joint_with_a_namesake_is_refused_unless_its_mesh_is_skipped(self):
        path = self.write("a.dae", skinned('<node id="j2" name="Bone"/>'))
        self.refused(path, says='node "flag": several nodes.*joint "Bone"')
        self.assertEqual(names(self.load(path, "--skip", "flag")), ["ramp"])

    def test_what_would_be_lost_is_refused_by_its_cause(self):
        ramp, scale = sample("ramp.dae"), "<scale>2 1 1</scale>"
        holed = ramp.replace("polylist", "polygons").replace("<vcount>4</vcount><p>0 1 2 3</p>", "{}")
        for text, cause in (
            (ramp.replace(scale, '<instance_node url="props.dae#crate"/>'), "another file"),
            (ramp.replace('url="#g1"', 'url="props.dae#g1"'), "another file"),
            (ramp.replace(scale, '<instance_node url="#crate"/>'), "instanced node crate"),
            (ramp.replace(scale, "<skew>45 0 1 0 1 0 0</skew>"), "<skew>"),
            (holed.format("<ph><p>0 1 2 3</p><h>0 1 2</h></ph>"), "hole"),
        ):
            with self.subTest(cause):
                self.refused(self.write("a.dae", text), says=cause)

    def test_a_geometry_that_is_no_mesh_is_named_in_a_warning(self):
        hull = '<geometry id="hull"><convex_mesh convex_hull_of="#g1"/></geometry></library_geometries>'
        node = '<node id="n2"><instance_geometry url="#hull"/></node></visual_scene>'
        text = sample("ramp.dae").replace("</library_geometries>", hull).replace("</visual_scene>", node)
        (warning,) = self.load(self.write("a.dae", text))["warnings"]
        self.assertIn("<convex_mesh>", warning)
