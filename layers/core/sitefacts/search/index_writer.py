"""The one writer of an index."""

import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, count
from pathlib import Path

import msgspec
import numpy as np
import tantivy

from sitefacts.documents.document import Document
from sitefacts.search.chunks import Chunk, labelled, split_document
from sitefacts.search.codes import passage_codes
from sitefacts.search.embeddings import embed_passages, load_embedder
from sitefacts.search.index import (
    EVERYONE,
    VECTOR_FILE,
    Passage,
    check_index,
    find,
    label_term,
    numbers,
    open_index,
)
from sitefacts.search.index_reader import Snapshot
from sitefacts.search.languages import language_of
from sitefacts.search.saved_vectors import SavedVectors
from sitefacts.search.terms import stems

_EMBEDDING_BATCH = 256
_HEAP_BYTES = 64_000_000


class IndexWriter:
    """Readers see none of its changes before `commit`, and then all of them. There may be only one."""

    def __init__(
        self, folder: Path, former: Snapshot | None = None, saved: SavedVectors | None = None
    ) -> None:
        """The vectors of `former`, an index of the same model, and of `saved` need not be made again."""
        self._former = former
        used = check_index(folder)
        self._folder = folder
        self.identity, self._index = open_index(folder)
        self._settings = self.identity.settings
        self._saved = saved if saved and saved.fit(self.identity) else None
        self._writer = self._index.writer(_HEAP_BYTES, num_threads=1)
        self._vectors = (folder / VECTOR_FILE).open("r+b")
        end = int(used.max(initial=-1)) + 1
        # Rows that no committed chunk names are used again, so the file never needs compacting.
        self._free_rows = chain(np.setdiff1d(np.arange(end), used).tolist(), count(end))

    def replace(
        self,
        source_id: str,
        document: Document,
        *,
        groups: Sequence[str],
        labels: Mapping[str, str],
        version: str,
        retrieved_at: str,
        on_embedded: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        """Stage a source's chunks in place of its present ones.

        If embedding fails, nothing is staged and the present chunks stand.
        """
        count_tokens = load_embedder(self._settings).count_tokens
        chunks = split_document(source_id, document, count_tokens, self._settings.max_tokens)
        if not chunks:
            raise ValueError("a document always has words, so it always has a chunk")
        texts = [chunk.embedded_text for chunk in chunks]
        rows = self._rows(source_id, texts, on_embedded)
        language = language_of(document)
        self.remove(source_id)
        for chunk, text, row in zip(chunks, texts, rows, strict=True):
            entry = _entry(chunk, text, document, language)
            entry.add_unsigned("row", row)
            entry.add_text("source", source_id)
            for group in [f":{name}" for name in groups] or [EVERYONE]:
                entry.add_text("group", group)
            for label in labels.items():
                entry.add_text("label", label_term(*label))
            passage = Passage(
                chunk.id, source_id, version, retrieved_at, document.title,
                chunk.headings, chunk.page, chunk.start, chunk.end, chunk.text, language=language,
            )  # fmt: skip
            entry.add_bytes("passage", msgspec.msgpack.encode(passage))
            self._writer.add_document(entry)

    def holds(self, source_id: str) -> bool:
        """As of the last commit."""
        return bool(self._chunks_of(self._index.searcher(), source_id))

    def remove(self, source_id: str) -> None:
        self._writer.delete_documents_by_term("source", source_id)

    def commit(self) -> None:
        self._vectors.flush()
        os.fsync(self._vectors.fileno())
        self._writer.commit()
        self._index.reload()

    def erase_unused_vectors(self) -> None:
        """Only straight after a commit, when no staged chunk has a row."""
        size = self.identity.row_type.itemsize
        rows = np.arange(self._vectors.seek(0, os.SEEK_END) // size)
        for row in np.setdiff1d(rows, check_index(self._folder)).tolist():
            self._vectors.seek(row * size)
            self._vectors.write(bytes(size))

    def close(self) -> None:
        """Drop what is not committed, and let merges end so that the folder is at rest."""
        self._vectors.close()
        self._writer.wait_merging_threads()

    def _chunks_of(self, searcher: tantivy.Searcher, source_id: str) -> list[tantivy.DocAddress]:
        return find(searcher, tantivy.Query.term_query(self._index.schema, "source", source_id))

    def _rows(self, source_id: str, texts: list[str], on_embedded: Callable[[int, int], None]) -> list[int]:
        """A row for each text: the one that it has already, or a new one."""
        searcher = self._index.searcher()
        present = self._chunks_of(searcher, source_id)
        known: dict[int, list[int]] = {}
        for digest, row in zip(
            *(numbers(searcher, field, present) for field in ("digest", "row")), strict=True
        ):
            known.setdefault(digest, []).append(row)
        made = self._former.vectors_of(source_id) if self._former else {}
        rows, new = [], []
        for text in texts:
            if kept := known.get(_digest(text)):
                rows.append(kept.pop())
                continue
            rows.append(next(self._free_rows))
            if _digest(text) in made:
                self._write(rows[-1], made[_digest(text)])
            elif self._saved and (saved := self._saved.get(_digest(text))) is not None:
                self._write(rows[-1], saved)
            else:
                new.append((rows[-1], text))
        for start in range(0, len(new), _EMBEDDING_BATCH):
            self._embed(dict(new[start : start + _EMBEDDING_BATCH]))
            if len(new) > _EMBEDDING_BATCH:  # long enough to be worth telling
                on_embedded(min(start + _EMBEDDING_BATCH, len(new)), len(new))
        return rows

    def _embed(self, texts: dict[int, str]) -> None:
        vectors = embed_passages(self._settings, list(texts.values()))
        self.identity.check(vectors.shape[1])
        records = np.empty(len(texts), self.identity.row_type)
        records["scale"] = np.abs(vectors).max(axis=1) / 127
        records["values"] = np.rint(vectors / records["scale"][:, np.newaxis])
        for row, record in zip(texts, records, strict=True):
            self._write(row, record)

    def _write(self, row: int, record: np.void) -> None:
        self._vectors.seek(row * record.itemsize)
        self._vectors.write(record.tobytes())


def _entry(chunk: Chunk, text: str, document: Document, language: str) -> tantivy.Document:
    entry = tantivy.Document()
    entry.add_unsigned("digest", _digest(text))
    entry.add_text("language", language)
    context = labelled(chunk.label, document.markdown[slice(*chunk.context)])
    for field, words in (("text", text), ("context", context)):
        entry.add_text(field, " ".join(stems(words, language)))
    for code in passage_codes(f"{document.title}\n{text}"):
        entry.add_text("code", code)
    return entry


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])
