"""What a model or an OCR engine makes of a page. Answers are stored, so that none is asked for twice."""

from contextlib import suppress
from functools import partial

import msgspec
from msgspec.structs import replace

from sitefacts.documents.document import Ocr
from sitefacts.documents.ocr import tesseract
from sitefacts.domain.digests import content_hash
from sitefacts.domain.retrieval import SourceFault, after_retrieval
from sitefacts.domain.sources import Source, StoredPage
from sitefacts.extraction.extractor import model_question
from sitefacts.html.page import Page
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.throttle import Deferred, provider_turn
from sitefacts.pipeline.reading.documents import is_web_page
from sitefacts.pipeline.reading.read import Inputs
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import source_blobs

_MODEL_CALLS_AT_ONCE = 256  # in effect no cap: the hosts' pace bounds them, and a 429 pauses them
_PAGES_AT_ONCE = 2
_SECONDS_AN_ATTEMPT = 30  # then the source waits its turn again, since a long scan would outlast its lease


def gather_inputs(job: Job, stored: StoredPage, page: Page) -> Inputs:
    """The page with all else that reading it takes. The model is asked now, and OCR only for a scan."""
    answer = _model_answer(job, page) if job.site.recipe.model and is_web_page(page) else None
    key = stored.proposal
    proposed = msgspec.json.decode(job.new_blobs.get(key) or job.store.blobs.get(key)) if key else None
    return Inputs(stored, page, answer, proposed, ocr_for(job))


def ocr_for(job: Job) -> Ocr | None:
    if job.site.recipe.ocr == "context-dev":
        from sitefacts.pipeline.paid.parse import context_dev_ocr

        return context_dev_ocr(job)
    return partial(_recognise, job) if job.site.recipe.ocr == "tesseract" else None


def _model_answer(job: Job, page: Page) -> str | None:
    recipe, timeout = job.site.recipe, job.settings.fetch.timeout_seconds
    assert recipe.model is not None
    with job.parsing():
        question = model_question(page, recipe)
    if question is None:
        return None
    key = job.blob_key("answer", question)
    with suppress(Missing):
        return job.store.blobs.get(key).decode()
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
    key, until = job.blob_key("ocr", content_hash(pdf)), clock.now() + _SECONDS_AN_ATTEMPT
    texts: dict[int, str] = {}
    with suppress(Missing):
        texts = msgspec.json.decode(job.store.blobs.get(key), type=dict[int, str])
    while batch := [page for page in pages if page not in texts][:_PAGES_AT_ONCE]:
        texts |= tesseract(pdf, batch)
        if not job.dry_run:
            job.keep_blob(key, msgspec.json.encode(texts))
            if clock.now() > until and not texts.keys() >= set(pages):
                raise Deferred(clock.now())
    return texts
