"""What a price is in and for, where a rule or a reviewer has chosen it in place of the extractor."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from turbohtml import Element, SelectorSyntaxError

from sitefacts.domain.comparison import spelled_basis
from sitefacts.domain.records import LABEL
from sitefacts.domain.verdicts import Evidence
from sitefacts.extraction.product.basis import Basis
from sitefacts.extraction.product.claims import TEXT, Claim, Offer
from sitefacts.extraction.product.embedded_json import read_application_state, read_platform_state
from sitefacts.extraction.product.heading import find_heading, find_price_box
from sitefacts.extraction.product.markup import Markup
from sitefacts.extraction.product.mentions import Mention
from sitefacts.extraction.product.region import Region
from sitefacts.extraction.product.stock import UNAVAILABLE
from sitefacts.extraction.product.visible_prices import VisiblePrices
from sitefacts.extraction.results import Finding
from sitefacts.html.page import Page
from sitefacts.settings.rules import Recipe
from sitefacts.values.money import find_amounts, same_amount

_OF_THE_PLACE = ("unit", "tax", "price_quantity")  # these hold however the amount there is read
_WITH_A_PRICE = (*_OF_THE_PLACE, "price_net")
FOLLOWING = (*_WITH_A_PRICE, "no_price")  # the fields that depend on which amount is the price


class Stated(NamedTuple):
    """What a page states with one price."""

    currencies: dict[str, Evidence]  # a sign such as $ can mean several
    fields: dict[str, Finding]  # its unit, tax, quantity and net amount, each only if it is certain

    def spelled(self) -> str:
        """As much as is certain, such as "USD per kg"."""
        currency = next(iter(self.currencies)) if len(self.currencies) == 1 else None
        return spelled_basis(
            {"currency": currency} | {name: each.value for name, each in self.fields.items()}
        )


class Prices:
    """The amounts of one page."""

    def __init__(self, page: Page, recipe: Recipe) -> None:
        self._page, self._recipe, self._locale = page, recipe, recipe.locale or page.language

    def stated_with(self, price: str, evidence: list[Evidence]) -> Stated:
        """Of the price as this evidence states it, whatever the page says of its other prices."""
        currencies: dict[str, Evidence] = {}
        claims: list[dict[str, Claim]] = []
        for cited in evidence:
            if offer := self._offer(cited):
                claims.append(offer.claims)
                if currency := offer.claims.get("currency"):
                    currencies[currency.value] = currency.evidence(Element.css_path)
            else:
                currencies |= dict.fromkeys(self._meanings(Decimal(price), cited.quote), cited)
                claims += self._shown(Decimal(price), cited)
        found = {name: _agreed([each[name] for each in claims if name in each]) for name in _WITH_A_PRICE}
        if found["tax"].value == "excluded":
            found["price_net"] = Finding(price, evidence)
        return Stated(currencies, {name: each for name, each in found.items() if each.value is not None})

    def variant_of(self, evidence: list[Evidence]) -> str | None:
        """Which variant the markup gives this price for, by its name or else its code."""
        offers = list(filter(None, map(self._offer, evidence)))
        names = [offer.value("variant") or " / ".join(offer.options.values()) for offer in offers]
        codes = [f"SKU {offer.value('sku')}" for offer in offers if offer.value("sku")]
        return next(filter(None, names + codes), None)

    def _offer(self, cited: Evidence) -> Offer | None:
        if cited.method in (TEXT, "css", LABEL):
            return None
        priced = (offer for offer in self._offers if "price" in offer.claims)
        return next(
            (each for each in priced if each.claims["price"].evidence(Element.css_path) == cited), None
        )

    def _meanings(self, price: Decimal, quote: str) -> Iterator[str]:
        for amount in find_amounts(quote, self._locale, self._recipe.currency):
            if price in amount.readings(locale_is_sure=False):
                yield from amount.currencies

    def _shown(self, price: Decimal, cited: Evidence) -> list[dict[str, Claim]]:
        """What the text says with the amount. A value from an attribute or a script may be shown anywhere."""
        place = self._element(cited)
        visible = self._visible
        mentions = _of_amount(visible, price, place)
        if place and not mentions:  # it stands outside the product's box
            visible = self._read(place)
            mentions = _of_amount(visible, price, place)
        return list(map(Basis(visible).of, mentions))

    def _element(self, cited: Evidence) -> Element | None:
        if cited.method in (TEXT, "css", LABEL) and " @ " not in cited.locator:
            with suppress(SelectorSyntaxError):
                return self._page.document.select_one(cited.locator)
        return None

    def _read(self, start: Element | None) -> VisiblePrices:
        region = Region(self._page, start)
        return VisiblePrices(region, self._locale, self._recipe.currency, locale_is_sure=False)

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
        return self._read(heading.element if heading else find_price_box(self._page))


def _of_amount(visible: VisiblePrices, price: Decimal, place: Element | None) -> list[Mention]:
    """A typed value cites the amount's whole line, and a rule may cite a part of the amount."""
    return [
        mention
        for mention in visible.mentions
        if price in mention.claim.readings and (place is None or _overlap(place, mention.element))
    ]


def _overlap(one: Element, other: Element) -> bool:
    return one == other or one in other.ancestors or other in one.ancestors


def _agreed(claims: list[Claim]) -> Finding:
    if len({claim.value for claim in claims}) != 1:
        return Finding()
    return Finding(claims[0].json_value, [claims[0].evidence(Element.css_path)])


def rebase(
    findings: dict[str, Finding],
    former: Finding,
    prices: Prices | None,
    given: Collection[str],
    *,
    is_doubted: bool,
) -> None:
    """Give a product's price the basis that is stated with it, less what belonged to the `former` price.

    The fields in `given` are a rule's or a reviewer's, and stay. One that `findings` lacks is not added.
    Without `prices`, nothing is read anew.
    """
    price, changed = findings["price"], dict[str, Finding]()
    is_another = not same_amount(price.value, former.value)
    if is_another:
        locators = [[each.locator for each in finding.evidence] for finding in (former, price)]
        is_in_place = price.value is not None and locators[0] == locators[1]
        changed = {name: Finding() for name in (("price_net",) if is_in_place else _WITH_A_PRICE)}
    # The extractor has read the basis of its own price, unless it could not choose one.
    if prices and price.value is not None and (is_another or is_doubted):
        stated = prices.stated_with(price.value, price.evidence).fields
        changed |= {
            name: each for name, each in stated.items() if is_another or _value(findings, name) is None
        }
    if is_another:
        changed |= _without_other_amounts(findings, changed)
    findings.update({name: each for name, each in changed.items() if name in findings and name not in given})


def _without_other_amounts(findings: dict[str, Finding], changed: dict[str, Finding]) -> dict[str, Finding]:
    """Breaks stay if they start from the new price, and a list price if the basis is the same."""
    stale = []
    if any(name in changed and changed[name].value != _value(findings, name) for name in _OF_THE_PLACE):
        stale.append("list_price")
    amounts = (findings["price"].value, changed["price_net"].value)
    tiers = _value(findings, "tiers")
    first = tiers[0] if isinstance(tiers, list) and tiers and isinstance(tiers[0], dict) else {}
    if tiers and not any(amount and same_amount(first.get("price"), amount) for amount in amounts):
        stale.append("tiers")
        if _value(findings, "min_order") == first.get("quantity"):
            stale.append("min_order")
    return {name: Finding() for name in stale}


def why_no_price(findings: dict[str, Finding]) -> Finding:
    """`no_price`, as a product's other values have it."""
    if _value(findings, "price") is not None:
        return Finding()
    if _value(findings, "price_low") is not None:
        return Finding("range", findings["price_low"].evidence)
    if _value(findings, "no_price") == "on_request":
        return findings["no_price"]
    if _value(findings, "availability") in UNAVAILABLE:
        return Finding("sold_out", findings["availability"].evidence)
    return Finding()


def _value(findings: dict[str, Finding], name: str) -> Any:
    return findings[name].value if name in findings else None
