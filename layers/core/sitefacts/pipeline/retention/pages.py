"""Deleting the stored pages that no record was read from, once nothing names them."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice

from sitefacts.domain.clock import DAY
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.evidence import (
    Sample,
    SourcePages,
    address_of,
    beside,
    copies,
    delete_unnamed,
    page_blobs,
    samples,
)
from sitefacts.pipeline.retention.source_blobs import cutoff
from sitefacts.storage.protocols import MAX_WRITES, Conflict, Write
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store

_FOLDERS = 256
_DAYS_A_ROUND = 16  # strays are rare, and finding them takes a row for each blob


def expire_samples(store: Store, dataset: str, cursor: str) -> Iterator[str]:
    attempts_days = saved_settings(store, dataset).retention.attempts_days
    before = min(cutoff(store, dataset), store.clock.now() - attempts_days * DAY)
    for source_id, rows in groupby(
        samples(store, dataset).scan(after=cursor), lambda row: row.value.source_id
    ):
        seen = list(rows)
        old = [row for row in seen if row.value.at < before]
        stored = store.sources(dataset).get(source_id) if old else None
        if stored and stored.value.phase == "idle":
            _expire(store, dataset, stored, old)
        yield seen[-1].name


def _expire(store: Store, dataset: str, stored: Stored[Source], old: list[Stored[Sample]]) -> None:
    """The source's row is rewritten with the rest, so nothing goes that a worker has begun to lean on."""
    pages = SourcePages(store, dataset, stored.name)
    for_good = _with_bases(store, dataset, old, _observed(store, dataset, stored.name))
    for_now = _with_bases(store, dataset, old, _still_named(store, dataset, stored.value))
    # A base outlasts its differences, also those that are yet too young to go.
    young = [row.value.copy for row in pages.samples() if row not in old]
    for_now |= {row.value.base for row in copies(store, dataset).get_many(young).values()}
    ended = [row for row in old if row.value.copy in for_good or row.value.copy not in for_now]
    ended = ended[-(MAX_WRITES // 2 - 1) :]  # the newest first, since a base is older than its differences
    unnamed = copies(store, dataset).get_many(
        [row.value.copy for row in ended if row.value.copy not in for_good]
    )
    releases = [pages.release(row) for row in unnamed.values()]
    writes: list[Write] = [samples(store, dataset).delete(row.name) for row in ended]
    if writes:
        with suppress(Conflict):
            guard = store.sources(dataset).replace(stored.name, stored, stored.value)
            store.table.commit([*writes, *(write for write, _ in releases), guard])
            for key in filter(None, (key for _, key in releases)):
                store.blobs.delete(key)


def _observed(store: Store, dataset: str, source_id: str) -> set[str]:
    """Of its whole history: a page that was accepted long ago is a sample if its row was made only later."""
    hashes = set()
    for row in store.observations(dataset, source_id).scan():
        record = row.value.record
        hashes.add(record.provenance.content_hash if record else row.value.provenance.get("content_hash", ""))
    return hashes


def _still_named(store: Store, dataset: str, source: Source) -> set[str]:
    source_id = source.spec.id
    hashes = {row.value.content_hash or "" for row in store.attempts(dataset, source_id).scan()}
    if held := store.held(dataset).value(source_id):
        hashes.add(held.best.provenance.content_hash)
    return hashes | {source.page.content_hash} if source.page else hashes


def _with_bases(store: Store, dataset: str, old: list[Stored[Sample]], hashes: set[str]) -> set[str]:
    """The names of those pages and of their bases, at the samples' addresses."""
    addresses = {address_of(row.value.copy) for row in old}
    names = [beside(address, page_hash) for address in addresses for page_hash in hashes if page_hash]
    return {*names, *(row.value.base for row in copies(store, dataset).get_many(names).values())}


def delete_strays(store: Store, dataset: str, cursor: str) -> Iterator[str]:
    """Delete old blobs that no row names, such as a worker's that was killed before its commit."""
    today, before = int(store.clock.now() // DAY), cutoff(store, dataset)
    for number in range(today % _DAYS_A_ROUND, _FOLDERS, _DAYS_A_ROUND):
        if (folder := f"{number:02x}") > cursor:
            old = (
                blob.key
                for blob in store.blobs.list(page_blobs(dataset, folder))
                if blob.modified_at < before
            )
            while keys := list(islice(old, 1000)):
                delete_unnamed(store, dataset, keys)
            yield folder
