"""Deleting a source's old documents and providers' replies that no kept row names.

A worker may store the very blob that is being deleted, and then name it. No lock prevents that, since a
sweeper can stall for longer than any lease. So a blob is copied aside before it is deleted, and the deletion
stands only if the source's row can then be rewritten unchanged. Whoever claimed the source meanwhile makes
that write fail, and the blob is put back; whoever read the row before it can no longer commit.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, groupby, islice

import msgspec

from sitefacts.domain.clock import DAY
from sitefacts.domain.digests import digest
from sitefacts.domain.gates import is_ahead
from sitefacts.domain.sources import Source
from sitefacts.drafts import DRAFT_SUFFIX
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.runs.schedule import last_done, note_done
from sitefacts.storage.layout import Folder, Partition
from sitefacts.storage.protocols import Conflict, Missing
from sitefacts.storage.rows import UNDECODABLE, Rows, Stored
from sitefacts.storage.store import Store, source_blobs

_CENSUS_PART = 25_000
_CENSUS_TASK = "census"
_LATENESS = 1 / 4  # the part of `evidence_days` that may pass between two censuses
_MOST_LOOKED_AT = 20_000  # blobs, in a step that cannot stop
# Any other kind stays. No row names a model's answer or a scan's text, but they save paying twice.
_EXPIRING_KINDS = ("proposal-", "document-", "delivery-", "entries-")


class _SetAside(msgspec.Struct, frozen=True):
    source_id: str
    key: str
    data: bytes


def _census(store: Store, dataset: str) -> Rows[list[str]]:
    """The ids whose blobs are in each folder, since a key holds only a digest of its source's id."""
    return store.rows(Partition.EVIDENCE_CENSUS, list[str], dataset)


def take_census(store: Store, dataset: str, cursor: str) -> Iterator[str]:
    """It reads every source, so it is taken only now and then, and only if a blob may have expired."""
    if not cursor and not (_is_census_due(store, dataset) and _may_have_old_blobs(store, dataset)):
        return
    census, ids = (
        _census(store, dataset),
        (row.sk for row in store.table.scan(store.sources(dataset).pk, after=cursor)),
    )
    while part := list(islice(ids, _CENSUS_PART)):
        folders = defaultdict(list)
        for source_id in part:
            folders[source_blobs(dataset, source_id).rpartition("/")[0]].append(source_id)
        for folder, members in folders.items():
            store.table.commit([census.put(f"{folder}/#{digest(part[0])}", members)])
        yield part[-1]
    note_done(store, dataset, _CENSUS_TASK, store.clock.now())


def _is_census_due(store: Store, dataset: str) -> bool:
    last, now = last_done(store, dataset).value(_CENSUS_TASK), store.clock.now()
    return last is None or is_ahead(last, now) or now - last >= (now - cutoff(store, dataset)) * _LATENESS


def _may_have_old_blobs(store: Store, dataset: str) -> bool:
    """A listing is billed even if it is empty, so each takes in sixteen folders."""
    prefixes = (f"{Folder.EVIDENCE}/{dataset}/{digit:x}" for digit in range(16))
    before, blobs = cutoff(store, dataset), chain.from_iterable(map(store.blobs.list, prefixes))
    for count, blob in enumerate(blobs):
        name = blob.key.rpartition("/")[2].partition("-")[2]
        expires = name.startswith(_EXPIRING_KINDS) or name.endswith(DRAFT_SUFFIX)
        if (expires and blob.modified_at < before) or count == _MOST_LOOKED_AT:
            return True
    return False


def sweep_blobs(store: Store, dataset: str, cursor: str) -> Iterator[str]:
    """Folder by folder, each listed once. The cursor is the prefix of the last source that was swept."""
    census, before = _census(store, dataset), cutoff(store, dataset)
    for folder, rows in groupby(census.scan(), key=lambda row: row.name.partition("#")[0]):
        parts = list(rows)
        ids = {source_blobs(dataset, source_id): source_id for part in parts for source_id in part.value}
        old = _old_blobs(store, folder, before)
        owners = [ids[prefix] for prefix in sorted(old) if prefix > cursor and prefix in ids]
        sources = store.sources(dataset).get_many(owners)
        for source_id in owners:
            prefix = source_blobs(dataset, source_id)
            if source_id in sources:
                _sweep_source(store, dataset, sources[source_id], old[prefix])
            yield (cursor := prefix)
        for part in parts:
            store.table.commit([census.delete(part.name)])
        yield cursor


def cutoff(store: Store, dataset: str) -> float:
    return store.clock.now() - saved_settings(store, dataset).retention.evidence_days * DAY


def _old_blobs(store: Store, folder: str, before: float) -> dict[str, set[str]]:
    """Those that may expire, by their source's prefix. Drafts that a killed writer left are deleted."""
    old = defaultdict(set)
    for blob in store.blobs.list(folder):
        owner, _, name = blob.key.removeprefix(folder).partition("-")
        if blob.modified_at >= before:
            continue
        if name.endswith(DRAFT_SUFFIX):
            store.blobs.delete(blob.key)
        elif name.startswith(_EXPIRING_KINDS):
            old[f"{folder}{owner}-"].add(blob.key)
    return old


def _sweep_source(store: Store, dataset: str, stored: Stored[Source], old: set[str]) -> None:
    if stored.value.phase != "idle":
        return
    for key in _named_blobs(store, dataset, stored.value):
        old.discard(key or "")
        if not old:
            return
    latest = store.sources(dataset).get(stored.name)
    if latest and latest.etag == stored.etag:
        _delete(store, dataset, stored, old)


def _named_blobs(store: Store, dataset: str, source: Source) -> Iterator[str | None]:
    """From the cheapest rows to the dearest. Every row here is written only together with the source's."""
    source_id = source.spec.id

    if source.page:
        yield source.page.proposal
    yield source.delivery
    yield source.accepted.document if source.accepted else None
    for row in store.observations(dataset, source_id).scan():
        yield row.value.record.document if row.value.record else None


def _delete(store: Store, dataset: str, stored: Stored[Source], keys: set[str]) -> None:
    copies = []
    for key in sorted(keys):
        with suppress(Missing):
            copy = f"{_aside(dataset)}{digest(key, store.new_token())}"
            store.blobs.put(copy, msgspec.msgpack.encode(_SetAside(stored.name, key, store.blobs.get(key))))
            copies.append(copy)
            store.blobs.delete(key)
    try:
        store.table.commit([store.sources(dataset).replace(stored.name, stored, stored.value)])
    except Conflict:
        for copy in copies:
            _restore(store, dataset, copy)
    for copy in copies:
        store.blobs.delete(copy)


def restore_interrupted(store: Store, dataset: str) -> None:
    """Put back what a killed sweeper had set aside. A later sweep decides about it again."""
    for blob in store.blobs.list(_aside(dataset)):
        if not blob.key.endswith(DRAFT_SUFFIX):
            _restore(store, dataset, blob.key)
        if blob.modified_at < store.clock.now() - 7 * DAY:  # a younger one's sweeper may only be asleep
            store.blobs.delete(blob.key)


def is_set_aside(store: Store, dataset: str, key: str) -> bool:
    """Whether a sweeper has taken the blob away, and will put it back if a row names it."""
    for blob in store.blobs.list(_aside(dataset)):
        with suppress(Missing, *UNDECODABLE):
            if msgspec.msgpack.decode(store.blobs.get(blob.key), type=_SetAside).key == key:
                return True
    return False


def _restore(store: Store, dataset: str, copy: str) -> None:
    with suppress(Missing, *UNDECODABLE):  # a damaged copy is of no use
        blob = msgspec.msgpack.decode(store.blobs.get(copy), type=_SetAside)
        source = store.sources(dataset).value(blob.source_id)
        if source and not source.purged:
            store.blobs.put(blob.key, blob.data)


def _aside(dataset: str) -> str:
    return f"{Folder.EXPIRING}/{dataset}/"
