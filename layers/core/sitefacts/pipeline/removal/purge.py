"""Purging: deleting all that is kept of a source's content. Its id and URL stay, marked as removed."""

import math
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice, takewhile

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import MINUTE
from sitefacts.domain.sources import Source
from sitefacts.domain.specs import Spec
from sitefacts.domain.urls import canonical_url
from sitefacts.pipeline.changes import scrub_changes
from sitefacts.pipeline.core.decision_log import decisions
from sitefacts.pipeline.core.rulings import rulings
from sitefacts.pipeline.discovery.frontier import crawled_page
from sitefacts.pipeline.search.index_state import published_indexes
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import MAX_WRITES, Conflict, Write
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store, generation_name, source_blobs

_STRAGGLER_SECONDS = 15 * MINUTE  # longer than a worker that has lost its token can go on storing evidence


class Purge(msgspec.Struct, frozen=True):
    generation: int  # the removal's. What came before it goes.
    due_at: float = 0
    again: bool = False  # whether a second sweep follows, for what a worker under way may yet store


def _purges(store: Store, dataset: str) -> Rows[Purge]:
    """An outbox, so that whoever comes next finishes a purge that was cut short."""
    return store.rows(Partition.PURGE_OUTBOX, Purge, dataset)


def without_content(source: Source) -> Source:
    spec = Spec(source.spec.id, source.spec.url, source.spec.file, groups=source.spec.groups)
    return replace(source, spec=spec, page=None, accepted=None)


def begin_purge(store: Store, dataset: str, source_id: str, generation: int) -> list[Write]:
    """Writes for the commit of the removal, which has this generation."""
    return [
        store.records(dataset).delete(source_id),
        store.held(dataset).delete(source_id),
        rulings(store, dataset).delete(source_id),
        *(
            [store.index_outbox(dataset).put(source_id, True)]
            if published_indexes(store).get(dataset)
            else []
        ),
        _purges(store, dataset).put(source_id, Purge(generation, again=True)),
    ]


def finish_purges(store: Store, dataset: str, deadline: float = math.inf) -> None:
    outbox, clock = _purges(store, dataset), store.clock
    due = [row for row in outbox.scan() if row.value.due_at <= clock.now()]
    if begun := {row.name for row in due if row.value.again}:
        scrub_changes(store, dataset, begun)
        _scrub_decisions(store, dataset, begun)
    for row in takewhile(lambda _: clock.now() < deadline, due):
        _sweep_rows(store, dataset, row.name, row.value.generation)
        _sweep_blobs(store, dataset, row.name)
        done: Write = outbox.delete(row.name, expect=row.etag)
        if row.value.again:
            later = Purge(row.value.generation, clock.now() + _STRAGGLER_SECONDS)
            done = outbox.replace(row.name, row, later)
        with suppress(Conflict):  # someone else has swept too
            store.table.commit([done])


def _scrub_decisions(store: Store, dataset: str, source_ids: set[str]) -> None:
    log = decisions(store, dataset)
    for row in log.scan():
        if row.value.id in source_ids and (row.value.values or row.value.note):
            store.table.commit([log.put(row.name, replace(row.value, values={}, note=None))])


def _sweep_rows(store: Store, dataset: str, source_id: str, generation: int) -> None:
    end = generation_name(generation)
    # Newest first, since an observation may lean on the record of the one before it.
    for log in (store.observations(dataset, source_id), store.attempts(dataset, source_id)):
        deletes = (log.delete(row.sk) for row in store.table.scan(log.pk, after=end, reverse=True))
        while batch := list(islice(deletes, MAX_WRITES)):
            store.table.commit(batch)


def _sweep_blobs(store: Store, dataset: str, source_id: str) -> None:
    # Listed before the source is read: if a manifest has brought it back, they may be new evidence.
    keys = [blob.key for blob in store.blobs.list(source_blobs(dataset, source_id))]
    source = store.sources(dataset).value(source_id)
    if source and source.retired:
        for key in (*_recognised_texts(dataset, keys), *keys, *_crawled_copies(store, dataset, source)):
            store.blobs.delete(key)


def _recognised_texts(dataset: str, keys: list[str]) -> list[str]:
    """What a provider's OCR made of the source's files, which is kept by their hash."""
    from sitefacts.pipeline.paid.parse import recognised_key

    hashes = (key.rpartition("-")[2].removesuffix(".gz") for key in keys if key.endswith(".gz"))
    return [recognised_key(dataset, f"sha256:{each}") for each in hashes]


def _crawled_copies(store: Store, dataset: str, source: Source) -> Iterable[str]:
    """Unless another source has the same URL, and is waiting for them."""
    if (url := source.spec.url) is None:
        return ()
    sharing = store.sources(dataset).get_many([alias.name for alias in store.aliases(dataset, url).scan()])
    if not all(row.value.retired for row in sharing.values()):
        return ()
    return [crawled_page(dataset, run.value, canonical_url(url)) for run in store.open_runs(dataset).scan()]
