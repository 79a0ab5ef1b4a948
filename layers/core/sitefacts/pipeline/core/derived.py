"""Reading what was made of a page and stored beside it. A blob that is damaged counts as lost: None."""

from contextlib import suppress
from typing import Any

import msgspec

from sitefacts.documents.document import Document
from sitefacts.domain.digests import content_hash, digest
from sitefacts.pipeline.core.spare_blobs import UNREADABLE, read_spare
from sitefacts.storage.store import Store, source_blobs


def stored_document(store: Store, key: str) -> Document | None:
    with suppress(*UNREADABLE):
        encoded = store.blobs.get(key)
        if is_document(key, encoded):
            return msgspec.json.decode(encoded, type=Document)
    return None


def is_document(key: str, encoded: bytes) -> bool:
    """Whether these are the bytes that the key was made for."""
    return key.endswith(digest(content_hash(encoded)))


def stored_proposal(store: Store, key: str) -> dict[str, Any] | None:
    proposed = read_spare(store, key, dict[str, Any])
    return proposed if key.endswith(digest(proposed)) else None


def stored_scan(store: Store, key: str) -> dict[int, str] | None:
    """The text of scanned pages, by their numbers."""
    return read_spare(store, key, dict[int, str])


class Receipt(msgspec.Struct, frozen=True):
    """The answers of a model or of OCR that a source's latest reading took. No row names those."""

    reading: str
    blobs: dict[str, str] = {}  # the hash of each by its key; none for a scan's text, which can grow


class Receipts:
    """One source's receipt, and the answers that it vouches for."""

    def __init__(self, store: Store, dataset: str, source_id: str) -> None:
        self._store = store
        self.key = f"{source_blobs(dataset, source_id)}receipt"

    def latest(self) -> Receipt | None:
        return read_spare(self._store, self.key, Receipt)

    def answer(self, key: str) -> str | None:
        return self._answer(key, self.latest())

    def lost(self, receipt: Receipt) -> list[str]:
        return [
            key
            for key, blob_hash in receipt.blobs.items()
            if (self._answer(key, receipt) if blob_hash else stored_scan(self._store, key)) is None
        ]

    def _answer(self, key: str, receipt: Receipt | None) -> str | None:
        with suppress(*UNREADABLE):
            blob, expected = self._store.blobs.get(key), receipt and receipt.blobs.get(key)
            if content_hash(blob) == expected if expected else blob:
                return blob.decode()
        return None
