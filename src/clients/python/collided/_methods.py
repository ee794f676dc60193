"""Written by proto/generate from proto/schema.yaml. Do not edit."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Mapping

from . import _schema as schema
from ._types import Floats, Ints, Numbers, Shape

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._batch import Handle


class OpMethods(ABC):
    """A batch's method for each op."""

    @abstractmethod
    def add(self, op: Mapping[str, Any]) -> Handle:
        """Adds any op of the protocol."""

    def ray(self, from_: Numbers, to: Numbers, **options: Unpack[schema.RayOptions]) -> Handle:
        return self.add({"op": "ray", "from": from_, "to": to, **options})

    def sweep(self, shape: Shape, from_: Numbers, to: Numbers, **options: Unpack[schema.SweepOptions]) -> Handle:
        return self.add({"op": "sweep", "shape": shape, "from": from_, "to": to, **options})

    def overlap(self, position: Numbers, **options: Unpack[schema.OverlapOptions]) -> Handle:
        return self.add({"op": "overlap", "position": position, **options})

    def nearest(self, position: Numbers, within: Floats, **options: Unpack[schema.NearestOptions]) -> Handle:
        return self.add({"op": "nearest", "position": position, "within": within, **options})

    def define(self, name: str, shape: Shape) -> Handle:
        return self.add({"op": "define", "name": name, "shape": shape})

    def undefine(self, name: str) -> Handle:
        return self.add({"op": "undefine", "name": name})

    def put(self, body: Ints, shape: Shape, **options: Unpack[schema.PutOptions]) -> Handle:
        return self.add({"op": "put", "body": body, "shape": shape, **options})

    def set(self, body: Ints, **options: Unpack[schema.SetOptions]) -> Handle:
        return self.add({"op": "set", "body": body, **options})

    def remove(self, body: Ints, **options: Unpack[schema.RemoveOptions]) -> Handle:
        return self.add({"op": "remove", "body": body, **options})

    def move(self, body: Ints, **options: Unpack[schema.MoveOptions]) -> Handle:
        return self.add({"op": "move", "body": body, **options})

    def push(self, body: Ints, movers: Ints, **options: Unpack[schema.PushOptions]) -> Handle:
        return self.add({"op": "push", "body": body, "movers": movers, **options})

    def commit(self, tick: int) -> Handle:
        return self.add({"op": "commit", "tick": tick})

    def get(self, body: Ints, **options: Unpack[schema.GetOptions]) -> Handle:
        return self.add({"op": "get", "body": body, **options})

    def scan(self, **options: Unpack[schema.ScanOptions]) -> Handle:
        return self.add({"op": "scan", **options})

    def shapes(self, **options: Unpack[schema.ShapesOptions]) -> Handle:
        return self.add({"op": "shapes", **options})

    def export(self, **options: Unpack[schema.ExportOptions]) -> Handle:
        return self.add({"op": "export", **options})
