"""Sources by id, filtered by their tags where those can tell, so that few rows are read in vain."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain, islice, takewhile
from typing import NamedTuple, get_args

from sitefacts.domain.sources import Source, SourceTag, Status
from sitefacts.domain.standings import Standing, standing_in
from sitefacts.pipeline.core.records import Json, records
from sitefacts.storage.counts.reading import SourceCounts
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store, could_name_a_row

STATUSES: tuple[str, ...] = get_args(Status)

_LAST_CHARACTER = "\U0010ffff"
_MOST_HOSTS = 100


class Filter(NamedTuple):
    """A source must meet all that is given."""

    status: str | None = None
    reason: str | None = None
    host: str | None = None
    in_review: bool | None = None
    labels: Mapping[str, str] = {}
    id_prefix: str = ""
    url: str | None = None  # in any spelling of its canonical form

    def admits(self, tag: SourceTag) -> bool:
        return self.host in (None, tag.host) and self.admits_standing(standing_in(tag))

    def admits_standing(self, standing: Standing) -> bool:
        return (
            self.status in (None, standing.status)
            and self.reason in (None, standing.reason)
            and self.in_review in (None, standing.in_review)
        )

    def takes(self, source: Source) -> bool:
        labelled = self.labels.items() <= source.spec.labels.items()
        return labelled and source.spec.id.startswith(self.id_prefix) and self.admits(source.tag)


class Counts(NamedTuple):
    """How many sources there are of each kind."""

    statuses: Counter[str]
    hosts: Counter[str]  # the 100 with the most problems, or else the most sources
    outcomes: Counter[str]  # of each one's latest attempt; `accepted` for both changed and unchanged
    reasons: Counter[str]
    problems: Counter[str]  # the reasons of those that are not removed
    in_review: int


class Listing:
    """One reading of the sources. It reads their counts at most once, and only if it must."""

    def __init__(self, store: Store, dataset: str, wanted: Filter) -> None:
        self._store = store
        self._dataset = dataset
        self._wanted = wanted

    def records(self) -> Iterator[Json]:
        return records(self._store, self._dataset, None if self._wanted == Filter() else self.sources())

    def page(self, size: int, after: str, before: str) -> tuple[list[Json], str | None, str | None]:
        """The records, and the cursors of the pages before and after them. A cursor is an id."""
        found = list(islice(self.sources(before or after, reverse=bool(before)), size + 1))
        more, rows = len(found) > size, sorted(found[:size], key=lambda row: row.name)
        has_earlier, has_later = (more, True) if before else (bool(after), more)
        return (
            list(records(self._store, self._dataset, rows)),
            rows[0].name if rows and has_earlier else None,
            rows[-1].name if rows and has_later else None,
        )

    def sources(self, cursor: str = "", *, reverse: bool = False) -> Iterator[Stored[Source]]:
        """Those beyond the cursor, nearest first."""
        rows = self._by_id(cursor, reverse) if self._wanted.url is None else self._by_url(cursor, reverse)
        return (row for row in rows if self._wanted.takes(row.value))

    def known_total(self) -> int | None:
        """None where only reading every source would tell."""
        wanted = self._wanted
        if wanted.url is not None:
            return sum(1 for _ in self.sources())
        if wanted.id_prefix or wanted.labels:
            return None
        standings = self._counts.standings if wanted.host is None else self._counts.of_host(wanted.host)
        return sum(count for standing, count in standings.items() if wanted.admits_standing(standing))

    def counts(self) -> Counts:
        """Of every source, whatever the filter."""
        statuses, outcomes, reasons, problems = (Counter[str]() for _ in range(4))
        for standing, count in self._counts.standings.items():
            statuses[standing.status] += count
            if standing.outcome:
                outcomes[standing.outcome] += count
            if standing.reason:
                reasons[standing.reason] += count
            if standing.has_problem:
                problems[standing.reason] += count
        neediest = self._counts.neediest_hosts(_MOST_HOSTS)
        hosts = Counter({host: sum(standings.values()) for host, standings in neediest.items()})
        in_review = self._counts.count(lambda standing: standing.in_review)
        return Counts(statuses, hosts, outcomes, reasons, problems, in_review)

    @cached_property
    def _counts(self) -> SourceCounts:
        return SourceCounts(self._store, self._dataset)

    def _by_url(self, cursor: str, reverse: bool) -> Iterator[Stored[Source]]:
        try:
            aliases = self._store.aliases(self._dataset, self._wanted.url or "")
        except ValueError:
            return iter(())  # no source can have such an address
        names = [row.name for row in aliases.scan(after=cursor, reverse=reverse)]
        return iter(self._store.sources(self._dataset).get_many(names).values())

    def _by_id(self, cursor: str, reverse: bool) -> Iterator[Stored[Source]]:
        store, wanted, prefix = self._store, self._wanted, self._wanted.id_prefix
        by_tag = Filter(wanted.status, wanted.reason, wanted.host, wanted.in_review) != Filter()
        if (prefix and not could_name_a_row(prefix)) or (by_tag and self.known_total() == 0):
            return iter(())
        sources = store.sources(self._dataset)
        start = min(cursor, prefix + _LAST_CHARACTER) if reverse else max(cursor, prefix)
        # A scan begins after its cursor, so the id that is the prefix itself is looked up apart.
        exact = sources.get(prefix) if cursor < prefix and not reverse else None
        if by_tag:
            later = store.sources_where(self._dataset, wanted.admits, after=start, reverse=reverse)
        else:
            later = sources.scan(after=start, reverse=reverse)
        return takewhile(lambda row: row.name.startswith(prefix), chain([exact] if exact else [], later))
