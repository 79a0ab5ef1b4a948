"""Check: decide whether a reading may replace the last good record. No row is written."""

import dataclasses
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from sitefacts.domain.clock import timestamp
from sitefacts.domain.comparison import BASIS, comparable, differences, news, product_of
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
from sitefacts.pipeline.core.learned import part_in_force, rule_of, with_rule
from sitefacts.pipeline.core.results import Result
from sitefacts.pipeline.core.rulings import Ruling, answer_to, is_wrong_product, rulings_on, values_digest
from sitefacts.pipeline.core.versions import keep_extractor, versions_of
from sitefacts.pipeline.reading.canonicals import claim_canonical
from sitefacts.pipeline.reading.collapse import collapse
from sitefacts.pipeline.reading.documents import read_text, with_document
from sitefacts.pipeline.reading.doubts import (
    cut_short,
    lost_fields,
    overrules_reviewer,
    same_page,
    suspicious_change,
    why_suspicious,
)
from sitefacts.pipeline.reading.read import Inputs, Reading, held_of, read, record_of
from sitefacts.pipeline.reading.templates import PriceOnHost
from sitefacts.storage.protocols import Write

_NO_PAGE: dict[str | None, Outcome] = {
    "soft_404": "gone",
    "redirected_away": "gone",
    "retrieval_empty": "failed",
    "needs_javascript": "failed",
    "login_required": "failed",
}


class Past(NamedTuple):
    """What a reading is checked against."""

    last_good: Record | None
    rulings: list[Ruling] | None = None  # None: the stored ones, which few readings need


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
    if notes and page.outcome in ACCEPTED and (last_good := job.last_good()):
        # The age of a provider's cached copy belongs to this fetch.
        provenance = replace(last_good.provenance, provider=notes, retrieved_at=timestamp(page.retrieved_at))
        return replace(result, record=replace(last_good, provenance=provenance), previous=last_good)
    return result


def check(job: Job, reading: Reading, past: Past | None = None) -> Result:
    """Accept the reading, hold it for review, or find that the page is of no use.

    What a reviewer has said of this page comes before a rule that was remembered for its host later.
    """
    past = past or Past(job.last_good())
    result = _check(job, reading, past)
    given = _rulings(job, past) if job.source.host in job.settings.learned else []
    for earlier in _jobs_before_rules(job, given):
        ruled = _check(earlier, read(earlier, reading.inputs), past)
        if _is_overruled(result, ruled, given):
            assert ruled.page is not None
            if not job.dry_run:
                keep_extractor(job.store, job.dataset, earlier.site)  # which its rows name
            result = replace(ruled, page=replace(ruled.page, judged_by=judged_by(job)))
            break
    assert result.page is not None
    note_verdict(job, result.page)
    return result


def _jobs_before_rules(job: Job, given: list[Ruling]) -> Iterator[Job]:
    """The job, less the rules that have been remembered since each of the rulings."""
    host, rule = job.source.host, rule_of(job.settings, job.source.host)
    tried = [rule]
    for ruling in given:
        if (earlier := part_in_force(job.store, job.dataset, ruling.extractor, rule)) not in tried:
            tried.append(earlier)
            yield dataclasses.replace(job, settings=with_rule(job.settings, host, earlier))


def _is_overruled(result: Result, ruled: Result, given: list[Ruling]) -> bool:
    """Whether a reviewer has decided against the result. `ruled` is what the page gives without the rule."""
    if ruled.record is None:
        # After a rejection, a new doubt on that page is for a person too.
        return ruled.held is not None and (not given[0].accepted or bool(ruled.page and ruled.page.dismissed))
    data, named = ruled.record.data, values_digest(ruled.record)
    if ruled.record.quality.evidence_check != "reviewed" and all(named != each.data for each in given):
        return False
    if result.record is None:
        return True
    chosen = {field for each in given for field in each.values}
    changed = differences(data, result.record.data)
    return any(data.get(field) is not None or field in chosen for field in changed)  # a rule may fill gaps


def _rulings(job: Job, past: Past) -> list[Ruling]:
    return rulings_on(job.store, job.dataset, job.source.spec.id) if past.rulings is None else past.rulings


def _check(job: Job, reading: Reading, past: Past) -> Result:
    extraction, last_good, record = reading.extraction, past.last_good, record_of(job, reading)
    claims: list[Write] = []
    dismissed = False
    if outcome := _NO_PAGE.get(extraction.reason):
        result = Result(outcome, extraction.reason, extraction.detail)
        return _with_page(job, reading, result, Stage.RETRIEVED, dismissed=False)
    doubt = _doubt(job, reading, record, last_good) or _rejected_product(job, record, past)
    doubt = doubt or overrules_reviewer(job, reading.inputs.shown, record, last_good)
    if doubt is None:
        doubt, claims = claim_canonical(job, extraction.canonical_url, record)
    if doubt is None:
        doubt, writes = _against_host(job, reading, record, last_good)
        claims += writes
    if doubt:
        result, dismissed = _as_ruled(job, reading.inputs, held_of(doubt, record, extraction), past)
    else:
        result = accept(job, record, last_good)
        if reading.document and job.site.recipe.search:
            result = with_document(job, result, reading.document)
    stage = Stage.SCHEMA_VALID if extraction.schema_valid else Stage.MEANINGFUL
    return _with_page(job, reading, replace(result, writes=claims), stage, dismissed=dismissed)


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


def _against_host(
    job: Job, reading: Reading, record: Record, last_good: Record | None
) -> tuple[Doubt | None, list[Write]]:
    """What the host's other pages say against a sound reading, or else what they learn from it."""
    price = PriceOnHost(job, reading.inputs.shown, record)
    if last_good is None or last_good.subject != record.subject:
        return None, price.learn()
    if doubt := price.moved(last_good):
        return doubt, []
    doubt, writes = collapse(job, price.row, record, last_good)
    return doubt, writes if doubt else price.learn()


def _rejected_product(job: Job, record: Record, past: Past) -> Doubt | None:
    """A page that has become clear still shows the wrong product."""
    known = job.source.page
    if past.rulings is None and (known is None or known.outcome in ACCEPTED):
        return None  # no rejection is the latest word, so the rulings need not be read
    if not is_wrong_product(record, _rulings(job, past)):
        return None
    return Doubt("suspicious_change", "A reviewer has rejected this product as the wrong one.")


def _with_page(job: Job, reading: Reading, result: Result, stage: Stage, *, dismissed: bool) -> Result:
    page = replace(
        with_verdict(reading.inputs.stored, result, stage),
        judged_by=judged_by(job),
        canonical=_canonical(reading.extraction.canonical_url),
        dismissed=dismissed,
    )
    return replace(result, page=page)


def with_verdict(page: StoredPage, result: Result, stage: int = Stage.ACCEPTED) -> StoredPage:
    """The page, with what the same bytes will get again."""
    if result.record is None:
        return replace(page, outcome=result.outcome, reason=result.reason, stage=stage, nulls=())
    nulls = tuple(field for field, value in result.record.data.items() if value is None)
    return replace(page, outcome="unchanged", reason=None, stage=Stage.ACCEPTED, nulls=nulls, dismissed=False)


def _as_ruled(job: Job, inputs: Inputs, held: Held, past: Past) -> tuple[Result, bool]:
    """Answer a doubt as a reviewer has answered it before, or else hold it. True if it was turned down."""
    last_good, given, recipe = past.last_good, _rulings(job, past), job.site.recipe
    ruling = answer_to(held, given)
    if ruling and ruling.accepted:
        from sitefacts.pipeline.reading.choices import Refused, reviewed

        with suppress(Refused):
            with job.parsing():
                record, again = reviewed(held, ruling.values, inputs.shown, recipe)
            # A typed value counts only in the same words and place: elsewhere it may be last week's price.
            if again.grounds == ruling.grounds:
                why = why_suspicious(record, last_good, recipe)
                if why is None:
                    return accept_reviewed(job, inputs, record, last_good), False
                held = Held("suspicious_change", why, record)
                ruling = answer_to(held, given)
    return Result("review", held.reason, held.detail, held=held), bool(ruling and not ruling.accepted)


def accept_reviewed(job: Job, inputs: Inputs, record: Record, last_good: Record | None) -> Result:
    """A held reading has no document yet."""
    result = accept(job, record, last_good)
    if job.site.recipe.search and not job.dry_run and not record.listed_by:
        document = inputs.document or read_text(job, inputs.page, inputs.ocr, alone=False)
        return with_document(job, result, document)
    return result


def accept(job: Job, record: Record, last_good: Record | None) -> Result:
    if last_good is None:
        return Result("changed", record=record)
    changed = news(last_good, record)
    if not changed:
        record = replace(
            record, provenance=replace(record.provenance, changed_at=last_good.provenance.changed_at)
        )
        if same_page(last_good, record) and last_good.quality.evidence_check == "reviewed":
            record = replace(record, quality=last_good.quality)  # a person has seen these values on it
    if last_good.subject == record.subject and record.data.get("price") is None:
        record = replace(record, last_known_price=_last_known_price(job, last_good))
    return Result(
        "changed" if changed else "unchanged",
        record=record,
        previous=last_good,
        differences=changed,
        comparable=comparable(last_good, record),
    )


def _last_known_price(job: Job, last_good: Record) -> LastKnownPrice | None:
    price, accepted = last_good.data.get("price"), job.source.accepted
    if price is None or accepted is None:
        return last_good.last_known_price
    values = product_of(last_good) or {}
    basis = {field: values[field] for field in (*BASIS, "price_net") if field in values}
    return LastKnownPrice(price, last_good.data.get("currency"), timestamp(accepted.retrieved_at), basis)


def _canonical(url: str | None) -> str | None:
    try:
        return digest(canonical_url(url)) if url else None
    except ValueError:
        return None
