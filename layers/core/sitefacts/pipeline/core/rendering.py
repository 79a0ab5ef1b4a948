"""The browser as a fetcher: each document and data request obeys its host's robots.txt and pace."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from sitefacts.browser.install import find_install
from sitefacts.browser.orders import NotAPage, Order, Rendered
from sitefacts.domain.digests import digest
from sitefacts.domain.retrieval import Request, Response, SourceFault
from sitefacts.domain.urls import host_of
from sitefacts.extraction.screening import is_challenge
from sitefacts.fetch.connections import origin_of
from sitefacts.html.page import Page
from sitefacts.html.rendered import with_lack
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.polite_fetch import Visit
from sitefacts.pipeline.core.throttle import Deferred
from sitefacts.settings.dataset import Settings
from sitefacts.settings.fetch import BROWSER

_TAB_PATIENCE = 60.0  # seconds


class LeftToBrowser(Deferred):
    """The page is for the process or the function that has the browser."""


def fallback_of(settings: Settings) -> str | None:
    """The name of the fetcher for pages that need scripts, if there is one."""
    name = settings.dataset.fallback or BROWSER
    return None if name == "none" or (name == BROWSER and find_install().advice) else name


def why_not_rendered(settings: Settings) -> str | None:
    """What to install, if only that keeps a page from being rendered."""
    return find_install().advice if settings.dataset.fallback in (None, BROWSER) else None


def is_rendered(notes: dict[str, Any] | None) -> bool:
    """By the `provider` of a response, an attempt or a record."""
    return (notes or {}).get("name") == BROWSER


def is_cut(response: Response) -> bool:
    """Whether it is a rendered list that has more than it shows."""
    return is_rendered(response.provider) and bool(response.provider.get("cut"))


@dataclass(frozen=True)
class BrowserFetcher:
    dataset: str
    expand: bool = False
    # On the last try, a page that lacks data is delivered with a mark, and so goes to review.
    is_last_try: bool = False
    check: Callable[[str], None] = lambda _: None  # sees each document's URL first, and may raise
    check_data: Callable[[str], None] = lambda _: None  # the same for a page's data requests
    parsing: Callable[[], AbstractContextManager[None]] = nullcontext

    def fetch(self, request: Request, visit: Visit) -> Delivery:
        try:
            jar = request.jar
            rendered = self.render(Order(request, self.expand, jar.cookies() if jar else ()), visit)
            if jar and rendered.cookies:
                jar.replace(rendered.cookies)
            response = self._response_of(rendered)
        except NotAPage:
            visit.under_way = True
            response = visit.fetch(request, self.check)
        return Delivery(response, visit.clock.now() - response.age)

    def render(self, order: Order, visit: Visit) -> Rendered:
        """Raises NotAPage, besides what any fetcher does."""
        if advice := find_install().advice:
            raise SourceFault("needs_javascript", f"The page needs a browser. {advice}")
        request, connections = order.request, visit.connections
        origin = origin_of(connections.guard.check_url(request.url))
        self.check(request.url)
        visit.obey_robots(request.url)
        renderer = visit.session.renderer(host_of(request.url))
        if renderer is None:
            raise LeftToBrowser(visit.clock.now())
        from sitefacts.browser.renderer import NoTab
        from sitefacts.browser.tab import Purpose

        asker = digest(request.headers, request.jar and request.jar.name)
        purpose = Purpose(self.dataset, origin, connections, asker)
        # What a tab has cached from before the request does not answer it.
        now = visit.clock.now()
        since = now if request.no_cache else visit.requested_at
        try:
            # The host's turn comes last: any wait after it would let requests bunch up.
            with renderer.tab(purpose, now=now, since=since, patience=_TAB_PATIENCE) as render:
                visit.under_way = True
                with visit.turn(request.url):
                    rendered = render(order, _Manners(self, visit))
                    visit.aside(rendered.response.url).heed(rendered.response)
        except (NoTab, TimeoutError):  # the second, if the wait for a tab has used up the worker's time
            raise Deferred(visit.clock.now()) from None
        return rendered

    def _response_of(self, rendered: Rendered) -> Response:
        response, lack = rendered.response, rendered.lack
        if not rendered.is_rendered:
            return response
        if lack and lack.transient and not self.is_last_try:
            raise SourceFault("data_missing", lack.detail, transient=True)
        notes = {"name": BROWSER, **({"cut": True} if rendered.is_cut else {})}
        body = with_lack(response.body, lack.detail) if lack else response.body
        return replace(response, body=body, provider=notes)


@dataclass(frozen=True)
class _Manners:
    """A visit belongs to one thread, so each call makes its own."""

    fetcher: BrowserFetcher
    visit: Visit

    def admit(self, url: str, *, is_document: bool, patience: float) -> None:
        (self.fetcher.check if is_document else self.fetcher.check_data)(url)
        try:
            self.visit.aside(url).keep_pace(url, patience)
        except Deferred as wait:
            if is_document:
                raise
            raise SourceFault("rate_limited", "Its host takes no request now.", transient=True) from wait

    def heed(self, response: Response) -> None:
        self.visit.aside(response.url).heed(response)

    def may_run(self, document: Response) -> bool:
        """To run a bot check would be to solve it."""
        with self.fetcher.parsing():
            return not is_challenge(Page(document.body, document.url, document.content_type))
