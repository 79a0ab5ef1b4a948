"""The engine of discovery: one task at a time, each request through the same checks as a run's."""

import heapq
import math
from contextlib import suppress
from typing import Self

from sitefacts.documents.kinds import kind_of
from sitefacts.domain.clock import DAY, HOUR
from sitefacts.domain.digests import digest
from sitefacts.domain.gates import is_ahead
from sitefacts.domain.retrieval import Response, SourceFault
from sitefacts.domain.urls import canonical_url, host_of
from sitefacts.extraction.screening import screen
from sitefacts.fetch.bodies import decode, size_limit
from sitefacts.fetch.robots import Robots
from sitefacts.fetch.sitemaps import read_sitemap
from sitefacts.html.links import links_of, locate
from sitefacts.html.page import Page
from sitefacts.html.rendered import lack_of
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.deployment import Progress
from sitefacts.pipeline.core.job import errors_as_faults
from sitefacts.pipeline.core.polite_fetch import FetchSession, Visit
from sitefacts.pipeline.core.rendering import (
    fallback_of,
    is_cut,
    is_rendered,
    why_not_rendered,
)
from sitefacts.pipeline.core.throttle import Deferred
from sitefacts.pipeline.discovery.bounds import Bounds
from sitefacts.pipeline.discovery.candidates import Candidates
from sitefacts.pipeline.discovery.fetching import Merged, TaskFetcher
from sitefacts.pipeline.discovery.frontier import Frontier, Task
from sitefacts.pipeline.discovery.page_cache import CrawledPages
from sitefacts.pipeline.discovery.prefetch import Prefetch, Prefetcher
from sitefacts.pipeline.discovery.traps import recurrence, rooted
from sitefacts.settings.dataset import Settings
from sitefacts.settings.fetch import BROWSER
from sitefacts.settings.scope import Scope, joint_id
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.store import Store

_NO_PAGE = {"not_found", "robots_denied", "out_of_scope"}
_LEFT_OUT = _NO_PAGE | {"soft_404", "login_required", "excluded", "not_a_page"}
_ABSENT = _NO_PAGE | {"not_a_sitemap", "access_denied", "http_error", "redirect_loop"}  # of a guessed sitemap
_FAILURES = {"start": "start_failed", "page": "page_failed", "provider": "provider_failed"}


def new_frontier(scopes: list[Scope], now: float) -> Frontier:
    frontier = Frontier(joint_id(scopes), now)
    _queue_start(frontier, scopes[0])
    return frontier


def _queue_start(frontier: Frontier, scope: Scope) -> None:
    frontier.queue("start" if scope.via == "direct" else "provider", scope.url)


class Explorer:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        scopes: list[Scope],
        frontier: Frontier,
        secret: Secrets,
        crawled: CrawledPages | None = None,
    ) -> None:
        """It goes through the scopes one after another."""
        self.store, self.settings, self._scopes, self.frontier = store, settings, scopes, frontier
        self.secret, self.crawled = secret, crawled
        self.holder = store.new_token()
        self._take_up_scope()
        self._session = FetchSession()
        self._visit = self._new_visit(self.holder)
        self._prefetcher = Prefetcher(store, self._new_visit)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            self._prefetcher.close(wait=error is None or isinstance(error, Exception))
        finally:
            self._session.close()

    def _take_up_scope(self) -> None:
        self.scope = self._scopes[self.frontier.at]
        self.bounds = Bounds(self.scope)
        self.candidates = Candidates(self.scope, self.bounds, self.frontier, self._rules)
        self._fetcher = TaskFetcher(
            self.settings, self.secret, self.scope, self.bounds, self.frontier, self.crawled
        )

    def go_on(self) -> None:
        """Begin the next scope, if there is one and this one is done."""
        if not self.frontier.tasks and self.frontier.at + 1 < len(self._scopes):
            self.frontier.enter_next_scope()
            self._take_up_scope()
            _queue_start(self.frontier, self.scope)

    def show(self, progress: Progress) -> None:
        made = self.frontier.tasks_made
        progress("Discover", made - len(self.frontier.tasks), made)

    def step(self, overlap_until: float = math.inf) -> float | None:
        """Do the next task, or give the time before which none can be done.

        It begins the requests of later tasks too, if their turn should come before `overlap_until`.
        """
        tasks, fault = self.frontier.tasks, None
        now = self.store.clock.now()
        if tasks[0].due_at > now and not is_ahead(tasks[0].due_at, now, HOUR):  # no retry waits longer
            return tasks[0].due_at
        self._prefetcher.look_ahead(self._fetcher, overlap_until)
        task = self.frontier.take()
        prefetch = self._prefetcher.wait_for(task)
        self._visit = prefetch.visit if prefetch else self._new_visit(self.holder)
        try:
            with self._visit, errors_as_faults():
                self._do(task, prefetch)
        except Deferred as wait:
            heapq.heappush(tasks, task)
            self._prefetcher.end_visits()
            return wait.until
        except SourceFault as raised:
            fault = raised
        if fault and fault.transient:
            self._retry(task, fault)
        else:
            self.frontier.failing_since = None
            if fault:
                self.fail(task, fault)
        self.go_on()
        return None

    def fail(self, task: Task, fault: SourceFault) -> None:
        """Give a task up. A page that could not be read stays listed, and the run tries it again."""
        if task.kind == "page" and fault.reason in _LEFT_OUT:
            self.frontier.leave_out(canonical_url(task.url), fault.reason)
            if task.url != self.bounds.start_page:
                return
        if task.kind != "guess" or fault.reason not in _ABSENT:
            self.frontier.miss(_FAILURES.get(task.kind, "sitemap_failed"), task.url, str(fault))
        elif not (self.frontier.has_sitemap or self.frontier.tasks or self.scope.crawl):
            self.frontier.miss("no_sitemap", self.bounds.origin, "The site has no sitemap. Try a crawl.")

    def _new_visit(self, holder: str) -> Visit:
        return Visit(self.store, self._session, self.settings, holder, self.frontier.started_at)

    def _rules(self, url: str) -> Robots:
        """For URLs that are only being listed. It waits here, since coming back would repeat a request.

        If robots.txt cannot be had, the URLs are listed: each fetch asks for it again.
        """
        clock = self.store.clock
        deadline = clock.now() + self.settings.fetch.timeout_seconds / 2
        with suppress(SourceFault):
            while True:
                try:
                    return self._visit.robots(url)
                except Deferred as wait:
                    if wait.until > deadline:
                        break
                    clock.sleep(wait.until - clock.now())
        return Robots("")

    def _retry(self, task: Task, fault: SourceFault) -> None:
        frontier, retry, now = self.frontier, self.settings.retry, self.store.clock.now()
        task = task._replace(failures=task.failures + 1, due_at=now + retry.delay_after(task.failures + 1))
        if task.failures < retry.attempts:
            heapq.heappush(frontier.tasks, task)
        else:
            self.fail(task, fault)
        frontier.failing_since = frontier.failing_since or now
        if frontier.tasks and now - frontier.failing_since > DAY:
            frontier.abandon("host_unavailable", "The host has failed for a day.")

    def _do(self, task: Task, prefetch: Prefetch | None) -> None:
        if task.kind == "start":
            self._start()
        elif task.kind == "page":
            try:
                self._crawl(task, prefetch.result() if prefetch else None)
            except Merged:
                self._redirect(canonical_url(task.url))
        elif task.kind == "provider":
            from sitefacts.pipeline.discovery.via_provider import ProviderDiscovery

            ProviderDiscovery(
                self.store,
                self.settings,
                self.secret,
                self.holder,
                self.scope,
                self.bounds,
                self.frontier,
                self.candidates,
                self.crawled,
            ).run()
        else:
            self._read_sitemap(task, prefetch.result() if prefetch else None)

    def _start(self) -> None:
        bounds, frontier = self.bounds, self.frontier
        robots = self._visit.robots(self.scope.url)
        frontier.sitemap_sites.add(bounds.site)
        self.candidates.offer_sitemaps(
            [bounds.sitemap] if bounds.sitemap else robots.sitemaps, bounds.origin, 0
        )
        if not bounds.sitemap:
            # Documentation under a path often has a sitemap that the host's robots.txt does not know.
            for folder in dict.fromkeys([bounds.folder, ""]):
                url = f"{bounds.origin}{folder}/sitemap.xml"
                if url not in frontier.sitemaps and (folder or not robots.sitemaps):
                    frontier.sitemaps.add(url)
                    frontier.queue("guess", url)
        if self.scope.crawl:
            key = canonical_url(bounds.start_page)
            self.candidates.offer(key, bounds.start_page, passing=True)
            if key not in frontier.taken:
                why = bounds.objection(key) or "robots_denied"
                frontier.miss("start_failed", bounds.start_page, f"{why}: the start page is not crawled")

    def _read_sitemap(self, task: Task, fetched: Delivery | None) -> None:
        response = (fetched or self._fetcher.fetch(task, self._visit)).response
        sitemap = read_sitemap(response)
        self.candidates.offer_sitemaps(sitemap.sitemaps, response.url, task.depth + 1)
        self.candidates.offer_pages(sitemap.pages, response.url)
        if sitemap.flaw:
            raise sitemap.flaw
        self.frontier.has_sitemap = True

    def _crawl(self, task: Task, fetched: Delivery | None) -> None:
        key = canonical_url(task.url)
        kept = None if fetched else self._fetcher.kept(task)
        is_for_browser = self.settings.site(host_of(key)).via == BROWSER
        delivery = fetched or kept or self._fetcher.fetch(task, self._visit, rendered=is_for_browser)
        page, reason, detail = _screened(delivery.response)
        may_render = fallback_of(self.settings) == BROWSER and not is_rendered(delivery.response.provider)
        if reason == "needs_javascript" and may_render:
            delivery = self._fetcher.fetch(task, self._visit, rendered=True)
            page, reason, detail = _screened(delivery.response)
        response = delivery.response
        if reason in ("challenge_page", "soft_404", "login_required"):
            raise SourceFault(reason, detail, blames_host=reason == "challenge_page")
        key = self._arrive(key, response.url)
        links = self._links_to_follow(task, key, page) if page else []
        # A site that is read through a provider needs that provider's answer.
        if self.crawled and key in self.frontier.listed and not self.settings.site(host_of(key)).providers:
            if delivery is not kept:
                self.crawled.put(key, delivery)
            self.frontier.delivered[key] = delivery.retrieved_at
        if page:
            self._read_page(task, key, page, links)
        if reason == "needs_javascript":
            advice = why_not_rendered(self.settings) or ""
            raise SourceFault(reason, f"{detail} {advice}".strip())  # its scripts may make links
        if lack := page and lack_of(page.body):
            raise SourceFault("data_missing", lack)
        if is_cut(response):
            self.frontier.miss("page_failed", task.url, "The page has more to load than was loaded.")

    def _redirect(self, key: str) -> None:
        self.frontier.listed.pop(key, None)
        self.frontier.redirected.add(key)

    def _arrive(self, key: str, url: str) -> str:
        """A page that has moved is listed where it is now. A query that was added may be a session's."""
        target = canonical_url(url)
        if target.partition("?")[0] == key.partition("?")[0]:
            return key
        self._redirect(key)
        self.frontier.taken.add(target)
        if objection := self.bounds.objection(target):
            self.frontier.leave_out(target, objection)
        else:
            self.frontier.list_page(target, url)
        return target

    def _links_to_follow(self, task: Task, key: str, page: Page) -> list[str]:
        """A page that recurs ever deeper down gives only its rooted links, and a mere copy is not listed."""
        links = links_of(page.document)
        found = recurrence(self.frontier, page, links, exact=self.scope.max_pages is not None)
        if found is None:
            return links
        self.frontier.miss(
            "trap_limit", page.url, "Relative links lead to the same page in ever deeper folders."
        )
        if found == "copy" and task.depth:  # one that a sitemap names stays
            self.frontier.leave_out(key, "trap_limit")
        return rooted(links)

    def _read_page(self, task: Task, key: str, page: Page, links: list[str]) -> None:
        self.candidates.offer_pages(links, page.base_url, task)
        if key in self.frontier.listed:
            link = locate(page.canonical_url, key) if page.canonical_url else None
            self.frontier.note_content(link[0] if link else key, key, digest(page.text))


def _screened(response: Response) -> tuple[Page | None, str | None, str]:
    """The web page, if it is one, and the reason and detail for which it is of no use."""
    page = _as_page(response)
    rejection = screen(page, page.url) if page else None
    return (page, rejection.reason, rejection.detail or "") if rejection else (page, None, "")


def _as_page(response: Response) -> Page | None:
    body = decode(response.body, response.content_encoding, size_limit(response.content_type))
    is_html = kind_of(body, response.content_type, response.url) == "html"
    return Page(body, response.url, response.content_type) if is_html else None
