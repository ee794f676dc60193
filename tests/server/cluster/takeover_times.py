"""Each failure in turn, with three nodes under `collided load`: drill.py [unittest's arguments].

Beside the load, a writer on each node checks every acknowledged write, and a probe times the takeover.
"""

import json
import signal
import subprocess
import time
import unittest
from typing import Callable

from fleet import FleetTest, address
from harness import PATIENCE, PROGRAM, Server, wait_until

LOAD = "shooter", "--matches", "6", "--tick-rate", "30", "--seconds", "20", "--json"


class Drill(FleetTest):
    def under_load(self, fault: Callable[[], float], *flags: str) -> None:
        scribes = self.scribes(durable=True)
        self.worlds = [scribe.world for scribe in scribes]
        before = len(self.anywhere.call("list")["worlds"])
        command = [PROGRAM, "load", *LOAD, *flags, "--server", ",".join(map(address, self.nodes))]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as load:
            wait_until(lambda: len(self.anywhere.call("list")["worlds"]) >= before + 6, "the matches have begun")
            time.sleep(3)
            seconds = fault()
            report = json.loads(load.communicate(timeout=PATIENCE)[0])
        self.assert_nothing_lost(scribes)
        keys = "ticks", "late_ticks", "errors_by_code", "lost_connections", "redirections"
        print(f"  took {seconds:.2f} s; load:", {key: report[key] for key in keys}, report["latency_us"], flush=True)

    def until_answered(self, world: str, nodes: list[Server]) -> float:
        start, clients = time.monotonic(), [node.connect() for node in nodes]
        while all(self.code_of(client.call, "info", world=world) != "ok" for client in clients):
            self.assertLess(time.monotonic() - start, PATIENCE)
            time.sleep(0.02)
        return time.monotonic() - start

    def test_kill(self) -> None:
        def fault() -> float:
            self.nodes[1].kill()
            return self.until_answered(self.worlds[1], self.nodes[::2])

        self.under_load(fault, "--durable")

    def test_freeze(self) -> None:
        def fault() -> float:
            self.nodes[1].process.send_signal(signal.SIGSTOP)
            try:
                return self.until_answered(self.worlds[1], self.nodes[::2])
            finally:
                time.sleep(3)
                self.nodes[1].process.send_signal(signal.SIGCONT)

        self.under_load(fault, "--durable")

    def test_cut_off(self) -> None:
        def fault() -> float:
            self.relay.cut.set()
            seconds = self.until_answered(self.worlds[0], self.nodes[1:])
            time.sleep(3)
            self.relay.cut.clear()
            return seconds

        self.under_load(fault, "--durable")

    def restart_database(self) -> float:
        """The time from when it takes connections again."""
        self.database.crash()
        time.sleep(7)
        self.database.start()
        return max(self.until_answered(world, self.nodes) for world in self.worlds)

    def test_database_restart(self) -> None:
        self.under_load(self.restart_database, "--durable")

    def test_database_restart_under_matches_in_memory(self) -> None:
        self.under_load(self.restart_database)

    def upgrade(self) -> float:
        """The longest that a node took to exit."""
        longest = 0.0
        for _ in range(3):
            start = time.monotonic()
            self.assertEqual(self.nodes[0].stop(), 0)
            longest = max(longest, time.monotonic() - start)
            self.add_node("--listen", address(self.nodes.pop(0)))
            time.sleep(1)
        return longest

    def test_rolling_upgrade(self) -> None:
        self.under_load(self.upgrade, "--durable")

    def test_rolling_upgrade_under_matches_in_memory(self) -> None:
        self.under_load(self.upgrade)


if __name__ == "__main__":
    unittest.main()
