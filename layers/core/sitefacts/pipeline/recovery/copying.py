"""Copying rows and blobs from one store to another."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

from sitefacts.drafts import DRAFT_SUFFIX
from sitefacts.storage.protocols import (
    ANYTHING,
    MAX_COMMIT_BYTES,
    MAX_WRITES,
    Blobs,
    DamagedRow,
    Missing,
    Put,
    Row,
    Table,
    Write,
)
from sitefacts.storage.rows import Rows, Stored

_T = TypeVar("_T")
_W = TypeVar("_W", bound=Write)


def commits(writes: Iterable[_W]) -> Iterator[list[_W]]:
    """In batches that each fit one commit."""
    batch: list[_W] = []
    size = 0
    for write in writes:
        length = len(write.value) if isinstance(write, Put) else 0
        if len(batch) == MAX_WRITES or size + length > MAX_COMMIT_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(write)
        size += length
    if batch:
        yield batch


def write_all(table: Table, writes: Iterable[Write]) -> None:
    for batch in commits(writes):
        table.commit(batch)


def as_put(rows: Rows[_T], row: Row) -> Put:
    """For a row that has no tag, lane or expiry."""
    return Put(rows.key(row.sk), ANYTHING, row.etag, row.value)


def readable(rows: Rows[_T], *, after: str = "") -> Iterator[Stored[_T]]:
    """Passes over damaged rows, so that a store can be backed up before it is repaired."""
    for row in rows.table.scan(rows.pk, after=after):
        with suppress(DamagedRow):
            yield rows.parse(row)


def has_blob(blobs: Blobs, key: str) -> bool:
    with suppress(Missing):
        blobs.size(key)
        return True
    return False


def copy_blob(origin: Blobs, copy: Blobs, key: str) -> bool:
    """False if the origin no longer has it."""
    with suppress(Missing):
        copy.put(key, origin.get(key))
        return True
    return False


def blob_keys(blobs: Blobs, prefix: str) -> Iterator[str]:
    return (blob.key for blob in blobs.list(prefix) if not blob.key.endswith(DRAFT_SUFFIX))
