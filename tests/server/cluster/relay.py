"""Comes between nodes and their database."""

import contextlib
import re
import select
import socket
import threading


class Relay:
    """Passes connections on to the database. While `cut` is set it is silent, as a broken network is.

    The next time that a node runs a statement with `lose_reply_to` in its text, it arrives, but the reply does not.
    The next time that it runs one with `stall_after`, the end of the transaction is held back, and the relay is cut.
    """

    SYNC = b"S\0\0\0\4"
    PARSE, BIND = re.compile(rb"P\0\0..(s\d+)\0([^\0]*)", re.S), re.compile(rb"B\0...\0(s\d+)\0", re.S)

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
            prepared: dict[bytes, bytes] = {}
            while not self.closed:
                ready = select.select([node, database], [], [], 0.05)[0]
                if self.cut.is_set():
                    select.select([], [], [], 0.05)
                elif ready and not self.pass_on(ready[0], node if ready[0] is database else database, prepared):
                    return

    def pass_on(self, source: socket.socket, sink: socket.socket, prepared: dict[bytes, bytes]) -> bool:
        data = source.recv(1 << 20)
        self.carried += len(data)
        prepared.update(self.PARSE.findall(data))
        statements = b" ".join(prepared.get(name, b"") for name in self.BIND.findall(data))
        if self.stall_after and self.stall_after in statements:
            self.stall_after = b""
            self.cut.set()
            data = data.removesuffix(self.SYNC)
        sink.sendall(data)
        if self.lose_reply_to and self.lose_reply_to in statements:
            self.lose_reply_to = b""
            sink.recv(1 << 20)
            return False
        return bool(data)

    def close(self) -> None:
        self.closed = True
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
