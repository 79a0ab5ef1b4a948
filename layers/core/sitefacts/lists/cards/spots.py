"""The places where a page shows a price, or would."""

import re
from collections.abc import Iterator

from turbohtml import Element

from sitefacts.extraction.product.price_words import ON_REQUEST, PRICES, SIGN_IN
from sitefacts.extraction.product.shop_words import STOCK
from sitefacts.html.page import Page
from sitefacts.html.text import VisibleText, text_prefix
from sitefacts.values.lexicon import words_of
from sitefacts.values.money import find_amounts

MAX_LINE_CHARS = 300  # a longer line is prose
MAX_LABEL_CHARS = 50
MAX_PRICE_CHARS = 30

_PRICE_ELEMENTS = "[class*=price i], [class*=preis i], [itemprop=price]"
_DIGIT = re.compile(r"\d")


def find_spots(page: Page) -> list[Element]:
    """The elements of amounts of money, of "sold out" and "price on request", and those styled as prices.

    Hidden ones count, since many shops reveal their list by a script.
    """
    styled = page.content.select(_PRICE_ELEMENTS)
    short = [each for each in styled if len(text_prefix(each, MAX_PRICE_CHARS)) < MAX_PRICE_CHARS]
    return list(dict.fromkeys([*_stated(page), *short]))


def _stated(page: Page) -> Iterator[Element]:
    visible = VisibleText(page.content, skip=lambda element: element.tag == "select")
    known: dict[str, list[tuple[int, int]]] = {}
    at = 0
    for line in visible.marked.split("\n"):
        if line not in known:
            known[line] = _prices_in(line, page.language)
        yield from (visible.element_around(at + start, at + end) for start, end in known[line])
        at += len(line) + 1


def _prices_in(line: str, locale: str | None) -> list[tuple[int, int]]:
    if len(line) <= MAX_LINE_CHARS and _DIGIT.search(line):
        amounts = find_amounts(line, locale)
        return [
            (each.start, each.end)
            for each in amounts
            if each.sign or each.text.endswith((",-", ".-", ",–", ".–"))
        ]
    words = words_of(line) if len(line) <= MAX_LABEL_CHARS else []
    is_withheld = bool(words) and PRICES.search(line) and SIGN_IN.search(line)
    is_sold_out = (phrase := STOCK.opening(words)) is not None and phrase.label == "out_of_stock"
    return [(0, len(line))] if is_sold_out or ON_REQUEST.find(words) or is_withheld else []
