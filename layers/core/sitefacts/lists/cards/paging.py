"""A list's next page."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from turbohtml import Axis, Element

from sitefacts.domain.urls import canonical_url
from sitefacts.html.links import locate
from sitefacts.html.page import Page
from sitefacts.html.text import text_prefix
from sitefacts.lists.cards.keys import is_on_site
from sitefacts.lists.cards.words import PAGER
from sitefacts.values.lexicon import words_of

MAX_LINKS = 20_000
MAX_LABEL_CHARS = 60
MAX_OTHER_WORDS = 3  # after "next" or "load more"
PAGER_LEVELS = 4
MAX_CANDIDATES = 10
MAX_NUMBERED = 2000

_NEXT_ADDRESSES = ("data-next-url", "data-next", "data-next-page", "data-next-link")
_ADDRESS_NAME = re.compile(r"url|.href|link|next|onclick|value")
_ADDRESS = re.compile(r"""(?:\A|location(?:\.href)? ?= ?["'])((?:https?:|/|\?)[^"'\s]*)""")
_NEXT_NAME = re.compile(r"(?<![a-z])next(?![a-z])|Next(?![a-z])")
_MORE_NAME = re.compile(r"load[-_]?more", re.IGNORECASE)
_CONTROLS = ", ".join(
    ["a[href]", "button", "option[value*=page i]", *(f"[{name}]" for name in ("data-url", *_NEXT_ADDRESSES))]
)
_PAGE_NAMES = r"p|pg|pn|\w*page\w*|pagina|seite|strona|strana|sida|side|sivu|sayfa|oldal|pagen_\d"
_PAGE_PARAMETER = re.compile(
    rf"(?!.*(?:size|per|limit|count|type|id\Z))(?:.*[-\[.])?(?:{_PAGE_NAMES})\]?", re.IGNORECASE
)
_OFFSET_PARAMETER = re.compile(r"start\w*|offset|skip|from|begin\w*|nao|no", re.IGNORECASE)
_PAGE_IN_PATH = re.compile(
    r"[/_,-](?:(?:page|pagina|seite|strona|strana|sida)[-_/=]?|p[-_=]?|pg[-_]?)(\d{1,4})(?=/?\Z|\.html?\Z)",
    re.IGNORECASE,
)
_PAGER_NAME = re.compile(
    r"pagin|pager|paging|page-?(?:numbers|nav|links|list|item)|\bpages\b|load-?_?more", re.IGNORECASE
)
_CURSOR = re.compile(r"[?&](?:after|cursor|\w*token)=", re.IGNORECASE)
_CURRENT = "[aria-current], [class*=current i], [class*=active i], [class*=selected i]"
_ARROWS = frozenset({">", "›", "→", "❯", "▶", "►", "⟩", "〉", "＞"})
_DOUBLE_ARROWS = frozenset({"»", ">>"})  # which may lead to the last page


class _Place(NamedTuple):
    """Where in a list an address is."""

    path: str  # without the page's number
    page: int | None
    offset: int | None
    filters: frozenset[tuple[str, str]]

    def is_after(self, other: "_Place") -> bool:
        if self.page is not None and other.page is not None:
            return self.page > other.page
        return bool(self.page) or (self.offset or 0) > (other.offset or 0)

    @property
    def is_numbered(self) -> bool:
        return self.page is not None or self.offset is not None


def find_next(page: Page, cards: set[Element]) -> str | None:
    """The page after this one, by the surest sign that the page has. No link within a card is one."""
    filters = _place(canonical_url(page.url)).filters
    candidates = list(islice(_Pager(page, cards).candidates(), MAX_CANDIDATES if filters else 1))
    # Many themes leave the filters and the order out of rel=next.
    return next(
        (url for url in candidates if filters <= _place(canonical_url(url)).filters),
        next(iter(candidates), None),
    )


def is_paged(page: Page, cards: set[Element]) -> bool:
    """Whether the page is one of several."""
    return _place(page.url).is_numbered or find_next(page, cards) is not None


def is_after_first(page: Page) -> bool:
    """Whether its address names a later page. WordPress's ?p=123 is no page's number, but a post's."""
    place = _place(page.url)
    return bool(place.path or place.filters) and ((place.page or 0) > 1 or bool(place.offset))


def forward_link(page: Page, href: str) -> str | None:
    """A link as a URL, unless it leads off the site, to this page or to an earlier one."""
    located = locate(href.strip(), page.base_url) if href.strip()[:1] not in ("", "#") else None
    here = locate(page.url, page.url)
    if not located or not is_on_site(page, located[1]) or (here and here[0] == located[0]):
        return None
    place, own = _place(located[0]), _place(page.url)
    if place.is_numbered and own.is_numbered and not place.is_after(own):
        return None
    is_first = (
        own.is_numbered and not place.is_numbered and place.path == own.path and place.filters <= own.filters
    )
    return None if is_first else located[1].partition("#")[0]


class _Pager:
    def __init__(self, page: Page, cards: set[Element]) -> None:
        self._page, self._cards = page, cards
        self._here = _place(page.url)
        self._marked: dict[Element, int | None] = {}
        self._paths = {_place(address.geturl()).path for address in page.addresses}
        controls = page.content.select(_CONTROLS)[:MAX_LINKS]
        self._labels = {each: text_prefix(each, MAX_LABEL_CHARS) for each in controls}

    def candidates(self) -> Iterator[str]:
        for link in self._page.document.select("link[rel~=next i][href], a[rel~=next i][href]"):
            if url := self._forward(link):
                yield url
        said = [(each, label) for each in self._labels if (label := self._says(each))]
        yield from self._steps([each for each, label in said if label == "next"], is_plain=True)
        yield from self._numbered()
        yield from self._steps([each for each, label in said if label == "more"])
        yield from self._addressed()
        yield from self._steps([each for each, text in self._labels.items() if text in _DOUBLE_ARROWS])

    def _forward(self, control: Element) -> str | None:
        is_off = control.matches("[disabled], [aria-disabled=true], .disabled, .disabled > *")
        if is_off or not self._cards.isdisjoint((control, *control.ancestors)):
            return None
        return next(filter(None, (forward_link(self._page, href) for href in _hrefs(control))), None)

    def _says(self, control: Element) -> str | None:
        """Whether a control is called "next" or "more", by its words, its arrow or its class."""
        text = self._labels[control]
        image = None if text else control.select_one("img[alt]")
        for label in (text, control.attr("aria-label"), control.attr("title"), image and image.attr("alt")):
            words = words_of(label[:MAX_LABEL_CHARS]) if label else []
            if (phrase := PAGER.opening(words)) and len(words) <= phrase.end + MAX_OTHER_WORDS:
                return phrase.label
        near = (control, *control.find_all(axis=Axis.ANCESTORS, limit=1))
        names = " ".join(each.attr("class") or "" for each in near)
        if text in _ARROWS or (_NEXT_NAME.search(names) and not text.isdecimal()):
            return "next"
        return "more" if _MORE_NAME.search(names) or any(map(control.attr, _NEXT_ADDRESSES)) else None

    def _steps(self, controls: list[Element], *, is_plain: bool = False) -> Iterator[str]:
        """Those that lead to more of this list, and not to the next slide or to another category."""
        for control in controls:
            if url := self._forward(control):
                place = _place(url)
                is_here = place.path in self._paths
                is_below = any(path and place.path.startswith(f"{path}/") for path in self._paths)
                is_scripted = control.attr("href") in (None, "#")
                if (
                    _is_in_pager(control)
                    or (place.is_numbered and (is_here or is_scripted or (is_plain and "?" in url)))
                    or (is_plain and (is_here or is_below) and _is_one_phrase(self._labels[control]))
                    or (is_here and _CURSOR.search(url))
                ):
                    yield url

    def _numbered(self) -> Iterator[str]:
        """The link whose number follows that of the current page."""
        numbers = ((control, _number(text) or 0) for control, text in self._labels.items())
        for control, number in islice((each for each in numbers if each[1] > 1), MAX_NUMBERED):
            if url := self._forward(control):
                place = _place(url)
                is_pager = _is_in_pager(control) or (place.is_numbered and place.path in self._paths)
                if is_pager and number == self._current(control) + 1:
                    yield url

    def _current(self, control: Element) -> int:
        """The number that a pager marks or leaves without a link, or else that of the address."""
        for box in control.find_all(axis=Axis.ANCESTORS, limit=2):
            if box not in self._marked:
                self._marked[box] = _marked_number(box)
            if number := self._marked[box]:
                return number
        return self._here.page or (0 if self._here.offset else 1)

    def _addressed(self) -> Iterator[str]:
        """Any link to this list with the next number, whatever it is called."""
        number = (self._here.page or 1) + 1
        for control in self._labels:
            if str(number) in (control.attr("href") or "") and (url := self._forward(control)):
                place = _place(url)
                if place.page == number and place.path in self._paths and place.filters <= self._here.filters:
                    yield url


def _hrefs(control: Element) -> Iterator[str]:
    """A link's address, and those that a button keeps for its script under any name."""
    yield control.attr("href") or ""
    for name in control.attrs:
        if _ADDRESS_NAME.search(name) and (found := _ADDRESS.search(control.attr(name) or "")):
            yield found[1]


def _is_one_phrase(label: str) -> bool:
    words = words_of(label)
    return (phrase := PAGER.opening(words)) is not None and phrase.end == len(words)


def _marked_number(pager: Element) -> int | None:
    unlinked = pager.select(":is(span, b, strong, li, em):not(a *, :has(a))")
    texts = (text_prefix(each, MAX_LABEL_CHARS) for each in (*pager.select(_CURRENT), *unlinked))
    return next(filter(None, map(_number, islice(texts, MAX_CANDIDATES))), None)


def _number(label: str) -> int | None:
    """That of a link such as "2" or "Page 2"."""
    found = re.fullmatch(r"(?:[^\W\d]{2,8} ?|\[)?([0-9]{1,4})\]?", label)
    return int(found[1]) if found else None


def _is_in_pager(control: Element) -> bool:
    above = (control, *control.find_all(axis=Axis.ANCESTORS, limit=PAGER_LEVELS))
    names = (
        each.attr(name) or ""
        for each in above
        if each.tag != "body"
        for name in ("class", "id", "aria-label")
    )
    return any(map(_PAGER_NAME.search, names))


def _place(url: str) -> _Place:
    address = urlsplit(url)
    in_path = _PAGE_IN_PATH.search(address.path)
    page, offset, filters = int(in_path[1]) if in_path else None, None, set()
    for name, value in parse_qsl(address.query):
        is_count = value.isascii() and value.isdecimal() and len(value) < 8
        if is_count and _PAGE_PARAMETER.fullmatch(name):
            page = int(value)
        elif is_count and _OFFSET_PARAMETER.fullmatch(name):
            offset = int(value)
        else:
            filters.add((name, value))
    path = _PAGE_IN_PATH.sub("", address.path).removesuffix(".html").rstrip("/")
    return _Place(path, page, offset, frozenset(filters))
