"""What a page says: its values or its text, and the rows that would hold them."""

from typing import TypeVar

import msgspec

from sitefacts.documents.document import Document
from sitefacts.documents.kinds import kind_by_name, kind_of
from sitefacts.domain.clock import timestamp
from sitefacts.domain.records import (
    MAX_RECORD_BYTES,
    Held,
    Kind,
    Provenance,
    Quality,
    Record,
)
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import StoredPage
from sitefacts.domain.verdicts import Extraction
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.versions import TEXT_ONLY, versions_of
from sitefacts.pipeline.reading.documents import describe, read_text
from sitefacts.pipeline.reading.mapping import map_page

_Row = TypeVar("_Row", Record, Held)


def read(job: Job, page: StoredPage, body: bytes) -> tuple[Extraction, Document | None]:
    """A page's values, and its text where that is wanted."""
    recipe, kind = job.site.recipe, kind_of(body, page.content_type, page.url)
    text_only = recipe.record_schema == "none"
    if kind == "html" or not body.strip():
        extraction = map_page(job, page, body)
        if recipe.search and _is_ordinary_page(job, extraction):
            text_only = True
        elif extraction.outcome != "accepted" or not (text_only or recipe.search):
            return extraction, None
        with job.parsing():
            document = read_text(job, page, body, alone=text_only)
        if text_only:
            return describe(document).model_copy(update={"canonical_url": extraction.canonical_url}), document
        return extraction, document
    # Plain text from a server that should send a page is more likely an error message than a document.
    spec = job.source.spec
    if text_only or (recipe.search and (kind != "text" or spec.file or kind_by_name(page.url) == "text")):
        document = read_text(job, page, body, alone=True)
        return describe(document), document
    advice = (
        'Plain text is read from a URL that ends in .txt, or with schema = "none".'
        if recipe.search
        else "Set search = true to read documents."
    )
    detail = f"It is {kind or page.content_type or 'a file'}, not a web page. {advice}"
    return Extraction(outcome="rejected", reason="unsupported_content", detail=detail), None


def _is_ordinary_page(job: Job, extraction: Extraction) -> bool:
    """Whether the page is no product's, and nothing says that it should be."""
    spec = job.source.spec
    if extraction.reason != "not_a_product" or spec.sku or spec.variant:
        return False
    standing = job.store.records(job.dataset).value(spec.id) if job.source.accepted else None
    return standing is None or standing.kind == "text"


def record_of(job: Job, page: StoredPage, extraction: Extraction, *, text_only: bool) -> Record:
    spec, versions, now = job.source.spec, versions_of(job.site), timestamp(job.store.clock.now())
    provenance = Provenance(
        requested_url=spec.address,
        final_url=page.url,
        analyzed_urls=job.attempt.provider.get("analyzed_urls") or [page.url],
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
    return _sized(Record(extraction.data or {}, evidence, quality, provenance, kind, spec.subject_id), 1)


def held_of(reason: str, detail: str | None, best: Record, extraction: Extraction) -> Held:
    candidates = {
        field: [each.model_dump() for each in rivals] for field, rivals in extraction.candidates.items()
    }
    return _sized(Held(reason, detail, best, candidates), 2)


def _sized(value: _Row, records: int) -> _Row:
    if len(msgspec.json.encode(value)) > records * MAX_RECORD_BYTES:
        raise SourceFault("record_too_large", f"A record may have at most {MAX_RECORD_BYTES >> 10} KiB.")
    return value
