"""Rows of cards: neighbours that are alike, each with a price and a name of its own."""

from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass
from itertools import islice, takewhile

from turbohtml import Axis, Element

from sitefacts.html.page import Page
from sitefacts.lists.cards.boxes import ALIKE, SAME_TEMPLATE, Box, Shape, overlap, shared_shape
from sitefacts.lists.cards.paging import is_after_first

MAX_CARD_CHARS = 2500  # of one without a picture
MAX_LONE_CARD_CHARS = 1000
MAX_LONE_CARD_NODES = 1000
MAX_LONE_SPOTS = 2000
MAX_LONE_CARD_LINKS = 12
MAX_CHECKBOXES = 2
MAX_TEMPLATES = 30
LONE_CARD_LEVELS = 8  # from a price up to its card
ALIKE_BY_CLASS = 0.3  # how much of their shapes two boxes with the same classes must share

_FILTERS = "input[type=checkbox], [role=checkbox], [class*=filter i], [class*=facet i]"


@dataclass(eq=False)
class Row:
    """Cards with one parent."""

    container: Element
    cards: list[Box]
    shape: Shape

    @property
    def is_of_options(self) -> bool:
        """Whether its cards may be the sizes of one product, having no pictures and no pages of their own."""
        paths = {(box.url or "").partition("?")[0] for box in self.cards}
        return len(paths) == 1 and not any(box.has_picture or box.element.tag == "tr" for box in self.cards)


class RowFinder:
    """`priced` has every element with a price in it."""

    def __init__(self, page: Page, spots: list[Element]) -> None:
        self._page, self._spots = page, spots
        self._boxes: dict[Element, Box] = {}
        self._children: dict[Element, list[Element]] = defaultdict(list)
        self.priced: set[Element] = set()
        for node in spots:
            while node not in self.priced and isinstance(parent := node.parent, Element):
                self.priced.add(node)
                self._children[parent].append(node)
                node = parent

    def find(self) -> list[Row]:
        rows = self._of_cards([row for parent in self._children for row in self._rows_in(parent)])
        return rows + self._lone_cards(rows)

    def box(self, element: Element) -> Box:
        if element not in self._boxes:
            self._boxes[element] = Box(self._page, element)
        return self._boxes[element]

    def _rows_in(self, parent: Element) -> list[Row]:
        tags = Counter(child.tag for child in self._children[parent])
        children = [child for child in self._children[parent] if tags[child.tag] > 1]
        are_columns = parent.tag == "tr" and not all(child.select_one("a img") for child in children)
        if are_columns:
            return []
        groups: list[list[Box]] = []
        for box in filter(_may_be_card, map(self.box, children)):
            alike = (each for each in groups[:MAX_TEMPLATES] if _is_alike(box, each[0], each[-1]))
            if group := next(alike, None):
                group.append(box)
            else:
                groups.append([box])
        for group in groups:
            _put_shared_links_last(group)
        return [Row(parent, group, shared_shape(group)) for group in groups if _are_distinct(group)]

    def _of_cards(self, rows: list[Row]) -> list[Row]:
        """Of rows within rows, those of cards: not the sections round them, nor the variants in them."""
        row_of = {box.element: row for row in rows for box in row.cards}
        outer = {row: _among(row.container, row_of) for row in rows}
        holders = {each for above in outer.values() for each in above}
        if not holders:
            return rows
        with_options = {each for row in rows if row.is_of_options for each in outer[row]}
        with_own_price = {each for spot in self._spots for each in _among(spot, row_of)[:1]}

        def is_of_cards(row: Row) -> bool:
            if holders.isdisjoint(box.element for box in row.cards):
                return True
            pictured = {box.element for box in row.cards if box.has_picture and box.url}
            whole = (pictured & with_own_price) | (pictured & with_options)
            # Two sections may each have a banner with a price.
            return 2 * len(whole) > len(row.cards) and (len(whole) > 2 or whole <= with_options)

        kept = set(filter(is_of_cards, rows))
        return [row for row in rows if row in kept and kept.isdisjoint(row_of[each] for each in outer[row])]

    def _lone_cards(self, rows: list[Row]) -> list[Row]:
        """Cards without a neighbour of their kind, as in a last row or on a last page."""
        taken = {box.element for row in rows for box in row.cards}
        starts = [*(row.container for row in rows), *self._page.headings, self._page.content]
        too_wide = {node for start in starts for node in (start, *start.ancestors)}
        lone, is_on_list = [], is_after_first(self._page)
        for spot in [each for each in self._spots if not _among(each, taken)][:MAX_LONE_SPOTS]:
            if _among(spot, taken):
                continue
            above = [spot, *spot.find_all(axis=Axis.ANCESTORS, limit=LONE_CARD_LEVELS)]
            boxes = (self.box(each) for each in above if each not in too_wide)
            card = _lone_card(list(takewhile(_may_be_lone_card, boxes)), rows, is_on_list=is_on_list)
            if card and isinstance(parent := card.element.parent, Element):
                taken.add(card.element)
                lone.append(Row(parent, [card], card.shape))
        return [row for row in lone if not _among(row.container, taken)]


def _among(element: Element, cards: Container[Element]) -> list[Element]:
    """Those of the cards that are the element or are round it, the nearest first."""
    return [each for each in (element, *element.find_all(axis=Axis.ANCESTORS)) if each in cards]


def _may_be_card(box: Box) -> bool:
    element = box.element
    if box.has_picture or box.url or element.tag == "tr":
        return box.has_picture or box.is_shorter(MAX_CARD_CHARS)
    is_marked = box.has_title or (element.select_one("strong, b, button, input[type=submit]") and box.name)
    return bool(is_marked) and box.is_shorter(MAX_CARD_CHARS) and not element.select_one("h1")


def _may_be_lone_card(box: Box) -> bool:
    """The filters of a list have amounts, links and pictures too."""
    if next(islice(box.element.descendants, MAX_LONE_CARD_NODES, None), None) is not None:
        return False
    has_filters = len(box.element.select(_FILTERS)) > MAX_CHECKBOXES or len(box.links) > MAX_LONE_CARD_LINKS
    has_several = len(box.element.select(":is(h2, h3, h4) a")) > 2 and len(box.links) > 2
    return not has_filters and not has_several and box.is_shorter(MAX_LONE_CARD_CHARS)


def _is_alike(box: Box, *others: Box) -> bool:
    classes = box.element.attr("class")
    return any(
        overlap(box.shape, other.shape)
        >= (ALIKE_BY_CLASS if classes and classes == other.element.attr("class") else ALIKE)
        for other in others
        if other.element.tag == box.element.tag
    )


def _put_shared_links_last(boxes: list[Box]) -> None:
    """A link that most cards have leads to the terms of delivery or the like."""
    counts = Counter(url for box in boxes for url in box.links) if len(boxes) > 2 else Counter()
    shared = {url for url, count in counts.items() if 2 * count > len(boxes)}
    for box in boxes:
        box.put_last(shared)


def _are_distinct(boxes: list[Box]) -> bool:
    """Whether boxes are about several products, and are not the parts of one card."""
    if len(boxes) < 2:
        return False
    sample = boxes[:3] + boxes[3:][-3:]
    if len({box.url for box in sample if box.url and (box.has_picture or box.name)}) > 1:
        return True
    if boxes[0].element.tag == "tr":  # rows may share the name and the link of their family
        return all(box.name for box in sample)
    is_one_link = len({box.url for box in sample}) == 1 and sample[0].url is not None
    is_one_product = is_one_link and not all(box.has_picture and box.has_title for box in sample)
    return not is_one_product and len({box.name.value for box in sample if box.name}) > 1


def _lone_card(boxes: list[Box], rows: list[Row], *, is_on_list: bool) -> Box | None:
    """Of the boxes round a price, the one most like a known card, or else the first that is whole.

    A product's own box looks like a card with no link, so that counts only on what is sure to be a list.
    """

    def fit(box: Box) -> float:
        known = (row for row in rows[:MAX_TEMPLATES] if row.cards[0].element.tag == box.element.tag)
        return max((overlap(box.shape, row.shape) for row in known), default=0)

    if (best := max(boxes, key=fit, default=None)) and fit(best) >= SAME_TEMPLATE:
        return best
    linked = [box for box in boxes if box.url] or (boxes if is_on_list else [])
    pictured = next((box for box in linked if box.has_picture and box.name), None)
    return pictured or next((box for box in linked if box.has_title), None)
