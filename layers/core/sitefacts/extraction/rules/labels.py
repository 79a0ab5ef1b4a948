"""Fields that are found by their label, or by a pattern, in the text of a page's main part."""

import re
from collections.abc import Iterator
from functools import cached_property

from turbohtml import Element

from sitefacts.domain.records import LABEL
from sitefacts.domain.verdicts import Doubt, Evidence
from sitefacts.extraction.fields.findings import brief, join_object
from sitefacts.extraction.fields.reader import Reader
from sitefacts.extraction.fields.shapes import MAX_DEPTH, NUMERIC, Shape
from sitefacts.extraction.product.cards import is_card, is_elsewhere
from sitefacts.extraction.proposals.layout import Layout, Zone
from sitefacts.extraction.results import Finding
from sitefacts.extraction.rules.selectors import MAX_MATCHES, cut, list_of, one_of, read_text
from sitefacts.html.labelled import Labelled, LabelledValues
from sitefacts.html.text_page import TextPage
from sitefacts.settings.rules import FieldRule

_NO_VALUE = re.compile(r"[-–—?]*|n/a", re.IGNORECASE)
_LIST_SEPARATOR = re.compile(r"[,;] | [|•·] ")
_OF_A_CARD = "a :is(img, h2, h3, h4), :is(h2, h3, h4, h5) a, a ~ *"
_SHORT_NUMBER = r"[^\w\s]? ?(?-i:[A-Z]{3} )?\d.{0,30}"  # with its currency or unit, or a date


class Labels:
    """Reads the fields of one page, or of the item of a list that is `within` an element."""

    def __init__(self, reader: Reader, within: Element | None = None) -> None:
        self._reader, self._page, self._within = reader, reader.page, within
        self._values: dict[bool, LabelledValues] = {}

    def read(self, shape: Shape, rule: FieldRule | None = None, depth: int = 0) -> Finding:
        """With no labels and no pattern, a field's name and title are its labels."""
        rule = rule or FieldRule()
        if shape.kind == "object" and shape.properties and depth < MAX_DEPTH // 4:
            return self._read_object(shape, rule, depth)
        if shape.entry.kind in ("object", "array"):
            return Finding(unmatched=[shape.path])
        found = self._of_the_subject(list(self._find(shape, rule))[:MAX_MATCHES])
        findings = [
            self._read_text(shape.entry, rule, each, text)
            for each in found
            for text in _texts(each, shape, rule)
        ]
        if not findings:
            return Finding(unmatched=[shape.path])
        if shape.kind != "array":
            return one_of(findings, shape)
        # Pages repeat their tables, as for narrow screens.
        return list_of(list({str(each.value): each for each in findings}.values()), shape)

    def _read_object(self, shape: Shape, rule: FieldRule, depth: int) -> Finding:
        members = {
            name: self.read(member, rule.fields.get(name), depth + 1)
            for name, member in shape.properties.items()
        }
        if all(member.value is None and not member.doubts for member in members.values()):
            return Finding(unmatched=[shape.path])
        return join_object(members, shape)

    def _find(self, shape: Shape, rule: FieldRule) -> Iterator[Labelled]:
        if rule.hidden not in self._values:
            self._values[rule.hidden] = LabelledValues(self._page, hidden=rule.hidden, within=self._within)
        values = self._values[rule.hidden]
        if rule.pattern and not (rule.labels or rule.css or rule.path):
            return (Labelled("", [text], place) for text, place in values.lines() if cut(text, rule.pattern))
        labels = rule.labels or [shape.path, str(shape.get("title") or "")]
        found = list(values.under(labels))
        if found or not isinstance(self._page, TextPage) or shape.kind not in (*NUMERIC, "date"):
            return iter(found)
        # A PDF's table comes as lines, with only a space between its cells.
        names = "|".join(map(_spelled, filter(None, labels)))
        row = re.compile(f"({names}) ({_SHORT_NUMBER})", re.IGNORECASE)
        return (
            Labelled(cells[1], [cells[2]], place)
            for text, place in values.lines()
            if (cells := row.fullmatch(text))
        )

    def _of_the_subject(self, found: list[Labelled]) -> list[Labelled]:
        """Those in the page's main part, or else in a side bar. Never those of another item."""
        if self._within or isinstance(self._page, TextPage):
            return found
        zones = [(self._zone(each.element), each) for each in found]
        nearest = min([Zone.SIDE, *(zone for zone, _ in zones)])
        return [each for zone, each in zones if zone == nearest]

    def _zone(self, element: Element) -> Zone:
        boxes = self._layout.branch(element)
        # A link alone makes no card: a value may be one, as a brand's name often is.
        tiles = (box for box in boxes[1:] if box.tag == "a" or box.select_one(_OF_A_CARD))
        if any(map(is_elsewhere, boxes)) or any(is_card(box, self._page) for box in tiles):
            return Zone.OTHERS
        zone = self._layout.zone(element)
        return Zone.MAIN if zone == Zone.SIDE and not element.closest("aside, [role=complementary]") else zone

    def _read_text(self, shape: Shape, rule: FieldRule, found: Labelled, text: str) -> Finding:
        link = found.element.select_one("a[href]") if shape.kind == "link" and not rule.pattern else None
        if link:
            text = link.attr("href") or ""
        values, whole = read_text(self._reader, rule, shape, text), f"{found.label} {text}".strip()
        if not values and shape.unknown:
            return Finding(unmatched=[shape.path])
        if not values:
            detail = f"The page gives {brief(whole)}, which is not a valid {shape.kind} for {shape.path}."
            return Finding(doubts=[Doubt("value_unreadable", detail)])
        if link:
            evidence = Evidence(method="css", locator=f"{link.css_path()} @ href", quote=text)
        else:
            evidence = Evidence(method=LABEL, locator=found.element.css_path(), quote=text)
        return one_of([Finding(value, [evidence]) for value in values], shape)

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self._page)


def _texts(found: Labelled, shape: Shape, rule: FieldRule) -> list[str]:
    """Each text that is to be read as one value."""
    texts = found.texts if shape.kind == "array" else [" ".join(found.texts)]
    if rule.pattern:
        return [part for text in texts for part in cut(text, rule.pattern)]
    if shape.kind == "array" and len(texts) == 1 and shape.entry.kind != "date":
        texts = _LIST_SEPARATOR.split(texts[0])
    return [text for text in texts if not _NO_VALUE.fullmatch(text)]


def _spelled(label: str) -> str:
    return " ".join(map(re.escape, label.replace("_", " ").split()))
