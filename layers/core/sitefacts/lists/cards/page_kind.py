"""Whether a page's cards make it a category, and whether a page without any still waits for them."""

from collections.abc import Callable
from functools import cached_property
from itertools import takewhile
from urllib.parse import urlsplit

from turbohtml import Element

from sitefacts.extraction.product.classifier import filings
from sitefacts.extraction.product.mentions import Role
from sitefacts.extraction.product.page_words import ACCOUNT_PAGES, CAPTIONS
from sitefacts.extraction.product.shop_words import BUY
from sitefacts.html.page import Page
from sitefacts.html.text import text_prefix
from sitefacts.lists.cards.keys import is_on_site, leads_elsewhere
from sitefacts.lists.cards.products import Card
from sitefacts.lists.cards.surroundings import Standing
from sitefacts.lists.cards.words import EMPTY, NO_GOODS
from sitefacts.values.lexicon import words_of, words_outside

CATEGORY = 4  # the weight at which cards make a category
SEVERAL = 4
MANY = 10
MAX_SAMPLE = 24  # cards
MAX_CAPTION_CHARS = 50
MAX_LABEL_WORDS = 2
PARAGRAPH_CHARS = 200
PROSE_CHARS = 2000
MAX_ROOTS = 50
MAX_READ_CHARS = 50_000

_PLACEHOLDERS = "[class*=skeleton i], [class*=shimmer i], [class*=animate-pulse], [aria-busy=true]"
_LIST_NAMES = ("product-grid", "productgrid", "product-list", "productlist", "products", "results", "hits")
_LIST_ROOTS = ", ".join(
    f":is(div, ul, ol, section):is([class*={name} i], [id*={name} i])" for name in _LIST_NAMES
)


class PageKind:
    def __init__(self, page: Page, types: set[str]) -> None:
        """`types` are those of everything in the markup."""
        self._page, self._types = page, types

    def weight(self, cards: list[Card], standing: Standing, *, is_paged: bool) -> float:
        """How much speaks for these cards being what the page is for."""
        sample = cards[:MAX_SAMPLE]

        def most(test: Callable[[Card], object]) -> bool:
            return 2 * sum(bool(test(card)) for card in sample) > len(sample)

        links = {card.box.url for card in sample if card.box.url and is_on_site(self._page, card.box.url)}
        are_sold = most(lambda card: card.region.buy_controls or card.draft.value("sku"))
        are_pictured = most(lambda card: card.box.has_picture)
        are_plans = most(lambda card: card.shown.having(Role.INSTALMENT, Role.SUBSCRIPTION))
        has_service_captions = "service" in self._captions and not are_sold and not are_pictured
        is_saved = not self._page.url.startswith(("https://", "http://"))  # so its links lead nowhere
        is_listing = is_paged or self.is_listing
        signs = [
            (3, is_listing),
            (3, are_sold),
            (2, 2 * len(links) > len(sample) or (is_saved and most(lambda card: card.box.has_link))),
            (1, are_pictured),
            (1, most(_shows_price)),
            (1, most(lambda card: card.box.is_called_product)),
            (1, len(cards) >= SEVERAL),
            (1, len(cards) >= MANY),
            (-2 if is_listing else -3, len(cards) == 1),
            (-1, standing == Standing.SLIDER),
            (-2, standing == Standing.SHOWCASE),
            (-3, not links and not is_saved and most(lambda card: card.box.url)),  # to other sites
            (-3, "service" in self._filings or has_service_captions),
            (-3, not is_listing and self._is_prose(cards)),
            (-4, are_plans and not are_pictured),
            (-4, not are_sold and not most(_has_room_for_price)),
            (-5, not are_sold and most(_mentions_amounts_in_passing)),
            (-5, "editorial" in self._filings and not self.is_filed_as_listing),
            (-10, most(lambda card: card.shown.span and leads_elsewhere(card.box.url))),  # subcategories
            (-10, most(_leads_to_no_goods)),
            (-10, standing != Standing.PLAIN and self._says_empty),
            (-20, self._is_account_page()),
        ]
        return sum(weight for weight, holds in signs if holds)

    @property
    def is_filed_as_listing(self) -> bool:
        return "listing" in self._filings

    @property
    def is_listing(self) -> bool:
        """Whether its address, its template, its markup or its controls are those of a category."""
        return self.is_filed_as_listing or "listing" in self._captions

    @property
    def is_editorial(self) -> bool:
        return not self._filings.isdisjoint(("editorial", "service")) and not self.is_filed_as_listing

    def awaits_cards(self) -> bool:
        """Whether a page with no cards has a place for them that scripts are to fill."""
        page = self._page
        if not has_scripts(page) or self.is_editorial or self._says_empty:
            return False
        has_room = any(map(_is_unfilled, page.content.select(_LIST_ROOTS)[:MAX_ROOTS]))
        has_placeholders = len(page.content.select(_PLACEHOLDERS)) >= SEVERAL
        if self.is_listing:
            buttons = sum(bool(BUY.labels(line)) for line in self._lines if len(line) <= MAX_CAPTION_CHARS)
            return has_room or has_placeholders or buttons >= SEVERAL
        return (has_room or has_placeholders) and sum(map(len, self._lines)) < PROSE_CHARS / 2

    def _is_prose(self, cards: list[Card]) -> bool:
        """Whether paragraphs lead up to the cards, as in an article. A category has its text below."""
        last = cards[-1].draft.value("name")
        prose = sum(
            len(line)
            for line in takewhile(lambda line: line != last, self._lines)
            if len(line) > PARAGRAPH_CHARS
        )
        return prose > max(PROSE_CHARS, 2 * sum(card.region.length for card in cards))

    def _is_account_page(self) -> bool:
        for words in map(words_of, self._page.headings.values()):
            phrases = ACCOUNT_PAGES.find(words)
            if not words_outside(words, phrases) and _names_basket(words):
                return True
        return False

    @cached_property
    def _says_empty(self) -> bool:
        return any(EMPTY.find(words) and not _names_basket(words) for words in self._short_lines)

    @cached_property
    def _lines(self) -> list[str]:
        page = self._page
        return page.text_of(page.content.select_one("main") or page.content, MAX_READ_CHARS).split("\n")

    @cached_property
    def _short_lines(self) -> list[list[str]]:
        return [words_of(line) for line in dict.fromkeys(self._lines) if len(line) <= 2 * MAX_CAPTION_CHARS]

    @cached_property
    def _captions(self) -> set[str]:
        phrases = ((CAPTIONS.opening(words), words) for words in self._short_lines)
        return {phrase.label for phrase, words in phrases if phrase and len(words) <= phrase.end + 5}

    @cached_property
    def _filings(self) -> set[str]:
        return filings(self._page, self._types)


def _names_basket(words: list[str]) -> bool:
    return any(phrase.label == "account" for phrase in ACCOUNT_PAGES.find(words))


def _leads_to_no_goods(card: Card) -> bool:
    folders = urlsplit(card.box.url or "").path.rstrip("/").rpartition("/")[0]
    return bool(NO_GOODS.labels(folders)) and not card.box.is_called_product


def _shows_price(card: Card) -> bool:
    """Whether an amount stands as a price does, and not within a sentence."""
    return card.shown.span is not None or any(
        each.styled or each.unknown_words <= MAX_LABEL_WORDS for each in card.shown.prices
    )


def _mentions_amounts_in_passing(card: Card) -> bool:
    mentions = card.shown.mentions
    is_explained = not card.draft.doubts and not card.shown.prices
    return bool(mentions) and not _shows_price(card) and not is_explained


def _has_room_for_price(card: Card) -> bool:
    box = card.box
    return bool(card.shown.mentions) or box.is_called_product or box.has_price_element or not card.lacks_price


def _is_unfilled(root: Element) -> bool:
    if root.select_one("img") or root.closest("nav, header, footer, form, [role=search]"):
        return False
    text = text_prefix(root, MAX_CAPTION_CHARS)
    return not text or text.endswith(("...", "…")) or text.lower().startswith("loading")


def has_scripts(page: Page) -> bool:
    return page.document.select_one("script:not([type*=json])") is not None
