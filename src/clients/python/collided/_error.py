from __future__ import annotations

from ._types import Fields


class CollidedError(Exception):
    """`code` is one of the protocol's, or the client's own: unreachable, no_reply, reply_lost, closed or no_engine.

    `op` is the index of the op at fault, in the order added, and `row` that of its row if it has a `count`.
    `may_have_applied` is False if the request is known to have changed nothing.
    """

    def __init__(self, code: str, message: str, op: int | None = None, row: int | None = None) -> None:
        super().__init__(code, message, op, row)
        self.code, self.message, self.op, self.row = code, message, op, row
        self.may_have_applied = False

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def error_of(failure: Fields) -> CollidedError:
    return CollidedError(failure["code"], failure["message"], failure.get("op"), failure.get("row"))
