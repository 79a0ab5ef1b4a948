"""Which index of a dataset is in use, and whether it lags behind the table. It is cheap to import."""

import os
from collections.abc import Iterable
from itertools import islice

import msgspec

from sitefacts.domain.sources import Source
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import MAX_WRITES
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store


class Published(msgspec.Struct, frozen=True):
    """The names of a dataset's indexes in their storage."""

    serving: str  # what readers use
    latest: str  # what the indexer changes; another one only while it builds for a new model
    made_with: str  # a digest of the model and format of `latest`
    # The number of this publication, then a random part. An index that is changed in place bears it too.
    stamp: str = ""


def next_stamp(published: Published | None) -> str:
    number = int(published.stamp.partition("-")[0] or 0) if published else 0
    return f"{number + 1:010}-{os.urandom(4).hex()}"


def published_indexes(store: Store) -> Rows[Published]:
    """By dataset."""
    return store.rows(Partition.INDEXES, Published)


def is_behind(store: Store, dataset: str) -> bool:
    """Whether some change has yet to reach the index."""
    return next(store.index_outbox(dataset).scan(), None) is not None


def mark(store: Store, dataset: str, source_ids: Iterable[str]) -> None:
    """Have the indexer look at these sources."""
    outbox, remaining = store.index_outbox(dataset), iter(source_ids)
    while names := list(islice(remaining, MAX_WRITES)):
        store.table.commit([outbox.put(name, True) for name in names])


def mark_documents(store: Store, dataset: str) -> None:
    mark(store, dataset, (row.name for row in store.sources(dataset).scan() if indexed_document(row.value)))


def indexed_document(source: Source | None) -> str | None:
    """The blob whose chunks the index should have for the source."""
    return source.accepted.document if source and source.accepted and not source.removed else None


def indexed_groups(source: Source) -> tuple[str, ...]:
    return (source.accepted and source.accepted.former_groups) or source.spec.groups
