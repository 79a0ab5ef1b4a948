"""When a group's items were last listed, so that a plain decision is about what its reviewer saw."""

from contextlib import suppress

from sitefacts.domain.clock import DAY
from sitefacts.domain.errors import StoreError
from sitefacts.pipeline.review.queue import group_named
from sitefacts.storage.layout import Partition
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store

_RECALLED_SECONDS = DAY


def _listings(store: Store, dataset: str) -> Rows[float]:
    return store.rows(Partition.LISTINGS, float, dataset)


def note_listing(store: Store, dataset: str, group: str) -> None:
    now = store.clock.now()
    with suppress(StoreError):  # whoever may only read cannot decide either
        store.table.commit([_listings(store, dataset).put(group, now, expires_at=now + _RECALLED_SECONDS)])


def recent_listings(store: Store, dataset: str) -> dict[str, float]:
    since = store.clock.now() - _RECALLED_SECONDS
    return {row.name: row.value for row in _listings(store, dataset).scan() if row.value > since}


def forget_cleared(store: Store, dataset: str) -> None:
    """A cleared group that fills again is a new matter."""
    for group in recent_listings(store, dataset):
        if group_named(store, dataset, group) is None:
            store.table.commit([_listings(store, dataset).delete(group)])
