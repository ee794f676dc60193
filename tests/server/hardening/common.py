"""What the tests of hard conditions share."""

import os
import pathlib

from harness import Server

LONG = bool(os.environ.get("COLLIDED_LONG"))
MEGABYTE = 1_000_000


def memory(server: Server, kind: str = "VmRSS") -> int:
    """Resident bytes, or with VmHWM the most there have been."""
    lines = pathlib.Path(f"/proc/{server.process.pid}/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(kind + ":"))


def open_files(server: Server) -> int:
    return len(os.listdir(f"/proc/{server.process.pid}/fd"))


def seconds_used(server: Server) -> float:
    """Of processor time, which a busy machine does not stretch."""
    numbers = pathlib.Path(f"/proc/{server.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(numbers[11]) + int(numbers[12])) / os.sysconf("SC_CLK_TCK")
