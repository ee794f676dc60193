"""PostgreSQL as it is run in earnest: with standbys, poolers, other defaults and a clock that jumps."""

import subprocess
import time

from contents import balls, state
from database import program, url_of
from fleet import ClusterTest
from harness import wait_until
from matches import terrain


class Failover(ClusterTest):
    def setUp(self) -> None:
        super().setUp()
        self.primary = self.own_database(own_clock=True)
        self.standby = self.own_database(self.primary, own_clock=True)
        self.url = url_of(self.primary.port, self.standby.port)

    def test_what_a_lagging_standby_lacks_is_stored_again(self) -> None:
        self.start_nodes([self.url] * 2)
        self.anywhere.call("create", world="old", dim=2, durable=True)
        self.anywhere.batch("old", balls(1, 1))
        self.anywhere.call("create", world="dropped", dim=2)
        self.anywhere.call("info", world="dropped")
        self.standby.catch_up_with(self.primary)
        self.standby.configure("primary_conninfo", "")
        wait_until(lambda: not self.primary.sql("SELECT 1 FROM pg_stat_replication"), "the standby gets no more")

        self.anywhere.call("drop", world="dropped")
        self.anywhere.batch("old", balls(2, 1))
        # A sequence is logged 32 values ahead, so it takes more worlds than that for one to repeat itself.
        lost = {f"lost {number}": number % 4 > 0 for number in range(48)}
        for world, durable in lost.items():
            self.anywhere.call("create", world=world, dim=2, durable=durable)
            self.anywhere.batch(world, balls(1, 1))
        self.anywhere.call("create", world="level", dim=3, durable=True)
        self.anywhere.batch("level", {"op": "put", "body": 1, "shape": terrain(100)})
        holders = {world: self.holder(world).connect() for world in ["old", "level", *lost]}
        expected = {world: state(client, world) for world, client in holders.items()}

        self.primary.crash()
        self.standby.promote()
        for number in range(48):
            expected[f"new {number}"] = self.anywhere.call("create", world=f"new {number}", dim=2, durable=True), None
        for world in ["old", *lost]:
            wait_until(lambda: self.code_of(holders[world].batch, world, balls(7, 1)) == "ok", "it takes writes")
            after = state(holders[world], world)
            self.assertEqual(after[0]["bodies"], expected[world][0]["bodies"] + 1)
            expected[world] = after
        listed = lambda: {info["world"] for info in self.anywhere.call("list")["worlds"]}  # noqa: E731
        wait_until(lambda: listed() == set(expected), "the directory is whole")

        for world in expected.keys() - holders.keys():
            expected[world] = state(self.anywhere, world)
            self.assertEqual(expected[world][0]["revision"], 0)
        self.stop_all()
        client = self.add_node().connect()
        self.assertEqual({world: state(client, world) for world in expected}, expected)

    def test_a_primary_that_turns_read_only_is_left_and_clocks_may_jump(self) -> None:
        self.start_nodes([self.url] * 3)
        durable, passing = self.scribes(durable=True), self.scribes()
        self.standby.set_clock(3600)
        self.primary.configure("default_transaction_read_only", "on")
        self.standby.catch_up_with(self.primary)
        self.standby.promote()
        for scribe in durable:
            scribe.progress()
        for ahead in (3610, -7200, 0, 10, 20, 30, 40, 50):  # Past the 6 s in which nodes judge nobody after a failover.
            self.standby.set_clock(ahead)
            self.anywhere.call("create", world=f"at {ahead}", **{"from": passing[0].world})
            time.sleep(1)
        self.assertGreater(float(self.standby.sql("SELECT extract(epoch FROM now())")), time.time() + 40)
        self.assert_nothing_lost(durable + passing)
        self.assertEqual([self.holder(scribe.world) for scribe in durable + passing], self.nodes * 2)
        self.assertEqual(self.standby.sql("SELECT count(*), max(term) FROM collided_nodes"), "3|0")


SETTINGS = "transaction_isolation", "synchronous_commit", "lock_timeout", "statement_timeout", "enable_seqscan", "jit"
READ_SETTINGS = "concat_ws(' ', " + ", ".join(f"current_setting('{name}')" for name in SETTINGS) + ")"


class Sessions(ClusterTest):
    """The database's defaults are not the ones that nodes need."""

    def setUp(self) -> None:
        super().setUp()
        self.use_shared_database()
        for setting in ("default_transaction_isolation = serializable", "synchronous_commit = off"):
            self.database.sql(f"ALTER ROLE collided SET {setting}")
        self.stack.callback(self.database.sql, "ALTER ROLE collided RESET ALL")

    def work(self) -> None:
        self.start_nodes([self.url] * 3)
        self.database.sql(
            "SET ROLE collided; CREATE TABLE seen (settings text);"
            "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS"
            f" $$ BEGIN INSERT INTO seen SELECT {READ_SETTINGS}; RETURN NULL; END $$;"
            "CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON collided_records INITIALLY DEFERRED"
            " FOR EACH ROW EXECUTE FUNCTION note()"
        )
        scribes = self.scribes(durable=True) + self.scribes()
        creates = [
            (client, client.start("create", world=f"copy {client.socket.fileno()}", **{"from": scribe.world}))
            for scribe in scribes
            for client in (node.connect() for node in self.nodes)
        ]
        self.assertEqual({client.finish(request)["created"] for client, request in creates}, {True})
        self.assertEqual(self.nodes.pop().stop(), 0)
        self.assert_nothing_lost(scribes)
        self.assertEqual(self.database.sql("SELECT DISTINCT settings FROM seen"), "read committed on 1500ms 0 off off")

    def test_directly(self) -> None:
        self.work()

    def test_behind_a_pooler_nothing_leaks_to_other_programs(self) -> None:
        self.url = url_of(self.stack.enter_context(self.database.pooler()))
        self.work()
        left = "(SELECT count(*) FROM pg_listening_channels()), (SELECT count(*) FROM pg_prepared_statements)"
        look = f"-cSELECT {READ_SETTINGS}, {left}"
        seen = subprocess.run([program("psql"), "-XAt", self.url, *[look] * 6], capture_output=True, text=True)
        self.assertEqual(seen.stdout.splitlines(), ["serializable off 0 0 on on|0|0"] * 6)
