"""Fetching from a site that has `signed_in`. An answer is given only if it was a signed-in visitor's.

A web page says so itself. A feed, a file or an error cannot, so after it a *witness* is fetched: a page that
matches for as long as the session lasts. The same tells an expired session from a page that never matches.
"""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from itertools import takewhile

from msgspec.structs import replace

from sitefacts.domain.clock import HOUR
from sitefacts.domain.retrieval import Cookie, Request, Response, SourceFault
from sitefacts.domain.urls import host_of
from sitefacts.fetch.cookies import CookieJar
from sitefacts.html.page import Page
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.polite_fetch import Visit
from sitefacts.pipeline.core.rendering import why_not_rendered
from sitefacts.pipeline.core.sessions import Session
from sitefacts.pipeline.core.signed_in import LOGIN_REQUIRED, not_signed_in, shows_sign_in
from sitefacts.pipeline.signin.echoes import Echoes, session_values
from sitefacts.pipeline.signin.keeper import Keeper
from sitefacts.pipeline.signin.site import DIVERSIONS, Site, is_unwell, page_of
from sitefacts.settings.dataset import Settings
from sitefacts.settings.fetch import BROWSER
from sitefacts.settings.secrets import Secrets, has_reference, secrets_in

Fetch = Callable[[Request], Delivery]

_MOST_FETCHES = 4  # of one page in one attempt, each with a newer session
_SIGN_OUT = re.compile(
    r"(?<![a-z])(?:(?:log|sign)[-_]?(?:out|off)|abmelden|deconnexion)(?![a-z])", re.IGNORECASE
)


def fetch_signed_in(
    settings: Settings,
    secret: Secrets,
    visit: Visit,
    request: Request,
    fetch: Fetch,
    *,
    render: Fetch | None = None,
    parsing: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> Delivery:
    """What `fetch` gives, in the site's session if it has one. `render` is for a page that needs scripts."""
    table = settings.site(host_of(request.url))
    if table.signed_in:
        visit.connections.guard.check_url(request.url)
        return _SignedInFetch(Site(settings, table, request.url, visit, secret, parsing), fetch, render).get(
            request
        )
    delivery = fetch(request)
    reached = host_of(delivery.response.url)
    if settings.site(reached).signed_in:
        raise SourceFault(
            LOGIN_REQUIRED, f"It redirects to {reached}, which is read signed in. Use its final URL."
        )
    return delivery


def is_signed_in(settings: Settings, url: str, response: Response) -> bool:
    """For a page that was fetched earlier. True where the site has no `signed_in`."""
    selector = settings.site(host_of(url)).signed_in
    return selector is None or bool(shows_sign_in(page_of(response), selector))


def would_sign_out(settings: Settings, url: str) -> bool:
    return bool(settings.site(host_of(url)).signed_in and _SIGN_OUT.search(url.split("/", 3)[-1]))


class _SignedInFetch:
    def __init__(self, site: Site, fetch: Fetch, render: Fetch | None) -> None:
        self._site, self._fetch, self._render = site, fetch, render
        self._keeper = Keeper(site)
        self._has_new_cookies = False

    def get(self, request: Request) -> Delivery:
        site, keeper = self._site, self._keeper
        # A 304 would not show who is asking.
        request = replace(request, validated_url=None, etag=None, last_modified=None)
        # A cache on the way could answer with the public's feed.
        request = replace(request, no_cache=request.no_cache or site.table.via != BROWSER)
        session = keeper.current()
        for fetches in range(1, _MOST_FETCHES + 1):
            jar = site.jar(session.cookies, session.id) if site.table.login else None
            if delivery := self._in_session(replace(request, jar=jar), session, jar):
                return delivery
            if not keeper.may_renew(session):
                break
            if fetches == _MOST_FETCHES:
                raise SourceFault(LOGIN_REQUIRED, "The site keeps ending the session.", transient=True)
            session = keeper.renew(session)
            site.visit.go_on()
        advice = "Signing in again has not helped." if site.table.login else "Renew the site's headers."
        detail = f"No page that was tried matches signed_in ({site.selector}), so the session may have ended."
        raise SourceFault(LOGIN_REQUIRED, f"{detail} {advice}")

    def _in_session(self, request: Request, session: Session, jar: CookieJar | None) -> Delivery | None:
        """None if the session has ended."""
        site = self._site
        try:
            delivery, page = self._cleaned(self._fetch(request), session, jar)
        except SourceFault as fault:
            is_diverted = fault.reason in DIVERSIONS and site.visit.robots(site.url).allows(site.url)
            if is_diverted and jar and not self._lasts(session, jar):
                return None
            raise
        response = delivery.response
        if is_unwell(response):
            return delivery
        is_shown, is_error = site.shows(page), (response.status or 200) >= 300
        if is_shown is False and site.needs_scripts(page) and not (is_error or response.provider):
            if self._render is None:
                advice = why_not_rendered(site.settings) or ""
                raise SourceFault(
                    "needs_javascript", f"The page has no content until its scripts run. {advice}".strip()
                )
            site.visit.go_on()
            self._fetch, self._render = self._render, None
            return self._in_session(request, session, jar)
        if is_shown:
            self._check_selector(session, site.url)
            is_witness = not is_error and response.url == site.url
            self._keeper.confirm(session, jar, site.url if is_witness else None)
            return delivery
        can_match = is_shown is False and not is_error
        sent = jar.header(site.url) if jar else b""
        if (jar or not can_match) and not self._lasts(session, jar):
            return None
        if jar and jar.header(site.url) != sent and not self._has_new_cookies:
            self._has_new_cookies = True  # the witness may have revived the session, by a "remember me"
            site.visit.go_on()
            return self._in_session(request, session, jar)
        if can_match:
            advice = "" if jar else " The session in the site's headers may have ended."
            raise SourceFault(LOGIN_REQUIRED, not_signed_in(site.selector) + advice)
        return delivery

    def _lasts(self, session: Session, jar: CookieJar | None) -> bool:
        """Whether the session is still good, and so was when the answer was given."""
        site, keeper = self._site, self._keeper
        if (latest := keeper.read()).id != session.id:
            return False
        urls = [*latest.witnesses, site.home]
        # A witness that is sent other cookies than the page says nothing about the page.
        others = [url for url in urls if jar and _is_sent_more(jar, session, url, site.url)]
        urls = [url for url in urls if url not in others]
        if witness := site.first_signed_in(urls, jar):
            self._check_selector(latest, witness)
            if failed := list(takewhile(lambda url: url != witness, urls)):
                keeper.drop_witnesses(failed)
            keeper.confirm(replace(latest, cookies=session.cookies), jar, witness)
            return True
        if site.first_signed_in(others, jar):
            raise SourceFault(
                LOGIN_REQUIRED,
                "The site keeps the session's cookies from this address, so its answer is what the public"
                " sees. Check the address: its https, its host and its path.",
            )
        return False

    def _check_selector(self, session: Session, url: str) -> None:
        """A page that matches must not do so for a guest. A new design can change that, so it is repeated."""
        site, table = self._site, self._site.table
        secret_headers = {name for name, text in table.headers.items() if has_reference(text)}
        is_recent = 0 <= site.visit.clock.now() - session.guest_checked_at < HOUR
        # With no secret there is no asking as a guest, and a provider's site is not ours to fetch.
        if is_recent or table.providers or not (table.login or secret_headers):
            return
        request = site.request(url, None)
        headers = {name: text for name, text in request.headers.items() if name not in secret_headers}
        try:
            is_shown = site.shows_sign_in(replace(request, headers=headers))
        except SourceFault:
            is_shown = False  # it has no page for guests
        if is_shown:
            raise SourceFault(LOGIN_REQUIRED, site.matches_for_guests("A page of the site"))
        self._keeper.note_guest_check()

    def _cleaned(self, delivery: Delivery, session: Session, jar: CookieJar | None) -> tuple[Delivery, Page]:
        """Without the secrets that it repeats."""
        site, response = self._site, delivery.response
        cookies = [*session.cookies, *(jar.cookies() if jar else ())]
        secrets = [*self._keeper.passwords, *session_values(cookies, session.issued), *self._header_secrets()]
        echoes = Echoes(secrets)
        try:
            body = echoes.hide(page_of(response).body)
        except SourceFault:
            if (response.status or 200) < 300:
                raise
            body = b""  # the status says more than a damaged error page does
        url = response.url if response.url == site.url else echoes.hide_in_text(response.url)
        response = replace(response, url=url, body=body, content_encoding=None)
        return replace(delivery, response=response), Page(body, url, response.content_type)

    def _header_secrets(self) -> list[str]:
        site, found = self._site, list[str]()
        for name, text in site.table.headers.items():
            found += secrets_in(text, site.secret)
            if name.lower() == "cookie":
                pairs = (
                    pair.strip().partition("=")
                    for pair in site.request(site.url, None).headers[name].split(";")
                )
                cookies: list[Cookie] = [{"name": key, "value": value} for key, _, value in pairs]
                found += session_values(cookies, [cookie["name"] for cookie in cookies])
        return found


def _is_sent_more(jar: CookieJar, session: Session, witness: str, url: str) -> bool:
    """On one host, only the session's own cookies count: pages set others for their own paths."""
    more = set(jar.header(witness).split(b"; ")) - set(jar.header(url).split(b"; ")) - {b""}
    if host_of(witness) != host_of(url):
        return bool(more)
    values = {each.partition(b"=")[2].decode("latin-1").strip('"') for each in more}
    return not values.isdisjoint(session_values(jar.cookies(), session.issued))
