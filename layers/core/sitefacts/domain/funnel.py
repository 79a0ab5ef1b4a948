"""Counts of a run's final attempts, which can be added to a step at a time."""

import math
from enum import IntEnum
from typing import NamedTuple, TypeVar

import msgspec

from sitefacts.domain.records import Attempt
from sitefacts.domain.urls import url_pattern

_BUCKETS_A_DOUBLING = 8  # so a percentile is within 9% of the truth
_Key = TypeVar("_Key")


class Stage(IntEnum):
    SUBMITTED = 0
    RETRIEVED = 1
    MEANINGFUL = 2
    SCHEMA_VALID = 3
    ACCEPTED = 4


class Facet(NamedTuple):
    host: str
    template: str
    schema_version: str
    extractor_version: str
    outcome: str
    reason: str
    stage: int


class Cell(msgspec.Struct, omit_defaults=True, gc=False):
    count: int = 0
    credits: float = 0
    nulls: dict[str, int] = {}  # by field, among accepted records
    latencies: dict[str, dict[int, int]] = {}  # by stage, a histogram of seconds

    def add(self, other: "Cell") -> None:
        self.count += other.count
        self.credits += other.credits
        add_counts(self.nulls, other.nulls)
        for stage, histogram in other.latencies.items():
            add_counts(self.latencies.setdefault(stage, {}), histogram)


def add_counts(counts: dict[_Key, int], more: dict[_Key, int]) -> None:
    """Several times as quick as a Counter, for a few keys."""
    for key, count in more.items():
        counts[key] = counts.get(key, 0) + count


class Funnel:
    def __init__(self, encoded: bytes = b"[]") -> None:
        self.cells = dict(msgspec.json.decode(encoded, type=list[tuple[Facet, Cell]]))

    def encode(self) -> bytes:
        return msgspec.json.encode(list(self.cells.items()))

    def merge(self, other: "Funnel") -> None:
        """The other's cells become its own."""
        for facet, more in other.cells.items():
            if (cell := self.cells.setdefault(facet, more)) is not more:
                cell.add(more)

    def of_all_hosts(self) -> "Funnel":
        """The same counts in a few cells, whose facets name no host."""
        merged = Funnel()
        for facet, cell in self.cells.items():
            if (common := Facet("", *facet[1:])) not in merged.cells:
                merged.cells[common] = Cell()
            merged.cells[common].add(cell)
        return merged

    def add(self, attempt: Attempt, requested_at: float) -> None:
        facet = Facet(
            attempt.host,
            url_pattern(attempt.final_url) if attempt.final_url else "",
            attempt.schema_version or "",
            attempt.extractor_version or "",
            attempt.outcome,
            attempt.reason or "",
            attempt.stage,
        )
        cell = self.cells.setdefault(facet, Cell())
        cell.count += 1
        cell.credits += attempt.credits
        for field in attempt.nulls:
            cell.nulls[field] = cell.nulls.get(field, 0) + 1
        for stage, seconds in (attempt.seconds | {"end_to_end": attempt.finished_at - requested_at}).items():
            histogram = cell.latencies.setdefault(stage, {})
            bucket = math.ceil(math.log2(max(seconds, 1e-4)) * _BUCKETS_A_DOUBLING)
            histogram[bucket] = histogram.get(bucket, 0) + 1


def percentile(histogram: dict[int, int], share: float) -> float:
    """The seconds within which this share of a histogram's entries fall."""
    left = share * sum(histogram.values())
    for bucket in sorted(histogram):
        left -= histogram[bucket]
        if left <= 0:
            return 2 ** (bucket / _BUCKETS_A_DOUBLING)
    return 0
