"""The schema as checked objects, and what each type is in each language."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterable, Union

import yaml  # type: ignore[import]

NOTICE = "Written by proto/generate from proto/schema.yaml. Do not edit."
# A whole file, or the named regions of a file that is otherwise written by hand.
Content = Union[str, dict[str, str]]


@dataclass(frozen=True)
class Type:
    engine: str  # A single value in the engine.
    c: str  # In the C client's structs.
    typescript: str
    python: str
    lua: str
    kind: str = ""  # How the clients convert a column or a bulk array of it.
    holds: str = ""  # What a column of it holds, for the reference.
    bulk: bool = False  # An array that is sent as a bin even without `count`.


FLOATS = "float32 or float64"
TYPES = {
    "id": Type("uint64_t", "uint64_t", "number", "int", "integer", "id", "uint32 or uint64"),
    "ids": Type("id_list", "", "number | Numbers", "Ints", "integer|integer[]"),
    "ignored": Type("ignore_keys", "", "number | Numbers", "Ints", "integer|integer[]", "id", "uint32 or uint64"),
    "bits": Type("uint32_t", "uint32_t", "number", "int", "integer", "bits", "uint32"),
    "index": Type("uint32_t", "uint32_t", "number", "int", "integer", "index", "uint32"),
    "uint16": Type("uint16_t", "uint16_t", "number", "int", "integer", "uint16", "uint16"),
    "whole": Type("int64_t", "uint32_t", "number", "int", "integer"),
    "flag": Type("bool", "bool", "boolean", "bool", "boolean", "flag", "uint8"),
    "time": Type("double", "collided_time", "number", "float", "number", "time", "float64"),
    "number": Type("double", "double", "number", "float", "number", "number", FLOATS),
    "slope": Type("double", "double", "number", "float", "number"),
    "vector": Type("vec", "collided_vec", "Vector", "Numbers", "number[]", "vector", FLOATS),
    "direction": Type("vec", "collided_vec", "Vector", "Numbers", "number[]"),
    "rotation": Type("rotation", "collided_rotation", "Rotation", "Floats", "number|number[]", "rotation", FLOATS),
    "name": Type("text", "const char *", "string", "str", "string"),
    "text": Type("text", "const char *", "string", "str", "string"),
    "shape": Type("", "const collided_shape *", "Shape", "Shape", "string|table"),
    "convex": Type("", "const collided_shape *", "Convex | string", "Shape", "string|table"),
    "fields": Type("field_set", "uint32_t", "", "Sequence[str]", "string[]"),
    # These are only in shapes and methods, whose values the engine and the C client handle by hand.
    "points": Type("", "", "Table", "", ""),
    "numbers": Type("", "", "Numbers", "", ""),
    "floats": Type("", "", "Table", "", "", "float32", bulk=True),
    "indices": Type("", "", "Table", "", "", "index", bulk=True),
    "uint16s": Type("", "", "Numbers", "", "", "uint16", bulk=True),
    "parts": Type("", "", "readonly Part[]", "", ""),
    "ops": Type("", "", "", "", ""),
}


@dataclass(frozen=True)
class Choice:
    enum: str
    values: list[str]


@dataclass(frozen=True)
class Key:
    name: str
    type: str
    required: bool = False
    default: Any = None
    column: bool = False
    least: int | None = None
    most: int | None = None
    range: str = "coordinate"
    member: str = ""
    unless: str = ""
    doc: str = ""

    @property
    def may_be_absent(self) -> bool:
        """Whether leaving it out means something that no value does."""
        return not self.required and self.default is None


@dataclass(frozen=True)
class Layout:
    fields: list[str] = field(default_factory=list)
    struct: str = ""
    header: str = ""


@dataclass(frozen=True)
class Op:
    name: str
    keys: list[Key]
    group: str
    hits: Layout
    row: Layout
    result: str
    writes: bool = False
    grows: bool = False
    returns: list[str] = field(default_factory=list)

    @property
    def takes_count(self) -> bool:
        return any(key.column for key in self.keys)

    @property
    def takes_dry(self) -> bool:
        return any(key.name == "dry" for key in self.keys)


@dataclass(frozen=True)
class Shape:
    name: str
    keys: list[Key]
    alias: str = ""
    concave: bool = False
    doc: str = ""


def unique(items: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(items))


def agreed(pairs: Iterable[tuple[str, str]], what: str) -> dict[str, str]:
    """A table in which a name that comes twice must have the same value."""
    table: dict[str, str] = {}
    for name, value in pairs:
        if table.setdefault(name, value) != value:
            raise SystemExit(f"schema.yaml: {name} has two {what}s: {table[name]} and {value}")
    return table


@dataclass(frozen=True)
class Schema:
    choices: dict[str, Choice]
    fields: dict[str, str]
    shapes: list[Shape]
    part: list[Key]
    ops: list[Op]
    methods: dict[str, list[Key]]
    missing: list[str]

    def type(self, name: str) -> Type:
        if name not in self.choices:
            return TYPES[name]
        words = [f'"{value}"' for value in self.choices[name].values]
        literal = f"Literal[{', '.join(words)}]"
        return Type(self.choices[name].enum, f"collided_{name}", " | ".join(words), literal, "|".join(words), name)

    @property
    def op_keys(self) -> list[Key]:
        return [key for op in self.ops for key in op.keys]

    @property
    def shape_keys(self) -> list[Key]:
        return [key for shape in self.shapes for key in shape.keys]

    @property
    def all_keys(self) -> list[Key]:
        return self.op_keys + self.shape_keys + self.part + [key for keys in self.methods.values() for key in keys]

    def column_kinds(self, keys: list[Key]) -> dict[str, str]:
        return agreed(((key.name, self.type(key.type).kind) for key in keys if key.column), "column kind")

    @property
    def hit_fields(self) -> list[str]:
        """In the order of `fields`, but with those that only hits have first."""
        used = [name for name in self.fields if any(name in op.hits.fields for op in self.ops)]
        return sorted(used, key=lambda name: name in self.row_fields)

    @property
    def row_fields(self) -> list[str]:
        return [name for name in self.fields if any(name in op.row.fields for op in self.ops)]


def read_keys(lines: dict[str, Any]) -> list[Key]:
    return [Key(name, **line) for name, line in lines.items()]


def read_op(name: str, keys: dict[str, Any], group: str = "", hits: Any = None, row: Any = None, **rest: Any) -> Op:
    return Op(name, read_keys(keys), group or name, Layout(**hits or {}), Layout(**row or {}), **rest)


def load(path: Path) -> Schema:
    raw = yaml.safe_load(path.read_bytes())
    schema = Schema(
        {name: Choice(**choice) for name, choice in raw["choices"].items()},
        raw["fields"],
        [Shape(name, read_keys(shape.pop("keys")), **shape) for name, shape in raw["shapes"].items()],
        read_keys(raw["part"]),
        [read_op(name, **op) for name, op in raw["ops"].items()],
        {name: read_keys(keys) for name, keys in raw["methods"].items()},
        raw["missing"],
    )
    for key in schema.all_keys:
        if key.type not in {*TYPES, *schema.choices} or (key.column and not schema.type(key.type).holds):
            raise SystemExit(f"schema.yaml: {key.name} cannot have the type {key.type}")
    for op in schema.ops:
        for name in {*op.hits.fields, *op.row.fields} - set(schema.fields):
            raise SystemExit(f"schema.yaml: the field {name} of {op.name} is not under `fields`")
    return schema
