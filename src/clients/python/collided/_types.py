"""The protocol's ops and results. Keys are spelled as on the wire, so that its reference applies unchanged."""

from typing import Any, Iterable, Literal, Mapping, Sequence, TypedDict, Union

Fields = dict[str, Any]
# A list, tuple, array.array or numpy array of any number type; in an op with `count`, a column.
Numbers = Iterable[Any]
Ints = Union[int, Numbers]
Floats = Union[float, Numbers]
# A map such as {"type": "box", "half": (1, 1)}, or a name given to `define`.
Shape = Union[str, Mapping[str, Any]]


class Rows(TypedDict, total=False):
    count: int


class Pose(Rows, total=False):
    position: Numbers
    rotation: Floats
    layers: Ints
    teleport: Union[bool, Numbers]


class SetOptions(Pose, total=False):
    shape: Shape


class PutOptions(Pose, total=False):
    scale: Floats
    owner: Ints
    one_way: Numbers
    one_way_margin: float


class Filter(Rows, total=False):
    mask: Ints
    ignore: Ints
    ignore_owner: Ints
    fields: Sequence[str]


class MoveOptions(Filter, total=False):
    to: Numbers
    by: Numbers
    touch: int
    cross: int
    bounce: int
    dry: bool
    up: Numbers
    max_slope: float
    step: float
    snap: float


class QueryOptions(Filter, total=False):
    limit: int
    at: Floats


class CastOptions(QueryOptions, total=False):
    mode: Literal["closest", "all", "any"]
    inside: bool


class RayOptions(CastOptions, total=False):
    graze: bool


class SweepOptions(CastOptions, total=False):
    rotation: Floats


class OverlapOptions(QueryOptions, total=False):
    shape: Shape
    rotation: Floats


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


class Result(TypedDict):
    """Holds those of these keys that the op gives. With `count`, the ones typed Any are columns."""

    hits: list[Hit]
    missing: list[int]
    bodies: list[Fields]
    shapes: list[Fields]
    more: bool
    at: Any
    position: Any
    grounded: Any
    ground: Any
    ground_normal: Any
    stuck: Any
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


class WorldSettings(TypedDict, total=False):
    dim: int
    tolerance: float
    history: int
    durable: bool
    ttl: float
    from_: str
    reuse: bool
    replace: bool


class _Ticked(TypedDict, total=False):
    tick: int


class WorldInfo(_Ticked):
    world: str
    dim: int
    tolerance: float
    history: int
    durable: bool
    epoch: int
    revision: int
    bodies: int


class WorldPage(TypedDict):
    worlds: list[WorldInfo]
    more: bool
