"""One connection, without its I/O: says hello, pipelines requests, and matches the replies, which come in order."""

from __future__ import annotations

import math
import re
from typing import Any, Callable, NamedTuple, Protocol

import msgpack

from ._error import CollidedError
from ._types import Fields


class Transport(Protocol):
    def write(self, data: bytes) -> None:
        """Queues what cannot be sent at once."""

    def abort(self) -> None:
        """Closes without sending what is queued."""


class Outcome(NamedTuple):
    """What came of a request: the server's answer, or the reason that the connection ended first."""

    result: Fields | None = None
    error: Fields | None = None
    lost: str = ""
    sent: bool = False
    timed_out: bool = False


class Exchange(NamedTuple):
    data: bytes
    due: float
    done: Callable[[Outcome], None]


def parse_address(address: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:\[([^\]]+)\]|([^:/\s\[\]]+))(?::([0-9]{1,5}))?", str(address))
    # A port alone would be looked up as an IPv4 address.
    if not match or match[0].isdigit() or not 0 < int(match[3] or 7420) < 65536:
        raise CollidedError("bad_request", f'address: expected HOST:PORT, got "{address}"')
    return match[1] or match[2], int(match[3] or 7420)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, int):
        raise OverflowError(f"cannot send an integer of {value.bit_length()} bits: the protocol's have at most 64")
    raise TypeError(f"cannot send a {type(value).__name__}")


class Link:
    def __init__(self, address: str, token: str | None, hello_due: float) -> None:
        self.address, self.hello_due = address, hello_due
        self.ended = False
        self._transport: Transport | None = None
        self._packer = msgpack.Packer(default=_plain)
        self._unpacker = msgpack.Unpacker(max_buffer_size=0)
        self._waiting: dict[int, Exchange] = {}
        self._last_id = 0
        self._ready = False  # Until hello is answered, requests are held back, so that they are known not to have run.
        self._message_limit = math.inf
        self.request("hello", {} if token is None else {"token": token}, hello_due, self._greeted)

    def due(self) -> float:
        """When to give the connection up, since all later replies are stuck behind one that is late."""
        return min((exchange.due for exchange in self._waiting.values()), default=math.inf)

    def request(self, method: str, params: Fields, due: float, done: Callable[[Outcome], None]) -> None:
        self._last_id = self._last_id % 0xFFFFFFFF + 1
        try:
            data = self._packer.pack((0, self._last_id, method, (params,)))
        except (TypeError, ValueError, OverflowError) as error:
            done(Outcome(error={"code": "bad_request", "message": str(error)}))
            return
        self._waiting[self._last_id] = Exchange(data, due, done)
        if self._ready:
            self._write(self._last_id)

    def connected(self, transport: Transport) -> None:
        self._transport = transport
        if self.ended:
            transport.abort()
        else:
            self._write(1)

    def received(self, data: bytes | memoryview) -> None:
        try:
            self._unpacker.feed(data)
            messages = list(self._unpacker)
        except (ValueError, msgpack.UnpackException):
            self.end("the reply is not MessagePack")
            return
        for message in messages:
            self._match(message)

    def end(self, reason: str, error: Fields | None = None, timed_out: bool = False) -> None:
        if self.ended:
            return
        self.ended = True
        if self._transport:
            self._transport.abort()
        waiting, self._waiting = self._waiting, {}
        lost = Outcome(lost=f"{self.address}: {reason}", sent=self._ready, timed_out=timed_out)
        for exchange in waiting.values():
            exchange.done(Outcome(error=error) if error else lost)

    def _write(self, number: int) -> None:
        assert self._transport
        data = self._waiting[number].data
        if len(data) <= self._message_limit:
            self._transport.write(data)
        else:
            # The server would hang up on it, and on every request behind it.
            message = f"the request has {len(data)} bytes, and the server's limit is {self._message_limit}"
            self._waiting.pop(number).done(Outcome(error={"code": "too_large", "message": message}))

    def _greeted(self, outcome: Outcome) -> None:
        if outcome.error:
            self.end(outcome.error["message"], outcome.error if outcome.error["code"] == "unauthorized" else None)
        elif outcome.result is not None:
            self._ready = True
            self._message_limit = outcome.result.get("limits", {}).get("message_bytes", math.inf)
            for number in list(self._waiting):
                self._write(number)

    def _match(self, message: Any) -> None:
        if type(message) is list and message[:1] == [2]:
            return
        kind, number, error, result = message if type(message) is list and len(message) == 4 else [None] * 4
        if number == 0 and error:  # Answers the oldest request, when the server could not read it.
            number = next(iter(self._waiting), None)
        if kind == 1 and type(number) is int and number in self._waiting and type(error or result) is dict:
            self._waiting.pop(number).done(Outcome(error=error) if error else Outcome(result))
        else:
            self.end("the reply is not collided's")
