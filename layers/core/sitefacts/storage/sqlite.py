"""The table on a laptop."""

import math
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from sitefacts.domain.errors import StoreError
from sitefacts.storage.folder import store_error
from sitefacts.storage.protocols import ANYTHING, Conflict, Due, Key, Put, Row, Tagged, Write, with_notes

# A commit is one INSERT into the view, whose trigger checks and applies each write. SQLite so holds its
# write lock for one call, and never while a thread waits for Python's interpreter lock.
_SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS rows (
    pk TEXT NOT NULL, sk TEXT NOT NULL, etag TEXT NOT NULL,
    tag TEXT, lane TEXT, due_at REAL, expires_at REAL, value BLOB NOT NULL,
    UNIQUE (pk, sk)
);
CREATE INDEX IF NOT EXISTS tags ON rows (pk, sk, tag) WHERE tag IS NOT NULL;
CREATE INDEX IF NOT EXISTS lanes ON rows (lane, due_at) WHERE lane IS NOT NULL;
CREATE VIEW IF NOT EXISTS writes AS
    SELECT pk, sk, etag AS expect, etag, tag, lane, due_at, expires_at, value FROM rows WHERE 0;
CREATE TRIGGER IF NOT EXISTS write INSTEAD OF INSERT ON writes BEGIN
    SELECT RAISE(ABORT, 'conflict') WHERE NEW.expect != '*'
        AND NEW.expect != coalesce((SELECT etag FROM rows WHERE pk = NEW.pk AND sk = NEW.sk), '');
    DELETE FROM rows WHERE NEW.value IS NULL AND pk = NEW.pk AND sk = NEW.sk;
    INSERT INTO rows
        SELECT NEW.pk, NEW.sk, NEW.etag, NEW.tag, NEW.lane, NEW.due_at, NEW.expires_at, NEW.value
        WHERE NEW.value IS NOT NULL
        ON CONFLICT (pk, sk) DO UPDATE SET etag = NEW.etag, tag = NEW.tag, lane = NEW.lane,
            due_at = NEW.due_at, expires_at = NEW.expires_at, value = NEW.value;
END;
COMMIT;
"""
_BUSY_SECONDS = 60
_LARGEST_PAGE = 1000
_DUMP_PAGE = 250


class SqliteTable:
    """Safe to share between threads, and with other processes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._frozen_at: tuple[int, int] | None = None  # how the files stood, if they are read without locks
        try:
            self._connect()
        except sqlite3.Error as error:
            raise self._unusable(error) from error

    def _connect(self) -> None:
        try:
            self._connection, self._frozen_at = _connection(self._path, ""), None
        except sqlite3.OperationalError as error:
            # Even a reader makes a file beside the database, which a full or read-only disk refuses.
            state = self._state()
            if state is None or state[1]:
                raise
            self._connection, self._frozen_at = _connection(self._path, "?immutable=1"), state
            self._refusal = error

    def _state(self) -> tuple[int, int] | None:
        """When the database last changed, and the size of the log of later commits."""
        log = 0
        with suppress(OSError):
            log = Path(f"{self._path}-wal").stat().st_size
        with suppress(OSError):
            return self._path.stat().st_mtime_ns, log
        return None

    def create(self) -> None:
        try:
            self._connection.execute("PRAGMA journal_mode = WAL")
            self._connection.executescript(_SCHEMA)
        except sqlite3.Error as error:
            raise self._unusable(error) from error

    def close(self) -> None:
        with self._lock:  # SQLite crashes if another thread is inside a query
            self._connection.close()

    def get(self, key: Key) -> Row | None:
        rows = self._run("SELECT sk, etag, value FROM rows WHERE pk = ? AND sk = ?", key)
        return Row(*rows[0]) if rows else None

    def get_many(self, keys: Sequence[Key]) -> list[Row | None]:
        rows = self._run(
            "SELECT sk, etag, rows.value FROM json_each(?) AS wanted LEFT JOIN rows"
            " ON pk = json_extract(wanted.value, '$[0]') AND sk = json_extract(wanted.value, '$[1]')"
            " ORDER BY wanted.rowid",
            (_json(keys),),
        )
        return [None if row[0] is None else Row(*row) for row in rows]

    def scan(
        self, pk: str, *, after: str = "", tagged: Tagged | None = None, reverse: bool = False
    ) -> Iterator[Row]:
        if tagged is None:
            for page in self._pages("sk, etag, value FROM rows WHERE", pk, after, reverse):
                yield from map(Row._make, page)
            return
        for page in self._pages(
            "sk, tag FROM rows INDEXED BY tags WHERE tag NOT NULL AND", pk, after, reverse
        ):
            if keys := [Key(pk, sk) for sk, tag in page if tagged(tag)]:
                yield from filter(None, self.get_many(keys))

    def _pages(self, selection: str, pk: str, after: str, reverse: bool) -> Iterator[list[Any]]:
        limit = 32  # most callers want a few rows, so pages start small
        while True:
            beyond = f"AND sk {'<' if reverse else '>'} :after" if after else ""
            page = self._run(
                f"SELECT {selection} pk = :pk {beyond}"
                f" ORDER BY sk {'DESC' if reverse else 'ASC'} LIMIT :limit",
                {"pk": pk, "after": after, "limit": limit},
            )
            yield page
            if len(page) < limit:
                return
            after, limit = page[-1][0], min(limit * 4, _LARGEST_PAGE)

    def dump(self, pk: str | None = None) -> Iterator[Put]:
        beyond = "(pk, sk) > (?, ?)" if pk is None else "pk = ? AND sk > ?"
        query = (
            "SELECT pk, sk, etag, CAST(value AS BLOB), tag, lane, due_at, expires_at"
            f" FROM rows WHERE {beyond} ORDER BY pk, sk LIMIT {_DUMP_PAGE}"
        )
        after = Key(pk or "", "")
        while page := self._run(query, after):
            yield from (Put(Key._make(row[:2]), ANYTHING, *row[2:]) for row in page)
            after = Key._make(page[-1][:2])

    def due(self, lane: str, *, until: float, limit: int, since: float = -math.inf) -> list[Due]:
        query = (
            "SELECT sk, due_at FROM rows WHERE lane = ? AND due_at BETWEEN ? AND ? ORDER BY due_at LIMIT ?"
        )
        return [Due(*row) for row in self._run(query, (lane, since, until, limit))]

    def commit(self, writes: Sequence[Write]) -> None:
        writes = with_notes(writes)
        values: list[object] = []
        for write in writes:
            values += (*write.key, write.expect)
            if isinstance(write, Put):
                values += (write.etag, write.tag, write.lane, write.due_at, write.expires_at, write.value)
            else:
                values += (None,) * 6
        if writes:
            self._run(_insert(len(writes)), values)

    def expire(self, now: float) -> None:
        self._run("DELETE FROM rows WHERE expires_at <= ?", (now,))

    def erase_deleted(self) -> None:
        """Old pages stay in the write-ahead log for as long as any process has the store open."""
        self._run("PRAGMA wal_checkpoint(TRUNCATE)", ())

    def _run(self, query: str, parameters: Sequence[object] | dict[str, Any]) -> list[Any]:
        try:
            with self._lock:
                while self._frozen_at:
                    with suppress(sqlite3.Error):
                        rows = self._connection.execute(query, parameters).fetchall()
                        if self._state() == self._frozen_at:
                            return rows
                    # Someone has written meanwhile, or this is a write and the disk may take it by now.
                    before = self._frozen_at
                    self._connection.close()
                    self._connect()
                    if self._frozen_at == before:
                        raise self._refusal
                return self._connection.execute(query, parameters).fetchall()
        except sqlite3.IntegrityError as error:
            raise Conflict("Another writer changed the row first.") from error
        except sqlite3.Error as error:
            raise self._unusable(error) from error

    def _unusable(self, error: sqlite3.Error) -> StoreError:
        return store_error(self._path.parent, str(error))


def _connection(path: Path, options: str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        path.absolute().as_uri() + options,
        uri=True,
        timeout=_BUSY_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )
    try:
        # In WAL mode a commit survives any kill. A power cut can undo the newest ones, each whole.
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA secure_delete = ON")  # what is purged leaves no trace in free pages
    except sqlite3.Error:
        connection.close()
        raise
    return connection


@cache
def _insert(count: int) -> str:
    return "INSERT INTO writes VALUES " + ", ".join(["(?, ?, ?, ?, ?, ?, ?, ?, ?)"] * count)


def _json(values: Sequence[object]) -> str:
    return msgspec.json.encode(values).decode()
