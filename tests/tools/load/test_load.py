"""`collided load` against the real server. No test asks it to be fast: only stalls that a test causes are timed."""

import contextlib
import os
import signal
import socket
import time
from typing import Any

from harness import ROOT, run, wait_until
from running import SMALL, Gate, ProgramTest, address, is_ticking, names, serve, wait_for_ticks

LEVELS = ROOT / "tests/tools/import/samples"
BRIEF = ("--seconds", "0.2", "--tick-rate", "100")


class Scenarios(ProgramTest):
    def assert_sound(self, figures: Any, ticks: int) -> None:
        self.assertEqual((figures["ticks"], figures["errors"], figures["lost_connections"]), (ticks, 0, 0))
        self.assertEqual(figures["wrong"], 0, figures.get("first_wrong"))
        self.assertGreater(figures["verified"], ticks / 2)

    def test_each_is_right_and_counts_what_the_server_counts(self) -> None:
        for scenario in ("shooter", "platformer", "mmo", "rays", "sweeps"):
            with self.subTest(scenario), serve() as server:
                client = server.connect()
                client.call("create", world="theirs", dim=2)
                figures = self.figures("load", scenario, *SMALL, *BRIEF, "--verify", "--server", address(server))
                self.assert_sound(figures, 40)
                latency = figures["latency_us"]
                self.assertTrue(0 < latency["p50"] <= latency["p99"] <= latency["p999"] <= latency["max"])
                self.assertEqual(names(client), ["theirs"])
                if scenario in ("rays", "sweeps"):  # Setting up takes one more tick of each match.
                    self.assertEqual(client.call("status")["rows"][scenario[:-1]] * 40, figures["queries"] * 42)

    def test_the_users_own_level(self) -> None:
        for scenario, level in (("shooter", "room.obj"), ("platformer", "cave.tmx"), ("mmo", "cave.tmx")):
            with self.subTest(scenario):
                options = ("--level", LEVELS / level, "--matches", 2, "--verify")
                self.assert_sound(self.figures("load", scenario, *BRIEF, *options), 40)

    def test_threads_share_connections_and_durable_worlds(self) -> None:
        options = ("--matches", 5, "--connections", 3, "--threads", 2, "--durable", "--verify", "--bodies", 50)
        self.assert_sound(self.figures("load", "shooter", "--seconds", 0.2, "--tick-rate", 20, *options), 20)

    def test_verify_notices_a_world_that_is_not_the_level(self) -> None:
        for scenario in ("rays", "platformer", "shooter"):
            with self.subTest(scenario), serve() as server, contextlib.closing(Gate(server)) as gate:
                client = server.connect()
                with self.started("load", scenario, *SMALL, "--verify", "--server", gate.address, "--seconds", 1) as r:
                    gate.open_until(lambda: is_ticking(client), "the matches tick")
                    for world in wait_for_ticks(client):
                        client.batch(world, *({"op": "remove", "body": body} for body in range(1, 400)))
                    gate.open_until(lambda: r.process.poll() is not None, "the run has ended")
                    figures = r.figures(1)
                self.assertGreater(figures["wrong"], 0)
                self.assertRegex(figures["first_wrong"], r"match \d, tick \d+, .* body \d+")


class Honesty(ProgramTest):
    def frozen(self, who: str, seconds: float) -> Any:
        """One match has 240 ticks, so a tester that waited for each reply would see the stall in under 1% of them.

        The stall is long, so that one which the machine adds to the other process does not shift the blame.
        """
        options = ("--bodies", 50, "--matches", 1, "--seconds", 2.4, "--tick-rate", 100)
        earliest_end = time.monotonic() + 2.4
        with serve() as server, self.started("load", "shooter", *options, "--server", address(server)) as load:
            wait_for_ticks(server.connect())
            process = server.process if who == "server" else load.process
            process.send_signal(signal.SIGSTOP)
            ticks_held_up = 100 * min(seconds, earliest_end - time.monotonic())
            time.sleep(seconds)
            process.send_signal(signal.SIGCONT)
            figures = load.figures()
        self.assertEqual(figures["ticks"], 240)
        self.assertGreater(figures["latency_us"]["p99"], 0.8 * seconds * 1e6)
        self.assertGreater(figures["late_ticks"], 0.8 * ticks_held_up)
        return figures["tester"]

    def test_a_frozen_server_shows_in_p99(self) -> None:
        self.assertFalse(self.frozen("server", 4)["bottleneck"])

    def test_a_frozen_tester_says_so(self) -> None:
        self.assertTrue(self.frozen("tester", 2)["bottleneck"])

    def test_every_tick_is_counted_when_the_server_dies(self) -> None:
        options = (*SMALL, "--seconds", 2.5, "--timeout", 2.5)
        with serve() as server, self.started("load", "shooter", *options, "--server", address(server)) as load:
            wait_for_ticks(server.connect())
            server.kill()
            figures = load.figures(1)
        self.assertEqual((figures["ticks"], figures["lost_connections"]), (300, 2))
        self.assertGreater(figures["errors_by_code"]["unreachable"], 0)
        self.assertEqual(figures["errors"], sum(figures["errors_by_code"].values()))
        self.assertIn("may be left", load.log)

    def test_it_goes_on_after_a_restart_and_makes_a_lost_world_again(self) -> None:
        # While this is open the system gives its port to nobody, but a server that names it may listen there.
        reservation = socket.socket()
        self.addCleanup(reservation.close)
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        flags = ("--data", str(self.folder), "--listen", f"127.0.0.1:{reservation.getsockname()[1]}")
        options = (*SMALL, "--durable", "--verify", "--seconds", 50, "--tick-rate", 20)
        with serve(*flags) as first:
            with self.started("load", "platformer", *options, "--server", address(first)) as load:
                wait_for_ticks(first.connect())
                first.kill()
                with serve(*flags) as second:
                    client = second.connect()
                    lost = wait_for_ticks(client)[0]
                    client.call("drop", world=lost)
                    wait_until(lambda: lost in names(client), "the world is back")
                    wait_until(lambda: client.call("info", world=lost)["revision"] > 3, "it ticks")
                    load.process.terminate()
                    figures = load.figures(128 + signal.SIGTERM)
                    self.assertEqual(names(client), [])
        self.assertGreater(figures["errors_by_code"]["no_world"], 0)
        self.assertEqual((figures["lost_connections"], figures["wrong"]), (2, 0))


class Command(ProgramTest):
    def test_ctrl_c_reports_and_removes_its_worlds(self) -> None:
        with serve() as server, self.started(
            "load", "mmo", *SMALL, "--seconds", 50, "--server", address(server)
        ) as load:
            client = server.connect()
            wait_for_ticks(client)
            os.killpg(load.process.pid, signal.SIGINT)
            figures = load.figures(130)
            self.assertEqual(names(client), [])
        self.assertTrue(figures["interrupted"])
        self.assertLess(figures["seconds"], 50)

    def test_the_budget_sets_the_exit_code(self) -> None:
        self.assertTrue(self.figures("load", "rays", *SMALL, *BRIEF, "--budget", 60000)["within_budget"])
        missed = self.figures("load", "rays", *SMALL, *BRIEF, "--budget", 0.001, code=1)
        self.assertEqual((missed["within_budget"], missed["late_ticks"]), (False, 40))

    def test_the_report_always_says_whether_the_budget_held(self) -> None:
        page = self.folder / "report.html"
        for options, code, verdict in [
            (("--budget", "60000"), 0, "The budget of 60 s held: 0 of 40 ticks were late"),
            (("--budget", "0.001"), 1, "The budget of 1 µs did not hold: 40 of 40 ticks were late"),
            ((), 0, r"The budget of \S+ ms \(one tick\) (held|did not hold): \d+ of 40 ticks were late"),
        ]:
            done = run("load", "rays", *map(str, SMALL + BRIEF), *options, "--report", str(page))
            self.assertEqual(done.returncode, code, done.stderr)
            self.assertRegex(done.stdout, verdict)
            self.assertRegex(page.read_text(), verdict)

    def test_a_run_that_never_starts_leaves_the_page_as_it_was(self) -> None:
        new, old = self.folder / "new.html", self.folder / "old.html"
        old.write_text("yesterday")
        with socket.socket() as unheard:
            unheard.bind(("127.0.0.1", 0))
            for page in (new, old):
                self.refusal(
                    "load", "rays", "--server", f"127.0.0.1:{unheard.getsockname()[1]}", "--report", page, code=3
                )
        self.assertEqual((new.exists(), old.read_text()), (False, "yesterday"))

    def test_the_search_ends_at_what_the_server_can_hold(self) -> None:
        options = ("platformer", *SMALL, "--find-capacity", "--seconds", 0.05, "--budget")
        with serve("--max-worlds", "6") as server:  # One is the level.
            found = self.figures("load", *options, 60000, "--server", address(server))
            self.assertEqual(names(server.connect()), [])
        self.assertEqual([run["matches"] for run in found["capacity"]["runs"]], [2, 4, 8, 6, 5])
        self.assertEqual((found["capacity"]["matches"], found["settings"]["matches"]), (5, 5))
        self.assertEqual(self.figures("load", *options, 0.001, code=1)["capacity"]["matches"], 0)
        capped = self.figures("load", *options, 60000, "--max-matches", 3)["capacity"]
        self.assertEqual((capped["matches"], capped["limited_by"]), (3, "max_matches"))

    def test_the_table_and_the_page(self) -> None:
        level, page = self.folder / "<b>&.obj", self.folder / "report.html"
        level.write_bytes((LEVELS / "room.obj").read_bytes())
        done = run("load", "sweeps", *BRIEF, "--level", str(level), "--report", str(page))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stdout, r"(?s)ticks +80\n.*p99\.9.*latency.*up to .*#")
        html = page.read_text()
        self.assertEqual(html.count("<svg"), 2)
        self.assertIn("&#60;b&#62;&#38;.obj", html)
        self.assertNotRegex(html, r"https?:|<script|\bnan\b|\binf\b")

    def test_a_token(self) -> None:
        token = self.folder / "token"
        token.write_text("a token of some length\n")
        with serve("--token-file", str(token)) as server:
            options = ("rays", *BRIEF, "--level", LEVELS / "room.obj", "--server", address(server))
            self.assertIn("unauthorized", self.refusal("load", *options))
            self.assertEqual(self.figures("load", *options, "--token-file", token)["errors"], 0)

    def test_mistakes_are_named(self) -> None:
        self.assertIn("shooter", self.refusal("load", "racing", code=2))
        self.assertIn("--players", self.refusal("load", "rays", "--players", 3, code=2))
        self.assertIn("needs a 3D level", self.refusal("load", "shooter", "--level", LEVELS / "cave.tmx"))
        self.assertIn("was not loaded", self.refusal("load", "rays", "--level", self.folder / "missing.obj"))
        self.assertIn("cannot write", self.refusal("load", "rays", "--report", self.folder / "missing/page.html"))
