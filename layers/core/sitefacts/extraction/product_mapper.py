"""The product extractor as the mapper of a schema of one's own: it fills the fields that bear its names."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from sitefacts.domain.comparison import CHECKED, as_product_value
from sitefacts.domain.product_schema import FIELDS
from sitefacts.domain.verdicts import Doubt, Extraction
from sitefacts.extraction.fields.findings import brief
from sitefacts.extraction.fields.reader import Reader, fold
from sitefacts.extraction.fields.schemas import fields_for, shape_of
from sitefacts.extraction.fields.shapes import NUMERIC, Shape
from sitefacts.extraction.mapping import check_record
from sitefacts.extraction.product.reader import find_product, reject
from sitefacts.extraction.product_overrides import currency_of, follow_price, hold_to_pin, says
from sitefacts.extraction.results import Finding, Reading
from sitefacts.values.lexicon import squash

_PRICES = ("price", "price_low", "price_high")
_OF_THE_PAGE = ("not_a_product", "variant_not_found")  # doubts that concern every field
# What other vocabularies call the product's options, the closest first.
_SYNONYMS: dict[str, tuple[str, ...]] = {
    "in_stock": ("available",),
    "out_of_stock": ("soldout", "unavailable"),
    "backorder": ("backordered", "onbackorder"),
    "included": ("gross", "inclusive"),
    "excluded": ("net", "exclusive"),
}
_YES_OR_NO = {
    "in_stock": True,
    "out_of_stock": False,
    "discontinued": False,
    "included": True,
    "excluded": False,
}


def map_product(reader: Reader, mapped: dict[str, Finding], pins: dict[str, str]) -> Extraction:
    """`mapped` holds the findings of the schema's other fields."""
    shapes, wanted = shape_of(reader.recipe).properties, fields_for("product", reader.recipe)
    is_priced = says(mapped.get("price"))
    base = find_product(reader.page, reader.recipe, is_product=is_priced, **pins)
    if base is None and not is_priced:
        return reject(reader.page)
    own = {name: base.findings.get(name, Finding()) if base else Finding() for name in FIELDS}
    ruled = {name: shapes[name] for name in mapped if name in FIELDS}
    if "price" in ruled:
        own["price"] = replace(mapped["price"], value=as_product_value("price", mapped["price"].value))
        follow_price(reader, own, base, ruled)
    findings = mapped | {name: convert_finding(reader, own[name], shape) for name, shape in wanted.items()}
    if pins and base:
        hold_to_pin(reader, findings, base, ruled, pins)
    takes_price = not wanted.keys().isdisjoint(_PRICES)
    result = check_record(
        reader,
        findings,
        check=base.check if base and takes_price and not base.doubts else "single_source",
        doubts=_other_doubts(base, pins, takes_price=takes_price),
    )
    unpriced = () if shapes.keys() & _PRICES else (*_PRICES, "price_net", "currency")
    return result.model_copy(
        update={"product": {name: own[name].value for name in CHECKED if name not in unpriced}}
    )


def map_product_sheet(reader: Reader, findings: dict[str, Finding]) -> Extraction:
    """The record of a document, whose fields were read by their labels. The price brings its currency."""
    price, shape = findings.get("price", Finding()), fields_for("product", reader.recipe).get("currency")
    if shape and price.evidence and not says(findings["currency"]):
        currency = convert_finding(reader, currency_of(reader, price.evidence[0], Finding()), shape)
        findings = findings | {"currency": currency}
    return check_record(reader, findings)


def _other_doubts(base: Reading | None, pins: dict[str, str], *, takes_price: bool) -> list[Doubt]:
    """Those that belong to no one field. All but a few say why the page's price cannot be told."""
    if base is None:
        missing = (f"Nothing shows that the page offers {brief(pin)}." for pin in pins.values())
        return [Doubt("variant_not_found", detail) for detail in missing]
    of_fields = [doubt for finding in base.findings.values() for doubt in finding.doubts]
    return [
        doubt
        for doubt in base.doubts
        if doubt.reason in _OF_THE_PAGE or (takes_price and doubt not in of_fields)
    ]


def convert_finding(reader: Reader, finding: Finding, shape: Shape) -> Finding:
    """One of the product's findings in the form of the field."""
    rivals = [
        rival.model_copy(update={"value": value})
        for rival in finding.rivals
        if (value := convert(reader, rival.value, shape)) is not None
    ]
    value = convert(reader, finding.value, shape)
    if value is not None or finding.value is None:
        return Finding(value, finding.evidence, list(finding.doubts), rivals, finding.unmatched)
    # A state that the schema has no word for is unknown. A price without its currency would mislead.
    is_unknown = shape.kind in ("enum", "boolean") and shape.name != "currency"
    if is_unknown and (shape.nullable or shape.unknown):
        return Finding()
    detail = f"The page's {shape.name} is {brief(finding.value)}, which the schema does not allow."
    return Finding(None, [], [*finding.doubts, Doubt("value_unreadable", detail)], rivals)


def convert(reader: Reader, value: Any, shape: Shape) -> Any:
    """One of the product's values in the form of the field, or None if it has no such form."""
    if value is None:
        return None
    for words, meaning in reader.rule(shape).values.items():
        if fold(words) == fold(str(value)):
            return meaning
    if isinstance(value, list):
        items = [convert(reader, item, shape.items) for item in value] if shape.kind == "array" else [None]
        return None if None in items else items
    if isinstance(value, dict):
        members = {name: convert(reader, value.get(name), each) for name, each in shape.properties.items()}
        kept = {n: each for n, each in members.items() if each is not None or shape.member(n).nullable}
        return kept if shape.properties else value
    return _scalar(reader, value, shape)


def _scalar(reader: Reader, value: Any, shape: Shape) -> Any:
    match shape.kind:
        case "array":
            item = convert(reader, value, shape.items)
            return None if item is None else [item]
        case "object":
            return None
        case "boolean":
            return _YES_OR_NO.get(value)
        case "enum":
            # Markup names an option by its URL, as in https://schema.org/InStock.
            options = {squash(str(option).rpartition("/")[2]): option for option in shape.options if option}
            names = (squash(str(value)), *_SYNONYMS.get(value, ()))
            return next((options[name] for name in names if name in options), None)
        case kind if kind in NUMERIC:
            amount = as_product_value("price", value)
            return None if amount is None else shape.number(Decimal(amount))
    return str(value) if shape.types else value
