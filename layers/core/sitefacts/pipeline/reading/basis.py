"""What one of a page's prices is in and for: the currency and the unit that are stated with it."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from turbohtml import Element

from sitefacts.extraction.product.claims import TEXT, Claim, Offer
from sitefacts.extraction.product.embedded_json import read_application_state, read_platform_state
from sitefacts.extraction.product.heading import find_heading, find_price_box
from sitefacts.extraction.product.markup import Markup
from sitefacts.extraction.product.region import Region
from sitefacts.extraction.product.visible_prices import VisiblePrices
from sitefacts.html.page import Page
from sitefacts.settings.rules import Recipe
from sitefacts.values.money import find_amounts

Citation = dict[str, str]


class Basis(NamedTuple):
    """Each by value, with its evidence. A sign such as $ can mean several currencies."""

    currencies: dict[str, Citation]
    units: dict[str, Citation]

    def spelled(self) -> str:
        """As much as is certain, such as "USD per kg"."""
        currency = list(self.currencies) if len(self.currencies) == 1 else []
        unit = ["per", *self.units] if len(self.units) == 1 else []
        return " ".join(currency + unit)


class Prices:
    """The amounts of one page."""

    def __init__(self, page: Page, recipe: Recipe) -> None:
        self._page, self._recipe, self._locale = page, recipe, recipe.locale or page.language

    def basis(self, price: str, evidence: list[Citation]) -> Basis:
        """Of the price as this evidence states it, whatever the page says of its other prices."""
        basis = Basis({}, {})
        for cited in evidence:
            if offer := self._offer(cited):
                basis.currencies.update(_cited(offer.claims.get("currency")))
                basis.units.update(_cited(offer.claims.get("unit")))
            else:
                basis.currencies.update(dict.fromkeys(self._meanings(Decimal(price), cited["quote"]), cited))
                basis.units.update(_cited(self._shown_unit(Decimal(price), cited)))
        return basis

    def _offer(self, cited: Citation) -> Offer | None:
        priced = (offer for offer in self._offers if "price" in offer.claims)
        return next(
            (each for each in priced if vars(each.claims["price"].evidence(Element.css_path)) == cited), None
        )

    def _meanings(self, price: Decimal, quote: str) -> Iterator[str]:
        for amount in find_amounts(quote, self._locale, self._recipe.currency):
            if price in amount.readings(locale_is_sure=False):
                yield from amount.currencies

    def _shown_unit(self, price: Decimal, cited: Citation) -> Claim | None:
        for mention in self._visible.mentions if cited["method"] == TEXT else ():
            # A typed value cites its whole line, which may hold the amount's element.
            if price in mention.claim.readings and mention.element.css_path().startswith(cited["locator"]):
                return mention.unit
        return None

    @cached_property
    def _markup(self) -> Markup:
        return Markup(self._page, self._locale)

    @cached_property
    def _offers(self) -> list[Offer]:
        page, locale = self._page, self._locale
        states = read_platform_state(page, locale) + read_application_state(page, locale, page.titles)
        return [offer for product in self._markup.products + states for offer in product.offers]

    @cached_property
    def _visible(self) -> VisiblePrices:
        heading = find_heading(self._page, self._markup.products)
        region = Region(self._page, heading.element if heading else find_price_box(self._page))
        return VisiblePrices(region, self._locale, self._recipe.currency, locale_is_sure=False)


def _cited(claim: Claim | None) -> dict[str, Citation]:
    return {claim.value: vars(claim.evidence(Element.css_path))} if claim else {}
