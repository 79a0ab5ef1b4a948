"""Keeping a dataset's search index up to date. It is cheap to import and to call where search is off."""

import math

from sitefacts.domain.errors import needs_extra
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.deployment import Progress, silent
from sitefacts.pipeline.search.index_state import is_behind, published_indexes
from sitefacts.storage.store import Store


def update_index(
    store: Store,
    dataset: str,
    progress: Progress | None = None,
    *,
    deadline: float = math.inf,
    why_full: str | None = None,
) -> bool:
    """Index what has changed; rebuild if the model has changed or the index is lost.

    After `deadline`, a time on the store's clock, it starts no more sources and publishes what it has. Gives
    False if it stopped for that, and should be called again. With `why_full`, it raises that once it has
    done all but add documents.
    """
    settings = saved_settings(store, dataset)
    exists, behind = published_indexes(store).get(dataset) is not None, is_behind(store, dataset)
    # An index that has outlived `search = true` must still lose what is removed.
    if not (exists or behind if settings.dataset.search else exists and behind):
        return True
    with needs_extra("search"):
        from sitefacts.pipeline.search.indexer import Indexer

    return Indexer(store, dataset, settings.embedding, progress or silent, why_full).run(deadline)
