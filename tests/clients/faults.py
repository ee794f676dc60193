"""What a client must do when connections, nodes and worlds fail."""

import socket
import ssl
from contextlib import contextmanager
from typing import Any, Iterator

import msgpack
from driving import LUAS, ClientTest
from harness import PATIENCE, wait_until

PUT = {"op": "put", "body": 1, "shape": {"type": "sphere", "radius": 1}}
# Unlike a put, it shows how often it was applied.
STEP = {"op": "move", "body": 1, "by": [1, 0]}
GET = {"op": "get", "body": 1}
UNAVAILABLE = {"code": "unavailable", "message": "the world is being taken over", "may_have_applied": True}
REFUSED = {**UNAVAILABLE, "may_have_applied": False}


def moved(address: str) -> dict[str, str]:
    return {"code": "moved", "message": "the world is elsewhere", "address": address}


def failed(code: str, may_have_applied: bool) -> dict[str, Any]:
    return {"error": {"code": code, "may_have_applied": may_have_applied}}


def stepped_to(x: int) -> dict[str, Any]:
    return {"results": [{"position": [x, 0]}]}


class Faults(ClientTest):
    def walker(self) -> str:
        world = self.new_world()
        self.expect({"results": [{}]}, self.send(world, PUT))
        return world

    def expect_steps(self, world: str, steps: int) -> None:
        self.assertEqual(
            self.direct.call("batch", world=world, ops=[GET])["results"][0]["bodies"][0]["position"][0], steps
        )

    def refusing_address(self) -> str:
        unheard = socket.socket()
        self.addCleanup(unheard.close)
        unheard.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{unheard.getsockname()[1]}"

    @contextmanager
    def timeout_of(self, seconds: float) -> Iterator[None]:
        """For a client that connected with a timeout of PATIENCE. Only what is meant to time out gets a short one."""
        self.expect({"timeout": PATIENCE}, self.driver.swap_timeout(seconds))
        yield
        self.driver.swap_timeout(PATIENCE)

    def test_queries_and_other_worlds_are_pipelined(self) -> None:
        world, other = self.new_world(), self.new_world()
        self.proxy.cues = ["hold"] * 3
        batches = [[world, [{"op": "scan"}]]] * 3 + [[other, [{"op": "remove", "body": 1}]]]
        self.expect([{"results": [{}]}] * 3 + [{"results": [{"missing": [1]}]}], self.driver.send(*batches))
        self.assertEqual(len(self.proxy.connections), 1)

    def test_a_lost_request_is_resent_and_its_late_copy_refused(self) -> None:
        world = self.walker()
        self.proxy.cues = ["lose request"]
        self.expect(stepped_to(1), self.send(world, STEP))
        self.assertEqual(self.direct.exchange(self.proxy.seen[-2])[2]["code"], "stale_revision")
        self.expect_steps(world, 1)

    def test_a_write_whose_reply_is_lost_is_applied_once(self) -> None:
        world = self.walker()
        self.proxy.cues = ["lose reply"]
        self.expect(failed("reply_lost", True), self.send(world, STEP))
        self.proxy.cues = ["lose request"]
        self.expect(stepped_to(2), self.send(world, STEP))

    def test_batches_keep_their_order_through_faults(self) -> None:
        world = self.walker()
        self.proxy.cues = ["lose request", "pass", "lose reply", "pass", UNAVAILABLE, "pass", "pass", "lose request"]
        answers = self.driver.send(*[[world, [op]] for op in [STEP, GET] * 4])
        self.expect([stepped_to(x) for x in (1, 2, 3, 4)], answers[::2])
        self.expect([{"results": [{"bodies": [{"position": [x, 0]}]}]} for x in (1, 2, 3, 4)], answers[1::2])

    def test_another_writer_does_not_fail_a_write_or_double_it(self) -> None:
        world = self.walker()
        for x, requests in (2, 2), (4, 1):
            self.direct.call("batch", world=world, ops=[STEP])
            self.proxy.seen.clear()
            self.expect(stepped_to(x), self.send(world, STEP))
            self.assertEqual(len(self.proxy.seen), requests)
        self.proxy.cues = ["lose reply"]
        self.expect(failed("no_reply", True), self.send(world, STEP))
        for cue in UNAVAILABLE, {"code": "unavailable", "message": "from a server that does not say"}:
            self.proxy.cues = [cue]
            self.expect(failed("unavailable", True), self.send(world, STEP))
        self.expect_steps(world, 5)

    def test_a_write_refused_for_certain_is_resent_beside_another_writer(self) -> None:
        world = self.walker()
        for x in 2, 4:  # First with the revision, then without.
            self.direct.call("batch", world=world, ops=[STEP])
            self.proxy.cues = [REFUSED, REFUSED]
            self.expect(stepped_to(x), self.send(world, STEP))

    def test_an_error_tells_whether_any_copy_may_have_applied(self) -> None:
        world = self.walker()
        full = {"code": "no_memory", "message": "the server is full"}
        for first, op, may_have_applied in (
            (REFUSED, STEP, False),
            ("lose reply", GET, False),
            ("lose reply", STEP, True),
        ):
            self.proxy.cues = [first, full]
            self.expect(failed("no_memory", may_have_applied), self.send(world, op))
        self.connect(self.proxy.address, timeout=PATIENCE)
        self.driver.open(world)
        self.proxy.default = REFUSED
        with self.timeout_of(1):
            answer = self.send(world, STEP)
        # The last try may be under way when time runs out.
        self.assertEqual(answer["error"]["may_have_applied"], answer["error"]["code"] == "no_reply")
        self.expect_steps(world, 1)

    def test_a_node_that_is_gone_does_not_hide_why_another_refuses(self) -> None:
        world = self.walker()
        self.connect(self.proxy.address, self.refusing_address(), timeout=PATIENCE)
        self.driver.open(world)
        self.proxy.default = REFUSED
        with self.timeout_of(1):
            answer = self.send(world, STEP)
        if answer["error"]["code"] != "no_reply":  # The last try may be under way when time runs out.
            self.expect_error("unavailable", answer, REFUSED["message"])
        self.expect_steps(world, 0)

    def test_a_create_or_drop_is_resent_only_if_it_has_not_run(self) -> None:
        self.proxy.cues = [REFUSED]
        world = self.new_world()
        self.proxy.cues = [UNAVAILABLE, REFUSED]
        self.expect(failed("unavailable", True), self.driver.drop(world))
        self.expect({}, self.driver.drop(world))
        self.expect_error("no_world", self.driver.info(world))

    def test_the_holder_is_remembered_while_no_other_node_can_name_it(self) -> None:
        world, holder = self.walker(), self.new_proxy()
        self.proxy.cues, self.proxy.default = [moved(holder.address)], REFUSED
        self.expect(stepped_to(1), self.send(world, STEP))
        self.proxy.seen.clear()
        holder.cues = ["lose request"]
        self.expect(stepped_to(2), self.send(world, STEP))
        self.assertEqual(self.proxy.seen, [])
        holder.cues = ["lose request"] * 3
        self.expect(stepped_to(3), self.send(world, STEP))

    def test_a_raw_write_is_never_resent(self) -> None:
        world = self.walker()
        self.proxy.cues = ["lose reply"]
        self.expect_error("no_reply", self.driver.call("batch", {"world": world, "ops": [STEP]}))
        self.expect_steps(world, 1)

    def test_a_replaced_world_is_told_by_its_epoch(self) -> None:
        world = self.walker()
        self.direct.call("create", world=world, dim=2, replace=True)
        self.proxy.cut()
        self.expect_error("stale_epoch", self.send(world, PUT))
        self.expect_error("stale_epoch", self.send(world, GET))
        self.driver.open(world)
        self.expect({"results": [{"bodies": []}]}, self.send(world, GET))

    def test_moved_is_followed_and_remembered_for_that_world(self) -> None:
        world, other, owner = self.walker(), self.walker(), self.new_proxy()
        self.proxy.cues = [moved(owner.address)]
        for x in 1, 2:
            self.expect(stepped_to(x), self.send(world, STEP))
        self.expect(stepped_to(1), self.send(other, STEP))
        self.assertEqual([message[3][0]["world"] for message in owner.seen], [world, world])

    def test_a_takeover_is_waited_out(self) -> None:
        second, third = self.new_proxy(), self.new_proxy()
        self.connect(self.refusing_address(), self.proxy.address, second.address)
        world = self.walker()
        self.proxy.down = True
        self.proxy.cut()
        second.cues = [moved(self.proxy.address), UNAVAILABLE, moved(third.address)]
        self.expect(stepped_to(1), self.send(world, STEP))
        self.assertEqual((len(second.seen), len(third.seen)), (3, 1))

    def test_a_frozen_node_is_left_for_another(self) -> None:
        self.connect(self.proxy.address, self.new_proxy().address, timeout=9)
        world = self.walker()
        self.proxy.default = "silence"
        self.expect(stepped_to(1), self.send(world, STEP))

    def test_a_timeout_tells_whether_the_request_was_sent(self) -> None:
        world = self.walker()
        self.connect(self.proxy.address, timeout=PATIENCE)
        self.driver.open(world)
        self.proxy.cues = ["silence"]
        with self.timeout_of(1):
            self.expect_error("no_reply", self.send(world, STEP), "timed out")
            wait_until(lambda: not self.proxy.cues, "the request has arrived")
            self.proxy.down = True
            self.expect_error("unreachable", self.send(world, STEP), self.proxy.address)
        self.proxy.down = False
        self.expect(stepped_to(1), self.send(world, STEP))

    def test_nonsense_ends_the_connection(self) -> None:
        world = self.walker()
        self.proxy.cues = [b"HTTP/1.1 400 Bad Request\r\n", b"\xc1", msgpack.packb([1, 999, None, {}])]
        self.expect(stepped_to(1), self.send(world, STEP))

    def test_connecting_names_what_is_wrong(self) -> None:
        first, second = self.refusing_address(), self.refusing_address()
        for address in first, second:
            self.expect_error("unreachable", self.driver.connect([first, second], {}), address)
        for address in "127.0.0.1:", "127.0.0.1:70000", "tcp://127.0.0.1:1", "":
            self.expect_error("bad_request", self.driver.connect([address], {}), "expected HOST:PORT")
        self.expect_error("bad_request", self.driver.connect([self.server, "7420"], {}), "expected HOST:PORT")
        self.expect_error("bad_request", self.driver.connect([], {}), "address")
        self.expect_error("bad_request", self.driver.connect([self.server], {"timeout": -1}), "timeout")
        self.connect(self.server.replace("127.0.0.1", "localhost"))

    def test_a_closed_client_stays_closed(self) -> None:
        world = self.walker()
        self.driver.close()
        self.expect_error("closed", self.send(world, STEP))

    def test_the_token_is_sent_on_every_connection(self) -> None:
        self.proxy.server = self.strict_server
        for options in {}, {"token": "open barley"}:
            self.expect_error("unauthorized", self.driver.connect([self.proxy.address], options))
        self.connect(self.proxy.address, token="open sesame")
        world = self.walker()
        self.proxy.cut()
        self.expect(stepped_to(1), self.send(world, STEP))

    def test_a_message_past_the_limit_fails_alone(self) -> None:
        self.connect(self.strict_server, token="open sesame")
        world = self.walker()
        large = {"op": "overlap", "count": 5000, "position": [0] * 10_000}
        answers = self.driver.send([world, [large]], [world, [GET]], [world, [STEP]])
        self.expect([{"error": {"code": "too_large"}}, {"results": [{}]}, stepped_to(1)], answers)
        self.assertIn("the request has", answers[0]["error"]["message"])

    def test_tls_checks_the_certificate(self) -> None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        ca = str(self.folder / "certificate.pem")
        context.load_cert_chain(ca, self.folder / "key.pem")
        proxy = self.new_proxy(context)
        named = proxy.address.replace("127.0.0.1", "localhost")
        if self.driver.name in LUAS:
            self.expect_error("bad_request", self.driver.connect([named], {"tls": True}), "does not speak TLS")
            return
        self.expect_error("unreachable", self.driver.connect([named], {"ca": "system"}), "certificate")
        self.expect_error("unreachable", self.driver.connect([proxy.address], {"ca": ca}), "cert")
        self.connect(named, ca=ca)
        world = self.walker()
        proxy.cues = ["lose request"]
        self.expect(stepped_to(1), self.send(world, STEP))
        rays = {"op": "ray", "count": 20_000, "from": [1, 3] * 20_000, "to": [1, -1], "fields": ["t"]}
        self.assertEqual(self.send(world, rays)["results"][0]["t"], [0.5] * 20_000)
