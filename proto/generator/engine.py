"""The engine's enums and tables, a struct of checked keys for each op, and the functions that read them."""

from .model import NOTICE, Content, Key, Layout, Op, Schema, agreed, unique

WIRE = "src/engine/wire"
HEAD = f"// {NOTICE}\n"
SHAPES = ("shape", "convex")


def enum(name: str, prefix: str, values: list[str], last: str) -> str:
    return f"typedef enum {{\n{''.join(f'{prefix}_{value.upper()}, ' for value in values)}{last}\n}} {name};\n\n"


def names(declaration: str, prefix: str, values: list[str]) -> str:
    rows = "".join(f'[{prefix}_{value.upper()}] = TEXT("{value}"),\n' for value in values)
    return f"{declaration} = {{\n{rows}}};\n\n"


def key_list(keys: list[Key], variant: str = "", count: bool = False) -> str:
    """The initialiser of a `key_list`. `variant` is the key that tells which kind of map it is."""
    required = [variant] * bool(variant) + [key.name for key in keys if key.required]
    order = [*required, *(key.name for key in keys if not key.required), *["count"] * count]
    if not order:
        return "{0}"
    constants, texts = (
        ", ".join(f"KEY_{name.upper()}" for name in order),
        ", ".join(f'TEXT("{name}")' for name in order),
    )
    return f"{{{len(order)}, {len(required)}, (const wire_key[]){{{constants}}}, (const text[]){{{texts}}}}}"


def key_names(schema: Schema) -> list[str]:
    return unique(["op", "count", "type", *(key.name for key in schema.all_keys)])


def schema_header(schema: Schema) -> str:
    kinds = unique(["none", *schema.column_kinds(schema.op_keys).values()])
    return f"""{HEAD}#pragma once

#include "engine/base/text.h"

// Every key that a request may hold.
{enum("wire_key", "KEY", key_names(schema), "KEY_NONE")}\
{enum("op_kind", "OP", [op.name for op in schema.ops], "OP_KINDS")}\
// METHOD_OTHER is one that is unknown or not readable.
{enum("method", "METHOD", [*schema.methods, "other"], "METHODS")}\
// What a column holds. COLUMN_NONE is for a key that no op takes as a column.
{enum("column_kind", "COLUMN", kinds, "COLUMN_KINDS")}\
// The keys that a map may have. The first `required` of them are required.
typedef struct {{
int count, required;
const wire_key *keys;
const text *names;
}} key_list;

typedef struct {{
key_list keys;
bool writes; // It may change the world.
bool grows; // It adds bodies or shapes.
}} op_form;

// The names of shape types: by shape_type, and then the second names that some have.
enum {{ SHAPE_NAMES = {len(schema.shapes) + sum(bool(shape.alias) for shape in schema.shapes)} }};

typedef struct {{
int type; // A shape_type.
key_list keys;
}} shape_form;

extern const text key_names[KEY_NONE], op_names[OP_KINDS], method_names[METHODS], shape_names[SHAPE_NAMES];
extern const column_kind column_kinds[KEY_NONE];
extern const op_form op_forms[OP_KINDS];
extern const shape_form shape_forms[SHAPE_NAMES];
extern const key_list method_keys[METHOD_OTHER], part_keys;
"""


def schema_source(schema: Schema) -> str:
    ops = "".join(
        f"[OP_{op.name.upper()}] = {{{key_list(op.keys, 'op', op.takes_count)}, "
        f"{str(op.writes).lower()}, {str(op.grows).lower()}}},\n"
        for op in schema.ops
    )
    places = [(f"SHAPE_{shape.name.upper()}", shape.name, shape) for shape in schema.shapes]
    aliases = [shape for shape in schema.shapes if shape.alias]
    places += [(str(len(places) + i), shape.alias, shape) for i, shape in enumerate(aliases)]
    shape_names = "".join(f'[{place}] = TEXT("{name}"),\n' for place, name, _ in places)
    shapes = "".join(f"[{at}] = {{SHAPE_{s.name.upper()}, {key_list(s.keys, 'type')}}},\n" for at, _, s in places)
    methods = "".join(f"[METHOD_{name.upper()}] = {key_list(keys)},\n" for name, keys in schema.methods.items())
    columns = schema.column_kinds(schema.op_keys).items()
    kinds = "".join(f"[KEY_{name.upper()}] = COLUMN_{kind.upper()},\n" for name, kind in columns)
    return f"""{HEAD}#include "engine/wire/schema.h"

#include "engine/world/shape.h"

{names("const text key_names[KEY_NONE]", "KEY", key_names(schema))}\
{names("const text op_names[OP_KINDS]", "OP", [op.name for op in schema.ops])}\
{names("const text method_names[METHODS]", "METHOD", [*schema.methods, "other"])}\
const text shape_names[SHAPE_NAMES] = {{\n{shape_names}}};

const column_kind column_kinds[KEY_NONE] = {{\n{kinds}}};

const op_form op_forms[OP_KINDS] = {{\n{ops}}};

const shape_form shape_forms[SHAPE_NAMES] = {{\n{shapes}}};

const key_list method_keys[METHOD_OTHER] = {{\n{methods}}};

const key_list part_keys = {key_list(schema.part)};
"""


def has_flag(key: Key) -> bool:
    """A column, a shape and a text show by themselves that they are absent."""
    return key.may_be_absent and not key.column and key.type not in (*SHAPES, "text", "name")


def members(schema: Schema, key: Key) -> list[tuple[str, str]]:
    if key.type in SHAPES:
        return []
    name = key.member or key.name
    engine_type = "column" if key.column and key.type != "ignored" else schema.type(key.type).engine
    return [(name, engine_type), *[(f"has_{name}", "bool")] * has_flag(key)]


def keys_header(schema: Schema) -> str:
    groups, structs = unique(op.group for op in schema.ops), ""
    for group in groups:
        ops = [op for op in schema.ops if op.group == group]
        table = agreed((member for op in ops for key in op.keys for member in members(schema, key)), "type")
        small_last = sorted(table.items(), key=lambda member: member[1] == "bool")
        lines = "".join(f"{engine_type} {name};\n" for name, engine_type in small_last)
        structs += f"// {', '.join(op.name for op in ops)}\ntypedef struct {{\n{lines}}} {group}_keys;\n\n"
    return f"""{HEAD}//
// The checked keys of each op, with their defaults filled in. A key that the op does not have is zero.
#pragma once

#include "engine/wire/hits.h"
#include "engine/wire/shapes.h"

{structs}typedef union {{
{"".join(f"{group}_keys {group};" for group in groups)}
}} op_keys;

// Each reads the keys of one kind of op into zeroed memory, and returns its `shape`, if it has one.
typedef shape_source *op_reader(const record *r, long rows, op_keys *out);
extern op_reader *const op_readers[OP_KINDS];
"""


def default_of(key: Key) -> str:
    if key.default == "all":
        return "UINT32_MAX" if key.type == "bits" else "MOST_WHOLE"
    if key.type == "flag":
        return "true" if key.default else "false"
    return "M_PI / 4" if key.default == "π/4" else str(key.default or 0)


def column_reading(key: Key, where: str) -> str:
    limits = f"RANGE_{key.range.upper()}"
    extra = {"id": f", {1 if key.least is None else key.least}", "number": f", {limits}", "vector": f", {limits}"}
    return f"read_{key.type}_column({where}, rows{extra.get(key.type, '')})"


def value_reading(schema: Schema, op: Op, key: Key, where: str) -> str:
    limits, default = f"RANGE_{key.range.upper()}", default_of(key)
    if key.type in schema.choices:
        count, fallback = len(schema.choices[key.type].values), f"{key.type}_{key.default}".upper()
        return f"({schema.type(key.type).engine})read_choice_key({where}, {key.type}_names, {count}, {fallback})"
    return {
        "id": f"(uint64_t)read_whole({where}, {1 if key.least is None else key.least}, MOST_WHOLE, 0)",
        "ids": f"read_id_list({where}, 1)",
        "bits": f"read_bits({where}, {default})",
        "uint16": f"(uint16_t)read_whole({where}, 0, UINT16_MAX, {default})",
        "whole": f"read_whole({where}, {key.least or 0}, {key.most or 'MOST_WHOLE'}, {default})",
        "flag": f"read_flag({where}, {default})",
        "time": f"read_number({where}, RANGE_ANY, 0)",
        "number": f"read_number({where}, {limits}, {default})",
        "slope": f"read_slope({where}, {default})",
        "vector": f"read_vector({where}, {limits})",
        "direction": f"read_direction({where})",
        "rotation": f"read_rotation({where})",
        "name": f"read_name({where})",
        "text": f"read_utf8({where}, 0, {key.most})" if key.most else f"read_text({where})",
        "fields": f"read_fields({where}, &hit_layouts[OP_{op.name.upper()}])",
    }[key.type]


def key_reading(schema: Schema, op: Op, key: Key) -> str:
    """The statements that read one key. Most keys of most ops are absent, so that case costs no call."""
    name, constant = key.member or key.name, f"KEY_{key.name.upper()}"
    where, present = f"r, {constant}", f"r->present[{constant}]"
    if key.type in SHAPES:
        return f"shape_source *source = read_shape({where}, rows, {str(key.type == 'convex').lower()});\n"
    reading = column_reading(key, where) if key.column else value_reading(schema, op, key, where)
    statement = f"keys->{name} = {reading};\n"
    if has_flag(key):
        return f"keys->has_{name} = {present};\nif (keys->has_{name})\n{statement}"
    if key.required or key.type in (*schema.choices, "fields") or (key.type == "rotation" and not key.column):
        return statement
    if not key.default:
        return f"if ({present})\n{statement}"
    if not key.column:
        return f"keys->{name} = {present} ? {reading} : {default_of(key)};\n"
    constant_line = f"static const {schema.type(key.type).engine} default_{name} = {default_of(key)};\n"
    return f"{constant_line}keys->{name} = {present} ? {reading} : SAME_FOR_ALL(default_{name});\n"


def choice_names(schema: Schema, name: str, storage: str) -> str:
    return names(f"{storage} text {name}_names[]", name.upper(), schema.choices[name].values)


def keys_source(schema: Schema) -> str:
    chosen = unique(key.type for key in schema.op_keys if key.type in schema.choices)
    text = f'{HEAD}#include "engine/wire/op_keys.h"\n\n'
    text += "".join(choice_names(schema, name, "static const") for name in chosen)
    for op in schema.ops:
        has_shape = any(key.type in SHAPES for key in op.keys)
        text += f"static shape_source *read_{op.name}_op(const record *r, long rows, op_keys *out) {{\n"
        text += "" if has_shape or op.takes_count else "(void)rows;\n"
        text += f"{op.group}_keys *keys = &out->{op.group};\n"
        text += "".join(key_reading(schema, op, key) for key in op.keys)
        text += f"return {'source' if has_shape else 'NULL'};\n}}\n\n"
    rows = "".join(f"[OP_{op.name.upper()}] = read_{op.name}_op,\n" for op in schema.ops)
    return f"{text}op_reader *const op_readers[OP_KINDS] = {{\n{rows}}};\n"


def layout_table(schema: Schema, name: str, layouts: dict[str, Layout]) -> str:
    rows = ""
    for op, layout in layouts.items():
        if layout.struct:
            texts = ", ".join(f'TEXT("{field}")' for field in layout.fields)
            places = "".join(
                f"{{FIELD_{schema.fields[field].upper()}, offsetof({layout.struct}, {field})}},\n"
                for field in layout.fields
            )
            rows += f"[OP_{op.upper()}] = {{{len(layout.fields)}, sizeof({layout.struct}), {{{texts}}},\n"
            rows += f"{{\n{places}}}}},\n"
    return f"const hit_layout {name}[OP_KINDS] = {{\n{rows}}};\n\n"


def layouts_source(schema: Schema) -> str:
    headers = unique(layout.header for op in schema.ops for layout in (op.hits, op.row) if layout.header)
    includes = "".join(f'#include "{header}"\n' for header in [*headers, "engine/wire/hits.h"])
    values = " && ".join(f"RESPONSE_{name.upper()} == {i}" for i, name in enumerate(schema.choices["response"].values))
    return f"""{HEAD}{includes}
_Static_assert({values}, "a column holds these numbers");
_Static_assert(MOST_FIELDS >= {max(len(op.hits.fields) for op in schema.ops)}, "a layout has room for every field");

{choice_names(schema, "response", "const")}\
{layout_table(schema, "hit_layouts", {op.name: op.hits for op in schema.ops})}\
{layout_table(schema, "row_layouts", {op.name: op.row for op in schema.ops})}"""


def generate(schema: Schema) -> dict[str, Content]:
    return {
        f"{WIRE}/schema.h": schema_header(schema),
        f"{WIRE}/schema.c": schema_source(schema),
        f"{WIRE}/op_keys.h": keys_header(schema),
        f"{WIRE}/op_keys.c": keys_source(schema),
        f"{WIRE}/layouts.c": layouts_source(schema),
    }
