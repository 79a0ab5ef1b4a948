"""The main product of a page, with evidence for each field."""

from copy import copy

from turbohtml import Element

from sitefacts.domain.product_schema import FIELDS
from sitefacts.domain.verdicts import Doubt, Extraction
from sitefacts.extraction.product.addresses import fill_addresses
from sitefacts.extraction.product.claims import TEXT, Declared, Draft
from sitefacts.extraction.product.classifier import POSSIBLE, SURE, Classifier
from sitefacts.extraction.product.currency import expected_currency, fill_currency
from sitefacts.extraction.product.each_variant import each_variant
from sitefacts.extraction.product.embedded_json import read_application_state, read_platform_state
from sitefacts.extraction.product.heading import find_heading, find_price_box, title_of
from sitefacts.extraction.product.identifiers import fill_name, fill_numbers, meets_pin
from sitefacts.extraction.product.main_product import main_products
from sitefacts.extraction.product.markup import Markup
from sitefacts.extraction.product.mentions import Mention
from sitefacts.extraction.product.no_price import (
    NEEDS_JAVASCRIPT,
    PRICE_MISSING,
    WITHOUT_PRICE,
    waiting_for_scripts,
)
from sitefacts.extraction.product.options import Options
from sitefacts.extraction.product.places import exact_places, selector_of, taught_price, usual_price
from sitefacts.extraction.product.pricing import Pricing
from sitefacts.extraction.product.region import REACH_TO_CHECK, Region
from sitefacts.extraction.product.stock import fill_availability
from sitefacts.extraction.product.variants import ChosenOffers, choose
from sitefacts.extraction.product.visible_prices import VisiblePrices
from sitefacts.extraction.results import Reading
from sitefacts.html.page import Page
from sitefacts.settings.rules import Rules
from sitefacts.values.money import same_amount


def read_product(
    page: Page, rules: Rules, *, sku: str | None = None, variant: str | None = None
) -> Extraction:
    """Read the page's main product, or the variant of it that `sku` or `variant` pins."""
    reading = find_product(page, rules, sku=sku, variant=variant)
    return reading.verdict(page) if reading else reject(page)


def reject(page: Page) -> Extraction:
    return page.verdict("rejected", "not_a_product", detail="The page is not about one product.")


def find_product(
    page: Page, rules: Rules, *, sku: str | None = None, variant: str | None = None, is_product: bool = False
) -> Reading | None:
    """What the page states of its main product, or None if it is not about one.

    `is_product` says that a site's own rules find a price, which settles a doubt about the kind of page.
    """
    reader = ProductReader(page, rules, sku, variant)
    return _reading(reader, reader.weight(), is_product=is_product)


def find_variants(page: Page, rules: Rules) -> list[Reading]:
    """A reading for each variant of the page's main product, or its only one; none if it has no product."""
    reader = ProductReader(page, rules, None, None)
    weight = reader.weight()
    if not (whole := _reading(reader, weight)):
        return []
    readings = (_reading(reader.about(choice), weight) for choice in reader.variants())
    return list(filter(None, readings)) or [whole]


def _reading(reader: "ProductReader", weight: float, *, is_product: bool = False) -> Reading | None:
    if weight < POSSIBLE:
        return None
    draft = reader.priced_draft()
    is_unread = any(doubt.reason == NEEDS_JAVASCRIPT for doubt in draft.doubts) and reader.awaits_price()
    if "name" not in draft.fields or (weight < SURE and "price" not in draft.fields and not is_unread):
        return None
    if is_product:
        draft.doubts = [doubt for doubt in draft.doubts if doubt.reason not in WITHOUT_PRICE]
    elif weight < SURE and not is_unread and not reader.has_price_in_place():
        detail = "The page shows a price, but too few other signs that it sells one product."
        draft.doubts.insert(0, Doubt("not_a_product", detail))
    found = draft.findings()
    data = dict.fromkeys(FIELDS) | {name: finding.value for name, finding in found.items()}
    is_corroborated = reader.has_own_markup() and _is_corroborated(draft)
    return Reading(data, found, draft.doubts, "corroborated" if is_corroborated else "single_source")


class ProductReader:
    """What the markup declares and the text shows, and the fields that need no price."""

    def __init__(self, page: Page, rules: Rules, sku: str | None, variant: str | None) -> None:
        self._page, self._rules, self._pins = page, rules, (sku, variant)
        self._locale = rules.locale or page.language
        self._markup = Markup(page, self._locale)
        self._heading = heading = find_heading(page, self._markup.products)
        self._region = region = Region(page, heading.element if heading else find_price_box(page))
        self._products = products = self._declarations()
        if any(each.is_alike and each.has_price for each in products):
            region.reach = REACH_TO_CHECK
        self._visible = self._read(region)
        self._visible = self._read_taught_place() or self._visible
        self._options = Options(region, self._locale)
        self._start_draft(choose(page.url, products, self._options, sku, variant))

    def variants(self) -> list[ChosenOffers]:
        return each_variant(self._choice, self._options, self._visible)

    def about(self, choice: ChosenOffers) -> "ProductReader":
        """A reader of other offers on the same page."""
        reader = copy(self)
        reader._start_draft(choice)
        return reader

    def _start_draft(self, choice: ChosenOffers) -> None:
        page, rules, region = self._page, self._rules, self._region
        heading, products = self._heading, self._products
        self._choice = choice
        self._draft = draft = Draft()
        is_named = heading or any(each.name for each in products)
        fill_name(draft, products, heading if is_named else title_of(page))
        fill_numbers(draft, region, products, self._choice)
        fill_addresses(draft, region, products, choice)
        fill_availability(draft, region, self._choice, rules.trust.get("availability"))

    def weight(self) -> float:
        """How much speaks for a product's page."""
        return self._classifier().weight()

    def awaits_price(self) -> bool:
        return self._classifier().awaits_price()

    def _classifier(self) -> Classifier:
        seen = (self._region, self._visible, self._products, self._markup.types, self._draft)
        return Classifier(*seen, has_heading=self._heading is not None)

    def pricing(self) -> Pricing:
        return Pricing(self._draft, self._visible, self._choice, self._rules)

    def has_price_in_place(self) -> bool:
        """Whether a price stands where a reviewer has said, or where the site's other pages have theirs."""
        rules, visible = self._rules, self._visible
        return bool(taught_price(visible, rules.taught_places) or usual_price(visible, rules.template.places))

    def exact_place(self, price: str, element: Element | None) -> str | None:
        """Where the page shows an amount. One that is far from the heading is sought in `element`."""
        far = [self._read(Region(self._page, element))] if element else []
        for visible in (self._visible, *far):
            places = exact_places(visible)
            stating = [place for place, each in places.items() if same_amount(each.value, price)]
            if stating:
                return min(stating, key=lambda place: places[place] not in visible.prices)
        return None

    def _read_taught_place(self) -> VisiblePrices | None:
        """A reviewer's place that is too far from the heading to be read from there."""
        taught = self._rules.taught_places
        if not taught or taught_price(self._visible, taught):
            return None
        for place in taught:
            shown = list(filter(self._page.visibility.shows, self._page.content.select(selector_of(place))))
            own = [each for each in shown if not self._region.is_about_another(each)]
            if own and taught_price(far := self._read(Region(self._page, own[0])), [place]):
                return far
        return None

    def has_own_markup(self) -> bool:
        """Whether the markup's name or address is the page's. Otherwise its agreement may be chance."""
        return all(each.is_alike for each in self._products)

    def priced_draft(self) -> Draft:
        draft, choice = self._draft, self._choice
        if choice.missing and not meets_pin(draft, self._products, choice, *self._pins):
            return _without_variant(draft, choice.missing)
        mention = self.pricing().fill()
        if [doubt.reason for doubt in draft.doubts] == [PRICE_MISSING] and choice.is_shown:
            mention = self._hold_far_price()
        if draft.fields.keys().isdisjoint(("price", "price_low")):
            draft.doubts[:0] = waiting_for_scripts(draft, self._region)
        fill_currency(draft, self._page, choice, mention, self._rules)
        return draft

    def _declarations(self) -> list[Declared]:
        page, locale = self._page, self._locale
        names = [self._heading.text, *page.titles] if self._heading else page.titles
        products = main_products(
            self._region, self._markup.products + read_platform_state(page, locale), names
        )
        if any(each.has_price for each in products):
            return products
        return products + read_application_state(page, locale, names)

    def _read(self, region: Region) -> VisiblePrices:
        currency = expected_currency(self._page, self._products, self._rules)
        return VisiblePrices(region, self._locale, currency, locale_is_sure=bool(self._rules.locale))

    def _hold_far_price(self) -> Mention | None:
        """Some layouts put the price far from the name. Nothing ties the two together, so a person must."""
        box = find_price_box(self._page) if self._region.buy_controls else None
        prices = self._read(Region(self._page, box)).prices if box else []
        if not prices:
            return None
        detail = f"The page shows {prices[0].claim.quote}, but far from the product's name."
        self._draft.doubts.clear()
        self._draft.hold("price", [each.claim for each in prices], Doubt("ambiguous_price", detail))
        return prices[0]


def _without_variant(draft: Draft, missing: str) -> Draft:
    """All that can be said of a variant that is not there. No other variant's values stand in for it."""
    detail = f'The page gives no price for a variant "{missing[:100]}".'
    fields = {name: claims for name, claims in draft.fields.items() if name in ("name", "brand")}
    return Draft(fields, [Doubt("variant_not_found", detail)])


def _is_corroborated(draft: Draft) -> bool:
    """Whether text and markup agree on the price."""
    claims = draft.fields.get("price", [])
    seen = [claim for claim in claims if claim.method == TEXT]
    methods = {claim.method for claim in claims} - {TEXT}
    if seen and seen[0].element.closest("[itemprop]:not([itemscope], [content])"):
        methods.discard("microdata")  # it is this very text
    return bool(seen and methods)
