"""The indexer's function. A lease keeps a dataset to one indexer, since a second would repeat its work."""

from contextlib import suppress

from sitefacts.aws.handlers.memory_limits import check_index_size, why_index_is_full
from sitefacts.aws.handlers.runtime import Runtime
from sitefacts.aws.storage.invocations import start_function
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.search.index_state import is_behind, published_indexes
from sitefacts.pipeline.search.indexing import update_index
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import Conflict
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store

_RESERVED_SECONDS = 300  # to finish the document in hand and publish


def _leases(store: Store) -> Rows[float]:
    """By dataset, when its indexer will have stopped at the latest."""
    return store.rows(Partition.INDEXER_LEASES, float)


def indexing_until(store: Store, dataset: str) -> float | None:
    """None if no indexer is at work."""
    until = _leases(store).value(dataset)
    return until if until and until > store.clock.now() else None


def keeps_index(store: Store, dataset: str) -> bool:
    """An index that has outlived `search = true` must still lose what is removed."""
    return saved_settings(store, dataset).dataset.search or published_indexes(store).get(dataset) is not None


def wake_indexer(runtime: Runtime, dataset: str) -> None:
    store = runtime.store
    if is_behind(store, dataset) and keeps_index(store, dataset) and not indexing_until(store, dataset):
        start_function(runtime.resources.indexer_function, {"dataset": dataset})


def index_dataset(runtime: Runtime, dataset: str, seconds_left: float) -> None:
    """What it leaves undone, the next tick wakes it for."""
    store, leases = runtime.store, _leases(runtime.store)
    held, now = leases.get(dataset), store.clock.now()
    if held and held.value > now:
        return
    published = published_indexes(store).value(dataset)
    size = check_index_size(runtime.resources.evidence_bucket, dataset, published.latest) if published else 0
    lease = leases.replace(dataset, held, now + seconds_left)
    try:
        store.table.commit([lease])
    except Conflict:
        return
    try:
        deadline = now + seconds_left - _RESERVED_SECONDS
        finished = update_index(store, dataset, deadline=deadline, why_full=why_index_is_full(dataset, size))
        runtime.log.info("Index updated", dataset=dataset, finished=finished)
    finally:
        with suppress(Conflict):
            store.table.commit([leases.delete(dataset, expect=lease.etag)])
