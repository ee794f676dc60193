"""Written by proto/generate from proto/schema.yaml. Do not edit."""

from typing import Any, Literal, NamedTuple, Sequence, TypedDict, Union

from ._types import Fields, Floats, Ints, Numbers, Shape

# The keys of an op, and of its shape, that can be columns.
COLUMNS = {
    "from": "vector",
    "to": "vector",
    "mask": "bits",
    "ignore": "id",
    "ignore_owner": "id",
    "at": "time",
    "from_body": "id",
    "to_body": "id",
    "rotation": "rotation",
    "until": "time",
    "position": "vector",
    "within": "number",
    "sight": "bits",
    "body": "id",
    "scale": "number",
    "layers": "bits",
    "owner": "id",
    "teleport": "flag",
    "parent": "id",
    "material": "uint16",
    "by": "vector",
    "movers": "bits",
    "half": "vector",
    "radius": "number",
    "a": "vector",
    "b": "vector",
}
# The arrays of a shape that are sent as bins.
BULK = {
    "vertices": "float32",
    "indices": "index",
    "materials": "uint16",
    "heights": "float32",
}
# The keys of a result that can be bins.
RESULTS = {
    "body": "id",
    "owner": "id",
    "part": "index",
    "t": "number",
    "point": "vector",
    "normal": "vector",
    "inside": "flag",
    "back": "flag",
    "exit": "number",
    "exit_normal": "vector",
    "depth": "number",
    "distance": "number",
    "response": "response",
    "where": "vector",
    "at": "number",
    "position": "vector",
    "grounded": "flag",
    "ground": "id",
    "ground_normal": "vector",
    "stuck": "flag",
    "material": "uint16",
    "ends_inside": "flag",
    "resized": "flag",
    "until": "number",
    "carried": "flag",
    "offsets": "index",
    "vertices": "float32",
    "indices": "index",
    "materials": "uint16",
    "heights": "float32",
}
# The keys whose unknown bodies a result lists in `missing`.
MISSING_KEYS = ["body", "from_body", "to_body"]
RESPONSES = ["slide", "touch", "cross", "bounce"]


class OpForm(NamedTuple):
    """For each op: whether it writes (unless it is `dry`), takes `count`, and which fields are one for a row."""

    writes: bool
    dry: bool
    takes_count: bool
    row: list[str]


OPS = {
    "ray": OpForm(False, False, True, ["at"]),
    "sweep": OpForm(False, False, True, ["at", "until"]),
    "overlap": OpForm(False, False, True, ["at"]),
    "nearest": OpForm(False, False, True, ["at"]),
    "define": OpForm(True, False, False, []),
    "undefine": OpForm(True, False, False, []),
    "put": OpForm(True, False, True, []),
    "set": OpForm(True, False, True, []),
    "remove": OpForm(True, False, True, []),
    "move": OpForm(True, True, True, ["position", "grounded", "ground", "ground_normal", "stuck", "resized"]),
    "push": OpForm(True, True, True, []),
    "commit": OpForm(True, False, False, []),
    "get": OpForm(False, False, False, []),
    "scan": OpForm(False, False, False, []),
    "shapes": OpForm(False, False, False, []),
    "export": OpForm(False, False, False, []),
}


class RayOptions(TypedDict, total=False):
    count: int
    mode: Literal["closest", "all", "any"]
    inside: bool
    graze: bool
    mask: Ints
    ignore: Ints
    ignore_owner: Ints
    at: Floats
    limit: int
    fields: Sequence[str]
    from_body: Ints
    to_body: Ints


class SweepOptions(TypedDict, total=False):
    count: int
    rotation: Floats
    mode: Literal["closest", "all", "any"]
    inside: bool
    mask: Ints
    ignore: Ints
    ignore_owner: Ints
    at: Floats
    limit: int
    fields: Sequence[str]
    from_body: Ints
    to_body: Ints
    until: Floats


class OverlapOptions(TypedDict, total=False):
    count: int
    shape: Shape
    rotation: Floats
    mask: Ints
    ignore: Ints
    ignore_owner: Ints
    at: Floats
    limit: int
    fields: Sequence[str]
    from_body: Ints


class NearestOptions(TypedDict, total=False):
    count: int
    mask: Ints
    ignore: Ints
    ignore_owner: Ints
    at: Floats
    limit: int
    fields: Sequence[str]
    from_body: Ints
    sight: Ints


class PutOptions(TypedDict, total=False):
    count: int
    position: Numbers
    rotation: Floats
    scale: Floats
    layers: Ints
    owner: Ints
    one_way: Numbers
    one_way_margin: float
    teleport: Union[bool, Numbers]
    parent: Ints
    material: Ints
    label: str


class SetOptions(TypedDict, total=False):
    count: int
    shape: Shape
    position: Numbers
    rotation: Floats
    layers: Ints
    teleport: Union[bool, Numbers]
    scale: Floats
    owner: Ints
    one_way: Numbers
    one_way_margin: float
    parent: Ints
    material: Ints
    label: str


class RemoveOptions(TypedDict, total=False):
    count: int


class MoveOptions(TypedDict, total=False):
    count: int
    to: Numbers
    by: Numbers
    mask: Ints
    ignore: Ints
    ignore_owner: Ints
    touch: int
    cross: int
    bounce: int
    up: Numbers
    max_slope: float
    step: float
    snap: float
    dry: bool
    fields: Sequence[str]
    shape: Shape


class PushOptions(TypedDict, total=False):
    count: int
    position: Numbers
    rotation: Floats
    up: Numbers
    max_slope: float
    step: float
    mask: Ints
    ignore: Ints
    dry: bool
    fields: Sequence[str]


class GetOptions(TypedDict, total=False):
    at: float


class ScanOptions(TypedDict, total=False):
    after: int
    limit: int


class ShapesOptions(TypedDict, total=False):
    after: str
    limit: int


class ExportOptions(TypedDict, total=False):
    cursor: str


class Hit(TypedDict):
    """Holds those of these keys that the op gives and its `fields` ask for."""

    body: int
    owner: int
    part: int
    t: float
    point: list[float]
    normal: list[float]
    inside: bool
    back: bool
    exit: float
    exit_normal: list[float]
    depth: float
    distance: float
    response: Literal["slide", "touch", "cross", "bounce"]
    where: list[float]
    material: int
    ends_inside: bool
    carried: bool
    position: list[float]
    stuck: bool


class Result(TypedDict):
    """Holds those of these keys that the op gives. With `count`, the ones typed Any are columns."""

    hits: list[Hit]
    missing: list[int]
    bodies: list[Fields]
    shapes: list[Fields]
    more: bool
    data: bytes
    cursor: str
    offsets: Any
    body: Any
    owner: Any
    part: Any
    t: Any
    point: Any
    normal: Any
    inside: Any
    back: Any
    exit: Any
    exit_normal: Any
    depth: Any
    distance: Any
    response: Any
    where: Any
    at: Any
    position: Any
    grounded: Any
    ground: Any
    ground_normal: Any
    stuck: Any
    material: Any
    ends_inside: Any
    resized: Any
    until: Any
    carried: Any
