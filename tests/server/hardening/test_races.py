"""Clients write, query, copy and drop the same worlds, over TCP and HTTP, and hang up. races.sh runs it under TSan."""

import collections
import concurrent.futures
import signal
import tempfile
import unittest

from common import LONG
from contents import state
from harness import UNHURRIED, Server, serve
from traffic import Visitor

CLIENTS = 8
ACTIONS = 1000 if LONG else 80


def visit(server: Server, seed: int) -> collections.Counter[str]:
    visitor = Visitor(server, seed)
    with visitor.client:
        for _ in range(ACTIONS):
            visitor.act()
    return visitor.done


class Races(unittest.TestCase):
    def test_everything_at_once(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            with serve("--threads", "3", "--data", folder, "--http", "127.0.0.1:0", *UNHURRIED) as server:
                with concurrent.futures.ThreadPoolExecutor(CLIENTS) as pool:
                    visits = [pool.submit(visit, server, seed) for seed in range(CLIENTS)]
                    server.process.send_signal(signal.SIGHUP)
                done = sum((visit.result() for visit in visits), collections.Counter())
            print(dict(done))
            self.assertGreater(done.total() - done["refused"], CLIENTS * ACTIONS // 5)
            with serve("--data", folder, *UNHURRIED) as server:
                client = server.connect()
                for info in client.call("list")["worlds"]:
                    if "ttl" not in info:
                        self.assertEqual(len(state(client, info["world"])[1][1]["bodies"]), info["bodies"])


if __name__ == "__main__":
    unittest.main()
