"""Where a page states a typed value, and what another page states in the same place."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from sitefacts.domain.comparison import AMOUNTS
from sitefacts.domain.verdicts import Evidence
from sitefacts.extraction.audit import find_evidence
from sitefacts.extraction.fields.labels import looseness
from sitefacts.extraction.fields.reader import Reader, same
from sitefacts.extraction.fields.schemas import shape_of
from sitefacts.extraction.fields.shapes import NUMERIC, Shape
from sitefacts.extraction.product.mentions import class_labels
from sitefacts.extraction.proposals.layout import Zone
from sitefacts.extraction.proposals.visible_lines import Clause, VisibleLines
from sitefacts.html.linked_data import Datum, scalars
from sitefacts.html.page import Page
from sitefacts.html.text_page import TextPage
from sitefacts.settings.rules import Recipe
from sitefacts.values.lexicon import words_of_name

_NUMBER = re.compile(r"\d+(?:[.,'\s]\d+)*")
_WORD = re.compile(r"[^\W\d]{4}")  # longer than a currency's code
_BLANK = "\0"


class Place(NamedTuple):
    """How to find a value again on another page of the same site."""

    locator: str
    wording: str  # the words round the value, or else its label
    zone: Zone
    position: tuple[int, int] = (0, 0)  # which of the numbers there, and which way of reading it


class _Statement(NamedTuple):
    text: str
    label: str
    origin: Clause | Datum
    zone: Zone = Zone.MAIN

    def cite(self) -> Evidence:
        origin = self.origin
        if isinstance(origin, Datum):
            return origin.cite(self.text)
        return origin.line._replace(text=self.text).cite("text")

    def place(self, wording: str, position: tuple[int, int] = (0, 0)) -> Place:
        return Place(self.cite().locator, wording, self.zone, position)


class Statements:
    """What one page states, in its text and its markup."""

    def __init__(self, page: Page, recipe: Recipe) -> None:
        self._reader, self._shape = Reader(page, recipe), shape_of(recipe)

    def evidence(self, field: str, value: Any) -> list[Evidence]:
        """For a typed value. An amount counts only where it is a sum of money, unlike the 25 of "25 bar"."""
        shape, page = self._shape.member(field), self._reader.page
        if _is_amount(shape):
            found = next(([statement.cite()] for statement, _ in self._stating(shape, value)), [])
        else:
            found = find_evidence(page, field, value, self._reader.recipe)
        return list(map(page.cite, found)) if isinstance(page, TextPage) else found

    def places(self, field: str, value: Any) -> list[Place]:
        """Every place that states the value."""
        return [place for _, place in self._stating(self._shape.member(field), value)]

    def value_at(self, field: str, places: list[Place]) -> Any:
        """None unless the page has each of the places, and they all give one value."""
        shape = self._shape.member(field)
        found = [self._values_at(shape, place) for place in places]
        values = [value for each in found for value in each]
        is_settled = found and all(found) and all(same(value, values[0], shape) for value in values)
        return values[0] if is_settled else None

    def _stating(self, shape: Shape, value: Any) -> Iterator[tuple[_Statement, Place]]:
        for statement in self._statements:
            if not self._reader.supports(statement.text, shape, value, loosely=True):
                continue
            if shape.kind == "text":
                wording = _wording(statement, statement.text.replace(str(value), _BLANK, 1))
                yield statement, statement.place(wording)
            for position, each in self._values(statement, shape).items():
                if same(value, each, shape):
                    yield statement, statement.place(_masked(statement, shape), position)

    def _values_at(self, shape: Shape, place: Place) -> list[Any]:
        """The same words count elsewhere in its zone too, since a line more or less moves what follows."""
        found = [
            (statement.cite().locator, value)
            for statement in self._statements
            if statement.zone == place.zone and (value := self._read(statement, shape, place)) is not None
        ]
        in_place = [value for locator, value in found if locator == place.locator]
        return in_place or [value for _, value in found if _WORD.search(place.wording)]

    def _read(self, statement: _Statement, shape: Shape, place: Place) -> Any:
        if shape.kind != "text":
            is_alike = _masked(statement, shape) == place.wording
            return self._values(statement, shape).get(place.position) if is_alike else None
        before, blank, after = place.wording.rpartition("\n")[2].partition(_BLANK)
        value = statement.text.removeprefix(before).removesuffix(after)
        is_alike = _wording(statement, statement.text.replace(value, _BLANK, 1)) == place.wording
        return value if blank and value and is_alike else None

    def _values(self, statement: _Statement, shape: Shape) -> dict[tuple[int, int], Any]:
        """By position."""
        reader, text = self._reader, statement.text
        if shape.kind in ("text", "object", "array"):
            return {}
        if shape.kind in ("enum", "boolean", "link"):
            readings = reader.read(text, shape)
            return {(0, 0): readings[0]} if len(readings) == 1 else {}
        if _is_amount(shape) and not self._is_called_amount(statement, shape):
            sums = [reader.readings(number) for number in reader.numbers(text) if number.is_money]
            mentions = [list(map(shape.number, readings)) for readings in sums]
        else:
            mentions = reader.mentions(text, shape, machine=True)
        return {(at, way): each for at, ways in enumerate(mentions) for way, each in enumerate(ways)}

    def _is_called_amount(self, statement: _Statement, shape: Shape) -> bool:
        """Whether a number needs no currency there, as in "Price: 25"."""
        origin, text = statement.origin, statement.text
        if isinstance(origin, Datum):
            return not set(words_of_name(shape.name)).isdisjoint(words_of_name(origin.path))
        if not text.rstrip(" *.,-–")[-1:].isdecimal():
            return False  # a unit may follow the number
        is_bare = not _WORD.search(text)
        if is_bare and "price" in class_labels(origin.line.element):
            return True
        labelled = f"{statement.label} {text}" if is_bare else text
        return looseness(labelled, self._reader.names(shape)) in (0, 1)

    @cached_property
    def _statements(self) -> list[_Statement]:
        page = self._reader.page
        names = set(page.headings.values())  # the line above may be the product's name, which labels nothing
        visible = VisibleLines(page)
        shown = [
            _Statement(
                clause.text,
                "" if clause.label in names else clause.label,
                clause,
                visible.layout.zone(clause.line.element),
            )
            for clause in visible.clauses
        ]
        return shown + [_Statement(datum.text, datum.path, datum) for datum in scalars(page.markup)]


def _is_amount(shape: Shape) -> bool:
    return shape.name in AMOUNTS and shape.kind in NUMERIC


def _masked(statement: _Statement, shape: Shape) -> str:
    is_number = shape.kind in NUMERIC
    return _wording(statement, _NUMBER.sub(_BLANK, statement.text) if is_number else _BLANK)


def _wording(statement: _Statement, masked: str) -> str:
    is_worded = isinstance(statement.origin, Clause) and _WORD.search(masked)
    return masked if is_worded else f"{statement.label}\n{masked}"
