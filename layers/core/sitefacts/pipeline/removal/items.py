"""Items follow their list: into removal or a purge, under new labels, and into staleness."""

import math
from functools import partial
from itertools import islice

from msgspec.structs import replace

from sitefacts.domain import sources
from sitefacts.domain.lists import LIST_INCOMPLETE, LIST_REMOVED, FollowUp
from sitefacts.domain.records import Attempt
from sitefacts.domain.sources import REMOVAL_WAVE, Source
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.items import items_of
from sitefacts.pipeline.core.results import Result, Settlement
from sitefacts.pipeline.removal.purge import begin_purge, without_content
from sitefacts.storage.protocols import Batch, Write
from sitefacts.storage.rows import Stored, retrying
from sitefacts.storage.store import Store

_ROWS_A_STEP = 5000  # between two looks at the time


def follow_lists(store: Store, dataset: str, deadline: float = math.inf) -> bool:
    """Empty the outbox of lists. False if the deadline came first. Any number of callers may overlap."""
    for row in store.list_outbox(dataset).scan():
        while retrying(partial(_step, store, dataset, row.name)):
            if store.clock.now() >= deadline:
                return False
    return True


def _step(store: Store, dataset: str, list_id: str) -> bool:
    """One commit. False once all the list's items have followed."""
    outbox = store.list_outbox(dataset)
    # Whatever else happens to the list replaces this row, so that the commit fails.
    if (notice := outbox.get(list_id)) is None:
        return False
    listing, batch, through = store.sources(dataset).value(list_id), Batch(), notice.value.through
    follower = listing and _Follower(store, dataset, listing, notice.value)
    for row in islice(items_of(store, dataset, list_id, through), _ROWS_A_STEP):
        if not follower or not batch.take(follower.writes(row)):
            break
        through = row.name
    if through == notice.value.through:
        store.table.commit([outbox.delete(list_id, expect=notice.etag)])
        return False
    store.table.commit(
        [*batch.writes, outbox.replace(list_id, notice, replace(notice.value, through=through))]
    )
    return True


class _Follower:
    def __init__(self, store: Store, dataset: str, listing: Source, notice: FollowUp) -> None:
        self._store, self._dataset, self._list, self._notice = store, dataset, listing, notice
        self._settlement = Settlement(store, dataset, saved_settings(store, dataset))

    def writes(self, stored: Stored[Source]) -> list[Write]:
        item, listing = stored.value, self._list
        if item.purged:
            return []
        if listing.purged:
            return self._purge(stored)
        item = sources.with_groups_of(item, listing.spec)
        item = replace(item, spec=replace(item.spec, labels=listing.spec.labels))
        if listing.removed and not item.removed:
            return self._settle(stored, item, Result("removed", LIST_REMOVED, origin="review"))
        if item.reason == LIST_REMOVED and listing.reason == REMOVAL_WAVE:  # the removal has been undone
            return self._settle(stored, replace(item, removed=False), Result("failed", LIST_INCOMPLETE))
        if (reason := self._stale_as(item)) and reason != item.reason:
            return self._settle(stored, item, Result("failed", reason, "Its list did not show it this time."))
        return (
            []
            if item == stored.value
            else [self._store.sources(self._dataset).replace(stored.name, stored, item)]
        )

    def _stale_as(self, item: Source) -> str | None:
        """One that is held or absent keeps its own reason, since review and removal go by that."""
        if item.removed or item.in_review or item.outcome in ("review", "gone"):
            return None
        if not self._list.spec.many:
            return "source_changed"
        if item.listed_in >= self._notice.generation:
            return None
        # One missing page is the list's own matter, and no check on each of its items.
        return LIST_INCOMPLETE if self._notice.reason == "not_found" else self._notice.reason

    def _purge(self, stored: Stored[Source]) -> list[Write]:
        item = stored.value
        by_itself = (
            item.retired and item.reason != LIST_REMOVED
        )  # and then it stays out when the list is back
        result = Result("removed", item.reason if by_itself else LIST_REMOVED, origin="review")
        writes = self._settle(stored, without_content(replace(item, retired=True)), result)
        writes += begin_purge(self._store, self._dataset, stored.name, item.wanted + 1)
        return list({write.key: write for write in writes}.values())

    def _settle(self, stored: Stored[Source], item: Source, result: Result) -> list[Write]:
        return self._settlement.writes(
            stored, sources.preempt(item), result, Attempt(self._store.clock.now())
        )
