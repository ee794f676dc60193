"""A PostgreSQL of the tests' own on loopback, and a relay that can come between it and a node."""

import contextlib
import glob
import os
import pwd
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from typing import Any

from harness import LIBC, PATIENCE, PR_SET_PDEATHSIG, wait_until

PASSWORD = "sesame-4711"


def program(name: str) -> str:
    installed = sorted(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"))
    found = installed[-1] if installed else shutil.which(name)
    assert found, f"{name} is missing: install postgresql"
    return found


class Database:
    """Nodes sign in as a plain user that owns one database."""

    def __init__(self) -> None:
        self.folder = tempfile.mkdtemp(prefix="collided-postgres-")
        self.options: dict[str, Any] = {"cwd": self.folder}
        if os.getuid() == 0:  # PostgreSQL refuses to run as root.
            user = pwd.getpwnam("nobody")
            os.chown(self.folder, user.pw_uid, user.pw_gid)
            self.options.update(user=user.pw_uid, group=user.pw_gid, extra_groups=[])
        access = "--username=admin", "--auth-local=trust", "--auth-host=scram-sha-256"
        command = [program("initdb"), "--pgdata=data", "--no-sync", "--locale=C", "--encoding=UTF8", *access]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self.options)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.start()
        self.sql(f"CREATE ROLE collided LOGIN PASSWORD '{PASSWORD}'")
        self.sql("GRANT CREATE ON DATABASE postgres TO collided")

    def start(self) -> None:
        with open(f"{self.folder}/log", "ab") as log:
            self.process = subprocess.Popen(
                [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", self.folder],
                stderr=log,
                preexec_fn=lambda: LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGQUIT),
                **self.options,
            )
        ready = [program("pg_isready"), "-q", "-h", self.folder, "-p", str(self.port)]
        wait_until(lambda: subprocess.run(ready).returncode == 0, "PostgreSQL is ready")

    def crash(self) -> None:
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(PATIENCE)

    def close(self) -> None:
        self.crash()
        shutil.rmtree(self.folder)

    def psql(self) -> list[str]:
        return [program("psql"), "-XqAt", "-vON_ERROR_STOP=1", "-h", self.folder, f"-p{self.port}", "postgres", "admin"]

    def sql(self, statements: str) -> str:
        script = f"SET search_path = collided; SET client_min_messages = error; {statements}"
        return subprocess.run(self.psql(), input=script, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()

    def empty(self) -> None:
        self.sql("DROP SCHEMA IF EXISTS collided CASCADE; CREATE SCHEMA collided AUTHORIZATION collided")

    def url(self, port: int = 0) -> str:
        return f"postgresql://collided:{PASSWORD}@127.0.0.1:{port or self.port}/postgres"


class Relay:
    """Passes connections on to the database. While `cut` is set it is silent, as a broken network is.

    The next time that a node sends the bytes in `lose_reply_to`, they arrive, but the reply does not.
    The next time that it sends those in `stall_after`, the end of the transaction is held back, and the relay is cut.
    """

    SYNC = b"S\0\0\0\4"

    def __init__(self, target: int) -> None:
        self.target, self.cut, self.closed = target, threading.Event(), False
        self.lose_reply_to = self.stall_after = b""
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.carry, args=(self.listener.accept()[0],), daemon=True).start()

    def carry(self, node: socket.socket) -> None:
        with contextlib.suppress(OSError), node, socket.create_connection(("127.0.0.1", self.target)) as database:
            for end in (node, database):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while not self.closed:
                ready = select.select([node, database], [], [], 0.05)[0]
                if self.cut.is_set():
                    select.select([], [], [], 0.05)
                elif ready and not self.pass_on(ready[0], node if ready[0] is database else database):
                    return

    def pass_on(self, source: socket.socket, sink: socket.socket) -> bool:
        data = source.recv(1 << 20)
        if self.stall_after and self.stall_after in data:
            self.stall_after = b""
            self.cut.set()
            data = data.removesuffix(self.SYNC)
        sink.sendall(data)
        if self.lose_reply_to and self.lose_reply_to in data:
            self.lose_reply_to = b""
            sink.recv(1 << 20)
            return False
        return bool(data)

    def close(self) -> None:
        self.closed = True
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
