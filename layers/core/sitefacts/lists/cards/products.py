"""The product of each card, and each product that only a list's markup or scripts state."""

from collections import Counter
from dataclasses import dataclass, field

from msgspec.structs import replace
from turbohtml import Element

from sitefacts.domain.product_schema import FIELDS
from sitefacts.domain.urls import url_pattern
from sitefacts.domain.verdicts import Doubt
from sitefacts.extraction.product.claims import TEXT, Claim, Declared, Draft, Offer
from sitefacts.extraction.product.currency import expected_currency, fill_currency
from sitefacts.extraction.product.mentions import Mention
from sitefacts.extraction.product.no_price import PRICE_MISSING
from sitefacts.extraction.product.pricing import Pricing
from sitefacts.extraction.product.region import Region
from sitefacts.extraction.product.stock import fill_availability
from sitefacts.extraction.product.variants import ChosenOffers
from sitefacts.extraction.product.visible_prices import VisiblePrices
from sitefacts.extraction.results import Reading
from sitefacts.html.linked_data import Datum
from sitefacts.html.page import Page
from sitefacts.lists.cards.boxes import Box
from sitefacts.lists.cards.declared import Declarations
from sitefacts.lists.cards.details import find_image, find_marked_stock, find_sku
from sitefacts.lists.cards.keys import item_url, leads_elsewhere
from sitefacts.lists.cards.region import CardRegion, EmptyRegion
from sitefacts.lists.cards.state import read_state_product
from sitefacts.lists.cards.template import apply_template
from sitefacts.lists.cards.words import ADVERTISING
from sitefacts.settings.rules import Rules


@dataclass(eq=False)
class Card:
    box: Box
    region: Region
    shown: VisiblePrices
    draft: Draft = field(default_factory=Draft)

    @property
    def lacks_price(self) -> bool:
        """Whether it has no price, and does not say why."""
        return any(doubt.reason == PRICE_MISSING for doubt in self.draft.doubts)


class Products:
    """Reads the products of one page."""

    def __init__(self, page: Page, rules: Rules) -> None:
        self._page, self._rules = page, rules
        self._locale = rules.locale or page.language
        self.declarations = Declarations(page, self._locale)
        self._signs: dict[tuple[str | None, ...], list[Claim]] = {}
        self._currency = expected_currency(page, self.declarations.marked, rules)

    def of_cards(self, boxes: list[Box], spots: set[Element]) -> list[Card]:
        """`spots` are the elements of the page's prices. Paid places, which keep changing, are left out."""
        regions = {box: CardRegion(box, spots) for box in boxes}
        cards = [Card(box, region, self._visible(region)) for box, region in regions.items()]
        cards = [card for card in cards if not _is_advertising(card.region)] or cards
        apply_template({card.box.element: card.shown for card in cards})
        declared = self.declarations.of_cards(boxes, self.declarations.marked)
        if not any(card.shown.mentions for card in cards):
            declared = self.declarations.of_cards(boxes, self.declarations.embedded) | declared
        for card in cards:
            self._fill_card(card, declared.get(card.box, []))
        return cards

    def of_declared(self, product: Declared) -> Draft:
        draft, region = Draft(), EmptyRegion(self._page)
        self._fill_declared(draft, [product])
        self._fill_offer(draft, region, self._visible(region), product.offers)
        return draft

    def of_datum(self, item: Datum) -> Draft:
        """The product that a path leads to, in markup or in a script."""
        marked = self.declarations.at(item)
        product = marked or (read_state_product(item, self._locale) if isinstance(item.value, dict) else None)
        return (
            self.of_declared(product)
            if product
            else Draft(doubts=[Doubt(PRICE_MISSING, "The item has no name and price.")])
        )

    def _visible(self, region: Region) -> VisiblePrices:
        return VisiblePrices(region, self._locale, self._currency, locale_is_sure=bool(self._rules.locale))

    def _fill_card(self, card: Card, products: list[Declared]) -> None:
        box, draft = card.box, card.draft
        self._fill_declared(draft, products)
        seen = {
            "name": box.name,
            "url": box.link_claim(),
            "sku": find_sku(box, card.region),
            "image": find_image(box),
        }
        for name, claim in seen.items():
            known = draft.fields.get(name, [])
            if claim:  # the link is the card's own, and markup knows the rest better
                draft.fill(name, [claim, *known] if name == "url" else [*known, claim])
        self._fill_offer(
            draft,
            card.region,
            card.shown,
            [offer for each in products for offer in each.offers],
            find_marked_stock(box),
        )

    def _fill_declared(self, draft: Draft, products: list[Declared]) -> None:
        stated = [each.claims for each in products]
        stated += [each.offers[0].claims for each in products if len(each.offers) == 1]
        for name in ("name", "brand", "sku", "gtin", "mpn", "image"):
            claims = [each[name] for each in stated if name in each]
            draft.fill(name, self._as_links(claims) if name == "image" else claims)
        for product in products:
            href = product.url or next(
                (offer.url for offer in product.offers if len(product.offers) == 1), ""
            )
            if href and (url := item_url(self._page, href)):
                path = product.claims["name"].path.rpartition(".")[0]
                draft.fill("url", [Claim(url, product.method, product.element, href, path)])

    def _as_links(self, claims: list[Claim]) -> list[Claim]:
        urls = ((self._page.resolve(claim.value) or "", claim) for claim in claims)
        return [replace(claim, value=url) for url, claim in urls if url.startswith(("https://", "http://"))]

    def _fill_offer(
        self,
        draft: Draft,
        region: Region,
        shown: VisiblePrices,
        offers: list[Offer],
        stock: Claim | None = None,
    ) -> None:
        """Judge the stock and the price as a product's own page would."""
        offers = [offer for offer in offers if not offer.used] or offers
        if shown.span:  # on a card, "from" is all that is known of a range
            offers = [*offers, Offer({"price_low": shown.span.start.claim})]
        choice, trust = ChosenOffers(offers), self._rules.trust
        fill_availability(draft, region, choice, trust.get("availability"))
        if stock and not draft.value("availability"):
            draft.fill("availability", [stock])
        mention = Pricing(draft, shown, choice, self._rules).fill()
        self._fill_currency(draft, choice, mention)

    def _fill_currency(self, draft: Draft, choice: ChosenOffers, mention: Mention | None) -> None:
        """To tell what a sign means may take a search of the whole page, so each sign is looked up once."""
        if not mention or choice.claims("currency"):
            fill_currency(draft, self._page, choice, mention, self._rules)
            return
        near = mention.passage.visible.marked[max(mention.amount.start - 5, 0) : mention.amount.end + 6]
        sign = (mention.amount.sign, *(code for code in mention.amount.currencies if code in near))
        if sign in self._signs:
            here = {"element": mention.element, "quote": mention.claim.quote}
            draft.fill(
                "currency",
                [replace(each, **here) if each.method == TEXT else each for each in self._signs[sign]],
            )
            return
        doubts = len(draft.doubts)
        fill_currency(draft, self._page, choice, mention, self._rules)
        if len(draft.doubts) == doubts:
            self._signs[sign] = draft.fields.get("currency", [])


def without_tiles(cards: list[Card]) -> list[Card]:
    """The cards, less those that advertise something else in a card's clothes."""
    patterns = Counter(url_pattern(card.box.url or "") for card in cards)
    usual = next((pattern for pattern, count in patterns.most_common(1) if 2 * count > len(cards)), None)

    def is_tile(card: Card) -> bool:
        if usual is None or url_pattern(card.box.url or "") == usual:
            return False
        has_other_amounts = bool(card.shown.mentions) and not card.shown.prices and not card.shown.span
        is_sold = bool(card.region.buy_controls) and card.shown.best is not None
        return has_other_amounts or (leads_elsewhere(card.box.url) and not is_sold)

    return [card for card in cards if not is_tile(card)]


def as_reading(draft: Draft) -> Reading:
    found = draft.findings()
    data = dict.fromkeys(FIELDS) | {name: finding.value for name, finding in found.items()}
    doubts = (
        draft.doubts if data["name"] else [Doubt("nothing_found", "The item has no name."), *draft.doubts]
    )
    methods = {claim.method for claim in draft.fields.get("price", [])} - {"microdata"}
    is_corroborated = TEXT in methods and len(methods) > 1
    return Reading(data, found, doubts, "corroborated" if is_corroborated else "single_source")


def _is_advertising(region: Region) -> bool:
    phrases = ((ADVERTISING.opening(line.words), line.words) for line in region.lines)
    return any(phrase and phrase.end == len(words) for phrase, words in phrases)
