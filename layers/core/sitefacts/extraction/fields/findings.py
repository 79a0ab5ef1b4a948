"""Joining the findings for a schema's fields, and telling which values they have lost."""

from collections.abc import Iterable
from typing import Any

from sitefacts.domain.verdicts import Doubt
from sitefacts.extraction.fields.shapes import UNKNOWN, Shape
from sitefacts.extraction.results import Finding


def join_object(findings: dict[str, Finding], shape: Shape) -> Finding:
    """The object of these members. One with no value is unknown, or left out where that is not allowed."""
    whole = Finding.of_parts({}, findings.values())
    for name, member in shape.properties.items():
        finding = findings[name]
        value = member.unknown if finding.value is None else finding.value
        if value is not None or member.nullable or name in shape.required:
            whole.value[name] = value
        if value is None and finding.unmatched and name in shape.required and not member.nullable:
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
        return data is not None and str(data).lower() != UNKNOWN
    name, _, rest = path.partition(".")
    return isinstance(data, dict) and (_has_value(data.get(path), "") or _has_value(data.get(name), rest))


def brief(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
