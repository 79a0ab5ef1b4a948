"""What a mapper has to say about one field."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from sitefacts.domain.verdicts import Candidate, Doubt, Evidence
from sitefacts.extraction.fields.shapes import Shape


@dataclass
class Finding:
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
