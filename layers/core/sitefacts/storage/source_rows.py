"""The sources' rows. A write that changes how one stands tells the counts, in the same commit."""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from sitefacts.domain.sources import Source
from sitefacts.domain.standings import standing_of
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import ABSENT, ANYTHING, Note, Put, Table
from sitefacts.storage.rows import Index, Rows, Stored


class Shift(NamedTuple):
    """A source has taken a standing, or has left it. Shifts add up to the same in any order."""

    source_id: str
    host: str
    standing: str
    change: int  # 1 or -1


def shift_of(source_id: str, source: Source, change: int = 1) -> Shift:
    return Shift(source_id, source.host, standing_of(source).text, change)


def host_lane(dataset: str, host: str) -> str:
    return f"host#{dataset}#{host}"


class SourceRows(Rows[Source]):
    """Only a write that knows what it replaces is counted: `replace`, or `put` of an absent row."""

    def __init__(self, table: Table, dataset: str) -> None:
        def index(source: Source) -> Index:
            lane = None if source.due_at is None else host_lane(dataset, source.host)
            return Index(" ".join(source.tag), lane, source.place)

        super().__init__(table, Partition.SOURCES.key(dataset), Source, index)
        self._dataset = dataset

    def put(
        self, name: str, value: Source, *, expect: str = ANYTHING, expires_at: float | None = None
    ) -> Put:
        write = super().put(name, value, expect=expect, expires_at=expires_at)
        return self._noting(write, shift_of(name, value)) if expect == ABSENT else write

    def replace(self, name: str, old: Stored[Source] | None, value: Source) -> Put:
        write = super().replace(name, old, value)
        if old is None or (old.value.host, standing_of(old.value)) == (value.host, standing_of(value)):
            return write
        return self._noting(write, shift_of(name, old.value, -1), shift_of(name, value))

    def _noting(self, write: Put, *shifts: Shift) -> Put:
        entries = tuple(map(msgspec.json.encode, shifts))
        return replace(write, note=Note(Partition.SHIFT_OUTBOX.key(self._dataset), entries))
