"""Whether a page is about one product, as against a listing, an article or a service.

No one sign settles it: reviews declare products, listings have buy buttons, and many shops declare nothing.
Each sign has a weight, and their sum decides.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from turbohtml import Axis

from sitefacts.extraction.product.claims import Declared, Draft
from sitefacts.extraction.product.mentions import MAX_LABEL_WORDS, Mention, Role
from sitefacts.extraction.product.no_price import has_empty_price_box, notice_of, price_notice
from sitefacts.extraction.product.page_words import ACCOUNT_PAGES, CAPTIONS, MARKUP_TYPES, SECTIONS, TEMPLATES
from sitefacts.extraction.product.region import NEAR_HEADING, QUANTITY_FIELD, Region
from sitefacts.extraction.product.shop_words import STOCK
from sitefacts.extraction.product.stock import UNAVAILABLE
from sitefacts.extraction.product.visible_prices import VisiblePrices
from sitefacts.html.page import Page
from sitefacts.values.lexicon import squash, words_of, words_outside

SURE = 5  # a product
POSSIBLE = 1  # worth a person's look, if it has a price
MANY_TILES = 3
MANY_PRICES = 6
AT_HEADING = 250  # characters of visible text

_PRICE_OR_STOCK = re.compile("price|preis|prix|prec|prezzo|stock|availab|sold", re.IGNORECASE)
_FOLDER = re.compile(r"[A-Za-z]+(?:[-_][A-Za-z]+)?")  # and no slug or id


@dataclass
class Classifier:
    region: Region
    shown: VisiblePrices
    products: list[Declared]
    types: set[str]  # of everything in the markup
    draft: Draft
    has_heading: bool

    def weight(self) -> float:
        total = sum(weight for sign, weight in _WEIGHTS.items() if sign(self))
        # With no name on the page and no offer in its markup, nothing ties a price to this product.
        return total if self.has_heading or self.declares_offer() else min(total - 1, SURE - 1)

    # What the markup says.

    def declares_product(self) -> bool:
        return any(each.is_alike and not each.listed for each in self.products)

    def declares_offer(self) -> bool:
        offers = (offer for each in self.products for offer in each.offers)
        stated = ("price", "availability", *(["price_low"] if self.can_be_bought() else []))
        return any(not offer.claims.keys().isdisjoint(stated) for offer in offers)

    def declares_stock(self) -> bool:
        return any("availability" in offer.claims for each in self.products for offer in each.offers)

    def declares_number(self) -> bool:
        stated = (
            each.claims.keys() | (each.offers[0].claims if each.offers else ()) for each in self.products
        )
        return any(keys & {"sku", "gtin", "id", "group"} for keys in stated)

    def shows_declared_price(self) -> bool:
        declared = {offer.value("price") for each in self.products for offer in each.offers}
        return any(each.value in declared for each in self.shown.own)

    def declares_another_name(self) -> bool:
        """Whole sites declare one product on every page, to get stars in search results."""
        return not all(each.is_alike for each in self.products)

    def declares_only_in_passing(self) -> bool:
        return bool(self.products) and all(each.listed for each in self.products)

    # What a reader sees.

    def shows_price(self) -> bool:
        return self._price is not None

    def leads_with_price(self) -> bool:
        price = self._price
        if price is None or not price.prominence:
            return False
        return price.distance <= AT_HEADING and price.words <= MAX_LABEL_WORDS

    def styles_price(self) -> bool:
        return self._price is not None and self._price.styled

    def shows_former_price(self) -> bool:
        return self._price is not None and bool(self.shown.list_prices(self._price))

    def can_be_bought(self) -> bool:
        """Here, and not only through a link to another site."""
        page = self.region.page
        hosts = {None, *(url.hostname for url in page.addresses)}
        targets = (page.resolve(control.attr("href") or "") or "" for control in self.region.buy_controls)
        return any(urlsplit(target).hostname in hosts for target in targets)

    def asks_quantity(self) -> bool:
        field = self.region.container.select_one(QUANTITY_FIELD)
        return field is not None and not self.region.is_about_another(field)

    def shows_number(self) -> bool:
        return any(claim.role in ("sku", "code") for claim in self.draft.fields.get("sku", []))

    def is_addressed_by_number(self) -> bool:
        return self.region.page.is_addressed_by(self.draft.value("sku") or "")

    def shows_stock(self) -> bool:
        return any(claim.method == "text" for claim in self.draft.fields.get("availability", []))

    def explains_no_price(self) -> bool:
        """Whether the reason for having no price stands just where the price would."""
        if self._price or not (price_notice(self.region) or self.draft.value("availability") in UNAVAILABLE):
            return False
        return any(
            _PRICE_OR_STOCK.search(line.element.attr("class") or "")
            or line.element.matches("button[disabled]")
            or (self._is_small and not line.element.closest("a, button"))
            for line in self.region.lines
            if line.distance <= AT_HEADING and (notice_of(line) or STOCK.find(line.words))
        )

    def awaits_price(self) -> bool:
        """Whether a button or an empty box for the price stands by the name, but no price."""
        has_amount = self._price or any(each.styled for each in self.shown.own)
        return not has_amount and (self.can_be_bought() or has_empty_price_box(self.region))

    def says_little_else(self) -> bool:
        """On a page with little else, a name and a price are enough."""
        if not self._is_small or self._tiles() >= MANY_TILES or self.has_a_button_for_each_price():
            return False
        if self._price:
            return self._price.is_plain and not self.shown.rivals(self._price)
        return self.declares_offer() or self.explains_no_price()

    def has_product_captions(self) -> bool:
        return "product" in self._captions

    def is_filed_as_product(self) -> bool:
        return "product" in self._filings

    # Signs of other kinds of page.

    def is_filed_as_listing(self) -> bool:
        return "listing" in self._filings

    def has_listing_controls(self) -> bool:
        return "listing" in self._captions

    def leads_with_tiles(self) -> bool:
        """Whether other products' prices come first, or follow a range that is only a filter's."""
        is_single = self._price is not None and (self.shown.span is None or self.can_be_bought())
        is_one_item = self.declares_offer() or (
            self.is_addressed_by_number() and (self.shows_number() or self.declares_product())
        )
        if not is_single and (is_one_item or self.draft.value("availability") in UNAVAILABLE):
            return self._tiles(within=AT_HEADING) >= MANY_TILES
        return self._tiles(self._price.distance if self._price and is_single else None) >= MANY_TILES

    def prices_a_link(self) -> bool:
        """Whether the price shares its line with a link to another page, and nothing here sells it."""
        if not self._price or self.can_be_bought() or self.declares_offer():
            return False
        link = self._price.element.find(axis=Axis.PREVIOUS_SIBLINGS)
        return link is not None and link.tag == "a" and self.region.page.leads_away(link.attr("href") or "#")

    def is_full_of_prices(self) -> bool:
        is_one_item = self.leads_with_price() or self.declares_number() or self.shows_number()
        return not is_one_item and len({each.value for each in self.shown.mentions}) >= MANY_PRICES

    def declares_only_a_range(self) -> bool:
        """As categories and services do."""
        is_priced = any(each.has_price for each in self.products) or self.leads_with_price()
        return not is_priced and any("price_low" in o.claims for each in self.products for o in each.offers)

    def has_a_button_for_each_price(self) -> bool:
        prices = {each.value for each in self.shown.having(Role.CURRENT) if each.prominence}
        return len(self.region.buy_controls) >= len(prices) >= MANY_TILES and not self.shows_number()

    def is_an_account_page(self) -> bool:
        """Whether the heading names a basket, an order or a wish list, and nothing else."""
        words = words_of(self.draft.value("name") or "")
        phrases = ACCOUNT_PAGES.find(words)
        is_whole = not words_outside(words, phrases)
        return is_whole and not self.declares_offer() and any(each.label == "account" for each in phrases)

    def is_filed_as_editorial(self) -> bool:
        """Blog software calls every page an article in OpenGraph, so product markup outweighs that."""
        is_article = self.region.page.opengraph.get("og:type") == "article" and not self.products
        return "editorial" in self._filings or (is_article and not self.can_be_bought())

    def has_byline(self) -> bool:
        date = None if self.can_be_bought() else self.region.container.select_one("time")
        above = self.region.lines[:3]
        return "editorial" in self._captions or (
            date is not None and any(date == line.element for line in above)
        )

    def offers_service(self) -> bool:
        return "service" in self._captions or "service" in self._filings

    def offers_no_way_to_buy(self) -> bool:
        """Where a page is filed as something else, only a working shop speaks for a product."""
        is_other = self.is_filed_as_editorial() or self.is_filed_as_listing() or self.offers_service()
        return is_other and not self.can_be_bought()

    @cached_property
    def _price(self) -> Mention | None:
        price = self.shown.span.start if self.shown.span else self.shown.best
        if not price or price.distance <= NEAR_HEADING:
            return price
        return price if price.styled and not self.shown.rivals(price) else None

    @property
    def _is_small(self) -> bool:
        return self.region.length < NEAR_HEADING

    @cached_property
    def _captions(self) -> set[str]:
        """The kinds of page that its short lines point to. Reviews under a price are sorted too."""
        price = self._price
        before_price = price.distance if price and price.prominence else NEAR_HEADING
        return {
            phrase.label
            for line in self.region.lines
            if (phrase := CAPTIONS.opening(line.words)) and len(line.words) <= phrase.end + 5
            if phrase.label in ("product", "service") or line.distance < before_price
        }

    @cached_property
    def _filings(self) -> set[str]:
        kinds = filings(self.region.page, self.types)
        is_group = self.region.page.opengraph.get("og:type") == "product.group"
        return kinds | {"listing"} if is_group and not self.declares_offer() else kinds

    def _tiles(self, within: int | None = None) -> int:
        """How many different prices of other products the page shows."""
        others = (each for each in self.shown.mentions if each.role == Role.ANOTHER)
        return len({each.value for each in others if within is None or each.distance < within})


def filings(page: Page, types: set[str]) -> set[str]:
    """The kinds of page that its addresses, its template and the types of its markup name."""
    kinds = {kind for kind, named in MARKUP_TYPES.items() if types & named}
    kinds.update(TEMPLATES.get(squash(name), "") for name in (page.content.attr("class") or "").split())
    for url in page.addresses:
        folders = (each for each in url.path.strip("/").split("/")[:-1][:20] if _FOLDER.fullmatch(each))
        kinds.update(SECTIONS.labels(" ".join(folders))[-1:])
    return kinds


# Weights learned from the labelled pages missed as many products, and took more other pages for products.
_WEIGHTS: dict[Callable[[Classifier], bool], float] = {
    Classifier.declares_product: 1.5,
    Classifier.declares_offer: 2,
    Classifier.declares_stock: 0.5,
    Classifier.declares_number: 1.5,
    Classifier.shows_declared_price: 1,
    Classifier.declares_another_name: -1.5,
    Classifier.declares_only_in_passing: -2,
    Classifier.shows_price: 2,
    Classifier.leads_with_price: 2,
    Classifier.styles_price: 0.5,
    Classifier.shows_former_price: 0.5,
    Classifier.can_be_bought: 3,
    Classifier.asks_quantity: 1,
    Classifier.shows_number: 3,
    Classifier.is_addressed_by_number: 2,
    Classifier.shows_stock: 1,
    Classifier.explains_no_price: 3,
    Classifier.awaits_price: 2,
    Classifier.says_little_else: 2,
    Classifier.has_product_captions: 1,
    Classifier.is_filed_as_product: 1.5,
    Classifier.is_filed_as_listing: -2,
    Classifier.has_listing_controls: -4,
    Classifier.leads_with_tiles: -4,
    Classifier.prices_a_link: -5,
    Classifier.is_full_of_prices: -1.5,
    Classifier.declares_only_a_range: -1.5,
    Classifier.has_a_button_for_each_price: -6,
    Classifier.is_an_account_page: -12,
    Classifier.is_filed_as_editorial: -2,
    Classifier.has_byline: -2,
    Classifier.offers_service: -1.5,
    Classifier.offers_no_way_to_buy: -3,
}
