"""Whether a redirect kept to the item that was asked for."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from sitefacts.domain.urls import canonical_url
from sitefacts.extraction.screening_words import BROWSING_WORDS, LOGIN_WORDS, MISSING_WORDS
from sitefacts.html.page import Page
from sitefacts.values.lexicon import squash, words_of

_LOCALE = re.compile(r"(?!dp|gp|ip|pd|pr)[a-z]{2}(?:[-_][a-z]{2,4})?")
_EXTENSION = re.compile(r"\.(?:s?html?|php|aspx?|jsp)\Z")
_YEAR = re.compile(r"20[0-4]\d")
_SHORT_LINK = re.compile(r"(?=.*\d)[a-z0-9]{4,12}")
_ITEM_KEY = re.compile(r"(?:products?|item|article|job)?_?id|p|pid|product|item")
_SEARCH_KEYS = {"q", "s", "query", "search", "keyword", "keywords"}
_EMPTY_WORDS = {"old", "new", "copy", "of", "the", "and", "p"}


class Diversion(NamedTuple):
    reason: str
    place: str


class _Address:
    """The parts of a URL that name a thing: no scheme, host, locale, extension or tracking."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(canonical_url(url))
        self.path = [_EXTENSION.sub("", part) for part in unquote(parts.path).lower().split("/") if part]
        while self.path and _LOCALE.fullmatch(self.path[0]):
            del self.path[0]
        if self.path and self.path[-1] in ("index", "default", "home"):
            del self.path[-1]
        self.slug = self.path[-1] if self.path else ""
        self.query = dict(parse_qsl(parts.query.lower()))
        self.item = {value for key, value in self.query.items() if _ITEM_KEY.fullmatch(key)}
        numbers = {part for part in self.path if part.isdecimal()}
        codes = set(filter(_is_code, re.split(r"[\W_]+", " ".join(self.path))))
        self.ids = self.item | {
            each for each in numbers | codes if each == self.slug or not _YEAR.fullmatch(each)
        }

    def has(self, words: set[str]) -> bool:
        return any(squash(part) in words for part in self.path)


def find_diversion(page: Page, requested_url: str) -> Diversion | None:
    """Where the request ended, if that is not the item."""
    asked, reached = _Address(requested_url), _Address(page.url)
    if asked.path == reached.path and (asked.item == reached.item or not asked.item):
        return None
    if reached.has(LOGIN_WORDS) and not asked.has(LOGIN_WORDS):
        return Diversion("login_required", "a sign-in page")
    if squash(reached.slug) in MISSING_WORDS and len(reached.path) == 1:
        return Diversion("soft_404", "a page for missing addresses")
    place = _other_place(page, asked, reached) if asked.path or asked.item else None
    return Diversion("redirected_away", place) if place else None


def _other_place(page: Page, asked: _Address, reached: _Address) -> str | None:
    is_item = _declares_item(page)
    if not is_item and _SEARCH_KEYS & (reached.query.keys() - asked.query.keys()):
        return "a search"
    if not reached.path and not reached.item:
        return "the home page"
    if not is_item and not reached.item and reached.slug in asked.path[:-1] and reached.slug not in asked.ids:
        return "a category"
    if _keeps_identity(asked, reached):
        return None
    if not is_item and reached.has(BROWSING_WORDS) and not asked.has(BROWSING_WORDS):
        return "a category or a search"
    is_renamed = not (asked.ids and reached.ids) and _is_described_by(page, asked, reached)
    return None if is_renamed else "another item"


def _keeps_identity(asked: _Address, reached: _Address) -> bool:
    """Whether both addresses carry the same id or, where either has none, the same last part."""
    if not asked.ids or not reached.ids:
        return squash(asked.slug) == squash(reached.slug) and not asked.item
    own = asked.item or {each for each in asked.ids if each in asked.slug} or asked.ids
    return not own.isdisjoint(reached.ids)


def _is_described_by(page: Page, asked: _Address, reached: _Address) -> bool:
    """Whether the old address still describes the page, as it does after a slug is renamed."""
    codes = (thing.get(key) for thing in page.things for key in ("sku", "mpn", "productID"))
    if any(isinstance(code, str) and squash(code) == squash(asked.slug) for code in codes):
        return True
    old = set(words_of(asked.slug)) - set(words_of(" ".join(asked.ids)))
    if not old or asked.item or (len(asked.path) == 1 and _SHORT_LINK.fullmatch(asked.slug)):
        return True  # a bare number or a short link says nothing that the page could contradict
    new = set(words_of(reached.slug))
    name = " ".join(list(page.headings.values())[:2]) or page.title or ""
    lost = old - new - set(words_of(name)) - _EMPTY_WORDS
    is_shortened = new < old and len(new) >= 2
    is_reworded = len(old) >= 5 * len(lost) and not any(word[0].isdecimal() for word in lost)
    return is_shortened or is_reworded


def _is_code(word: str) -> bool:
    digits = sum(map(str.isdecimal, word))
    return (digits >= 3 and len(word) >= 4) or (digits >= 2 and len(word) >= 8)


def _declares_item(page: Page) -> bool:
    """Whether the markup is of one thing on offer, and not of a list."""
    names = {str(thing.get("name")) for thing in page.things if "offers" in thing}
    is_list = any(thing.get("@type") in ("ItemList", "CollectionPage") for thing in page.things)
    return page.opengraph.get("og:type") == "product" or (len(names) == 1 and not is_list)
