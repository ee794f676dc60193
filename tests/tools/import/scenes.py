"""Small scenes for the tests to change."""

import base64
import json
import struct

from importing import SAMPLES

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


def triangles(*named):
    """An OBJ file with a triangle for each name."""
    return "".join(f"o {name}\nv {i} 0 0\nv {i} 0 1\nv {i} 1 0\nf -3 -2 -1\n" for i, name in enumerate(named))
