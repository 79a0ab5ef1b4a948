"""From a response to a page: its status, its wholeness, and whether it is the one that was seen before."""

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
from sitefacts.pipeline.core.evidence import NewPage
from sitefacts.pipeline.core.job import Job, page_of
from sitefacts.pipeline.worker.access import refuse_guarded_page
from sitefacts.pipeline.worker.healing import needs_reading
from sitefacts.pipeline.worker.validators import asked_with, weigh_validators

_WITH_A_PAGE = (None, 200, 201, 202, 203, 204)


def receive(job: Job, delivery: Delivery) -> tuple[StoredPage, Page | None]:
    """The page's row, and the page itself unless its reading under today's rules is stored whole.

    Raises SourceFault where the response brings no whole page. Its body becomes the job's `new_page`.
    """
    response, known, attempt = delivery.response, job.source.page, job.attempt
    attempt.http_status, attempt.final_url, attempt.provider = (
        response.status,
        response.url,
        response.provider,
    )
    attempt.credits += response.credits
    if response.status == 304 and known:
        refuse_guarded_page(job, response.url)
        attempt.content_hash, attempt.stage = known.content_hash, Stage.RETRIEVED
        stored = _seen_again(job, known, delivery)
        return stored, job.load_page(stored) if needs_reading(job, stored) else None
    if response.status not in _WITH_A_PAGE:
        raise _refusal(job, response)
    refuse_guarded_page(job, response.url)
    body = _decoded(job, response)
    if breaks_off(body) and _ended_properly(job, known):
        raise SourceFault("truncated_body", "The page breaks off, unlike the stored one.", transient=True)
    attempt.stage = Stage.RETRIEVED
    stored = _row_of(job, delivery, _note_page(job, response, body))
    if job.leads:
        weigh_validators(job, stored)
    return stored, page_of(stored, body) if needs_reading(job, stored) else None


def _row_of(job: Job, delivery: Delivery, page_hash: str) -> StoredPage:
    """With its earlier verdict, if it is the stored page."""
    response, known = delivery.response, job.source.page
    page = StoredPage(
        page_hash,
        response.url,
        delivery.retrieved_at,
        response.status,
        response.content_type,
        without_headers=response.without_headers,
        proposal=_note_proposal(job, response),
    )
    if known and _identity(known) == _identity(page):
        page = _seen_again(job, known, delivery)
    return replace(
        page,
        etag=response.etag,
        last_modified=response.last_modified,
        whole_at=job.store.clock.now() if response.etag or response.last_modified else 0,
        asked_with=asked_with(job),
    )


def _identity(page: StoredPage) -> tuple[object, ...]:
    """What a verdict rests on."""
    return page.content_hash, page.url, page.content_type, page.proposal, page.without_headers


def _seen_again(job: Job, known: StoredPage, delivery: Delivery) -> StoredPage:
    return (
        known if is_older(job, delivery.retrieved_at) else replace(known, retrieved_at=delivery.retrieved_at)
    )


def is_older(job: Job, retrieved_at: float) -> bool:
    """Whether a cache's copy is from before the stored page. A time in the future came from a wrong clock."""
    known = job.source.page
    return known is not None and retrieved_at < known.retrieved_at <= job.store.clock.now()


def outdated_copy() -> SourceFault:
    return SourceFault(
        "outdated_copy", "A cache answered with a page that is older than the stored one.", transient=True
    )


def _ended_properly(job: Job, known: StoredPage | None) -> bool:
    """A proxy can pass on half a page under a length of its own, so only the stored page can tell."""
    try:
        return known is not None and is_closed(job.load_page(known).body)
    except SourceFault:
        return False


def _decoded(job: Job, response: Response) -> bytes:
    with job.timing("decode"):
        body = decode(response.body, response.content_encoding, size_limit(response.content_type))
        reserve_for_parsing(body)
        return body


def _note_page(job: Job, response: Response, body: bytes) -> str:
    """Gives its hash."""
    job.new_page = NewPage(content_hash(body), body, response.body, response.content_encoding)
    job.attempt.content_hash = job.new_page.content_hash
    return job.new_page.content_hash


def _note_proposal(job: Job, response: Response) -> str | None:
    """Gives its blob's key."""
    if response.proposed is None:
        return None
    key = job.blob_key("proposal", response.proposed)
    job.new_blobs[key] = msgspec.json.encode(response.proposed)
    return key


def _refusal(job: Job, response: Response) -> SourceFault:
    """The error page is kept as evidence too."""
    fault = status_fault(response.status or 0)
    try:
        body = _decoded(job, response)
    except SourceFault:
        return fault  # the status says more than a damaged error page does
    if not body:
        return fault
    _note_page(job, response, body)
    with job.parsing():
        if not is_challenge(Page(body, response.url, response.content_type)):
            return fault
    return SourceFault("challenge_page", f"{fault.detail} The page is a bot challenge.", blames_host=True)
