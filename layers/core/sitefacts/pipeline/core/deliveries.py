"""A response with the time it was retrieved, which can be stored for a source's next attempt."""

import msgspec
from msgspec.structs import replace

from sitefacts.domain.digests import content_hash, digest
from sitefacts.domain.retrieval import Response
from sitefacts.domain.sources import Source
from sitefacts.storage.store import Store, source_blobs


class Failure(msgspec.Struct, frozen=True):
    reason: str
    detail: str
    transient: bool


class Delivery(msgspec.Struct, frozen=True):
    """A response that a crawl or a batch got earlier, so that the page is not fetched twice."""

    response: Response
    retrieved_at: float
    failure: Failure | None = None  # why a batch got no page; the response then holds only its notes

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)

    def keep(self, store: Store, dataset: str, source: Source) -> str:
        """Store it for the source's next attempt. The caller has put its cost on the source."""
        encoded = replace(self, response=replace(self.response, credits=0)).encode()
        key = _kept_prefix(dataset, source) + digest(source.serving, content_hash(encoded))
        store.blobs.put(key, encoded)
        return key


def discard_delivery(store: Store, dataset: str, source: Source) -> None:
    """Once an attempt has used a kept page, the evidence is its only copy."""
    if source.delivery and source.delivery.startswith(_kept_prefix(dataset, source)):
        store.blobs.delete(source.delivery)


def _kept_prefix(dataset: str, source: Source) -> str:
    return f"{source_blobs(dataset, source.spec.id)}delivery-"
