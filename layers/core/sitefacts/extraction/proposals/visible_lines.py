"""What a page states to its readers: the only text that a model sees, and that may support its values."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from turbohtml import Axis, Element

from sitefacts.domain.verdicts import Evidence
from sitefacts.extraction.fields.labels import is_answer, is_denial, is_hedged
from sitefacts.extraction.fields.reader import clauses_of, find_phrase, fold
from sitefacts.extraction.proposals.layout import Layout, column_heading
from sitefacts.extraction.proposals.prompt_injection import addresses_model
from sitefacts.html.legibility import Legibility
from sitefacts.html.page import Page
from sitefacts.html.text import VisibleText, tidy

MAX_OCCURRENCES = 20
MAX_LABEL_CHARS = 40

_CAPTIONS = (
    "dt, th, td:first-child:not(:last-child), label, h2, h3, h4, h5, h6, option, nav, footer a, del, s"
)


class Line(NamedTuple):
    text: str
    element: Element

    def cite(self, method: str) -> Evidence:
        return Evidence(method=method, locator=self.element.css_path(), quote=self.text)


class Clause(NamedTuple):
    text: str
    line: Line
    label: str  # the heading of its column, or else the line before it if that is short
    is_qualified: bool  # by words round it, so that a name alone affirms nothing: "No pets, smoking, parties"


class VisibleLines:
    def __init__(self, page: Page) -> None:
        self._page = page = page.copy()  # for Legibility to change
        self._is_hidden = Legibility(page).hides
        visible = VisibleText(page.content, skip=self._is_hidden)
        self.lines: list[Line] = []
        self.instructions: list[str] = []  # lines that speak to a model, and are left out of `lines`
        for found, written in zip(re.finditer(".+", visible.marked), visible.text.split("\n"), strict=False):
            # Characters of the Tags block spell text that no browser draws.
            text = re.sub("[\U000e0000-\U000e007f]", "", written)
            if addresses_model(fold(text)):
                self.instructions.append(text)
            elif text:
                self.lines.append(Line(text, visible.element_around(*found.span())))

    @cached_property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @cached_property
    def links(self) -> dict[str, Line]:
        """Each address that a visible link or image leads to."""
        links: dict[str, Line] = {}
        for element in self._page.content.select("a[href], img[src]"):
            url = self._page.resolve(element.attr("href") or element.attr("src") or "") or ""
            above = (element, *element.find_all(axis=Axis.ANCESTORS))
            is_shown = url.startswith("http") and self._page.visibility.shows(element)
            if is_shown and not any(map(self._is_hidden, above)):
                links.setdefault(url, Line(url, element))
        return links

    @cached_property
    def layout(self) -> Layout:
        return Layout(self._page)

    @cached_property
    def clauses(self) -> list[Clause]:
        clauses, lead = [], ""
        for at, line in enumerate(self.lines):
            before = self.lines[at - 1].text if at else ""
            is_label = len(before) < MAX_LABEL_CHARS and not re.search(r"\d|: ", before)
            label = column_heading(line.element) or (before if is_label else "")
            is_item = line.element.closest("li") is not None
            lead = lead if is_item else line.text
            is_denied = is_item and is_denial(lead[:MAX_LABEL_CHARS])
            is_qualified = is_denied or self._is_caption(at) or is_hedged(line.text)
            for text in clauses_of(line.text):
                clauses.append(Clause(text, line, label, is_qualified))
                label, is_qualified = "", is_qualified or is_denial(text)
        return clauses

    def find(self, quote: str) -> Line | None:
        """The quote as a stretch of the page, if the page has it word for word."""
        return next(self.find_all(quote), None)

    def find_all(self, quote: str) -> Iterator[Line]:
        for lines in islice(self._occurrences(quote), MAX_OCCURRENCES):
            yield Line(tidy(quote), lines[0].element)
        if quote.startswith("http") and quote in self.links:
            yield self.links[quote]

    def contexts(self, quote: str) -> list[str]:
        """The whole lines that a quote can have been taken from."""
        occurrences = islice(self._occurrences(quote), MAX_OCCURRENCES)
        return [" ".join(line.text for line in lines) for lines in occurrences] or [quote]

    def _occurrences(self, quote: str) -> Iterator[list[Line]]:
        (folded, starts), at, length = self._folded, -1, len(fold(quote))
        while (found := find_phrase(folded, quote, at + 1)) is not None:
            at = found
            yield self.lines[bisect_right(starts, at) - 1 : bisect_right(starts, at + length - 1)]

    def _is_caption(self, at: int) -> bool:
        """Whether a line names a thing without stating it: a label, a heading, a choice or a link."""
        if self.lines[at].element.closest(_CAPTIONS):
            return True
        short = (line.text for line in self.lines[at + 1 : at + 2] if len(line.text) < MAX_LABEL_CHARS)
        return any(is_answer(text) or is_hedged(text) or not any(map(str.isalnum, text)) for text in short)

    @cached_property
    def _folded(self) -> tuple[str, list[int]]:
        lines = [fold(line.text) for line in self.lines]
        return " ".join(lines), [0, *accumulate(len(line) + 1 for line in lines)]
