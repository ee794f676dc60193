"""The tables of the protocol's reference."""

from typing import Iterable

from .model import Content, Key, Op, Schema, unique


def table(heads: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n".replace("|  |", "| |") for row in [heads, *rows]]
    return "\n" + lines[0] + "|---" * len(heads) + "|\n" + "".join(lines[1:]) + "\n"


def key_words(key: Key) -> str:
    """A default of zero, false or none goes without saying."""
    notes = ["convex"] * (key.type == "convex") + [str(key.default).lower()] * bool(key.default)
    return f"`{key.name}{'' if key.required else '?'}`" + "".join(f" ({note})" for note in notes)


def keys_cell(keys: Iterable[Key]) -> str:
    return ", ".join(map(key_words, sorted(keys, key=lambda key: not key.required)))


def code(names: Iterable[str]) -> str:
    return f"`{' '.join(names)}`"


def op_table(head: str, ops: Iterable[Op]) -> str:
    return table([head, "keys", "result"], ([f"`{op.name}`", keys_cell(op.keys), op.result] for op in ops))


def query_table(ops: list[Op]) -> str:
    shared = [key for key in ops[0].keys if all(key in op.keys for op in ops)]
    rows = [[f"`{op.name}`", keys_cell(key for key in op.keys if key not in shared), op.result] for op in ops]
    return table(["query", "keys", "result"], [*rows, ["all of these", keys_cell(shared), ""]])


def shape_table(schema: Schema) -> str:
    rows = []
    for shape in schema.shapes:
        has_parts = any(key.type == "parts" for key in shape.keys)
        keys = keys_cell(shape.keys) + f", a list of maps with {keys_cell(schema.part)}" * has_parts
        rows.append([f"`{shape.name}`" + (shape.alias and f" (or `{shape.alias}`)"), keys, shape.doc])
    return table(["shape", "keys", "notes"], rows)


def column_table(schema: Schema) -> str:
    def names(keys: list[Key], holds: str) -> list[str]:
        return unique(key.name for key in keys if key.column and schema.type(key.type).holds == holds)

    rows = []
    for holds in unique(schema.type(key.type).holds for key in schema.op_keys if key.column):
        of_shapes = names(schema.shape_keys, holds)
        rows.append(
            [code(names(schema.op_keys, holds)) + f", and a shape's {code(of_shapes)}" * bool(of_shapes), holds]
        )
    return table(["column", "holds"], rows)


def result_column_table(schema: Schema) -> str:
    words = {"id": "uint64", "index": "uint32", "uint16": "uint16", "flag": "uint8", "response": "uint8"}
    held = {name: words.get(type_name, "float64") for name, type_name in schema.fields.items()}
    rows = ([code(name for name in held if held[name] == holds), holds] for holds in unique(held.values()))
    return table(["result column", "holds"], rows)


def generate(schema: Schema) -> dict[str, Content]:
    reads = [op for op in schema.ops if not op.writes]
    hits = ([f"`{op.name}`", code(op.hits.fields)] for op in schema.ops if op.hits.fields)
    regions = {
        "shapes": shape_table(schema),
        "writes": op_table("write", (op for op in schema.ops if op.writes)),
        "queries": query_table([op for op in reads if op.hits.fields]),
        "hits": table(["op", "hit fields"], hits),
        "reads": op_table("read", (op for op in reads if not op.hits.fields)),
        "columns": column_table(schema),
        "result columns": result_column_table(schema),
    }
    return {"proto/README.md": regions}
