"""Responses kept as evidence, under the hash of their content."""

from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, Response
from sitefacts.fetch.bodies import as_gzip, decode
from sitefacts.storage.store import Store, evidence_key


def keep_evidence(
    store: Store, dataset: str, source_id: str, content_hash: str, response: Response, body: bytes
) -> None:
    compressed = as_gzip(response.body, response.content_encoding, body)
    store.blobs.put(evidence_key(dataset, source_id, content_hash), compressed)


def stored_evidence(store: Store, dataset: str, source_id: str, content_hash: str) -> bytes:
    return decode(store.blobs.get(evidence_key(dataset, source_id, content_hash)), "gzip", MAX_DOCUMENT_BYTES)
