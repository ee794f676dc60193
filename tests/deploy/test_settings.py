"""What the deployment files say about the program, against the program."""

import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, run

DEPLOY = ROOT / "deploy"
FILES = [
    DEPLOY / "Dockerfile",
    DEPLOY / "systemd/collided.service",
    ROOT / "docs/deployment.md",
    *DEPLOY.rglob("*.yaml"),
]
TEXT = "\n".join(path.read_text() for path in FILES)


class Settings(unittest.TestCase):
    def test_every_variable_is_a_flag(self):
        """The server ignores a misspelt variable."""
        flags = re.findall(r"(?m)^ +--([a-z-]+)", run("serve", "--help").stdout + run("status", "--help").stdout)
        named = set(re.findall(r"(?<!-D)\bCOLLIDED_(\w+)", TEXT))
        self.assertIn("ADVERTISE", named)
        self.assertLessEqual(named, {flag.upper().replace("-", "_") for flag in flags})

    def test_images_have_this_version(self):
        tags = re.findall(r"(?:\bcollided:|newTag: )(\d+\.[\d.]+)", TEXT)
        self.assertEqual(set(tags), {run("--version").stdout.split()[-1]})

    def test_secrets_are_private_distinct_and_kept(self):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            script = shutil.copy(DEPLOY / "compose/make-secrets", folder)

            def make():
                subprocess.run(script, check=True)
                tokens = [path.read_text() for path in sorted(folder.glob("secrets/*"))]
                return tokens + re.findall(r"(?m)^\w+=(.*)", (folder / ".env").read_text())

            first = make()
            self.assertEqual([len(secret) for secret in set(first)], [48] * 4)
            self.assertEqual(make(), first)
            self.assertEqual([(folder / path).stat().st_mode & 0o077 for path in ("secrets", ".env")], [0, 0])
