"""What the elements and captions round a row of cards say about it."""

from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import islice

from turbohtml import Axis, Element, Node

from sitefacts.extraction.product.shop_words import ELSEWHERE, OTHER_PRODUCTS
from sitefacts.html.page import Page
from sitefacts.html.text import text_prefix
from sitefacts.lists.cards.words import OWN_SECTIONS, SHOWCASES, SURROUNDINGS
from sitefacts.values.lexicon import squash, words_of, words_of_classes, words_outside

MAX_CAPTION_CHARS = 80
MAX_CONTROLS = 10
CAPTION_LEVELS = 6  # how far above its cards a caption may stand

_CAPTIONS = "h2, h3, h4, h5, legend, [class*=title i], [class*=heading i]"
_NAMING_ATTRIBUTES = ("class", "id", "data-testid", "data-section-type", "aria-roledescription")
_LIST_CONTROLS = (
    "select:is([name*=sort i], [id*=sort i], [name=orderby]), [class*=sort-by i], a[rel~=next], "
    '[class*=pagin i] a:is([href*=page i], [href*="p="])'
)
_OFF_THE_PAGE = "nav, footer, dialog, body > header, [role=navigation], [role=dialog]"


class Standing(IntEnum):
    """How likely a row of cards is to be the page's own list."""

    OTHER = 0  # it is said to hold other products, or is part of a menu
    SHOWCASE = 1  # a choice of products, such as best sellers
    SLIDER = 2
    PLAIN = 3


class Surroundings:
    def __init__(self, page: Page, priced: set[Element]) -> None:
        """`priced` has every element with a price in it."""
        self._page, self._priced = page, priced
        self._standings: dict[Element, Standing] = {}

    def standing(self, container: Element) -> Standing:
        branch = self._branch(container)
        by_names = min(map(self._standing_of, branch), default=Standing.PLAIN)
        return min(by_names, self._by_caption(self.caption(container)))

    def caption(self, container: Element) -> str:
        """The subheading that a container opens with or stands under."""
        first = container.find(axis=Axis.CHILDREN)
        is_card = first is None or first in self._priced or first.matches("li, tr, :has(img)")
        if first and not is_card and (text := self._caption_in(first)):
            return text
        for node in self._branch(container)[:CAPTION_LEVELS]:
            for before in node.find_all(axis=Axis.PREVIOUS_SIBLINGS, limit=3):
                if before in self._frame or before in self._priced:
                    return ""
                if text := self._caption_in(before):
                    return text
        return ""

    def _caption_in(self, element: Element) -> str:
        text = text_prefix(element, 2 * MAX_CAPTION_CHARS)
        if len(text) == 2 * MAX_CAPTION_CHARS or element.select_one("select, input"):
            return ""  # such as the filters, or a menu that sorts by "Best sellers"
        title = element if element.matches(_CAPTIONS) else element.select_one(_CAPTIONS)
        is_bare = element.tag in ("p", "div", "span", "strong") and not element.select_one("a, button, li")
        return text_prefix(title, MAX_CAPTION_CHARS) if title else text if is_bare else ""

    def _by_caption(self, caption: str) -> Standing:
        words = self._foreign(words_of(caption))
        if OTHER_PRODUCTS.find(words):
            return Standing.OTHER
        return Standing.SHOWCASE if SHOWCASES.find(words) else Standing.PLAIN

    def _standing_of(self, element: Element) -> Standing:
        if element not in self._standings:
            self._standings[element] = self._by_names(element)
        return self._standings[element]

    def _by_names(self, element: Element) -> Standing:
        if element.matches(_OFF_THE_PAGE):
            return Standing.OTHER
        names = " ".join([element.tag, *filter(None, map(element.attr, _NAMING_ATTRIBUTES))])[:300]
        kinds = [self._foreign(words) for words in _words_of_names(names)]
        if any(map(ELSEWHERE.find, kinds)):
            return Standing.OTHER
        labels = {phrase.label for words in kinds for phrase in SURROUNDINGS.find(words)}
        if "showcase" in labels or element.tag in ("aside", "header"):
            return Standing.SHOWCASE
        return Standing.SLIDER if labels else Standing.PLAIN

    def _foreign(self, words: list[str]) -> list[str]:
        """The words, unless they name the page itself, as on the page of a shop's best sellers."""
        words = words_outside(words, OWN_SECTIONS.find(words))
        return [] if words and "".join(words) in self._own_words else words

    def _branch(self, element: Element) -> list[Element]:
        """An element and those above it, up to where they join the page's heading or its list's controls."""
        above = (element, *element.find_all(axis=Axis.ANCESTORS))
        return [node for node in above if node not in self._frame]

    @cached_property
    def _frame(self) -> set[Node]:
        page = self._page
        starts = [
            *islice((h for h in page.headings if not h.closest("body > header")), 1),
            *page.content.select("main")[:1],
            *page.content.select(_LIST_CONTROLS)[:MAX_CONTROLS],
            page.content,
        ]
        return {node for start in starts for node in (start, *start.ancestors)}

    @cached_property
    def _own_words(self) -> str:
        return squash(" ".join(list(self._page.headings.values())[:2] or self._page.titles))


@lru_cache(maxsize=4096)
def _words_of_names(names: str) -> list[list[str]]:
    return words_of_classes(names)
