"""Read: what a page says, as values or as text, and the rows that would hold them. Nothing is written."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

import msgspec

from sitefacts.documents.document import Document, Ocr
from sitefacts.documents.kinds import kind_of
from sitefacts.domain.clock import timestamp
from sitefacts.domain.records import (
    EXTRACTED_AT,
    MAX_RECORD_BYTES,
    Data,
    Held,
    Kind,
    Provenance,
    Quality,
    Record,
)
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import StoredPage
from sitefacts.domain.templates import Template
from sitefacts.domain.verdicts import Doubt, Extraction
from sitefacts.extraction.extractor import read_fields
from sitefacts.extraction.fields.schemas import BY_PIPELINE, fields_for
from sitefacts.extraction.screening import screen
from sitefacts.html.page import Page
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.signed_in import LOGIN_REQUIRED, not_signed_in, shows_sign_in
from sitefacts.pipeline.core.versions import TEXT_ONLY, versions_of
from sitefacts.pipeline.reading.documents import as_page, describe, is_document, is_web_page, read_text
from sitefacts.pipeline.reading.rendered import after_rendering
from sitefacts.pipeline.reading.templates import with_template
from sitefacts.settings.rules import Recipe

_Row = TypeVar("_Row", Record, Held)


_NOT_THE_SITE = ("challenge_page", "outage_page")


@dataclass(frozen=True)
class Inputs:
    """All that a reading is made from, besides the site's rules."""

    stored: StoredPage
    page: Page
    answer: str | None = None  # a model's
    proposed: dict[str, Any] | None = None  # a provider's values
    ocr: Ocr | None = None
    document: Document | None = None  # the text of a file that fills a schema of one's own

    @cached_property
    def shown(self) -> Page:
        """The page that values are read from."""
        return as_page(self.document, self.page.url) if self.document else self.page


@dataclass(frozen=True)
class Reading:
    inputs: Inputs
    extraction: Extraction
    document: Document | None = None  # where the text is wanted
    template: Template | None = None  # the host's, where it has made a difference

    @property
    def reason(self) -> str | None:
        return self.extraction.reason


def read(job: Job, inputs: Inputs) -> Reading:
    """Raises SourceFault for a page that says nothing about the source, such as a bot check."""
    if selector := job.site.signed_in:  # the page may have been stored before the site had one
        with job.parsing():
            if shows_sign_in(inputs.page, selector) is False:
                return Reading(
                    inputs, inputs.page.verdict("rejected", LOGIN_REQUIRED, detail=not_signed_in(selector))
                )
    if job.source.spec.listed_by:
        from sitefacts.pipeline.reading.items import read_item

        return Reading(inputs, read_item(job, inputs.stored))
    return _read_web_page(job, inputs) if is_web_page(inputs.page) else _read_file(job, inputs)


def _read_web_page(job: Job, inputs: Inputs) -> Reading:
    spec, recipe, page = job.source.spec, job.site.recipe, inputs.page
    with job.timing("map"), job.parsing():
        extraction = screen(page, spec.url or page.url) or _read_fields(job, inputs, recipe)
        extraction, template = with_template(
            job, inputs.stored, page, extraction, partial(_read_fields, job, inputs)
        )
    if (reason := extraction.reason) in _NOT_THE_SITE:
        raise SourceFault(
            reason, extraction.detail or "", transient=reason == "outage_page", blames_host=True
        )
    extraction = after_rendering(job, page, extraction)
    is_accepted = extraction.outcome == "accepted"
    if (is_accepted and recipe.record_schema == "none") or (
        recipe.search and _is_ordinary_page(job, extraction)
    ):
        document = read_text(job, page, inputs.ocr, alone=True)
        described = describe(document).model_copy(update={"canonical_url": extraction.canonical_url})
        return Reading(inputs, described, document)
    if is_accepted and recipe.search:
        return Reading(inputs, extraction, read_text(job, page, inputs.ocr, alone=False), template)
    return Reading(inputs, extraction, None, template)


def _read_fields(job: Job, inputs: Inputs, recipe: Recipe) -> Extraction:
    spec = job.source.spec
    return read_fields(
        inputs.shown,
        recipe,
        sku=spec.sku,
        variant=spec.variant,
        answer=inputs.answer,
        proposed=inputs.proposed,
        address=spec.url or spec.open_url or spec.file,
    )


def _read_file(job: Job, inputs: Inputs) -> Reading:
    recipe, page = job.site.recipe, inputs.page
    kind = kind_of(page.body, page.content_type, page.url)
    if inputs.document:
        with job.timing("map"), job.parsing():
            return Reading(
                inputs, _read_fields(job, inputs, recipe), inputs.document if recipe.search else None
            )
    if recipe.record_schema == "none" or (recipe.search and (kind is None or is_document(job, page))):
        document = read_text(job, page, inputs.ocr, alone=True)
        return Reading(inputs, describe(document), document)
    advice = (
        'Plain text is read from a URL that ends in .txt, or with schema = "none".'
        if recipe.search or (recipe.has_own_schema and kind == "text")
        else "Set search = true to read documents."
    )
    detail = f"It is {kind or page.content_type or 'a file'}, not a web page. {advice}"
    return Reading(inputs, Extraction(outcome="rejected", reason="unsupported_content", detail=detail))


def _is_ordinary_page(job: Job, extraction: Extraction) -> bool:
    """Whether the page is no product's, and nothing says that it should be."""
    spec = job.source.spec
    if extraction.reason != "not_a_product" or spec.sku or spec.variant:
        return False
    last_good = job.last_good()
    return last_good is None or last_good.kind == "text"


def record_of(job: Job, reading: Reading) -> Record:
    page, extraction = reading.inputs.stored, reading.extraction
    text_only = reading.document is not None and not extraction.evidence and not reading.inputs.document
    spec, versions, now = job.source.spec, versions_of(job.site), timestamp(job.store.clock.now())
    provenance = Provenance(
        requested_url=spec.address,
        final_url=page.url,
        analyzed_urls=job.attempt.provider.get("analyzed_urls") or [page.url, *_urls_beside(page)],
        retrieved_at=timestamp(page.retrieved_at),
        http_status=page.status,
        title=extraction.title,
        language=extraction.language,
        extracted_at=now,
        changed_at=now,
        content_hash=page.content_hash,
        schema_version=TEXT_ONLY if text_only else versions.schema,
        extractor_version=versions.extractor,
        content_type=page.content_type,
        provider=job.attempt.provider or None,
    )
    evidence = {field: [vars(each) for each in found] for field, found in extraction.evidence.items()}
    quality = Quality(extraction.schema_valid, extraction.evidence_check)
    is_product = job.site.recipe.record_schema == "product"
    kind: Kind = "text" if text_only else "product" if is_product else "custom"
    is_checked_as_product = kind == "custom" and job.site.recipe.reads_product
    record = Record(
        _at_time(extraction.data or {}, job, now),
        evidence,
        quality,
        provenance,
        kind,
        spec.subject_id,
        listed_by=spec.listed_by,
        beside=page.beside,
        product=extraction.product or ({} if is_checked_as_product else None),
        tax_setting=job.site.recipe.tax,
        template=reading.template,
    )
    return _sized(record, 1)


def _urls_beside(page: StoredPage) -> list[str]:
    return [ref.url for ref in page.beside.refs] if page.beside else []


def _at_time(data: Data, job: Job, now: str) -> Data:
    """A schema's `extracted_at` is the very time that the provenance has."""
    is_stamped = data.get(EXTRACTED_AT) and EXTRACTED_AT in fields_for(BY_PIPELINE, job.site.recipe)
    return data | {EXTRACTED_AT: now[: len(data[EXTRACTED_AT])]} if is_stamped else data


def held_of(doubt: Doubt, best: Record, extraction: Extraction) -> Held:
    candidates = {
        field: [each.model_dump() for each in rivals] for field, rivals in extraction.candidates.items()
    }
    return _sized(Held(doubt.reason, doubt.detail or None, best, candidates), 2)


def _sized(value: _Row, records: int) -> _Row:
    if len(msgspec.json.encode(value)) > records * MAX_RECORD_BYTES:
        raise SourceFault("record_too_large", f"A record may have at most {MAX_RECORD_BYTES >> 10} KiB.")
    return value
