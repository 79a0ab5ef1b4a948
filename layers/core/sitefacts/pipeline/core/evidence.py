"""Responses kept as evidence, under the hash of their content."""

from sitefacts.domain.digests import content_hash
from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, Response, SourceFault
from sitefacts.domain.sources import StoredPage
from sitefacts.fetch.bodies import as_gzip, decode
from sitefacts.html.page import Page
from sitefacts.pipeline.core.job import Job
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import Store, evidence_key


def keep_evidence(
    store: Store, dataset: str, source_id: str, page_hash: str, response: Response, body: bytes
) -> None:
    compressed = as_gzip(response.body, response.content_encoding, body)
    store.blobs.put(evidence_key(dataset, source_id, page_hash), compressed)


def stored_evidence(store: Store, dataset: str, source_id: str, page_hash: str) -> bytes:
    """The page, byte for byte. Raises Missing if it is lost or damaged."""
    try:
        blob = store.blobs.get(evidence_key(dataset, source_id, page_hash))
        body = decode(blob, "gzip", MAX_DOCUMENT_BYTES)
    except Missing as error:
        raise Missing("The stored page is gone.") from error
    except SourceFault as error:
        raise Missing("The stored page is damaged.") from error
    if content_hash(body) != page_hash:
        raise Missing("The stored page is damaged.")
    return body


def load_page(job: Job, stored: StoredPage) -> Page:
    """Raises SourceFault if it is lost or damaged, which a whole fetch mends."""
    try:
        body = stored_evidence(job.store, job.dataset, job.source.spec.id, stored.content_hash)
    except Missing as error:
        raise SourceFault("evidence_missing", str(error), transient=True) from error
    return Page(body, stored.url, stored.content_type)
