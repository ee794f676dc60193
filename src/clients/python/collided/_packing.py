"""Packs a run of like ops into one op with columns, which the server reads many times faster, and splits that op's
result into what each of them would have got alone."""

from __future__ import annotations

import re
from itertools import groupby
from typing import Any, NamedTuple

from ._columns import flatten, from_bin, to_bin, unpack_bins, width_of
from ._error import CollidedError
from ._schema import COLUMNS, MISSING_KEYS, OPS, RESPONSES, RESULTS
from ._types import Fields

SHORTEST_RUN = 4


class Run(NamedTuple):
    """An op on the wire, and the caller's ops that it stands for."""

    wire: Fields
    ops: list[Fields]


def _likeness(fields: Fields) -> Fields:
    """Equal for ops, or shapes, that differ only in what can be a column. The type tells True from 1."""
    return {
        key: None if key in COLUMNS else _likeness(value) if type(value) is dict else (value, type(value) is bool)
        for key, value in fields.items()
    }


def _merge(rows: list[Fields], dim: int) -> Fields:
    merged = dict(rows[0])
    for key, first in rows[0].items():
        if kind := COLUMNS.get(key):
            values = [row[key] for row in rows]
            width = width_of(kind, dim)
            if (type(first) is list) != (width > 1) or (kind == "flag" and set(map(type, values)) != {bool}):
                raise CollidedError("bad_request", f"{key}: not a column")
            merged[key] = to_bin(key, kind, flatten(key, values, width))
        elif type(first) is dict and any(row[key] != first for row in rows):
            merged[key] = _merge([row[key] for row in rows], dim)
    return merged


def _pack_run(ops: list[Fields], dim: int) -> Fields | None:
    form = OPS.get(ops[0].get("op", ""))
    if len(ops) < SHORTEST_RUN or not (form and form.takes_count) or "count" in ops[0]:
        return None
    try:
        wire = _merge(ops, dim)
    except CollidedError:
        return None  # Sent plain, it gets the server's own verdict.
    if wire["op"] == "remove" and len({op.get("body") for op in ops}) < len(ops):
        return None  # `missing` could not tell which of two removals of one body came too late.
    if type(wire.get("fields")) is list and "body" not in wire["fields"]:
        wire["fields"] = [*wire["fields"], "body"]  # Only `body` tells a miss from a hit.
    wire["count"] = len(ops)
    return wire


def pack(ops: list[Fields], dim: int) -> list[Run]:
    if len(ops) < SHORTEST_RUN:
        return [Run(op, [op]) for op in ops]
    runs = []
    for _, group in groupby(ops, _likeness):
        like = list(group)
        if wire := _pack_run(like, dim):
            runs.append(Run(wire, like))
        else:
            runs.extend(Run(op, [op]) for op in like)
    return runs


def _values(key: str, data: bytes, dim: int) -> list[Any]:
    kind = RESULTS[key]
    values = from_bin(kind, data).tolist()
    if kind == "vector":
        return list(map(list, zip(*[iter(values)] * dim)))
    if kind == "response":
        return [RESPONSES[value] for value in values]
    return list(map(bool, values)) if kind == "flag" else values


def _split_hits(op: Fields, result: Fields, rows: list[Fields], dim: int) -> None:
    wanted, of_rows = op.get("fields"), OPS[op["op"]].row
    columns = {key: _values(key, data, dim) for key, data in result.items() if key in RESULTS}
    offsets, bodies = columns.pop("offsets", None), columns["body"]
    hits: list[Fields] = [{} for _ in bodies]
    for key, values in columns.items():
        if key in of_rows or wanted is None or key in wanted:
            for target, value in zip(rows if key in of_rows else hits, values):
                target[key] = value
    for i, row in enumerate(rows):
        row["hits"] = hits[offsets[i] : offsets[i + 1]] if offsets else [hits[i]] if bodies[i] else []


def _split_run(ops: list[Fields], result: Fields, dim: int) -> list[Fields]:
    if "error" in result:
        return [dict(result) for _ in ops]
    rows: list[Fields] = [{} for _ in ops]
    if "body" in result:
        _split_hits(ops[0], result, rows, dim)
    if "missing" in result:
        missing = set(result["missing"])
        for op, row in zip(ops, rows):
            named = dict.fromkeys(op.get(key, 0) for key in MISSING_KEYS) if missing else {}
            row["missing"] = [int(body) for body in named if body in missing]
            if row["missing"]:
                row.pop("position", None)
    return rows


def split(runs: list[Run], results: list[Fields], dim: int) -> list[Fields]:
    """One result for each of the caller's ops. `results` has one for each run, or for each op if they went plain."""
    if len(results) != len(runs):
        return [unpack_bins(result, dim) for result in results]
    rows: list[Fields] = []
    for (_, ops), result in zip(runs, results):
        start = len(rows)
        rows += _split_run(ops, result, dim) if len(ops) > 1 else [unpack_bins(result, dim)]
        if failure := result.get("error"):
            for op in range(start, len(rows)):
                message = re.sub(r"^ops\[\d+\]", f"ops[{op}]", failure["message"])
                rows[op]["error"] = {**failure, "op": op, "message": message}
                if len(ops) > 1:
                    rows[op]["error"].pop("row", None)
    return rows
