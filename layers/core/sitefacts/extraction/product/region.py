"""The main product's part of the page: the text round its heading, read outwards."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from msgspec import Struct
from turbohtml import Element, Node

from sitefacts.extraction.product.cards import is_card, is_elsewhere
from sitefacts.extraction.product.claims import TEXT, Claim
from sitefacts.extraction.product.shop_words import BUY, OTHER_PRODUCTS, STOCK
from sitefacts.html.page import Page
from sitefacts.html.text import VisibleText, as_quote, text_prefix
from sitefacts.values.lexicon import words_of

MAX_NODES = 4000
MAX_MENU = 20  # nodes; longer menus are of countries or quantities
MAX_LABEL_CHARS = 80
NEAR_HEADING = 1200  # characters of visible text
# How many characters after the heading are read to find a price, and to check a declared one.
REACH_TO_FIND = 3500
REACH_TO_CHECK = 2000
QUANTITY_FIELD = "input[name*=qty i], input[name*=quantity i], select[name*=qty i], select[name*=quantity i]"

_RELATED_ITEM = "[itemprop=isRelatedTo], [itemprop=isSimilarTo], [itemprop=isAccessoryOrSparePartFor]"
_CONTROLS = "button, input, a[class*=cart i]"
_BUY_NAME = re.compile(
    r"(?:add|to)[-_2]*(?:cart|basket|bag)|buy[-_]*(?:now|button|btn)|btn[-_]*(?:buy|cart)", re.IGNORECASE
)
_SUBHEADINGS = "h2, h3, h4, h5, h6, legend, summary, [class*=title i], [class*=head i]"


class Passage(Struct, frozen=True):
    """Text on one side of the heading, within one of its ancestors."""

    visible: VisibleText
    container: Element
    offset: int  # the characters between it and the heading
    before: bool

    def distance(self, at: int) -> int:
        """How far a place is from the heading. Prices usually follow it, so text before it counts double."""
        return 2 * (self.offset + len(self.visible.marked) - at) + 30 if self.before else self.offset + at


class Line(Struct, frozen=True):
    """A line short enough to be a label or a statement."""

    text: str
    words: list[str]
    start: int
    passage: Passage
    distance: int  # from the heading

    @property
    def element(self) -> Element:
        return self.passage.visible.element_around(self.start, self.start + len(self.text))

    def holds(self, passage: Passage, at: int) -> bool:
        return passage is self.passage and self.start <= at < self.start + len(self.text)

    def claim(self, value: object) -> Claim:
        return Claim(value, TEXT, self.element, as_quote(self.text))


class Region:
    """The passages round a heading."""

    def __init__(self, page: Page, heading: Element | None) -> None:
        self.page = page
        self.heading = heading
        self.reach = REACH_TO_FIND
        self.passages: list[Passage] = []
        self.lines: list[Line] = []
        self.buy_controls: list[Element] = []
        self.button_distance: int | None = None  # of the first buy button after the heading
        self._others: dict[Passage, list[tuple[int, Element]]] = {}
        self._cards: dict[Element, bool] = {}
        self._nodes_left = MAX_NODES
        self._read = {True: 0, False: 0}

    def widen(self) -> Iterator[list[Passage]]:
        """Take in one more ancestor at each step, until about `reach` characters follow the heading."""
        node: Element = self.heading or self.page.content
        yield self._add(list(node), node, before=False)
        while self.heading and node.tag != "body" and isinstance(parent := node.parent, Element):
            if self._nodes_left <= 0 or self._read[False] >= self.reach or node.tag == "main":
                return
            after = self._add(list(node.next_siblings), parent, before=False)
            has_room = self._read[True] < NEAR_HEADING // 2
            yield after + (self._add(_nearest_before(node), parent, before=True) if has_room else [])
            node = parent

    @cached_property
    def ancestors(self) -> set[Node]:
        return {self.heading, *self.heading.ancestors} if self.heading else {self.page.content}

    @cached_property
    def name_words(self) -> frozenset[str]:
        return frozenset(words_of(self.page.title or ""))

    @property
    def container(self) -> Element:
        """The widest element read so far."""
        return self.passages[-1].container if self.passages else self.heading or self.page.content

    @property
    def length(self) -> int:
        """The characters read so far."""
        return sum(self._read.values())

    def branch(self, element: Element) -> Iterator[Element]:
        """An element and those above it, up to where they join the heading's."""
        node: Node | None = element
        while isinstance(node, Element) and node not in self.ancestors:
            yield node
            node = node.parent

    def is_about_another(self, element: Element, passage: Passage | None = None, at: int = 0) -> bool:
        """Whether an element is in another product's card, or under a heading such as "You may also like"."""
        branch = list(self.branch(element))
        sections = self._others.get(passage, []) if passage else []
        if any(
            start < at and (section in self.ancestors or section in branch) for start, section in sections
        ):
            return True
        return element.closest(_RELATED_ITEM) is not None or any(map(self._is_card, branch[:8]))

    def _add(self, nodes: list[Node], container: Element, *, before: bool) -> list[Passage]:
        if not nodes:
            return []
        room = NEAR_HEADING if before else self.reach - self._read[False]
        visible = VisibleText(nodes, skip=self._skip, max_chars=room, max_nodes=min(self._nodes_left, 2500))
        self._nodes_left -= visible.nodes_read
        passage = Passage(visible, container, self._read[before], before)
        self._read[before] += len(visible.marked) if container != self.heading else 0
        start = 0
        for text in visible.marked.split("\n"):
            if len(text) <= MAX_LABEL_CHARS and (words := words_of(text)):
                self._note(Line(text, words, start, passage, passage.distance(start)))
            start += len(text) + 1
        if not self.buy_controls:
            self._note_wordless_controls(nodes)
        if not visible.marked:
            return []
        self.passages.append(passage)
        return [passage]

    def _note(self, line: Line) -> None:
        self.lines.append(line)
        if phrases := BUY.find(line.words):
            self._note_buy_control(line, len(line.words) - (phrases[0].end - phrases[0].start))
        elif OTHER_PRODUCTS.find(line.words) and line.passage.container != self.heading:
            title = line.element.closest(_SUBHEADINGS)
            if title and title not in self.ancestors and not line.element.closest("a"):
                wider = (node for node in title.ancestors if len(text_prefix(node, 200)) > len(line.text) + 5)
                if isinstance(section := next(wider, None), Element):
                    self._others.setdefault(line.passage, []).append((line.start, section))

    def _note_buy_control(self, line: Line, other_words: int) -> None:
        """A link must say little else: "Which lamp to buy" is the name of an article."""
        last = line.passage.visible.element_at(line.start + len(line.text) - 1)
        control = last.closest("button, a, [role=button], [class*=button i], [class*=btn i]")
        if not control or other_words > (2 if control.tag == "a" else 8):
            return
        if not self.is_about_another(control, line.passage, line.start):
            self.buy_controls.append(control)
            if self.button_distance is None and not line.passage.before:
                self.button_distance = line.distance

    def _note_wordless_controls(self, nodes: list[Node]) -> None:
        """Buy buttons that only their attributes name: inputs, icons, and those of a language not listed."""
        elements = (node for node in nodes[:60] if isinstance(node, Element))
        controls = (each for node in elements for each in (node, *node.select(_CONTROLS)[:100]))
        for control in islice(filter(_is_named_to_buy, controls), 5):
            if not any(map(self._skip, self.branch(control))) and not self.is_about_another(control):
                self.buy_controls.append(control)

    def _skip(self, element: Element) -> bool:
        tag = element.tag
        if tag == "header" and element.parent == self.page.content:
            return True
        if tag == "select" and len(element) > MAX_MENU:
            return True
        return is_elsewhere(element) or self.page.visibility.hides(element)

    def _is_card(self, element: Element) -> bool:
        if element not in self._cards:
            is_beside = element.parent in self.ancestors
            self._cards[element] = is_card(element, self.page, is_beside_heading=is_beside)
        return self._cards[element]


def _nearest_before(element: Element) -> list[Node]:
    """The siblings before an element, in their order, as far back as one passage reaches."""
    nodes, length = [], 0
    for node in islice(element.previous_siblings, 60):
        nodes.append(node)
        length += (
            len(text_prefix(node, 600))
            if isinstance(node, Element) and node.tag not in ("script", "style")
            else 0
        )
        if length >= 600:
            break
    return nodes[::-1]


def _is_named_to_buy(control: Element) -> bool:
    if control.tag == "input":
        label = control.attr("value") or control.attr("alt") or ""
        if control.attr("type") not in ("submit", "button", "image"):
            return False
    elif control.tag in ("button", "a"):
        label = control.attr("aria-label") or ""
    else:
        return False
    names = " ".join(filter(None, map(control.attr, ("name", "id", "class", "data-testid"))))
    if not _BUY_NAME.search(names[:300]) and not (label and BUY.labels(label[:60])):
        return False
    return not STOCK.labels(
        label[:60] or text_prefix(control, 60)
    )  # themes relabel the same button "Sold out"
