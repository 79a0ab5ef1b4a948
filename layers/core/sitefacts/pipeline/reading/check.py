"""Check: decide whether a reading may replace the last good record. Nothing is written."""

from contextlib import suppress

from msgspec.structs import replace

from sitefacts.domain.clock import timestamp
from sitefacts.domain.comparison import comparable, differences
from sitefacts.domain.digests import digest
from sitefacts.domain.funnel import Stage
from sitefacts.domain.records import (
    Held,
    LastKnownPrice,
    Record,
)
from sitefacts.domain.sources import ACCEPTED, Outcome, StoredPage
from sitefacts.domain.urls import canonical_url
from sitefacts.domain.verdicts import Doubt
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.results import Result
from sitefacts.pipeline.core.rulings import ruling_on
from sitefacts.pipeline.core.versions import versions_of
from sitefacts.pipeline.reading.canonicals import claim_canonical
from sitefacts.pipeline.reading.choices import Refused, reviewed
from sitefacts.pipeline.reading.documents import read_text, with_document
from sitefacts.pipeline.reading.doubts import (
    cut_short,
    lost_fields,
    same_page,
    suspicious_change,
    why_suspicious,
)
from sitefacts.pipeline.reading.read import Inputs, Reading, held_of, record_of
from sitefacts.storage.protocols import Write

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


def repeat_verdict(job: Job, page: StoredPage) -> Result:
    """The result for a page that was read before, under the same rules."""
    note_verdict(job, page)
    result, notes = Result(page.outcome, page.reason, page=page), job.attempt.provider
    if notes and page.outcome in ACCEPTED and (last_good := _last_good(job)):
        # The age of a provider's cached copy belongs to this fetch.
        provenance = replace(last_good.provenance, provider=notes, retrieved_at=timestamp(page.retrieved_at))
        return replace(result, record=replace(last_good, provenance=provenance), previous=last_good)
    return result


def check(job: Job, reading: Reading) -> Result:
    """Accept the reading, hold it for review, or find that the page is of no use."""
    extraction, last_good, record = reading.extraction, _last_good(job), record_of(job, reading)
    claims: list[Write] = []
    dismissed = False
    if outcome := _NO_PAGE.get(extraction.reason):
        result = Result(outcome, extraction.reason, extraction.detail)
        return _with_page(job, reading, result, Stage.RETRIEVED, dismissed=False)
    doubt = _doubt(job, reading, record, last_good)
    if doubt is None:
        doubt, claims = claim_canonical(job, extraction.canonical_url, record)
    if doubt:
        result, dismissed = _as_ruled(job, reading.inputs, held_of(doubt, record, extraction), last_good)
    else:
        result = accept(job, record, last_good)
        if reading.document and job.site.recipe.search:
            result = with_document(job, result, reading.document)
    stage = Stage.SCHEMA_VALID if extraction.schema_valid else Stage.MEANINGFUL
    return _with_page(job, reading, replace(result, writes=claims), stage, dismissed=dismissed)


def _last_good(job: Job) -> Record | None:
    return job.store.records(job.dataset).value(job.source.spec.id) if job.source.accepted else None


def _doubt(job: Job, reading: Reading, record: Record, last_good: Record | None) -> Doubt | None:
    extraction = reading.extraction
    if extraction.outcome != "accepted":
        return Doubt(extraction.reason or "", extraction.detail or "")
    if reading.inputs.stored.without_headers:
        detail = "A redirect led to another origin, which was not sent the site's headers. Use its final URL."
        return Doubt("headers_dropped", detail)
    if last_good is None or last_good.subject != record.subject:
        return None
    return (
        cut_short(job, reading.inputs.page, last_good)
        or lost_fields(job, reading, last_good)
        or suspicious_change(job, reading.document, record, last_good)
    )


def _with_page(job: Job, reading: Reading, result: Result, stage: Stage, *, dismissed: bool) -> Result:
    page = replace(
        with_verdict(reading.inputs.stored, result, stage),
        judged_by=judged_by(job),
        canonical=_canonical(reading.extraction.canonical_url),
        dismissed=dismissed,
    )
    note_verdict(job, page)
    return replace(result, page=page)


def with_verdict(page: StoredPage, result: Result, stage: int = Stage.ACCEPTED) -> StoredPage:
    """The page, with what the same bytes will get again."""
    if result.record is None:
        return replace(page, outcome=result.outcome, reason=result.reason, stage=stage, nulls=())
    nulls = tuple(field for field, value in result.record.data.items() if value is None)
    return replace(page, outcome="unchanged", reason=None, stage=Stage.ACCEPTED, nulls=nulls, dismissed=False)


def _as_ruled(job: Job, inputs: Inputs, held: Held, last_good: Record | None) -> tuple[Result, bool]:
    """Answer a doubt as a reviewer has answered it before, or else hold it. True if it was turned down."""
    source_id, recipe = job.source.spec.id, job.site.recipe
    ruling = ruling_on(job.store, job.dataset, source_id, held)
    if ruling and ruling.accepted:
        with suppress(Refused):
            with job.parsing():
                record, again = reviewed(held, ruling.values, inputs.page, recipe)
            # A typed value counts only in the same words and place: elsewhere it may be last week's price.
            if again.grounds == ruling.grounds:
                why = why_suspicious(record, last_good, recipe)
                if why is None:
                    return accept_reviewed(job, inputs, record, last_good), False
                held = Held("suspicious_change", why, record)
                ruling = ruling_on(job.store, job.dataset, source_id, held)
    return Result("review", held.reason, held.detail, held=held), bool(ruling and not ruling.accepted)


def accept_reviewed(job: Job, inputs: Inputs, record: Record, last_good: Record | None) -> Result:
    """A held reading has no document yet."""
    result = accept(job, record, last_good)
    if job.site.recipe.search and not job.dry_run:
        return with_document(job, result, read_text(job, inputs.page, inputs.ocr, alone=False))
    return result


def accept(job: Job, record: Record, last_good: Record | None) -> Result:
    if last_good is None:
        return Result("changed", record=record)
    changed = differences(last_good.data, record.data)
    if not changed:
        record = replace(
            record, provenance=replace(record.provenance, changed_at=last_good.provenance.changed_at)
        )
        if same_page(last_good, record) and last_good.quality.evidence_check == "reviewed":
            record = replace(record, quality=last_good.quality)  # a person has seen these values on it
    same_subject = last_good.subject == record.subject
    if same_subject and record.data.get("price") is None:
        record = replace(record, last_known_price=_last_known_price(job, last_good))
    return Result(
        "changed" if changed else "unchanged",
        record=record,
        previous=last_good,
        differences=changed,
        comparable=same_subject and comparable(last_good.data, record.data),
    )


def _last_known_price(job: Job, last_good: Record) -> LastKnownPrice | None:
    price, accepted = last_good.data.get("price"), job.source.accepted
    if price is None or accepted is None:
        return last_good.last_known_price
    return LastKnownPrice(price, last_good.data.get("currency"), timestamp(accepted.retrieved_at))


def _canonical(url: str | None) -> str | None:
    try:
        return digest(canonical_url(url)) if url else None
    except ValueError:
        return None
