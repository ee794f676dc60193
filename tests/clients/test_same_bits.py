"""The server, the native library and the package's WebAssembly give the same bytes for every protocol case.

COLLIDED_OTHER_ENGINE adds a command that speaks as drivers/engine.mjs does, such as a Windows build under Wine.
COLLIDED_CASES names another folder of cases.
"""

import json
import os
import shlex
import socket
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any, Iterator

import harness
import msgpack
from batches import RandomOps
from driving import CLIENTS, ENGINE_LIBRARY, ENVIRONMENT, HERE

sys.path.insert(0, str(CLIENTS / "python"))
from collided._engine import Engine  # noqa: E402

CASES = Path(os.environ.get("COLLIDED_CASES", HERE.parent / "server/protocol/cases"))
COLUMN_OPS = ("ray", "sweep", "overlap", "nearest")


def in_columns(op: dict[str, Any]) -> dict[str, Any]:
    vectors = {"from", "to", "position"} & op.keys()
    return {**op, "count": 3, **{key: struct.pack(f"<{len(op[key])}d", *op[key]) * 3 for key in vectors}}


def worlds() -> Iterator[tuple[str, dict[str, Any], list[list[Any]]]]:
    """Each world's name, settings and batches."""
    for path in sorted(CASES.glob("*.json")):
        for case in json.loads(path.read_text()):
            batches = []
            for step in case["steps"]:
                ops = step.get("ops") or [step["op"]]
                batches.append(ops)
                if len(ops) == 1 and ops[0].get("op") in COLUMN_OPS and "error" not in step:
                    batches.append([in_columns(ops[0])])
            yield f"{path.name}: {case['name']}", case["world"], batches
    for seed in range(int(os.environ.get("COLLIDED_SEEDS", 20))):
        ops = RandomOps(seed, 2 + seed % 2)
        yield f"seed {seed}", {"dim": ops.dim, "history": 3}, [ops.batch() for _ in range(5)]


def ask_server(port: int, requests: list[bytes]) -> list[bytes]:
    replies, unpacker, received = [], msgpack.Unpacker(), bytearray()
    with socket.create_connection(("127.0.0.1", port), harness.PATIENCE) as connection:
        for request in requests:
            connection.sendall(request)
            while next(unpacker, None) is None:
                data = connection.recv(1 << 20)
                assert data, "the server closed the connection"
                unpacker.feed(data)
                received += data
            replies.append(bytes(received))
            received.clear()
    return replies


def ask_program(command: list[Any], requests: list[bytes]) -> list[bytes]:
    framed = b"".join(struct.pack("<I", len(request)) + request for request in requests)
    output = subprocess.run(command, input=framed, stdout=subprocess.PIPE, check=True, env=ENVIRONMENT).stdout
    replies, at = [], 0
    while at < len(output):
        (size,) = struct.unpack_from("<I", output, at)
        replies.append(output[at + 4 : at + 4 + size])
        at += 4 + size
    return replies


class PackageDigest(unittest.TestCase):
    """Takes a minute, so CI leaves it out. CI checks the digest on a plainer WebAssembly build."""

    def test_the_packages_objects_give_the_fixed_digest(self) -> None:
        package, digest = CLIENTS / "node", HERE.parent / "engine/digest"
        program = Path(self.enterContext(tempfile.TemporaryDirectory()), "digest.wasm")
        command = json.loads((package / "build/command.json").read_text())
        command += [*digest.glob("*.c"), *package.glob("build/*.o"), "-Wl,--stack-first,-z,stack-size=1048576"]
        subprocess.run([*command, "-O1", "-o", program], cwd=package, check=True)
        printed = subprocess.check_output(["node", "--no-warnings", digest / "wasi.mjs", program], text=True)
        self.assertEqual(printed, (digest / "expected.txt").read_text())


class SameBits(unittest.TestCase):
    def test_every_case(self) -> None:
        names, requests = [], []
        for name, settings, batches in worlds():
            # What `create` returns holds a random epoch, so it has no name and is not compared.
            names += [None] + [f"{name}, batch {i}" for i in range(len(batches))]
            requests.append(msgpack.packb([0, 1, "create", [{**settings, "world": "case", "replace": True}]]))
            requests += [msgpack.packb([0, 1, "batch", [{"world": "case", "ops": ops}]]) for ops in batches]
        with harness.serve(*harness.UNHURRIED) as server:
            expected = ask_server(server.port, requests)
        self.assertGreater(sum(msgpack.unpackb(reply)[2] is None for reply in expected), 2000)

        os.environ["COLLIDED_ENGINE_LIBRARY"] = ENGINE_LIBRARY
        engines = {
            "the library": list(map(Engine().call, requests)),
            "WebAssembly": ask_program(["node", HERE / "drivers/engine.mjs"], requests),
        }
        if other := os.environ.get("COLLIDED_OTHER_ENGINE"):
            engines[other] = ask_program(shlex.split(other), requests)
        for engine, replies in engines.items():
            self.assertEqual(len(replies), len(requests), engine)
            for name, wanted, reply in zip(names, expected, replies):
                if name and reply != wanted:
                    self.fail(
                        f"{engine}, {name}:\n{msgpack.unpackb(reply)}\nbut the server:\n{msgpack.unpackb(wanted)}"
                    )
        print(f"{len(requests)} requests to the server, {', '.join(engines)}")


if __name__ == "__main__":
    unittest.main()
