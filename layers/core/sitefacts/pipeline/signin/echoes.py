"""Taking out of a page the secrets that it repeats, before anything reads or stores it."""

import re
from collections.abc import Collection, Iterable, Iterator
from html.entities import codepoint2name
from urllib.parse import unquote

from sitefacts.domain.retrieval import Cookie

_PLACEHOLDER = b"REDACTED"
_SHORTEST_ANYWHERE = 6  # a shorter secret may by chance be a price or a word
_SHORTEST_TOKEN = 16
_SESSION_NAME = re.compile(r"sess|sid|auth|token|jwt|login|remember", re.IGNORECASE)
# Words and numbers, such as "hidden" in a cookie named sidebar. A page has them for reasons of its own.
_NO_TOKEN = re.compile(r"[A-Za-z][a-z]{0,14}(?:[-_+. ][A-Za-z][a-z]{0,14})*|[\d.,]{0,15}")
_SHORT_ESCAPES = {" ": "+"} | {
    character: f"\\{letter}" for character, letter in zip("\"'/\\\b\f\n\r\t", "\"'/\\bfnrt", strict=True)
}


class Echoes:
    def __init__(self, secrets: Iterable[str]) -> None:
        longest_first = sorted(set(filter(None, secrets)), key=len, reverse=True)
        self._patterns = [(_unescaped_part(secret), re.compile(_pattern(secret))) for secret in longest_first]

    def hide(self, body: bytes) -> bytes:
        for part, pattern in self._patterns:
            if part in body:
                body = pattern.sub(_PLACEHOLDER, body)
        return body

    def hide_in_text(self, text: str) -> str:
        return self.hide(text.encode()).decode()


def session_values(cookies: Iterable[Cookie], issued: Collection[str]) -> Iterator[str]:
    """Other cookies hold such things as the currency or the last product seen, which a page rightly shows."""
    for cookie in cookies:
        name, value = cookie["name"], cookie["value"].strip('"')
        is_long = len(value) >= _SHORTEST_TOKEN
        is_secret = _SESSION_NAME.search(name) or (name in issued and (is_long or cookie.get("httpOnly")))
        if is_secret and len(value) >= _SHORTEST_ANYWHERE and not _NO_TOKEN.fullmatch(unquote(value)):
            yield from (value, unquote(value))


def _unescaped_part(secret: str) -> bytes:
    """What every spelling holds. Looking for that is far quicker than the pattern."""
    return max(re.split(rb"[^A-Za-z0-9]", secret.encode()), key=len)


def _pattern(secret: str) -> bytes:
    spelled = b"".join(map(_spellings, secret))
    if len(secret) < _SHORTEST_ANYWHERE:
        return rb"""(?<=value=["'])%s(?=["'])""" % spelled
    # Within a longer number, such as a GTIN, it stands by chance.
    return rb"(?:(?<!\d)|(?<=%%\d\d))%s(?!\d)" % spelled if secret.isdecimal() else spelled


def _spellings(character: str) -> bytes:
    """As HTML, a URL, JSON or a script may write it. Each escapes other characters, and sites mix them."""
    if character.isascii() and character.isalnum():
        return character.encode()
    code, units = ord(character), character.encode("utf-16-be").hex(" ", 2).split()
    encodings = [character.encode(), *filter(None, [character.encode("cp1252", "ignore")])]
    escapes = [f"&#0*{code};", f"&#x0*{code:x};", rf"\\x{code:02x}", "".join(rf"\\u{unit}" for unit in units)]
    escapes += ["".join(f"%{byte:02x}" for byte in each) for each in encodings]
    if name := "apos" if character == "'" else codepoint2name.get(code):
        escapes.append(f"&{name};")
    if short := _SHORT_ESCAPES.get(character):
        escapes.append(re.escape(short))
    return b"(?:(?i:%s)|%s)" % ("|".join(escapes).encode(), b"|".join(map(re.escape, encodings)))
