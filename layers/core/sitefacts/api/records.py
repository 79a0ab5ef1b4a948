"""A dataset's records: all or some, one after another or a page at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sitefacts.api import arguments
from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.core.records import Json
from sitefacts.pipeline.reporting.listing import STATUSES, Counts, Filter, Listing
from sitefacts.storage.store import Store, could_name_a_row

__all__ = ["PAGE_SIZE", "STATUSES", "Counts", "Page", "Records"]

PAGE_SIZE = 50


@dataclass(frozen=True)
class Page:
    records: list[Json]
    before: str | None  # the cursors of the neighbouring pages, if there are such
    after: str | None
    _listing: Listing = field(repr=False, compare=False)

    @property
    def total(self) -> int | None:
        """Of all pages. None where only reading every source would tell."""
        return self._listing.known_total()

    @property
    def counts(self) -> Counts:
        """Of the whole dataset: what else one could filter by."""
        return self._listing.counts()


class Records:
    """Read from the store on each use, so that a large dataset is never in memory."""

    def __init__(self, store: Store, dataset: str, wanted: Filter) -> None:
        self._store = store
        self._dataset = dataset
        self._wanted = wanted

    def __iter__(self) -> Iterator[Json]:
        return self._listing().records()

    def __len__(self) -> int:
        listing = self._listing()
        total = listing.known_total()
        return sum(1 for _ in listing.sources()) if total is None else total

    def __bool__(self) -> bool:
        return next(self._listing().sources(), None) is not None

    def page(self, size: int = PAGE_SIZE, *, after: str | None = None, before: str | None = None) -> Page:
        """The first page, or the one that another's `after` or `before` names. Cursors never expire."""
        if after and before:
            raise BadInput("Give after or before, not both.")
        for name, cursor in (("after", after), ("before", before)):
            if arguments.optional_text(name, cursor) and not could_name_a_row(cursor or ""):
                raise arguments.wrong(name, "the cursor of a page", cursor)
        listing = self._listing()
        return Page(*listing.page(arguments.positive("size", size), after or "", before or ""), listing)

    def _listing(self) -> Listing:
        return Listing(self._store, self._dataset, self._wanted)
