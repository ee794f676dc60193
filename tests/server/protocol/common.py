"""Small ops and a base class that the server's tests share."""

import contextlib
import itertools
import unittest
from typing import Any

from harness import UNHURRIED, Client, Refused, Server, serve, values_of

BOX = {"type": "box", "half": [1, 1]}
RAY = {"op": "ray", "from": [-4, 0], "to": [4, 0]}
WORLD_NUMBERS = itertools.count()
FLAGS = ("inside", "back", "grounded", "stuck", "resized", "ends_inside", "carried")
VECTORS = ("point", "normal", "exit_normal", "where", "position", "ground_normal")
CODES = {"body": "Q", "owner": "Q", "ground": "Q", "part": "I", "material": "H", "offsets": "I", "response": "B"}
RESPONSES = ("slide", "touch", "cross", "bounce")
ROW_KEYS = ("at", "until", "position", "grounded", "ground", "ground_normal", "stuck", "resized")


def put(body: int, **keys: Any) -> dict[str, Any]:
    return {"op": "put", "body": body, "shape": BOX, **keys}


def new_world(client: Client, dim: int = 2, **settings: Any) -> str:
    name = f"world-{next(WORLD_NUMBERS)}"
    client.call("create", world=name, dim=dim, **settings)
    return name


def read_column(key: str, data: bytes, dim: int) -> list[Any]:
    if key in FLAGS:
        return [bool(byte) for byte in data]
    values = values_of(CODES.get(key, "d"), data)
    if key in VECTORS:
        return [values[i : i + dim] for i in range(0, len(values), dim)]
    return [RESPONSES[value] for value in values] if key == "response" else values


def rows_of(result: dict[str, Any], dim: int) -> list[dict[str, Any]]:
    """A result in column form, as one plain result a row, but for `missing`."""
    columns = {key: read_column(key, data, dim) for key, data in result.items() if key != "missing"}
    offsets = columns.pop("offsets", None)
    per_row = {key: columns.pop(key) for key in ROW_KEYS if key in columns}
    hits = [dict(zip(columns, values)) for values in zip(*columns.values())]
    groups = [hits[a:b] for a, b in zip(offsets, offsets[1:])] if offsets else [[h] * bool(h["body"]) for h in hits]
    return [{"hits": group, **{key: per_row[key][i] for key in per_row}} for i, group in enumerate(groups)]


class ServerTest(unittest.TestCase):
    def start(self, *flags: str, **options: Any) -> Server:
        """A server for this test alone."""
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        return stack.enter_context(serve(*UNHURRIED, *flags, **options))

    def refusal(self, code: str, action: Any, *arguments: Any, **params: Any) -> dict[str, Any]:
        with self.assertRaises(Refused) as caught:
            action(*arguments, **params)
        self.assertEqual(caught.exception.code, code, caught.exception.message)
        return caught.exception.error

    def last_words(self, client: Client, code: str, request_id: int = 0) -> str:
        """Expects one error and then the end of the connection. Returns the message."""
        error = self.refusal(code, client.finish, request_id)
        self.assertEqual(client.socket.recv(1), b"")
        return str(error["message"])
