"""Data directories that the server will not use, and leaves as they are."""

import struct
import zlib

from contents import balls
from data_directory import DataDirectoryTest
from harness import run
from sharing import terrain


class Refusals(DataDirectoryTest):
    def fill(self, kill: bool = False) -> None:
        with self.serve() as server:
            client = server.connect()
            client.call("create", world="arena", dim=2, durable=True)
            for step in range(6):
                client.batch("arena", balls(1, 300, step))
            if kill:
                server.kill()

    def assert_refused(self, *words: str) -> None:
        def files() -> dict:
            return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in self.data.iterdir()}

        before = files()
        result = run("serve", "--listen", "127.0.0.1:0", "--data", str(self.data))
        self.assertEqual((result.returncode, result.stdout), (1, ""), result.stderr)
        for word in (str(self.data), *words):
            self.assertIn(word, result.stderr)
        self.assertTrue(files() == before, "the files were touched")

    def test_in_use(self) -> None:
        with self.serve() as server:
            self.assert_refused("in use")
            server.connect().call("create", world="w", dim=2, durable=True)

    def test_newer_file(self) -> None:
        self.fill()
        self.sql("PRAGMA user_version = 3")
        self.assert_refused("version 3")

    def test_newer_record(self) -> None:
        self.fill()
        newer = b"\3" + self.sql("SELECT data FROM records WHERE revision = 3")[0][0][1:-4]
        self.sql("UPDATE records SET data = ? WHERE revision = 3", newer + struct.pack("<I", zlib.crc32(newer)))
        self.assert_refused('"arena"', "newer version")

    def test_another_programs_database(self) -> None:
        self.data.mkdir(parents=True)
        self.sql("CREATE TABLE accounts (name)")
        self.assert_refused("another program")

    def test_missing_records(self) -> None:
        self.fill()
        whole = self.file.read_bytes()
        for revision in (0, 3, 6):
            self.file.write_bytes(whole)
            self.sql("DELETE FROM records WHERE revision = ?", revision)
            self.assert_refused("damaged", '"arena"', "missing")

    def test_damaged_blobs(self) -> None:
        with self.serve() as server:
            client = server.connect()
            client.call("create", world="arena", dim=3, durable=True)
            client.batch("arena", {"op": "put", "body": 1, "shape": terrain(100)})
        whole = self.file.read_bytes()
        for (row,) in self.sql("SELECT rowid FROM blobs"):
            for damage, word in (
                ("DELETE FROM blobs", "missing"),
                ("UPDATE blobs SET data = substr(data, 2)", "checksum"),
            ):
                self.file.write_bytes(whole)
                self.sql(f"{damage} WHERE rowid = ?", row)
                self.assert_refused("damaged", '"arena"', word)

    def test_damaged_file(self) -> None:
        self.fill()
        whole = self.file.read_bytes()
        body = whole.index(struct.pack("<dd", 3, 150))
        for damaged in (
            b"",
            b"a note about something else\n" * 100,
            whole[: len(whole) // 2],
            whole[:8192] + bytes(4096) + whole[12288:],
            whole[:body] + b"\1" + whole[body + 1 :],
        ):
            self.file.write_bytes(damaged)
            self.assert_refused("damaged")

    def test_damaged_log(self) -> None:
        self.fill(kill=True)
        log = self.data / "worlds.db-wal"
        whole = log.read_bytes()
        for place in (0, 17, 40, 1000, len(whole) // 3):
            log.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
            self.assert_refused("damaged", "worlds.db-wal")
        log.write_bytes(whole)
        self.file.unlink()
        self.assert_refused("missing")

    def test_a_torn_last_commit_is_no_damage(self) -> None:
        self.fill(kill=True)
        log = self.data / "worlds.db-wal"
        whole = log.read_bytes()
        log.write_bytes(whole[:-6000] + b"torn" + whole[-5996:])
        with self.serve() as server:
            self.assertEqual(server.connect().call("info", world="arena")["revision"], 5)

    def test_a_file_in_place_of_the_directory(self) -> None:
        self.data.parent.mkdir()
        self.data.write_text("mine")
        result = run("serve", "--listen", "127.0.0.1:0", "--data", str(self.data))
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"{self.data}: Not a directory", result.stderr)
