"""The Python client and HTTPS through a running HAProxy."""

import contextlib
import http.client
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import LIBC, PATIENCE, PR_SET_PDEATHSIG, ROOT, serve

sys.path.append(str(ROOT / "src/clients/python"))
import collided  # noqa: E402


def make_certificate(path):
    subject = "-subj", "/CN=collided", "-addext", "subjectAltName=IP:127.0.0.1"
    key = "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-"
    done = subprocess.run(["openssl", "req", "-x509", "-days", "1", *subject, *key], capture_output=True, check=True)
    path.write_bytes(done.stdout)


class Proxy(unittest.TestCase):
    def setUp(self):
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "token").write_text("sesame")
        make_certificate(folder / "collided.pem")
        self.trust = ssl.create_default_context(cafile=folder / "collided.pem")
        server = stack.enter_context(serve("--http", "127.0.0.1:0", "--token-file", str(folder / "token")))
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2)]
        self.address, self.https = (f"127.0.0.1:{listener.getsockname()[1]}" for listener in listeners)

        configuration = (ROOT / "deploy/haproxy/haproxy.cfg").read_text()
        for old, new in {
            "bind :7443": f"bind fd@{listeners[0].fileno()}",
            "bind :7444": f"bind fd@{listeners[1].fileno()}",
            "127.0.0.1:7420": f"127.0.0.1:{server.port}",
            "127.0.0.1:7421": f"127.0.0.1:{server.http}",
            "/etc/haproxy": str(folder),
            "log /dev/log": "log stdout",
            # These need root, or its limit on open files.
            "user haproxy": "",
            "group haproxy": "",
            "maxconn 10000": "maxconn 100",
        }.items():
            self.assertIn(old, configuration)
            configuration = configuration.replace(old, new)
        (folder / "haproxy.cfg").write_text(configuration)
        proxy = subprocess.Popen(
            ["/usr/sbin/haproxy", "-dW", "-db", "-f", folder / "haproxy.cfg"],  # A warning is an error.
            pass_fds=[listener.fileno() for listener in listeners],
            stdout=subprocess.DEVNULL,
            preexec_fn=lambda: LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
        )
        stack.enter_context(proxy)
        stack.callback(proxy.kill)
        for listener in listeners:
            listener.close()

    def test_rays(self):
        with collided.connect(self.address, token="sesame", tls=self.trust, timeout=PATIENCE) as client:
            batch = client.create("arena", dim=2).batch()
            batch.put(body=1, shape={"type": "box", "half": [1, 1]}, position=[5, 0])
            # Enough for many TLS records each way.
            shots = [batch.ray(from_=[0, 0], to=[10, 0]) for _ in range(2000)]
            batch.send()
            self.assertEqual({shot.result["hits"][0]["t"] for shot in shots}, {0.4})

    def test_refusals(self):
        for options, code in (
            ({"token": "wrong", "tls": self.trust}, "unauthorized"),
            ({"token": "sesame", "tls": True}, "unreachable"),
            ({"token": "sesame", "timeout": 0.2}, "unreachable"),  # HAProxy waits for the rest of a handshake.
        ):
            with self.subTest(options), self.assertRaises(collided.CollidedError) as caught:
                collided.connect(self.address, **{"timeout": PATIENCE, **options})
            self.assertEqual(caught.exception.code, code)

    def test_https(self):
        headers = {"Content-Type": "application/json", "Origin": f"https://{self.https}"}
        with contextlib.closing(http.client.HTTPSConnection(self.https, context=self.trust, timeout=PATIENCE)) as web:
            for token, status in (("sesame", 200), ("wrong", 401)):
                web.request("POST", "/v1/list", "{}", {**headers, "Authorization": f"Bearer {token}"})
                answer = web.getresponse()
                self.assertEqual(answer.status, status, answer.read())
