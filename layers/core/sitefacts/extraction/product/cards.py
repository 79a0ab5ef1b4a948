"""Telling the parts of a page that show other products, or no product."""

import re
from functools import lru_cache
from itertools import islice, takewhile

from turbohtml import Axis, Element, Text

from sitefacts.extraction.product.shop_words import BUY, ELSEWHERE
from sitefacts.html.page import Page
from sitefacts.html.text import text_prefix
from sitefacts.values.lexicon import words_of_classes

MAX_CARD_CHARS = 400
_ELSEWHERE_TAGS = frozenset({"nav", "footer", "dialog"})

_CENTS = re.compile(r"\d[.,]\d\d(?!\d)")
_CARD_CLASS = re.compile(r"card|tile|teaser|slide|(?:product|grid|list)[-_]*item", re.IGNORECASE)
_ELSEWHERE_STEMS = re.compile("|".join(ELSEWHERE.stems))


def is_elsewhere(element: Element) -> bool:
    """Whether an element's tag, class or id says that it is not about the page's main product."""
    if (classes := element.attr("class")) and _names_elsewhere(classes[:300]):
        return True
    name = element.attr("id")
    return bool(name and _names_elsewhere(name[:300])) or element.tag in _ELSEWHERE_TAGS


@lru_cache(maxsize=8192)
def _names_elsewhere(names: str) -> bool:
    lowered = names.lower()
    if "price" in lowered or not _ELSEWHERE_STEMS.search(lowered):
        return False
    return any(map(ELSEWHERE.find, words_of_classes(names)))


def is_card(element: Element, page: Page, *, is_beside_heading: bool = False) -> bool:
    """Whether an element is a small box that leads to another page, by its picture or by its title."""
    if element.tag == "a":
        return _leads_away(element, page) and not BUY.labels(text_prefix(element, 100))
    links = element.select("a")
    if not 0 < len(links) <= 8 or not (links := [link for link in links if _leads_away(link, page)]):
        return False
    if len(text := text_prefix(element, MAX_CARD_CHARS)) == MAX_CARD_CHARS:
        return _is_long_card(element, links[0])
    if any(map(_is_title, links)):
        return True
    picture = next((link for link in links if link.select_one("img")), None)
    if picture and (_repeats(element) or not _follows_price(picture, element)):
        return True
    if not any(label and text.startswith(label) for label in (text_prefix(link, 100) for link in links)):
        return False
    is_shaped = element.tag in ("li", "article") or _CARD_CLASS.search(element.attr("class") or "")
    return bool(is_shaped) or _repeats(element) or (not is_beside_heading and _follows_subheading(element))


def _is_title(link: Element) -> bool:
    """A heading that only holds a link somewhere, as to a lender under the price, is not a card's."""
    heading = link.closest("h2, h3, h4, h5")
    if heading:
        return 2 * len(text_prefix(link, 200)) >= len(text_prefix(heading, 200))
    return link.select_one("h2, h3, h4") is not None


def _is_long_card(element: Element, link: Element) -> bool:
    """A box with more to say is a card only in a row of priced ones."""
    alike = _alike(element)
    if len(alike) < 3 or not (link.select_one("img, h2, h3, h4, span") or link.closest("h2, h3, h4")):
        return False
    texts = (text_prefix(each, 3 * MAX_CARD_CHARS) for each in alike[:3])
    return all(len(text) < 3 * MAX_CARD_CHARS and _CENTS.search(text) for text in texts)


def _leads_away(link: Element, page: Page) -> bool:
    return page.leads_away(link.attr("href") or "#")


def _follows_price(link: Element, box: Element) -> bool:
    """A card opens with its picture. One after the price is a logo, as of a lender or a carrier."""
    before = takewhile(link.__ne__, box.descendants)
    return any(type(node) is Text and _CENTS.search(node.data) for node in before)


def _follows_subheading(element: Element) -> bool:
    last = element.find(axis=Axis.PREVIOUS_SIBLINGS)
    return last is not None and last.tag in ("h2", "h3")


def _repeats(element: Element) -> bool:
    """Whether an element is one of several siblings of a kind, as tiles are."""
    return (
        element.tag in ("div", "tr")
        and sum(each.select_one("a") is not None for each in _alike(element)) >= 2
    )


def _alike(element: Element) -> list[Element]:
    """The first few of its parent's children that have its tag and its classes."""
    kind = (element.tag, element.attr("class"))
    siblings = (each for each in islice(element.parent or (), 2000) if isinstance(each, Element))
    return list(islice((each for each in siblings if (each.tag, each.attr("class")) == kind), 6))
