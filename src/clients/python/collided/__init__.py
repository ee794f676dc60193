"""Client for collided, the collision query server. `connect` blocks; `collided.aio.connect` is for asyncio."""

from ._batch import Handle
from ._blocking import Batch, Client, Pending, World, connect
from ._error import CollidedError
from ._schema import Hit, Result
from ._types import Shape, WorldInfo

__all__ = [
    "Batch",
    "Client",
    "CollidedError",
    "Handle",
    "Hit",
    "Pending",
    "Result",
    "Shape",
    "World",
    "WorldInfo",
    "connect",
]
