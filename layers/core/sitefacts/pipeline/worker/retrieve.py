"""Retrieve: get a source's response, from wherever its settings say."""

import msgspec
from msgspec.structs import replace

from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, Response, SourceFault
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.fetchers import DIRECT, Direct, Fetcher, fetcher_name, site_request
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.polite_fetch import Visit
from sitefacts.pipeline.core.spare_blobs import UNREADABLE
from sitefacts.pipeline.core.throttle import Deferred
from sitefacts.pipeline.worker.validators import page_to_validate
from sitefacts.storage.layout import Folder
from sitefacts.storage.protocols import Missing


def retrieve(job: Job, visit: Visit) -> Delivery:
    source = job.source
    with job.timing("retrieve"):
        if source.delivery and (delivery := _delivered(job, source.delivery)):
            return _take(job, visit, delivery)
        if source.spec.file:
            return _take(job, visit, Delivery(_read_file(job, source.spec.file), job.store.clock.now()))
        return _take(job, visit, _fetch_once(fetcher_name(job.site), job, visit))


def retrieve_rendered(job: Job, visit: Visit) -> Delivery | None:
    """The page from the dataset's fallback, if it has one, for when the first answer needs scripts."""
    name = job.settings.dataset.fallback
    if not name or job.source.spec.file or (job.delivery and job.delivery.response.provider):
        return None
    visit.under_way = True
    try:
        with job.timing("retrieve"):
            return _take(job, visit, _fetch_once(name, job, visit))
    except SourceFault as fault:
        if fault.reason == "address_forbidden":
            return None  # a private page is not for the provider, so it still needs scripts
        raise


def _take(job: Job, visit: Visit, delivery: Delivery) -> Delivery:
    job.delivery = delivery  # first, so that a page that was paid for outlives a wait
    if provider := delivery.response.provider.get("name"):
        from sitefacts.pipeline.paid.pages import PAID_FETCHERS

        job.delivery = PAID_FETCHERS[provider](job).follow_up(delivery, visit)
    return job.delivery


def _fetch_once(name: str, job: Job, visit: Visit) -> Delivery:
    """The first of the sources that share a URL fetches it, and the others get the same answer or fault."""
    if name not in job.fetched:
        try:
            job.fetched[name] = _fetch(name, job, visit)
        except (SourceFault, Deferred) as error:
            job.fetched[name] = error
    if isinstance(answer := job.fetched[name], Exception):
        raise answer
    return answer


def _fetch(name: str, job: Job, visit: Visit) -> Delivery:
    request = site_request(job.settings, job.source.spec.address, job.secret)
    request = replace(request, no_cache=job.source.attempts > 1)
    if page := page_to_validate(job):
        request = replace(request, validated_url=page.url, etag=page.etag, last_modified=page.last_modified)
    delivery = _fetcher(name, job).fetch(request, visit)
    if delivery.response.status == 304 and delivery.response.url != request.validated_url:
        raise SourceFault("http_error", "The server answered 304 to a request for the whole page.")
    return delivery


def _fetcher(name: str, job: Job) -> Fetcher:
    if name == DIRECT:
        return Direct()
    from sitefacts.pipeline.paid.pages import PAID_FETCHERS

    return PAID_FETCHERS[name](job)


def _delivered(job: Job, key: str) -> Delivery | None:
    """None for a page from a provider's crawl, if the site has headers: that crawl is sent none."""
    try:
        delivery = msgspec.msgpack.decode(job.store.blobs.get(key), type=Delivery)
    except UNREADABLE as error:
        detail = "The page fetched earlier is lost or damaged."
        raise SourceFault("evidence_missing", detail, transient=True) from error
    is_crawled = key.startswith(f"{Folder.RUNS}/")
    if is_crawled and delivery.response.provider and job.site.headers:
        return None
    if failure := delivery.failure:
        notes = delivery.response.provider
        raise SourceFault(failure.reason, failure.detail, transient=failure.transient, provider=notes)
    return delivery


def _read_file(job: Job, name: str) -> Response:
    try:
        body = job.store.files.read(name, MAX_DOCUMENT_BYTES)
    except Missing as error:
        raise SourceFault("file_unreadable", str(error)) from error
    if len(body) > MAX_DOCUMENT_BYTES:
        raise SourceFault("too_large", f"A file may have at most {MAX_DOCUMENT_BYTES >> 20} MiB.")
    return Response(name, None, body)
