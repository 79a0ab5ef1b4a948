"""What `add` means to do, for a person to look over."""

from typing import Any, Literal

from pydantic import Field

from sitefacts.domain.verdicts import Frozen
from sitefacts.settings.scope import Scope

SAMPLE_SIZE = 5
RENDERED = "Its pages need a browser, so a refresh takes longer, and their scripts make further requests."
BAD_INPUT = "bad_input"

Way = Literal[
    "page", "list", "document", "folder", "manifest", "feed", "categories", "sitemap", "crawl", "none"
]
Certainty = Literal["exact", "about", "at least"]
Row = dict[str, Any]  # of a manifest


class Sample(Frozen):
    id: str
    data: dict[str, Any] | None
    held: str | None = None  # why it would wait for a reviewer


class Addition(Frozen):
    """The plan for one address or file."""

    given: str
    way: Way  # `none` if it cannot be added; `feed` to `crawl` are the ways to cover a whole shop
    why: str  # what it is and why this way, or what is wrong with it
    reason: str | None = None  # a reason code, if it cannot be added
    id: str | None = None  # of its source, or what its sources' ids start with
    notes: list[str] = Field(default_factory=list)  # what it may miss, and what may surprise
    count: int = 0  # of records
    certainty: Certainty = "exact"  # of `count`, `requests` and `seconds`
    requests: int = 0  # in each refresh
    seconds: float = 0  # that those take at the site's pace
    sample: list[Sample] = Field(default_factory=list)
    question: str | None = None  # what a person will have to answer before a list is read
    columns: dict[str, list[str]] = Field(default_factory=dict)  # the choices, with samples
    known: int = 0  # of `sources`, those that the dataset has already
    sources: list[Row] = Field(default_factory=list)
    shop: str | None = None  # the address of the whole shop that it covers
    scope: Scope | None = None  # in which each refresh looks for new pages

    def noting(self, *notes: str | None) -> "Addition":
        return self.model_copy(update={"notes": [*self.notes, *filter(None, notes)]})


class Plan(Frozen):
    additions: list[Addition]
    for_documents: bool = False  # the dataset is new, and is to hold documents in place of products

    @property
    def sources(self) -> list[Row]:
        return list({row["id"]: row for each in self.additions for row in each.sources}.values())

    @property
    def failed(self) -> list[Addition]:
        return [each for each in self.additions if each.reason]

    @property
    def failures(self) -> str:
        return " ".join(f"{each.given} cannot be added ({each.reason}): {each.why}" for each in self.failed)
