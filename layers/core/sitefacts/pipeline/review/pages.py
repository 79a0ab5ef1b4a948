"""The stored page that a reviewer decides on."""

import re
from pathlib import Path

from sitefacts.domain.digests import digest
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.verdicts import Extraction
from sitefacts.extraction.golden import save_case
from sitefacts.html.page import Page
from sitefacts.pipeline.core.evidence import SourcePages
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.reading.choices import Refused
from sitefacts.pipeline.reading.documents import document_to_map
from sitefacts.pipeline.reading.read import Inputs
from sitefacts.pipeline.worker.services import gather_inputs, ocr_for, stored_inputs
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import Store


def intact_page(store: Store, dataset: str, source_id: str, address: str, page_hash: str) -> bytes:
    try:
        return SourcePages(store, dataset, source_id).read(address, page_hash)
    except Missing as error:
        raise Refused(f"{error} Retry the source.") from error


def page_to_decide(job: Job) -> Inputs:
    """With no model's answer: a decision chooses among the values that were read already."""
    stored = job.source.page
    assert stored is not None
    if job.source.spec.listed_by:
        return stored_inputs(job, stored)
    body = intact_page(
        job.store, job.dataset, job.source.spec.id, job.source.spec.address, stored.content_hash
    )
    page, ocr = Page(body, stored.url, stored.content_type), ocr_for(job)
    try:
        return Inputs(stored, page, ocr=ocr, document=document_to_map(job, page, ocr))
    except SourceFault as fault:
        raise Refused(f"The stored document cannot be read: {fault.detail}") from fault


def save_golden_case(folder: Path, job: Job, expected: Extraction) -> None:
    """Keep the page and the reviewer's verdict as a case for `sitefacts check`."""
    spec, kept = job.source.spec, page_to_decide(job)
    if kept.document:
        return  # a case is a web page
    inputs = gather_inputs(job, kept.stored, kept.page)
    name = re.sub(r"[^A-Za-z0-9]+", "-", spec.id)[:60].strip("-")
    save_case(
        folder / f"{name or 'case'}-{digest(spec.id, job.source.settled)[:8]}",
        inputs.page.body,
        inputs.page.url,
        expected,
        content_type=inputs.page.content_type,
        requested_url=spec.url,
        sku=spec.sku,
        variant=spec.variant,
        answer=inputs.answer,
        proposed=inputs.proposed,
    )
