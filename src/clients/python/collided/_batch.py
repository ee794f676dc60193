"""What the blocking and the asyncio client share: a world, and the builder of its batches."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Mapping, cast

from . import _schema as schema
from ._columns import prepare
from ._error import CollidedError, error_of
from ._packing import pack, split
from ._schema import Result
from ._session import Done, Lane, Request, Session
from ._types import Fields, Floats, Ints, Numbers, Shape

if TYPE_CHECKING:
    from typing_extensions import Unpack


class BaseWorld:
    """One world. Once it is dropped or replaced, its batches fail with `no_world` or `stale_epoch`.

    `created` is False if it was opened or reused, and so may hold bodies already.
    """

    def __init__(self, lane: Lane, info: Fields) -> None:
        self._lane = lane
        self.name: str = info["world"]
        self.dim: int = info["dim"]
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


class Builder:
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
            self._ops.append(prepare(op, self._world.dim, op.get("count")))
        except CollidedError as error:
            raise CollidedError(error.code, f"ops[{index}].{error.message}", index) from None
        form = schema.OPS.get(op.get("op", ""))
        self._writes |= not form or (form.writes and not (form.dry and op.get("dry") is True))
        return Handle(self, index)

    def define(self, name: str, shape: Shape) -> Handle:
        return self.add({"op": "define", "name": name, "shape": shape})

    def undefine(self, name: str) -> Handle:
        return self.add({"op": "undefine", "name": name})

    def put(self, body: Ints, shape: Shape, **options: Unpack[schema.PutOptions]) -> Handle:
        return self.add({"op": "put", "body": body, "shape": shape, **options})

    def set(self, body: Ints, **options: Unpack[schema.SetOptions]) -> Handle:
        return self.add({"op": "set", "body": body, **options})

    def remove(self, body: Ints, *, count: int | None = None) -> Handle:
        return self.add({"op": "remove", "body": body, "count": count})

    def move(self, body: Ints, **options: Unpack[schema.MoveOptions]) -> Handle:
        return self.add({"op": "move", "body": body, **options})

    def commit(self, tick: int) -> Handle:
        return self.add({"op": "commit", "tick": tick})

    def ray(self, from_: Numbers, to: Numbers, **options: Unpack[schema.RayOptions]) -> Handle:
        return self.add({"op": "ray", "from": from_, "to": to, **options})

    def sweep(self, shape: Shape, from_: Numbers, to: Numbers, **options: Unpack[schema.SweepOptions]) -> Handle:
        return self.add({"op": "sweep", "shape": shape, "from": from_, "to": to, **options})

    def overlap(self, position: Numbers, **options: Unpack[schema.OverlapOptions]) -> Handle:
        return self.add({"op": "overlap", "position": position, **options})

    def nearest(self, position: Numbers, within: Floats, **options: Unpack[schema.NearestOptions]) -> Handle:
        return self.add({"op": "nearest", "position": position, "within": within, **options})

    def get(self, body: Ints, *, at: float | None = None) -> Handle:
        return self.add({"op": "get", "body": body, "at": at})

    def scan(self, *, after: int | None = None, limit: int | None = None) -> Handle:
        return self.add({"op": "scan", "after": after, "limit": limit})

    def shapes(self, *, after: str | None = None, limit: int | None = None) -> Handle:
        return self.add({"op": "shapes", "after": after, "limit": limit})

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
