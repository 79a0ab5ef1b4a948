"""What a page writes under a label: in a table, in a definition list, or on a line "Label: value"."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from turbohtml import Axis, Element

from sitefacts.html.folds import Folds
from sitefacts.html.page import Page
from sitefacts.html.text import VisibleText, text_prefix, tidy
from sitefacts.values.lexicon import words_of

MAX_LABEL_CHARS = 80
MAX_CELLS = 200

_CONTROLS = "button, select, option, [role=tab], [role=tablist]"
_HEADINGS = "h2, h3, h4, h5, h6, summary"
_SEPARATOR = re.compile(r"[:：](?!//)| [=–—-] ")
# Between two pairs on one line. After a comma or a full stop, the next label must show itself.
_NEXT_PAIR = re.compile(r" [|•·] |(?:[,.] |; ?| / )(?=[^\W\d][^:：,;.\d]{1,30}[:：])")
_UNIT_OF_LABEL = re.compile(r" ?(?:\([^()]{1,12}\)|\[[^\[\]]{1,12}\])\W*\Z")  # as in "Weight (kg)"


class Labelled(NamedTuple):
    label: str  # as the page writes it, with its colon
    texts: list[str]  # the value, a line each
    element: Element  # that holds the value


class _Line(NamedTuple):
    text: str
    start: int
    end: int


def label_key(label: str) -> str:
    """What is left of a label without its case, spacing and punctuation."""
    return "".join(words_of(label))


class LabelledValues:
    """Those that a reader sees, or can open, as in a tab. With `hidden`, also the others."""

    def __init__(self, page: Page, *, hidden: bool = False, within: Element | None = None) -> None:
        self._page, self._hidden = page, hidden
        self._visible = VisibleText(within or page.content, skip=self._is_hidden)
        written = self._visible.text.split("\n")
        self._lines = [
            _Line(text, *found.span())
            for found, text in zip(re.finditer(".+", self._visible.marked), written, strict=False)
        ]

    def lines(self) -> Iterator[tuple[str, Element]]:
        return ((line.text, self._element(line)) for line in self._lines)

    def under(self, labels: list[str]) -> Iterator[Labelled]:
        """A label counts only whole: "Material" is not "Handle material"."""
        keys = set(filter(None, map(label_key, labels)))
        for at, line in enumerate(self._lines):
            if _is_one_of(line.text, keys):
                found = list(self._after_label(at))
            else:
                found = list(self._within_line(line, keys)) or list(self._after_tag(line, keys))
            if found and not self._element(line).closest(_CONTROLS):
                yield from found

    def _within_line(self, line: _Line, keys: set[str]) -> Iterator[Labelled]:
        for pair in _NEXT_PAIR.split(line.text):
            mark = _SEPARATOR.search(pair, 0, MAX_LABEL_CHARS)
            if mark and _is_one_of(pair[: mark.start()], keys) and (value := pair[mark.end() :].strip()):
                yield Labelled(pair[: mark.end()].strip(), [value], self._element(line))

    def _after_tag(self, line: _Line, keys: set[str]) -> Iterator[Labelled]:
        """A label and its value in two elements, or a bold label that opens a list's item."""
        first = self._visible.element_at(line.start)
        label = text_prefix(first, MAX_LABEL_CHARS + 1)
        if not line.text.startswith(label) or not _is_one_of(label, keys) or first.closest("a"):
            return
        box, value = self._element(line), line.text[len(label) :].strip(" :：")
        last = self._visible.element_at(line.end - 1)
        if value and (last != box or box.tag == "li"):
            yield Labelled(label, [value], last if self._text_of(last) == value else box)

    def _after_label(self, at: int) -> Iterator[Labelled]:
        """The value of a label that has a line to itself."""
        label, element = self._lines[at].text, self._element(self._lines[at])
        holder = element.closest("th, td, dt")
        lines = self._text_of(holder).splitlines() if holder else []
        # A heading may go on with a note that explains it.
        if holder and lines[:1] == [label] and (len(lines) == 1 or holder.tag != "td"):
            cells = _definitions(holder) if holder.tag == "dt" else _cells_of(holder)
            for cell in cells:
                if texts := self._text_of(cell).splitlines():
                    yield Labelled(label, texts, cell)
        elif not element.closest("a"):
            yield from self._in_next_block(at, element)

    def _in_next_block(self, at: int, element: Element) -> Iterator[Labelled]:
        label, following = self._lines[at].text, self._lines[at + 1 : at + 2]
        if not following or self._element(following[0]).closest(_CONTROLS):
            return
        box = self._visible.element_around(self._lines[at].start, following[0].end)
        inner = self._element(following[0])
        block = next((each for each in (inner, *inner.ancestors) if each.parent == box), None)
        has_colon = label.endswith((":", "："))
        if not isinstance(block, Element) or inner == box:  # the two lines are split by a <br>
            if has_colon and not _is_labelled(following[0].text):
                yield Labelled(label, [following[0].text], box)
            return
        texts = self._text_of(block).splitlines()
        is_pair = self._text_of(box).splitlines() == [label, *texts]
        is_announced = has_colon or element.closest(_HEADINGS)
        is_plain = not block.matches(_HEADINGS) and not block.select_one(f"input, tr, dt, {_CONTROLS}")
        if (is_pair or is_announced) and is_plain and texts and not _is_labelled(texts[0]):
            yield Labelled(label, texts, block)

    def _element(self, line: _Line) -> Element:
        return self._visible.element_around(line.start, line.end)

    def _text_of(self, element: Element) -> str:
        return VisibleText(element, skip=self._is_hidden).text

    def _is_hidden(self, element: Element) -> bool:
        return not self._hidden and self._page.visibility.hides(element) and not self._folds.opens(element)

    @cached_property
    def _folds(self) -> Folds:
        return Folds(self._page.document)


def _is_one_of(text: str, keys: set[str]) -> bool:
    if len(text) > MAX_LABEL_CHARS:
        return False
    return label_key(text) in keys or label_key(_UNIT_OF_LABEL.sub("", text)) in keys


def _is_labelled(text: str) -> bool:
    """Whether a line has a label of its own, and so is not the value of the line above."""
    return re.match(r"[^\d:：]{2,30}[:：](?: |\Z)", text) is not None


def _following(element: Element) -> list[Element]:
    return element.find_all(axis=Axis.NEXT_SIBLINGS, limit=MAX_CELLS)


def _definitions(term: Element) -> list[Element]:
    return list(takewhile(lambda each: each.tag == "dd", _following(term)))


def _cells_of(label: Element) -> list[Element]:
    """The cells below a column's heading, or beside a row's. Several mean that the table compares things."""
    row, table = label.closest("tr"), label.closest("table")
    if row is None or table is None:
        return []
    rows = [each for each in table.select("tr")[:MAX_CELLS] if each.closest("table") == table]
    if row.closest("thead") or (rows[:1] == [row] and not row.select_one("td") and table.select_one("td")):
        column = len(label.find_all(axis=Axis.PREVIOUS_SIBLINGS, limit=MAX_CELLS))
        bodies = (each.select("th, td") for each in rows if each != row and not each.closest("thead"))
        return [cell for cells in bodies for cell in cells[column : column + 1]]
    cells = [cell for cell in _following(label) if tidy(cell.text) not in (":", "：")]
    # A row of plain cells may hold two pairs.
    headed = list(takewhile(lambda cell: cell.tag == "td", cells)) if label.tag == "th" else []
    return headed or cells[:1]
