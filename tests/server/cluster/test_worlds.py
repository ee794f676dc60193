"""A healthy cluster."""

import collections
import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from contents import Writer, balls, contents, state
from fleet import FleetTest, address, ask_http
from harness import PATIENCE, Client, Refused, run, wait_until

# New worlds avoid a node that is late with its renewal. With this, none ever seems to be.
ALWAYS_PUNCTUAL = (
    "CREATE FUNCTION punctual() RETURNS trigger LANGUAGE plpgsql AS"
    " $$ BEGIN NEW.renewed = now() + interval '1 hour'; RETURN NEW; END $$;"
    "CREATE TRIGGER punctual BEFORE UPDATE ON collided_nodes FOR EACH ROW EXECUTE FUNCTION punctual();"
    "UPDATE collided_nodes SET renewed = now()"
)


def full_list(client: Client, **params: Any) -> Any:
    """A list that every node had its say in. After 1.5 s, one is given without those that have not answered."""
    deadline = time.monotonic() + PATIENCE
    while (start := time.monotonic()) < deadline:
        page = client.call("list", **params)
        if time.monotonic() - start < 1.5:
            return page
    raise AssertionError("every list ran out of patience with a node")


class Worlds(FleetTest):
    def test_any_node_creates_and_lists_and_the_holder_does_the_rest(self) -> None:
        clients = [node.connect() for node in self.nodes]
        self.database.sql(ALWAYS_PUNCTUAL)
        names = [f"match {number:02} é" for number in range(12)]
        for number, name in enumerate(names):
            self.assertTrue(clients[1].call("create", world=name, dim=2, durable=number % 2 == 0)["created"])
            self.anywhere.batch(name, balls(1, number + 1), {"op": "commit", "tick": number})
        self.assertEqual(list(collections.Counter(map(self.holder, names)).values()), [4, 4, 4])

        infos = [self.anywhere.call("info", world=name) for name in names]
        for node, client in zip(self.nodes, clients):
            self.assertEqual(full_list(client), {"worlds": infos, "more": False})
            self.assertEqual(full_list(client, after=names[2], limit=4), {"worlds": infos[3:7], "more": True})
            self.assertEqual(self.code_of(client.call, "info", world="none"), "no_world")
            name = next(name for name in names if self.holder(name) is not node)
            for method, params in (("info", {}), ("drop", {}), ("batch", {"ops": []})):
                with self.assertRaises(Refused) as caught:
                    client.call(method, world=name, **params)
                self.assertEqual(
                    (caught.exception.code, caught.exception.error["address"]), ("moved", address(self.holder(name)))
                )

        for name in names[:2]:
            self.anywhere.batch(name, balls(100, 1))
            for client in clients:
                self.assertEqual(self.code_of(client.call, "create", world=name, dim=2), "exists")
                self.assertEqual(self.code_of(client.call, "create", world=name, dim=3, reuse=True), "exists")
                reused = client.call("create", world=name, dim=2, reuse=True)
                self.assertEqual(reused, {**self.anywhere.call("info", world=name), "created": False})
            self.anywhere.call("drop", world=name)
            self.assertEqual({self.code_of(client.call, "info", world=name) for client in clients}, {"no_world"})

        clients[0].call("create", world="brief", dim=2, ttl=0.01)
        wait_until(lambda: len(clients[2].call("list")["worlds"]) == 10, "the ttl has run out")

    def test_from_and_replace_work_across_nodes(self) -> None:
        target = self.create_on(self.nodes[2], "target")["world"]
        for durable in (False, True):
            source, writer = self.create_on(self.nodes[0], f"level {durable}", dim=3, durable=durable)["world"], Writer(
                3, 3
            )
            for number, node in enumerate(self.nodes):
                client, copy = node.connect(), f"copy {durable} {number}"
                for _ in range(5):
                    self.anywhere.batch(source, *writer.batch())
                expected = contents(self.anywhere, source)
                client.call("create", world=copy, **{"from": source})
                self.assertEqual(contents(self.anywhere, copy), expected)
                info = client.call("create", world=target, replace=True, durable=number == 1, **{"from": source})
                del info["created"]
                self.assertEqual(state(self.nodes[2].connect(), target), (info, expected))
                self.assertEqual(self.code_of(client.call, "create", world="x", **{"from": "none"}), "no_world")
                self.assertEqual(
                    self.code_of(client.call, "create", world="x", dim=2, **{"from": source}), "bad_request"
                )
            self.anywhere.call("create", world=source, replace=True, durable=True, **{"from": source})
            self.assertEqual(contents(self.anywhere, source), expected)

    def test_replace_keeps_a_world_durable_unless_told(self) -> None:
        self.anywhere.call("create", world="w", dim=2, durable=True)
        for history, node in enumerate(self.nodes):
            self.assertTrue(node.connect().call("create", world="w", dim=2, replace=True, history=history)["durable"])
        self.assertEqual(self.database.sql("SELECT durable, history FROM collided_worlds"), "t|2")
        self.assertFalse(self.anywhere.call("create", world="w", dim=2, replace=True, durable=False)["durable"])

    def test_racing_creates_make_one_world(self) -> None:
        clients = [node.connect() for node in self.nodes * 2]
        with ThreadPoolExecutor(len(clients)) as threads:
            for name in "abcde":
                infos = list(threads.map(lambda c: c.call("create", world=name, dim=2, reuse=True), clients))
                self.assertEqual(sum(info["created"] for info in infos), 1)
                self.assertEqual(len({info["epoch"] for info in infos}), 1)
                infos = list(threads.map(lambda c: c.call("create", world=name, dim=3, replace=True), clients))
                self.assertIn(self.anywhere.call("info", world=name)["epoch"], [info["epoch"] for info in infos])

    def test_records_are_compacted(self) -> None:
        node = self.nodes[1]
        world = self.create_on(node, "w", durable=True)["world"]
        for step in range(40):  # 2.8 MB
            self.anywhere.batch(world, balls(1, 2000, step))
        expected = state(self.anywhere, world)
        self.assertEqual(node.stop(), 0)
        records = f"SELECT count(*) FROM collided_records JOIN collided_worlds ON id = world WHERE name = '{world}'"
        self.assertLess(int(self.database.sql(records)), 12)
        self.assertEqual(state(self.anywhere, world), expected)

    def test_a_damaged_world_is_refused_and_can_be_dropped(self) -> None:
        world = self.create_on(self.nodes[1], "w", durable=True)["world"]
        self.stop_all()
        self.database.sql("UPDATE collided_records SET data = set_byte(data, 9, 255)")
        self.add_node()
        self.assertEqual(self.code_of(self.anywhere.call, "info", world=world), "storage")
        self.anywhere.call("drop", world=world)

    def test_the_viewer_and_the_gateway_name_the_holder(self) -> None:
        params = {"world": self.create_on(self.nodes[2], "w")["world"]}
        for path in ("/view/frame", "/v1/info"):
            self.assertEqual(ask_http(self.nodes[2], path, params)[0], 200)
            status, answer = ask_http(self.nodes[0], path, params)
            self.assertEqual((status, json.loads(answer).get("address")), (421, address(self.nodes[2])))
            self.assertEqual(ask_http(self.nodes[0], path, {"world": "none"})[0], 404)

    def test_the_commands_follow_moved(self) -> None:
        world = self.create_on(self.nodes[2], "w")["world"]
        self.anywhere.batch(world, balls(1, 10))
        with tempfile.TemporaryDirectory() as folder:
            for number, node in enumerate(self.nodes[:2]):
                file, servers = f"{folder}/w.collided", ("--server", f"{address(node)},{address(self.nodes[0])}")
                for command in (
                    ("export", file, "--world", world),
                    ("import", file, "--world", f"back {number}"),
                    ("import", file, "--world", f"back {number}", "--replace", "--durable"),
                    ("call", "info", json.dumps({"world": f"back {number}"})),
                ):
                    result = run(*command, *servers)
                    self.assertEqual(result.returncode, 0, result.stderr)
                self.assertEqual(json.loads(result.stdout)["bodies"], 10)
