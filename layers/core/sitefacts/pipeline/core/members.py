"""A run's members: the sources that it has asked for."""

from collections.abc import Iterator
from typing import NamedTuple

from sitefacts.domain.clock import DAY
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import ABSENT, Put
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store

_MEMBER_SECONDS = 120 * DAY  # the sweep puts off that of the uncounted ones while the run is open
_PLACE = "\t"  # sorts before any id, by which format 1 named its rows


class Member(NamedTuple):
    row: str
    cursor: str  # resumes after it
    source_id: str
    generation: int  # that answers the run's request


def place_name(place: int) -> str:
    """Of the run's nth entry."""
    return f"{_PLACE}{place:010}"


def is_place(name: str) -> bool:
    return name.startswith(_PLACE)


def members_write(store: Store, dataset: str, run_id: str, planned: int, asked: dict[str, int]) -> Put:
    """One row for the generations that one commit asks for. After it the run has `planned` entries."""
    expiry = store.clock.now() + _MEMBER_SECONDS
    return store.members(dataset, run_id).put(place_name(planned), asked, expect=ABSENT, expires_at=expiry)


def members_of(store: Store, dataset: str, run_id: str, after: str = "") -> Iterator[Member]:
    """In the order in which they were planned."""
    for row in store.members(dataset, run_id).scan(after=after):
        if isinstance(row.value, int):
            yield Member(row.name, row.name, row.name, row.value)
            continue
        first = int(row.name) - len(row.value) + 1
        for place, (source_id, generation) in enumerate(row.value.items(), first):
            if (cursor := place_name(place)) > after:
                yield Member(row.name, cursor, source_id, generation)


def gone_members(store: Store, dataset: str, run_id: str) -> Rows[bool]:
    """Those that were counted as gone, by id. When the run ends, some may have been removed for it."""
    return store.rows(Partition.GONE_MEMBERS, bool, dataset, run_id)


def note_gone(store: Store, dataset: str, run_id: str, source_ids: list[str]) -> None:
    rows, expiry = gone_members(store, dataset, run_id), store.clock.now() + _MEMBER_SECONDS
    if source_ids:
        store.table.commit([rows.put(source_id, True, expires_at=expiry) for source_id in source_ids])
