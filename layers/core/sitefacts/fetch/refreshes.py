"""Redirects that a page makes with a meta refresh or a Refresh header."""

import re
from typing import NamedTuple

import turbohtml
from turbohtml import Document

from sitefacts.domain.retrieval import Response
from sitefacts.domain.urls import canonical_url
from sitefacts.fetch.bodies import beginning
from sitefacts.html.links import locate
from sitefacts.html.page import Page

LONGEST_DELAY_SECONDS = 10  # a longer timer ends a session or turns a slide, on a page that is to be read
SEARCHED_BYTES = 64 * 2**10

_MOST_NOTICE_CHARS = 200  # "If you are not redirected, click here"
_META = "meta[http-equiv=refresh i]"
_META_HINT = re.compile(rb"""http-equiv\s*=\s*["']?refresh""")
# By the HTML standard's "shared declarative refresh steps".
_INSTRUCTION = re.compile(
    r"\s*(?=[0-9.])(?P<seconds>[0-9]*)[0-9.]*(?:$|(?=[;,\s])\s*[;,]?\s*(?:url\s*=\s*)?(?P<link>.*))",
    re.IGNORECASE | re.DOTALL,
)


class Refresh(NamedTuple):
    seconds: float
    link: str


def refresh_of(response: Response, header: str | None) -> Refresh | None:
    """Where a page soon leads, as an absolute URL, if that is another page."""
    is_page = "html" in (response.content_type or "html").lower() or not response.body
    if response.status != 200 or not is_page:
        return None
    if redirect := _leading_away(_parse(header or ""), response.url, response.url):
        return redirect
    start = beginning(response.body, response.content_encoding, SEARCHED_BYTES)
    if not _META_HINT.search(start.lower()):
        return None
    page = Page(start, response.url, response.content_type)
    return _leading_away(_first_in(page.document) or _for_lack_of_scripts(page), page.base_url, page.url)


def _parse(text: str) -> Refresh | None:
    instruction = _INSTRUCTION.match(text)
    if instruction is None:
        return None
    link = instruction["link"] or ""
    if link.startswith(("'", '"')):
        link = link[1:].partition(link[0])[0]
    return Refresh(float(instruction["seconds"] or 0), link.strip())


def _first_in(document: Document) -> Refresh | None:
    live = (meta for meta in document.select(_META) if not meta.closest("template"))
    refreshes = (_parse(meta.attr("content") or "") for meta in live)
    return next(filter(None, refreshes), None)


def _leading_away(refresh: Refresh | None, base: str, here: str) -> Refresh | None:
    if refresh is None or refresh.seconds > LONGEST_DELAY_SECONDS or not refresh.link:
        return None
    located = locate(refresh.link, base)
    if located is None or located[0] == canonical_url(here):
        return None
    return refresh._replace(link=located[1])


def _for_lack_of_scripts(page: Page) -> Refresh | None:
    """A refresh inside noscript, if the page is no more than a redirect that a script would make.

    On a page with content, or an application's shell, it leads to a request to turn scripts on.
    """
    if len(page.body) == SEARCHED_BYTES or len(page.text) > _MOST_NOTICE_CHARS or page.structured:
        return None
    inside = (_first_in(turbohtml.parse(each.text)) for each in page.document.select("noscript"))
    refresh = next(filter(None, inside), None)
    if refresh is None:
        return None
    is_empty = not page.text.strip() and not page.document.select_one("script[src]")
    return refresh if is_empty or _leads_to(page, refresh.link) else None


def _leads_to(page: Page, link: str) -> bool:
    """Whether a script of the page names the link."""
    quoted = (f'"{link}"', f"'{link}'")
    return any(form in script.text for script in page.scripts.get("", ()) for form in quoted)
