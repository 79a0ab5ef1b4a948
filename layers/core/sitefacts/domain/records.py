"""What is kept about a source beside its state: attempts, the record, observations and held pages."""

from typing import Any, Literal

import msgspec
from msgspec.structs import asdict, replace

from sitefacts.domain.lists import Beside
from sitefacts.domain.sources import Accepted, Outcome, Reread
from sitefacts.domain.templates import Template

MAX_RECORD_BYTES = 128 * 1024

# The fields that the pipeline fills in a schema of one's own.
SOURCE_URL, EXTRACTED_AT = STAMPS = "source_url", "extracted_at"

LABEL = "label"  # the method of a value that was found by its label, or by a pattern in the text
INFERRED = "inferred"  # the method of a value that a model concluded: its quotes are only the grounds

Data = dict[str, Any]
Origin = Literal["fetch", "replay", "review", "correction"]
Kind = Literal["product", "custom", "text"]  # a record's schema; text where it is only a document
Span = tuple[str, str]  # the names of a first and a last observation
Withdrawn = dict[str, list[Span]]  # by the decision that took them back


class Provenance(msgspec.Struct, frozen=True):
    requested_url: str
    final_url: str
    analyzed_urls: list[str]
    retrieved_at: str
    http_status: int | None
    title: str | None
    language: str | None
    extracted_at: str
    changed_at: str
    content_hash: str
    schema_version: str
    extractor_version: str
    content_type: str | None = None
    provider: dict[str, Any] | None = None

    @property
    def release(self) -> str:
        """The version of the extractor's code, whatever its rules."""
        return self.extractor_version.partition("+")[0]


class Quality(msgspec.Struct, frozen=True):
    schema_valid: bool
    evidence_check: str | None


class LastKnownPrice(msgspec.Struct, frozen=True):
    """The values are as the record had them: in a schema of one's own they can be of any type."""

    price: Any
    currency: Any
    retrieved_at: str
    basis: Data = {}  # its unit, tax and the like, as far as the record had those fields


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """One reading of one page, whole. Old and new fields are never merged."""

    data: Data
    evidence: dict[str, list[dict[str, str]]]
    quality: Quality
    provenance: Provenance
    kind: Kind
    subject: str  # a digest of the address and pins that it was made for
    generation: int = 0
    last_known_price: LastKnownPrice | None = None  # only while `data` has no price
    document: str | None = None  # the blob that search indexes
    listed_by: str | None = None
    beside: Beside | None = None  # the other pages that an item was read from
    product: Data | None = None  # of a custom record that the product extractor filled: what the checks need
    tax_setting: str | None = None  # under which it was read
    template: Template | None = None  # its host's, where the page alone would have given another reading

    def with_provenance(self, provenance: Provenance) -> "Record":
        """The same reading at another time. An `extracted_at` among its values moves with it."""
        stamp, data = self.data.get(EXTRACTED_AT), self.data
        if isinstance(stamp, str) and self.provenance.extracted_at.startswith(stamp):
            data = data | {EXTRACTED_AT: provenance.extracted_at[: len(stamp)]}
        return replace(self, data=data, provenance=provenance)


class Observation(msgspec.Struct, frozen=True, omit_defaults=True):
    generation: int
    # A correction that accepts no page puts an earlier record back, or leaves none.
    outcome: Outcome | Literal["restored", "withdrawn"]
    at: float
    retrieved_at: float
    record: Record | None = None  # None: the previous observation's record again
    origin: Origin = "fetch"
    provenance: dict[str, Any] = {}  # with no record: the fields in which its provenance differs
    decision: str | None = None  # that accepted or corrected it
    withdrawn: Withdrawn | None = None  # all that stands withdrawn from now on, if this changes it

    def record_after(self, previous: Record | None) -> Record | None:
        """The record that stands after it, given the previous observation's."""
        if self.record or self.outcome == "withdrawn":
            return self.record
        assert previous is not None
        if not self.provenance:
            return previous
        provenance = replace(previous.provenance, **self.provenance)
        return replace(previous.with_provenance(provenance), generation=self.generation)


def withdrawn_by(withdrawn: Withdrawn, name: str) -> str | None:
    """The decision that has taken back the observation of this name."""
    return next((by for by, spans in withdrawn.items() if any(a <= name <= z for a, z in spans)), None)


def provenance_changes(previous: Record, record: Record) -> dict[str, Any] | None:
    """How a record differs from the one before it, or None if it differs in more than its provenance."""
    aligned = replace(previous.with_provenance(record.provenance), generation=record.generation)
    if not is_same_record(aligned, record):
        return None
    old = asdict(previous.provenance)
    return {field: value for field, value in asdict(record.provenance).items() if value != old[field]}


def as_reread(previous: Record, record: Record, accepted: Accepted) -> Reread | None:
    """All that tells the record from the one that stands, or None if it differs in more than that."""
    new = record.provenance
    reread = Reread(accepted.row_generation, new.content_hash, new.retrieved_at, new.extracted_at)
    is_same = is_same_record(_with_reread(previous, reread, record.generation), record)
    return reread if is_same and previous.generation == accepted.generation else None


def standing_record(stored: Record, accepted: Accepted | None) -> Record:
    """What a record's row stands for. One that is newer than `accepted` stands for itself."""
    if accepted and accepted.reread and accepted.reread.since <= stored.generation < accepted.generation:
        return _with_reread(stored, accepted.reread, accepted.generation)
    return stored


def _with_reread(record: Record, reread: Reread, generation: int) -> Record:
    provenance = replace(
        record.provenance,
        content_hash=reread.content_hash,
        retrieved_at=reread.retrieved_at,
        extracted_at=reread.extracted_at,
    )
    return replace(record, provenance=provenance, generation=generation)


def is_same_record(one: Record, other: Record) -> bool:
    return msgspec.json.encode(one) == msgspec.json.encode(other)  # 1, 1.0 and true are equal in Python


class State(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a source stood from some time on. Unlike an attempt it never expires, so the past stays put."""

    at: float
    reason: str | None = None
    last_attempt_at: float | None = None


class Held(msgspec.Struct, frozen=True, omit_defaults=True):
    """The doubtful reading of a source's stored page, for a person to decide."""

    reason: str
    detail: str | None
    best: Record  # its `data` is empty where the page gave no values
    candidates: dict[str, list[dict[str, Any]]] = {}


class Attempt(msgspec.Struct, omit_defaults=True):
    """The account of one try, filled in as the try goes on."""

    started_at: float
    finished_at: float = 0
    generation: int = 0
    number: int = 0
    outcome: Outcome | Literal["retry"] = "retry"
    reason: str | None = None
    detail: str | None = None
    host: str = ""
    http_status: int | None = None
    final_url: str | None = None
    content_hash: str | None = None  # names the stored response
    seconds: dict[str, float] = {}  # by stage
    stage: int = 0  # how far down the funnel it came
    nulls: tuple[str, ...] = ()
    canonical: str | None = None
    schema_version: str | None = None
    extractor_version: str | None = None
    credits: float = 0  # on a final attempt, those of its retries too
    provider: dict[str, Any] = {}
    items: dict[str, int] = {}  # of a list: its items' outcomes
    new: int = 0  # first records that it stored: the source's own, or those of a list's items
    leaves_waiting: bool = False  # a correction's, made during a request that a later fetch answers

    @property
    def is_answer(self) -> bool:
        """Whether it answers the requests up to its generation."""
        return self.outcome != "retry" and not self.leaves_waiting


class Change(msgspec.Struct, frozen=True, omit_defaults=True):
    source_id: str
    generation: int
    at: float
    kind: Literal["changed", "added", "removed", "restored"]
    fields: dict[str, tuple[Any, Any]] = {}  # old and new
    comparable: bool = True  # false where no two of its amounts share a basis; `tax` among `fields` says more
    origin: Origin = "fetch"


class DeadLetter(msgspec.Struct, frozen=True):
    """Retries ran out. With no `source_id`, it is about every waiting source of the host."""

    dataset: str
    source_id: str | None
    host: str
    attempts: int
    reason: str
