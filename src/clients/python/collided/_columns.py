"""Converts between the caller's arrays and the protocol's bins.

The server infers a column's number type from its length, so a wrong type or length would be misread there and has to
be caught here.
"""

from __future__ import annotations

import importlib
import importlib.util
from array import array
from collections.abc import Mapping
from itertools import chain
from math import inf
from typing import Any

from ._error import CollidedError
from ._schema import BULK, COLUMNS, RESULTS
from ._types import Fields

numpy: Any = importlib.import_module("numpy") if importlib.util.find_spec("numpy") else None

# As array and numpy spell them; the other kinds are "d".
CODES = {"id": "q", "bits": "I", "index": "I", "uint16": "H", "flag": "B", "response": "B", "float32": "f"}
WHOLE = {
    "id": (0, 2**53 - 1),
    "bits": (-(2**31), 2**32 - 1),
    "index": (0, 2**32 - 1),
    "uint16": (0, 2**16 - 1),
    "flag": (0, 1),
}
FLOATS = {numpy.dtype("<f4"), numpy.dtype("<f8")} if numpy else set()
NUMBERS = {int, float}
SCALARS = {int, float, str, bool, bytes}


def width_of(kind: str, dim: int) -> int:
    if kind == "rotation":
        return 4 if dim == 3 else 1
    return dim if kind == "vector" else 1


def _refusal(key: str, problem: str) -> CollidedError:
    return CollidedError("bad_request", f"{key}: {problem}")


def _is_array(value: Any) -> bool:
    return numpy is not None and isinstance(value, numpy.ndarray)


def flatten(key: str, rows: Any, width: int | None) -> Any:
    """Joins rows, which must be `width` long, or all as long as the first. Takes a list or a numpy array."""
    if _is_array(rows):
        if rows.ndim > 1 and width not in (None, rows.shape[-1]):
            raise _refusal(key, f"expected rows of {width} numbers, got an array of shape {rows.shape}")
        return rows.reshape(-1)
    if not rows or type(rows[0]) is not list:
        return rows
    length = width or len(rows[0])
    if set(map(type, rows)) != {list} or set(map(len, rows)) != {length}:
        raise _refusal(key, f"expected {length} numbers in every row")
    return list(chain.from_iterable(rows))


def _not_whole(key: str, kind: str) -> CollidedError:
    return _refusal(key, "expected whole numbers from {} to {}".format(*WHOLE[kind]))


def _array_to_bin(key: str, kind: str, values: Any) -> bytes:
    if values.dtype.kind not in ("biuf" if kind == "flag" else "iuf"):
        raise _refusal(key, f"expected numbers, got an array of {values.dtype}")
    code = CODES.get(kind, "f" if values.dtype.char == "f" and kind != "time" else "d")
    if kind in WHOLE and values.size:
        low, high = WHOLE[kind]
        if not low <= values.min().item() <= values.max().item() <= high:
            raise _not_whole(key, kind)
        if values.dtype.kind == "f" and (values % 1).any():
            raise _not_whole(key, kind)
        values = values.astype("q", copy=False)
    return bytes(values.astype(code, copy=False).tobytes())


def to_bin(key: str, kind: str, values: Any) -> bytes:
    """A flat list or numpy array as the bin that the key takes."""
    if _is_array(values):
        return _array_to_bin(key, kind, values)
    types = set(map(type, values))
    if strange := types - NUMBERS - ({bool} if kind == "flag" else set()):
        raise _refusal(key, f"expected numbers, got {strange.pop().__name__}")
    if kind in WHOLE and values:
        low, high = WHOLE[kind]
        if (float in types and any(value % 1 for value in values)) or not low <= min(values) <= max(values) <= high:
            raise _not_whole(key, kind)
        if float in types or kind == "bits":
            values = [int(value) % (high + 1) for value in values]
    return array(CODES.get(kind, "d"), values).tobytes()


def _bulk(key: str, values: Any, tolerance: float) -> Any:
    """A shape's array as a bin, or as a flat list if float32 is too coarse for it, which the server then keeps."""
    data = to_bin(key, BULK[key], values)
    if BULK[key] != "float32":
        return data
    if _is_array(values):
        moved = values.dtype != "f" and (abs(values - numpy.frombuffer(data, "f").astype("d")) > tolerance / 2).any()
        return values.astype("d").tolist() if moved else data
    return values if any(abs(a - b) > tolerance / 2 for a, b in zip(values, array("f", data))) else data


def _column(key: str, value: Any, dim: int, count: int) -> Any:
    kind = COLUMNS[key]
    if kind == "vector" and _is_array(value) and value.shape == (count, dim) and value.dtype in FLOATS:
        return value.tobytes()
    # A plain list to ignore could as well be meant for every row; the server refuses it and says so.
    if key.startswith("ignore") and not hasattr(value, "tolist"):
        return _copy(key, value, dim)
    width = width_of(kind, dim)
    values = flatten(key, value if _is_array(value) else _copy(key, value, dim), width)
    if len(values) == count * width:
        return to_bin(key, kind, values)
    if len(values) == width > 1:
        return _copy(key, values, dim)
    raise _refusal(key, f"expected {count * width} numbers for {count} rows, got {len(values)}")


def _copy(key: str, value: Any, dim: int) -> Any:
    """The value in plain lists, maps and scalars."""
    if type(value) is tuple or type(value) is list:
        return [item if type(item) in SCALARS else _copy(key, item, dim) for item in value]
    if hasattr(value, "tolist"):
        extended = hasattr(value, "dtype") and value.dtype == "g"  # Python has no such number.
        return (value.astype("d") if extended else value).tolist()
    if isinstance(value, Mapping):
        return prepare(value, dim)
    if value is None or isinstance(value, (str, float)):
        return value
    if isinstance(value, int):
        return int(value)
    if hasattr(value, "__iter__") or hasattr(value, "__getitem__"):
        return _copy(key, list(value), dim)
    raise _refusal(key, f"cannot send a {type(value).__name__}")


def _is_list(value: Any) -> bool:
    return hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0 and not isinstance(value, (str, int))


def prepare(fields: Mapping[str, Any], dim: int, count: int | None = None, tolerance: float = inf) -> Fields:
    """An op or shape as it goes on the wire. It shares nothing with `fields`, whose arrays the caller may reuse."""
    prepared = {}
    for key, value in fields.items():
        if type(value) in SCALARS:
            prepared[key] = value
        elif value is None:
            continue
        elif key == "shape" and isinstance(value, Mapping):
            prepared[key] = prepare(value, dim, count, tolerance)
        elif count is not None and key in COLUMNS and _is_list(value):
            prepared[key] = _column(key, value, dim, count)
        elif key in BULK and _is_list(value):
            rows = value if _is_array(value) else _copy(key, value, dim)
            width = fields.get("columns") if key == "heights" else dim
            prepared[key] = _bulk(key, flatten(key, rows, width), tolerance)
        else:
            prepared[key] = _copy(key, value, dim)
    points = prepared.get("points")
    if type(points) is list and points and type(points[0]) is not list:
        prepared["points"] = [points[i : i + dim] for i in range(0, len(points), dim)]
    return prepared


def from_bin(kind: str, data: bytes) -> array[Any]:
    return array(CODES.get(kind, "d"), data)


def unpack_bins(result: Fields, dim: int) -> Fields:
    """Replaces the bins in a result by numpy arrays with a row per vector, or without numpy by flat arrays."""
    for key, value in result.items():
        if type(value) is bytes and (kind := RESULTS.get(key)):
            if numpy is None:
                result[key] = from_bin(kind, value)
            else:
                column = numpy.frombuffer(value, "?" if kind == "flag" else CODES.get(kind, "d"))
                result[key] = column.reshape(-1, dim) if kind == "vector" else column
        elif key == "shape" and type(value) is dict:
            unpack_bins(value, dim)
        elif key in ("bodies", "shapes"):
            for item in value:
                unpack_bins(item, dim)
    return result
