"""Validate: decide whether the reading of a page may replace the last good record."""

from contextlib import suppress

from msgspec.structs import replace

from sitefacts.documents.document import Document
from sitefacts.domain.clock import timestamp
from sitefacts.domain.comparison import comparable, differences
from sitefacts.domain.digests import digest
from sitefacts.domain.funnel import Stage
from sitefacts.domain.records import (
    Held,
    LastKnownPrice,
    Record,
)
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import Outcome, StoredPage
from sitefacts.domain.urls import canonical_url
from sitefacts.domain.verdicts import Extraction
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.results import Result
from sitefacts.pipeline.core.rulings import ruling_on
from sitefacts.pipeline.core.versions import keep_extractor, versions_of
from sitefacts.pipeline.reading.canonicals import canonical_doubt
from sitefacts.pipeline.reading.choices import Refused, reviewed
from sitefacts.pipeline.reading.documents import keep_document, read_text
from sitefacts.pipeline.reading.doubts import lost_fields, same_page, suspicious_change, why_suspicious
from sitefacts.pipeline.reading.read import held_of, read, record_of

_NO_PAGE: dict[str | None, Outcome] = {
    "soft_404": "gone",
    "redirected_away": "gone",
    "retrieval_empty": "failed",
    "needs_javascript": "failed",
    "login_required": "failed",
}


def judged_by(job: Job) -> str:
    """While this and the page stay the same, so does the verdict."""
    spec = job.source.spec
    return digest(versions_of(job.site).extractor, spec.subject, spec.title)


def note_verdict(job: Job, page: StoredPage) -> None:
    attempt = job.attempt
    attempt.stage, attempt.nulls, attempt.canonical = page.stage, page.nulls, page.canonical
    attempt.schema_version, attempt.extractor_version = versions_of(job.site)


def assess(job: Job, page: StoredPage, body: bytes) -> Result:
    extraction, document = read(job, page, body)
    if (reason := extraction.reason) in ("challenge_page", "outage_page"):
        # It says nothing about the source, so the page before it stays the stored one.
        raise SourceFault(
            reason, extraction.detail or "", transient=reason == "outage_page", blames_host=True
        )
    if not job.dry_run:
        keep_extractor(job.store, job.dataset, job.site)
    standing = job.store.records(job.dataset).value(job.source.spec.id) if job.source.accepted else None
    record = record_of(job, page, extraction, text_only=document is not None and not extraction.evidence)
    dismissed = False
    if outcome := _NO_PAGE.get(extraction.reason):
        result, stage = Result(outcome, extraction.reason, extraction.detail), Stage.RETRIEVED
    elif doubt := _doubt(job, page, body, extraction, document, record, standing):
        result, dismissed = _as_ruled(job, page, body, held_of(*doubt, record, extraction), standing)
        stage = Stage.SCHEMA_VALID if extraction.schema_valid else Stage.MEANINGFUL
    else:
        if document and job.site.recipe.search and not job.dry_run:
            record = replace(record, document=keep_document(job, document))
        result, stage = accept(job, record, standing), Stage.ACCEPTED
    page = replace(
        with_verdict(page, result, stage),
        judged_by=judged_by(job),
        canonical=_canonical(extraction.canonical_url),
        dismissed=dismissed,
    )
    note_verdict(job, page)
    return replace(result, page=page)


def _doubt(
    job: Job,
    page: StoredPage,
    body: bytes,
    extraction: Extraction,
    document: Document | None,
    record: Record,
    standing: Record | None,
) -> tuple[str, str | None] | None:
    if extraction.outcome != "accepted":
        return extraction.reason or "", extraction.detail
    doubt = None
    if standing and standing.subject == record.subject:
        doubt = lost_fields(job, page, body, extraction, standing) or suspicious_change(
            job, document, record, standing
        )
    return doubt or canonical_doubt(job, extraction.canonical_url, record)


def with_verdict(page: StoredPage, result: Result, stage: int = Stage.ACCEPTED) -> StoredPage:
    """The page, with what the same bytes will get again."""
    if result.record is None:
        return replace(page, outcome=result.outcome, reason=result.reason, stage=stage, nulls=())
    nulls = tuple(field for field, value in result.record.data.items() if value is None)
    return replace(page, outcome="unchanged", reason=None, stage=Stage.ACCEPTED, nulls=nulls, dismissed=False)


def _as_ruled(
    job: Job, page: StoredPage, body: bytes, held: Held, standing: Record | None
) -> tuple[Result, bool]:
    """Answer a doubt as a reviewer has answered it before, or else hold it. True if it was turned down."""
    source_id, recipe = job.source.spec.id, job.site.recipe
    ruling = ruling_on(job.store, job.dataset, source_id, held)
    if ruling and ruling.accepted:
        with suppress(Refused):
            with job.parsing():
                record, again = reviewed(held, ruling.values, body, recipe)
            # A typed value counts only in the same words and place: elsewhere it may be last week's price.
            if again.grounds == ruling.grounds:
                why = why_suspicious(record, standing, recipe)
                if why is None:
                    return accept_reviewed(job, page, body, record, standing), False
                held = Held("suspicious_change", why, record)
                ruling = ruling_on(job.store, job.dataset, source_id, held)
    return Result("review", held.reason, held.detail, held=held), bool(ruling and not ruling.accepted)


def accept_reviewed(
    job: Job, page: StoredPage, body: bytes, record: Record, standing: Record | None
) -> Result:
    """A held reading has no document yet."""
    if job.site.recipe.search and not job.dry_run:
        with job.parsing():
            record = replace(record, document=keep_document(job, read_text(job, page, body, alone=False)))
    return accept(job, record, standing)


def accept(job: Job, record: Record, standing: Record | None) -> Result:
    if standing is None:
        return Result("changed", record=record)
    changed = differences(standing.data, record.data)
    if not changed:
        record = replace(
            record, provenance=replace(record.provenance, changed_at=standing.provenance.changed_at)
        )
        if same_page(standing, record) and standing.quality.evidence_check == "reviewed":
            record = replace(record, quality=standing.quality)  # a person has seen these values on it
    same_subject = standing.subject == record.subject
    if same_subject and record.data.get("price") is None:
        record = replace(record, last_known_price=_last_known_price(job, standing))
    return Result(
        "changed" if changed else "unchanged",
        record=record,
        differences=changed,
        comparable=same_subject and comparable(standing.data, record.data),
    )


def _last_known_price(job: Job, standing: Record) -> LastKnownPrice | None:
    price, accepted = standing.data.get("price"), job.source.accepted
    if price is None or accepted is None:
        return standing.last_known_price
    return LastKnownPrice(price, standing.data.get("currency"), timestamp(accepted.retrieved_at))


def _canonical(url: str | None) -> str | None:
    try:
        return digest(canonical_url(url)) if url else None
    except ValueError:
        return None
