"""Tiled maps."""

import base64
import gzip
import json
import math
import random
import struct
import zlib

from importing import FIRST_BODY, SAMPLES, names
from maps import CAVE, CORNER, D, H, V, MapCase, layer, objects, properties, square, tileset


def packed_layer(data, compression, width=3, height=2):
    text = base64.b64encode(data).decode()
    data = f'<data encoding="base64" compression="{compression}">\n {text}\n</data>'
    return f'<layer name="walls" width="{width}" height="{height}">{data}</layer>'


def zstd_frame(data):
    """One block that is stored as it is."""
    return b"\x28\xb5\x2f\xfd\x20" + bytes([len(data)]) + (len(data) << 3 | 1).to_bytes(3, "little") + data


class Tiles(MapCase):
    def test_xml_and_json_make_the_same_world(self):
        report, bodies = self.load(SAMPLES / "cave.tmx"), self.bodies()
        self.assertEqual((self.load(SAMPLES / "cave.tmj"), self.bodies()), (report, bodies))
        self.assertEqual([report[key] for key in ("dim", "bodies", "filled_cells", "objects")], [2, 8, 36, 4])

    def test_a_hit_leads_back_to_its_object_or_cells(self):
        sources = {source.pop("body"): source for source in self.load(SAMPLES / "cave.tmx")["sources"]}
        boulder, floor = self.ray([140, 20], [140, 100]), self.ray([24, 0], [24, 100])
        self.assertEqual(sources[boulder["body"]], {"layer": "Obstacles", "name": "boulder", "object": 2})
        self.assertEqual(sources[floor["body"]], {"layer": "Walls", "cells": [0, 3, 6, 1]})
        self.assert_near([boulder["point"], floor["point"]], [[140, 30.5], [24, 48]])

    def test_every_encoding(self):
        gids = [1, 0, 1 | H, 0, 1, 1]
        raw = struct.pack("<6I", *gids)
        elements = "".join(f'<tile gid="{gid}"/>' if gid else "<tile/>" for gid in gids)
        for text in (
            layer([gids[:3], gids[3:]]),
            f'<layer name="walls" width="3" height="2"><data>{elements}</data></layer>',
            packed_layer(raw, ""),
            packed_layer(zlib.compress(raw), "zlib"),
            packed_layer(gzip.compress(raw), "gzip"),
            packed_layer(zstd_frame(raw), "zstd"),
        ):
            self.load(self.map(CAVE, text))
            self.assertEqual(self.solid(*([8 + i % 3 * 16, 8 + i // 3 * 16] for i in range(6))), list(map(bool, gids)))

    def test_merging_across_chunks_keeps_exactly_the_filled_cells(self):
        chance = random.Random(6)
        cells = [(x, y) for y in range(-8, 8) for x in range(-8, 8)]
        for density in (0.5, 0.9, 1):
            filled = {cell for cell in cells if chance.random() < density}
            chunks = "".join(
                f'<chunk x="{left}" y="{top}" width="8" height="8">'
                + ",".join(str(int((left + i % 8, top + i // 8) in filled)) for i in range(64))
                + "</chunk>"
                for left, top in ((0, 0), (-8, -8), (0, -8), (-8, 0))
            )
            layers = f'<layer name="walls"><data encoding="csv">{chunks}</data></layer><layer><data/></layer>'
            report = self.load(self.map(CAVE, layers, attributes='infinite="1"'))
            self.assertEqual(self.solid(*([16 * x + 8, 16 * y + 8] for x, y in cells)), [c in filled for c in cells])
            self.assertEqual(sum(s["cells"][2] * s["cells"][3] for s in report["sources"]), len(filled))
        self.assertEqual(report["bodies"], 1)

    def test_a_tile_whose_shape_fills_it_is_merged_too(self):
        full = tileset('<objectgroup><object width="16" height="16"/></objectgroup>')
        self.assertEqual(self.load(self.map(full, layer([[1, 1 | D], [1 | V, 1]], "ground")))["bodies"], 1)

    def test_flips_move_a_tiles_shape(self):
        for flips, expected in {
            0: [[1, 2], [5, 4]],
            H: [[11, 2], [15, 4]],
            V: [[1, 12], [5, 14]],
            H | V: [[11, 12], [15, 14]],
            D: [[2, 1], [4, 5]],
            D | H: [[12, 1], [14, 5]],
            D | V: [[2, 11], [4, 15]],
            D | H | V: [[12, 11], [14, 15]],
        }.items():
            self.assertEqual(self.bounds(tileset(CORNER), layer([[1 | flips]])), expected)

    def test_a_large_tile_stands_on_the_bottom_left_of_its_cell(self):
        size, offset = 'tilewidth="32" tileheight="48"', '<tileoffset x="2" y="3"/>'
        self.assertEqual(self.bounds(tileset("", size, offset), layer([[1]])), [[2, -29], [34, 19]])
        self.assertEqual(self.bounds(tileset("", size), layer([[1 | D]])), [[0, -16], [48, 16]])
        self.assertEqual(self.bounds(tileset("", size + ' tilerendersize="grid"'), layer([[1]])), [[0, 0], [16, 16]])

    def test_a_shape_of_many_tiles_is_stored_once(self):
        self.load(self.map(CAVE, layer([[2, 2, 2]])))
        self.assertEqual([s["name"] for s in self.ask({"op": "shapes"})[0]["shapes"]], ["level/1", "level/up"])
        self.assert_near(self.ray([36, -10], [36, 30])["point"], [36, 12])

    def test_scale(self):
        report = self.load(SAMPLES / "cave.tmx", "--scale", "0.0625")
        self.assertEqual(report["bounds"], [[0, 0], [190 / 16, 4]])
        self.assert_near(self.ray([140 / 16, 1.25], [140 / 16, 9])["point"], [140 / 16, 30.5 / 16])


class Objects(MapCase):
    def test_shapes(self):
        self.load(SAMPLES / "cave.tmx")
        self.assertEqual(self.solid([165, 40], [175, 40], [185, 40], [175, 55]), [True, False, True, True])
        self.assert_near(self.ray([140.5, -5], [140.5, 20])["point"], [140.5, 10.5])
        self.assert_near(self.ray([106, 20], [106, 60])["point"], [106, 32.5 + 6 * math.tan(math.radians(30))])

    def test_an_ellipse_is_within_a_twentieth_of_a_pixel(self):
        self.load(self.map(objects('<object x="-200" y="-50" width="400" height="100"><ellipse/></object>')))
        rim = [(200 * math.cos(i / 10), 50 * math.sin(i / 10)) for i in range(63)]
        for result in self.ask(*({"op": "nearest", "position": point, "within": 1} for point in rim)):
            self.assertLessEqual(result["hits"][0]["distance"], 0.05)
        self.assertFalse(any(self.solid(*([x * 1.0001, y * 1.0001] for x, y in rim))))

    def test_a_capsule_and_a_rectangle_without_height(self):
        self.load(self.map(objects('<object width="10" height="30"><capsule/></object><object y="50" width="20"/>')))
        self.assertEqual(self.solid([1, 1], [5, 1], [1, 15]), [False, True, True])
        self.assert_near(self.ray([15, 0], [15, 100])["point"], [15, 50])

    def test_tile_objects_are_anchored_stretched_flipped_and_turned(self):
        size = 'tilewidth="16" tileheight="16"'
        for alignment, attributes, expected in (
            ("unspecified", 'gid="1"', [[101, 86], [105, 88]]),
            ("unspecified", f'gid="{1 | H}" width="32" height="16"', [[122, 86], [130, 88]]),
            ("unspecified", 'gid="1" rotation="90"', [[112, 101], [114, 105]]),
            ("center", 'gid="1"', [[93, 94], [97, 96]]),
            ("topright", 'gid="1"', [[85, 102], [89, 104]]),
        ):
            tiles = tileset(CORNER, f'{size} objectalignment="{alignment}"')
            self.assertEqual(self.bounds(tiles, objects(f'<object x="100" y="100" {attributes}/>')), expected)

    def test_a_template_numbers_its_tile_by_its_own_tileset(self):
        lamp = f'<object template="{SAMPLES}/lamp.tx" x="0" y="16" width="32"/>'
        self.assertEqual(names(self.load(self.map(tileset(), objects(lamp, name="things")))), ["lamp"])
        self.assertEqual(self.solid([30, 14], [2, 2]), [True, False])

    def test_an_object_overrides_its_template(self):
        template = {"width": 8, "height": 4, "properties": [{"name": "solid", "value": True}]}
        self.write("box.tj", {"type": "template", "object": template})
        plain = '<object name="a" template="box.tj" x="10" height="6"/>'
        ghost = f'<object name="b" template="box.tj">{properties(solid="false")}</object>'
        report = self.load(self.map(objects(plain, ghost, name="things")))
        self.assertEqual((names(report), report["bounds"]), (["a"], [[10, 0], [18, 6]]))


class Solidity(MapCase):
    def mixed(self):
        return self.map(
            objects(square("a"), square("off", properties(solid="false")), name="Outer WALLS"),
            objects(square("b", properties(Collides="true")), square("c", properties(body="static")), name="things"),
            objects(properties(collidable="true"), square("d"), name="marked"),
            objects(properties(solid="false"), square("e"), name="wallpaper"),
            f'<group name="Colliders">{objects(square("f"), name="inner")}</group>',
        )

    def test_defaults_and_flags(self):
        for flags, expected in (
            ([], "a b d f"),
            (["--all-solid"], "a off b c d e f"),
            (["--solid", "THINGS", "--solid", "wallp*"], "b c e"),
            (["--solid-property", "body=static"], "c"),
            (["--skip", "colliders", "--skip", "b"], "a d"),
        ):
            self.assertEqual(names(self.load(self.mixed(), *flags)), expected.split())

    def test_layer_bits(self):
        self.load(self.mixed(), "--layers", "things=0x80000000", "--layers", "2", "--layers", "Colliders=12")
        self.assertEqual([body["layers"] for body in self.bodies()], [2, 1 << 31, 2, 12])

    def test_marked_tiles_are_solid_in_any_layer(self):
        self.assertEqual(self.bounds(tileset(properties(collides="true")), layer([[2, 1]], "art")), [[16, 0], [32, 16]])

    def test_json_from_before_tiled_1_2(self):
        tiles = {"firstgid": 1, "tilewidth": 8, "tileheight": 8, "tileproperties": {"1": {"collides": True}}}
        cells = {"type": "tilelayer", "name": "art", "width": 2, "height": 1, "data": [1, 2]}
        old = self.write("old.json", {"tilewidth": 8, "tileheight": 8, "tilesets": [tiles], "layers": [cells]})
        self.assertEqual(self.load(old)["bounds"], [[8, 0], [16, 8]])

    def test_a_platform_blocks_only_from_above(self):
        turned = f'<object x="200" y="16" width="16" height="8" rotation="170">{properties(one_way="true")}</object>'
        self.assertEqual(
            self.load(self.map(CAVE, layer([[3, 3], [3, 3]], "art"), objects(turned, name="lifts")))["bodies"], 3
        )
        for x in (16, 192):
            put = {"op": "put", "body": 1, "shape": {"type": "circle", "radius": 1}, "position": [x, 60]}
            _, up, down = self.ask(put, *({"op": "move", "body": 1, "to": [x, y], "touch": 1} for y in (-20, 60)))
            self.assertEqual((up["hits"], len(down["hits"])), ([], 1))
            self.assertGreaterEqual(down["hits"][0]["body"], FIRST_BODY)

    def test_nothing_solid_lists_the_layers(self):
        path = self.map(CAVE, layer([[1]], "Ground"), objects(name="Spawns"))
        self.refused(path, says='nothing is solid.*"Ground", "Spawns".*--all-solid')
        self.refused(path, "--solid", "Ground", "--solid", "Grund", says='nothing is named "Grund".*"Ground"')


class Files(MapCase):
    def test_as_saved_on_windows(self):
        clean = self.load(SAMPLES / "cave.tmx")
        self.write("mes décors/Cave.TSX", (SAMPLES / "cave.tsx").read_text().encode("utf-16"))
        text = (SAMPLES / "cave.tmx").read_text().replace("cave.tsx", "..\\Mes décors\\cave.tsx").replace("\n", "\r\n")
        for encoding in ("utf-8-sig", "cp1252"):
            self.assertEqual(self.load(self.write("niveau 1/CAVE.TMX", text.encode(encoding))), clean)

    def test_other_orientations_are_refused_by_name(self):
        self.refused(self.map(attributes='orientation="oblique"'), says="oblique maps are not supported")

    def test_a_stale_tilecount(self):
        self.assertEqual(self.bounds(CAVE, layer([[9, 0]], "art"), layer([[0, 9]])), [[16, 0], [32, 16]])

    def test_damage_is_named_with_its_place(self):
        for text, says in (
            (layer([[1, 1], [1]]), 'map.tmx:2: layer "walls": its data holds 3 of its 4 cells'),
            (layer([[1], [1, 1]]), "more than its 2 cells"),
            (layer([[1, "1.5"]]), "cell 1 is not a tile's number"),
            (packed_layer(zlib.compress(bytes(24))[:-3], "zlib"), "zlib data is damaged"),
            (packed_layer(bytes(24), "lz4"), 'unknown compression "lz4"'),
            (objects('<object id="7" x="1,5"/>'), 'map.tmx:2: object 7: x: expected a number, got "1,5"'),
            (objects('<object id="7"><polygon points="0,0 4,4 4,0 0,4"/></object>'), "object 7: .*crosses itself"),
            (objects('<object id="7"><polygon points="0,0 4 4,0"/></object>'), "point 2 of its polygon"),
            (objects("<object><spline/></object>"), "unknown shape spline"),
            (objects('<object name="far" x="2e9" width="1" height="1"/>'), '"far" reaches past the limit'),
            (objects('<object template="gone.tx"/>'), "map.tmx: cannot read .*gone.tx: No such file"),
            ('<tileset firstgid="9" source="map.tmx"/>', "expected a Tiled tileset, and this is a map"),
            ("<layer>", r"map.tmx:3:\d+: not valid XML: mismatched tag"),
        ):
            self.refused(self.map(CAVE, text), says=says)
        self.refused(self.write("map.tmj", '{\n"layers": [,'), says="map.tmj:2:12: not valid JSON")
        self.refused(self.write("package.json", {"name": "game"}), says="expected a Tiled map")

    def test_limits(self):
        self.refused(self.map(CAVE, packed_layer(zlib.compress(bytes(1 << 22)), "zlib")), says="more than its 6 cells")
        self.refused(self.map(CAVE, packed_layer(zstd_frame(bytes(200)), "zstd")), says="more than its 6 cells")
        self.refused(self.map(CAVE, packed_layer(b"0", "zlib", 60000, 60000)), says="more than the limit of .* cells")
        self.refused(self.map("<group>" * 300 + "</group>" * 300), says="nested deeper than the limit")
        self.refused(self.write("map.tmx", '<!DOCTYPE map [<!ENTITY a "b">]><map/>'), says="entities")
        group = '{"type": "group", "layers": ['
        deep = '{"tilewidth": 1, "tileheight": 1, "layers": [' + group * 300 + "]}" * 301
        self.refused(self.write("map.tmj", deep), says="nested deeper than the limit")

    def test_names_stay_text(self):
        name = 'wall "\x1b[2J%s\n'
        document = json.loads((SAMPLES / "cave.tmj").read_text())
        document["layers"][1]["name"] = name
        path = self.write("map.tmj", document)
        self.assertEqual(self.load(path)["sources"][0]["layer"], name)
        self.refused(path, "--solid", "x", says=r'"wall "\?\[2J%s\?"')
