"""The asyncio client: `client = await collided.aio.connect(address)`. It belongs to the loop that connected it."""

from __future__ import annotations

import asyncio
import ssl
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Any, Callable, Sequence, TypeVar, cast

from ._batch import BaseWorld, Builder
from ._error import CollidedError
from ._link import Link, parse_address
from ._session import Done, Lane, Request, Session, call_request
from ._schema import Result
from ._types import Fields, WorldInfo, WorldPage, WorldSettings
from ._world_file import Job, LoadSettings, export_world, load_world

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Batch", "Client", "World", "connect"]

Value = TypeVar("Value")


class _Protocol(asyncio.Protocol):
    def __init__(self, link: Link) -> None:
        self._link = link

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._link.connected(cast(asyncio.Transport, transport))

    def data_received(self, data: bytes) -> None:
        self._link.received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._link.end(str(exc or "the server closed the connection"))


class _Session(Session):
    def __init__(self, address: str | Sequence[str], token: str | None, timeout: float, tls: ssl.SSLContext | None):
        super().__init__(address, token, timeout)
        self._tls = tls
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._dialing: set[asyncio.Task[None]] = set()

    def future(self, start: Callable[[Done], None]) -> asyncio.Future[Any]:
        """Cancelling it ends the wait, not the request."""
        future = self._loop.create_future()

        def done(value: Any, error: CollidedError | None) -> None:
            if future.cancelled():
                return
            if error:
                future.set_exception(error)
            else:
                future.set_result(value)

        start(done)
        return future

    def dial(self, link: Link) -> None:
        task = self._loop.create_task(self._connect(link))
        self._dialing.add(task)
        task.add_done_callback(self._dialing.discard)

    def wake_by(self, time: float) -> None:
        if time < self.wake:
            self.wake = time
            if self._timer:
                self._timer.cancel()
            self._timer = self._loop.call_later(time - monotonic(), self.expire)

    def close(self) -> None:
        super().close()
        if self._timer:
            self._timer.cancel()
        for task in self._dialing:
            task.cancel()

    async def _connect(self, link: Link) -> None:
        host, port = parse_address(link.address)
        try:
            connecting = self._loop.create_connection(partial(_Protocol, link), host, port, ssl=self._tls)
            await asyncio.wait_for(connecting, link.hello_due - monotonic())
        except (OSError, UnicodeError, asyncio.TimeoutError) as error:
            link.end(str(error) or "timed out")


class Batch(Builder):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._session = world._session

    def send(self) -> asyncio.Future[list[Result]]:
        """Sends at once; await it for one result per op. Batches take effect in the order of these calls."""
        return self._session.future(partial(self._submit, self._session))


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

    async def __aenter__(self) -> Client:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    async def create(self, name: str, **settings: Unpack[WorldSettings]) -> World:
        request = call_request("create", {**settings, "world": name})
        return World(self._session, request.lane, await self._send(request))

    async def open(self, name: str) -> World:
        """A world that exists already."""
        request = call_request("info", {"world": name})
        return World(self._session, request.lane, await self._send(request))

    async def load(self, name: str, file: bytes, **settings: Unpack[LoadSettings]) -> World:
        """Creates a world from a world file, whole or not at all."""
        lane = Lane()
        return World(self._session, lane, await self._run(load_world(self.local, name, file, settings), lane))

    async def export(self, name: str) -> bytes:
        """A world as a world file, as of one moment."""
        return await self._run(export_world(self.local, name), Lane())

    async def info(self, name: str) -> WorldInfo:
        return cast(WorldInfo, await self.call("info", world=name))

    async def list(self, *, after: str | None = None, limit: int | None = None) -> WorldPage:
        return cast(WorldPage, await self.call("list", after=after, limit=limit))

    async def drop(self, name: str) -> None:
        await self.call("drop", world=name)

    async def call(self, method: str, /, **params: Any) -> Fields:
        """Any method of the protocol, with its params and result as they are on the wire."""
        return await self._send(call_request(method, params))

    def close(self) -> None:
        """Requests that are still under way fail with `closed`."""
        self._session.close()

    async def _run(self, job: Job[Value], lane: Lane) -> Value:
        try:
            call = next(job)
            while True:
                try:
                    result = await self._send(call_request(*call, lane))
                except CollidedError as error:
                    call = job.throw(error)
                else:
                    call = job.send(result)
        except StopIteration as end:
            return cast(Value, end.value)

    def _send(self, request: Request) -> asyncio.Future[Fields]:
        return self._session.future(partial(self._session.submit, request))


async def connect(
    address: str | Sequence[str] = "127.0.0.1:7420",
    *,
    token: str | None = None,
    timeout: float = 15,
    tls: bool | ssl.SSLContext = False,
) -> Client:
    """As `collided.connect`."""
    session = _Session(address, token, timeout, ssl.create_default_context() if tls is True else tls or None)
    try:
        await session.future(session.open)
    except BaseException:
        session.close()
        raise
    return Client(session)
