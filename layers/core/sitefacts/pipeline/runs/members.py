"""A run's members, and the attempts that answered them."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import msgspec

from sitefacts.domain.clock import DAY
from sitefacts.domain.records import Attempt
from sitefacts.domain.runs import Run
from sitefacts.domain.sources import Source
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import ABSENT, Put
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store, final_attempt_key, generation_name

_MEMBER_SECONDS = 120 * DAY  # the sweep puts their expiry off for as long as the run is open
_PLACE = "\t"  # sorts before any id, by which format 1 named its rows

_decode_attempt = msgspec.json.Decoder(Attempt).decode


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


def uncounted_members(store: Store, dataset: str, run: Run) -> Iterator[tuple[Member, Attempt | Source]]:
    """Each with the attempt that answered it, or else with the source that still waits."""
    members, size = members_of(store, dataset, run.id, run.counted_through), 16
    while page := list(islice(members, size)):
        keys = [final_attempt_key(dataset, each.source_id, each.generation) for each in page]
        finals = store.table.get_many(keys)
        unanswered = [member.source_id for member, row in zip(page, finals, strict=True) if row is None]
        sources = {name: row.value for name, row in store.sources(dataset).get_many(unanswered).items()}
        for member, row in zip(page, finals, strict=True):
            if row is not None:
                yield member, _decode_attempt(row.value)
            else:
                yield member, _later_answer(store, dataset, run, member, sources.get(member.source_id))
        size = min(size * 4, 1000)


def _later_answer(
    store: Store, dataset: str, run: Run, member: Member, source: Source | None
) -> Attempt | Source:
    """Overlapping requests share one fetch, whose attempt carries the latest one's generation."""
    if source and source.settled < member.generation:
        return source
    is_put_off = False
    for row in store.attempts(dataset, member.source_id).scan(after=generation_name(member.generation)):
        if row.value.is_answer:
            return row.value
        is_put_off |= row.value.leaves_waiting
    if source and source.phase != "idle" and is_put_off:
        return source
    # Its attempts have expired, or were purged with it.
    if source is None or source.outcome is None:
        return Attempt(run.started_at, run.started_at, outcome="removed")
    return Attempt(
        run.started_at, run.started_at, outcome=source.outcome, reason=source.reason, host=source.host
    )
