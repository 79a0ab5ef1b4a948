"""Each field goes to its mapper, and the findings become one verdict."""

from typing import Any

import msgspec

from sitefacts.domain.verdicts import Doubt, EvidenceCheck, Extraction
from sitefacts.extraction.fields.findings import brief, join_object, unmatched_doubt
from sitefacts.extraction.fields.reader import Reader
from sitefacts.extraction.fields.schemas import fields_for, find_violation, shape_of
from sitefacts.extraction.proposals.model import check_answer
from sitefacts.extraction.proposals.provider import check_proposal
from sitefacts.extraction.proposals.visible_lines import VisibleLines
from sitefacts.extraction.results import Finding, Reading
from sitefacts.extraction.rules.by_name import read_by_name
from sitefacts.extraction.rules.selectors import apply_rule
from sitefacts.settings.rules import Recipe

MAX_RECORD_BYTES = 128 * 2**10  # data and evidence, as JSON


def map_fields(reader: Reader, answer: str | None, proposed: dict[str, Any] | None) -> dict[str, Finding]:
    recipe = reader.recipe
    findings = {
        name: apply_rule(reader, recipe.fields[name], shape)
        for name, shape in fields_for(None, recipe).items()
    }
    if recipe.record_schema != "product" and (unruled := fields_for("", recipe)):
        findings |= read_by_name(reader, unruled)
    asked, offered = fields_for("model", recipe), fields_for("context-dev", recipe)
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


def check_record(
    reader: Reader, findings: dict[str, Finding], *, check: EvidenceCheck = "single_source"
) -> Extraction:
    """Accept a record only if no field is in doubt and the whole has the schema's shape."""
    shape = shape_of(reader.recipe)
    record = join_object(findings, shape)
    violation = find_violation(record.value, reader.recipe)
    doubts = record.doubts + ([Doubt(*violation)] if violation else [])
    if not record.evidence and record.unmatched:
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
        mapped = {name: shape for name, shape in mapped.items() if shape.kind != "decimal"}
    return [path for name, shape in mapped.items() for path in shape.gaps(data.get(name))]
