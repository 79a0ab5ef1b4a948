"""What a reader found for each field of a record, and what is in doubt."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from sitefacts.domain.verdicts import Candidate, Doubt, Evidence, EvidenceCheck, Extraction
from sitefacts.extraction.fields.shapes import Shape
from sitefacts.html.page import Page


@dataclass
class Finding:
    """One field's value with its evidence. In doubt, it is the best of the `rivals`."""

    value: Any = None
    evidence: list[Evidence] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    rivals: list[Candidate] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)  # dotted names

    @classmethod
    def of_parts(cls, value: Any, parts: Iterable["Finding"]) -> "Finding":
        whole = cls(value)
        for part in parts:
            whole.evidence += part.evidence
            whole.doubts += part.doubts
            whole.unmatched += part.unmatched
        return whole

    def candidates(self) -> list[Candidate]:
        """What a reviewer can choose from."""
        if self.rivals or self.value is None:
            return self.rivals
        return [Candidate(value=self.value, evidence=self.evidence)]


@dataclass
class Reading:
    """A whole record as it was read. `doubts` has those of its fields and any others, the gravest first."""

    data: dict[str, Any]
    findings: dict[str, Finding]
    doubts: list[Doubt]
    check: EvidenceCheck = "single_source"
    schema_valid: bool = True
    unmatched: list[str] = field(default_factory=list)

    def verdict(self, page: Page) -> Extraction:
        """Accept the record only if nothing is in doubt."""
        fields: dict[str, Any] = {
            "data": self.data,
            "evidence": {name: each.evidence for name, each in self.findings.items() if each.evidence},
            "schema_valid": self.schema_valid,
            "unmatched": self.unmatched,
        }
        if not self.doubts:
            return page.verdict("accepted", evidence_check=self.check, **fields)
        candidates = {name: each.candidates() for name, each in self.findings.items() if each.doubts}
        reason, detail = self.doubts[0]
        return page.verdict("review", reason, detail=detail, candidates=candidates, **fields)


def join_object(findings: dict[str, Finding], shape: Shape) -> Finding:
    """The object of these members. One with no value is null, or left out where null is not allowed."""
    whole = Finding.of_parts({}, findings.values())
    for name, member in shape.properties.items():
        finding = findings[name]
        if finding.value is not None or member.nullable or name in shape.required:
            whole.value[name] = finding.value
        if finding.value is None and finding.unmatched and name in shape.required and not member.nullable:
            whole.doubts.append(unmatched_doubt(member.path))
    return whole


def unmatched_doubt(path: str) -> Doubt:
    return Doubt("selector_unmatched", f"No rule for {path} matches anything that the page shows.")


def lost_values(unmatched: Iterable[str], previous: dict[str, Any] | None) -> list[str]:
    """Those of an extraction's `unmatched` fields that have a value in an earlier record's data."""
    return [path for path in unmatched if _has_value(previous, path)]


def _has_value(data: Any, path: str) -> bool:
    if isinstance(data, list):
        return any(_has_value(item, path) for item in data)
    if not path:
        return data is not None
    name, _, rest = path.partition(".")
    return isinstance(data, dict) and (data.get(path) not in (None, []) or _has_value(data.get(name), rest))


def brief(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
