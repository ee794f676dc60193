"""The gateway, the guards, the metrics, the health checks and `collided status`, on a real server."""

import base64
import contextlib
import http.client
import json
import re
import resource
import select
import socket
import struct
import subprocess
import tempfile
import types
import unittest
from pathlib import Path

from harness import PROGRAM, UNHURRIED, Refused, column, run, serve, wait_until

JSON = {"Content-Type": "application/json"}
BALL = {"op": "put", "body": 1, "shape": {"type": "sphere", "radius": 1}, "position": [5, 0]}
RAY = {"op": "ray", "from": [0, 0], "to": [10, 0.1]}


class HttpTest(unittest.TestCase):
    def start(self, *flags, **options):
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        self.server = stack.enter_context(serve("--http", "127.0.0.1:0", *UNHURRIED, *flags, **options))

    def ask(self, verb, path, body=None, headers=None, **options):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.server.http, timeout=60)) as connection:
            connection.request(verb, path, body, headers or {}, **options)
            response = connection.getresponse()
            return response.status, response.read(), response.headers

    def post(self, method, params, **headers):
        body = params if isinstance(params, bytes) else json.dumps(params)
        status, answer, _ = self.ask("POST", "/v1/" + method, body, JSON | headers)
        return status, json.loads(answer)

    def refusal(self, method, params, **headers):
        status, error = self.post(method, params, **headers)
        return status, error.get("code")

    def raw(self, data):
        connection = socket.create_connection(("127.0.0.1", self.server.http), timeout=60)
        self.addCleanup(connection.close)
        connection.sendall(data)
        return connection

    def metrics(self):
        text = self.ask("GET", "/metrics")[1].decode()
        return {name: float(value) for name, value in re.findall(r"^collided_(\S+) (\S+)$", text, re.M)}


class Gateway(HttpTest):
    def test_answers_and_errors_are_those_of_tcp(self):
        self.start()
        client = self.server.connect()
        self.assertEqual(self.post("create", {"world": "w", "dim": 2})[1]["created"], True)
        self.post("batch", {"world": "w", "ops": [BALL, {"op": "commit", "tick": 5}]})
        for status, method, params in [
            (200, "hello", {}),
            (200, "list", {}),
            (200, "batch", {"world": "w", "ops": [RAY, {"op": "scan"}, RAY | {"at": 1}]}),
            (400, "batch", {"world": "w", "ops": [RAY, RAY | {"to": [1]}]}),
            (400, "info", {"world": "w", "colour": 1}),
            (404, "info", {"world": 'é\0"<\n'}),
            (404, "batch", {"world": "w", "ops": [BALL | {"shape": "none"}]}),
            (404, "teleport", {}),
            (409, "create", {"world": "w", "dim": 2}),
            (409, "batch", {"world": "w", "ops": [{"op": "commit", "tick": 5}]}),
            (409, "batch", {"world": "w", "ops": [], "revision": 9}),
            (413, "batch", {"world": "w", "ops": [RAY | {"count": 2**21}]}),
        ]:
            with self.subTest(method=method, params=params):
                try:
                    expected = client.call(method, **params)
                except Refused as refused:
                    expected = refused.error
                self.assertEqual(self.post(method, params), (status, expected))

    def test_columns_travel_as_base64(self):
        self.start()
        self.post("create", {"world": "w", "dim": 2})
        ends = {"$bin": base64.b64encode(struct.pack("<4f", 8, 0, 0, 8)).decode()}
        _, reply = self.post("batch", {"world": "w", "ops": [BALL, RAY | {"count": 2, "to": ends, "fields": ["t"]}]})
        self.assertEqual(struct.unpack("<2d", base64.b64decode(reply["results"][1]["t"]["$bin"])), (0.5, 1))

    def test_bodies_that_are_not_params(self):
        self.start()
        self.assertEqual(self.post("list", b"")[0], 200)
        self.assertEqual(self.post("list", b"\xef\xbb\xbf{}\r\n")[0], 200)
        for body in [b"{", b"5", b'"\xff"', b'{"limit": NaN}', b'{"limit": 1, "limit": 1}', b"{}{}", b"]]]]", b'"\\']:
            with self.subTest(body=body):
                self.assertEqual(self.refusal("list", body), (400, "bad_request"))

    def test_limits(self):
        self.start("--max-message", "10000", "--max-values", "100")
        for body in [b" " * 10001, b" " * 3000000, b"[" * 9000, json.dumps({"limit": [0] * 101}).encode()]:
            self.assertEqual(self.refusal("list", body), (413, "too_large"))
        self.assertEqual(self.post("list", {"after": ",[" * 60})[0], 200)
        self.assertEqual(self.ask("POST", "/v1/list", iter([b" " * 6000] * 2), JSON, encode_chunked=True)[0], 413)
        self.assertEqual(self.ask("POST", "/v1/list", iter([b"{", b"}"]), JSON, encode_chunked=True)[0], 200)
        head = b"POST /v1/list HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        self.assertIn(b" 413 ", self.raw(head + b"Content-Length: 99999999999\r\n\r\n").recv(100))

    def test_paths_and_verbs(self):
        self.start()
        for verb, path, status in [
            ("GET", "/", 200),
            ("HEAD", "/viewer/main.js", 200),
            ("GET", "/healthz", 200),
            ("GET", "/readyz?verbose", 200),
            ("GET", "/viewer/../CMakeLists.txt", 404),
            ("GET", "/%ff%0a", 404),
            ("GET", "/metricsx", 404),
            ("GET", "/v1/drop", 405),
            ("OPTIONS", "/v1/drop", 405),
            ("POST", "/metrics", 405),
        ]:
            with self.subTest(verb=verb, path=path):
                got, body, headers = self.ask(verb, path)
                self.assertEqual(got, status)
                self.assertNotIn("Access-Control-Allow-Origin", headers)
                self.assertTrue(status == 200 or json.loads(body)["message"])

    def test_the_viewers_routes_refuse_nonsense(self):
        self.start()
        self.post("create", {"world": "w", "dim": 2})
        for params in [
            {"world": 1},
            {"shapes": 0},
            {"bodies": -1},
            {"mask": 2**32},
            {"to": [1e300, 0, 0]},
            {"at": ""},
        ]:
            self.assertEqual(self.ask("POST", "/view/probe", json.dumps({"world": "w"} | params), JSON)[0], 400)
        self.assertEqual(self.ask("POST", "/view/frame", "", JSON)[0], 400)
        for route in ["frame", "past", "probe"]:
            params = {"world": "w", "at": -1e308, "shapes": 2**50, "queries": 2**50}
            self.assertEqual(self.ask("POST", "/view/" + route, json.dumps(params), JSON)[0], 200)


class Safety(HttpTest):
    def test_another_sites_page_is_refused(self):
        self.start()
        create = {"world": "w", "dim": 2}
        for headers in [
            {"Host": "other.example"},
            {"Host": "127.0.0.1.other.example"},
            {"Host": "other.example", "Origin": "http://other.example", "Sec-Fetch-Site": "same-origin"},
            {"Origin": "http://other.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "same-site"},
        ]:
            with self.subTest(headers=headers):
                self.assertEqual(self.refusal("create", create, **headers), (403, "unauthorized"))
                self.assertEqual(self.ask("GET", "/metrics", None, headers)[0], 403)
        for kind in ["text/plain", "application/x-www-form-urlencoded", "text/plain; application/json", ""]:
            self.assertEqual(self.post("create", create, **{"Content-Type": kind})[0], 415)
        self.assertEqual(self.post("list", {})[1]["worlds"], [])
        for headers in [
            {"Host": "LocalHost:8080", "Origin": "http://localhost:8080"},
            {"Host": "[::1]:7421"},
            {"Content-Type": "Application/JSON; charset=utf-8"},
        ]:
            self.assertEqual(self.post("list", {}, **headers)[0], 200)

    def test_a_token_guards_all_but_health_and_files(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "full").write_text("sesame\n")
            Path(folder, "read").write_text("peek\n")
            self.start("--token-file", folder + "/full", "--read-token-file", folder + "/read")
        for path in ["/", "/viewer/style.css", "/healthz", "/readyz"]:
            self.assertEqual(self.ask("GET", path)[0], 200)
        for given in ["", "Bearer", "Bearer sesam", "Bearer sesame2", "Basic sesame", "sesame"]:
            for verb, path in [("GET", "/metrics"), ("POST", "/v1/list"), ("POST", "/view/frame")]:
                status, _, headers = self.ask(verb, path, None, JSON | {"Authorization": given})
                self.assertEqual((status, headers["WWW-Authenticate"]), (401, "Bearer"))
        create = {"world": "w", "dim": 2}
        self.assertEqual(self.refusal("create", create, Authorization="Bearer peek"), (403, "unauthorized"))
        self.assertEqual(self.post("create", create, Authorization="bearer sesame", Host="proxy.example")[0], 200)
        self.assertEqual(self.post("hello", {}, Authorization="Bearer sesame")[0], 200)
        self.assertEqual(self.post("batch", {"world": "w", "ops": [RAY]}, Authorization="Bearer peek")[0], 200)
        self.assertEqual(self.ask("GET", "/metrics", None, {"Authorization": "Bearer peek"})[0], 200)

    def test_stalled_clients_hold_up_nothing(self):
        self.start()
        client = self.server.connect()
        client.call("create", world="w", dim=2)
        client.batch("w", BALL | {"count": 100000, "body": column("I", range(1, 100001))})
        head = b"POST /view/frame HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        request = head + b'Content-Length: 13\r\n\r\n{"world":"w"}'
        for _ in range(50):
            self.raw(head)
            self.raw(request[:-3])
        # Its 11 MB do not fit in the sockets' buffers.
        self.assertIn(b" 200 ", self.raw(request).recv(20))
        self.assertEqual(client.batch("w", {"op": "remove", "body": 1}), [{"missing": []}])
        self.assertEqual(self.ask("POST", "/view/probe", '{"world": "w"}', JSON)[0], 200)
        self.assertEqual(self.ask("GET", "/healthz")[0], 200)

    def test_a_request_that_trickles_in_is_cut_off(self):
        self.start("--message-timeout", "0.3")
        post = b"POST /v1/list HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        trickling = [
            self.raw(beginning)
            for beginning in (
                b"GET /",
                post + b"Cookie: ",
                post + b"Content-Length: 100000\r\n\r\n",
                post + b"Transfer-Encoding: chunked\r\n\r\n0\r\nTrailer: ",
                b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\nGET /",
            )
        ]

        def all_are_closed():
            for connection in list(trickling):
                try:
                    connection.sendall(b"a")
                    if select.select([connection], [], [], 0)[0] and not connection.recv(4096):
                        trickling.remove(connection)
                except ConnectionError:
                    trickling.remove(connection)
            return not trickling

        wait_until(all_are_closed, "the server has hung up on all of them")

    def test_the_time_to_take_an_answer_is_not_the_time_to_send_a_request(self):
        self.start("--message-timeout", "2")
        client = self.server.connect()
        client.call("create", world="w", dim=2)
        client.batch("w", BALL)
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.server.http, timeout=60)) as connection:
            connection.request("POST", "/v1/batch", json.dumps({"world": "w", "ops": [RAY | {"count": 200000}]}), JSON)
            response = connection.getresponse()
            self.assertEqual(self.raw(b"GET /").recv(1), b"")
            self.assertEqual(json.loads(response.read())["revision"], 1)

    def test_http_connections_leave_the_descriptors_that_tcp_was_promised(self):
        self.start("--threads", "1", prepare=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (400, 400)))
        room = int(re.search(r"only (\d+) HTTP connections", self.server.log())[1])
        for _ in range(room):
            self.assertIn(b" 200 ", self.raw(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n").recv(4096))
        for _ in range(100):
            self.raw(b"")
        for _ in range(self.server.connect().call("hello")["limits"]["connections"] - 1):
            self.assertEqual(self.server.connect().call("hello")["protocol"], 1)

    def test_running_out_of_memory_is_an_answer(self):
        self.start("--max-memory", "24M")
        client = self.server.connect()
        client.call("create", world="w", dim=2)
        with self.assertRaisesRegex(Refused, "no_memory"):
            for first in range(1, 1000000, 2000):
                client.batch("w", BALL | {"count": 2000, "body": column("I", range(first, first + 2000))})
        self.assertEqual(self.refusal("list", b" " * 30000000), (503, "no_memory"))
        self.assertEqual(self.refusal("list", json.dumps({"limit": [{}] * 500000}).encode()), (503, "no_memory"))
        self.assertEqual(self.ask("POST", "/view/frame", '{"world": "w"}', JSON)[0], 503)
        wait_until(lambda: self.metrics().get("watched_worlds") == 0, "the watch has ended")
        self.server.wait_until_idle()  # It gives its memory back after that.
        self.assertEqual(len(client.batch("w", {"op": "get", "body": 1})[0]["bodies"]), 1)

    def test_a_stop_lets_an_answer_finish(self):
        self.start()
        self.post("create", {"world": "w", "dim": 2})
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.server.http, timeout=60)) as connection:
            connection.request("POST", "/v1/batch", json.dumps({"world": "w", "ops": [RAY | {"count": 100000}]}), JSON)
            response = connection.getresponse()
            self.server.process.terminate()
            wait_until(lambda: "stopping" in self.server.log(), "it stops")
            self.assertEqual(json.loads(response.read())["revision"], 0)
        self.assertEqual(self.server.process.wait(60), 0)


class Operating(HttpTest):
    def work(self):
        client = self.server.connect()
        client.call("create", world='a"\n} 1', dim=2)
        client.batch('a"\n} 1', BALL, RAY | {"count": 7})
        self.post("info", {"world": "absent"})
        return client

    def status(self, *flags):
        done = run("status", "--server", f"127.0.0.1:{self.server.port}", *flags)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_metrics_count_and_pass_promtool(self):
        self.start()
        series = self.metrics().keys()
        client = self.work()
        for i in range(512):
            client.call("create", world=f"w{i}", dim=2, **{"from": 'a"\n} 1'})
        metrics = self.metrics()
        self.assertEqual(metrics.keys(), series)
        expected = {
            'requests_total{method="create"}': 513,
            'rows_total{op="ray"}': 7,
            'errors_total{code="no_world"}': 1,
            'request_duration_seconds_count{method="batch"}': 1,
            'request_duration_seconds_bucket{method="info",le="+Inf"}': 1,
            "connections": 1,
            "worlds": 513,
            "bodies": 513,
            "ready": 1,
        }
        self.assertEqual({name: metrics[name] for name in expected}, expected)
        check = subprocess.run(["promtool", "check", "metrics"], input=self.ask("GET", "/metrics")[1], timeout=60)
        self.assertEqual(check.returncode, 0)

    def test_every_metric_is_documented(self):
        self.start()
        names = re.findall(r"^# TYPE (\S+)", self.ask("GET", "/metrics")[1].decode(), re.M)
        page = (Path(__file__).parents[3] / "docs/http.md").read_text()
        self.assertEqual(set(re.findall(r"`(collided_\w+)`", page)), set(names))

    def test_status(self):
        self.start()
        self.work()
        lines = [" ".join(line.split()) for line in self.status().splitlines()]
        self.assertRegex(lines[0], r"^collided [\d.]+, ready, up \d+ s$")
        self.assertLess({"worlds 1", "bodies 1", "rows 8 (ray 7, put 1)", "errors 1 (no_world 1)"}, set(lines))
        status = json.loads(self.status("--json"))
        self.assertEqual(status["rows"]["ray"], 7)
        self.assertLess(0, status["batch_seconds"]["p50"])
        self.assertLessEqual(status["batch_seconds"]["p50"], status["batch_seconds"]["p99"])

    def test_it_is_healthy_but_not_ready_while_it_starts(self):
        with socket.create_server(("127.0.0.1", 0)) as silent_database, socket.socket() as reserved:
            # While it is bound and does not listen, the server can have the port, and nobody else is given it.
            reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            reserved.bind(("127.0.0.1", 0))
            self.server = types.SimpleNamespace(http=reserved.getsockname()[1])
            url = f"postgresql://user@127.0.0.1:{silent_database.getsockname()[1]}/db?connect_timeout=60"
            flags = ("--listen", "127.0.0.1:0", "--http", f"127.0.0.1:{self.server.http}", "--cluster", url)
            process = subprocess.Popen([PROGRAM, "serve", *flags])
            self.addCleanup(process.wait)
            self.addCleanup(process.kill)
            silent_database.settimeout(60)
            with silent_database.accept()[0]:
                self.assertEqual(self.ask("GET", "/healthz")[0], 200)
                self.assertEqual(self.ask("GET", "/readyz")[:2], (503, b"not ready\n"))
                self.assertEqual(self.refusal("list", {}), (503, "unavailable"))

    def test_it_is_healthy_but_not_ready_while_it_stops(self):
        self.start("--drain-timeout", "60")
        client = self.server.connect()
        client.call("create", world="w", dim=2)
        client.batch("w", BALL)
        request = client.start("batch", world="w", ops=[RAY | {"count": 400000}])  # Too much for the sockets' buffers.
        select.select([client.socket], [], [], 60)
        self.server.process.terminate()
        wait_until(lambda: self.ask("GET", "/readyz")[0] == 503, "it is not ready")
        self.assertEqual(self.ask("GET", "/healthz")[0], 200)
        self.assertEqual(client.finish(request)["revision"], 1)
        client.close()
        self.assertEqual(self.server.process.wait(60), 0)

    def test_a_port_in_use_is_an_error(self):
        self.start()
        address = f"127.0.0.1:{self.server.http}"
        second = run("serve", "--listen", "127.0.0.1:0", "--http", address)
        self.assertEqual((second.returncode, second.stdout), (1, ""))
        self.assertIn(address, second.stderr)


if __name__ == "__main__":
    unittest.main()
