"""Context.dev's Map and Crawl in place of our own sitemap reader and crawler."""

from dataclasses import dataclass

from sitefacts.domain.digests import digest
from sitefacts.domain.retrieval import Response, SourceFault
from sitefacts.domain.urls import host_of
from sitefacts.html.links import locate
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.discovery.bounds import Bounds
from sitefacts.pipeline.discovery.candidates import Candidates
from sitefacts.pipeline.discovery.frontier import Frontier
from sitefacts.pipeline.discovery.page_cache import CrawledPages, PageCache
from sitefacts.pipeline.paid.accounts import Account
from sitefacts.pipeline.paid.budget import Budget
from sitefacts.pipeline.paid.pages import served
from sitefacts.providers.context_dev.client import ContextDev
from sitefacts.providers.context_dev.discovery import (
    MAX_CRAWL_PAGES,
    Crawl,
    CrawledPage,
    SiteMap,
    crawl,
    map_site,
)
from sitefacts.settings.dataset import Settings
from sitefacts.settings.scope import Scope
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.store import Store

_DEFAULT_CRAWL_PAGES = 100  # each costs a credit
_STOPS = {
    "page_limit": "Context.dev stopped at max_pages, or at its own limit of pages for one call.",
    "time_limit": "Context.dev ran out of time. A longer timeout_seconds gives it more.",
}


@dataclass(frozen=True)
class ProviderDiscovery:
    store: Store
    settings: Settings
    secret: Secrets
    holder: str
    scope: Scope
    bounds: Bounds
    frontier: Frontier
    candidates: Candidates
    crawled: CrawledPages | None

    def run(self) -> None:
        frontier, start = self.frontier, self.bounds.start_page
        account = Account(ContextDev, self.store, self.settings, self.secret)
        account.check_address(start)
        found = self._buy(account)
        if isinstance(found, SiteMap):
            self.candidates.offer_pages((link.url for link in found.urls), start)
        else:
            for page in found.results:
                self._take(found, page)
            if found.counts.failed > sum(not page.metadata.success for page in found.results):
                frontier.miss("page_failed", start, "Context.dev failed on pages that it does not name.")
        if found.stopped:
            frontier.miss(found.stopped, start, _STOPS[found.stopped])
        frontier.miss("coverage_unknown", start, "Context.dev cannot tell whether it saw the whole site.")

    def _buy(self, account: Account[ContextDev]) -> SiteMap | Crawl:
        """Within the run's budget, if there is a run and it has one."""
        crawled, scope, credits = self.crawled, self.scope, 0.0
        budget = Budget(self.store, crawled.dataset, self.settings) if crawled else None
        price = min(scope.max_pages or _DEFAULT_CRAWL_PAGES, MAX_CRAWL_PAGES) if scope.crawl else 1
        if budget:
            price = max(1, int(min(price, budget.left(budget.payer()))))
        with account.turn(self.holder, self.settings.fetch.timeout_seconds + 30) as client:
            payer = budget.reserve(price) if budget else None
            try:
                found = self._call(client, price)
                credits = found.credits
                return found
            except SourceFault as fault:
                credits = fault.credits
                raise
            finally:
                self.frontier.credits += credits
                if budget:
                    budget.correct(payer, credits - price)

    def _call(self, client: ContextDev, crawl_pages: int) -> SiteMap | Crawl:
        scope, bounds, settings = self.scope, self.bounds, self.settings
        if scope.crawl:
            return crawl(
                client,
                bounds.start_page,
                max_pages=crawl_pages,
                max_depth=scope.max_depth,
                url_regex=bounds.url_regex,
                exclude_url_regex=bounds.exclude_regex,
                max_age_seconds=settings.providers.context_dev.max_age_seconds,
                timeout_seconds=settings.fetch.timeout_seconds,
            )
        return map_site(
            client,
            host_of(scope.url),
            max_links=scope.page_limit,
            url_regex=bounds.url_regex,
            exclude_url_regex=bounds.exclude_regex,
            timeout_seconds=settings.fetch.timeout_seconds,
        )

    def _take(self, found: Crawl, page: CrawledPage) -> None:
        frontier, facts, start = self.frontier, page.metadata, self.bounds.start_page
        address = facts.address
        self.candidates.offer_pages([address], start)
        if (located := locate(address, start)) is None or located[0] not in frontier.listed:
            return
        key, url = located
        if facts.status in (404, 410):
            frontier.leave_out(key, "not_found")
        elif not (facts.success and page.markdown.strip()) or (facts.status or 200) >= 400:
            frontier.miss("page_failed", url, f"Context.dev could not read it (status {facts.status}).")
        else:
            frontier.note_content(key, key, digest(page.markdown))
            # Markdown is evidence for text. A schema's fields are checked against the page's HTML.
            if self.settings.dataset.record_schema == "none":
                self._keep(key, _delivery(found, page, url, self.store.clock.now()))

    def _keep(self, key: str, delivery: Delivery) -> None:
        if self.crawled:
            self.crawled.put(key, delivery)
            self.frontier.delivered[key] = delivery.retrieved_at
        else:
            PageCache(self.store).keep(key, delivery.encode())


def _delivery(found: Crawl, page: CrawledPage, url: str, now: float) -> Delivery:
    cache = found.cache_metadata
    notes = found.notes | (cache.notes if cache else {})
    body, media_type = page.markdown.encode(errors="replace"), "text/markdown; charset=utf-8"
    response = Response(url, page.metadata.status, body, content_type=media_type, provider=notes)
    return Delivery(response, served(response, now))
