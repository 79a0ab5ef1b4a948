"""Each field goes to its mapper, and the findings become one verdict."""

from collections.abc import Sequence
from typing import Any

import msgspec

from sitefacts.domain.verdicts import Doubt, EvidenceCheck, Extraction
from sitefacts.extraction.fields.findings import brief, join_object, unmatched_doubt
from sitefacts.extraction.fields.reader import Reader
from sitefacts.extraction.fields.schemas import BY_LABEL, fields_for, find_violation, shape_of
from sitefacts.extraction.fields.shapes import Shape
from sitefacts.extraction.proposals.model import check_answer
from sitefacts.extraction.proposals.provider import check_proposal
from sitefacts.extraction.proposals.visible_lines import VisibleLines
from sitefacts.extraction.results import Finding, Reading
from sitefacts.extraction.rules.by_name import read_beside_product, read_by_name
from sitefacts.extraction.rules.labels import Labels
from sitefacts.extraction.rules.selectors import apply_rule
from sitefacts.html.text_page import TextPage
from sitefacts.settings.rules import Recipe

MAX_RECORD_BYTES = 128 * 2**10  # data and evidence, as JSON

_DOCUMENT_ADVICE = (
    "The document has none of the schema's fields under a label. Selectors, paths and the product extractor "
    'read only web pages: give the fields labels or a pattern, or set mapper = "model".'
)


def map_fields(reader: Reader, answer: str | None, proposed: dict[str, Any] | None) -> dict[str, Finding]:
    """Every field but those of the product extractor and of the pipeline."""
    recipe, is_document = reader.recipe, isinstance(reader.page, TextPage)
    findings = _read_document(reader) if is_document else _read_web_page(reader)
    asked, offered = fields_for("model", recipe), {} if is_document else fields_for("context-dev", recipe)
    if not asked and not offered:
        return findings
    visible = VisibleLines(reader.page)
    others = check_answer(reader, visible, asked, answer)
    others |= {name: check_proposal(reader, visible, shape, proposed) for name, shape in offered.items()}
    if visible.instructions:
        # The model never saw that line, but the lines around it may be the same author's.
        detail = f"The page has text that is addressed to a model: {brief(visible.instructions[0])}."
        for finding in others.values():
            finding.doubts.insert(0, Doubt("planted_instructions", detail))
    return findings | others


def _read_web_page(reader: Reader) -> dict[str, Finding]:
    recipe = reader.recipe
    findings = {
        name: apply_rule(reader, recipe.fields[name], shape)
        for name, shape in fields_for(None, recipe).items()
    }
    labelled, unruled = fields_for(BY_LABEL, recipe), fields_for("", recipe) if recipe.has_own_schema else {}
    if unruled and recipe.mapper == "product":
        findings |= read_beside_product(reader, unruled)
        labelled |= {name: shape for name, shape in unruled.items() if name not in findings}
    elif unruled:
        findings |= read_by_name(reader, unruled)
    return findings | _read_labels(reader, labelled)


def _read_document(reader: Reader) -> dict[str, Finding]:
    """A document has no elements and no markup, so labels stand in for every rule that needs them."""
    mappers = (None, "", BY_LABEL, "product", "context-dev")
    return _read_labels(
        reader, {n: s for each in mappers for n, s in fields_for(each, reader.recipe).items()}
    )


def _read_labels(reader: Reader, shapes: dict[str, Shape]) -> dict[str, Finding]:
    labels = Labels(reader)
    return {name: labels.read(shape, reader.recipe.fields.get(name)) for name, shape in shapes.items()}


def check_record(
    reader: Reader,
    findings: dict[str, Finding],
    *,
    check: EvidenceCheck = "single_source",
    doubts: Sequence[Doubt] = (),
) -> Extraction:
    """Accept a record only if no field is in doubt and the whole has the schema's shape.

    `doubts` are those that belong to no field.
    """
    shape = shape_of(reader.recipe)
    record = join_object(findings, shape)
    violation = find_violation(record.value, reader.recipe)
    doubts = [*doubts, *record.doubts, *([Doubt(*violation)] if violation else [])]
    if not record.evidence and isinstance(reader.page, TextPage) and not fields_for("model", reader.recipe):
        doubts.insert(0, Doubt("rules_needed", _DOCUMENT_ADVICE))
    elif not record.evidence and record.unmatched:
        doubts.append(unmatched_doubt(record.unmatched[0]))
    elif not record.evidence:
        doubts.append(Doubt("nothing_found", "The page states none of the schema's fields."))
    quotes = [[item.locator, item.quote] for item in record.evidence]
    if len(msgspec.json.encode([record.value, quotes])) > MAX_RECORD_BYTES:
        detail = f"The record and its evidence are larger than {MAX_RECORD_BYTES >> 10} KB."
        return reader.page.verdict("review", "record_too_large", detail=detail)
    unmatched = record.unmatched + _mapped_gaps(reader.recipe, record.value)
    return Reading(record.value, findings, doubts, check, violation is None, unmatched).verdict(reader.page)


def _mapped_gaps(recipe: Recipe, data: dict[str, Any]) -> list[str]:
    """A mapper can overlook what a page states, so its nulls count as rules that match nothing."""
    mapped = fields_for("model", recipe) | fields_for("context-dev", recipe)
    if recipe.record_schema == "product":  # whose amounts only the product extractor can supply
        mapped = {
            name: shape
            for name, shape in mapped.items()
            if shape.kind != "decimal" or name in recipe.extra_fields
        }
    return [path for name, shape in mapped.items() for path in shape.gaps(data.get(name))]
