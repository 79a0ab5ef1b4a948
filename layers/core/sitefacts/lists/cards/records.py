"""An item's record in the dataset's schema."""

from dataclasses import dataclass

from turbohtml import Element

from sitefacts.domain.comparison import CHECKED, as_product_value
from sitefacts.domain.product_schema import FIELDS
from sitefacts.domain.verdicts import Doubt, Extraction
from sitefacts.extraction.fields.reader import Reader
from sitefacts.extraction.fields.schemas import BY_LABEL, fields_for, mapper_of, shape_of
from sitefacts.extraction.fields.shapes import Shape
from sitefacts.extraction.fields.stamps import stamps
from sitefacts.extraction.mapping import check_record
from sitefacts.extraction.product_mapper import convert_finding
from sitefacts.extraction.product_overrides import follow_price, says
from sitefacts.extraction.results import Finding, Reading
from sitefacts.extraction.rules.by_name import read_item_by_name
from sitefacts.extraction.rules.labels import Labels
from sitefacts.extraction.rules.selectors import Place, apply_rule
from sitefacts.html.linked_data import Datum


@dataclass
class Item:
    place: Place | None  # within which its rules apply
    product: Reading | None = None  # what the product extractor reads there
    is_ruled: bool = False  # whether an `items` rule found it


def read_record(reader: Reader, item: Item) -> Extraction:
    recipe, product = reader.recipe, item.product
    is_plain = not recipe.has_own_schema and not recipe.extra_fields and not (item.is_ruled and recipe.fields)
    if product and is_plain:
        return product.verdict(reader.page)
    shapes = shape_of(recipe).properties
    ruled = _read_rules(reader, item)
    own = _product_findings(reader, product, ruled) if product else {}
    findings = stamps(recipe, reader.page.url, None) | ruled
    for name, shape in shapes.items():
        if name in own and not says(ruled.get(name)):
            findings[name] = convert_finding(reader, own[name], shape) if recipe.has_own_schema else own[name]
        elif name not in findings:
            findings[name] = _unread(reader, shape)
    is_repriced = any(says(ruled.get(name)) for name in ("price", "price_low"))
    of_fields = (
        [doubt for finding in product.findings.values() for doubt in finding.doubts] if product else []
    )
    others = (
        [doubt for doubt in product.doubts if doubt not in of_fields] if product and not is_repriced else []
    )
    result = check_record(reader, findings, doubts=others)
    if product and recipe.has_own_schema:
        return result.model_copy(update={"product": {name: own[name].value for name in CHECKED}})
    return result


def _read_rules(reader: Reader, item: Item) -> dict[str, Finding]:
    """Without an `items` rule, the rules for a product's own fields are those of the site's product pages."""
    recipe, place = reader.recipe, item.place

    def applying(mapper: str | None) -> dict[str, Shape]:
        shapes = fields_for(mapper, recipe).items()
        return {
            name: shape for name, shape in shapes if item.is_ruled or not item.product or name not in FIELDS
        }

    findings = {}
    for name, shape in applying(None).items():
        rule = recipe.fields[name]
        # A rule of the other kind would read the whole page, and give every item the same value.
        if not (rule.path if isinstance(place, Element) else rule.css and place):
            findings[name] = apply_rule(reader, rule, shape, place)
    if isinstance(place, Datum) and recipe.has_own_schema:
        return findings | read_item_by_name(reader, applying("") | applying(BY_LABEL), place)
    if not isinstance(place, Datum):
        labels = Labels(reader, place)
        labelled = applying(BY_LABEL) | (applying("") if recipe.has_own_schema else {})
        findings |= {name: labels.read(shape, recipe.fields.get(name)) for name, shape in labelled.items()}
    return findings


def _product_findings(reader: Reader, product: Reading, ruled: dict[str, Finding]) -> dict[str, Finding]:
    own = {name: product.findings.get(name, Finding()) for name in FIELDS}
    price, shapes = ruled.get("price"), shape_of(reader.recipe).properties
    if price and price.value is not None:
        own["price"] = Finding(as_product_value("price", price.value), price.evidence)
        follow_price(reader, own, product, {name: shapes[name] for name in ruled if name in FIELDS})
    return own


def _unread(reader: Reader, shape: Shape) -> Finding:
    if reader.recipe.has_own_schema and mapper_of(shape, reader.recipe) in ("model", "context-dev"):
        detail = f"A mapper reads whole pages, not a list's items. Add a css or path rule for {shape.path}."
        return Finding(doubts=[Doubt("rules_needed", detail)])
    return Finding(unmatched=[shape.path])
