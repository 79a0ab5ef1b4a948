"""A web page in; its items and its next page, or a reason, out."""

from dataclasses import dataclass, field

from turbohtml import Element

from sitefacts.domain.verdicts import Doubt
from sitefacts.extraction.fields.reader import Reader
from sitefacts.extraction.product.claims import TEXT, Draft
from sitefacts.extraction.product.no_price import LOGIN_REQUIRED, NEEDS_JAVASCRIPT
from sitefacts.extraction.product.reader import find_variants
from sitefacts.extraction.results import Finding, Reading
from sitefacts.extraction.rules.selectors import Place
from sitefacts.extraction.screening import screen
from sitefacts.html.linked_data import Datum
from sitefacts.html.page import Page
from sitefacts.lists.cards.boxes import Box
from sitefacts.lists.cards.entries import as_entries
from sitefacts.lists.cards.grid import find_grid
from sitefacts.lists.cards.page_kind import CATEGORY, SEVERAL, PageKind, has_scripts
from sitefacts.lists.cards.paging import find_next, forward_link, is_after_first, is_paged
from sitefacts.lists.cards.products import Card, Products, as_reading, without_tiles
from sitefacts.lists.cards.records import Item, read_record
from sitefacts.lists.cards.spots import find_spots
from sitefacts.lists.cards.surroundings import Standing
from sitefacts.lists.cards.things import find_by_rule, find_declared
from sitefacts.lists.cards.totals import find_total
from sitefacts.lists.results import ListPage
from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe

MAX_ITEMS = 5000  # of one page
CATEGORY_PAGE, PRODUCT_PAGE, WEB_PAGE = "category page", "product page", "web page"

_AWAITS_PRICES = Doubt(NEEDS_JAVASCRIPT, "The page's cards have no prices until its scripts run.")
_AWAITS_CARDS = Doubt(NEEDS_JAVASCRIPT, "The page lists nothing until its scripts run.")
_AWAITS_SIGN_IN = Doubt(LOGIN_REQUIRED, "The page's cards ask for a sign-in in place of their prices.")
_TOO_LONG = Doubt("too_large", f"The page has more than {MAX_ITEMS:,} items.")
_NO_THINGS = Doubt(
    "rules_needed", "The page's markup lists nothing with the schema's fields. Give the list an `items` rule."
)


@dataclass
class _Found:
    items: list[Item] = field(default_factory=list)
    format: str = WEB_PAGE
    refusal: Doubt | None = None


def read_web_list(page: Page, recipe: Recipe, rules: ListRules) -> ListPage:
    """The items of a web page, in its order. A page that lists nothing has none."""
    screened = screen(page, page.url)
    refusal = Doubt(screened.reason or "", screened.detail or "") if screened else None
    # A shell may hold its list for its scripts.
    if refusal and refusal.reason != NEEDS_JAVASCRIPT:
        return ListPage(WEB_PAGE, refusal=refusal)
    found = _find(page, recipe, rules)
    if not found.items or len(found.items) > MAX_ITEMS:
        return ListPage(found.format, refusal=_TOO_LONG if found.items else refusal or found.refusal)
    reader = Reader(page, recipe)
    records = [read_record(reader, item) for item in found.items]
    entries = as_entries(page, records, rules.key, are_variants=found.format == PRODUCT_PAGE)
    if found.format == PRODUCT_PAGE:
        return ListPage(found.format, entries)
    cards = {item.place for item in found.items if isinstance(item.place, Element)}
    following = _next_by_rule(page, rules.next) if rules.next else find_next(page, cards)
    total = find_total(page, cards, least=len({entry.key for entry in entries}) + bool(following))
    return ListPage(found.format, entries, following, total)


def _find(page: Page, recipe: Recipe, rules: ListRules) -> _Found:
    if rules.items:
        return _find_ruled(page, recipe, rules.items)
    if recipe.reads_product:
        return _find_products(page, recipe)
    return _Found([Item(each) for each in find_declared(page, recipe)], refusal=_NO_THINGS)


def _find_ruled(page: Page, recipe: Recipe, rule: str) -> _Found:
    places = find_by_rule(page, rule)
    if not places:
        detail = f"The list's `items` rule, {rule!r}, matches nothing."
        return _Found(refusal=Doubt("selector_unmatched", detail))
    if not recipe.reads_product or len(places) > MAX_ITEMS:
        return _Found([Item(place, is_ruled=True) for place in places])
    if len(places) == 1 and isinstance(places[0], Element) and _holds_cards(page, places[0]):
        detail = f"The list's `items` rule, {rule!r}, matches the whole list and not each of its cards."
        return _Found(refusal=Doubt("selector_ambiguous", detail))
    products = Products(page, recipe)
    drafts: list[tuple[Place, Draft]] = [
        (each, products.of_datum(each)) for each in places if isinstance(each, Datum)
    ]
    if boxes := [Box(page, each) for each in places if isinstance(each, Element)]:
        drafts += [(card.box.element, card.draft) for card in products.of_cards(boxes, set(find_spots(page)))]
    return _Found([Item(place, as_reading(draft), is_ruled=True) for place, draft in drafts], CATEGORY_PAGE)


def _find_products(page: Page, recipe: Recipe) -> _Found:
    products, grid = Products(page, recipe), find_grid(page)
    if len(grid.cards) > MAX_ITEMS:
        return _Found(refusal=_TOO_LONG)
    kind = PageKind(page, products.declarations.types)
    cards = without_tiles(products.of_cards(grid.cards, grid.spots))
    elements = {card.box.element for card in cards}
    if cards and kind.weight(cards, grid.standing, is_paged=is_paged(page, elements)) < CATEGORY:
        cards = []
    is_plain = bool(cards) and grid.standing == Standing.PLAIN
    variants = [each for each in find_variants(page, recipe) if not _has_doubt(each.doubts, "not_a_product")]
    if variants and not _is_misread(page, variants[0], cards, kind, is_plain=is_plain):
        waits = [each for each in variants[0].doubts[:1] if each.reason in (NEEDS_JAVASCRIPT, LOGIN_REQUIRED)]
        if waits and len(variants) == 1:
            return _Found(format=PRODUCT_PAGE, refusal=waits[0])
        return _Found([Item(None, each) for each in variants], PRODUCT_PAGE)
    waiting = [card for card in cards if card.lacks_price and not card.shown.mentions]
    if 2 * len(waiting) > len(cards) and has_scripts(page):
        return _Found(format=CATEGORY_PAGE, refusal=_AWAITS_PRICES)
    if 2 * sum(_has_doubt(card.draft.doubts, LOGIN_REQUIRED) for card in cards) > len(cards):
        return _Found(format=CATEGORY_PAGE, refusal=_AWAITS_SIGN_IN)
    declared = [] if kind.is_editorial or is_plain else products.declarations.whole_list()
    if len(declared) > len(cards):
        drafts = map(products.of_declared, declared[: MAX_ITEMS + 1])
        return _Found([Item(None, as_reading(draft)) for draft in drafts], CATEGORY_PAGE)
    if cards:
        return _Found([Item(card.box.element, as_reading(card.draft)) for card in cards], CATEGORY_PAGE)
    return _Found(refusal=_AWAITS_CARDS if kind.awaits_cards() else None)


def _holds_cards(page: Page, element: Element) -> bool:
    return sum(element in box.element.ancestors for box in find_grid(page).cards) > 1


def _has_doubt(doubts: list[Doubt], reason: str) -> bool:
    return any(doubt.reason == reason for doubt in doubts)


def _is_misread(page: Page, product: Reading, cards: list[Card], kind: PageKind, *, is_plain: bool) -> bool:
    """Whether what passes for the page's product is one of its cards, or is their range of prices."""
    are_rows = len(cards) > 1 and all(c.box.element.tag == "tr" and c.draft.value("sku") for c in cards)
    are_articles = len({card.draft.value("sku") for card in cards} - {None}) == len(cards)
    if product.data["gtin"] or product.check == "corroborated":
        may_be_list = len(cards) >= SEVERAL and (are_rows or kind.is_listing)
    else:
        may_be_alone = kind.is_filed_as_listing or is_after_first(page)
        fewest = 1 if may_be_alone else 2 if are_rows or are_articles or kind.is_listing else SEVERAL
        may_be_list = len(cards) >= fewest
    if not may_be_list:
        return False
    if product.data["price"] is None and is_plain and (are_rows or product.data["sku"] is None):
        return True
    price = product.findings.get("price") or product.findings.get("price_low") or Finding()
    elements = {card.box.element for card in cards}
    shown = (page.document.select_one(each.locator) for each in price.evidence if each.method == TEXT)
    return any(each and not elements.isdisjoint((each, *each.ancestors)) for each in shown)


def _next_by_rule(page: Page, rule: str) -> str | None:
    for place in find_by_rule(page, rule):
        if isinstance(place, Element):
            link = place if place.attr("href") else place.select_one("a[href]") or place
            href = link.attr("href") or link.attr("data-href") or link.attr("data-url") or ""
        else:
            href = place.text
        if url := forward_link(page, href):
            return url
    return None
