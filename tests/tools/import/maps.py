"""The parts of a Tiled map, for the tests to put together."""

from importing import SAMPLES, ImportCase

H, V, D = 0x80000000, 0x40000000, 0x20000000
CAVE = f'<tileset firstgid="1" source="{SAMPLES}/cave.tsx"/>'
CORNER = '<objectgroup><object x="1" y="2" width="4" height="2"/></objectgroup>'


def tileset(tile="", attributes='tilewidth="16" tileheight="16"', extra=""):
    return f'<tileset firstgid="1" name="t" tilecount="4" {attributes}>{extra}<tile id="0">{tile}</tile></tileset>'


def layer(rows, name="walls", inside=""):
    cells = ",".join(str(gid) for row in rows for gid in row)
    size = f'width="{len(rows[0])}" height="{len(rows)}"'
    return f'<layer name="{name}" {size}>{inside}<data encoding="csv">{cells}</data></layer>'


def objects(*items, name="walls"):
    return f'<objectgroup name="{name}">{"".join(items)}</objectgroup>'


def properties(**values):
    return "<properties>" + "".join(f'<property name="{k}" value="{v}"/>' for k, v in values.items()) + "</properties>"


def square(name, inside=""):
    return f'<object name="{name}" width="8" height="8">{inside}</object>'


class MapCase(ImportCase):
    def map(self, *parts, attributes='orientation="orthogonal"'):
        return self.write("map.tmx", f'<map {attributes} tilewidth="16" tileheight="16">\n{"".join(parts)}\n</map>')

    def bounds(self, *parts):
        return self.load(self.map(*parts))["bounds"]
