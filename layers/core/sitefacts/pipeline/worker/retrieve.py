"""Retrieve: get a source's response, from wherever its settings say."""

import msgspec
from msgspec.structs import replace

from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, Request, Response, SourceFault
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.fetchers import fetcher_for
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.polite_fetch import Visit
from sitefacts.storage.protocols import Missing


def retrieve(job: Job, visit: Visit) -> Delivery:
    source = job.source
    if source.delivery:
        return _delivered(job, source.delivery)
    if source.spec.file:
        return Delivery(_read_file(job, source.spec.file), job.store.clock.now())
    if (fetcher := fetcher_for(job.site)) != "direct":
        return _buy(job, visit, fetcher)
    return Delivery(visit.fetch(_request(job)), job.store.clock.now())


def fall_back(job: Job, visit: Visit, first: Delivery, reason: str | None) -> Delivery | None:
    """The page from a browser, if the dataset pays for one and the direct answer needs scripts."""
    provider = job.settings.dataset.fallback
    if reason != "needs_javascript" or not provider or first.response.provider or job.source.spec.file:
        return None
    try:
        return _buy(job, visit, provider, second=True)
    except SourceFault as fault:
        if fault.reason == "address_forbidden":
            return None  # a private page is not for the provider, so it still needs scripts
        raise


def _buy(job: Job, visit: Visit, provider: str, *, second: bool = False) -> Delivery:
    from sitefacts.pipeline.paid.pages import buy_page

    return Delivery(*buy_page(job, visit, provider, second=second))


def _delivered(job: Job, key: str) -> Delivery:
    try:
        delivery = msgspec.msgpack.decode(job.store.blobs.get(key), type=Delivery)
    except Missing as error:
        raise SourceFault("evidence_missing", "The page fetched earlier is gone.", transient=True) from error
    if failure := delivery.failure:
        notes = delivery.response.provider
        raise SourceFault(failure.reason, failure.detail, transient=failure.transient, provider=notes)
    return delivery


def _request(job: Job) -> Request:
    source, page = job.source, job.source.page
    request = Request(source.spec.address, job.settings.fetch.timeout_seconds, job.site.headers)
    # A retry asks for the whole page, in case the stored one was the trouble.
    if page is None or source.attempts > 1:
        return request
    return replace(request, validated_url=page.url, etag=page.etag, last_modified=page.last_modified)


def _read_file(job: Job, name: str) -> Response:
    try:
        body = job.store.files.read(name, MAX_DOCUMENT_BYTES)
    except Missing as error:
        raise SourceFault("file_unreadable", str(error)) from error
    if len(body) > MAX_DOCUMENT_BYTES:
        raise SourceFault("too_large", f"A file may have at most {MAX_DOCUMENT_BYTES >> 20} MiB.")
    return Response(name, None, body)
