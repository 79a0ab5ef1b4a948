"""How a source stands: what it is counted by. It leaves out all that every refresh changes."""

from functools import lru_cache
from typing import NamedTuple

from sitefacts.domain.sources import ACCEPTED, Source, SourceTag


class Standing(NamedTuple):
    status: str
    outcome: str  # of its latest attempt; `accepted` for both changed and unchanged
    reason: str
    flag: str  # review, doomed or empty

    @property
    def text(self) -> str:
        return " ".join(self)

    @property
    def in_review(self) -> bool:
        return self.flag == "review"

    @property
    def has_problem(self) -> bool:
        return bool(self.reason) and self.status != "removed"

    @property
    def is_unusual(self) -> bool:
        """Neither plainly fresh nor just waiting for its first fetch."""
        return bool(self.reason or self.flag) or self.status == "removed"


Standings = dict[Standing, int]


@lru_cache(maxsize=1024)
def parse_standing(text: str) -> Standing:
    return Standing(*text.split(" "))


def standing_in(tag: SourceTag) -> Standing:
    return Standing(tag.status, "accepted" if tag.outcome in ACCEPTED else tag.outcome, tag.reason, tag.flag)


def standing_of(source: Source) -> Standing:
    return standing_in(source.tag)
