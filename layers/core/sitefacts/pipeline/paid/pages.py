"""One page from a paid service: at the host's pace, within the cap and the budget."""

from collections.abc import Callable
from dataclasses import replace as copy_with
from functools import partial
from typing import Any

from msgspec.structs import replace

from sitefacts.domain.digests import content_hash
from sitefacts.domain.errors import BadInput
from sitefacts.domain.retrieval import Request, Response, SourceFault
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.fetchers import maps_with_context_dev, names_a_pdf
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.polite_fetch import Visit
from sitefacts.pipeline.core.throttle import PATIENCE
from sitefacts.pipeline.paid.accounts import A, Account
from sitefacts.pipeline.paid.budget import spending
from sitefacts.providers.context_dev.client import ContextDev
from sitefacts.providers.context_dev.scrape import Options, scrape
from sitefacts.providers.nstproxy import Nstproxy
from sitefacts.settings.dataset import Settings, SiteSettings
from sitefacts.settings.providers import NSTPROXY

_SECOND_PATIENCE = 20.0  # giving up would waste the attempt's first request
_WAIT_FOR_HOST_SECONDS = 30


def buy_page(job: Job, visit: Visit, provider: str, *, second: bool = False) -> tuple[Response, float]:
    """The page, and when the site served it. Its cost goes on the attempt.

    `second` says that the attempt has made a request already.
    """
    clock = job.store.clock
    if provider == NSTPROXY:
        return _buy(job, visit, Nstproxy, Nstproxy.fetch, 1, second), clock.now()
    options = scrape_options(job.settings, job.site)
    if names_a_pdf(job.source.spec):
        options = copy_with(options, pdf=True)
    while True:
        fetch = partial(scrape, options=options)
        response = _buy(job, visit, ContextDev, fetch, options.credits, second)
        served_at = served(response, clock.now())
        if not options.max_age_seconds or not is_outdated(response, served_at, job.source):
            return response, served_at
        options, second = copy_with(options, max_age_seconds=0), True


def _buy(
    job: Job,
    visit: Visit,
    service: type[A],
    fetch: Callable[[A, Request], Response],
    price: float,
    second: bool,
) -> Response:
    account = Account(service, job.store, job.settings, job.secret)
    request = Request(job.source.spec.address, job.settings.fetch.timeout_seconds, job.site.headers)
    account.check_address(request.url)
    seconds = request.timeout_seconds + _WAIT_FOR_HOST_SECONDS
    # The host's turn comes last: any wait after it would let requests bunch up.
    with (
        account.turn(job.holder, seconds, patience=_SECOND_PATIENCE if second else PATIENCE) as client,
        spending(job, price),
        visit.turn(request.url, redirected=second),
    ):
        response = fetch(client, request)
        job.attempt.credits += response.credits
    visit.heed(response)
    return replace(response, credits=0)


def served(response: Response, fetched_at: float) -> float:
    """A cached page was retrieved when it was cached."""
    return fetched_at - float(response.provider.get("cache_age_seconds", 0))


def is_outdated(response: Response, served_at: float, source: Source) -> bool:
    """Whether a cached copy would put an older page over the stored one."""
    page = source.page
    return bool(page and served_at < page.retrieved_at and content_hash(response.body) != page.content_hash)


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
