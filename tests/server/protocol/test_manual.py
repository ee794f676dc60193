"""Replays proto/examples.md, and holds the reference and the manual against the program."""

import json
import re
import unittest
from typing import Any

from common import ServerTest
from harness import ROOT, column, run

CODES = {"float32": "f", "float64": "d", "uint32": "I", "uint64": "Q"}


class Anything:
    def __eq__(self, other: object) -> bool:
        return True


def expand(value: dict[str, Any]) -> Any:
    if len(value) == 1 and (kind := next(iter(value))) in CODES:
        return column(CODES[kind], value[kind])
    return {key: Anything() if item == "..." else item for key, item in value.items()}


class Manual(ServerTest):
    maxDiff = None

    def test_the_example_messages(self) -> None:
        client, replies = self.start().connect(), 0
        page = (ROOT / "proto/examples.md").read_text()
        for form, block in re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
            parts = re.split(r"^(-->|<--)", block, flags=re.MULTILINE)
            for arrow, text in zip(parts[1::2], parts[2::2]):
                message = bytes.fromhex(text) if form == "hex" else json.loads(text, object_hook=expand)
                if arrow == "-->":
                    client.send(message)
                else:
                    self.assertEqual(client.socket.recv(4096) if form == "hex" else client.receive(), message)
                    replies += 1
        self.assertEqual(replies, page.count("\n<--"))

    def test_the_reference_names_every_key_limit_and_code(self) -> None:
        client = self.start().connect()
        words = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", (ROOT / "proto/README.md").read_text()))))
        keys = re.findall(r'KEY_\w+\] = TEXT\("(\w+)', (ROOT / "src/engine/wire/schema.c").read_text())
        hello, status = client.call("hello"), client.call("status")
        self.assertEqual({*keys, *hello, *hello["limits"], *status, *status["rows"], *status["errors"]} - words, set())

    def test_the_manual_names_every_flag(self) -> None:
        flags = set(re.findall(r"^ +(--[a-z-]+)", run("serve", "--help").stdout, re.MULTILINE)) - {"--help"}
        self.assertIn("--listen", flags)
        listed = set(re.findall(r"^\| `(--[a-z-]+)", (ROOT / "docs/operations.md").read_text(), re.MULTILINE))
        self.assertEqual(flags - {"--version"}, listed)


if __name__ == "__main__":
    unittest.main()
