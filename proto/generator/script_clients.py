"""The tables and types of the Node, Python and Lua clients, laid out as their formatters would have them."""

import json
from keyword import iskeyword
from typing import Any, Callable

from .model import NOTICE, Content, Key, Op, Schema

# Each table's name and comment.
TABLES = {
    "COLUMNS": "The keys of an op, and of its shape, that can be columns.",
    "BULK": "The arrays of a shape that are sent as bins.",
    "RESULTS": "The keys of a result that can be bins.",
}
LUA_KEYWORDS = (
    "and break do else elseif end false for function goto if in local nil not or repeat return then true until while"
).split()
MISSING_COMMENT = "The keys whose unknown bodies a result lists in `missing`."
OPS_COMMENT = "For each op: whether it writes (unless it is `dry`), takes `count`, and which fields are one for a row."


def tables(schema: Schema) -> dict[str, dict[str, str]]:
    bulk = {key.name: schema.type(key.type).kind for key in schema.shape_keys if schema.type(key.type).bulk}
    results = {name: schema.type(type_name).kind for name, type_name in schema.fields.items()}
    return {
        "COLUMNS": schema.column_kinds(schema.op_keys + schema.shape_keys),
        "BULK": bulk,
        "RESULTS": {**results, "offsets": "index", **bulk},
    }


def op_form(op: Op) -> dict[str, Any]:
    return {"writes": op.writes, "dry": op.takes_dry, "count": op.takes_count, "row": op.row.fields}


def lines(items: Any, line: Callable[..., str]) -> str:
    return "".join(line(*item) if isinstance(item, tuple) else line(item) for item in items)


def typescript_keys(schema: Schema, keys: list[Key], hit: str = "", indent: str = "  ") -> str:
    def line(key: Key) -> str:
        type_name = f"readonly (keyof {hit})[]" if key.type == "fields" else schema.type(key.type).typescript
        doc = key.doc and f"{indent}/** {key.doc} */\n"
        return f"{doc}{indent}{key.name}{'' if key.required else '?'}: {type_name};\n"

    return lines(keys, line)


def typescript_fields(schema: Schema, name: str, fields: list[str]) -> str:
    def line(field: str) -> str:
        return f"  {field}: {schema.type(schema.fields[field]).typescript.replace('Vector', 'number[]')};\n"

    return f"export interface {name} {{\n{lines(fields, line)}}}\n\n"


def typescript_types(schema: Schema) -> str:
    text = f'// {NOTICE}\nimport type {{ Numbers, Rotation, Table, Vector }} from "./values";\n\n'
    for shape in schema.shapes:
        names = " | ".join(f'"{name}"' for name in (shape.name, shape.alias) if name)
        keys = typescript_keys(schema, shape.keys).replace("radius: number;", "radius: number | Numbers;")
        text += f"interface {shape.name.title()} {{\n  type: {names};\n{keys}}}\n\n"
    text += f"interface Part {{\n{typescript_keys(schema, schema.part)}}}\n\n"
    convex, concave = (" | ".join(s.name.title() for s in schema.shapes if s.concave == c) for c in (False, True))
    text += f"export type Convex = {convex};\n/** A string is a name given to `define`. */\n"
    text += f"export type Shape = string | Convex | {concave};\n\n"
    for op in schema.ops:
        name = op.name.title()
        text += f"export interface {name}Op {{\n{typescript_keys(schema, op.keys, f'{name}Hit')}}}\n\n"
        text += typescript_fields(schema, f"{name}Hit", op.hits.fields) if op.hits.fields else ""
        text += typescript_fields(schema, f"{name}Row", op.row.fields) if op.row.struct else ""
    columns = lines(schema.column_kinds(schema.op_keys), lambda name: f'\n  | "{name}"')
    text += f"export type ColumnKey ={columns};\n\n/** The typed array of each field's column. */\n"
    arrays = {"index": "Uint32", "uint16": "Uint16", "flag": "Uint8", "response": "Uint8"}
    members = lines(schema.fields.items(), lambda name, kind: f"  {name}: {arrays.get(kind, 'Float64')}Array;\n")
    return f"{text}export interface FieldColumns {{\n{members}}}\n"


def typescript_tables(schema: Schema) -> str:
    text = f'// {NOTICE}\nimport type {{ Kind }} from "./columns";\n\n'
    for name, table in tables(schema).items():
        rows = lines(table.items(), lambda key, kind: f'  ["{key}", "{kind}"],\n')
        text += f"/** {TABLES[name]} */\nexport const {name} = new Map<string, Kind>([\n{rows}]);\n\n"
    text += f"/** {OPS_COMMENT} */\n"
    text += "export const OPS = new Map<unknown, { writes: boolean; dry: boolean; count: boolean; row: string[] }>();\n"
    for op in schema.ops:
        members = lines(op_form(op).items(), lambda key, value: f"  {key}: {json.dumps(value)},\n")
        text += f'OPS.set("{op.name}", {{\n{members}}});\n'
    text += f"\n/** {MISSING_COMMENT} */\nexport const MISSING_KEYS = {json.dumps(schema.missing)};\n"
    return f"{text}\nexport const RESPONSES = {json.dumps(schema.choices['response'].values)};\n"


def typescript_method(op: Op) -> str:
    name = op.name.title()
    own = [f'T.Returned<{" | ".join(map(json.dumps, op.returns))}>'] * bool(op.returns)
    body = f'{{\n    return this.append("{op.name}", op);\n  }}\n'
    if not op.hits.fields:
        argument = f"T.{name}Op" + f" | T.Rows<T.{name}Op>" * op.takes_count
        argument += " = {}" * (not any(key.required for key in op.keys))
        return f"\n  {op.name}(op: {argument}): Handle<{own[0] if own else 'T.Empty'}> {body}"
    row = [f"T.{name}Row"] * bool(op.row.struct)
    columns = " & ".join([f"T.Columns<{' & '.join([f'T.{name}Hit', *row])}>", *own])
    return (
        f"\n  {op.name}(op: T.Rows<T.{name}Op>): Handle<{columns}>;\n"
        f"  {op.name}(op: T.{name}Op): Handle<{' & '.join([f'T.Hits<T.{name}Hit>', *row, *own])}>;\n"
        f"  {op.name}(op: object): Handle<unknown> {body}"
    )


def typescript_methods(schema: Schema) -> str:
    return f"""// {NOTICE}
import type {{ Handle }} from "./batch";
import type * as T from "./types";

/** A batch's method for each op. */
export abstract class OpMethods {{
  protected abstract append<Result>(name: string, op: object): Handle<Result>;
{lines(schema.ops, typescript_method)}}}
"""


def python_type(schema: Schema, key: Key) -> str:
    plain = schema.type(key.type).python
    return {"int": "Ints", "float": "Floats", "bool": "Union[bool, Numbers]"}.get(plain, plain) if key.column else plain


def python_method(schema: Schema, op: Op) -> str:
    """The op's required keys are its positional arguments."""
    names = {key: key.name + "_" * iskeyword(key.name) for key in op.keys if key.required}
    arguments = ["self", *(f"{name}: {python_type(schema, key)}" for key, name in names.items())]
    items = [f'"op": "{op.name}"', *(f'"{key.name}": {name}' for key, name in names.items())]
    if op.takes_count or len(names) < len(op.keys):
        arguments.append(f"**options: Unpack[schema.{op.name.title()}Options]")
        items.append("**options")
    return f"\n    def {op.name}({', '.join(arguments)}) -> Handle:\n        return self.add({{{', '.join(items)}}})\n"


def python_methods(schema: Schema) -> str:
    return f'''"""{NOTICE}"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Mapping

from . import _schema as schema
from ._types import Floats, Ints, Numbers, Shape

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._batch import Handle


class OpMethods(ABC):
    """A batch's method for each op."""

    @abstractmethod
    def add(self, op: Mapping[str, Any]) -> Handle:
        """Adds any op of the protocol."""
{lines(schema.ops, lambda op: python_method(schema, op))}'''


def python(schema: Schema) -> str:
    def key_line(key: Key) -> str:
        return f"    {key.name}: {python_type(schema, key)}\n"

    def field_line(field: str) -> str:
        return f"    {field}: {schema.type(schema.fields[field]).python.replace('Numbers', 'list[float]')}\n"

    text = f'"""{NOTICE}"""\n\nfrom typing import Any, Literal, NamedTuple, Sequence, TypedDict, Union\n\n'
    text += "from ._types import Fields, Floats, Ints, Numbers, Shape\n\n"
    for name, table in tables(schema).items():
        rows = lines(table.items(), lambda key, kind: f'    "{key}": "{kind}",\n')
        text += f"# {TABLES[name]}\n{name} = {{\n{rows}}}\n"
    text += f"# {MISSING_COMMENT}\nMISSING_KEYS = {json.dumps(schema.missing)}\n"
    text += f"RESPONSES = {json.dumps(schema.choices['response'].values)}\n\n\n"
    text += f'class OpForm(NamedTuple):\n    """{OPS_COMMENT}"""\n\n'
    text += "    writes: bool\n    dry: bool\n    takes_count: bool\n    row: list[str]\n\n\nOPS = {\n"
    for op in schema.ops:
        text += (
            f'    "{op.name}": OpForm({op.writes}, {op.takes_dry}, {op.takes_count}, {json.dumps(op.row.fields)}),\n'
        )
    text += "}\n"
    for op in schema.ops:
        options = "    count: int\n" * op.takes_count + lines((k for k in op.keys if not k.required), key_line)
        text += options and f"\n\nclass {op.name.title()}Options(TypedDict, total=False):\n{options}"
    columns = lines(["offsets", *schema.fields], lambda field: f"    {field}: Any\n")
    return f'''{text}

class Hit(TypedDict):
    """Holds those of these keys that the op gives and its `fields` ask for."""

{lines(schema.hit_fields, field_line)}

class Result(TypedDict):
    """Holds those of these keys that the op gives. With `count`, the ones typed Any are columns."""

    hits: list[Hit]
    missing: list[int]
    bodies: list[Fields]
    shapes: list[Fields]
    more: bool
    data: bytes
    cursor: str
{columns}'''


def lua_key(name: str) -> str:
    return f'["{name}"]' if name in LUA_KEYWORDS else name


def lua(schema: Schema) -> str:
    def key_line(key: Key) -> str:
        type_name = schema.type(key.type).lua + "|table" * (key.column and "[]" not in schema.type(key.type).lua)
        return f"---@field {lua_key(key.name)}{'' if key.required else '?'} {type_name}{key.doc and ' ' + key.doc}\n"

    text = f"-- {NOTICE}\nlocal schema = {{}}\n\n"
    for name, table in tables(schema).items():
        rows = lines(table.items(), lambda key, kind: f'  ["{key}"] = "{kind}",\n')
        text += f"--- {TABLES[name]}\nschema.{name} = {{\n{rows}}}\n\n"
    text += f"--- {MISSING_COMMENT}\nschema.MISSING_KEYS = {{ {json.dumps(schema.missing)[1:-1]} }}\n\n"
    text += f"schema.RESPONSES = {{ [0] = {json.dumps(schema.choices['response'].values)[1:-1]} }}\n\n"
    text += f"--- {OPS_COMMENT}\nschema.OPS = {{\n"
    for op in schema.ops:
        row = ", ".join(f"{lua_key(field)} = true" for field in op.row.fields)
        form = {key: json.dumps(value) for key, value in op_form(op).items()} | {"row": f"{{ {row} }}" if row else "{}"}
        text += f"  {op.name} = {{\n" + lines(form.items(), lambda key, value: f"    {key} = {value},\n") + "  },\n"
    text += "}\n\n"
    for op in schema.ops:
        count = "---@field count? integer\n" * op.takes_count
        text += f"---@class collided.{op.name.title()}Op\n{lines(op.keys, key_line)}{count}\n"
    text += "---@class collided.BatchOps\n"
    for op in schema.ops:
        argument = f"collided.{op.name.title()}Op" + "?" * (not any(key.required for key in op.keys))
        text += f"---@field {op.name} fun(self: collided.Batch, op: {argument}): collided.Handle\n"
    return f"{text}\nreturn schema\n"


def generate(schema: Schema) -> dict[str, Content]:
    return {
        "src/clients/node/src/ops.ts": typescript_types(schema),
        "src/clients/node/src/schema.ts": typescript_tables(schema),
        "src/clients/node/src/methods.ts": typescript_methods(schema),
        "src/clients/python/collided/_methods.py": python_methods(schema),
        "src/clients/python/collided/_schema.py": python(schema),
        "src/clients/lua/collided/schema.lua": lua(schema),
    }
