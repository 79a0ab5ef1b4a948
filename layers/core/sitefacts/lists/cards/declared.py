"""The products that a list's markup and scripts state, and which card each belongs to."""

from collections import defaultdict
from functools import cached_property
from urllib.parse import urlsplit

from turbohtml import Element

from sitefacts.extraction.product.claims import Declared
from sitefacts.extraction.product.markup import Markup
from sitefacts.html.linked_data import Datum
from sitefacts.html.page import Page
from sitefacts.lists.cards.boxes import Box
from sitefacts.lists.cards.keys import item_url
from sitefacts.lists.cards.state import read_state_list
from sitefacts.values.lexicon import squash


class Declarations:
    def __init__(self, page: Page, locale: str | None) -> None:
        self._page, self._locale = page, locale
        markup = Markup(page, locale, most_products=None)  # a list that was cut short would lose items
        self.types = markup.types
        self.marked = [each for each in markup.products if each.method != "opengraph" and each.name]

    @cached_property
    def embedded(self) -> list[Declared]:
        return read_state_list(self._page, self._locale)

    def whole_list(self) -> list[Declared]:
        """The list of a page that shows no cards."""
        priced = [each for each in self.marked if _is_priced(each)]
        is_list = len({(each.name, each.url) for each in priced}) > 1 or any(each.listed for each in priced)
        return self.marked if is_list else self.embedded

    def at(self, item: Datum) -> Declared | None:
        return self._by_place.get((item.block.element, item.at("name").path))

    @cached_property
    def _by_place(self) -> dict[tuple[Element, str], Declared]:
        return {(each.element, each.claims["name"].path): each for each in self.marked}

    def of_cards(self, cards: list[Box], products: list[Declared]) -> dict[Box, list[Declared]]:
        """Each card's declarations: by their place within it, else their address, else a name of its own."""
        by_mark: dict[object, list[Box]] = defaultdict(list)
        for card in cards:
            name = card.name and squash(card.name.value)
            for mark in filter(None, {card.element, card.url, _path(card.url), name}):
                by_mark[mark].append(card)
        found: dict[Box, list[Declared]] = defaultdict(list)
        for product in products:
            url = item_url(self._page, product.url) if product.url else None
            marks = (*_around(product.element), url, _path(url), squash(product.name))
            if owners := next((by_mark[mark] for mark in marks if len(by_mark.get(mark, ())) == 1), None):
                found[owners[0]].append(product)
        return {card: each for card, each in found.items() if _are_of_one_product(each)}


def _is_priced(product: Declared) -> bool:
    return any("price" in offer.claims or "price_low" in offer.claims for offer in product.offers)


def _around(element: Element) -> list[object]:
    return [] if element.tag == "script" else [element, *element.ancestors]


def _path(url: str | None) -> str | None:
    return urlsplit(url).path.rstrip("/") if url else None


def _are_of_one_product(products: list[Declared]) -> bool:
    return len({(each.method, each.url) for each in products}) == len({each.method for each in products})
