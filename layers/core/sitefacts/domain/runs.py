"""A run: a set of requests made together, each of which ends with exactly one outcome."""

from collections import Counter
from typing import Literal

import msgspec

from sitefacts.domain.discoveries import Discovery
from sitefacts.domain.folders import FolderAccount
from sitefacts.domain.records import Attempt
from sitefacts.domain.sources import ACCEPTED
from sitefacts.domain.specs import Spec

OUTCOMES = ("changed", "unchanged", "skipped", "review", "failed", "gone", "removed", "pending")

# Generations by source id. Format 1 has one generation to a row, which is named for its source.
Members = dict[str, int] | int


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of a run's frozen input."""

    id: str
    spec: Spec | None = None  # None: a known source, as it stands
    delivery: str | None = None  # the blob of its page, if that was fetched already
    # A manifest's row leaves alone what it does not mention, and clears the columns named here.
    blank: tuple[str, ...] | None = None  # None: the spec is whole
    is_news: bool = False  # a new file of a folder that has been read before


class Run(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    trigger: str
    started_at: float
    state: Literal["planning", "sealed", "finished"] = "planning"
    finished_at: float | None = None
    refresh: bool = False
    urgent: bool = False

    # The input: this many frozen entries, or with None every source of the dataset.
    entries: int | None = None
    input_lost: bool = False  # then `entries` is as many as were planned
    planned: int = 0
    planned_through: str = ""

    # A run of every source first looks for new files, in the folders after this one. None: that is done.
    folders_through: str | None = None
    folders: list[FolderAccount] = []

    # With a scope, planning comes after its discovery and after the pages found have become sources.
    discovery: Discovery | None = None
    frontier: str | None = None  # the blob of what it has found and has yet to do
    crashes: int = 0  # callers that took it up since it last made progress, and did not put it down
    admitted: int = 0  # of the pages found

    # Members are counted in the order in which they were planned, up to the first that is unanswered.
    counted_through: str = ""
    outcomes: dict[str, int] = {}
    # What its lists add to those: their items, less each list that was read whole, since it is no record.
    items: dict[str, int] = {}
    new: int = 0  # of the `changed` members and items, those that got their first record
    funnel: str | None = None  # the blob of finer counts
    earlier_funnels: list[str] = []  # the rest of them, if there are many
    removed_through: str | None = None  # once removals are confirmed: how far its own have been counted
    # Of the sources that its manifest lists: those removed before, which it brought back, and purged ones.
    returned: int = 0
    purged: int = 0

    @property
    def discovering(self) -> bool:
        return self.discovery is not None and not self.discovery.finished

    @property
    def funnels(self) -> list[str]:
        return [*self.earlier_funnels, *filter(None, [self.funnel])]

    @property
    def uncounted(self) -> int:
        """Of the members that it has planned."""
        return max(self.planned - sum(self.outcomes.values()), 0)

    @property
    def total(self) -> int:
        return self.planned if self.entries is None else self.entries


def item_outcomes(attempt: Attempt) -> Counter[str]:
    """What a member's final attempt adds to `Run.items`."""
    outcomes = Counter(attempt.items)
    if outcomes and attempt.outcome in ACCEPTED:
        outcomes[attempt.outcome] -= 1
    return outcomes
