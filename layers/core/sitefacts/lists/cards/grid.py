"""Finding the cards of a page's main list. Rows of one template make a list, and the weightiest wins."""

from dataclasses import dataclass, field

from turbohtml import Axis, Element

from sitefacts.domain.urls import url_pattern
from sitefacts.html.page import Page
from sitefacts.lists.cards.boxes import ALIKE, SAME_TEMPLATE, Box, overlap, shared_shape
from sitefacts.lists.cards.rows import MAX_TEMPLATES, Row, RowFinder
from sitefacts.lists.cards.spots import find_spots
from sitefacts.lists.cards.surroundings import Standing, Surroundings
from sitefacts.lists.cards.words import OWN_SECTIONS

ALIKE_WITHOUT_PRICE = 0.6  # how much of its list's shape a card with no price has

# What a list's cards count for, against those of a rival.
_WEIGHTS = {Standing.SHOWCASE: 0.08, Standing.SLIDER: 0.15, Standing.PLAIN: 1}
_HIDDEN_WEIGHT = 0.4
_PICTURELESS_WEIGHT = 0.5
_ACCESSORIES_WEIGHT = 0.4
# A lone card is all of a last page, or else an advertising tile.
_LAST_CARD_WEIGHT = 2.5
_TILE_WEIGHT = 0.3


@dataclass
class Grid:
    """A list's cards, in the page's order."""

    cards: list[Box] = field(default_factory=list)
    standing: Standing = Standing.OTHER
    spots: set[Element] = field(default_factory=set)  # the elements of all the page's prices


def find_grid(page: Page) -> Grid:
    spots = find_spots(page)
    search = _Search(page, RowFinder(page, spots))
    if not (main := max(search.lists(), key=search.weight, default=None)):
        return Grid()
    return Grid(search.cards_of(main), search.standings[main[0]], set(spots))


class _Search:
    def __init__(self, page: Page, rows: RowFinder) -> None:
        self._page, self._rows = page, rows
        self._surroundings = Surroundings(page, rows.priced)
        self.standings = {row: self._surroundings.standing(row.container) for row in rows.find()}
        self._templates = [row.shape for row in self.standings if len(row.cards) > 1][:MAX_TEMPLATES]

    def lists(self) -> list[list[Row]]:
        """The rows of each list that could be the page's own, its longest first."""
        lists: list[list[Row]] = []
        rows = (row for row, standing in self.standings.items() if standing > Standing.OTHER)
        for row in sorted(rows, key=lambda row: (-self.standings[row], -len(row.cards))):
            if known := next((each for each in lists[:MAX_TEMPLATES] if self._continues(each[0], row)), None):
                known.append(row)
            else:
                lists.append([row])
        return lists

    def weight(self, rows: list[Row]) -> float:
        cards, container = [box for row in rows for box in row.cards], rows[0].container
        weight = len({box.url or box.element for box in cards}) * _WEIGHTS[self.standings[rows[0]]]
        if len(cards) == 1:
            is_known = any(overlap(cards[0].shape, each) >= SAME_TEMPLATE for each in self._templates)
            weight *= _LAST_CARD_WEIGHT if is_known or cards[0].is_called_product else _TILE_WEIGHT
        if OWN_SECTIONS.labels(self._surroundings.caption(container)):
            weight *= _ACCESSORIES_WEIGHT
        if not self._page.visibility.shows(container):
            weight *= _HIDDEN_WEIGHT
        return weight if any(box.has_picture for box in cards) else weight * _PICTURELESS_WEIGHT

    def cards_of(self, rows: list[Row]) -> list[Box]:
        """The list's cards, with their neighbours that show no price but lead where they do."""
        priced = [box for row in rows for box in row.cards]
        found, shape = {box.element for box in priced}, shared_shape(priced)
        tags = {each.tag for each in found}
        patterns = {url_pattern(box.url) for box in priced if box.url}
        for container in {row.container for row in rows}:
            others = (each for each in container.find_all(axis=Axis.CHILDREN) if each not in found)
            for box in [self._rows.box(each) for each in others if each.tag in tags]:
                is_alike = overlap(box.shape, shape) >= ALIKE_WITHOUT_PRICE
                if is_alike and box.url and url_pattern(box.url) in patterns and box.name:
                    found.add(box.element)
        return [self._rows.box(each) for each in self._page.content.select(", ".join(tags)) if each in found]

    def _continues(self, first: Row, row: Row) -> bool:
        """Whether a row is more of a list, and not a rival that uses the same card."""
        alike = overlap(row.shape, first.shape)
        if self.standings[row] != self.standings[first] or alike < ALIKE:
            return False
        if row.container == first.container:
            return True
        kind = _kind(row.container)
        if kind == _kind(first.container) and self.standings[row] == Standing.PLAIN:
            return alike >= SAME_TEMPLATE or len(kind) > 1
        shows = self._page.visibility.shows
        is_shown_alike = shows(row.container) == shows(first.container)
        return alike >= SAME_TEMPLATE and is_shown_alike and not self._surroundings.caption(row.container)


def _kind(container: Element) -> list[str]:
    """Its tag, and its first class if it has one."""
    return [container.tag, *(container.attr("class") or "").split()[:1]]
