"""The element that names a page's subject. The product's part of the page is read from there."""

from collections.abc import Iterator
from itertools import islice, starmap
from typing import NamedTuple

from turbohtml import Axis, Element, Text

from sitefacts.extraction.product.cards import is_card, is_elsewhere
from sitefacts.extraction.product.claims import Declared
from sitefacts.html.page import Page
from sitefacts.html.text import VisibleText, text_prefix, tidy
from sitefacts.values.lexicon import likeness, squash
from sitefacts.values.money import find_amounts

MAX_NAME_CHARS = 300
MAX_CANDIDATES = 60  # of each kind
MAX_NODES = 20_000

_NAMING = ("h1, h2, h3", "[itemprop=name], [class*=title i], [class*=name i], [id*=name i], [id*=title i]")
_RANKS = {"h1": 0.3, "h2": 0.15, "h3": 0.05, "li": -0.2}
_PRICED = "[class*=price i], [id*=price i], [class*=preis i], [class*=prix i], [class*=prec i]"
_HOME_LINK = 'a[href="/"]'


class Heading(NamedTuple):
    element: Element
    text: str


def find_heading(page: Page, products: list[Declared]) -> Heading | None:
    """A top-level heading that fits the page's titles and markup or, with none, any text that does."""
    search = _Search(page, products)
    fits = {each: search.fit(each) for each in starmap(Heading, page.headings.items())}
    ranked = sorted(fits, key=fits.__getitem__, reverse=True)
    top = ranked[0] if ranked else None
    if top and fits[top] > 0.75:
        return top
    if top and fits[top] > 0.4 and len(ranked) <= 2:
        close = (each for each in ranked if len(ranked) > 1 and fits[each] > fits[top] - 0.25)
        return next(filter(search.is_priced, close), top)
    found = search.weigh(search.naming_elements())
    if max(found.values(), default=0) < 1.1:
        found |= search.weigh(search.quoted_texts())
    return max(found, key=found.__getitem__, default=top)


def find_price_box(page: Page) -> Element | None:
    """The first price that is in no card, menu or banner: where to read from if no heading leads to one."""
    for element in page.content.select(_PRICED)[: 3 * MAX_CANDIDATES]:
        is_price = _holds_price(text_prefix(element, 60))
        if is_price and not element.closest("header") and page.visibility.shows(element):
            above = [element, *element.find_all(axis=Axis.ANCESTORS)][:-2]
            if not any(map(is_elsewhere, above)) and not any(is_card(node, page) for node in above[:8]):
                return element
    return None


def title_of(page: Page) -> Heading | None:
    """The title, as the name of a product that has no other."""
    element = page.document.select_one("title")
    return Heading(element, page.title) if element and page.title else None


class _Search:
    def __init__(self, page: Page, products: list[Declared]) -> None:
        self._page = page
        declared = {each.name for each in products if each.name and not each.listed}
        self._names = [*page.titles, *(declared if len(declared) <= 2 else ())]
        main = page.document.select_one("main")
        self._has_main = bool(main and main.select_one("h1, h2"))

    def fit(self, heading: Heading) -> float:
        """How like the page's names a text is, less what speaks against its place."""
        element, text = heading
        alike = self._likeness(text)
        if self._is_site_name(heading):
            return alike - 0.7
        return alike - 0.45 * (self._has_main and not element.closest("main"))

    def weigh(self, candidates: Iterator[Heading]) -> dict[Heading, float]:
        """A name is repeated in crumbs, tabs and reviews. The one that matters has a price after it."""
        weights = {}
        fitting = (
            each for each in candidates if self._likeness(each.text) > 0.5 and self._stands_alone(each)
        )
        for each in islice(fitting, 8):
            is_priced = self.is_priced(each)
            if self._likeness(each.text) > (0.55 if is_priced else 0.65):
                weights[each] = self.fit(each) + _RANKS.get(each.element.tag, 0) + 0.45 * is_priced
                if weights[each] > 1.4:
                    break
        return weights

    def is_priced(self, heading: Heading) -> bool:
        above = (heading.element, *islice(heading.element.ancestors, 4))
        after = (sibling for node in above for sibling in node.next_siblings)
        visible = VisibleText(after, skip=self._page.visibility.hides, max_chars=400, max_nodes=400)
        return _holds_price(visible.marked)

    def naming_elements(self) -> Iterator[Heading]:
        for selector in _NAMING:
            for element in self._page.content.select(selector)[:MAX_CANDIDATES]:
                yield Heading(element, text_prefix(element, MAX_NAME_CHARS))

    def quoted_texts(self) -> Iterator[Heading]:
        """Texts that the page's titles repeat, whatever their element."""
        names = "\n".join(self._names).lower()
        for node in islice(self._page.content.descendants, MAX_NODES if names else 0):
            if type(node) is Text and 3 < len(text := node.data.strip()) < MAX_NAME_CHARS:
                parent = node.parent
                if text[:12].lower() in names and isinstance(parent, Element):
                    yield Heading(parent, tidy(text))

    def _likeness(self, text: str) -> float:
        return max((likeness(text, name) for name in self._names), default=0)

    def _stands_alone(self, heading: Heading) -> bool:
        """Whether a text is no link, crumb or menu entry. A heading that a script will reveal counts."""
        element = heading.element
        if element.closest("a, option, button") or self._links_away(element) or self.fit(heading) < 0.35:
            return False
        above = element.find_all(axis=Axis.ANCESTORS, limit=5)
        is_shown = self._page.visibility.shows(element) and not any(map(is_elsewhere, (element, *above)))
        return is_shown or element.tag == "h1"

    def _links_away(self, element: Element) -> bool:
        link = element.select_one("a[href]")
        is_whole = link is not None and text_prefix(link, 50) == text_prefix(element, 50)
        return link is not None and is_whole and self._page.leads_away(link.attr("href") or "")

    def _is_site_name(self, heading: Heading) -> bool:
        element, text = heading
        if element.closest(f"{_HOME_LINK}, nav, footer, body > header") or element.select_one(_HOME_LINK):
            return True
        hosts = (part for url in self._page.addresses for part in (url.hostname or "").split("."))
        return text == self._page.opengraph.get("og:site_name") or squash(text) in map(squash, hosts)


def _holds_price(text: str) -> bool:
    return any(amount.sign and amount.value for amount in find_amounts(text))
