"""The paid services as fetchers: at the host's pace, within the cap and the budget."""

from collections.abc import Callable
from dataclasses import replace as copy_with
from functools import partial
from typing import Any

from msgspec.structs import replace

from sitefacts.domain.digests import content_hash
from sitefacts.domain.errors import BadInput
from sitefacts.domain.retrieval import Request, Response, SourceFault
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.fetchers import Fetcher, maps_with_context_dev, names_a_pdf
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
_NSTPROXY_CREDITS = 1  # it publishes no price


class ContextDevFetcher:
    def __init__(self, job: Job) -> None:
        self._job = job

    def fetch(self, request: Request, visit: Visit) -> Delivery:
        job = self._job
        options = copy_with(scrape_options(job.settings, job.site), pdf=names_a_pdf(job.source.spec))
        delivery = self._scrape(request, visit, options)
        if options.max_age_seconds and is_outdated(delivery, job.source):
            visit.under_way = True
            return self._scrape(request, visit, copy_with(options, max_age_seconds=0))
        return delivery

    def _scrape(self, request: Request, visit: Visit, options: Options) -> Delivery:
        response = _buy(
            self._job, visit, ContextDev, partial(scrape, options=options), request, options.credits
        )
        return Delivery(response, served(response, visit.clock.now()))


class NstproxyFetcher:
    def __init__(self, job: Job) -> None:
        self._job = job

    def fetch(self, request: Request, visit: Visit) -> Delivery:
        response = _buy(self._job, visit, Nstproxy, Nstproxy.fetch, request, _NSTPROXY_CREDITS)
        return Delivery(response, visit.clock.now())


PAID_FETCHERS: dict[str, Callable[[Job], Fetcher]] = {
    CONTEXT_DEV: ContextDevFetcher,
    NSTPROXY: NstproxyFetcher,
}


def _buy(
    job: Job,
    visit: Visit,
    service: type[A],
    fetch: Callable[[A, Request], Response],
    request: Request,
    price: float,
) -> Response:
    """The cost goes on the job's attempt."""
    account = Account(service, job.store, job.settings, job.secret)
    account.check_address(request.url)
    seconds = request.timeout_seconds + _WAIT_FOR_HOST_SECONDS
    patience = _SECOND_PATIENCE if visit.under_way else PATIENCE
    # The host's turn comes last: any wait after it would let requests bunch up.
    with (
        account.turn(job.holder, seconds, patience=patience) as client,
        spending(job, price),
        visit.turn(request.url),
    ):
        check_gate(job.store, provider_gate(service.name))  # it may have paused during the wait for the host
        response = fetch(client, request)
        job.attempt.credits += response.credits
        visit.heed(response)
    return replace(response, credits=0)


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
    propose = _optional(site.recipe.record_schema) if maps_with_context_dev(site) else None
    try:
        return Options(propose, settings.providers.context_dev.max_age_seconds)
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
