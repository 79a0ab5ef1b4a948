"""Index: carry the table's changes into the search index.

The table is the truth. A marker in the outbox says only "look at this source", and is deleted once an index
that has looked is published. So any step can be repeated, and a lost index can be made again.
"""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import TypeVar

import msgspec

from sitefacts.documents.document import Document
from sitefacts.domain.clock import timestamp
from sitefacts.domain.digests import digest
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.deployment import Progress
from sitefacts.pipeline.search.index_state import Published, is_behind, published_indexes
from sitefacts.pipeline.search.index_storage import index_storage
from sitefacts.search.embedder import EmbeddingError
from sitefacts.search.index import FORMAT, IndexDamaged, create_index
from sitefacts.search.index_writer import IndexWriter
from sitefacts.settings.embedding import EmbeddingSettings
from sitefacts.storage.protocols import MAX_WRITES, Conflict, Missing
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store

_T = TypeVar("_T")

_ROUND_SECONDS = 60  # between two publications of a long job: the most work that a crash loses
_FAILURES_IN_A_ROW = 3  # one may be a document that the model refuses; this many are the model's own


class Indexer:
    def __init__(self, store: Store, dataset: str, embedding: EmbeddingSettings, progress: Progress) -> None:
        self._store = store
        self._dataset = dataset
        self._embedding = embedding
        self._made_with = digest(FORMAT, embedding.model_dump())
        self._storage = index_storage(store, dataset)
        self._outbox = store.index_outbox(dataset)
        self._progress = progress
        self._done = 0
        self._purged = False
        self._failures: list[EmbeddingError] = []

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
        settled = row.value.latest == row.value.serving and not is_behind(self._store, self._dataset)
        if settled and self._storage.is_whole(row.value.latest):
            return True
        try:
            return self._change(row, row.value.latest, until)
        except IndexDamaged:
            if published_indexes(self._store).get(self._dataset) != row:
                return False  # not lost, but replaced by another indexer
            return self._build(row, until)

    def _build(self, row: Stored[Published] | None, until: float) -> bool:
        if row:  # before the first index, every document still has its marker
            self._mark_all()
        return self._change(row, None, until)

    def _mark_all(self) -> None:
        accepted = (each.name for each in self._store.sources(self._dataset).scan() if each.value.accepted)
        for names in _batches(accepted):
            self._store.table.commit([self._outbox.put(name, True) for name in names])

    def _change(self, row: Stored[Published] | None, name: str | None, until: float) -> bool:
        with self._storage.draft(name) as folder:
            if name is None:
                create_index(folder, self._embedding)
            with closing(IndexWriter(folder)) as writer:
                seen, finished = self._drain(writer, until)
                writer.commit()
                if self._purged and name:
                    # A removed chunk's words stay on disk until every chunk beside it is written anew.
                    writer.erase_unused_vectors()
                    self._mark_all()
                    finished = False
                self._purged = False
            latest = self._storage.keep(folder)
        # An index for another model serves on until the new one has everything.
        former = row.value.serving if row and row.value.serving != name else None
        complete = finished and not self._failures
        serving = former if former and not complete and self._storage.is_whole(former) else latest
        self._publish(row, Published(serving, latest, self._made_with))
        self._forget(seen)
        return finished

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
                try:
                    source = sources.get(marker.name)
                    self._look_at(writer, marker.name, source.value if source else None)
                except Missing:
                    continue  # purged since the source was read; its marker stays
                except EmbeddingError as error:
                    self._failures.append(error)
                    failed += 1
                    continue
                seen.append(marker)
                self._done, failed = self._done + 1, 0
                self._progress("Index", self._done, total)
        return seen, True

    def _look_at(self, writer: IndexWriter, source_id: str, source: Source | None) -> None:
        accepted = source.accepted if source and not source.removed else None
        if source is None or accepted is None or accepted.document is None:
            self._purged |= bool(source and source.retired and source.accepted is None)
            return writer.remove(source_id)
        return writer.replace(
            source_id,
            msgspec.json.decode(self._store.blobs.get(accepted.document), type=Document),
            groups=accepted.former_groups or source.spec.groups,
            version=accepted.document,
            retrieved_at=timestamp(accepted.retrieved_at),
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


def _batches(values: Iterator[_T]) -> Iterator[list[_T]]:
    while batch := list(islice(values, MAX_WRITES)):
        yield batch
