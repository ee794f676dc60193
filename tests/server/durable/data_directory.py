import contextlib
import pathlib
import sqlite3
import tempfile
import unittest
from typing import Any

from harness import UNHURRIED, Refused, serve


class DataDirectoryTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.data = pathlib.Path(scratch.name) / "new" / "data"
        self.file = self.data / "worlds.db"

    def serve(self, *flags: str) -> Any:
        return serve("--data", str(self.data), "--threads", "2", *UNHURRIED, *flags)

    def size(self) -> int:
        return sum(file.stat().st_size for file in self.data.iterdir())

    def sql(self, statement: str, *values: object) -> list:
        with contextlib.closing(sqlite3.connect(self.file)) as database, database:
            return database.execute(statement, values).fetchall()

    def refusal(self, call: Any, *arguments: Any, **params: Any) -> Refused:
        with self.assertRaises(Refused) as caught:
            call(*arguments, **params)
        return caught.exception
