"""LDtk projects."""

import json

from importing import SAMPLES, ImportCase

TOWER = SAMPLES / "tower.ldtk"


def tower(**changes):
    return json.loads(TOWER.read_text()) | changes


class Ldtk(ImportCase):
    def labels(self):
        return [body["label"] for body in self.bodies()]

    def test_all_levels_in_place(self):
        report = self.load(TOWER)
        self.assertEqual(
            self.labels(), ["Hall/Things/Door#d-1", "Hall/Terrain/0,1", "Hall/Terrain/3,1", "Roof/Terrain/0,0"]
        )
        self.assertEqual((report["bounds"], report["filled_cells"], report["objects"]), ([[0, -46], [64, 32]], 8, 2))
        self.assertEqual(report["materials"], {"stone": 2, "Terrain 4": 3, "One_way": 4})
        self.assertEqual(self.solid([7, 5], [5, 5], [7, 3], [40, 8], [24, 8]), [True, False, False, False, False])
        self.assertEqual(self.ray([20, 0], [20, 99])["material"], 2)
        self.assertEqual(self.bodies()[3]["one_way"], [0, -1])

    def test_one_level_has_its_own_origin(self):
        self.assertEqual(self.load(TOWER, "--level", "roof")["bounds"], [[1, 2], [17, 10]])
        self.refused(TOWER, "--level", "Attic", says='no level is named "Attic". Its levels: "Hall", "Roof"')

    def test_linear_layouts(self):
        for layout, bounds in (("LinearHorizontal", [[0, 2], [81, 32]]), ("LinearVertical", [[0, 4], [64, 42]])):
            self.assertEqual(self.load(self.write("a.json", tower(worldLayout=layout)))["bounds"], bounds)

    def test_levels_in_files_of_their_own(self):
        project = tower()
        for level in project["levels"]:
            self.write(f"a/{level['identifier']}.ldtkl", json.dumps(level).encode("utf-8-sig"))
            level.update(layerInstances=None, externalRelPath=f"a/{level['identifier']}.ldtkl")
        self.assertEqual(self.load(self.write("a.ldtk", project)), self.load(TOWER))
        (self.folder / "a/Roof.ldtkl").unlink()
        self.refused(self.folder / "a.ldtk", says="a.ldtk: cannot read .*Roof.ldtkl")

    def test_several_worlds(self):
        worlds = [{"identifier": name, "levels": [level]} for name, level in zip(("Low", "High"), tower()["levels"])]
        path = self.write("a.ldtk", tower(levels=[], worlds=worlds))
        self.refused(path, says='several worlds.*--level NAME: "Low", "High"')
        self.assertEqual(self.load(path, "--level", "High")["bounds"], [[17, -46], [33, -38]])

    def test_flags(self):
        solid = [word for name in ("ladder", "property:pickup", "Wall_shadows") for word in ("--solid", name)]
        self.load(TOWER, *solid, "--layers", "material:ladder=2", "--layers", "Coin=4")
        self.assertEqual(self.labels(), ["Hall/Things/Coin#c-1", "Hall/Wall_shadows/1,0", "Hall/Terrain/2,0"])
        self.assertEqual([body["layers"] for body in self.bodies()], [4, 1, 2])
        self.assertEqual(self.load(TOWER, "--no-merge", "--skip", "Roof")["map_layers"], {"Things": 1, "Terrain": 4})

    def test_damage_is_named_with_its_place(self):
        for old, new, says in (
            ("[3, 3]", "[3]", 'a.ldtk: layer "Terrain": its intGridCsv holds 1 cells, and it has 2'),
            ("[3, 3]", "[3, -1]", "cell 1 is not an IntGrid value"),
            ("[8, 16]", "[8]", 'entity "Door": px: expected two numbers'),
            ('"__cWid": 2, "__cHei": 1', '"__cWid": 60000, "__cHei": 60000', "more than the limit of .* cells"),
            ('"defs"', '"other"', "expected an LDtk project"),
        ):
            self.refused(self.write("a.ldtk", TOWER.read_text().replace(old, new)), says=says)
