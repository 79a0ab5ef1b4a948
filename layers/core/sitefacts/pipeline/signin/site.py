"""A site that is read signed in: where its secrets may go, and the requests that serve its session."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property

import httpx
from msgspec.structs import replace

from sitefacts.domain.retrieval import Cookie, Request, Response, SourceFault
from sitefacts.domain.urls import host_of
from sitefacts.extraction.extractor import extract
from sitefacts.extraction.screening import screen
from sitefacts.fetch.bodies import decode, size_limit
from sitefacts.fetch.cookies import CookieJar
from sitefacts.fetch.statuses import status_fault
from sitefacts.html.page import Page
from sitefacts.pipeline.core.fetchers import site_request
from sitefacts.pipeline.core.polite_fetch import Visit
from sitefacts.pipeline.core.rendering import BrowserFetcher, fallback_of
from sitefacts.pipeline.core.signed_in import shows_sign_in
from sitefacts.settings.dataset import Settings, SiteSettings
from sitefacts.settings.fetch import BROWSER
from sitefacts.settings.secrets import Secrets

_NOT_THE_SITE = ("challenge_page", "outage_page")
# Some sites send a visitor with an old cookie round, or to a form that we may not fetch.
DIVERSIONS = ("redirect_loop", "robots_denied", "out_of_scope", "excluded", "address_forbidden")


@dataclass(frozen=True)
class Site:
    """As seen on the way to one URL."""

    settings: Settings
    table: SiteSettings
    url: str
    visit: Visit
    secret: Secrets
    parsing: Callable[[], AbstractContextManager[None]] = nullcontext

    @cached_property
    def selector(self) -> str:
        assert self.table.signed_in is not None
        return self.table.signed_in

    @cached_property
    def home(self) -> str:
        return str(httpx.URL(self.url).copy_with(raw_path=b"/", fragment=None))

    @property
    def browser(self) -> BrowserFetcher | None:
        may_render = BROWSER in (self.table.via, fallback_of(self.settings))
        return BrowserFetcher("sign-in", is_last_try=True, parsing=self.parsing) if may_render else None

    def owns(self, url: httpx.URL) -> bool:
        """Whether it is on a host of the site or of its form, at a port that the user has named."""
        assert self.table.login is not None
        ports = httpx.URL(self.table.login.url).port, httpx.URL(self.url).port
        return self._has_host(host_of(str(url))) and url.port in ports

    def jar(self, cookies: Iterable[Cookie] = (), name: str = "") -> CookieJar:
        def reaches(url: httpx.URL) -> bool:
            assert self.table.login is not None
            is_secure = self.url.startswith("https:") and self.table.login.url.startswith("https:")
            return self.owns(url) and (url.scheme == "https" or not is_secure)

        return CookieJar(cookies, reaches, name)

    def own_cookies(self, jar: CookieJar) -> tuple[Cookie, ...]:
        """Less those that other sites have set in a browser."""
        assert self.table.login is not None
        hosts = self.table.name, host_of(self.table.login.url)

        def is_own(domain: str) -> bool:
            return any(f".{host}".endswith(f".{domain}") or domain.endswith(f".{host}") for host in hosts)

        return tuple(cookie for cookie in jar.cookies() if is_own(cookie["domain"].lstrip(".")))

    def request(self, url: str, jar: CookieJar | None) -> Request:
        return replace(site_request(self.settings, url, self.secret), jar=jar, no_cache=True)

    def send(self, request: Request) -> Response:
        """At the host's pace. Raises SourceFault for an answer that says only that the site is unwell."""
        self.visit.go_on()
        response = (self.visit.fetch_for_sign_in if self._is_form(request.url) else self.visit.fetch)(request)
        raise_if_unwell(response)
        return response

    def _is_form(self, url: str) -> bool:
        return self.table.login is not None and url == self.table.login.url

    def first_signed_in(self, urls: list[str], jar: CookieJar | None) -> str | None:
        """The first that shows the sign-in. Raises SourceFault if faults leave it open whether there is one.

        The form's page stands in for those that robots.txt forbids, as it often does an account's pages.
        """
        allowed = [url for url in urls if self.visit.robots(url).allows(url)]
        if self.table.login and len(allowed) < len(urls):
            allowed.append(self.table.login.url)
        faults: dict[str, SourceFault] = {}
        is_denied = False
        for url in dict.fromkeys(allowed):
            try:
                is_shown = self.shows_sign_in(self.request(url, jar))
            except SourceFault as fault:
                if fault.reason not in DIVERSIONS:
                    faults[url] = fault
                    continue
                is_shown = False
            if is_shown:
                return url
            is_denied |= is_shown is False
        # Another page that is broken for good must not keep the session from being renewed.
        if faults and (self.url in faults or not is_denied):
            raise faults.get(self.url) or next(iter(faults.values()))
        return None

    def shows_sign_in(self, request: Request) -> bool | None:
        """Fetches the page, and renders it if it needs that. None for a feed or a file."""
        browser = self.browser
        if self.table.via != BROWSER:
            page = page_of(self.send(request))
            if (is_shown := self.shows(page)) is not False or not (self.needs_scripts(page) and browser):
                return is_shown
        assert browser is not None
        self.visit.go_on()
        response = browser.fetch(request, self.visit).response
        raise_if_unwell(response)
        return self.shows(page_of(response))

    def matches_for_guests(self, which: str) -> str:
        return (
            f"{which} matches signed_in ({self.selector}) for a guest too, so that cannot tell your prices"
            " from the public's. Choose something that only a signed-in page has."
        )

    def shows(self, page: Page) -> bool | None:
        with self.parsing():
            is_shown = shows_sign_in(page, self.selector)
        return is_shown and self._has_host(host_of(page.url))  # another site's page could match by chance

    def _has_host(self, host: str) -> bool:
        login = self.table.login
        return self.settings.site(host).name == self.table.name or bool(login and host == host_of(login.url))

    def needs_scripts(self, page: Page) -> bool:
        """Raises SourceFault for a bot check or a notice of a fault, which say nothing of the session."""
        with self.parsing():
            verdict = screen(page, page.url) or extract(page.body, page.url, content_type=page.content_type)
        if (reason := verdict.reason) in _NOT_THE_SITE:
            raise SourceFault(
                reason, verdict.detail or "", transient=reason == "outage_page", blames_host=True
            )
        return reason == "needs_javascript"


def page_of(response: Response) -> Page:
    body = decode(response.body, response.content_encoding, size_limit(response.content_type))
    return Page(body, response.url, response.content_type)


def is_unwell(response: Response) -> bool:
    return status_fault(response.status or 200).transient


def raise_if_unwell(response: Response) -> None:
    if is_unwell(response):
        raise status_fault(response.status or 0)
