"""One page of sources, filtered by what their tags say, so that no page reads more rows than it shows."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, takewhile
from typing import NamedTuple

from sitefacts.domain.sources import Source, Standing
from sitefacts.pipeline.core.records import Json, records
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store
from sitefacts.web.formats import web_link

PAGE_SIZE = 50


class Filter(NamedTuple):
    find: str = ""  # the start of an id, or a whole URL
    status: str = ""
    host: str = ""
    reason: str = ""

    def admits(self, standing: Standing) -> bool:
        return all(
            getattr(self, name) in ("", getattr(standing, name)) for name in ("status", "host", "reason")
        )


class Listing(NamedTuple):
    rows: list[Json]
    total: int | None  # None where only reading them all would tell
    before: str | None  # the cursors of the neighbouring pages
    after: str | None


def listing(
    store: Store, dataset: str, standings: dict[Standing, int], wanted: Filter, *, after: str, before: str
) -> Listing:
    counts = {" ".join(standing): count for standing, count in standings.items() if wanted.admits(standing)}
    rows = _by_url(store, dataset, wanted)
    if rows:
        return Listing(list(records(store, dataset, rows)), len(rows), None, None)
    tags = None if len(counts) == len(standings) else list(counts)
    if counts:
        found = _by_id(store, dataset, wanted, tags, before or after, reverse=bool(before))
        rows = list(islice(found, PAGE_SIZE + 1))
    more, rows = len(rows) > PAGE_SIZE, sorted(rows[:PAGE_SIZE], key=lambda row: row.name)
    has_earlier, has_later = (more, True) if before else (bool(after), more)
    return Listing(
        list(records(store, dataset, rows)),
        None if wanted.find else sum(counts.values()),
        rows[0].name if rows and has_earlier else None,
        rows[-1].name if rows and has_later else None,
    )


def _by_url(store: Store, dataset: str, wanted: Filter) -> list[Stored[Source]]:
    names = []
    with suppress(ValueError):
        if web_link(wanted.find):
            names = [row.name for row in store.aliases(dataset, wanted.find).scan()]
    return [
        row for row in store.sources(dataset).get_many(names).values() if wanted.admits(row.value.standing)
    ]


def _by_id(
    store: Store, dataset: str, wanted: Filter, tags: list[str] | None, cursor: str, *, reverse: bool
) -> Iterator[Stored[Source]]:
    sources, prefix = store.sources(dataset), wanted.find
    # A scan begins after its cursor, so the id that is the prefix itself is looked up apart.
    exact = sources.get(prefix) if prefix and not cursor else None
    rows = chain(
        [exact] if exact and wanted.admits(exact.value.standing) else [],
        sources.scan(after=cursor or prefix, tags=tags, reverse=reverse),
    )
    return takewhile(lambda row: row.name.startswith(prefix), rows)
