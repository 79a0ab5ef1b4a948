"""Retrieve: get a source's response, from wherever its settings say."""

from functools import partial

import msgspec
from msgspec.structs import replace

from sitefacts.documents.kinds import kind_by_name
from sitefacts.domain.comparison import differences
from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, Request, Response, SourceFault
from sitefacts.domain.sources import StoredPage
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.fetchers import DIRECT, Direct, Fetcher, fetcher_name, site_request
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.polite_fetch import Visit
from sitefacts.pipeline.core.rendering import BrowserFetcher, fallback_of, is_rendered
from sitefacts.pipeline.core.spare_blobs import UNREADABLE
from sitefacts.pipeline.core.throttle import Deferred
from sitefacts.pipeline.reading.documents import is_web_page
from sitefacts.pipeline.reading.read import Reading
from sitefacts.pipeline.signin.pages import fetch_signed_in, is_signed_in
from sitefacts.pipeline.worker.script_hosts import always_needs_scripts, note_need, note_no_need
from sitefacts.pipeline.worker.validators import page_to_validate
from sitefacts.settings.fetch import BROWSER
from sitefacts.storage.layout import Folder
from sitefacts.storage.protocols import Missing


def retrieve(job: Job, visit: Visit) -> Delivery:
    source = job.source
    with job.timing("retrieve"):
        if source.delivery and (delivery := _delivered(job, source.delivery)):
            return _take(job, visit, delivery)
        if source.spec.file:
            return _take(job, visit, Delivery(_read_file(job, source.spec.file), job.store.clock.now()))
        name = fetcher_name(job.site)
        if name == DIRECT and _falls_back_on_browser(job) and _is_known_to_need_scripts(job):
            name = BROWSER
        return _take(job, visit, _fetch_once(name, job, visit))


def needs_rendering(job: Job, reading: Reading | StoredPage) -> bool:
    """Whether the answer needs scripts, or says other things than the rendered page that it follows.

    A price in the HTML may be one that scripts replace. What a plain answer says of its host is noted.
    """
    needs_scripts = reading.reason == "needs_javascript"
    if not (_falls_back_on_browser(job) and job.delivery and not job.delivery.response.provider):
        return needs_scripts
    if needs_scripts:
        note_need(job)
    elif isinstance(reading, Reading) and _differs_from_rendered(job, reading):
        return True
    elif reading.reason is None:
        note_no_need(job)
    return needs_scripts


def _falls_back_on_browser(job: Job) -> bool:
    return not job.source.spec.file and fallback_of(job.settings) == BROWSER


def _is_known_to_need_scripts(job: Job) -> bool:
    """The sources that share a URL go the way of the first."""
    if job.fetched:
        return DIRECT not in job.fetched
    spec = job.source.spec
    return not spec.many and kind_by_name(spec.address) in (None, "html") and always_needs_scripts(job)


def _differs_from_rendered(job: Job, reading: Reading) -> bool:
    if job.source.accepted is None or not is_web_page(reading.inputs.page):
        return False
    last_good = job.last_good()
    if last_good is None or not is_rendered(last_good.provenance.provider):
        return False
    return reading.reason is not None or bool(differences(last_good.data, reading.extraction.data or {}))


def retrieve_rendered(job: Job, visit: Visit) -> Delivery | None:
    """The page from the dataset's fallback, if it has one, for when the first answer needs scripts."""
    name = fallback_of(job.settings)
    if not name or job.source.spec.file or (job.delivery and job.delivery.response.provider):
        return None
    visit.under_way = True
    try:
        with job.timing("retrieve"):
            return _take(job, visit, _fetch_once(name, job, visit))
    except SourceFault as fault:
        if fault.reason == "address_forbidden" and name != BROWSER:
            return None  # a private page is not for the provider, so it still needs scripts
        raise


def _take(job: Job, visit: Visit, delivery: Delivery) -> Delivery:
    job.delivery = delivery  # first, so that a page that was paid for outlives a wait
    if (provider := delivery.response.provider.get("name")) not in (None, BROWSER):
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
    if name not in (DIRECT, BROWSER) and job.site.login:
        from sitefacts.pipeline.paid.pages import check_headers

        check_headers(job.site, name)  # before a sign-in that would be of no use
    fallback = fallback_of(job.settings)
    render = partial(_fetch_with, fallback, job, visit) if fallback else None
    fetch = partial(_fetch_with, name, job, visit)
    return fetch_signed_in(
        job.settings, job.secret, visit, request, fetch, render=render, parsing=job.parsing
    )


def _fetch_with(name: str, job: Job, visit: Visit, request: Request) -> Delivery:
    delivery = _fetcher(name, job).fetch(request, visit)
    if delivery.response.status == 304 and delivery.response.url != request.validated_url:
        raise SourceFault("http_error", "The server answered 304 to a request for the whole page.")
    return delivery


def _fetcher(name: str, job: Job) -> Fetcher:
    if name == DIRECT:
        return Direct()
    if name == BROWSER:
        is_last_try = job.source.attempts >= job.settings.retry.attempts
        return BrowserFetcher(
            job.dataset, expand=job.source.spec.many, is_last_try=is_last_try, parsing=job.parsing
        )
    from sitefacts.pipeline.paid.pages import PAID_FETCHERS

    return PAID_FETCHERS[name](job)


def _delivered(job: Job, key: str) -> Delivery | None:
    """None for a page from a provider's crawl, if the site has headers: that crawl is sent none.

    None also for a page that does not show the sign-in which its site has.
    """
    try:
        delivery = msgspec.msgpack.decode(job.store.blobs.get(key), type=Delivery)
    except UNREADABLE as error:
        detail = "The page fetched earlier is lost or damaged."
        raise SourceFault("evidence_missing", detail, transient=True) from error
    is_crawled = key.startswith(f"{Folder.RUNS}/")
    notes = delivery.response.provider
    if is_crawled and notes and not is_rendered(notes) and job.site.headers:
        return None
    with job.parsing():
        if not is_signed_in(job.settings, job.source.spec.address, delivery.response):
            return None
    if failure := delivery.failure:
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
