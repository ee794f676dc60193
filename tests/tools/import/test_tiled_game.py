"""What a game gets from a Tiled map: classes, materials, labels, single tiles and platforms."""

from importing import SAMPLES, names
from maps import CAVE, MapCase, layer, objects, properties, square, tileset


def project(**classes):
    types = [
        {
            "name": name,
            "type": "class",
            "useAs": uses.split(),
            "members": [{"name": k, "value": v} for k, v in members.items()],
        }
        for name, (uses, members) in classes.items()
    ]
    return {"folders": ["."], "propertyTypes": [{"name": "Mood", "type": "enum"}, *types]}


def tiles(*insides):
    listed = "".join(f'<tile id="{i}">{inside}</tile>' for i, inside in enumerate(insides))
    return f'<tileset firstgid="1" name="t" tilewidth="16" tileheight="16">{listed}</tileset>'


def plank(x=0, width=16, inside=""):
    return (
        properties(one_way="true")
        + f'<objectgroup><object x="{x}" width="{width}" height="4">{inside}</object></objectgroup>'
    )


class Classes(MapCase):
    def level(self):
        self.write("maps/wall.tx", '<template><object type="Wall" width="8" height="8"/></template>')
        things = objects(
            '<object name="a" type="Wall" width="8" height="8"/><object name="b" class="Wall" width="8" height="8"/>',
            f'<object name="ghost" type="Wall" width="8" height="8">{properties(solid="false")}</object>',
            '<object name="c" template="wall.tx"/><object name="not for objects" type="Floor" width="8" height="8"/>',
            '<object name="d" gid="1"/>',
            name="things",
        )
        marked = objects(square("e"), name="more").replace("<objectgroup", '<objectgroup class="Floor"')
        text = self.map(tileset().replace('id="0"', 'id="0" type="Wall"'), things, marked, layer([[1, 2]], "art"))
        return self.write("maps/a.tmx", text.read_text())

    def test_defaults_come_from_the_nearest_project(self):
        classes = project(
            Wall=("object tile", {"solid": True, "material": "brick"}), Floor=("layer", {"collides": True})
        )
        self.write("game.tiled-project", classes)
        report = self.load(self.level())
        self.assertEqual((names(report), report["warnings"]), (["a", "b", "c", "d", "e", None], []))
        self.assertEqual([body["material"] for body in self.bodies()], [1, 1, 1, 1, 0, 1])

    def test_a_project_that_is_missing_or_in_doubt_is_told(self):
        path = self.level()
        self.assertRegex(self.load(path, "--all-solid")["warnings"][0], '"Wall" are not applied, as no Tiled project')
        self.write("one.tiled-project", project())
        other = self.write("two.tiled-project", project(Floor=("layer", {"solid": True})))
        self.assertRegex(self.load(path, "--all-solid")["warnings"][0], "several Tiled projects; --project")
        self.assertEqual(names(self.load(path, "--project", other)), ["e"])
        self.refused(path, "--project", "gone", says="cannot read gone")


class Bodies(MapCase):
    def column(self, key):
        return [body[key] for body in self.bodies()]

    def test_labels_and_counts(self):
        report = self.load(SAMPLES / "cave.tmx", "--layers", "boulder=4")
        self.assertLessEqual({"Walls/0,3", "Obstacles/boulder#2"}, set(self.column("label")))
        self.assertEqual((report["layers"], sum(report["map_layers"].values())), ({"1": 7, "4": 1}, 8))
        text = self.run_import(SAMPLES / "cave.tmx", "--replace").stdout
        self.assertRegex(text, rf'"Walls": {report["map_layers"]["Walls"]} bodies')

    def test_the_world_says_which_way_is_up(self):
        self.load(SAMPLES / "cave.tmx")
        up = self.ask({"op": "shapes", "after": "level/u", "limit": 1})[0]["shapes"][0]
        self.assertEqual((up["name"], up["shape"]["a"], up["shape"]["b"]), ("level/up", [0, 0], [0, -1]))

    def test_tiles_that_differ_are_not_merged(self):
        kinds = tiles("", properties(spike="true"), properties(material="ice"))
        path = self.map(kinds, layer([[1, 1, 2, 3, 3]], inside=properties(material="rock")))
        report = self.load(path, "--layers", "property:spike=4", "--layers", "material:ice=8")
        self.assertEqual((self.column("layers"), self.column("material")), ([1, 4, 8], [1, 1, 2]))
        self.assertEqual(report["materials"], {"rock": 1, "ice": 2})
        self.assertEqual(self.load(path, "--skip", "material:rock")["bounds"], [[48, 0], [80, 16]])
        self.assertEqual(self.load(path, "--solid", "property:spike")["bounds"], [[32, 0], [48, 16]])

    def test_a_property_of_a_tiles_shape_or_of_a_tile_object(self):
        two = objects(square(""), f'<object x="8" width="8" height="8">{properties(hurts="3")}</object>')
        harmless = f'<object gid="2" x="60">{properties(hurts="0")}</object>'
        path = self.map(
            tiles(two, properties(hurts="1")), layer([[1]], "art"), objects('<object gid="2" x="30"/>', harmless)
        )
        self.load(path, "--layers", "property:hurts=2")
        self.assertEqual(self.column("layers"), [1, 2, 2, 1])
        self.assertEqual(self.load(path, "--solid", "property:hurts=3")["bounds"], [[8, 0], [16, 8]])

    def test_one_tile_of_an_unmerged_wall_can_be_removed(self):
        report = self.load(self.map(CAVE, layer([[1, 1], [1, 1]])), "--no-merge")
        self.assertEqual(self.column("label"), ["walls/0,0", "walls/1,0", "walls/0,1", "walls/1,1"])
        self.ask({"op": "remove", "body": report["sources"][1]["body"]})
        self.assertEqual(self.solid([8, 8], [24, 8], [24, 24]), [True, False, True])

    def test_one_ignore_drops_a_player_through_a_run_of_planks(self):
        path = self.map(
            tiles(plank(3, 13), plank(), plank(0, 12)), layer([[1, 2, 2, 3, 0, 2], [2, 0, 0, 0, 0, 0]], "art")
        )
        sources = self.load(path)["sources"]
        self.assertEqual([source["cells"] for source in sources], [[0, 0, 4, 1], [5, 0, 1, 1], [0, 1, 1, 1]])
        self.assertEqual(self.solid([2, 2], [4, 2], [59, 2], [61, 2], [30, 5]), [False, True, True, False, False])
        put = {"op": "put", "body": 1, "shape": {"type": "box", "half": [4, 4]}, "position": [32, -10]}
        fall = {"op": "move", "body": 1, "by": [0, 20]}
        _, landed, dropped = self.ask(put, fall, fall | {"ignore": sources[0]["body"]})
        self.assert_near([landed["position"], dropped["position"]], [[32, -4], [32, 16]], 1e-3)
        self.assertEqual(self.load(path, "--no-merge")["bodies"], 6)


class Orientations(MapCase):
    def load_map(self, attributes, *parts, flags=()):
        size = 'tilewidth="32" tileheight="16"'
        return self.load(
            self.write("a.tmx", f'<map {attributes} {size} width="3" height="2">{"".join(parts)}</map>'), *flags
        )

    def test_isometric_cells_are_diamonds_and_merge(self):
        for flags, bodies in (((), 2), (("--no-merge",), 4)):
            report = self.load_map('orientation="isometric"', tiles(), layer([[1, 1, 1], [1, 0, 0]]), flags=flags)
            self.assertEqual((report["bodies"], report["bounds"]), (bodies, [[0, 0], [80, 32]]))
            points = [32, 8], [64, 24], [16, 16], [32, 24], [18, 2]
            self.assertEqual(self.solid(*points), [True, True, True, False, False])

    def test_isometric_objects(self):
        for text, bounds in (
            ('<object x="16" width="32" height="16"/>', [[32, 8], [80, 32]]),
            ('<object x="16" rotation="90"><polyline points="0,0 32,0"/></object>', [[32, 8], [48, 40]]),
            ('<object x="16" y="16" gid="1"/>', [[24, 0], [40, 16]]),
        ):
            self.assert_near(self.load_map('orientation="isometric"', tiles(), objects(text))["bounds"], bounds)

    def test_the_shapes_of_an_isometric_tileset(self):
        grid = '<grid orientation="isometric" width="32" height="16"/>'
        tall = tileset(
            '<objectgroup><object width="16" height="8"/></objectgroup>', 'tilewidth="32" tileheight="48"', grid
        )
        self.assertEqual(self.load_map('orientation="isometric"', tall, layer([[1]]))["bounds"], [[24, 0], [48, 12]])

    def test_staggered_and_hexagonal_cells(self):
        for orientation, axis, index, corner in (
            ("staggered", "y", "odd", [48, 8]),
            ("staggered", "y", "even", [32, 8]),
            ("staggered", "x", "odd", [16, 24]),
            ("hexagonal", "y", "odd", [48, 12]),
            ("hexagonal", "x", "even", [20, 16]),
        ):
            attributes = f'orientation="{orientation}" staggeraxis="{axis}" staggerindex="{index}" hexsidelength="8"'
            x, y = corner
            self.assertEqual(
                self.load_map(attributes, tiles(), layer([[0, 0], [0, 1]]))["bounds"], [corner, [x + 32, y + 16]]
            )
            self.assertEqual(self.solid([x + 16, y + 8], [x + 1, y + 1], [x + 31, y + 15]), [True, False, False])

    def test_hexagons_of_odd_sizes_do_not_drift(self):
        for size, side, pitch, cell in ((33, 17, 25, 33), (32, 13, 22, 31), (33, 16, 24, 32)):
            for axis in "xy":
                grid = f'orientation="hexagonal" staggeraxis="{axis}" staggerindex="odd" hexsidelength="{side}"'
                cells = layer([[0] * 10 + [1]] if axis == "x" else [[0]] * 10 + [[1]])
                text = f'<map {grid} tilewidth="{size}" tileheight="{size}">{tileset()}{cells}</map>'
                low, high = self.load(self.write("a.tmx", text))["bounds"]
                self.assertEqual([low[axis == "y"], high[axis == "y"]], [10 * pitch, 10 * pitch + cell])

    def test_an_object_inherits_its_tiles_class_for_objects(self):
        rock = {"type": "class", "name": "Rock", "useAs": ["object"], "members": [{"name": "collides", "value": True}]}
        self.write("game.tiled-project", {"propertyTypes": [rock]})
        rocks = tileset().replace('id="0"', 'id="0" type="Rock"')
        things = '<objectgroup name="things"><object gid="1" x="90" y="16"/></objectgroup>'
        self.assertEqual(self.bounds(rocks, layer([[1]], "ground"), things), [[90, 0], [106, 16]])

    def test_a_name_that_denies_it_is_not_solid(self):
        denied = ("Non-solid", "nonsolid", "no collision", "DecorNoCollision", "NOT_SOLID", "Walls (no collision)")
        solid = ("Techno walls", "Casino_Collision", "North wall")
        path = self.map(tileset(), *(layer([[1]], name) for name in denied + solid))
        self.assertEqual(tuple(source["layer"] for source in self.load(path)["sources"]), solid)

    def test_a_hexagonal_tile_turns_by_sixths(self):
        spoke = tileset('<objectgroup><object x="16" y="8" width="8"/></objectgroup>', 'tilewidth="32" tileheight="16"')
        for bits, end in ((0, [24, 8]), (2, [20, 14.928]), (1, [12, 14.928]), (3, [8, 8]), (8 + 2, [12, 1.072])):
            report = self.load_map('orientation="hexagonal" hexsidelength="8"', spoke, layer([[1 | bits << 28]]))
            self.assert_near(report["bounds"], [list(map(pick, end, [16, 8])) for pick in (min, max)], 1e-3)
