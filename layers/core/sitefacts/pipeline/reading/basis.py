"""A reviewed product, with the basis that the page states for the chosen price."""

from msgspec.structs import replace

from sitefacts.domain.comparison import product_of
from sitefacts.domain.errors import BadInput
from sitefacts.domain.product_schema import FIELDS
from sitefacts.domain.records import Data, Held, Record
from sitefacts.domain.verdicts import Evidence
from sitefacts.extraction.chosen_price import Prices, rebase, why_no_price
from sitefacts.extraction.fields.reader import Reader
from sitefacts.extraction.fields.schemas import check_shape, fields_for, shape_of
from sitefacts.extraction.product_mapper import convert
from sitefacts.extraction.results import Finding
from sitefacts.html.text_page import TextPage
from sitefacts.values.money import same_amount

_BESIDE_A_PRICE = ("list_price", "price_low", "price_high")


def on_its_basis(record: Record, held: Held, values: Data, reader: Reader) -> Record:
    """`values` are the reviewer's. Raises BadInput if the page or the schema contradicts the result."""
    findings, former = _findings(record), _findings(held.best).get("price", Finding())
    before = dict(findings)
    # Entries that share a key offer each field in which they differ, and have the others in common.
    if "price" in values and "price" in findings and held.reason != "duplicate_key":
        is_its_page = not record.listed_by and not isinstance(reader.page, TextPage)
        prices = Prices(reader.page, reader.recipe) if is_its_page else None
        rebase(findings, former, prices, values, is_doubted="price" in held.candidates)
        if not same_amount(findings["price"].value, former.value):
            findings |= {
                name: Finding() for name in _BESIDE_A_PRICE if name in findings and name not in values
            }
        if prices and (currency := _currency(findings, held, values, prices)):
            findings["currency"] = currency
    if "no_price" in findings and ("no_price" not in values or findings.get("price", Finding()).value):
        findings["no_price"] = why_no_price(findings)
    changed = {name: each for name, each in findings.items() if each != before.get(name)}
    return _with(record, changed, reader)


def _findings(record: Record) -> dict[str, Finding]:
    """In the product's own terms, whatever the schema."""
    values = product_of(record) or {}
    if record.kind != "product":  # these are only ever dropped, so their form does not matter
        values = {
            name: record.data[name]
            for name in (*_BESIDE_A_PRICE, "tiers", "min_order")
            if name in record.data
        } | values
    return {
        name: Finding(value, [Evidence(**each) for each in record.evidence.get(name, ())])
        for name, value in values.items()
        if name in FIELDS
    }


def _currency(findings: dict[str, Finding], held: Held, values: Data, prices: Prices) -> Finding | None:
    """The one that is stated with the price, unless the record has that. Of several, it is unknown."""
    price, currency = findings["price"], findings.get("currency", Finding()).value
    stated = prices.stated_with(price.value, price.evidence).currencies if price.value else {}
    if not stated or currency in stated or values.get("currency", "") is None:
        return None
    offered = [rival["value"] for rival in held.candidates.get("currency", ())]
    if "currency" in values and currency not in offered:
        raise BadInput(f"The page does not state {price.value} in {currency}.")
    fitting = {code: cited for code, cited in stated.items() if code in offered} or stated
    [(code, cited), *others] = fitting.items()
    return Finding() if others else Finding(code, [cited])


def _with(record: Record, changed: dict[str, Finding], reader: Reader) -> Record:
    data, evidence, recipe = dict(record.data), dict(record.evidence), reader.recipe
    shapes = shape_of(recipe).properties if record.kind == "product" else fields_for("product", recipe)
    for name in changed.keys() & shapes.keys():
        value, shape = changed[name].value, shapes[name]
        value = value if record.kind == "product" else convert(reader, value, shape)
        data[name], evidence[name] = value, [vars(each) for each in changed[name].evidence]
        if value is None:
            data[name], evidence[name] = shape.unknown, []
        if data[name] is None and not shape.nullable:
            del data[name]
    if record.kind != "product" and (problem := check_shape(data, recipe)):
        raise BadInput(f"That is not a valid record. {problem}")
    product = record.product and record.product | {
        name: changed[name].value for name in changed.keys() & record.product.keys()
    }
    kept = {name: found for name, found in evidence.items() if found}
    return replace(record, data=data, evidence=kept, product=product)
