"""What the blocking and the asyncio client share: a world, and the builder of its batches."""

from __future__ import annotations

from typing import Any, Mapping, cast

from . import _schema as schema
from ._columns import prepare
from ._error import CollidedError, error_of
from ._methods import OpMethods
from ._packing import pack, split
from ._schema import Result
from ._session import Done, Lane, Request, Session
from ._types import Fields


class BaseWorld:
    """One world. Once it is dropped or replaced, its batches fail with `no_world` or `stale_epoch`.

    `created` is False if it was opened or reused, and so may hold bodies already.
    """

    def __init__(self, lane: Lane, info: Fields) -> None:
        self._lane = lane
        self.name: str = info["world"]
        self.dim: int = info["dim"]
        self.tolerance: float = info["tolerance"]
        self.epoch: int = info["epoch"]
        self.created: bool = info.get("created", False)


class Handle:
    """The place where an op's result will be."""

    __slots__ = ("_batch", "_index")

    def __init__(self, batch: Builder, index: int) -> None:
        self._batch, self._index = batch, index

    @property
    def result(self) -> Result:
        """Raises until the batch is answered, and if the batch or this query failed."""
        if self._batch._results is None:
            raise self._batch._error or RuntimeError("the batch has no answer yet: send it first")
        result = self._batch._results[self._index]
        if "error" in result:
            raise error_of(result["error"])
        return cast(Result, result)


class Builder(OpMethods):
    """A tick's writes and queries. They run in the order added, and apply whole or not at all."""

    def __init__(self, world: BaseWorld) -> None:
        self._world = world
        self._ops: list[Fields] = []
        self._writes = self._sent = False
        self._results: list[Fields] | None = None
        self._error: CollidedError | None = None

    def add(self, op: Mapping[str, Any]) -> Handle:
        """Adds any op of the protocol. Its arrays are copied, and may be reused at once."""
        self._expect_unsent()
        index = len(self._ops)
        try:
            self._ops.append(prepare(op, self._world.dim, op.get("count"), self._world.tolerance))
        except CollidedError as error:
            raise CollidedError(error.code, f"ops[{index}].{error.message}", index) from None
        form = schema.OPS.get(op.get("op", ""))
        self._writes |= not form or (form.writes and not (form.dry and op.get("dry") is True))
        return Handle(self, index)

    def _expect_unsent(self) -> None:
        if self._sent:
            raise RuntimeError("the batch has been sent: start another with world.batch()")

    def _submit(self, session: Session, done: Done) -> None:
        self._expect_unsent()
        self._sent = True
        world = self._world
        runs = pack(self._ops, world.dim)

        def answered(reply: Fields, error: CollidedError | None) -> None:
            self._results, self._error = None if error else split(runs, reply["results"], world.dim), error
            done(self._results, error)

        params = {"world": world.name, "epoch": world.epoch, "ops": [run.wire for run in runs]}
        plain = self._ops if len(runs) < len(self._ops) else None
        session.submit(Request(world._lane, "batch", params, "write" if self._writes else "read", plain), answered)
