"""Runs `collided import` against a real server, and looks at the world that it made."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import PROGRAM, serve

SAMPLES = Path(__file__).parent / "samples"
FIRST_BODY = 1_000_000_001


class ImportCase(unittest.TestCase):
    server_flags = ()

    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(serve(*cls.server_flags))
        cls.client = cls.server.connect()

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.world = self.id()

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def command(self, path, *flags):
        target = ["--server", f"127.0.0.1:{self.server.port}", "--world", self.world]
        return [PROGRAM, "import", str(path), *target, *flags]

    def run_import(self, path, *flags):
        return subprocess.run(self.command(path, *flags), capture_output=True, text=True, timeout=120)

    def load(self, path, *flags):
        done = self.run_import(path, "--json", "--replace", *flags)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return json.loads(done.stdout)

    def refused(self, path, *flags, says, status=1):
        done = self.run_import(path, *flags)
        self.assertEqual((done.returncode, done.stdout), (status, ""), done.stderr)
        self.assertRegex(done.stderr, says)

    def ask(self, *ops):
        return self.client.batch(self.world, *ops)

    def bodies(self):
        return self.ask({"op": "scan"})[0]["bodies"]

    def ray(self, start, end):
        hits = self.ask({"op": "ray", "from": start, "to": end})[0]["hits"]
        return hits[0] if hits else None

    def solid(self, *points):
        """For each point, whether it is inside a body."""
        return [bool(result["hits"]) for result in self.ask(*({"op": "ray", "from": p, "to": p} for p in points))]

    def assert_near(self, got, expected, within=1e-5):
        if not isinstance(expected, (list, tuple)):
            return self.assertAlmostEqual(got, expected, delta=within)
        self.assertEqual(len(got), len(expected))
        for pair in zip(got, expected):
            self.assert_near(*pair, within)


def names(report):
    return [source.get("name") for source in report["sources"]]
