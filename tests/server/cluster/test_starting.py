"""Starting a node: mistakes, and the database of an older version.

With COLLIDED_OLD_PROGRAM naming a build of 1.0.0, a cluster of that is upgraded too.
"""

import os
import pathlib
import signal
import subprocess
import threading
import unittest
from typing import Any
from unittest import mock

from contents import Writer, balls, state
from database import PASSWORD
from fleet import ClusterTest
from harness import PROGRAM, run, wait_until
from matches import terrain


def in_terms_of(new: Any, old: Any) -> Any:
    """A result without the keys that the old version did not give."""
    if isinstance(old, dict):
        return {key: in_terms_of(new[key], old[key]) for key in old}
    return [*map(in_terms_of, new, old), *new[len(old) :]] if isinstance(old, list) else new


class Starting(ClusterTest):
    def setUp(self) -> None:
        super().setUp()
        self.use_shared_database()

    def refusal(self, *flags: str) -> str:
        result = run("serve", "--listen", "127.0.0.1:0", *flags)
        self.assertIn(result.returncode, (1, 2))
        self.assertNotIn("sesame", result.stdout + result.stderr)
        return result.stderr

    def test_mistakes_are_named_and_the_password_is_not(self) -> None:
        url = self.database.url()
        self.assertIn("authentication failed", self.refusal("--cluster", url.replace(PASSWORD, "sesame")))
        for password in ("sesame/x", "x@sesame", "sesame%zz", "sesame%00"):
            self.assertIn("%40", self.refusal("--cluster", url.replace(PASSWORD, password)))
        self.assertIn("expected postgresql://", self.refusal("--cluster", "password=x sesame"))
        self.assertIn("--data", self.refusal("--cluster", url, "--data", "unused"))
        self.assertIn("--cluster", self.refusal("--advertise", "127.0.0.1:1"))
        for advertised in ("host", "host:0", ":1", "0.0.0.0:7420", "::1:7420"):
            self.assertIn("--advertise", self.refusal("--cluster", url, "--advertise", advertised))

    def load_version_1(self) -> None:
        self.database.sql("SET ROLE collided;" + (pathlib.Path(__file__).parent / "version-1.sql").read_text())

    def assert_version_1_worlds(self) -> None:
        self.start_nodes([self.url] * 2)
        for world in ("durable", "handed over"):
            info, bodies = self.anywhere.call("info", world=world), self.anywhere.batch(world, {"op": "scan"})[0]
            self.assertEqual((info["revision"], info["tick"], info["durable"]), (2, 7, world == "durable"))
            self.assertEqual([body["position"] for body in bodies["bodies"]], [[5, 1], [5, 2], [5, 3]])
            self.anywhere.batch(world, balls(1, 1))

    def test_version_1_opens_and_a_newer_one_does_not(self) -> None:
        self.load_version_1()
        self.assert_version_1_worlds()
        self.assertNotIn(PASSWORD, self.nodes[0].log())
        self.database.sql("UPDATE collided_schema SET version = 3")
        self.assertIn("schema version 3", self.refusal("--cluster", self.url))

    def test_a_migration_is_killed_in_the_middle(self) -> None:
        self.load_version_1()
        for database_too in (True, False):
            command = [PROGRAM, "serve", "--listen", "127.0.0.1:0", "--cluster", self.url]
            with self.database.locked("collided_records") as lock:
                with subprocess.Popen(command, stderr=subprocess.DEVNULL) as node:
                    try:
                        lock.await_waiter()  # By now it has changed the nodes and the worlds.
                    finally:
                        node.kill()
                if database_too:
                    self.database.crash()
                    self.database.start()
                    self.assertEqual(
                        self.database.sql("SELECT version, claim FROM collided_schema, collided_worlds WHERE id = 1"),
                        "1|3",
                    )
        self.assert_version_1_worlds()

    def test_version_1_is_left_alone_while_a_node_renews_its_lease(self) -> None:
        self.load_version_1()
        self.database.sql("INSERT INTO collided_nodes VALUES (1, '127.0.0.1:1', now())")
        done = threading.Event()

        def renew() -> None:
            while not done.wait(0.2):
                self.database.sql("UPDATE collided_nodes SET expires = now() + interval '5 s'")

        renewer = threading.Thread(target=renew)
        renewer.start()
        try:
            self.assertIn("nodes of collided 1.0 are still using", self.refusal("--cluster", self.url))
        finally:
            done.set()
            renewer.join()
        self.assertEqual(self.database.sql("SELECT version FROM collided_schema"), "1")

    @unittest.skipUnless(os.getenv("COLLIDED_OLD_PROGRAM"), "needs a build of 1.0.0")
    def test_a_running_cluster_of_version_1_is_upgraded(self) -> None:
        with mock.patch("harness.PROGRAM", os.environ["COLLIDED_OLD_PROGRAM"]):
            self.start_nodes([self.url] * 3)
        self.anywhere.call("create", world="level", dim=3, durable=True)
        self.anywhere.batch("level", {"op": "put", "body": 500, "shape": terrain(100)})
        worlds = ["level"]
        for seed, (node, durable) in enumerate((n, d) for n in self.nodes for d in (True, n is self.nodes[0])):
            worlds.append(self.create_on(node, f"{seed}", dim=3, durable=durable, **{"from": "level"})["world"])
            writer = Writer(seed, 3)
            for _ in range(20):
                self.anywhere.batch(worlds[-1], *writer.batch())
        before = {world: state(self.anywhere, world) for world in worlds}
        self.assertIn("nodes of collided 1.0 are still using", self.refusal("--cluster", self.url))

        frozen = self.nodes.pop(0)  # It is missed when the others are stopped, and wakes up after the upgrade.
        client, its_world = frozen.connect(), worlds[1]
        frozen.process.send_signal(signal.SIGSTOP)
        self.stack.callback(frozen.kill)
        self.stop_all()
        self.start_nodes([self.url] * 2)
        frozen.process.send_signal(signal.SIGCONT)
        wait_until(lambda: "cannot renew" in frozen.log(), "the old node has failed to come back")
        self.assertNotEqual(self.code_of(client.batch, its_world, {"op": "remove", "body": 500}), "ok")
        for world, (info, (shapes, scan, _)) in before.items():
            new_info, (new_shapes, new_scan, _) = state(self.anywhere, world)
            self.assertEqual(new_info, info)
            self.assertEqual(in_terms_of(new_shapes, shapes), shapes)
            self.assertEqual(in_terms_of(new_scan, scan), scan)
