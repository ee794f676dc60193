"""Comes between nodes and their database."""

import contextlib
import select
import socket
import threading


class Relay:
    """Passes connections on to the database. While `cut` is set it is silent, as a broken network is.

    The next time that a node sends the bytes in `lose_reply_to`, they arrive, but the reply does not.
    The next time that it sends those in `stall_after`, the end of the transaction is held back, and the relay is cut.
    """

    SYNC = b"S\0\0\0\4"

    def __init__(self, target: int) -> None:
        self.target, self.cut, self.closed = target, threading.Event(), False
        self.carried = 0  # Bytes, both ways.
        self.lose_reply_to = self.stall_after = b""
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.carry, args=(self.listener.accept()[0],), daemon=True).start()

    def carry(self, node: socket.socket) -> None:
        with contextlib.suppress(OSError), node, socket.create_connection(("127.0.0.1", self.target)) as database:
            for end in (node, database):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while not self.closed:
                ready = select.select([node, database], [], [], 0.05)[0]
                if self.cut.is_set():
                    select.select([], [], [], 0.05)
                elif ready and not self.pass_on(ready[0], node if ready[0] is database else database):
                    return

    def pass_on(self, source: socket.socket, sink: socket.socket) -> bool:
        data = source.recv(1 << 20)
        self.carried += len(data)
        if self.stall_after and self.stall_after in data:
            self.stall_after = b""
            self.cut.set()
            data = data.removesuffix(self.SYNC)
        sink.sendall(data)
        if self.lose_reply_to and self.lose_reply_to in data:
            self.lose_reply_to = b""
            sink.recv(1 << 20)
            return False
        return bool(data)

    def close(self) -> None:
        self.closed = True
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
