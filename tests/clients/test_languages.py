"""Runs each language's own tests, and the example game."""

import pathlib
import re
import subprocess
import sys
import tempfile
import unittest
from unittest import mock

from driving import CLIENTS, ENVIRONMENT, HERE, LUAS, Driver, serve
from harness import PROGRAM

ARENA = CLIENTS / "node/example/arena.mjs"


class Languages(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.server = cls.enterClassContext(serve())

    def run_program(self, *command: object) -> str:
        environment = {**ENVIRONMENT, "COLLIDED_SERVER": self.server}
        done = subprocess.run(command, cwd=HERE, env=environment, capture_output=True, text=True, timeout=120)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_node(self) -> None:
        self.run_program("node", "node/client.test.mjs")

    def test_python(self) -> None:
        self.run_program(sys.executable, "python/test_client.py")

    def test_lua(self) -> None:
        for lua in LUAS:
            with self.subTest(lua):
                self.run_program(lua, "lua/client_test.lua")

    def test_a_missing_engine_says_how_to_get_it(self) -> None:
        for name, words in (
            ("blocking", "COLLIDED_ENGINE_ONLY"),
            ("luajit", "COLLIDED_ENGINE_ONLY"),
            ("lua5.4", "LuaJIT"),
        ):
            with mock.patch.dict(ENVIRONMENT, COLLIDED_ENGINE_LIBRARY="/nowhere/libcollided-engine.so"):
                driver = Driver(name)
            with driver.process:
                error = driver.connect(["local:"], {})["error"]
            self.assertEqual(error["code"], "no_engine")
            self.assertIn(words, error["message"])

    def test_the_example_shooter(self) -> None:
        self.run_program("node", "node/shooter.test.mjs")

    def test_the_example_shooter_in_an_imported_level(self) -> None:
        """A hall that is far from the origin, with a roof too low for the lift."""
        corners = [f"v {x} {y} {z}" for y in (50, 54) for x, z in ((300, 0), (300, 30), (330, 30), (330, 0))]
        walls = [f"f {a} {b} {b + 4} {a + 4}" for a, b in ((1, 2), (2, 3), (3, 4), (4, 1))]
        level = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory())) / "hall.obj"
        level.write_text("\n".join([*corners, "f 1 2 3 4", "f 8 7 6 5", *walls, ""]))
        self.run_program(PROGRAM, "import", level, "--world", "hall")
        report = self.run_program("node", ARENA, self.server, "5", "--level", "hall")
        self.assertRegex(report, r"(?s)16 players, 300 ticks.* (carried|launched|pushed).* shot\n")
        self.assertNotIn("fell", report)

    def test_rewind_makes_lagged_bots_hit(self) -> None:
        table = self.run_program("node", ARENA, self.server, "10").split("\n\n")[1]
        lags, shots, rewound, present = zip(*(map(int, re.findall(r"\d+", row)) for row in table.splitlines()[1:]))
        self.assertEqual((lags[0], lags[-1]), (0, 200))
        self.assertGreater(min(shots), 50)
        self.assertEqual(set(rewound), {100})
        self.assertGreater(present[0], 95)  # The others have moved on by one tick.
        self.assertLess(present[-1], 60)


if __name__ == "__main__":
    unittest.main()
