"""One try at a site's form: by plain HTTP if it is an ordinary one, and otherwise in the browser."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import urlencode

import httpx
from msgspec.structs import replace

from sitefacts.browser.orders import NotAPage, Order, Rendered
from sitefacts.domain.retrieval import Cookie, Post, SourceFault
from sitefacts.extraction.screening import screen
from sitefacts.fetch.cookies import CookieJar
from sitefacts.html.forms import Form, absent_fields, fill_form
from sitefacts.html.page import Page
from sitefacts.pipeline.core.rendering import BrowserFetcher, why_not_rendered
from sitefacts.pipeline.core.throttle import Deferred
from sitefacts.pipeline.signin.site import Site, page_of, raise_if_unwell
from sitefacts.settings.login import Login


class Obstacle(Exception):
    """The form cannot or may not be sent. Its message says why."""


class Answer(NamedTuple):
    page: Page | None
    jar: CookieJar
    landing: str | None = None  # the page's address, unless it is merely the answer to the form
    note: str = ""
    is_clear: bool = True  # false where the site has failed to say yes or no


class FormSender:
    def __init__(
        self, site: Site, login: Login, values: dict[str, str], count: Callable[[int], None]
    ) -> None:
        """`count(1)` comes before the credentials are sent, and `count(-1)` if they surely went unread."""
        self._site, self._login, self._values, self._count = site, login, values, count
        self.was_sent = False
        self._jar, self._before_sending = site.jar(), tuple[Cookie, ...]()

    @property
    def new_cookies(self) -> tuple[Cookie, ...]:
        """All that it has, if sending the form has changed them. A later hop may have failed."""
        cookies = self._jar.cookies()
        return cookies if self.was_sent and cookies != self._before_sending else ()

    def send(self, *, prefer_browser: bool) -> Answer:
        """Raises Obstacle, SourceFault and Deferred."""
        site, jar = self._site, self._jar
        response = site.send(site.request(self._login.url, jar))
        page = page_of(response)
        form = self._form_on(page)
        if form is None:
            site.needs_scripts(page)  # for its word on bot checks and outages
            if (response.status or 200) >= 400:
                raise Obstacle(f"The page at login.url answered {response.status}.")
        elif site.shows(page):
            raise Obstacle(site.matches_for_guests("The form's page"))
        browser = site.browser
        if form and form.is_ordinary and not (browser and (prefer_browser or form.has_handler)):
            return self._post(page, form, jar)
        if browser is None:
            advice = why_not_rendered(site.settings) or "The dataset's fallback rules the browser out."
            names = ", ".join(self._values)
            raise Obstacle(
                f"The page at login.url has no form that posts {names}. If scripts make or send it, it needs"
                f" a browser. {advice}"
            )
        try:
            return self._type(browser)
        except SourceFault as fault:
            if fault.reason != "robots_denied":
                raise
            if form and form.is_ordinary and not self.was_sent:
                return self._post(page, form, jar)
            raise Obstacle("The form needs the browser, which robots.txt keeps from signing in.") from fault

    def _form_on(self, page: Page) -> Form | None:
        with self._site.parsing():
            form = fill_form(page, self._values)
        if form and form.action:
            self._check_target(form.action, page.url)
        return form

    def _check_target(self, url: str, sent_from: str = "") -> None:
        try:
            target = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise Obstacle("The form names a malformed address.") from error
        where = f"{target.scheme}://{target.netloc.decode()}"
        if not self._site.owns(target):
            raise Obstacle(f"The form would send the credentials to another site, {where}. That is refused.")
        if target.scheme != "https" and any(
            each.startswith("https:") for each in (self._login.url, sent_from)
        ):
            raise Obstacle(f"The form would send the credentials unencrypted, to {where}. That is refused.")

    def _post(self, page: Page, form: Form, jar: CookieJar) -> Answer:
        assert form.action is not None
        last_posted = ""

        def before_sending(url: str) -> None:
            nonlocal last_posted
            self._check_target(url, last_posted or page.url)
            if not last_posted:
                self._count(1)
                self.was_sent, self._before_sending = True, jar.cookies()
            last_posted = url

        post = Post(*_encoded(form, page), page.url, before_sending)
        self._site.visit.go_on()
        response = self._site.visit.fetch_for_sign_in(
            replace(self._site.request(form.action, jar), post=post)
        )
        status = response.status
        if status == httpx.codes.SERVICE_UNAVAILABLE and response.url == last_posted:
            self._count(-1)
            self.was_sent = False
        raise_if_unwell(response)
        note = f"The site answered {status}." if (status or 200) >= 400 else ""
        answer, landing = page_of(response), None if response.url == last_posted else response.url
        return Answer(answer, jar, landing, note, is_clear=not self._is_outage(answer))

    def _is_outage(self, answer: Page) -> bool:
        """A refusal can say "something went wrong" too, but it shows the form again."""
        with self._site.parsing():
            verdict = screen(answer, answer.url) if absent_fields(answer, self._values) else None
        return verdict is not None and verdict.reason == "outage_page"

    def _type(self, browser: BrowserFetcher) -> Answer:
        """The form is first looked at, so that one which cannot be sent costs no try."""
        site, kept_from, asked = self._site, set[str](), list[str]()
        looked_at = self._render(browser, Order(site.request(self._login.url, None)))
        page = page_of(looked_at.response)
        self._check_target(page.url)
        self._form_on(page)
        if absent := absent_fields(page, self._values):
            raise Obstacle(f"The page at login.url has no field named {', '.join(absent)}.")

        def check(url: str) -> None:
            """A script could send the credentials with any request, so none may leave the site."""
            asked.append(url)
            try:
                self._check_target(url, page.url if len(asked) > 1 else "")
            except Obstacle as obstacle:
                kept_from.add(str(obstacle))
                raise SourceFault("out_of_scope", str(obstacle)) from obstacle

        self._count(1)
        self.was_sent, self._before_sending = True, self._jar.cookies()
        try:
            order = Order(site.request(self._login.url, None), form=self._values)
            sent = self._render(dataclasses.replace(browser, check=check, check_data=check), order)
        except Deferred:
            if len(asked) <= 1:  # it had to wait for its turn or for a tab
                self._count(-1)
            raise
        except SourceFault as fault:
            if fault.reason == "out_of_scope":
                raise Obstacle(fault.detail) from fault
            raise
        answer, lack = page_of(sent.response), sent.lack
        # What the page lacked before the form was sent says nothing about the sign-in.
        has_failed = lack is not None and lack != looked_at.lack and (lack.transient or lack.is_open)
        return Answer(
            answer,
            site.jar(sent.cookies),
            None if answer.url == page.url else answer.url,
            min(kept_from, default=""),
            is_clear=not (has_failed or self._is_outage(answer)),
        )

    def _render(self, browser: BrowserFetcher, order: Order) -> Rendered:
        self._site.visit.go_on()
        try:
            rendered = browser.render(order, self._site.visit)
        except NotAPage:
            raise Obstacle("There is no web page at login.url.") from None
        raise_if_unwell(rendered.response)
        return rendered


def _encoded(form: Form, page: Page) -> tuple[str, bytes]:
    """The type and the bytes of the request's body, in the page's own charset."""
    charset = (page.document.encoding or "utf-8").lower()
    # A page of plain ASCII that names no charset is most likely served by software that expects UTF-8.
    is_guessed = not page.charset and b"charset" not in page.body.lower() and page.body.isascii()
    charset = "utf-8" if is_guessed or charset.startswith("utf") else charset
    pairs = [(name, value.encode(charset, "xmlcharrefreplace")) for name, value in form.entries]
    if not form.is_multipart:
        body = urlencode(pairs, encoding=charset, errors="xmlcharrefreplace")
        return "application/x-www-form-urlencoded", body.encode()
    request = httpx.Request("POST", "http://form", files=[(name, (None, value)) for name, value in pairs])
    return request.headers["Content-Type"], request.read()
