"""The blocking client. It works only while one of its methods runs, and belongs to one thread at a time."""

from __future__ import annotations

import selectors
import socket
import ssl
from collections import deque
from time import monotonic
from typing import TYPE_CHECKING, Any, Generic, Sequence, TypeVar, cast

from ._batch import BaseWorld, Builder
from ._error import CollidedError
from ._link import Link, parse_address
from ._session import Lane, Request, Session, call_request
from ._schema import Result
from ._types import Fields, WorldInfo, WorldPage, WorldSettings
from ._world_file import Job, LoadSettings, export_world, load_world

if TYPE_CHECKING:
    from typing_extensions import Unpack

Value = TypeVar("Value")
WOULD_BLOCK = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)
CHUNK = 1 << 18


class _Socket:
    """Never blocks on a write: the server stops reading while its replies are not read."""

    def __init__(self, link: Link, connection: socket.socket, selector: selectors.BaseSelector) -> None:
        self._link, self._connection, self._selector = link, connection, selector
        self._outbox: deque[memoryview] = deque()
        self._inbox = memoryview(bytearray(CHUNK))
        self._events = selectors.EVENT_READ
        connection.setblocking(False)
        selector.register(connection, self._events, self)

    def write(self, data: bytes) -> None:
        self._outbox.append(memoryview(data))
        self.flush()

    def abort(self) -> None:
        self._selector.unregister(self._connection)
        self._connection.close()

    def flush(self) -> None:
        try:
            while self._outbox:
                self._outbox[0] = self._outbox[0][self._connection.send(self._outbox[0]) :]
                if not self._outbox[0]:
                    self._outbox.popleft()
        except OSError:
            pass  # Full, or broken: then the next read ends the link, after any error that the server sent.
        events = selectors.EVENT_READ | (selectors.EVENT_WRITE if self._outbox else 0)
        if events != self._events:
            self._events = events
            self._selector.modify(self._connection, events, self)

    def serve(self, events: int) -> None:
        if events & selectors.EVENT_WRITE and not self._link.ended:
            self.flush()
        size = CHUNK if events & selectors.EVENT_READ else 0
        while size == CHUNK and not self._link.ended:
            try:
                size = self._connection.recv_into(self._inbox)
            except WOULD_BLOCK:
                return
            except OSError as error:
                self._link.end(str(error))
                return
            if size:
                self._link.received(self._inbox[:size])
            else:
                self._link.end("the server closed the connection")


class _Session(Session):
    def __init__(self, address: str | Sequence[str], token: str | None, timeout: float, tls: ssl.SSLContext | None):
        super().__init__(address, token, timeout)
        self._tls = tls
        self._selector: selectors.BaseSelector = getattr(selectors, "PollSelector", selectors.SelectSelector)()
        self._undialed: deque[Link] = deque()

    def dial(self, link: Link) -> None:
        self._undialed.append(link)

    def poll(self, time: float = 0) -> None:
        """Serves the sockets. Before a write, it notices a connection that has ended while idle."""
        for key, events in self._selector.select(time):
            key.data.serve(events)

    def step(self) -> None:
        if self._undialed:
            self._connect(self._undialed.popleft())
            return
        self.poll(max(0, min(self.wake - monotonic(), 60)))
        if self.wake <= monotonic():
            self.expire()

    def _connect(self, link: Link) -> None:
        if link.ended:
            return
        host, port = parse_address(link.address)
        try:
            connection = socket.create_connection((host, port), max(0.001, link.due() - monotonic()))
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            if self._tls:
                connection = self._tls.wrap_socket(connection, server_hostname=host)
        except (OSError, UnicodeError) as error:
            link.end(str(error))
        else:
            link.connected(_Socket(link, connection, self._selector))


class Pending(Generic[Value]):
    """A request that is under way."""

    def __init__(self, session: _Session) -> None:
        self._session = session
        self._answer: tuple[Value, CollidedError | None] | None = None

    def wait(self) -> Value:
        while self._answer is None:
            self._session.step()
        value, error = self._answer
        if error:
            raise error
        return value

    def _done(self, value: Value, error: CollidedError | None) -> None:
        self._answer = value, error


class Batch(Builder):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._session = world._session

    def send(self) -> list[Result]:
        """Waits for the answer, and returns one result per op."""
        return self.start().wait()

    def start(self) -> Pending[list[Result]]:
        """Sends without waiting. Several batches may be under way at once; they take effect in the order started."""
        pending: Pending[list[Result]] = Pending(self._session)
        if self._writes:
            self._session.poll()
        self._submit(self._session, pending._done)
        return pending


class World(BaseWorld):
    def __init__(self, session: _Session, lane: Lane, info: Fields) -> None:
        super().__init__(lane, info)
        self._session = session

    def batch(self) -> Batch:
        return Batch(self)


class Client:
    """`local` is True for an engine in this process."""

    def __init__(self, session: _Session) -> None:
        self._session = session
        self.local = session.engine is not None

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def create(self, name: str, **settings: Unpack[WorldSettings]) -> World:
        request = call_request("create", {**settings, "world": name})
        return World(self._session, request.lane, self._wait(request))

    def open(self, name: str) -> World:
        """A world that exists already."""
        request = call_request("info", {"world": name})
        return World(self._session, request.lane, self._wait(request))

    def load(self, name: str, file: bytes, **settings: Unpack[LoadSettings]) -> World:
        """Creates a world from a world file, whole or not at all."""
        lane = Lane()
        return World(self._session, lane, self._run(load_world(self.local, name, file, settings), lane))

    def export(self, name: str) -> bytes:
        """A world as a world file, as of one moment."""
        return self._run(export_world(self.local, name), Lane())

    def info(self, name: str) -> WorldInfo:
        return cast(WorldInfo, self.call("info", world=name))

    def list(self, *, after: str | None = None, limit: int | None = None) -> WorldPage:
        return cast(WorldPage, self.call("list", after=after, limit=limit))

    def drop(self, name: str) -> None:
        self.call("drop", world=name)

    def call(self, method: str, /, **params: Any) -> Fields:
        """Any method of the protocol, with its params and result as they are on the wire."""
        return self._wait(call_request(method, params))

    def close(self) -> None:
        """Requests that are still under way fail with `closed`."""
        self._session.close()

    def _run(self, job: Job[Value], lane: Lane) -> Value:
        try:
            call = next(job)
            while True:
                try:
                    result = self._wait(call_request(*call, lane))
                except CollidedError as error:
                    call = job.throw(error)
                else:
                    call = job.send(result)
        except StopIteration as end:
            return cast(Value, end.value)

    def _wait(self, request: Request) -> Fields:
        pending: Pending[Fields] = Pending(self._session)
        self._session.poll()
        self._session.submit(request, pending._done)
        return pending.wait()


def connect(
    address: str | Sequence[str] = "127.0.0.1:7420",
    *,
    token: str | None = None,
    timeout: float = 15,
    tls: bool | ssl.SSLContext = False,
) -> Client:
    """Connects to a server at HOST:PORT, or to the first that answers of a cluster's nodes.

    The address "local:" gives an engine of its own in this process instead.
    `timeout` is the seconds that a request may take, with its retries. `tls` is for a server behind a TLS proxy.
    """
    session = _Session(address, token, timeout, ssl.create_default_context() if tls is True else tls or None)
    pending: Pending[None] = Pending(session)
    try:
        session.open(pending._done)
        pending.wait()
    except BaseException:
        session.close()
        raise
    return Client(session)
