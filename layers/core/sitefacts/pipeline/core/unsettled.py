"""The sources that wait or are being fetched. Each refresh changes those, so no count is kept: lanes tell."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import starmap
from typing import NamedTuple

from sitefacts.domain.clock import DAY
from sitefacts.domain.runs import Run
from sitefacts.domain.sources import DELIVERED, PARKED, Source, due_time
from sitefacts.pipeline.core.members import members_of
from sitefacts.storage.layout import Partition
from sitefacts.storage.parallel import batches
from sitefacts.storage.protocols import MAX_WRITES, Due
from sitefacts.storage.rows import Rows, Stored
from sitefacts.storage.store import Store, host_lane, hosts_lane

_FIRST_LISTING = 512
_MOST_HOSTS = 100
_MOST_SOURCES = 2000
_MOST_LOOKED_UP = 10_000  # beyond that, passing over all sources is usually quicker
_WHOLE_LANE = 100_000_000


class Glance(NamedTuple):
    sources: list[Source]
    is_whole: bool  # else there are too many to read, and these are the first of some hosts


def glance(store: Store, dataset: str, also: Iterable[str] = ()) -> Glance:
    """It reads a bounded number of rows. `also` are hosts to look at even among very many."""
    awake = store.table.due(hosts_lane(dataset), until=store.clock.now(), limit=_MOST_HOSTS + 1)
    hosts, is_whole = [due.sk for due in awake], len(awake) <= _MOST_HOSTS
    hosts = list(dict.fromkeys([*hosts, *(() if is_whole else also)]))
    firsts = list(store.map(lambda host: read_lane(store, dataset, host, 2), hosts))
    source_ids = dict.fromkeys(due.sk for lane in firsts for due in lane[:1])
    for host, lane in zip(hosts, firsts, strict=True):
        if is_whole and len(lane) > 1:
            source_ids |= dict.fromkeys(
                due.sk for due in read_lane(store, dataset, host, _MOST_SOURCES + 2 - len(source_ids))
            )
            is_whole = len(source_ids) <= _MOST_SOURCES
    wanted = list(source_ids) if is_whole else list({lane[0].sk: None for lane in firsts if lane})
    rows = store.sources(dataset).get_many(wanted).values()
    return Glance([row.value for row in rows if row.value.phase != "idle"], is_whole)


def due_hosts(store: Store, dataset: str) -> Iterator[str]:
    """Those with urgent work first, and then those that have waited longest. They are listed as needed."""
    now, limit, listed = store.clock.now(), _FIRST_LISTING, set[str]()
    while True:
        hosts = [due.sk for due in store.table.due(hosts_lane(dataset), until=now, limit=limit)]
        yield from (host for host in hosts if host not in listed)
        if len(hosts) < limit:
            return
        listed.update(hosts)
        limit *= 4


def has_work(store: Store, dataset: str, host: str) -> bool:
    return bool(read_lane(store, dataset, host, 1))


def count_unsettled(store: Store, dataset: str, hosts: Iterable[str]) -> int:
    """It reads their lanes whole, so it is for whoever is about to do that work."""
    return sum(len(read_lane(store, dataset, host)) for host in set(hosts))


def held_by_others(store: Store, dataset: str) -> Iterator[Source]:
    """Those that a ticket, a worker or a batch holds for a time yet. It reads the lanes of awake hosts."""
    now = store.clock.now()
    for host in due_hosts(store, dataset):
        later = (due.sk for due in read_lane(store, dataset, host) if now < due.due_at < PARKED)
        yield from (row.value for row in _busy_among(store, dataset, later))


def busy_sources(store: Store, dataset: str) -> Iterator[Stored[Source]]:
    """Those that have a token. The lanes may lag, and a repair may have dropped a run, so it reads both."""
    runs = store.unfinished_runs(dataset)
    if sum(run.uncounted for run in runs) > _MOST_LOOKED_UP:
        yield from store.sources_where(dataset, lambda tag: tag.activity == "busy")
        return
    members = (each for run in runs for each in members_of(store, dataset, run.id, run.counted_through))
    in_lanes = (due.sk for host in due_hosts(store, dataset) for due in read_lane(store, dataset, host))
    yield from _busy_among(store, dataset, {*(member.source_id for member in members), *in_lanes})


def _busy_among(store: Store, dataset: str, source_ids: Iterable[str]) -> Iterator[Stored[Source]]:
    for some in batches(source_ids, MAX_WRITES):
        yield from (row for row in store.sources(dataset).get_many(some).values() if row.value.busy)


def read_lane(store: Store, dataset: str, host: str, most: int = _WHOLE_LANE) -> list[Due]:
    """In the order of their turns. An urgent source goes first once its time has come."""
    lane = partial(store.table.due, host_lane(dataset, host), until=math.inf, limit=most)
    front, now = lane(), store.clock.now()
    entries = {due.sk: due_time(due.due_at, now) for due in front}
    if len(front) == most and any(due.due_at < DELIVERED < entries[due.sk] for due in front):
        entries |= dict(lane(since=DELIVERED))  # those that have to wait may not hide the others
    return sorted(starmap(Due, entries.items()), key=lambda due: due.due_at)[:most]


def _pending_notes(store: Store, dataset: str) -> Rows[int]:
    return store.rows(Partition.PENDING, int, dataset)


def note_pending(store: Store, dataset: str, run_id: str, most: int) -> None:
    """Whoever knows that at most so many of a sealed run's members are unanswered tells those who follow."""
    note = _pending_notes(store, dataset).put(run_id, most, expires_at=store.clock.now() + 7 * DAY)
    store.table.commit([note])


def most_pending(store: Store, dataset: str, run: Run) -> int:
    """Of the members that it has planned, at most so many are unanswered."""
    noted = _pending_notes(store, dataset).value(run.id) if run.state == "sealed" else None
    return run.uncounted if noted is None else min(noted, run.uncounted)
