"""What a model or an OCR engine makes of a page. Answers are stored, so that none is asked for twice."""

import dataclasses
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from sitefacts.documents.document import Ocr
from sitefacts.documents.ocr import tesseract
from sitefacts.domain.digests import content_hash, digest
from sitefacts.domain.retrieval import SourceFault, after_retrieval
from sitefacts.domain.sources import Source, StoredPage
from sitefacts.extraction.extractor import model_question
from sitefacts.html.page import Page
from sitefacts.pipeline.core.derived import Receipt, Receipts, stored_proposal, stored_scan
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.throttle import Deferred, provider_turn
from sitefacts.pipeline.reading.check import judged_by
from sitefacts.pipeline.reading.documents import document_to_map, is_web_page
from sitefacts.pipeline.reading.read import Inputs
from sitefacts.storage.store import source_blobs

_MODEL_CALLS_AT_ONCE = 256  # in effect no cap: the hosts' pace bounds them, and a 429 pauses them
_PAGES_AT_ONCE = 2
_SECONDS_AN_ATTEMPT = 30  # then the source waits its turn again, since a long scan would outlast its lease


def gather_inputs(job: Job, stored: StoredPage, page: Page) -> Inputs:
    """The page with all else that reading it takes. The model is asked now, and OCR only for a scan."""
    if job.site.recipe.model or job.site.recipe.ocr != "off":
        return _with_services(job, stored, page)
    return Inputs(stored, page, None, _proposal(job, stored.proposal), None, document_to_map(job, page, None))


def stored_inputs(job: Job, stored: StoredPage) -> Inputs:
    """The same for a page that is stored. No service is asked about a list's."""
    if job.source.spec.listed_by:
        from sitefacts.pipeline.reading.items import page_of_item

        return Inputs(stored, page_of_item(job, stored).page)
    return gather_inputs(job, stored, job.load_page(stored))


def _with_services(job: Job, stored: StoredPage, page: Page) -> Inputs:
    """Notes on the source's receipt each answer that the reading takes."""
    receipts, ocr = receipts_of(job), ocr_for(job)
    receipt = Receipt(reading_of(job, stored))

    def note(blobs: dict[str, str]) -> None:
        receipt.blobs.update(blobs)
        if not job.dry_run and receipts.latest() != receipt:
            job.keep_blob(receipts.key, msgspec.json.encode(receipt))

    def noting_ocr(pdf: bytes, pages: list[int]) -> dict[int, str]:
        assert ocr is not None
        key = _scan_key(job, content_hash(pdf))
        if not job.dry_run and stored_scan(job.store, key) is None:
            job.keep_blob(key, b"{}")  # in place of a damaged one
        texts = ocr(pdf, pages)
        note({key: ""})
        return texts

    used_ocr, answer = noting_ocr if ocr else None, None
    document = document_to_map(job, page, used_ocr)
    inputs = Inputs(stored, page, None, _proposal(job, stored.proposal), used_ocr, document)
    has_text = document is not None or is_web_page(page)
    if job.site.recipe.model and has_text and (question := _question(job, inputs.shown)):
        key = job.blob_key("answer", question)
        answer = receipts.answer(key) or _ask(job, key, question)
        note({key: content_hash(answer.encode())})
    elif job.site.recipe.model:
        note({})
    return dataclasses.replace(inputs, answer=answer)


def receipts_of(job: Job) -> Receipts:
    return Receipts(job.store, job.dataset, job.source.spec.id)


def reading_of(job: Job, stored: StoredPage) -> str:
    """Names a reading: the same page under the same rules takes the same answers."""
    return digest(stored.content_hash, judged_by(job))


def _proposal(job: Job, key: str | None) -> dict[str, Any] | None:
    if key is None:
        return None
    proposed = (
        msgspec.json.decode(job.new_blobs[key]) if key in job.new_blobs else stored_proposal(job.store, key)
    )
    if proposed is None:
        raise SourceFault("evidence_missing", "The provider's values are lost or damaged.", transient=True)
    return dict(proposed)


def _scan_key(job: Job, file_hash: str) -> str:
    if job.site.recipe.ocr == "tesseract":
        return job.blob_key("ocr", file_hash)
    from sitefacts.pipeline.paid.parse import recognised_key

    return recognised_key(job.dataset, file_hash)


def ocr_for(job: Job) -> Ocr | None:
    if job.site.recipe.ocr == "context-dev":
        from sitefacts.pipeline.paid.parse import context_dev_ocr

        return context_dev_ocr(job)
    return partial(_recognise, job) if job.site.recipe.ocr == "tesseract" else None


def _question(job: Job, page: Page) -> dict[str, Any] | None:
    with job.parsing():
        return model_question(page, job.site.recipe)


def _ask(job: Job, key: str, question: dict[str, Any]) -> str:
    recipe, timeout = job.site.recipe, job.settings.fetch.timeout_seconds
    assert recipe.model is not None
    if job.dry_run:
        raise SourceFault(
            "needs_model", "The model has not been asked this yet, and a dry run pays for nothing."
        )
    from sitefacts.providers.model import MODEL_KEY, ask_model

    with (
        job.timing("model"),
        after_retrieval(),
        provider_turn(job.store, "model", _MODEL_CALLS_AT_ONCE, job.holder, timeout),
    ):
        answer = ask_model(recipe.model, question, api_key=job.secret(MODEL_KEY), timeout=timeout)
    job.keep_blob(key, answer.encode())
    return answer


def forget_answers(job: Job) -> None:
    """So that the model is asked again, though the page is the same."""
    store, source_id = job.store, job.source.spec.id
    for blob in list(store.blobs.list(f"{source_blobs(job.dataset, source_id)}answer-")):
        store.blobs.delete(blob.key)

    def unjudged(source: Source | None) -> Source | None:
        return replace(source, page=replace(source.page, judged_by="")) if source and source.page else None

    store.sources(job.dataset).update(source_id, unjudged)


def _recognise(job: Job, pdf: bytes, pages: list[int]) -> dict[int, str]:
    """By Tesseract, a few pages at a time, so that a long scan can be resumed."""
    clock = job.store.clock
    key, until = _scan_key(job, content_hash(pdf)), clock.now() + _SECONDS_AN_ATTEMPT
    texts = stored_scan(job.store, key) or {}
    while batch := [page for page in pages if page not in texts][:_PAGES_AT_ONCE]:
        texts |= tesseract(pdf, batch)
        if not job.dry_run:
            job.keep_blob(key, msgspec.json.encode(texts))
            if clock.now() > until and not texts.keys() >= set(pages):
                raise Deferred(clock.now())
    return texts
