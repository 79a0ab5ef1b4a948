"""Purging: deleting all that is kept of a source's content. Its id and URL stay, marked as removed."""

import math
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import islice, takewhile

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import MINUTE
from sitefacts.domain.digests import digest
from sitefacts.domain.lists import ListState
from sitefacts.domain.runs import Entry
from sitefacts.domain.sources import Source
from sitefacts.domain.specs import Spec
from sitefacts.domain.urls import canonical_url
from sitefacts.pipeline.changes import scrub_changes
from sitefacts.pipeline.core.decision_log import decisions
from sitefacts.pipeline.core.evidence import SourcePages, address_of, delete_unnamed, page_blobs, samples
from sitefacts.pipeline.core.host_pages import forget_source
from sitefacts.pipeline.core.items import listed_pages
from sitefacts.pipeline.core.records import find_source, observations
from sitefacts.pipeline.core.rulings import rulings
from sitefacts.pipeline.core.sessions import forget_witnesses
from sitefacts.pipeline.core.spare_blobs import read_spare
from sitefacts.pipeline.discovery.frontier import crawled_page
from sitefacts.pipeline.migration import Step, migrate
from sitefacts.pipeline.removal.named import NamedSources
from sitefacts.pipeline.search.index_state import published_indexes
from sitefacts.storage.layout import Folder, Partition
from sitefacts.storage.protocols import MAX_WRITES, Conflict, Write
from sitefacts.storage.rows import Rows, retrying
from sitefacts.storage.store import Store, generation_name, run_inputs, source_blobs

_STRAGGLER_SECONDS = 15 * MINUTE  # longer than a worker that has lost its token can go on storing evidence


class Purge(msgspec.Struct, frozen=True):
    generation: int  # the removal's. What came before it goes.
    due_at: float = 0
    again: bool = False  # whether a second sweep follows, for what a worker under way may yet store
    addresses: tuple[str, ...] = ()  # for that sweep: the digests of those that the source has had


def _purges(store: Store, dataset: str) -> Rows[Purge]:
    """An outbox, so that whoever comes next finishes a purge that was cut short."""
    return store.rows(Partition.PURGE_OUTBOX, Purge, dataset)


def without_content(source: Source) -> Source:
    spec = Spec(source.spec.id, source.spec.url, source.spec.file, groups=source.spec.groups)
    spec = replace(spec, many=source.spec.many, listed_by=source.spec.listed_by)
    listing = source.listing and ListState(addresses=source.listing.addresses)
    return replace(source, spec=spec, page=None, accepted=None, purged=True, listing=listing)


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
        _scrub_inputs(store, dataset, begun)
        _scrub_templates(store, dataset, begun)
        _scrub_sessions(store, dataset, begun)
    for row in takewhile(lambda _: clock.now() < deadline, due):
        addresses = _sweep_pages(store, dataset, row.name, row.value.addresses)
        _sweep_rows(store, dataset, row.name, row.value.generation)
        done: Write = outbox.delete(row.name, expect=row.etag)
        if row.value.again:
            later = Purge(row.value.generation, clock.now() + _STRAGGLER_SECONDS, addresses=addresses)
            done = outbox.replace(row.name, row, later)
        with suppress(Conflict):  # someone else has swept too
            store.table.commit([done])
    if due:
        store.table.erase_deleted()


def _scrub_inputs(store: Store, dataset: str, source_ids: set[str]) -> None:
    """A run's input holds the labels and titles that its manifest gave."""
    for row in store.run_order(dataset).scan():
        for blob in list(store.blobs.list(run_inputs(dataset, row.value))):
            entries = read_spare(store, blob.key, list[Entry])
            if entries is None:  # damaged, so it cannot be told whose labels it holds
                store.blobs.delete(blob.key)
            elif any(entry.id in source_ids for entry in entries):
                scrubbed = [Entry(entry.id) if entry.id in source_ids else entry for entry in entries]
                store.blobs.put(blob.key, msgspec.json.encode(scrubbed))


def _scrub_templates(store: Store, dataset: str, source_ids: set[str]) -> None:
    """A host's row may hold a price of the source that was waiting to be published."""
    for row in store.sources(dataset).get_many(sorted(source_ids)).values():
        if not row.value.spec.listed_by:
            forget_source(store, dataset, row.value.host, row.name)


def _scrub_sessions(store: Store, dataset: str, source_ids: set[str]) -> None:
    """Or its page would still be fetched, to see whether a session lasts."""
    rows = store.sources(dataset).get_many(sorted(source_ids)).values()
    forget_witnesses(store, {row.value.spec.address for row in rows})


def _scrub_decisions(store: Store, dataset: str, source_ids: set[str]) -> None:
    log = decisions(store, dataset)
    for row in log.scan():
        entry = row.value
        is_theirs = (entry.message.source_id if entry.message else entry.id) in source_ids
        if is_theirs and (entry.values or entry.note or entry.message):
            log.update(row.name, lambda old: old and replace(old, values={}, note=None, message=None))


def _sweep_rows(store: Store, dataset: str, source_id: str, generation: int) -> None:
    end = generation_name(generation)
    # Newest first, since an observation may lean on the record of the one before it.
    for log in (
        store.observations(dataset, source_id),
        store.attempts(dataset, source_id),
        store.states(dataset, source_id),
    ):
        deletes = (log.delete(row.sk) for row in store.table.scan(log.pk, after=end, reverse=True))
        while batch := list(islice(deletes, MAX_WRITES)):
            store.table.commit(batch)


def _sweep_pages(store: Store, dataset: str, source_id: str, known: tuple[str, ...]) -> tuple[str, ...]:
    """Delete its pages and blobs, while its rows still say which they are. Gives its addresses' digests."""
    source, pages = store.sources(dataset).value(source_id), SourcePages(store, dataset, source_id)
    if source is None or not source.retired or source.spec.listed_by:  # an item's pages are its list's
        return ()
    seen = {
        (record.provenance.requested_url, record.provenance.content_hash)
        for _, record in observations(store, dataset, source_id)
    }
    sampled = list(pages.samples())
    addresses = {*known, digest(source.spec.address), *(digest(address) for address, _ in seen)}
    addresses |= {address_of(row.value.copy) for row in sampled}
    if source.listing:
        addresses.update(source.listing.addresses)
        _delete_listed_pages(store, dataset, source_id)
    hashes = {page_hash for _, page_hash in seen}
    hashes |= {
        row.value.content_hash for row in store.attempts(dataset, source_id).scan() if row.value.content_hash
    }
    own = [blob.key for blob in store.blobs.list(source_blobs(dataset, source_id))]
    for key in (*_recognised_texts(store, dataset, hashes), *own, *_crawled_copies(store, dataset, source)):
        store.blobs.delete(key)
    for address in addresses:
        retrying(partial(_release_pages, store, dataset, pages, address))
        _delete_strays(store, dataset, source, address)
    for row in sampled:
        store.table.commit([samples(store, dataset).delete(row.name)])
    return tuple(sorted(addresses))


def _delete_listed_pages(store: Store, dataset: str, list_id: str) -> None:
    rows = listed_pages(store, dataset, list_id)
    deletes = (rows.delete(row.sk) for row in store.table.scan(rows.pk))
    while batch := list(islice(deletes, MAX_WRITES)):
        store.table.commit(batch)


def _release_pages(store: Store, dataset: str, pages: SourcePages, address: str) -> None:
    for row in pages.at_address(address):
        write, blob = pages.release(row)
        store.table.commit([write])
        if blob:
            store.blobs.delete(blob)


def _delete_strays(store: Store, dataset: str, source: Source, address: str) -> None:
    """A young one may be another source's, whose worker is about to name it. The second sweep gets those."""
    is_alone = address == digest(source.spec.address) and not _is_shared(store, dataset, source)
    before = math.inf if is_alone else store.clock.now() - _STRAGGLER_SECONDS
    blobs = store.blobs.list(page_blobs(dataset, address))
    delete_unnamed(store, dataset, [blob.key for blob in blobs if blob.modified_at < before])


def _recognised_texts(store: Store, dataset: str, hashes: set[str]) -> list[str]:
    """What a provider's OCR made of the source's files, which is kept by their hash."""
    from sitefacts.pipeline.paid.parse import recognised_key

    keys = {recognised_key(dataset, page_hash) for page_hash in hashes}
    return [blob.key for blob in store.blobs.list(f"{Folder.RECOGNISED}/{dataset}/") if blob.key in keys]


def _is_shared(store: Store, dataset: str, source: Source) -> bool:
    """Whether a source that is still fetched may have the same address. Files are not indexed by theirs."""
    if source.spec.url is None:
        return True
    others = [alias.name for alias in store.aliases(dataset, source.spec.url).scan()]
    return not all(row.value.retired for row in store.sources(dataset).get_many(others).values())


def _crawled_copies(store: Store, dataset: str, source: Source) -> Iterable[str]:
    """Unless another source has the same URL, and is waiting for them."""
    if (url := source.spec.url) is None or _is_shared(store, dataset, source):
        return ()
    return [crawled_page(dataset, run.value, canonical_url(url)) for run in store.open_runs(dataset).scan()]


def lift_purges(store: Store, dataset: str, ids: Iterable[str]) -> list[str]:
    """Let a manifest bring sources back. Gives those that were kept out. An unknown id changes nothing.

    No manifest names an item, so this also lets its list bring back one that was only removed.
    """
    named = NamedSources(store, dataset, ids)
    migrate(store, dataset, through=Step.SOURCES)
    finish_purges(store, dataset)

    def lift(source_id: str) -> bool:
        stored = find_source(store, dataset, source_id)
        source = stored.value
        lifted = replace(source, purged=False, retired=source.retired and not source.spec.listed_by)
        if lifted != source:
            write = store.sources(dataset).replace(source_id, stored, lifted)
            store.table.commit([write, _purges(store, dataset).delete(source_id)])
        return lifted != source

    return named.change_each(lambda source_id: retrying(partial(lift, source_id)))
