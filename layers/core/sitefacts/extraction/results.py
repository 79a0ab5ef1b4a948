"""What a reader found for each field of a record, and what is in doubt."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from sitefacts.domain.verdicts import Candidate, Doubt, Evidence, EvidenceCheck, Extraction
from sitefacts.html.page import Page

_UNREAD = ("needs_javascript", "login_required")  # the values are not on this page, so no person can choose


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

    def as_candidate(self) -> Candidate:
        return Candidate(value=self.value, evidence=self.evidence)

    def candidates(self) -> list[Candidate]:
        """What a reviewer can choose from."""
        return self.rivals or ([] if self.value is None else [self.as_candidate()])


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
        if self.doubts[0].reason in _UNREAD:
            return page.verdict("rejected", self.doubts[0].reason, detail=self.doubts[0].detail)
        candidates = {name: each.candidates() for name, each in self.findings.items() if each.doubts}
        reason, detail = self.doubts[0]
        return page.verdict("review", reason, detail=detail, candidates=candidates, **fields)
