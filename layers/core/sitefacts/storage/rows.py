"""Typed rows over any table."""

import os
import random
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from sitefacts.storage.protocols import (
    ABSENT,
    ANYTHING,
    Conflict,
    DamagedRow,
    Delete,
    Key,
    Put,
    Row,
    Table,
    Tagged,
)

T = TypeVar("T")

UNDECODABLE = (msgspec.DecodeError, ValueError)  # the second is for bytes that are not UTF-8

_CONFLICT_TRIES = 100


class Stored(msgspec.Struct, Generic[T], frozen=True):
    """A value as it was read, with the etag that a write must name to replace it."""

    name: str
    etag: str
    value: T


class Index(NamedTuple):
    tag: str | None = None
    lane: str | None = None
    due_at: float | None = None


_NO_INDEX = Index()


class Rows(Generic[T]):
    """One partition of the table. `put`, `replace` and `delete` only describe writes, for a commit."""

    def __init__(
        self,
        table: Table,
        pk: str,
        kind: type[T],
        index: Callable[[T], Index] | None = None,
        *,
        binary: bool = False,
    ) -> None:
        """Values are JSON or, with `binary`, MessagePack, in which bytes take a quarter less."""
        self.table = table
        self.pk = pk
        self._decode: Callable[[bytes], T] = _decoder(kind, binary).decode  # type: ignore[arg-type]
        self._encode = msgspec.msgpack.encode if binary else msgspec.json.encode
        self._index = index

    def key(self, name: str) -> Key:
        return Key(self.pk, name)

    def parse(self, row: Row) -> Stored[T]:
        try:
            return Stored(row.sk, row.etag, self._decode(row.value))
        except UNDECODABLE as error:
            raise DamagedRow(
                f"The row {row.sk} of {self.pk} is damaged. Run `sitefacts verify --repair`."
            ) from error

    def get(self, name: str) -> Stored[T] | None:
        row = self.table.get(self.key(name))
        return None if row is None else self.parse(row)

    def value(self, name: str) -> T | None:
        stored = self.get(name)
        return None if stored is None else stored.value

    def get_many(self, names: Sequence[str]) -> dict[str, Stored[T]]:
        rows = self.table.get_many([self.key(name) for name in names])
        return {row.sk: self.parse(row) for row in rows if row is not None}

    def scan(
        self, *, after: str = "", tagged: Tagged | None = None, reverse: bool = False
    ) -> Iterator[Stored[T]]:
        return map(self.parse, self.table.scan(self.pk, after=after, tagged=tagged, reverse=reverse))

    def put(self, name: str, value: T, *, expect: str = ANYTHING, expires_at: float | None = None) -> Put:
        index = _NO_INDEX if self._index is None else self._index(value)
        return Put(self.key(name), expect, os.urandom(8).hex(), self._encode(value), *index, expires_at)

    def replace(self, name: str, old: Stored[T] | None, value: T) -> Put:
        """A write that holds only if the row is still as it was read."""
        return self.put(name, value, expect=ABSENT if old is None else old.etag)

    def delete(self, name: str, *, expect: str = ANYTHING) -> Delete:
        return Delete(self.key(name), expect)

    def update(self, name: str, change: Callable[[T | None], T | None]) -> T | None:
        """Read, change and write one row until no other writer intervenes. None from `change` leaves it."""

        def attempt() -> T | None:
            old = self.get(name)
            new = change(None if old is None else old.value)
            if new is not None and (old is None or new != old.value):
                self.table.commit([self.replace(name, old, new)])
            return new

        return retrying(attempt)


def retrying(attempt: Callable[[], T]) -> T:
    """Repeat a read-decide-write step that lost a race."""
    for tries in range(_CONFLICT_TRIES):
        try:
            return attempt()
        except Conflict:
            time.sleep(random.uniform(0, min(0.001 * tries**2, 0.1)))
    return attempt()


@cache
def _decoder(kind: type[Any], binary: bool) -> msgspec.json.Decoder[Any] | msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind) if binary else msgspec.json.Decoder(kind)
