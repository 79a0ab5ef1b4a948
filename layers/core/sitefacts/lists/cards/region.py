"""A card as a product's part of a page, so that it is read by the code that reads a product's page."""

from collections.abc import Iterator
from functools import cached_property

from turbohtml import Element

from sitefacts.extraction.product.region import Passage, Region
from sitefacts.html.page import Page
from sitefacts.html.text import text_prefix
from sitefacts.lists.cards.boxes import Box
from sitefacts.values.lexicon import words_of


class CardRegion(Region):
    """All of a card but its name, in one passage: a price may as well stand above the name as below it."""

    def __init__(self, card: Box, spots: set[Element]) -> None:
        """`spots` are the elements of the page's prices."""
        name = card.name.element if card.name and not card.name.path else None
        # The region counts no text within its heading, so the card itself cannot stand in for a name.
        super().__init__(card.page, name or card.element.select_one("*") or card.element)
        self._card = card
        self._name = card.name.value if card.name else ""
        own = spots.intersection(card.element.select("*"))
        self._is_priced_beside_name = any(
            self._name not in text_prefix(each, len(self._name) + 1) for each in own
        )

    @cached_property
    def name_words(self) -> frozenset[str]:
        return frozenset(words_of(self._name))

    def widen(self) -> Iterator[list[Passage]]:
        yield self._add(list(self._card.element), self._card.element, before=False)

    def is_about_another(self, element: Element, passage: Passage | None = None, at: int = 0) -> bool:
        return False

    def _skip(self, element: Element) -> bool:
        return (
            element.tag in ("select", "dialog")
            or self.page.visibility.hides(element)
            or self._is_name(element)
        )

    def _is_name(self, element: Element) -> bool:
        """An amount in a name, as in "$25 gift card", is no price. Cards often repeat their name."""
        return self._is_priced_beside_name and text_prefix(element, len(self._name) + 1) == self._name


class EmptyRegion(Region):
    """That of a product which only markup or a script states."""

    def __init__(self, page: Page) -> None:
        super().__init__(page, page.document.select_one("head"))

    def widen(self) -> Iterator[list[Passage]]:
        yield []
