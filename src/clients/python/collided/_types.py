"""The protocol's values, and its methods' params and results. Keys are spelled as on the wire,
so that its reference applies unchanged."""

from typing import Any, Iterable, Mapping, TypedDict, Union

Fields = dict[str, Any]
# A list, tuple, array.array or numpy array of any number type; in an op with `count`, a column.
Numbers = Iterable[Any]
Ints = Union[int, Numbers]
Floats = Union[float, Numbers]
# A map such as {"type": "box", "half": (1, 1)}, or a name given to `define`.
Shape = Union[str, Mapping[str, Any]]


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
