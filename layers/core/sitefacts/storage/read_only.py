"""A store whose table refuses every write."""

from collections.abc import Sequence
from dataclasses import replace

from sitefacts.domain.errors import StoreError
from sitefacts.storage.protocols import Table, Write
from sitefacts.storage.store import Store


def read_only(store: Store) -> Store:
    return replace(store, table=_ReadOnlyTable(store.table))


def is_read_only(store: Store) -> bool:
    return isinstance(store.table, _ReadOnlyTable)


class _ReadOnlyTable:
    def __init__(self, table: Table) -> None:
        self.get, self.get_many, self.scan = table.get, table.get_many, table.scan
        self.dump, self.due = table.dump, table.due

    def commit(self, writes: Sequence[Write]) -> None:
        raise _refusal()

    def expire(self, now: float) -> None:
        raise _refusal()

    def erase_deleted(self) -> None:
        raise _refusal()


def _refusal() -> StoreError:
    return StoreError("The store was opened only for reading.")
