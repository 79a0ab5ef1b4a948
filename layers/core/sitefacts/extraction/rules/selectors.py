"""Fields that a rule points at, by a CSS selector or by a path into structured data."""

import re
from typing import Any

from turbohtml import Element

from sitefacts.domain.verdicts import Candidate, Doubt, Evidence
from sitefacts.extraction.fields.findings import brief, join_object
from sitefacts.extraction.fields.reader import Reader, same
from sitefacts.extraction.fields.shapes import NUMERIC, Shape
from sitefacts.extraction.results import Finding
from sitefacts.extraction.rules.paths import follow
from sitefacts.extraction.rules.prices import ROLES, is_price_note, read_prices
from sitefacts.html.linked_data import Datum
from sitefacts.html.page import Page
from sitefacts.html.text import VisibleText, tidy
from sitefacts.settings.rules import FieldRule
from sitefacts.values.numbers import read_machine_amount

MAX_MATCHES = 1000
MAX_RIVALS = 10

Place = Element | Datum


def apply_rule(reader: Reader, rule: FieldRule, shape: Shape, within: Place | None = None) -> Finding:
    places = _places(reader, rule, shape, within)
    if len(places) > MAX_MATCHES:
        detail = f"The rule for {shape.path} matches more than {MAX_MATCHES:,} places."
        return Finding(doubts=[Doubt("selector_ambiguous", detail)])
    if _is_price(reader, rule, shape) and shape.name == "price" and len(places) > 1:
        notes = {p for p in places if isinstance(p, Element) and is_price_note(reader, p, hidden=rule.hidden)}
        places = [p for p in places if not (isinstance(p, Element) and p in notes)] or places
    read = _read_object if shape.entry.kind == "object" else _read_scalar
    results = [(place, read(reader, rule, shape.entry, place)) for place in places]
    if not (findings := [finding for _, finding in results if finding]):
        return Finding(unmatched=[shape.path])
    whole = list_of(findings, shape) if shape.kind == "array" else one_of(findings, shape)
    for place, finding in results:
        if not finding and isinstance(place, Datum) and _is_of_another_form(place, shape.entry):
            detail = f"The rule for {shape.path} cannot read one of its items, {brief(place.value)}."
            whole.doubts.append(Doubt("value_unreadable", detail))
    return whole


def _is_of_another_form(item: Datum, shape: Shape) -> bool:
    """Whether an item is an object where text is wanted, or the reverse. Leaving it out would lose it."""
    if shape.kind == "object":
        return bool(item.value) and not isinstance(item.value, dict)
    return bool(item.value) and isinstance(item.value, dict | list) and not item.text


def _places(reader: Reader, rule: FieldRule, shape: Shape, within: Place | None) -> list[Place | None]:
    if rule.path:
        return [*follow(reader.page, rule.path, within if isinstance(within, Datum) else None)]
    if not rule.css:
        return [within]
    found = (within if isinstance(within, Element) else reader.page.document).select(rule.css)
    if rule.hidden:
        return [*found]
    # An attribute is never seen, so it counts wherever no match is visible: on <meta>, or a hidden input.
    visible = [element for element in found if reader.page.visibility.shows(element)]
    return [*(visible or (element for element in found if _attribute(rule, shape.entry, element)))]


def _attribute(rule: FieldRule, shape: Shape, element: Element) -> str | None:
    if rule.attribute:
        return rule.attribute
    if element.tag == "meta":
        return "content"
    usual = {"link": ("href", "src"), "date": ("datetime",), "date-time": ("datetime",)}.get(shape.kind, ())
    return next((name for name in usual if element.attr(name)), None)


def _read_object(reader: Reader, rule: FieldRule, shape: Shape, place: Place | None) -> Finding | None:
    members = {
        name: apply_rule(reader, member, shape.properties[name], place)
        for name, member in rule.fields.items()
    }
    if all(member.value is None and not member.doubts for member in members.values()):
        return None
    return join_object(members, shape)


def _read_scalar(reader: Reader, rule: FieldRule, shape: Shape, place: Place | None) -> Finding | None:
    assert place is not None  # check_recipe gives every scalar a selector or a path, or an enclosing one
    attribute = _attribute(rule, shape, place) if isinstance(place, Element) else None
    whole = text_of(reader.page, place, attribute, hidden=rule.hidden)
    texts = cut(whole, rule.pattern) if rule.pattern else [whole] if whole else []
    candidates = [
        Candidate(value=value, evidence=[_cite(place, attribute, text)])
        for text in texts
        for value in _values(reader, rule, shape, place, text)
    ]
    if candidates:
        return Finding(candidates[0].value, candidates[0].evidence, rivals=candidates)
    if not texts or shape.unknown:
        return None
    wanted = f"the product's {shape.name}" if _is_price(reader, rule, shape) else f"a valid {shape.kind}"
    detail = f"The rule for {shape.path} finds {brief(texts[0])}, which is not {wanted}."
    return Finding(doubts=[Doubt("value_unreadable", detail)])


def _is_price(reader: Reader, rule: FieldRule, shape: Shape) -> bool:
    """Whether a match must read as a price. A `pattern` or `values` is taken at its word."""
    is_amount = shape.path in ROLES and shape.kind in NUMERIC
    return is_amount and reader.recipe.reads_product and not (rule.pattern or rule.values)


def read_text(reader: Reader, rule: FieldRule, shape: Shape, text: str) -> list[Any]:
    """Every value that some words of the page can mean."""
    if _is_price(reader, rule, shape):
        return [shape.number(price) for price in read_prices(reader, text, shape.name, hidden=False)]
    return reader.read(text, shape)


def _values(reader: Reader, rule: FieldRule, shape: Shape, place: Place, text: str) -> list[Any]:
    shown = place if isinstance(place, Element) and not _attribute(rule, shape, place) else None
    machine = shown is None and not rule.pattern
    if _is_price(reader, rule, shape) and not (machine and read_machine_amount(text)):
        prices = read_prices(reader, text if shown is None else shown, shape.name, hidden=rule.hidden)
        return [shape.number(price) for price in prices]
    values = reader.read(text, shape, machine=machine)
    is_json_number = machine and isinstance(place, Datum) and isinstance(place.value, int | float)
    return values[:1] if is_json_number and shape.kind in NUMERIC else values


def text_of(page: Page, place: Place, attribute: str | None, *, hidden: bool) -> str:
    if isinstance(place, Datum):
        return place.text
    if attribute:
        return tidy(place.attr(attribute) or "")
    return tidy(VisibleText(place, skip=lambda _: False).text if hidden else page.text_of(place))


def cut(text: str, pattern: str) -> list[str]:
    parts = (found[1] if found.re.groups else found[0] for found in re.finditer(pattern, text))
    return [*dict.fromkeys(part.strip() for part in parts if part and part.strip())][:MAX_MATCHES]


def _cite(place: Place, attribute: str | None, quote: str) -> Evidence:
    if isinstance(place, Datum):
        return place.cite(quote)
    locator = f"{place.css_path()} @ {attribute}" if attribute else place.css_path()
    return Evidence(method="css", locator=locator, quote=quote)


def one_of(findings: list[Finding], shape: Shape) -> Finding:
    """The value that every match agrees on. Where they differ, the first is only the best candidate."""
    rivals: list[Candidate] = []
    for finding in findings:
        for rival in finding.candidates():
            known = any(same(rival.value, other.value, shape) for other in rivals)
            if not known and len(rivals) < MAX_RIVALS:
                rivals.append(rival)
    best = next((finding for finding in findings if finding.value is not None), findings[0])
    result = Finding(best.value, best.evidence, [d for f in findings for d in f.doubts], [], best.unmatched)
    if len(rivals) > 1:
        values = ", ".join(brief(rival.value) for rival in rivals[:3])
        result.doubts.insert(
            0, Doubt("selector_ambiguous", f"The rule for {shape.path} finds several values: {values}.")
        )
    result.rivals = rivals if result.doubts else []
    return result


def list_of(findings: list[Finding], shape: Shape) -> Finding:
    items = [item for finding in findings for item in _split(finding, shape.items)]
    values = [item.value for item in items if item.value is not None]
    if shape.get("uniqueItems"):
        values = [value for index, value in enumerate(values) if value not in values[:index]]
    whole = Finding.of_parts(values, items)
    # A member that only some items lack is the page's doing, not a sign of a broken rule.
    whole.unmatched = [path for path in items[0].unmatched if all(path in item.unmatched for item in items)]
    return whole


def _split(finding: Finding, shape: Shape) -> list[Finding]:
    """One item for each part that a pattern cut out. Several readings of one part are doubt."""
    parts: dict[str, list[Finding]] = {}
    for rival in finding.rivals:
        parts.setdefault(rival.evidence[0].quote, []).append(Finding(rival.value, rival.evidence))
    return [one_of(readings, shape) for readings in parts.values()] or [finding]
