"""From a reviewer's choice to a record, each of whose values the stored page states."""

import re
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec
from msgspec.structs import replace

from sitefacts.domain.comparison import product_of
from sitefacts.domain.digests import digest
from sitefacts.domain.errors import BadInput
from sitefacts.domain.product_schema import FIELDS
from sitefacts.domain.records import Data, Held, Quality, Record
from sitefacts.extraction.audit import recheck
from sitefacts.extraction.fields.findings import brief
from sitefacts.extraction.fields.reader import Reader, same
from sitefacts.extraction.fields.schemas import check_shape, shape_of
from sitefacts.extraction.fields.shapes import NUMERIC, Shape
from sitefacts.html.page import Page
from sitefacts.html.text import tidy
from sitefacts.pipeline.core.rulings import Ruling, doubt_of, methods_of
from sitefacts.pipeline.reading.basis import on_its_basis
from sitefacts.pipeline.reading.items import citing
from sitefacts.pipeline.reading.places import Place, Statements
from sitefacts.settings.rules import Recipe
from sitefacts.values.money import find_amounts

Pick = int | str  # a candidate's place, from 1, or the method of its evidence
Evidence = list[dict[str, str]]

ANY_FIELD = "*"

_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


class Refused(BadInput):
    """A decision does not hold for one item."""


class Choice(msgspec.Struct, frozen=True):
    """Which values to accept. A doubtful field that it does not name gets its best candidate."""

    picks: dict[str, Pick] = {}  # by field
    typed: dict[str, str] = {}  # by field; empty text stands for unknown

    def values(self, held: Held, recipe: Recipe) -> Data:
        shape = shape_of(recipe)
        if self.picks and not any(field == ANY_FIELD or field in held.candidates for field in self.picks):
            raise Refused(f"Its doubt is not about {' or '.join(self.picks)}.")
        if ANY_FIELD in self.picks and not any(held.candidates.values()):
            raise Refused("It has no candidates to choose from.")
        chosen = {
            field: picked(field, rivals, self.picks.get(field, self.picks.get(ANY_FIELD, 1)))
            for field, rivals in held.candidates.items()
            if rivals and field not in self.typed
        }
        return chosen | {
            field: _parsed(field, text, shape, recipe.locale) for field, text in self.typed.items()
        }

    def for_other_pages(self, held: Held, page: Page, recipe: Recipe) -> "Example":
        """What the choice means elsewhere. Raises Refused unless it holds on this page."""
        values, statements = self.values(held, recipe), Statements(page, recipe)
        reviewed(held, values, page, recipe)
        example = Example(dict(self.picks), {}, {})
        for field, text in self.typed.items():
            value, shape = values[field], shape_of(recipe).member(field)
            rivals = held.candidates.get(field, [])
            offered = [at for at, rival in enumerate(rivals, 1) if same(value, rival["value"], shape)]
            if value in (None, []) or shape.kind == "currency":
                example.typed[field] = text
            elif offered and isinstance(method := pick_for(rivals, offered[0]), str):
                example.picks[field] = method
            else:
                example.places[field] = statements.places(field, value)
        return example


class Example(msgspec.Struct, frozen=True):
    """A choice on one page, in terms that hold for the others of its group. Each is by field."""

    picks: dict[str, Pick]
    typed: dict[str, str]  # those that stand for themselves: unknown, or a currency
    places: dict[str, list[Place]]

    def choice_on(self, page: Page, recipe: Recipe) -> Choice:
        statements, typed = Statements(page, recipe), dict(self.typed)
        for field, places in self.places.items():
            value = statements.value_at(field, places)
            if value is None:
                raise Refused(f"It states no single {field} where the typed one stands. Decide it by itself.")
            typed[field] = value if isinstance(value, str) else msgspec.json.encode(value).decode()
        return Choice(self.picks, typed)


def pick_for(rivals: list[Data], place: int) -> Pick:
    """What choosing one candidate means on other pages: its method, unless a rival shares that."""
    others = {method for at, rival in enumerate(rivals, 1) if at != place for method in methods_of(rival)}
    return next((method for method in methods_of(rivals[place - 1]) if method not in others), place)


def picked(field: str, rivals: list[Data], pick: Pick) -> Any:
    if isinstance(pick, int):
        if not 1 <= pick <= len(rivals):
            raise Refused(f"It has no candidate {pick} for {field}.")
        return rivals[pick - 1]["value"]
    stated = [rival["value"] for rival in rivals if pick in methods_of(rival)]
    if len(stated) != 1:
        raise Refused(f"{len(stated) or 'None'} of its candidates for {field} come from {pick}.")
    return stated[0]


def _parsed(field: str, text: str, shape: Shape, locale: str | None) -> Any:
    if field not in shape.properties:
        raise Refused(f"The schema has no field {field!r}. It has {', '.join(shape.properties)}.")
    member = shape.properties[field]
    if member.kind in ("object", "array", "boolean"):
        with suppress(msgspec.DecodeError):
            return member.coerce(msgspec.json.decode(text))
    if member.kind in NUMERIC:
        text = _as_number(field, tidy(text), locale)
    return member.coerce(text.strip())


def _as_number(field: str, text: str, locale: str | None) -> str:
    """A number as people type it, such as "1.299,00 €", in the form of a record's."""
    if not text or _PLAIN_NUMBER.fullmatch(text):
        return text
    amounts = find_amounts(text, locale)
    readings = amounts[0].readings(locale_is_sure=bool(locale)) if len(amounts) == 1 else []
    if not readings:
        raise Refused(f"The {field} must be one number, such as 99.12, and {brief(text)} is not.")
    if len(readings) > 1:
        raise Refused(
            f"{brief(text)} can mean {' or '.join(f'{each:f}' for each in readings)}. Type one of those."
        )
    return f"{readings[0]:f}"


def reviewed(held: Held, values: Data, page: Page, recipe: Recipe) -> tuple[Record, Ruling]:
    """The held reading with these values. Raises Refused unless it is valid and the page states them."""
    best = held.best
    if not best.data and not values:
        raise Refused("The page gave no values. Type them in, or reject it.")
    record = replace(best, quality=Quality(True, "reviewed"))
    if best.kind == "text":
        if values:
            raise Refused("It is a document, which has no fields to set.")
        return record, Ruling(doubt_of(held), accepted=True)
    data = (best.data or shape_of(recipe).coerce({})) | values
    # A product that an earlier release has held lacks the fields that it did not read.
    if problem := check_shape(dict.fromkeys(FIELDS) | data if best.kind == "product" else data, recipe):
        raise Refused(f"That is not a valid record. {problem}")
    offered = {field: _offered(held, field, value, recipe) for field, value in values.items()}
    statements = Statements(page, recipe)
    typed = {
        field: _in_entry(held, field, value, recipe)
        if best.listed_by
        else [vars(each) for each in statements.evidence(field, value)]
        for field, value in values.items()
        if value not in (None, [], shape_of(recipe).member(field).unknown) and not offered[field]
    }
    evidence = {field: found for field, found in (best.evidence | offered | typed).items() if found}
    record = replace(record, data=data, evidence=evidence)
    if not best.listed_by:  # an item's values have come from its entry, and the page has other items' too
        _confirm(record, values, page, recipe)
    if values and product_of(record):
        try:
            record = on_its_basis(record, held, values, Reader(page, recipe))
        except BadInput as error:
            raise Refused(str(error)) from error
    return record, Ruling(doubt_of(held), accepted=True, values=values, grounds=digest(typed))


def _in_entry(held: Held, field: str, value: Any, recipe: Recipe) -> Evidence:
    """Where an item's own entry states a typed value."""
    rivals = (rival["evidence"] for rivals in held.candidates.values() for rival in rivals)
    own = held.best.evidence.get(field, [])
    found = citing(chain(own, *rivals, *held.best.evidence.values()), field, value, recipe)
    if not found:
        raise Refused(f"Its entry in the list does not state {brief(value)} as a value of {field}.")
    return found


def _offered(held: Held, field: str, value: Any, recipe: Recipe) -> Evidence:
    shape = shape_of(recipe).member(field)
    best: Data = {"value": held.best.data.get(field), "evidence": held.best.evidence.get(field, [])}
    rivals = [] if value is None else [*held.candidates.get(field, ()), best]
    return next((rival["evidence"] for rival in rivals if same(value, rival["value"], shape)), [])


def _confirm(record: Record, values: Data, page: Page, recipe: Recipe) -> None:
    """By the same check as `explain`."""
    if not values:
        return
    found = recheck(page, record.data, record.evidence, recipe, record.product)
    for field, value in values.items():
        if not found.get(field, True):
            raise Refused(f"The stored page does not state {brief(value)} as a value of {field}.")
