"""The part of a search index that a backup holds: its vectors, which take nearly all the time to make."""

from contextlib import suppress

import msgspec

from sitefacts.domain.errors import MissingExtra, needs_extra
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.recovery.copying import readable
from sitefacts.pipeline.search.index_state import indexed_document, published_indexes
from sitefacts.storage.protocols import DamagedRow, Missing
from sitefacts.storage.store import Store

_TRIES = 3


def copy_vectors(origin: Store, copy: Store, dataset: str) -> None:
    """Those of the copy's documents. Any that cannot be had are made again after a restore."""
    with suppress(DamagedRow, Missing, MissingExtra):
        published = published_indexes(origin).value(dataset)
        if published and saved_settings(copy, dataset).dataset.search:
            _copy_from(published.latest, origin, copy, dataset)


def _copy_from(name: str, origin: Store, copy: Store, dataset: str) -> None:
    with needs_extra("search"):
        from sitefacts.pipeline.search.index_storage import index_storage, saved_vectors_key
        from sitefacts.search.index import IndexDamaged, check_files
        from sitefacts.search.saved_vectors import SavedVectors

    storage = index_storage(origin, dataset)
    ids = [row.name for row in readable(copy.sources(dataset)) if indexed_document(row.value)]
    with suppress(IndexDamaged):
        with storage.draft(name) as folder:
            check_files(folder)
        reader = storage.reader(name)
        for _ in range(_TRIES):
            snapshot = reader.snapshot()
            snapshot.versions()  # which checks every vector
            vectors = (each for source_id in ids for each in snapshot.vectors_of(source_id).items())
            saved = SavedVectors.of(reader.identity, vectors)
            if reader.snapshot() is snapshot:  # after a commit, an indexer may give a row to another text
                copy.blobs.put(saved_vectors_key(dataset), msgspec.msgpack.encode(saved))
                return
