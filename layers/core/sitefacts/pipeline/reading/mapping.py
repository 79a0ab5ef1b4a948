"""Map: read a page's fields under its site's recipe, asking a model only what it has not answered before."""

from contextlib import suppress

import msgspec
from msgspec.structs import replace

from sitefacts.domain.retrieval import SourceFault, after_retrieval
from sitefacts.domain.sources import Source, StoredPage
from sitefacts.domain.verdicts import Extraction
from sitefacts.extraction.extractor import extract, model_question
from sitefacts.html.page import Page
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.throttle import provider_turn
from sitefacts.providers.model import MODEL_KEY
from sitefacts.storage.protocols import Missing
from sitefacts.storage.store import source_blobs

_MODEL_CALLS_AT_ONCE = 256  # in effect no cap: the hosts' pace bounds them, and a 429 pauses them


def map_page(job: Job, page: StoredPage, body: bytes) -> Extraction:
    spec = job.source.spec
    answer = model_answer(job, page, body)
    proposed = msgspec.json.decode(job.store.blobs.get(page.proposal)) if page.proposal else None
    with job.timing("map"), job.parsing():
        return extract(
            body,
            page.url,
            recipe=job.site.recipe,
            content_type=page.content_type,
            requested_url=spec.url,
            sku=spec.sku,
            variant=spec.variant,
            answer=answer,
            proposed=proposed,
        )


def model_answer(job: Job, page: StoredPage, body: bytes) -> str | None:
    recipe, timeout = job.site.recipe, job.settings.fetch.timeout_seconds
    if recipe.model is None:
        return None
    with job.parsing():
        question = model_question(Page(body, page.url, page.content_type), recipe)
    if question is None:
        return None
    key = job.blob_key("answer", question)
    with suppress(Missing):
        return job.store.blobs.get(key).decode()
    if job.dry_run:
        raise SourceFault(
            "needs_model", "The model has not been asked this yet, and a dry run pays for nothing."
        )
    from sitefacts.providers.model import ask_model

    with (
        job.timing("model"),
        after_retrieval(),
        provider_turn(job.store, "model", _MODEL_CALLS_AT_ONCE, job.holder, timeout),
    ):
        answer = ask_model(recipe.model, question, api_key=job.secret(MODEL_KEY), timeout=timeout)
    job.store.blobs.put(key, answer.encode())
    return answer


def forget_answers(job: Job) -> None:
    """So that the model is asked again, though the page is the same."""
    store, source_id = job.store, job.source.spec.id
    for blob in list(store.blobs.list(f"{source_blobs(job.dataset, source_id)}answer-")):
        store.blobs.delete(blob.key)

    def unjudged(source: Source | None) -> Source | None:
        return replace(source, page=replace(source.page, judged_by="")) if source and source.page else None

    store.sources(job.dataset).update(source_id, unjudged)
