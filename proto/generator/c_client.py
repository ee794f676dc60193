"""The C client's op structs and results, the functions that add those ops to a batch, and its column tables."""

from .model import NOTICE, Content, Key, Op, Schema

FOLDER = "src/clients/c"
HEAD = f"// {NOTICE}\n"
FILTER = ("mask", "ignore", "ignore_owner")  # Together they are a collided_filter.
# By a column's kind: its form, and its type in a row.
COLUMNS = {
    "id": ("FORM_ID", "uint64_t {}"),
    "bits": ("FORM_UINT32", "uint32_t {}"),
    "index": ("FORM_UINT32", "uint32_t {}"),
    "uint16": ("FORM_UINT16", "uint16_t {}"),
    "flag": ("FORM_FLAG", "uint8_t {}"),
    "response": ("FORM_RESPONSE", ""),
    "time": ("FORM_NUMBER", "double {}"),
    "number": ("FORM_NUMBER", "double {}"),
    "vector": ("FORM_VECTOR", "collided_vec {}"),
    "rotation": ("FORM_ROTATION", "double {}[4]"),
}


def struct_ops(schema: Schema) -> list[Op]:
    """Those that take a struct. The adders of the others take one or two arguments, and are written by hand."""
    return [op for op in schema.ops if len(op.keys) > 2 and (op.writes or op.hits.fields)]


def is_pointer(key: Key) -> bool:
    """Where zero is a value like any other, only NULL can say that the key is absent."""
    return key.may_be_absent and not key.unless and key.type in ("id", "uint16", "number", "vector", "rotation")


def declaration(schema: Schema, key: Key) -> str:
    if key.name in FILTER:
        return "collided_filter filter;\n" if key.name == "mask" else ""
    if key.default is True:
        return f"bool skip_{key.name}; // The protocol's `{key.name}: false`.\n"
    c_type = "uint64_t" if key.type == "bits" and key.column else schema.type(key.type).c
    doc = f"Used if `{key.unless}` is NULL." if key.unless else key.doc
    return (f"const {c_type} *" if is_pointer(key) else f"{c_type} ") + f"{key.name};" + (doc and f" // {doc}") + "\n"


def field_members(schema: Schema, names: list[str]) -> str:
    types = {name: schema.type(schema.fields[name]).c for name in names}
    by_size = sorted(names, key=lambda name: {"bool": 2, "uint16_t": 1}.get(types[name], 0))
    return "".join(f"{types[name]} {name};\n" for name in by_size)


def public_regions(schema: Schema) -> dict[str, str]:
    ops = struct_ops(schema)
    structs = "\n".join(
        f"typedef struct {{\n{''.join(declaration(schema, key) for key in op.keys)}}} collided_{op.name};\n"
        for op in ops
    )
    bits = ",\n".join(f"COLLIDED_FIELD_{name.upper()} = 1 << {i}" for i, name in enumerate(schema.hit_fields))
    return {
        "field bits": bits + "\n",
        "op structs": structs,
        "hit": field_members(schema, schema.hit_fields),
        "row": field_members(schema, schema.row_fields),
        "adders": "".join(f"{signature(op)};\n" for op in ops),
    }


def signature(op: Op) -> str:
    return f"size_t collided_batch_{op.name}(collided_batch *batch, const collided_{op.name} *{op.name})"


def add_column(op: Op, key: Key, value: str) -> str:
    constant, cell = f"KEY_{key.name.upper()}", f"op.row.{key.name}"
    cast = "(uint32_t)" if key.type == "bits" else ""
    need = f"need(&op, {constant});\n"
    if key.type == "time":
        return f"{cell} = {value}.tick;\nif ({value}.rewind || {value}.tick != 0)\n{need}"
    if key.type == "rotation":
        return (
            f"if ({value}) {{\nadd_rotation(&op, {value});\n{need}}}\n"
            if is_pointer(key)
            else (f"add_rotation(&op, &{value});\n")
        )
    if key.may_be_absent:
        condition = f"!{op.name}->{key.unless}" if key.unless else value
        return f"if ({condition}) {{\n{cell} = {'*' if is_pointer(key) else cast}{value};\n{need}}}\n"
    if key.required or key.type == "vector":
        return f"{cell} = {cast}{value};\n{need}"
    default = "UINT32_MAX" if key.default == "all" else key.default
    filled = f"{value} != 0 ? {cast}{value} : {default}" if default else f"{cast}{value}"
    return f"{cell} = {filled};\nuse_if(&op, {constant}, {value} != 0);\n"


def add_shared(key: Key, value: str) -> str:
    """A key that is no column holds for all of a group's rows."""
    if key.type == "mode":
        return f"share_mode(&op, {value});\n"
    out, given = f'pack_key(&op.shared, "{key.name}")', "*" * is_pointer(key) + value
    if key.default is True:
        return f"if ({value.replace('->', '->skip_')})\npack_bool({out}, false);\n"
    if key.type in ("vector", "direction"):
        condition = value if is_pointer(key) else f"!is_zero({value})"
        return f"if ({condition})\ncollided_pack_vector({out}, {given}, batch->world->dim);\n"
    packer = {"flag": "bool", "number": "number", "slope": "number", "text": "text", "name": "text"}
    is_number = packer.get(key.type) == "number" and not is_pointer(key)
    return f"if ({value}{' != 0' * is_number})\npack_{packer.get(key.type, 'uint')}({out}, {given});\n"


def add_key(op: Op, key: Key) -> str:
    value = f"{op.name}->{key.name}"
    if key.name in FILTER:
        return f"add_filter(&op, &{op.name}->filter);\n" if key.name == "mask" else ""
    if key.type in ("shape", "convex", "fields"):
        return f"add_{key.name}(&op, {value});\n"
    return add_column(op, key, value) if key.column else add_shared(key, value)


def adders(schema: Schema) -> str:
    text = f'{HEAD}//\n// Turns the public op structs into rows and groups.\n#include "draft.h"\n'
    for op in struct_ops(schema):
        dry = f"{op.name}->dry" if op.takes_dry else "false"
        text += f"\n{signature(op)} {{\ndraft op;\nbegin(&op, batch, OP_{op.name.upper()}, {dry});\n"
        text += "".join(add_key(op, key) for key in op.keys) + "return finish(&op);\n}\n"
    return text


def private_header(schema: Schema) -> str:
    of_ops, of_shapes = schema.column_kinds(schema.op_keys), schema.column_kinds(schema.shape_keys)
    kinds = {**of_ops, **of_shapes}
    return f"""{HEAD}#pragma once

#include "collided.h"

typedef enum {{ {"".join(f"OP_{op.name.upper()}, " for op in schema.ops)}OP_RAW }} op_kind;

// The keys that can be columns, as bit numbers. Those from FIRST_SHAPE_KEY on belong to the op's shape.
typedef enum {{ {"".join(f"KEY_{name.upper()}, " for name in kinds)}KEY_COUNT }} row_key;

enum {{ FIRST_SHAPE_KEY = {len(of_ops)}, HIT_FIELD_COUNT = {len(schema.hit_fields)},
ROW_FIELD_COUNT = {len(schema.row_fields)}, MISSING_KEY_COUNT = {len(schema.missing)},
RESPONSE_COUNT = {len(schema.choices["response"].values)} }};
_Static_assert(KEY_COUNT <= 32 && HIT_FIELD_COUNT < 32, "each has a bit in a uint32_t");

typedef struct {{
{"".join(COLUMNS[kind][1].format(name) + ";" for name, kind in sorted(kinds.items(), key=lambda item: item[1]))}
}} row;

typedef enum {{ {", ".join(dict.fromkeys(form for form, _ in COLUMNS.values()))} }} value_form;

// A key and where its value lies in a struct.
typedef struct {{
const char *name;
value_form form;
size_t offset;
}} member;

typedef struct {{
const char *name;
bool writes;
bool takes_count;
uint32_t hit_fields, row_fields; // Those that its result has, as bits.
}} op_form;

extern const op_form collided_op_forms[OP_RAW + 1]; // OP_RAW's is all zero.
// Of a row, a collided_hit and a collided_result. The second is in the order of the COLLIDED_FIELD_* bits.
extern const member collided_row_keys[KEY_COUNT], collided_hit_fields[HIT_FIELD_COUNT],
collided_row_fields[ROW_FIELD_COUNT];
// The keys whose unknown bodies a result lists in `missing`, in the order in which it lists a row's.
extern const row_key collided_missing_keys[MISSING_KEY_COUNT];
extern const char *const collided_response_names[RESPONSE_COUNT];
"""


def member_table(declared: str, struct: str, kinds: dict[str, str]) -> str:
    rows = "".join(f'{{"{name}", {COLUMNS[kind][0]}, offsetof({struct}, {name})}},\n' for name, kind in kinds.items())
    return f"const member {declared} = {{\n{rows}}};\n\n"


def tables(schema: Schema) -> str:
    def kinds(names: list[str]) -> dict[str, str]:
        return {name: schema.type(schema.fields[name]).kind for name in names}

    def bits(names: list[str], among: list[str]) -> str:
        return hex(sum(1 << among.index(name) for name in names))

    forms = "".join(
        f'[OP_{op.name.upper()}] = {{"{op.name}", {str(op.writes).lower()}, {str(op.takes_count).lower()}, '
        f"{bits(op.hits.fields, schema.hit_fields)}, {bits(op.row.fields, schema.row_fields)}}},\n"
        for op in schema.ops
    )
    missing = ", ".join(f"KEY_{name.upper()}" for name in schema.missing)
    responses = ", ".join(f'"{name}"' for name in schema.choices["response"].values)
    return f"""{HEAD}#include "schema.h"

const row_key collided_missing_keys[MISSING_KEY_COUNT] = {{{missing}}};
const char *const collided_response_names[RESPONSE_COUNT] = {{{responses}}};

const op_form collided_op_forms[OP_RAW + 1] = {{\n{forms}}};

{member_table("collided_row_keys[KEY_COUNT]", "row", schema.column_kinds(schema.op_keys + schema.shape_keys))}\
{member_table("collided_hit_fields[HIT_FIELD_COUNT]", "collided_hit", kinds(schema.hit_fields))}\
{member_table("collided_row_fields[ROW_FIELD_COUNT]", "collided_result", kinds(schema.row_fields))}"""


def generate(schema: Schema) -> dict[str, Content]:
    return {
        f"{FOLDER}/collided.h": public_regions(schema),
        f"{FOLDER}/schema.h": private_header(schema),
        f"{FOLDER}/schema.c": tables(schema),
        f"{FOLDER}/adders.c": adders(schema),
    }
