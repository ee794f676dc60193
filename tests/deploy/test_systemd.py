"""The unit against systemd-analyze, and the server's word that it is ready."""

import os
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import PATIENCE, PROGRAM, ROOT, serve, wait_until


class Systemd(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def analyze(self, *arguments):
        unit = self.folder / "collided.service"
        text = (ROOT / "deploy/systemd/collided.service").read_text()
        unit.write_text(text.replace("ExecStart=collided", f'ExecStart="{PROGRAM}"'))
        done = subprocess.run(["systemd-analyze", *arguments, unit], capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stderr

    def test_unit_verifies(self):
        # A setting that is unknown or wrong is only a warning.
        self.assertNotIn("collided.service", self.analyze("verify", "--man=no"))

    def test_unit_is_hardened(self):
        if "--offline" not in subprocess.check_output(["systemd-analyze", "--help"], text=True):
            self.skipTest("needs systemd 250")
        self.analyze("security", "--offline=yes", "--threshold=15")

    def test_server_says_when_it_is_ready(self):
        for name in (f"{self.folder}/notify", f"@{self.folder}"):
            with self.subTest(name), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
                manager.settimeout(PATIENCE)
                manager.bind("\0" + name[1:] if name.startswith("@") else name)
                with serve(env={**os.environ, "NOTIFY_SOCKET": name}) as server:
                    self.assertEqual(manager.recv(100), b"READY=1")
                    self.assertTrue(server.connect().call("status")["ready"])

    def test_server_goes_on_if_it_cannot_say_so(self):
        for name, cause in ((f"{self.folder}/missing", "No such file"), (f"{self.folder}/{'x' * 200}", "too long")):
            with self.subTest(name), serve(env={**os.environ, "NOTIFY_SOCKET": name}) as server:
                wait_until(lambda: cause in server.log(), "the cause is logged")
                self.assertTrue(server.connect().call("status")["ready"])
