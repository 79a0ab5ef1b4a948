"""The request of a discovery's task. It only reads the frontier, so any thread may make it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sitefacts.domain.retrieval import Request, SourceFault
from sitefacts.domain.urls import canonical_url, host_of
from sitefacts.fetch.statuses import status_fault
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.fetchers import site_request
from sitefacts.pipeline.core.polite_fetch import Visit
from sitefacts.pipeline.core.rendering import BrowserFetcher, fallback_of, is_rendered
from sitefacts.pipeline.discovery.bounds import Bounds, site_of
from sitefacts.pipeline.discovery.frontier import Frontier, Task
from sitefacts.pipeline.discovery.page_cache import CrawledPages
from sitefacts.pipeline.signin.pages import fetch_signed_in, is_signed_in, would_sign_out
from sitefacts.settings.dataset import Settings
from sitefacts.settings.fetch import BROWSER
from sitefacts.settings.scope import Scope
from sitefacts.settings.secrets import Secrets


class Merged(Exception):
    """A redirect leads to a page that the crawl has already."""


@dataclass(frozen=True)
class TaskFetcher:
    settings: Settings
    secret: Secrets
    scope: Scope
    bounds: Bounds
    frontier: Frontier
    crawled: CrawledPages | None

    def kept(self, task: Task) -> Delivery | None:
        """The page, if this run has fetched it before it was cut short."""
        kept = self.crawled.get(canonical_url(task.url)) if self.crawled and task.is_page else None
        if kept is None or (kept.response.provider and not is_rendered(kept.response.provider)):
            return None
        return kept if is_signed_in(self.settings, task.url, kept.response) else None

    def is_plain(self, task: Task) -> bool:
        """Whether it is a sitemap, or a page whose first fetch cannot need the browser."""
        if not task.is_page:
            return task.kind in ("sitemap", "guess")
        site = self.settings.site(host_of(task.url))
        return site.via != BROWSER and not (site.signed_in and fallback_of(self.settings) == BROWSER)

    def check_hop(self, task: Task, url: str) -> None:
        """Raise SourceFault or Merged if the task's request is not to go there."""
        frontier, target = self.frontier, canonical_url(url)
        if not task.is_page:
            if site_of(target) not in frontier.sitemap_sites:
                raise SourceFault("out_of_scope", "it redirects to another host")
            return
        objection = self.bounds.objection(target)
        if objection not in (None, "not_included"):
            raise SourceFault(objection, "it redirects out of the scope")
        is_elsewhere = target != canonical_url(task.url)
        if is_elsewhere and target in frontier.taken and target not in frontier.redirected:
            raise Merged

    def fetch(
        self, task: Task, visit: Visit, *, rendered: bool = False, hops: list[str] | None = None
    ) -> Delivery:
        """A successful answer. The URL of each hop is added to `hops`."""

        def check(url: str) -> None:
            if hops is not None:
                hops.append(url)
            self.check_hop(task, url)

        if task.is_page:
            delivery = self._page(task, visit, check, rendered=rendered)
        else:
            delivery = _direct(visit, check, site_request(self.settings, task.url, self.secret))
        status = delivery.response.status or 200
        if not 200 <= status < 300:
            raise status_fault(status)
        return delivery

    def _page(self, task: Task, visit: Visit, check: Callable[[str], None], *, rendered: bool) -> Delivery:
        if would_sign_out(self.settings, task.url):
            raise SourceFault("excluded", "it would end the session")
        is_last_try = task.failures + 1 >= self.settings.retry.attempts
        browser = BrowserFetcher(self.scope.id, expand=True, is_last_try=is_last_try, check=check)
        render = partial(browser.fetch, visit=visit)
        return fetch_signed_in(
            self.settings,
            self.secret,
            visit,
            site_request(self.settings, task.url, self.secret),
            render if rendered else partial(_direct, visit, check),
            render=render if fallback_of(self.settings) == BROWSER else None,
        )


def _direct(visit: Visit, check: Callable[[str], None], request: Request) -> Delivery:
    response = visit.fetch(request, check)
    return Delivery(response, visit.clock.now() - response.age)
