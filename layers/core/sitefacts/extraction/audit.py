"""Checking values against a stored page after the fact: a record's own, or one that a person types."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from turbohtml import SelectorSyntaxError

from sitefacts.domain.comparison import as_product_value
from sitefacts.domain.records import INFERRED, LABEL
from sitefacts.domain.verdicts import Evidence, Extraction
from sitefacts.extraction.chosen_price import FOLLOWING, Prices, why_no_price
from sitefacts.extraction.fields.reader import Reader, find_phrase, fold, same
from sitefacts.extraction.fields.schemas import BY_PIPELINE, fields_for, shape_of
from sitefacts.extraction.fields.shapes import Shape
from sitefacts.extraction.product.reader import read_product
from sitefacts.extraction.product_mapper import convert
from sitefacts.extraction.proposals.occurrences import find_occurrences
from sitefacts.extraction.proposals.visible_lines import VisibleLines
from sitefacts.extraction.results import Finding
from sitefacts.extraction.rules.selectors import cut, text_of
from sitefacts.html.linked_data import scalars
from sitefacts.html.page import Page
from sitefacts.html.text_page import TextPage
from sitefacts.settings.rules import FieldRule, Recipe


def recheck(
    page: Page,
    data: Mapping[str, Any],
    evidence: Mapping[str, Sequence[Evidence | Mapping[str, str]]],
    recipe: Recipe | None = None,
    product: Mapping[str, Any] | None = None,
) -> dict[str, bool]:
    """For each field with a value or evidence: is the evidence on the page, and does it state the value?

    `product` is the record's, and names its variant where the schema has no field for that.
    """
    cited = {
        name: [Evidence.model_validate(item, from_attributes=True) for item in found]
        for name, found in evidence.items()
    }
    audit = _Audit(Reader(page, recipe or Recipe()), {**(product or {}), **data}, cited)
    if audit.reader.recipe.record_schema == "none":
        return {}
    return {name: audit.holds(name) for name in stated_fields(data, evidence, audit.reader.recipe)}


def stated_fields(data: Mapping[str, Any], evidence: Mapping[str, Any], recipe: Recipe) -> list[str]:
    """Those that need evidence: not the unknown ones, nor those that the pipeline fills."""
    shape, stamped = shape_of(recipe), fields_for(BY_PIPELINE, recipe)
    known = {name for name, value in data.items() if value not in (None, [], shape.member(name).unknown)}
    return [name for name in {**data, **evidence} if evidence.get(name) or name in known - stamped.keys()]


def find_evidence(page: Page, field: str, value: Any, recipe: Recipe | None = None) -> list[Evidence]:
    """Where the page states a value, by parsed value; nothing unless it states every part of it."""
    audit = _Audit(Reader(page, recipe or Recipe()), {}, {})
    shape = shape_of(audit.reader.recipe).member(field)
    if known := audit.product_evidence(shape, value):
        return known
    found = []
    for leaf, scalar in shape.leaves(shape.coerce(value)):
        occurrence = next(find_occurrences(audit.reader, audit.visible, leaf, scalar, loosely=True), None)
        if occurrence is None:
            return []
        found.append(occurrence[0])
    return list(dict.fromkeys(found))


def _patterns(rules: dict[str, FieldRule]) -> Iterator[str]:
    for rule in rules.values():
        yield from [rule.pattern] if rule.pattern else _patterns(rule.fields)


class _Audit:
    def __init__(self, reader: Reader, data: Mapping[str, Any], evidence: dict[str, list[Evidence]]) -> None:
        self.reader = reader
        self.evidence = evidence
        self._page = reader.page
        self._data = data

    @cached_property
    def visible(self) -> VisibleLines:
        return VisibleLines(self._page)

    def holds(self, name: str) -> bool:
        evidence = self.evidence.get(name, [])
        shape, value = shape_of(self.reader.recipe).member(name), self._data.get(name)
        if any(item.method == INFERRED for item in evidence):  # only its grounds can be checked
            return all(not item.quote or self.visible.find(item.quote) for item in evidence)
        # The product extractor also cites signals, such as an enabled basket button, that only it can read.
        vouched = self.product_evidence(shape, value)
        if name in FOLLOWING and not set(evidence) <= set(vouched):
            following = self._following.get(name, Finding())
            vouched += following.evidence if self._is_products(value, following.value, shape) else []
        if not evidence or not all(item in vouched or self._is_on_page(item) for item in evidence):
            return False
        return any(item in vouched for item in evidence) or all(
            any(self._states(item, leaf, scalar) for item in evidence) for leaf, scalar in shape.leaves(value)
        )

    def product_evidence(self, shape: Shape, value: Any) -> list[Evidence]:
        """What the product extractor cites for this value of the field, if it reads that value."""
        found = []
        for product in self._products:
            if product.data and self._is_products(value, product.data.get(shape.name), shape):
                found += product.evidence.get(shape.name, [])
            for rival in product.candidates.get(shape.name, ()):
                found += rival.evidence if self._is_products(value, rival.value, shape) else []
        return list(dict.fromkeys(found))

    @cached_property
    def _following(self) -> dict[str, Finding]:
        """What follows from the record's other values, which a rule or a reviewer may have chosen."""
        if not self._products:
            return {}
        findings = {
            name: Finding(as_product_value(name, value), self.evidence.get(name, []))
            for name, value in self._data.items()
        }
        price = findings.get("price", Finding())
        prices = Prices(self._page, self.reader.recipe)
        stated = prices.stated_with(price.value, price.evidence).fields if price.value else {}
        unsaid = {name: each for name, each in findings.items() if name != "no_price"}
        return stated | {"no_price": why_no_price(unsaid)}

    def _is_products(self, value: Any, products: Any, shape: Shape) -> bool:
        is_converted = self.reader.recipe.has_own_schema
        return same(value, convert(self.reader, products, shape) if is_converted else products, shape)

    @cached_property
    def _products(self) -> list[Extraction]:
        recipe = self.reader.recipe
        if not recipe.reads_product or isinstance(self._page, TextPage):
            return []
        pins = [{name: str(self._data[name])} for name in ("sku", "variant") if self._data.get(name)]
        return [read_product(self._page, recipe, **pin) for pin in ({}, *pins)]

    def _states(self, item: Evidence, shape: Shape, value: Any) -> bool:
        if shape.kind == "currency" and value == self.reader.recipe.currency:
            return all(value in meanings for meanings in self.reader.mentions(item.quote, shape))
        return self.reader.supports(item.quote, shape, value, loosely=True)

    def _is_on_page(self, item: Evidence) -> bool:
        if item.method == LABEL and isinstance(self._page, TextPage):
            return self._has_quote(self._page.text_at(item.locator), item.quote)
        if item.method in ("css", LABEL):
            selector, _, attribute = item.locator.partition(" @ ")
            with suppress(SelectorSyntaxError):
                if element := self._page.document.select_one(selector):
                    texts = (
                        text_of(self._page, element, attribute, hidden=hidden) for hidden in (False, True)
                    )
                    return any(self._has_quote(text, item.quote) for text in texts)
            return False
        if item.method in ("text", "model"):
            return bool(self.visible.find(item.quote)) or find_phrase(self._text, item.quote) is not None
        return any(self._has_quote(text, item.quote) for text in self._structured.get(item.method, ()))

    def _has_quote(self, text: str, quote: str) -> bool:
        """As whole words, or as a rule's pattern cuts it out."""
        parts = (part for pattern in _patterns(self.reader.recipe.fields) for part in cut(text, pattern))
        return quote == text or find_phrase(fold(text), quote) is not None or quote in parts

    @cached_property
    def _text(self) -> str:
        return fold(self._page.text)

    @cached_property
    def _structured(self) -> dict[str, set[str]]:
        texts: dict[str, set[str]] = {}
        for datum in scalars(self._page.structured):
            texts.setdefault(datum.block.method, set()).add(datum.text)
        return texts
