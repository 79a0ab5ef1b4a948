"""The published indexes, kept open between queries."""

import threading

from sitefacts.domain.errors import BadInput, needs_extra
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.search.index_state import Published, published_indexes
from sitefacts.pipeline.search.indexing import update_index
from sitefacts.storage.read_only import is_read_only
from sitefacts.storage.store import Store

with needs_extra("search"):
    from sitefacts.pipeline.search.index_storage import index_storage
    from sitefacts.search.index import IndexDamaged
    from sitefacts.search.index_reader import IndexReader

_OPEN_INDEXES = 4

_readers: dict[str, tuple[str, IndexReader]] = {}  # by storage, with the index's name; the latest used last
_readers_lock = threading.Lock()


def published_reader(store: Store, dataset: str) -> IndexReader | None:
    """None until something has been indexed."""
    if not saved_settings(store, dataset).dataset.search:
        raise BadInput(
            f"Search is off. Set search = true under [datasets.{dataset}], then run `sitefacts replay`."
        )
    rows = published_indexes(store)
    published = rows.value(dataset)
    if published and not is_read_only(store) and _is_older_copy(store, dataset, published):
        update_index(store, dataset)
    with _readers_lock:
        while published := rows.value(dataset):
            try:
                return _open(store, dataset, published.serving)
            except IndexDamaged:
                if rows.value(dataset) == published:  # else the indexer has just replaced it
                    raise
    return None


def _is_older_copy(store: Store, dataset: str, published: Published) -> bool:
    """An indexer stamps the index before the table, so one that is at work never looks older."""
    storage = index_storage(store, dataset)
    return storage.stamp(published) < published.stamp and storage.is_whole(published.latest)


def _open(store: Store, dataset: str, name: str) -> IndexReader:
    storage = index_storage(store, dataset)
    opened = _readers.pop(storage.place, None)
    if opened is None or opened[0] != name:
        del opened  # which frees the disk space of its copy before the next is fetched
        while len(_readers) >= _OPEN_INDEXES:
            del _readers[next(iter(_readers))]
        opened = name, storage.reader(name)
    _readers[storage.place] = opened
    return opened[1]
