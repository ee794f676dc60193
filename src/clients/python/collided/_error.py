from __future__ import annotations

from ._types import Fields


class CollidedError(Exception):
    """`code` is one of the protocol's, or the client's own: unreachable, no_reply, reply_lost or closed.

    `op` is the index of the op at fault, in the order added.
    """

    def __init__(self, code: str, message: str, op: int | None = None) -> None:
        super().__init__(code, message, op)
        self.code, self.message, self.op = code, message, op

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def error_of(failure: Fields) -> CollidedError:
    return CollidedError(failure["code"], failure["message"], failure.get("op"))
