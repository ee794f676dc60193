"""The program as a user runs it: help, exit codes, call, demo and completion."""

import base64
import json
import os
import re
import socket
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import PROGRAM, Server

ROOT = Path(__file__).resolve().parents[3]


def run(*arguments: object, text: str = "", **variables: str) -> subprocess.CompletedProcess[str]:
    command = [PROGRAM, *map(str, arguments)]
    return subprocess.run(
        command, input=text, env={**os.environ, **variables}, text=True, capture_output=True, timeout=120
    )


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def succeeds(self, done: subprocess.CompletedProcess[str]) -> str:
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def fails(self, done: subprocess.CompletedProcess[str], code: int, cause: str) -> None:
        self.assertEqual((done.returncode, done.stdout), (code, ""), done.stderr)
        self.assertIn(cause, done.stderr)


class Usage(CommandTest):
    def test_version(self) -> None:
        self.assertRegex(self.succeeds(run("--version")), r"^collided \d+\.\d+\.\d+\n$")

    def test_every_command_has_help_and_refuses_an_unknown_flag(self) -> None:
        names = re.findall(r"^  ([a-z]+) ", self.succeeds(run("--help")), re.MULTILINE)
        self.assertLessEqual({"serve", "call", "import", "demo"}, set(names))
        for name in names:
            self.assertIn(f"Usage: collided {name}", self.succeeds(run(name, "--help")))
            self.assertEqual(run("help", name).stdout, run(name, "-h").stdout)
            self.fails(run(name, "--nonsense"), 2, 'unknown option "--nonsense"')

    def test_a_missing_or_unknown_command_is_wrong_usage(self) -> None:
        self.fails(run(), 2, "Usage:")
        self.fails(run("sevre"), 2, 'unknown command "sevre"')

    def test_bash_completes_commands_flags_choices_and_files(self) -> None:
        self.write("level.obj", "")
        script = 'source "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _collided "$1" "${@: -1}" "${@: -2:1}"'
        for words, expected in {
            "dem": "demo",
            "call --tok": "--token-file",
            "demo --color a": "auto always",
            "demo --color = n": "never",
            "demo lev": "level.obj",
            "call --token-file lev": "level.obj",
            "call --server lev": "",
        }.items():
            command = ["bash", "-c", script + '; echo "${COMPREPLY[*]}"', "-", ROOT / "deploy/completion/collided.bash"]
            done = subprocess.run([*command, PROGRAM, *words.split()], cwd=self.folder, text=True, capture_output=True)
            self.assertEqual(done.stdout.strip(), expected, words)


class Call(CommandTest):
    def serve(self, *flags: object) -> str:
        server = Server(*map(str, flags))
        self.addCleanup(server.close)
        return f"127.0.0.1:{server.port}"

    def test_columns_travel_as_base64(self) -> None:
        server = self.serve()
        self.succeeds(run("call", "create", '{"world": "w", "dim": 2}', "--server", server))
        starts = base64.b64encode(struct.pack("<4d", -5, 0, -3, 0)).decode()
        ops = [
            {"op": "put", "body": 7, "shape": {"type": "box", "half": [1, 1]}},
            {"op": "ray", "count": 2, "from": {"$bin": starts}, "to": [0, 0], "fields": ["body"]},
        ]
        done = run("call", "batch", "-", text=json.dumps({"world": "w", "ops": ops}), COLLIDED_SERVER=server)
        bodies = json.loads(self.succeeds(done))["results"][1]["body"]["$bin"]
        self.assertEqual(struct.unpack("<2Q", base64.b64decode(bodies)), (7, 7))

    def test_exit_codes_tell_refusal_from_usage_and_absence(self) -> None:
        server = self.serve()
        self.fails(run("call", "info", '{"world": "w"}', "--server", server), 1, "no_world")
        self.fails(run("call", "info", "{world: 1}", "--server", server), 2, "line 1, column")
        self.fails(run("call", "info", "[]", "--server", server), 2, "expected an object")
        self.fails(run("call", "info", "-", "--server", server), 2, "JSON")
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            closed = f"127.0.0.1:{unused.getsockname()[1]}"
            self.fails(run("call", "list", "--server", closed), 3, f"cannot connect to {closed}")
            self.succeeds(run("call", "list", "--server", f"{closed},{server}"))

    def test_a_local_engine_is_no_server(self) -> None:
        level = self.write("floor.obj", "v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n")
        for command in ["call", "list"], ["status"], ["import", level, "--world", "w"], ["load", "rays"]:
            self.fails(run(*command, "--server", "local:"), 1, "--server needs HOST:PORT")

    def test_tokens(self) -> None:
        server = self.serve("--token-file", self.write("token", "open-sesame-open-sesame\n"))
        call = ["call", "list", "--server", server, "--token-file"]
        self.succeeds(run(*call, self.write("windows", "\ufeffopen-sesame-open-sesame \r\nsecond line\r\n")))
        self.fails(run(*call[:-1]), 1, "unauthorized: the server wants a token: give --token-file")
        self.fails(run(*call, self.write("wrong", "barley")), 1, "unauthorized")
        self.fails(run(*call, self.write("empty", "\n")), 1, "no token on its first line")
        self.fails(run(*call, self.folder / "absent"), 1, "No such file")

    def test_a_message_past_the_limit_gets_the_server_s_reason(self) -> None:
        ops = json.dumps({"world": "w", "ops": [0] * 2_200_000})
        self.fails(run("call", "batch", "-", "--server", self.serve(), text=ops), 1, "too_large")


class Demo(CommandTest):
    def check_tour(self, output: str) -> None:
        output = re.sub(r"\x1b\[[\d;]*m|\u2580", "", output)
        self.assertRegex(output, r"now, at tick 32: MISS +rewound to tick 22.4: HIT")
        self.assertRegex(output, r"Sweep .* meets body")
        self.assertRegex(output, r"Rays +[\d.e-]+ million a second over TCP on (baseline|avx)")

    def test_the_generated_level_ignores_the_user_s_server_settings(self) -> None:
        output = self.succeeds(run("demo", "--simd", "baseline", COLLIDED_TOKEN_FILE=str(self.folder / "absent")))
        self.check_tour(output)
        self.assertIn("instruction set baseline", output)
        self.assertNotIn("\x1b", output)

    def test_a_3d_level_in_colour(self) -> None:
        level = self.write("floor.obj", "v -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nf 1 2 3 4\n")
        output = self.succeeds(run("demo", level, "--color", "always", COLORTERM="truecolor"))
        self.check_tour(output)
        self.assertIn("3D, 1 body, 2 triangles", output)
        self.assertIn("\x1b[38;2;", output)

    def test_a_2d_level(self) -> None:
        walls = [(0, 0, 320, 16), (0, 224, 320, 16), (0, 0, 16, 240), (304, 0, 16, 240)]
        objects = "".join(
            f'<object id="{i + 1}" x="{x}" y="{y}" width="{w}" height="{h}"/>' for i, (x, y, w, h) in enumerate(walls)
        )
        level = self.write(
            "room.tmx",
            '<map version="1.10" orientation="orthogonal" width="20" height="15" tilewidth="16" tileheight="16">'
            f'<objectgroup id="1" name="stones">{objects}</objectgroup></map>',
        )
        output = self.succeeds(run("demo", level, "--", "--solid", "stones"))
        self.check_tour(output)
        self.assertIn("2D, 4 bodies", output)

    def test_a_level_that_cannot_be_read_is_named(self) -> None:
        self.fails(run("demo", self.folder / "absent.obj"), 1, "absent.obj")
