"""PNG and RAW heightmaps."""

import struct
import zlib

from importing import ImportCase


def png(rows, depth=8, colour=0, size=None):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    width, height = size or (len(rows[0]) // (3 if colour else 1), len(rows))
    pixels = b"".join(struct.pack(f">x{len(row)}{'H' if depth == 16 else 'B'}", *row) for row in rows)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, 0))
    gamma = chunk(b"gAMA", struct.pack(">I", 45455))
    return b"\x89PNG\r\n\x1a\n" + header + gamma + chunk(b"IDAT", zlib.compress(pixels)) + chunk(b"IEND", b"")


class Heightmaps(ImportCase):
    def heights(self, *places):
        return [self.ray([x, 1e5, z], [x, -1e5, z])["point"][1] for x, z in places]

    def test_png_rows_run_along_z(self):
        for path, unit in (
            (self.write("8.png", png([[1, 2, 3], [4, 5, 6]])), 1),
            (self.write("16.PNG", png([[300, 600, 900], [1200, 1500, 1800]], 16)), 300),
            (self.write("rgb.png", png([[1, 1, 1, 2, 2, 2, 3, 3, 3], [4, 4, 4, 5, 5, 5, 6, 6, 6]], colour=2)), 1),
        ):
            report = self.load(path)
            self.assertEqual((report["triangles"], report["bounds"]), (4, [[0, unit, 0], [2, 6 * unit, 1]]))
            self.assert_near(self.heights((2, 0), (0, 1)), [3 * unit, 4 * unit])

    def test_cell_height_and_scale(self):
        report = self.load(self.write("a.png", png([[0, 51], [0, 255]])), "--cell=3,4", "--height=10", "--scale=2")
        self.assertEqual((report["bounds"], report["warnings"]), ([[0, 0, 0], [6, 20, 8]], []))
        self.assert_near(self.heights((6, 0)), [4])

    def test_raw(self):
        for name, layout, flags in (
            ("a.raw", "4B", []),
            ("a.RAW", "<4H", []),
            ("a.r16", "<4H", []),
            ("a.r32", "<4f", []),
            ("a.raw", ">4H", ["--samples", "u16be"]),
            ("a.raw", "<4H4x", ["--columns", "2"]),
        ):
            self.load(self.write(name, struct.pack(layout, 1, 2, 3, 4)), *flags)
            self.assert_near(self.heights((1, 0), (0, 1)), [2, 3])

    def test_what_would_be_misread_is_refused(self):
        for name, data, says in (
            ("a.png", png([[1, 1, 1, 2, 2, 9]] * 2, colour=2), "row 0, column 1: the pixel is coloured"),
            ("a.png", png([[1, 2], [3, 4]])[:-20], "cut short"),
            ("a.png", png([[1, 2]]), "needs 2 x 2 samples"),
            ("a.png", png([[1]], size=(90000, 90000)), "more than the limit"),
            ("a.raw", bytes(12), "12 bytes are not a square .*--columns"),
            ("a.raw", struct.pack(">400H", *range(0, 2800, 7)), "look big-endian"),
            ("a.r32", struct.pack("<4f", 0, 0, float("nan"), 0), "row 1, column 0: nan"),
        ):
            self.refused(self.write(name, data), says=says)
