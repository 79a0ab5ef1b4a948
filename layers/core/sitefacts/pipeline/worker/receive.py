"""From a response to a stored page: its status, its wholeness, and whether it is the one seen before."""

import msgspec
from msgspec.structs import replace

from sitefacts.domain.digests import content_hash
from sitefacts.domain.funnel import Stage
from sitefacts.domain.retrieval import Response, SourceFault
from sitefacts.domain.sources import StoredPage
from sitefacts.extraction.screening import is_challenge
from sitefacts.fetch.bodies import decode, reserve_for_parsing, size_limit
from sitefacts.fetch.statuses import status_fault
from sitefacts.fetch.truncation import breaks_off, is_closed
from sitefacts.html.page import Page
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.evidence import keep_evidence, load_page, stored_evidence
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.reading.check import judged_by
from sitefacts.storage.protocols import Missing


def receive(job: Job, delivery: Delivery) -> tuple[StoredPage, Page | None]:
    """Keep the response as evidence. Raises SourceFault where it brings no whole page.

    Gives the page's row, and the page itself unless it has been read under today's rules already.
    """
    stored, body = _identify(job, delivery)
    if stored.judged_by == judged_by(job):
        return stored, None
    if body is None:
        return stored, load_page(job, stored)
    _keep(job, stored.content_hash, delivery.response, body)
    return stored, Page(body, stored.url, stored.content_type)


def _identify(job: Job, delivery: Delivery) -> tuple[StoredPage, bytes | None]:
    """The page's row, with its verdict if it is the stored page, and its bytes unless the answer was 304."""
    response, known, attempt = delivery.response, job.source.page, job.attempt
    attempt.http_status, attempt.final_url = response.status, response.url
    attempt.provider = response.provider
    attempt.credits += response.credits
    if response.status == 304 and known and known.url == response.url and (known.etag or known.last_modified):
        attempt.content_hash, attempt.stage = known.content_hash, Stage.RETRIEVED
        return replace(known, retrieved_at=delivery.retrieved_at), None
    if response.status not in (None, 200, 201, 202, 203, 204):
        raise _refusal(job, response)
    body = _decoded(job, response)
    if breaks_off(body) and _ended_properly(job, known):
        raise SourceFault("truncated_body", "The page breaks off, unlike the stored one.", transient=True)
    attempt.content_hash, attempt.stage = content_hash(body), Stage.RETRIEVED
    page = StoredPage(
        attempt.content_hash,
        response.url,
        delivery.retrieved_at,
        response.status,
        response.content_type,
        response.etag,
        response.last_modified,
        _keep_proposal(job, response),
    )
    if known and _identity(known) == _identity(page):
        # A provider's cached copy can be older than our last sight of the same bytes.
        seen_at = max(known.retrieved_at, page.retrieved_at)
        page = replace(known, retrieved_at=seen_at, etag=page.etag, last_modified=page.last_modified)
    return page, body


def _ended_properly(job: Job, page: StoredPage | None) -> bool:
    """A proxy can pass on half a page under a length of its own, so only the stored page can tell."""
    if page is None:
        return False
    try:
        return is_closed(stored_evidence(job.store, job.dataset, job.source.spec.id, page.content_hash))
    except Missing:
        return False


def _identity(page: StoredPage) -> tuple[str | None, ...]:
    """What extraction is given of a page."""
    return page.content_hash, page.url, page.content_type, page.proposal


def _decoded(job: Job, response: Response) -> bytes:
    with job.timing("decode"):
        body = decode(response.body, response.content_encoding, size_limit(response.content_type))
        reserve_for_parsing(body)
        return body


def _keep(job: Job, digest: str, response: Response, body: bytes) -> None:
    with job.timing("store"):
        keep_evidence(job.store, job.dataset, job.source.spec.id, digest, response, body)


def _keep_proposal(job: Job, response: Response) -> str | None:
    if response.proposed is None:
        return None
    key = job.blob_key("proposal", response.proposed)
    job.store.blobs.put(key, msgspec.json.encode(response.proposed))
    return key


def _refusal(job: Job, response: Response) -> SourceFault:
    fault = status_fault(response.status or 0)
    if _shows_challenge(job, response):
        return SourceFault("challenge_page", f"{fault.detail} The page is a bot challenge.", blames_host=True)
    return fault


def _shows_challenge(job: Job, response: Response) -> bool:
    """Keeps the error page as evidence, too."""
    try:
        body = _decoded(job, response)
    except SourceFault:
        return False  # the status says more than a damaged error page does
    if not body:
        return False
    job.attempt.content_hash = content_hash(body)
    _keep(job, job.attempt.content_hash, response, body)
    with job.parsing():
        return is_challenge(Page(body, response.url, response.content_type))
