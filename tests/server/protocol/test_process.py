"""Tokens, signals, addresses and the log."""

import fcntl
import os
import pathlib
import signal
import socket
import struct
import tempfile
import termios
import unittest

import msgpack
from common import RAY, ServerTest, new_world, put
from harness import Client, column, run, wait_until


class Access(ServerTest):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.full, self.read_only = pathlib.Path(folder.name, "full"), pathlib.Path(folder.name, "read only")
        self.full.write_text("sesame-1\n")
        self.read_only.write_text("peek-1")
        self.flags = "--token-file", str(self.full), "--read-token-file", str(self.read_only)

    def test_nothing_but_hello_works_without_the_token(self) -> None:
        server = self.start(*self.flags)
        client = server.connect()
        for token in (None, "", "sesame", "sesame-1\0", "sesame-2", "x" * 2000):
            self.refusal("unauthorized", client.call, "hello", token=token)
        for method in ("create", "info", "list", "drop", "batch"):
            self.refusal("unauthorized", client.call, method)
        self.assertFalse(client.call("hello", token="sesame-1")["read_only"])
        client.batch(new_world(client), *[RAY] * 500)
        self.assertEqual(client.call("hello")["protocol"], 1)
        stranger = server.connect()
        self.assertIn("hello", self.last_words(stranger, "too_large", stranger.start("hello", token="x" * 4096)))
        self.assertIn("wrong token", server.log())
        self.assertNotIn("sesame", server.log())

    def test_a_stranger_cannot_keep_a_connection(self) -> None:
        self.last_words(self.start(*self.flags, "--message-timeout", "0.1").connect(), "timeout")

    def test_the_read_only_token_cannot_write(self) -> None:
        server = self.start(*self.flags)
        writer, reader = server.connect("sesame-1"), server.connect("peek-1")
        world = new_world(writer)
        writer.batch(world, put(1))
        move = {"op": "move", "body": 1, "by": [1, 0]}
        self.assertEqual(reader.batch(world, RAY, {"op": "scan"}, move | {"dry": True})[2]["position"], [1, 0])
        writes = [put(2), move, {"op": "set", "body": 1}, {"op": "remove", "body": 1}, {"op": "commit", "tick": 1}]
        for op in writes + [{"op": "define", "name": "a", "shape": "b"}, {"op": "undefine", "name": "a"}]:
            self.refusal("unauthorized", reader.batch, world, RAY, op)
        self.refusal("unauthorized", new_world, reader)
        self.refusal("unauthorized", reader.call, "drop", world=world)
        self.assertEqual(reader.call("list")["worlds"][0]["revision"], 1)

    def test_sighup_reads_both_files_or_neither(self) -> None:
        server = self.start(*self.flags)
        old = server.connect("sesame-1")
        self.full.write_bytes(b"\xef\xbb\xbf sesame-2\t\r\na comment\r\n")
        self.read_only.write_text("\n")
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "keeping the old tokens" in server.log(), "the reload has failed")
        self.refusal("unauthorized", server.connect, "sesame-2")
        self.read_only.write_text("peek-2\n")
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "read the token files again" in server.log(), "the reload is done")
        for token in ("sesame", "peek"):
            server.connect(token + "-2")
            self.refusal("unauthorized", server.connect, token + "-1")
        new_world(old)

    def test_a_bad_token_file_stops_the_start(self) -> None:
        for content, words in (
            (b"", "empty"),
            (b"x" * 1025, "1024"),
            ("a".encode("utf-16"), "UTF-8"),
            (b"peek-1", "same"),
        ):
            self.full.write_bytes(content)
            result = run("serve", "--listen", "127.0.0.1:0", *self.flags)
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertIn(words, result.stderr)
        self.assertIn("No such file", run("serve", "--token-file", f"{self.full}.gone").stderr)
        self.assertIn("needs --token-file", run("serve", *self.flags[2:]).stderr)

    def test_beyond_loopback_needs_a_token_or_insecure(self) -> None:
        # The port is taken, so that a server which gets past the check says so and opens nothing.
        with socket.create_server(("127.0.0.1", 0)) as taken:
            everywhere = "serve", "--listen", f"0.0.0.0:{taken.getsockname()[1]}"
            self.assertIn("give --token-file, or --insecure", run(*everywhere).stderr)
            for flags in (self.flags, ["--insecure"]):
                self.assertIn("already in use", run(*everywhere, *flags).stderr)


def all_acknowledged(client: Client) -> bool:
    return bool(struct.unpack("i", fcntl.ioctl(client.socket, termios.TIOCOUTQ, bytes(4)))[0] == 0)


class Process(ServerTest):
    def test_addresses(self) -> None:
        self.start("--listen", "localhost:0").connect().call("hello")
        for address in ("7420", "127.0.0.1", "127.0.0.1:70000", "127.0.0.1:x", ":7420", "::1:7420"):
            for flag in ("--listen", "--http"):
                result = run("serve", flag, address)
                self.assertEqual(result.returncode, 2)
                self.assertIn(f"{flag}: expected HOST:PORT", result.stderr)

    def test_avx512_runs_or_is_refused(self) -> None:
        if " avx512bw " in pathlib.Path("/proc/cpuinfo").read_text():
            self.assertEqual(self.start("--simd", "avx512").connect().call("hello")["simd"], "avx512")
        else:
            self.assertIn("no avx512", run("serve", "--simd", "avx512").stderr)

    def test_sigterm_answers_what_was_received(self) -> None:
        server = self.start("--threads", "1", "--drain-timeout", "60")
        idle, half, busy = server.connect(), server.connect(), server.connect()
        world = new_world(idle)
        half.send(b"\x94\x00")
        requests = [busy.start("batch", world=world, ops=[put(1), RAY | {"count": 10000}]) for _ in range(20)]
        wait_until(lambda: all_acknowledged(busy), "the requests have arrived")
        server.process.terminate()
        self.assertEqual(idle.socket.recv(1), b"")
        server.process.terminate()
        self.assertEqual([busy.finish(request)["revision"] for request in requests], list(range(1, 21)))
        self.assertEqual(server.process.wait(60), 0)

    def test_a_stop_does_not_wait_for_ever_on_a_client_that_does_not_read(self) -> None:
        server = self.start("--drain-timeout", "0.1")
        client = server.connect()
        client.start("batch", world=new_world(client), ops=[RAY | {"count": 200000}])
        client.socket.recv(1)
        self.assertEqual(server.stop(), 0)

    def test_a_stop_does_not_wait_for_ever_on_a_client_with_many_long_requests(self) -> None:
        server = self.start("--drain-timeout", "0.1", "--query-timeout", "0.5")
        client = server.connect()
        world = new_world(client)
        client.batch(world, put(0, count=2000) | {"body": column("I", range(1, 2001))})
        endless = {"op": "nearest", "count": 10**6, "position": [9, 9], "within": 99, "fields": []}
        client.send(msgpack.packb([0, 1, "batch", [{"world": world, "ops": [endless]}]]) * 300)
        client.socket.recv(1)
        self.assertEqual(server.stop(), 0)

    def test_a_quiet_peer_is_probed(self) -> None:
        server = self.start("--keepalive", "500")
        client = server.connect()
        client.call("hello")
        ports = f":{server.port:04X} 0100007F:{client.socket.getsockname()[1]:04X}"

        def seconds_to_probe() -> float:
            line = next((line for line in pathlib.Path("/proc/net/tcp").read_text().splitlines() if ports in line), "")
            timer, ticks = line.split()[5].split(":") if line else ("", "")
            return int(ticks, 16) / os.sysconf("SC_CLK_TCK") if timer == "02" else 0

        wait_until(lambda: 400 < seconds_to_probe() <= 500, "the kernel's keepalive timer is set")

    def test_the_log_has_one_line_an_event_and_is_rate_limited(self) -> None:
        server = self.start()
        server.connect().call("create", world='x"\n2030-01-01 error forged', dim=2, ttl=0.001)
        flood = [server.connect() for _ in range(200)]
        for client in flood:
            client.send(b"?")
        for client in flood:
            self.last_words(client, "bad_request")
        wait_until(lambda: 'the world "x\\"\\x0a2030-01-01 error forged"' in server.log(), "the drop is logged")
        lines = server.log().splitlines()
        self.assertLess(len(lines), 200)
        for line in lines:
            self.assertRegex(line, r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z (info|warning|error) \S")

    def test_a_log_that_nobody_reads_does_not_stop_the_server(self) -> None:
        read_end, write_end = os.pipe()
        self.addCleanup(os.close, read_end)
        self.addCleanup(os.close, write_end)
        os.write(write_end, bytes(fcntl.fcntl(write_end, fcntl.F_GETPIPE_SZ)))
        client = self.start(stderr=write_end).connect()
        client.send(b"?")
        self.last_words(client, "bad_request")


if __name__ == "__main__":
    unittest.main()
