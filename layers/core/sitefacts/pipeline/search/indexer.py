"""Index: carry the table's changes into the search index.

The table is the truth. A marker in the outbox says only "look at this source", and is deleted once an index
that has looked is published. So any step can be repeated, and a lost index can be made again.
"""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import TypeVar

import msgspec

from sitefacts.domain.clock import timestamp
from sitefacts.domain.digests import digest
from sitefacts.domain.errors import EmbeddingError, SitefactsError
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.deployment import Progress
from sitefacts.pipeline.core.derived import stored_document
from sitefacts.pipeline.search.index_state import (
    Published,
    indexed_document,
    indexed_groups,
    is_behind,
    mark,
    mark_documents,
    next_stamp,
    published_indexes,
)
from sitefacts.pipeline.search.index_storage import index_storage, saved_vectors_key
from sitefacts.search.index import FORMAT, IndexDamaged, create_index
from sitefacts.search.index_reader import Snapshot
from sitefacts.search.index_writer import IndexWriter
from sitefacts.search.saved_vectors import SavedVectors
from sitefacts.settings.embedding import EmbeddingSettings
from sitefacts.storage.protocols import MAX_WRITES, Conflict, Missing
from sitefacts.storage.rows import UNDECODABLE, Stored
from sitefacts.storage.store import Store

_T = TypeVar("_T")

_ROUND_SECONDS = 60  # between two publications of a long job: the most work that a crash loses
_FAILURES_IN_A_ROW = 3  # one may be a document that the model refuses; this many are the model's own


class Indexer:
    def __init__(
        self,
        store: Store,
        dataset: str,
        embedding: EmbeddingSettings,
        progress: Progress,
        why_full: str | None = None,
    ) -> None:
        self._store = store
        self._dataset = dataset
        self._embedding = embedding
        self._made_with = digest(FORMAT, embedding.model_dump())
        self._storage = index_storage(store, dataset)
        self._outbox = store.index_outbox(dataset)
        self._progress = progress
        self._why_full = why_full
        self._done = 0
        self._purged = False
        self._failures: list[SitefactsError] = []

    def run(self, deadline: float) -> bool:
        clock = self._store.clock
        with self._storage.sole_writer():
            finished = False
            while not finished and clock.now() < deadline:
                with suppress(Conflict):  # another indexer published first; go on from its index
                    finished = self._round(min(deadline, clock.now() + _ROUND_SECONDS))
                if self._failures:
                    raise self._failures[0]
        return finished

    def _round(self, until: float) -> bool:
        """Change the index until the outbox is empty, which gives True, or until the time is up."""
        row = published_indexes(self._store).get(self._dataset)
        if row is None or row.value.made_with != self._made_with:
            return self._build(row, until)
        in_step = row.value.stamp and self._storage.stamp(row.value) == row.value.stamp
        settled = row.value.latest == row.value.serving and not is_behind(self._store, self._dataset)
        if in_step and settled and self._storage.is_whole(row.value.latest):
            return True
        try:
            if not in_step:  # the index or the table is a copy from another time
                snapshot = self._storage.reader(row.value.latest).snapshot()
                mark(self._store, self._dataset, outdated_sources(self._store, self._dataset, snapshot))
            return self._change(row, row.value.latest, until)
        except IndexDamaged:
            if published_indexes(self._store).get(self._dataset) != row:
                return False  # not lost, but replaced by another indexer
            return self._build(row, until)

    def _build(self, row: Stored[Published] | None, until: float) -> bool:
        if row:  # before the first index, every document still has its marker
            mark_documents(self._store, self._dataset)
        return self._change(row, None, until)

    def _change(self, row: Stored[Published] | None, name: str | None, until: float) -> bool:
        stamp, saved = next_stamp(row.value if row else None), self._saved_vectors()
        with self._storage.draft(name) as folder:
            if name is None:
                create_index(folder, self._embedding)
            with closing(IndexWriter(folder, self._former(row, name), saved)) as writer:
                seen, finished = self._drain(writer, until)
                writer.commit()
                if self._purged and name:
                    # A removed chunk's words stay on disk until every chunk beside it is written anew.
                    writer.erase_unused_vectors()
                    mark_documents(self._store, self._dataset)
                    finished = False
                self._purged = False
            latest = self._storage.keep(folder, stamp)
        # An index of another model or format serves on until the new one has everything.
        former = row.value.serving if row and row.value.serving != name else None
        complete = finished and not self._failures
        serving = former if former and not complete and self._storage.is_whole(former) else latest
        if saved and complete:
            self._store.blobs.delete(saved_vectors_key(self._dataset))
        self._publish(row, Published(serving, latest, self._made_with, stamp))
        self._forget(seen)
        return finished

    def _saved_vectors(self) -> SavedVectors | None:
        key = saved_vectors_key(self._dataset)
        try:
            return msgspec.msgpack.decode(self._store.blobs.get(key), type=SavedVectors)
        except Missing:
            return None
        except UNDECODABLE:
            self._store.blobs.delete(key)
            return None

    def _former(self, row: Stored[Published] | None, name: str | None) -> Snapshot | None:
        """The index that is being rebuilt for its format alone, if its vectors are sound."""
        if row is None or row.value.serving == name:
            return None
        with suppress(IndexDamaged):
            reader = self._storage.reader(row.value.serving)
            if reader.identity.format != FORMAT and reader.identity.settings == self._embedding:
                snapshot = reader.snapshot()
                snapshot.versions()  # which checks every vector
                return snapshot
        return None

    def _drain(self, writer: IndexWriter, until: float) -> tuple[list[Stored[bool]], bool]:
        seen: list[Stored[bool]] = []
        failed = 0
        markers = list(self._outbox.scan())
        total = self._done + len(markers)
        for batch in _batches(iter(markers)):
            # Read after its marker, a source is at least as new as the change that the marker tells of.
            sources = self._store.sources(self._dataset).get_many([marker.name for marker in batch])
            for marker in batch:
                if failed == _FAILURES_IN_A_ROW or (seen and self._store.clock.now() > until):
                    return seen, False
                source = stored.value if (stored := sources.get(marker.name)) else None
                if self._why_full and indexed_document(source) and not writer.holds(marker.name):
                    self._failures = self._failures or [SitefactsError(self._why_full)]
                    continue
                try:
                    self._look_at(writer, marker.name, source)
                except EmbeddingError as error:
                    self._failures.append(error)
                    failed += 1
                    continue
                seen.append(marker)
                self._done, failed = self._done + 1, 0
                self._progress("Index", self._done, total)
        return seen, True

    def _look_at(self, writer: IndexWriter, source_id: str, source: Source | None) -> None:
        key = indexed_document(source)
        if source is None or source.accepted is None or key is None:
            self._purged |= bool(source and source.retired and source.accepted is None)
            writer.remove(source_id)
        # Without its document, its chunks stand as they are. Whoever mends or purges it leaves a new marker.
        elif document := stored_document(self._store, key):
            writer.replace(
                source_id,
                document,
                groups=indexed_groups(source),
                labels=source.spec.labels,
                version=key,
                retrieved_at=timestamp(source.accepted.retrieved_at),
                on_embedded=lambda done, total: self._progress(f"Embed {source_id}", done, total),
            )

    def _publish(self, row: Stored[Published] | None, published: Published) -> None:
        rows = published_indexes(self._store)
        # Listed before the write, none of these can be published after it.
        unused = self._storage.names() - {published.serving, published.latest}
        try:
            self._store.table.commit([rows.replace(self._dataset, row, published)])
        except Conflict:
            if rows.value(self._dataset) != published:  # else the write held and its reply was lost
                raise
        for name in unused:
            self._storage.discard(name)

    def _forget(self, markers: list[Stored[bool]]) -> None:
        """A marker that was written again since it was read tells of a newer change, and stays."""
        for batch in _batches(iter(markers)):
            deletes = [self._outbox.delete(marker.name, expect=marker.etag) for marker in batch]
            try:
                self._store.table.commit(deletes)
            except Conflict:
                for delete in deletes:
                    with suppress(Conflict):
                        self._store.table.commit([delete])


def outdated_sources(store: Store, dataset: str, snapshot: Snapshot) -> Iterator[str]:
    """The sources for which the index lacks what the table has, or has what the table lacks."""
    versions = snapshot.versions()
    for row in store.sources(dataset).scan():
        key = indexed_document(row.value)
        if versions.pop(row.name, None) != key or (key and not _is_found_rightly(snapshot, row.value)):
            yield row.name
    yield from versions


def _is_found_rightly(snapshot: Snapshot, source: Source) -> bool:
    spec = source.spec
    return snapshot.is_open_to(spec.id, indexed_groups(source)) and snapshot.has_labels(spec.id, spec.labels)


def _batches(values: Iterator[_T]) -> Iterator[list[_T]]:
    while batch := list(islice(values, MAX_WRITES)):
        yield batch
