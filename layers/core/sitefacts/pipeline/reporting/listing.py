"""Sources by id, filtered by their tags where those can tell, so that few rows are read in vain."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain, islice, takewhile
from typing import NamedTuple, get_args

from sitefacts.domain.sources import Source, SourceTag, Status
from sitefacts.pipeline.core.records import Json, records
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store, could_name_a_row

STATUSES: tuple[str, ...] = get_args(Status)

_LAST_CHARACTER = "\U0010ffff"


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
        return (
            self.status in (None, tag.status)
            and self.reason in (None, tag.reason)
            and self.host in (None, tag.host)
            and self.in_review in (None, tag.flag == "review")
        )

    def takes(self, source: Source) -> bool:
        labelled = self.labels.items() <= source.spec.labels.items()
        return labelled and source.spec.id.startswith(self.id_prefix) and self.admits(source.tag)


class Counts(NamedTuple):
    """How many sources there are of each kind."""

    statuses: Counter[str]
    hosts: Counter[str]
    outcomes: Counter[str]  # of each one's latest attempt
    reasons: Counter[str]
    problems: Counter[str]  # the reasons of those that are not removed
    in_review: int


class Listing:
    """One reading of the sources. It counts them at most once, and only if it must: that is dear on AWS."""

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
        return sum(count for tag, count in self._standings.items() if wanted.admits(tag))

    def counts(self) -> Counts:
        """Of every source, whatever the filter."""
        statuses, hosts, outcomes, reasons, problems = (Counter[str]() for _ in range(5))
        for tag, count in self._standings.items():
            statuses[tag.status] += count
            hosts[tag.host] += count
            if tag.outcome:
                outcomes[tag.outcome] += count
            if tag.reason:
                reasons[tag.reason] += count
                if tag.status != "removed":
                    problems[tag.reason] += count
        in_review = sum(count for tag, count in self._standings.items() if tag.flag == "review")
        return Counts(statuses, hosts, outcomes, reasons, problems, in_review)

    @cached_property
    def _standings(self) -> dict[SourceTag, int]:
        return self._store.tag_counts(self._dataset)

    def _by_url(self, cursor: str, reverse: bool) -> Iterator[Stored[Source]]:
        try:
            aliases = self._store.aliases(self._dataset, self._wanted.url or "")
        except ValueError:
            return iter(())  # no source can have such an address
        names = [row.name for row in aliases.scan(after=cursor, reverse=reverse)]
        return iter(self._store.sources(self._dataset).get_many(names).values())

    def _by_id(self, cursor: str, reverse: bool) -> Iterator[Stored[Source]]:
        sources, prefix, tags = self._store.sources(self._dataset), self._wanted.id_prefix, self._tags()
        if tags == [] or (prefix and not could_name_a_row(prefix)):
            return iter(())
        start = min(cursor, prefix + _LAST_CHARACTER) if reverse else max(cursor, prefix)
        # A scan begins after its cursor, so the id that is the prefix itself is looked up apart.
        exact = sources.get(prefix) if cursor < prefix and not reverse else None
        rows = chain([exact] if exact else [], sources.scan(after=start, tags=tags, reverse=reverse))
        return takewhile(lambda row: row.name.startswith(prefix), rows)

    def _tags(self) -> list[str] | None:
        """None where any will do."""
        wanted = self._wanted
        if all(each is None for each in (wanted.status, wanted.reason, wanted.host, wanted.in_review)):
            return None
        tags = [" ".join(tag) for tag in self._standings if wanted.admits(tag)]
        return None if len(tags) == len(self._standings) else tags
