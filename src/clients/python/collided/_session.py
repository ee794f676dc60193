"""Gets a request to the node that holds its world, in order and at most once. Does no I/O itself.

A batch that writes carries the world's revision, so of all its copies only one can apply. For that revision to be
known, and for a resend not to overtake anything, a write has its world's lane to itself; queries share it.
"""

from __future__ import annotations

import math
from collections import deque
from functools import partial
from time import monotonic
from typing import Any, Callable, Literal, Optional, Sequence

from ._engine import LOCAL, Engine, LocalTransport
from ._error import CollidedError, error_of
from ._link import Link, Outcome, parse_address
from ._types import Fields

HELLO_TIME = 2.0
LONGEST_PAUSE = 0.5
REPLY_LOST = "the reply was lost, and the world has changed since, by this batch or by another"

# read: may run twice. write: a batch to guard by revision. once: must not be resent if it may have run.
Kind = Literal["read", "write", "once"]
Done = Callable[[Any, Optional[CollidedError]], None]


class Lane:
    """What the client knows of one world, and the order of the requests to it."""

    def __init__(self) -> None:
        self.address: str | None = None  # Where to ask next; None for the next of the client's addresses.
        self.holder: str | None = None  # The node last known to hold the world.
        self.revision = 0
        self.contended = False  # Others write here too, so a guarded write would mostly be refused.
        self.queue: deque[Request] = deque()
        self.running = 0
        self.writing = self.advancing = False

    def admit(self) -> Request | None:
        """The next request, if it is its turn."""
        if not self.queue or (self.running and (self.writing or self.queue[0].kind != "read")):
            return None
        request = self.queue.popleft()
        self.running += 1
        self.writing = request.kind != "read"
        request.guarded = request.kind == "write" and not self.contended
        return request


class Request:
    done: Done

    def __init__(self, lane: Lane, method: str, params: Fields, kind: Kind, plain: list[Fields] | None = None) -> None:
        self.lane, self.method, self.params, self.kind = lane, method, params, kind
        # The ops unpacked. A refused batch is sent again as these, so that the error names the caller's op.
        self.plain = plain
        self.deadline = math.inf
        self.failure: CollidedError | None = None  # What to report if time runs out.
        self.setbacks = 0
        self.guarded = False
        self.may_have_run = False  # A copy went out, and nothing tells what came of it.

    def judge(self, outcome: Outcome) -> CollidedError | None:
        """The error that ends the request, or None if it is to be sent again."""
        error = outcome.error
        if not error:
            self.may_have_run |= outcome.sent
            # A node that cannot be reached must not hide the reason that another one gave.
            if not outcome.sent and self.failure and self.failure.code == "unavailable":
                return self._set_back(self.failure)
            return self._set_back(self._unanswered(outcome.lost))
        if error["code"] == "moved" and "address" in error:
            self.lane.address = self.lane.holder = error["address"]
            return self._set_back(self._unanswered(error["message"]))
        if error["code"] == "unavailable":
            self.may_have_run |= error.get("may_have_applied") is not False
            return self._set_back(error_of(error))
        if error["code"] == "stale_revision" and self.guarded:
            self.guarded = False
            if not self.may_have_run:
                return None  # Another writer came first, and this batch has not run.
            self.lane.revision += 1
            return CollidedError("reply_lost", REPLY_LOST)
        if "op" in error and self.plain:
            self.params, self.plain = {**self.params, "ops": self.plain}, None
            return None
        return error_of(error)

    def _unanswered(self, reason: str) -> CollidedError:
        return CollidedError("no_reply" if self.may_have_run else "unreachable", reason)

    def _set_back(self, failure: CollidedError) -> CollidedError | None:
        self.failure = failure
        self.setbacks += 1
        return None if self.guarded or self.kind == "read" or not self.may_have_run else failure


def call_request(method: str, params: Fields, lane: Lane | None = None) -> Request:
    """A request outside any world's order."""
    params = {key.rstrip("_"): value for key, value in params.items() if value is not None}
    repeatable = method in ("hello", "info", "list", "status") or (method == "create" and params.get("reuse") is True)
    return Request(lane or Lane(), method, params, "read" if repeatable else "once")


class Session:
    """A subclass connects each link that it is given, and calls `expire` once `wake` has come."""

    def __init__(self, address: str | Sequence[str], token: str | None, timeout: float) -> None:
        self._addresses = [address] if isinstance(address, (str, int)) else list(address)
        if not self._addresses:
            raise CollidedError("bad_request", "address: expected at least one")
        if not 0 < timeout < 1e6:
            raise CollidedError("bad_request", "timeout: expected seconds above 0 and below 1,000,000")
        self.engine = Engine() if self._addresses == [LOCAL] else None
        for each in [] if self.engine else self._addresses:
            parse_address(each)
        self._token, self._timeout = token, timeout
        self._current = 0
        self._links: dict[str, Link] = {}
        self._paused: list[tuple[float, Request]] = []
        self._closed = False
        self.wake = math.inf

    def dial(self, link: Link) -> None:
        raise NotImplementedError

    def wake_by(self, time: float) -> None:
        self.wake = min(self.wake, time)

    def open(self, done: Done, reasons: Sequence[str] = ()) -> None:
        """Tries each address once."""
        address = self._addresses[len(reasons)]

        def greeted(outcome: Outcome) -> None:
            if not outcome.lost:
                done(None, error_of(outcome.error) if outcome.error else None)
            elif len(reasons) + 1 == len(self._addresses) or self._closed:
                done(None, CollidedError("unreachable", "; ".join([*reasons, outcome.lost])))
            else:
                self._avoid(address)
                self.open(done, [*reasons, outcome.lost])

        self._exchange(address, "hello", {"token": self._token}, monotonic() + self._timeout, greeted)

    def submit(self, request: Request, done: Done) -> None:
        request.done, request.deadline = done, monotonic() + self._timeout
        request.lane.queue.append(request)
        self._advance(request.lane)

    def expire(self) -> None:
        now = monotonic()
        for link in list(self._links.values()):
            if link.due() <= now:
                link.end("timed out", timed_out=True)
        paused, self._paused = self._paused, []
        for until, request in paused:
            if until <= now or self._closed:
                self._attempt(request)
            else:
                self._paused.append((until, request))
        self.wake = math.inf
        for time in [link.due() for link in self._links.values()] + [until for until, _ in self._paused]:
            self.wake_by(time)

    def close(self) -> None:
        self._closed = True
        for link in list(self._links.values()):
            link.end("closed")
        self.expire()
        if self.engine:
            self.engine.free()

    def _advance(self, lane: Lane) -> None:
        if lane.advancing:  # A long queue of requests that fail at once must not recurse.
            return
        lane.advancing = True
        try:
            while request := lane.admit():
                self._attempt(request)
        finally:
            lane.advancing = False

    def _finish(self, request: Request, result: Fields | None, error: CollidedError | None) -> None:
        lane = request.lane
        if result and "revision" in result:
            if request.kind == "write":
                lane.contended = result["revision"] > lane.revision + 1
            lane.revision = result["revision"]
        if error:
            error.may_have_applied = request.may_have_run and (request.kind != "read" or request.method == "create")
        lane.running -= 1
        request.done(result, error)
        self._advance(lane)

    def _attempt(self, request: Request) -> None:
        lane = request.lane
        if self._closed:
            self._finish(request, None, CollidedError("closed", "the client is closed"))
        elif monotonic() >= request.deadline:
            late = CollidedError("unreachable", "timed out behind earlier requests")
            self._finish(request, None, request.failure or late)
        else:
            address = lane.address = lane.address or self._addresses[self._current]
            params = {**request.params, "revision": lane.revision} if request.guarded else request.params
            self._exchange(address, request.method, params, request.deadline, partial(self._answered, request, address))

    def _answered(self, request: Request, address: str, outcome: Outcome) -> None:
        lane = request.lane
        if outcome.result is not None:
            lane.holder = address
            self._finish(request, outcome.result, None)
            return
        # One dropped connection says little about a node, so it is asked once more at once.
        dropped = outcome.sent and not outcome.timed_out and not request.setbacks
        if not dropped and (not outcome.error or outcome.error["code"] == "unavailable"):
            self._avoid(address)
            if lane.address == address:
                # The holder gets every other try: while the cluster's database is down, no other node can name it.
                lane.address = None if address == lane.holder else lane.holder
        if (error := request.judge(outcome)) and not self._closed:
            self._finish(request, None, error)
        elif request.setbacks > 1:
            pause = min(0.0025 * 2 ** min(request.setbacks, 10), LONGEST_PAUSE)
            until = min(monotonic() + pause, request.deadline)
            self._paused.append((until, request))
            self.wake_by(until)
        else:
            self._attempt(request)

    def _exchange(self, address: str, method: str, params: Fields, due: float, done: Callable[[Outcome], None]) -> None:
        try:
            link = self._link(address)
        except CollidedError as error:
            done(Outcome(error={"code": error.code, "message": error.message}))
            return
        if self._addresses != [address]:  # A silent node is given up early only if there is another one to ask.
            due = min(due, monotonic() + self._timeout / 3)
        self.wake_by(due)
        link.request(method, params, due, done)

    def _link(self, address: str) -> Link:
        link = self._links.get(address)
        if link is not None and not link.ended:
            return link
        if self.engine:
            link = self._links[address] = Link(address, self._token, math.inf)
            link.connected(LocalTransport(link, self.engine))
        else:
            parse_address(address)
            self._links = {known: other for known, other in self._links.items() if not other.ended}
            patience = self._timeout if self._addresses == [address] else min(HELLO_TIME, self._timeout / 3)
            link = self._links[address] = Link(address, self._token, monotonic() + patience)
            self.wake_by(link.hello_due)
            self.dial(link)
        return link

    def _avoid(self, address: str) -> None:
        if self._addresses[self._current] == address:
            self._current = (self._current + 1) % len(self._addresses)
