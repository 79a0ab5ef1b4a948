"""What extraction says about one page."""

from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

EvidenceCheck = Literal["corroborated", "single_source", "reviewed"]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Evidence(Frozen):
    """Where on the stored page a value is stated, and in which words."""

    method: str
    locator: str
    quote: str


class Candidate(Frozen):
    """One value that the page offers for a field, for a reviewer to choose from."""

    value: Any
    evidence: list[Evidence]
    role: str | None = None


class Doubt(NamedTuple):
    """Why a reading needs a person before it can become a record."""

    reason: str  # a stable code
    detail: str  # the reason, in a sentence about this page


class Extraction(Frozen):
    outcome: Literal["accepted", "review", "rejected"]
    reason: str | None = None
    detail: str | None = None  # the reason, in a sentence about this page
    data: dict[str, Any] | None = None  # JSON values; in review, the best candidate
    evidence: dict[str, list[Evidence]] = {}
    candidates: dict[str, list[Candidate]] = {}  # in review: the doubtful fields' rivals, best first
    evidence_check: EvidenceCheck | None = None
    schema_valid: bool = False
    title: str | None = None
    language: str | None = None
    canonical_url: str | None = None
    # Fields whose site rule matched nothing. They are null, which may not replace a good value.
    unmatched: list[str] = []
    # Under a schema of one's own: what the product extractor read, as far as the checks of a product need it.
    product: dict[str, Any] | None = Field(None, exclude=True)
