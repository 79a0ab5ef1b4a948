"""robots.txt, by RFC 9309."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

import httpx
from protego import Protego

from sitefacts.domain.retrieval import MAX_PAGE_BYTES, Response, SourceFault
from sitefacts.domain.urls import canonical_url
from sitefacts.fetch.bodies import decode
from sitefacts.fetch.direct import PRODUCT_TOKEN

MAX_ROBOTS_BYTES = 500 * 2**10  # what the RFC asks a crawler to read

_AGENT_LINE = re.compile(r"\s*user[- ]?agent(?:\s*:|\s)\s*(?P<star>\*?)(?P<token>[\w-]*)", re.IGNORECASE)
_ESCAPED_DOT = re.compile("%2e", re.IGNORECASE)


def robots_url(url: str) -> str:
    """The file that governs this URL, spelt the same for all the URLs of an origin."""
    parts = urlsplit(url)
    return canonical_url(f"{parts.scheme}://{parts.netloc}/robots.txt")


def robots_text(response: Response) -> str:
    """The rules in an answer: none if there is no such file. A server in trouble forbids all for now."""
    status = response.status or 200
    if status == 429 or status >= 500:
        raise SourceFault(
            "robots_unavailable", f"robots.txt answered HTTP {status}", transient=True, blames_host=True
        )
    if status >= 300:
        return ""
    body = decode(response.body, response.content_encoding, MAX_PAGE_BYTES)
    if len(body) > MAX_ROBOTS_BYTES:
        # Half a rule would allow or forbid more than the whole one.
        body = body[: max(body.rfind(end, 0, MAX_ROBOTS_BYTES) for end in (b"\n", b"\r")) + 1]
    return body.decode("utf-8-sig", errors="replace")


class Robots:
    """What one robots.txt says to us."""

    def __init__(self, text: str) -> None:
        self._rules = Protego.parse("\n".join(map(_with_exact_agent, text.splitlines())))
        self.crawl_delay: float | None = self._rules.crawl_delay(PRODUCT_TOKEN)  # seconds, finite
        self.sitemaps: list[str] = list(dict.fromkeys(self._rules.sitemaps))

    def allows(self, url: str) -> bool:
        return all(self._rules.can_fetch(form, PRODUCT_TOKEN) for form in _forms_of(url))


def _with_exact_agent(line: str) -> str:
    """A group is ours if it names our product token, with any version. Protego would match by prefix."""
    agent = _AGENT_LINE.match(line)
    if agent is None:
        return line
    if agent["token"].lower() == PRODUCT_TOKEN:
        return f"User-agent: {PRODUCT_TOKEN}"
    return "User-agent: *" if agent["star"] and not agent["token"] else "User-agent: another"


def _forms_of(url: str) -> list[str]:
    """The URL as it is sent, with no dot segments, and as a server reads it that takes %2E for a dot."""
    if "/." in url or _ESCAPED_DOT.search(url):
        with suppress(httpx.InvalidURL, ValueError):  # such a URL is never sent
            sent = str(httpx.URL(url))
            return [sent, str(httpx.URL(_ESCAPED_DOT.sub(".", sent)))]
    return [url]
