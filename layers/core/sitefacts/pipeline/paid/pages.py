"""The paid services as fetchers: at the host's pace, by its robots.txt, within the cap and the budget."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace as copy_with
from functools import partial
from typing import Any, Generic
from urllib.parse import urlsplit

from msgspec.structs import replace

from sitefacts.domain.digests import content_hash
from sitefacts.domain.errors import BadInput
from sitefacts.domain.retrieval import Request, Response, SourceFault, after_retrieval
from sitefacts.domain.sources import Source
from sitefacts.domain.urls import canonical_url
from sitefacts.extraction.fields.schemas import fields_for, schema_of
from sitefacts.fetch.robots import robots_text, robots_url
from sitefacts.html.page import Page
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.fetchers import maps_with_context_dev, names_a_pdf
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.polite_fetch import Visit
from sitefacts.pipeline.core.throttle import PATIENCE, check_gate, provider_gate
from sitefacts.pipeline.paid.accounts import A, Account
from sitefacts.pipeline.paid.budget import spending
from sitefacts.providers.context_dev.client import ContextDev
from sitefacts.providers.context_dev.scrape import Options, scrape
from sitefacts.providers.nstproxy import Nstproxy
from sitefacts.settings.dataset import Settings, SiteSettings
from sitefacts.settings.providers import CONTEXT_DEV, NSTPROXY

_SECOND_PATIENCE = 20.0  # giving up would waste the attempt's first request
_WAIT_FOR_HOST_SECONDS = 30
_PAGE_CREDITS = 1  # Nstproxy publishes no price, and is counted alike
_NO_ROBOTS = ("challenge_page", "retrieval_empty")  # the file is refused to the service too, or is empty


class PaidFetcher(ABC, Generic[A]):
    """What holds for a page, whichever service it is bought from."""

    service: type[A]

    def __init__(self, job: Job) -> None:
        self._job = job
        self._account = Account(self.service, job.store, job.settings, job.secret)

    def fetch(self, request: Request, visit: Visit) -> Delivery:
        self._account.check_address(request.url)
        check_headers(self._job.site, self.service.name)
        self._check_robots(request.url, visit)
        if request.jar and (cookies := request.jar.header(request.url).decode("latin-1")):
            request = replace(request, headers=_with_cookies(request.headers, cookies))
        return self._fetch(request, visit)

    def follow_up(self, delivery: Delivery, visit: Visit) -> Delivery:
        """Apply a direct fetch's rules for redirects to one that the service has followed by itself."""
        asked, response = self._job.source.spec.address, delivery.response
        if canonical_url(response.url) == canonical_url(asked):
            return delivery
        visit.under_way = True
        with after_retrieval():
            self._check_robots(response.url, visit)
        start, end = urlsplit(robots_url(asked)), urlsplit(robots_url(response.url))
        is_upgrade = (start.scheme, end.scheme) == ("http", "https") and start.hostname == end.hostname
        if not self._job.site.headers or start == end or is_upgrade:
            return delivery
        return replace(delivery, response=replace(response, without_headers=True))

    @abstractmethod
    def _fetch(self, request: Request, visit: Visit) -> Delivery: ...

    @abstractmethod
    def _plain_page(self, client: A, request: Request) -> Response: ...

    def _check_robots(self, url: str, visit: Visit) -> None:
        visit.check_robots_for_provider(url, partial(self._buy_robots, visit))

    def _buy_robots(self, visit: Visit, request: Request) -> str:
        self._account.check_address(request.url)
        try:
            response = self._buy(request, visit, self._plain_page, _PAGE_CREDITS, for_robots=True)
        except SourceFault as fault:
            if fault.reason in _NO_ROBOTS:
                return ""
            raise
        # A browser shows a text file as one `pre` element.
        shown = Page(response.body, response.url, response.content_type).document.select_one("body > pre")
        return robots_text(response if shown is None else replace(response, body=shown.text.encode()))

    def _buy(
        self,
        request: Request,
        visit: Visit,
        fetch: Callable[[A, Request], Response],
        price: float,
        *,
        for_robots: bool = False,
    ) -> Response:
        """The cost goes on the job's attempt."""
        job, seconds = self._job, request.timeout_seconds + _WAIT_FOR_HOST_SECONDS
        patience = _SECOND_PATIENCE if visit.under_way else PATIENCE
        # The host's turn comes last: any wait after it would let requests bunch up.
        with (
            self._account.turn(job.holder, seconds, patience=patience) as client,
            spending(job, price),
            visit.turn(request.url, for_robots=for_robots),
        ):
            check_gate(job.store, provider_gate(self.service.name))  # it may have paused during that wait
            response = fetch(client, request)
            job.attempt.credits += response.credits
            visit.heed(response)
        return replace(response, credits=0)


class ContextDevFetcher(PaidFetcher[ContextDev]):
    service = ContextDev

    def _fetch(self, request: Request, visit: Visit) -> Delivery:
        job = self._job
        options = copy_with(scrape_options(job.settings, job.site), pdf=names_a_pdf(job.source.spec))
        delivery = self._scrape(request, visit, options)
        if options.max_age_seconds and is_outdated(delivery, job.source):
            visit.under_way = True
            return self._scrape(request, visit, copy_with(options, max_age_seconds=0))
        return delivery

    def _plain_page(self, client: ContextDev, request: Request) -> Response:
        return scrape(client, request)

    def _scrape(self, request: Request, visit: Visit, options: Options) -> Delivery:
        response = self._buy(request, visit, partial(scrape, options=options), options.credits)
        return Delivery(response, served(response, visit.clock.now()))


class NstproxyFetcher(PaidFetcher[Nstproxy]):
    service = Nstproxy

    def _fetch(self, request: Request, visit: Visit) -> Delivery:
        return Delivery(self._buy(request, visit, self._plain_page, _PAGE_CREDITS), visit.clock.now())

    def _plain_page(self, client: Nstproxy, request: Request) -> Response:
        return client.fetch(request)


PAID_FETCHERS: dict[str, Callable[[Job], PaidFetcher[Any]]] = {
    CONTEXT_DEV: ContextDevFetcher,
    NSTPROXY: NstproxyFetcher,
}


def check_headers(site: SiteSettings, provider: str) -> None:
    """Raise SourceFault unless it may be sent them all. Without one, the page could show other values."""
    if withheld := site.withheld_from(provider):
        raise SourceFault(
            "headers_withheld",
            f"The site's {', '.join(withheld)} may be a credential, so nothing was bought. To send it, add"
            f' send_headers_to = ["{provider}"] to the site\'s table.',
        )


def _with_cookies(headers: dict[str, str], cookies: str) -> dict[str, str]:
    name = next((each for each in headers if each.lower() == "cookie"), "Cookie")
    return headers | {name: "; ".join(filter(None, [headers.get(name), cookies]))}


def served(response: Response, fetched_at: float) -> float:
    """A cached page was retrieved when it was cached."""
    return fetched_at - float(response.provider.get("cache_age_seconds", 0))


def is_outdated(delivery: Delivery, source: Source) -> bool:
    """Whether a cached copy would put an older page over the stored one."""
    page = source.page
    if page is None or delivery.retrieved_at >= page.retrieved_at:
        return False
    return content_hash(delivery.response.body) != page.content_hash


def scrape_options(settings: Settings, site: SiteSettings) -> Options:
    # The name of the product schema is also the service's name for its product format.
    recipe = site.recipe
    has_extra = not recipe.extra_fields.keys().isdisjoint(fields_for("context-dev", recipe))
    propose = (
        _optional(schema_of(recipe) if has_extra else recipe.record_schema)
        if maps_with_context_dev(site)
        else None
    )
    # A cached page may have been fetched without the site's headers.
    max_age_seconds = 0 if site.headers or site.signed_in else settings.providers.context_dev.max_age_seconds
    try:
        return Options(propose, max_age_seconds)
    except BadInput as error:
        raise SourceFault("provider_refused", str(error)) from error


def _optional(schema: Any) -> Any:
    """The service guesses a value for a required field that the page lacks, so it is told of none."""
    if isinstance(schema, list):
        return [_optional(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        name: _optional(value)
        for name, value in schema.items()
        if not (name == "required" and isinstance(value, list))
    }
