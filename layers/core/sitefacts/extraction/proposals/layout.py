"""Where on its page a line stands, and which other line labels it."""

import re
from enum import IntEnum
from itertools import takewhile

from turbohtml import Axis, Element

from sitefacts.extraction.product.cards import is_card
from sitefacts.html.page import Page
from sitefacts.html.text import text_prefix
from sitefacts.values.lexicon import Lexicon

MAX_SIBLINGS = 200
HEADINGS = "h2, h3, h4, h5, h6"

_OTHERS = Lexicon(
    others="""similar, related, other, more, recommended, may also, might also, also viewed,
        recently viewed, nearby, ähnliche, weitere, andere, auch interessieren, similaires, autres, aussi,
        similares, relacionados, relacionadas, otras, otros, simili, correlati, altri, altre, semelhantes,
        outras, outros, vergelijkbare, gerelateerde, podobne, podobné, liknande, lignende, benzer, похожие,
        другие, 関連, 似た, おすすめ, 相关, 相似""",
    # "More information" and "Other benefits" go on about the same subject.
    same="""information, info, details, about, benefits, perks, requirements, experience, skills, features,
        facts, informationen, infos, angaben, informations, avantages, información, detalles, informazioni,
        informações""",
)  # fmt: skip
_OTHERS_CLASS = re.compile(r"(?<![a-z])(?:related|similar|recommendations)", re.IGNORECASE)


class Zone(IntEnum):
    MAIN = 0
    SIDE = 1  # a side bar or a linked box, which may or may not be about the page's subject
    MARGIN = 2  # the site's footer and menus
    OTHERS = 3  # "Similar jobs"


class Layout:
    def __init__(self, page: Page) -> None:
        self._page = page
        titles = list(page.headings)[:1] or page.content.select("main")[:1]
        self._spine = {page.content, *titles, *(node for title in titles for node in title.ancestors)}
        self._zones: dict[Element, Zone] = {}
        self._others = {
            part for title in page.content.select(HEADINGS)[:500] for part in self._others_under(title)
        }

    def zone(self, element: Element) -> Zone:
        return max(map(self._own_zone, self.branch(element)), default=Zone.MAIN)

    def branch(self, element: Element) -> list[Element]:
        """An element and those above it, up to where they join the page's title."""
        nodes = takewhile(lambda node: node not in self._spine, (element, *element.ancestors))
        return [node for node in nodes if isinstance(node, Element)]

    def _own_zone(self, element: Element) -> Zone:
        if element not in self._zones:
            kinds = {element.tag, element.attr("role"), element.attr("id"), element.attr("class")}
            if element in self._others or _OTHERS_CLASS.search(" ".join(filter(None, kinds))):
                self._zones[element] = Zone.OTHERS
            elif kinds & {"footer", "nav", "contentinfo", "navigation"} and not element.closest("article"):
                self._zones[element] = Zone.MARGIN
            else:
                is_side = kinds & {"aside", "complementary"} or is_card(element, self._page)
                self._zones[element] = Zone.SIDE if is_side else Zone.MAIN
        return self._zones[element]

    def _others_under(self, title: Element) -> list[Element]:
        """What follows a heading such as "Similar jobs", up to the next of its rank."""
        if set(_OTHERS.labels(text := text_prefix(title, 80))) != {"others"} or len(text.split()) > 7:
            return []
        box = title
        while isinstance(box.parent, Element) and text_prefix(box.parent, 81) == text:
            box = box.parent
        after = box.find_all(axis=Axis.NEXT_SIBLINGS, limit=MAX_SIBLINGS)
        parts = list(takewhile(lambda part: not "h1" <= part.tag <= title.tag or part.tag == "hr", after))
        is_linked = any(part.tag == "a" or part.select_one("a[href]") for part in parts)
        return parts if is_linked or title.closest("aside") else []


def column_heading(element: Element) -> str | None:
    """The heading of an element's column, in a table whose first row is all headings."""
    cell = element.closest("td")
    table = cell.closest("table") if cell else None
    top = table.select_one("tr") if table else None
    if not cell or not top or top.select_one("td"):
        return None
    column = len(cell.find_all(axis=Axis.PREVIOUS_SIBLINGS, limit=MAX_SIBLINGS))
    return next((text_prefix(heading, 80) for heading in top.select("th")[column : column + 1]), None)
