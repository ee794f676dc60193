"""Measures the figures in docs/cluster.md: figures.py [unittest's arguments]."""

import contextlib
import json
import signal
import subprocess
import tempfile
import time
import unittest
from typing import Callable

import numpy
from fleet import ClusterTest, FleetTest, address, memory_of, shared_database
from harness import PATIENCE, PROGRAM, Refused, Server, wait_until
from matches import terrain
from relay import Relay

LEVEL = terrain(357)  # 255,000 triangles.
LOAD = "shooter", "--matches", "6", "--tick-rate", "30", "--seconds", "15", "--json"


class Failures(FleetTest):
    """Each in turn, under `collided load`. Beside it, a writer on each node checks every acknowledged write."""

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


class Levels(ClusterTest):
    def setUp(self) -> None:
        super().setUp()
        self.use_shared_database()

    def start_matches(self, durable: bool, count: int) -> list[float]:
        """Asks each node in turn. A match has started once its holder has answered for it."""
        clients, times = {address(node): node.connect() for node in self.nodes}, []
        for number in range(count):
            world, client = f"match {time.monotonic()}", clients[address(self.nodes[number % 3])]
            start = time.perf_counter()
            client.call("create", world=world, **{"from": f"level {durable}"})
            try:
                client.batch(world)
            except Refused as moved:
                clients[moved.error["address"]].batch(world)
            times.append((time.perf_counter() - start) * 1000)
        return times

    def make_levels(self) -> None:
        self.start_nodes([self.url] * 3)
        for durable in (True, False):
            self.anywhere.call("create", world=f"level {durable}", dim=3, durable=durable)
            self.anywhere.batch(f"level {durable}", {"op": "put", "body": 1, "shape": LEVEL})
            print(
                f"the first matches on a level, durable {durable}:", [round(t) for t in self.start_matches(durable, 6)]
            )

    def test_time_to_start_a_match(self) -> None:
        self.make_levels()
        for durable in (True, False):
            times = sorted(self.start_matches(durable, 300))
            print(f"durable {durable}: p50 {times[150]:.1f}, p99 {times[-4]:.1f}, most {times[-1]:.1f} ms")

    def test_traffic_to_start_a_match(self) -> None:
        relay = self.stack.enter_context(contextlib.closing(Relay(self.database.port)))
        self.url = self.database.url(relay.port)
        self.make_levels()
        for durable in (True, False):
            before = relay.carried
            self.start_matches(durable, 300)
            print(f"durable {durable}: {(relay.carried - before) / 300:.0f} bytes a match")

    def hand_over(self, *flags: str) -> None:
        level = self.stack.enter_context(tempfile.NamedTemporaryFile("w", suffix=".obj"))
        numpy.savetxt(level, numpy.frombuffer(LEVEL["vertices"], "<f4").reshape(-1, 3), "v %g %g %g")
        numpy.savetxt(level, numpy.frombuffer(LEVEL["indices"], "<u4").reshape(-1, 3) + 1, "f %d %d %d")
        level.flush()
        self.start_nodes([self.url])
        old, client = self.nodes[0], self.nodes[0].connect()
        play = "shooter", "--matches", "100", "--seconds", "14", "--level", level.name, "--json"
        command = [PROGRAM, "load", *play, *flags, "--server", address(old)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as load:
            wait_until(lambda: client.call("status")["worlds"] > 100, "the matches have begun")
            new = self.add_node()
            time.sleep(4)
            before = memory_of(old)
            self.assertEqual(old.stop(), 0)
            after = memory_of(new)
            report = json.loads(load.communicate(timeout=PATIENCE)[0])
        print(old.log().splitlines()[-2:], f"{before / 2**20:.1f} MiB became {after / 2**20:.1f}")
        print({key: report[key] for key in ("ticks", "errors_by_code", "lost_connections", "latency_us")})

    def test_handover(self) -> None:
        self.hand_over("--tick-rate", "30")

    def test_handover_of_durable_matches(self) -> None:
        self.hand_over("--tick-rate", "5", "--durable")


def setUpModule() -> None:
    shared_database().configure("fsync", "on")


if __name__ == "__main__":
    unittest.main()
