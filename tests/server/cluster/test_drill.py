"""Faults in a seeded order, under writers that share worlds. What became of every write is checked.

By default each kind of fault comes once. With COLLIDED_DRILL_SECONDS they go on for that long, and often two at a time.
COLLIDED_DRILL_SEED chooses them. The database has a synchronous standby, so nothing that was acknowledged may be lost.
"""

import collections
import contextlib
import os
import random
import signal
import time
from typing import Iterator

from database import Database, poll, url_of
from fleet import ClusterTest, Follower, address
from harness import PATIENCE, Refused, Server
from ledger import Creator, Ledger, Worker, Writer
from matches import terrain

FAULTS = "kill", "freeze", "handover", "failover", "clock_step"


class Drill(ClusterTest):
    def setUp(self) -> None:
        super().setUp()
        self.rng = random.Random(int(os.getenv("COLLIDED_DRILL_SEED", 1)))
        self.primary = Database(own_clock=True)
        self.stack.callback(lambda: self.primary.close())
        self.standby = Database(self.primary, own_clock=True)
        self.stack.callback(lambda: self.standby.close())
        self.primary.configure("synchronous_standby_names", "*")
        self.url = url_of(self.primary.port, self.standby.port)
        self.start_nodes([self.url] * 3)
        self.anywhere = self.stack.enter_context(Follower(self.nodes, timeout=10))

    def restart(self, node: Server) -> None:
        self.add_node("--listen", address(node))
        self.nodes.remove(node)

    # Each fault begins on entry, and is over on exit.

    @contextlib.contextmanager
    def kill(self, node: Server) -> Iterator[None]:
        node.kill()
        yield
        self.restart(node)

    @contextlib.contextmanager
    def freeze(self, node: Server) -> Iterator[None]:
        end = time.monotonic() + self.rng.uniform(2, 9)  # Shorter than a lease, longer, or just at its end.
        node.process.send_signal(signal.SIGSTOP)
        try:
            yield
            time.sleep(max(0, end - time.monotonic()))
        finally:
            node.process.send_signal(signal.SIGCONT)

    @contextlib.contextmanager
    def handover(self, node: Server) -> Iterator[None]:
        node.process.terminate()
        yield
        self.assertEqual(node.process.wait(PATIENCE), 0, node.log()[-2000:])
        self.restart(node)

    @contextlib.contextmanager
    def failover(self, _: Server) -> Iterator[None]:
        with contextlib.closing(self.primary) as old:  # Until then it keeps its port for the new standby.
            old.crash()
            self.standby.promote()
            self.primary = self.standby
            self.standby = Database(self.primary, own_clock=True, port=old.port)
        self.primary.configure("synchronous_standby_names", "*")
        self.standby.set_clock(self.rng.choice([-30, 0, 30]))
        yield

    @contextlib.contextmanager
    def clock_step(self, _: Server) -> Iterator[None]:
        self.primary.set_clock(self.rng.choice([-3600, -10, 10, 3600]))
        yield
        time.sleep(1)

    def rounds(self) -> Iterator[list[str]]:
        end = time.monotonic() + float(os.getenv("COLLIDED_DRILL_SECONDS", 0))
        yield from ([fault] for fault in self.rng.sample(FAULTS, len(FAULTS)))
        while time.monotonic() < end:
            yield self.rng.sample(FAULTS, self.rng.randint(1, 2))

    def open_world(self, name: str, durable: bool) -> Ledger:
        info = self.anywhere.call("create", world=name, durable=durable, history=8, reuse=True, **{"from": "level"})
        ledger = Ledger(info)
        self.workers[name] = [Writer(self.nodes, ledger), Writer(self.nodes, ledger)]
        return ledger

    def check_or_reopen(self, ledger: Ledger, may_be_lost: bool) -> Ledger:
        try:
            ledger.check(self.anywhere)
            return ledger
        except Refused as refusal:
            if refusal.code != "no_world" or ledger.durable or not may_be_lost:
                raise
        self.tally["worlds in memory that went with their node"] += 1
        self.stop_workers(ledger.world)
        return self.open_world(f"{ledger.world.split()[0]} {sum(self.tally.values())}", False)

    def stop_workers(self, name: str) -> None:
        for worker in self.workers.pop(name):
            worker.stop()
            self.tally += worker.tally

    def test_every_write_is_accounted_for(self) -> None:
        self.anywhere.call("create", world="level", dim=3, durable=True)
        self.anywhere.batch("level", {"op": "define", "name": "ground", "shape": terrain(100)})
        creator = Creator(self.nodes)
        self.workers: dict[str, list[Worker]] = {"creator": [creator]}
        self.tally: collections.Counter[str] = collections.Counter()
        self.stack.callback(lambda: [worker.stopping.set() for group in self.workers.values() for worker in group])
        durable = [self.open_world(f"durable{number}", True) for number in range(3)]
        in_memory = [self.open_world(f"memory{number}", False) for number in range(3)]

        for faults in self.rounds():
            victims = dict(zip(faults, self.rng.sample(self.nodes, len(faults))))
            doomed = [node for fault, node in victims.items() if fault in ("kill", "freeze")]
            # A world may also be handed to a node that then fails.
            at_risk = [bool(doomed) and ("handover" in faults or self.holder(w.world) in doomed) for w in in_memory]
            self.tally.update(faults)
            print(time.strftime("%T"), *faults, flush=True)
            with contextlib.ExitStack() as going_on:
                for fault in faults:
                    going_on.enter_context(getattr(self, fault)(victims[fault]))
                    time.sleep(self.rng.uniform(0, 0.3))
            self.await_leases()
            in_memory = [self.check_or_reopen(ledger, risk) for ledger, risk in zip(in_memory, at_risk)]
            for worker in (worker for group in self.workers.values() for worker in group):
                worker.progress()

        for name in list(self.workers):
            self.stop_workers(name)
        self.stop_all()  # So that what is checked comes out of the database.
        self.add_node()
        for ledger in durable + in_memory:
            ledger.check(self.anywhere)
        creator.check(self.anywhere)
        print(*(f"{count} {what}" for what, count in sorted(self.tally.items())), sep="\n")

    def await_leases(self) -> None:
        """Until the cluster has just the nodes that run, and each has renewed its lease."""
        read = "SELECT id, renewals FROM collided_nodes"
        before = set(self.primary.sql(read).split())
        poll(lambda: len(now := set(self.primary.sql(read).split())) == 3 and not now & before, "all have renewed")
