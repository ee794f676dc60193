"""PostgreSQL servers of the tests' own on loopback: alone, with a standby, or behind PgBouncer."""

import contextlib
import glob
import os
import pathlib
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from typing import Any, Callable, Iterator, Optional

from harness import LIBC, PATIENCE, PR_SET_PDEATHSIG, wait_until

PASSWORD = "sesame-4711"


def program(name: str) -> str:
    installed = sorted(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"))
    found = installed[-1] if installed else shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    assert found, f"{name} is missing: install the packages in tests/packages.txt"
    return found


def poll(condition: Callable[[], Any], what: str) -> None:
    """wait_until, for a condition that starts a program each time."""

    def holds_or_pauses() -> bool:
        if condition():
            return True
        time.sleep(0.1)
        return False

    wait_until(holds_or_pauses, what)


def reserve_port(port: int = 0) -> socket.socket:
    """While it is open the system gives its port to nobody, but a server that names it may listen there."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", port))
    return reservation


def url_of(*ports: int) -> str:
    """libpq counts whole seconds, so by default a stall of just over one keeps a node from starting."""
    hosts = ",".join(f"127.0.0.1:{port}" for port in ports)
    return f"postgresql://collided:{PASSWORD}@{hosts}/postgres?connect_timeout=4"


class Lock:
    """The session that holds a lock. It is quick, as a node waits only 4 s for an answer."""

    def __init__(self, session: "subprocess.Popen[str]") -> None:
        self.session = session

    def sql(self, statements: str) -> None:
        assert self.session.stdin and self.session.stdout
        print(f"{statements}; SELECT 'done';", file=self.session.stdin, flush=True)
        assert self.session.stdout.readline() == "done\n"

    def await_waiter(self) -> None:
        nobody = "NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted)"
        self.sql(f"DO $$ BEGIN WHILE {nobody} LOOP PERFORM pg_sleep(0.005); END LOOP; END $$")


class Database:
    """Nodes sign in as a plain user that owns one schema. With `primary`, it is a streaming standby of that one."""

    def __init__(self, primary: Optional["Database"] = None, own_clock: bool = False, port: int = 0) -> None:
        self.reservation = reserve_port(port)
        self.folder, self.port = tempfile.mkdtemp(prefix="collided-postgres-"), self.reservation.getsockname()[1]
        self.options: dict[str, Any] = {"cwd": self.folder}
        self.environment = dict(os.environ)
        if os.getuid() == 0:  # PostgreSQL refuses to run as root.
            user = pwd.getpwnam("nobody")
            os.chown(self.folder, user.pw_uid, user.pw_gid)
            self.options.update(user=user.pw_uid, group=user.pw_gid, extra_groups=[])
        if own_clock:
            libraries = glob.glob("/usr/lib/*/faketime/libfaketime.so.1")
            assert libraries, "libfaketime is missing: install the packages in tests/packages.txt"
            self.set_clock(0)
            faked = {"FAKETIME_TIMESTAMP_FILE": f"{self.folder}/clock", "FAKETIME_NO_CACHE": "1"}
            self.environment.update(faked, LD_PRELOAD=libraries[0], FAKETIME_DONT_FAKE_MONOTONIC="1")
        if primary:
            source = "-h", primary.folder, f"-p{primary.port}", "-Uadmin"
            command = [program("pg_basebackup"), "--checkpoint=fast", "--write-recovery-conf", *source]
        else:
            access = "--username=admin", "--auth-local=trust", "--auth-host=scram-sha-256"
            command = [program("initdb"), "--locale=C", "--encoding=UTF8", *access]
        subprocess.run([*command, "--pgdata=data", "--no-sync"], check=True, stdout=subprocess.DEVNULL, **self.options)
        # No test cuts the power, and a busy disk could hold a commit up for longer than a lease.
        with open(f"{self.folder}/data/postgresql.conf", "a") as settings:
            print("fsync = off", file=settings)
        self.start()
        if not primary:
            self.sql(f"CREATE ROLE collided LOGIN PASSWORD '{PASSWORD}'")
            self.empty()

    def spawn(self, *command: str, **popen: Any) -> "subprocess.Popen[bytes]":
        with open(f"{self.folder}/log", "ab") as log:
            return subprocess.Popen(
                command,
                stderr=log,
                preexec_fn=lambda: LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGQUIT),
                **self.options,
                **popen,
            )

    def start(self) -> None:
        where = "-h", "127.0.0.1", "-p", str(self.port), "-k", self.folder
        self.process = self.spawn(program("postgres"), "-D", "data", *where, env=self.environment)
        ready = [program("pg_isready"), "-q", "-h", self.folder, "-p", str(self.port), "-Uadmin", "-dpostgres"]
        poll(lambda: subprocess.run(ready).returncode == 0, "PostgreSQL is ready")

    def crash(self) -> None:
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(PATIENCE)

    def close(self) -> None:
        self.crash()
        self.reservation.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def psql(self) -> list[str]:
        return [program("psql"), "-XqAt", "-vON_ERROR_STOP=1", "-h", self.folder, f"-p{self.port}", "postgres", "admin"]

    def sql(self, statements: str) -> str:
        script = f"SET search_path = collided; SET client_min_messages = error; {statements}"
        return subprocess.run(self.psql(), input=script, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()

    @contextlib.contextmanager
    def locked(self, table: str, mode: str = "SHARE") -> Iterator["Lock"]:
        """By default, keeps every writer out of the table."""
        with subprocess.Popen(self.psql(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as session:
            lock = Lock(session)
            lock.sql(f"SET search_path = collided; SET statement_timeout = '{PATIENCE} s'")
            lock.sql(f"BEGIN; LOCK {table} IN {mode} MODE")
            yield lock

    def lift_lock_timeout(self) -> None:
        """Nodes no longer give up on a lock after 1.5 s: a setting that a function declares ends with its call."""
        self.sql("ALTER FUNCTION collided_begin SET lock_timeout = 0")

    def empty(self) -> None:
        self.sql("DROP SCHEMA IF EXISTS collided CASCADE; CREATE SCHEMA collided AUTHORIZATION collided")

    def url(self, port: int = 0) -> str:
        return url_of(port or self.port)

    def configure(self, setting: str, value: str) -> None:
        self.sql(f"ALTER SYSTEM SET {setting} = '{value}'; SELECT pg_reload_conf()")
        poll(lambda: self.sql(f"SHOW {setting}") == value, f"{setting} has changed")

    def set_clock(self, seconds_ahead: int) -> None:
        """Of this server alone, which must have its own."""
        written = pathlib.Path(self.folder, "next-clock")
        written.write_text(f"{seconds_ahead:+}\n")
        written.chmod(0o644)
        written.rename(written.with_name("clock"))

    def catch_up_with(self, primary: "Database") -> None:
        position = primary.sql("SELECT pg_current_wal_flush_lsn()")
        poll(lambda: self.sql(f"SELECT pg_last_wal_replay_lsn() >= '{position}'") == "t", "the standby is there")

    def promote(self) -> None:
        assert self.sql("SELECT pg_promote()") == "t"

    @contextlib.contextmanager
    def pooler(self) -> Iterator[int]:
        """The port of a PgBouncer in transaction mode, which has two sessions for all its clients."""
        reservation = reserve_port()
        port = reservation.getsockname()[1]
        files = {
            "users": f'"collided" "{PASSWORD}"\n',
            "pooler.ini": f"[databases]\npostgres = host=127.0.0.1 port={self.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = scram-sha-256\n"
            "auth_file = users\npool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n",
        }
        for name, content in files.items():
            pathlib.Path(self.folder, name).write_text(content)
            pathlib.Path(self.folder, name).chmod(0o644)
        with reservation, self.spawn(program("pgbouncer"), "pooler.ini") as process:
            try:
                ready = [program("pg_isready"), "-q", "-d", url_of(port)]
                poll(lambda: subprocess.run(ready).returncode == 0, "PgBouncer is ready")
                yield port
            finally:
                process.kill()
