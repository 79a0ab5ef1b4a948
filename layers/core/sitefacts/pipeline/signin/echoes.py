"""Taking out of a page the secrets that it repeats, before anything reads or stores it."""

import html
import json
import re
from collections.abc import Collection, Iterable, Iterator
from urllib.parse import quote, quote_plus, unquote

from sitefacts.domain.retrieval import Cookie

_PLACEHOLDER = b"REDACTED"
_SHORTEST_ANYWHERE = 6  # a shorter secret may by chance be a price or a word
_SHORTEST_TOKEN = 16
_SESSION_NAME = re.compile(r"sess|sid|auth|token|jwt|login|remember", re.IGNORECASE)


class Echoes:
    def __init__(self, secrets: Iterable[str]) -> None:
        spellings = {each for secret in secrets if secret for each in _spellings(secret)}
        patterns = [_pattern(each) for each in sorted(spellings, key=len, reverse=True)]
        self._patterns = [re.compile(pattern) for pattern in patterns]

    def hide(self, body: bytes) -> bytes:
        for pattern in self._patterns:
            body = pattern.sub(_PLACEHOLDER, body)
        return body

    def hide_in_text(self, text: str) -> str:
        return self.hide(text.encode()).decode()


def session_values(cookies: Iterable[Cookie], issued: Collection[str]) -> Iterator[str]:
    """Other cookies hold such things as the currency or the last product seen, which a page rightly shows."""
    for cookie in cookies:
        name, value = cookie["name"], cookie["value"].strip('"')
        is_long = len(value) >= _SHORTEST_TOKEN
        is_guarded = cookie.get("httpOnly") and not value.replace("-", "").replace("_", "").isalpha()
        is_secret = _SESSION_NAME.search(name) or (name in issued and (is_long or is_guarded))
        if is_secret and len(value) >= _SHORTEST_ANYWHERE:
            yield from (value, unquote(value))


def _spellings(secret: str) -> set[bytes]:
    escaped, as_json = html.escape(secret), json.dumps(secret)[1:-1]
    apostrophes = (escaped.replace("&#x27;", each) for each in ("&#x27;", "&#39;", "&#039;", "'"))
    texts = {secret, *apostrophes, html.escape(secret, quote=False), as_json, as_json.replace("/", r"\/")}
    texts |= {escaped.replace("&#x27;", "&#39;").replace("&quot;", "&#34;")}
    texts |= {quote(secret), quote(secret, safe=""), quote_plus(secret)}
    return {text.encode() for text in texts} | {secret.encode("cp1252", "xmlcharrefreplace")}


def _pattern(spelling: bytes) -> bytes:
    is_short = len(spelling) < _SHORTEST_ANYWHERE
    return rb"""(?<=value=["'])%s(?=["'])""" % re.escape(spelling) if is_short else re.escape(spelling)
