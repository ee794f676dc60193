"""Memory and open files stay flat under a steady load of everything: for 10 minutes in the long form."""

import statistics
import tempfile
import time
import unittest

from common import LONG, MEGABYTE, memory, open_files
from harness import UNHURRIED, serve, wait_until
from traffic import Visitor

# Thread pools and the allocator keep what their busiest moment took, so the load starts with that moment.
WARMING_ACTIONS = 3000 if LONG else 300
PERIODS = 10
PERIOD_SECONDS = 60 if LONG else 0
PAUSE_SECONDS = 0.02 if LONG else 0
LEAST_ACTIONS = 50
LEEWAY = 8 if LONG else 16  # Megabytes. Each thread that a pool adds takes one.


class Soak(unittest.TestCase):
    def act(self) -> None:
        self.actions += 1
        self.visitors[self.actions % len(self.visitors)].act()
        if self.actions % 3 == 0:
            self.regular.client.batch("lasting", *self.regular.player.turn(4, 6))

    def run_period(self) -> list[float]:
        """The medians, in megabytes, of resident memory and of what the server counts."""
        samples, end = [], time.monotonic() + PERIOD_SECONDS
        while len(samples) < LEAST_ACTIONS or time.monotonic() < end:
            time.sleep(PAUSE_SECONDS)
            self.act()
            samples.append((memory(self.regular.server), self.regular.client.call("status")["memory_bytes"]))
        return [round(statistics.median(values) / MEGABYTE, 1) for values in zip(*samples)]

    def test_memory_stays_flat(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            with serve("--threads", "2", "--data", folder, "--http", "127.0.0.1:0", *UNHURRIED) as server:
                # What the viewer holds follows the clock, and takes longer than the short form to level out.
                self.regular, *self.visitors = everyone = [Visitor(server, seed, views=LONG) for seed in range(5)]
                server.clients += [visitor.client for visitor in everyone]
                # This world lasts throughout, while its bodies, shapes and history turn over.
                self.regular.client.call("create", world="lasting", dim=2, history=64, durable=True)
                wait_until(lambda: self.regular.client.call("status")["connections"] == 5, "all are accepted")
                self.actions, files = 0, open_files(server)
                for _ in range(WARMING_ACTIONS):
                    self.act()
                resident, counted = zip(*[self.run_period() for _ in range(PERIODS)])
                print(f"{self.actions} actions; MB resident {resident}, counted {counted}")
                for levels in (resident, counted):
                    self.assertLess(levels[-1], max(levels[:3]) + LEEWAY)
                wait_until(lambda: open_files(server) <= files + 8, "connections that have ended are closed")


if __name__ == "__main__":
    unittest.main()
