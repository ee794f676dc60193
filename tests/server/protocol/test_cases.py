"""Runs cases/*.json on every instruction set that this processor has.

A case is {name, world, within, steps}. Each step sends one `op`, or `ops`, as a batch, and holds either `expect`, what
the last result must contain, or `error`, the code, with `names`, a word of the message. Numbers agree to `within`, and
{"one_of": [...]} allows several answers. Queries are sent again in column form.
"""

import json
import pathlib
import platform
import unittest
from typing import Any

from common import ServerTest, rows_of
from harness import Client, column

QUERIES = ("ray", "sweep", "overlap", "nearest")
ROWS = 3


def matches(want: Any, got: Any, within: float) -> bool:
    if isinstance(want, dict) and "one_of" in want:
        return any(matches(option, got, within) for option in want["one_of"])
    if isinstance(want, dict):
        return isinstance(got, dict) and all(key in got and matches(want[key], got[key], within) for key in want)
    if isinstance(want, list):
        return isinstance(got, list) and len(want) == len(got) and all(matches(*p, within) for p in zip(want, got))
    if isinstance(want, (bool, str)) or isinstance(got, bool):
        return type(want) is type(got) and want == got
    return isinstance(got, (int, float)) and abs(want - got) <= within


def as_columns(op: dict[str, Any]) -> dict[str, Any]:
    """The same query, ROWS times over."""
    op = dict(op, count=ROWS)
    for key in {"from", "to", "position"} & op.keys():
        op[key] = column("d", op[key]) * ROWS
    if "fields" in op:
        op["fields"] = sorted({*op["fields"], "body"})
    return op


def has(feature: str) -> bool:
    return platform.machine() == "x86_64" and f" {feature} " in pathlib.Path("/proc/cpuinfo").read_text()


class Cases(ServerTest):
    def run_step(self, client: Client, case: dict[str, Any], step: dict[str, Any]) -> None:
        ops = step.get("ops") or [step["op"]]
        if "error" in step:
            self.assertIn(step.get("names", ""), self.refusal(step["error"], client.batch, "case", *ops)["message"])
            return
        want, within = step.get("expect", {}), case.get("within", 1e-6)
        got = client.batch("case", *ops)[-1]
        if not matches(want, got, within):
            self.fail(f"{ops}\nexpected {want}\ngot {got}")
        lists = any(isinstance(ops[0].get(key), list) and ops[0][key] for key in ("ignore", "ignore_owner"))
        if len(ops) == 1 and ops[0]["op"] in QUERIES and not lists:
            rows = rows_of(client.batch("case", as_columns(ops[0]))[0], case["world"]["dim"])
            if not matches([want] * ROWS, rows, within):
                self.fail(f"{ops}\nin column form, expected {ROWS} times {want}\ngot {rows}")

    def run_cases(self, simd: str) -> None:
        client = self.start("--simd", simd).connect()
        self.assertEqual(client.call("hello")["simd"], simd)
        files = sorted(pathlib.Path(__file__).with_name("cases").glob("*.json"))
        self.assertTrue(files)
        for path in files:
            for case in json.loads(path.read_text()):
                with self.subTest(file=path.name, case=case["name"]):
                    client.call("create", world="case", replace=True, **case["world"])
                    for step in case["steps"]:
                        self.run_step(client, case, step)

    def test_baseline(self) -> None:
        self.run_cases("baseline")

    @unittest.skipUnless(has("avx2"), "this processor has no AVX2")
    def test_avx2(self) -> None:
        self.run_cases("avx2")

    @unittest.skipUnless(has("avx512bw"), "this processor has no AVX-512")
    def test_avx512(self) -> None:
        self.run_cases("avx512")


if __name__ == "__main__":
    unittest.main()
