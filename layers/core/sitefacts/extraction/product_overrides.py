"""A site's rules and a mapper's values, laid over what the product extractor reads."""

from decimal import Decimal
from typing import Any

from sitefacts.domain.verdicts import Doubt, Evidence, EvidenceCheck, Extraction
from sitefacts.extraction.chosen_price import Prices, rebase, why_no_price
from sitefacts.extraction.fields.findings import brief, unmatched_doubt
from sitefacts.extraction.fields.reader import Reader, fold, same
from sitefacts.extraction.fields.schemas import BY_LABEL, fields_for, shape_of
from sitefacts.extraction.fields.shapes import Shape
from sitefacts.extraction.mapping import check_record
from sitefacts.extraction.product.no_price import NEEDS_JAVASCRIPT, PRICE_MISSING
from sitefacts.extraction.product.reader import find_product, read_product, reject
from sitefacts.extraction.results import Finding, Reading
from sitefacts.values.money import find_amounts
from sitefacts.values.numbers import read_machine_amount

_PRICES = ("price", "price_low", "price_high")
_OR_WHY_NOT = ("price", "no_price")
_UNEXPLAINED = (PRICE_MISSING, NEEDS_JAVASCRIPT)
_WORDED = ("name", "brand", "variant", "unit")  # a longer or shorter wording of these is no conflict


def overlay(
    reader: Reader, mapped: dict[str, Finding], pins: dict[str, str], proposed: dict[str, Any] | None
) -> Extraction:
    """`pins` holds the manifest's sku and variant, where it gives them."""
    recipe = reader.recipe
    shapes, ruled = shape_of(recipe).properties, fields_for(None, recipe) | fields_for(BY_LABEL, recipe)
    if all(name in ruled and fold(str(mapped[name].value)) == fold(pin) for name, pin in pins.items()):
        pins = {}  # the rules show that the page opens with the pinned variant
    is_priced = any(says(mapped.get(name)) for name in _PRICES)
    base = find_product(reader.page, reader.recipe, is_product=is_priced, **pins)
    if base is None and not is_priced:
        return reject(reader.page)
    findings = {name: _own_finding(base, name) for name in shapes}
    moot = _moot_proposals(reader, mapped, findings, proposed)
    for name in mapped.keys() - moot:
        stands = name in ruled or name in recipe.extra_fields
        findings[name] = mapped[name] if stands else _weigh(mapped[name], findings[name], shapes[name])
    if base is None and "name" not in ruled and not says(findings["name"]):
        findings["name"] = _heading(reader)
    if "price" in ruled:
        follow_price(reader, findings, base, ruled)
    if "no_price" not in ruled:
        findings["no_price"] = why_no_price(findings)
    if pins:
        hold_to_pin(reader, findings, base, ruled, pins)
    check = _evidence_check(findings["price"], base, shapes["price"])
    result = check_record(reader, findings, check=check, doubts=lost_reason(findings, base))
    if base and findings["no_price"].value:  # a rule has told why there is no price
        base.doubts = [doubt for doubt in base.doubts if doubt.reason not in _UNEXPLAINED]
    if base and base.doubts and not _is_about_fields(base):
        own = base.verdict(reader.page)
        if own.outcome == "rejected":
            return own
        held = {"outcome": "review", "reason": own.reason, "detail": own.detail, "evidence_check": None}
        return result.model_copy(update=held | {"candidates": own.candidates | result.candidates})
    return result


def says(finding: Finding | None) -> bool:
    return finding is not None and (finding.value is not None or bool(finding.doubts))


def lost_reason(findings: dict[str, Finding], base: Reading | None) -> list[Doubt]:
    """The doubt about a page whose price was missing for a reason that a rule now contradicts."""
    is_lost = _own_finding(base, "no_price").value and not any(says(findings[name]) for name in _OR_WHY_NOT)
    return [Doubt(PRICE_MISSING, "The page shows no price, and is not sold out.")] if is_lost else []


def _is_about_fields(base: Reading) -> bool:
    """Whether other values for its doubtful fields can settle a review. None offers a missing variant."""
    has_rivals = any(finding.rivals for finding in base.findings.values())
    return has_rivals and base.doubts[0].reason not in ("variant_not_found", "not_a_product")


def _own_finding(base: Reading | None, name: str) -> Finding:
    return base.findings.get(name, Finding()) if base else Finding()


def _moot_proposals(
    reader: Reader, mapped: dict[str, Finding], own: dict[str, Finding], proposed: dict[str, Any] | None
) -> set[str]:
    """The fields in which Context.dev adds nothing to what the extractor reads.

    It reads the markup too, so its agreement settles no doubt. It guesses currencies and brands, so a detail
    that is not on the page is dropped; an amount that is not there holds the page.
    """
    if proposed is None:
        return set()
    return {
        name
        for name, shape in fields_for("context-dev", reader.recipe).items()
        if name not in reader.recipe.extra_fields
        and (
            same(proposed.get(name), own[name].value, shape)
            or (name in _WORDED and own[name].value is not None)
            or (mapped[name].value is None and shape.kind != "decimal")
            or (name == "list_price" and same(proposed.get(name), proposed.get("price"), shape))
        )
    }


def _weigh(offered: Finding, own: Finding, shape: Shape) -> Finding:
    """A model's or Context.dev's value is on the page, but may be another price, or another product's."""
    if offered.value is None:
        return Finding(own.value, own.evidence, offered.doubts + own.doubts, own.rivals)
    shorter, longer = sorted((fold(str(offered.value)), fold(str(own.value))), key=len)
    if shape.name in _WORDED and shorter in longer:
        return offered
    if own.value is not None and same(offered.value, own.value, shape):
        return Finding(own.value, own.evidence + offered.evidence, offered.doubts, own.rivals)
    if own.value is None and shape.kind != "decimal" and shape.name != "tiers":
        return offered
    detail = f"{brief(offered.value)} is on the page, but not as this product's {shape.name}."
    doubts = [*offered.doubts, Doubt("evidence_mismatch", detail)]
    rivals = [*own.candidates(), offered.as_candidate()]
    return Finding(rivals[0].value, rivals[0].evidence, doubts, rivals)


def _heading(reader: Reader) -> Finding:
    if len(reader.page.headings) != 1:
        return Finding()
    [(element, text)] = reader.page.headings.items()
    return Finding(text, [Evidence(method="text", locator=element.css_path(), quote=text)])


def follow_price(
    reader: Reader, findings: dict[str, Finding], base: Reading | None, ruled: dict[str, Shape]
) -> None:
    """Drop or correct what the extractor read beside its own price, where the ruled price contradicts it."""
    price = findings["price"]
    if price.value is None:
        if price.unmatched and _own_finding(base, "price").value is not None:
            price.doubts.append(unmatched_doubt("price"))
        return
    former = _own_finding(base, "price")
    rebase(findings, former, Prices(reader.page, reader.recipe), ruled, is_doubted=bool(former.doubts))
    stale = ["price_low", "price_high", "no_price"]
    if (listed := _amount(findings["list_price"].value)) and listed <= (_amount(price.value) or 0):
        stale.append("list_price")
    findings.update({name: Finding() for name in stale if name not in ruled})
    if "currency" not in ruled:
        findings["currency"] = currency_of(reader, price.evidence[0], findings["currency"])


def _amount(value: Any) -> Decimal | None:
    return read_machine_amount(value) if isinstance(value, str) else None


def currency_of(reader: Reader, price: Evidence, own: Finding) -> Finding:
    """By the price's sign. `own` is the currency that was read without it."""
    meanings = next((amount.currencies for amount in find_amounts(price.quote) if amount.sign), ())
    declared = reader.recipe.currency
    if len(meanings) == 1:
        return own if own.value == meanings[0] and not own.doubts else Finding(meanings[0], [price])
    if own.value is not None and (not meanings or own.value in meanings):
        return own
    return Finding(declared, [price]) if declared and (not meanings or declared in meanings) else Finding()


def hold_to_pin(
    reader: Reader,
    findings: dict[str, Finding],
    base: Reading | None,
    ruled: dict[str, Shape],
    pins: dict[str, str],
) -> None:
    """A rule reads the variant that the page opens with, which need not be the pinned one."""
    if base is None:
        name, pin = next(iter(pins.items()))
        findings[name].doubts.append(
            Doubt("variant_not_found", f"Nothing shows that the page offers {brief(pin)}.")
        )
        return
    unpinned = read_product(reader.page, reader.recipe).data or {}
    for name, shape in ruled.items():
        finding, pinned = findings[name], _own_finding(base, name)
        varies = not same(unpinned.get(name), pinned.value, shape)
        if varies and pinned.value is not None and not same(finding.value, pinned.value, shape):
            detail = f"The rule for {name} does not give the chosen variant's {brief(pinned.value)}."
            finding.doubts.append(Doubt("selector_ambiguous", detail))
            finding.rivals = [each.as_candidate() for each in (pinned, finding) if each.evidence]


def _evidence_check(price: Finding, base: Reading | None, shape: Shape) -> EvidenceCheck:
    if base and not base.doubts and same(price.value, base.data["price"], shape):
        return base.check
    return "single_source"
