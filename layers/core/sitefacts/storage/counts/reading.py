"""Reading the counts. Shifts that are yet to be folded are added in memory, so a reader writes nothing."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, groupby, islice, takewhile
from math import inf

from sitefacts.domain.sources import Source
from sitefacts.domain.standings import Standing, Standings, parse_standing, standing_of
from sitefacts.storage.counts.ledger import (
    GroupCount,
    Ledger,
    Sums,
    Tally,
    Totals,
    counted_through,
    groups_in,
    is_counted,
    rank,
    summed,
    unusual_id,
    unusual_prefix,
    with_changes,
)
from sitefacts.storage.protocols import MAX_WRITES, Conflict
from sitefacts.storage.rows import Rows, Stored, T, retrying
from sitefacts.storage.source_rows import Shift
from sitefacts.storage.store import Store

_MOST_UNFOLDED = 1000  # rows of the outbox, and hosts in them, that a reader who may lag still adds


class SourceCounts:
    """It reads a row for each shift since the last fold, and otherwise only what it is asked for."""

    def __init__(self, store: Store, dataset: str, *, may_lag: bool = False) -> None:
        """With `may_lag`, only the start of a long outbox is added during a run, and `is_behind` says so."""
        self._ledger = Ledger(store, dataset)
        self._may_lag = may_lag and store.has_open_run(dataset)
        totals = retrying(self._read)
        self.standings = _parsed(totals.sources)
        self.total = sum(self.standings.values())
        self.hosts, self.ailing_hosts, self.groups = totals.hosts, totals.ailing_hosts, totals.groups

    def _read(self) -> Totals:
        ledger = self._ledger
        parts = ledger.parts()
        through = counted_through(parts)
        self._is_stored = through is not None
        shifts, self.is_behind = self._unfolded(through)
        sums = Sums(chain(shifts, ledger.recount(through or "")))
        changes = sums.applied_to(self._get(ledger.hosts, sums.by_host))
        if ledger.parts() != parts:
            if not self.is_behind:
                raise Conflict("The counts were being folded.")
            sums, changes = Sums(()), []  # a long fold would win every race, so its own counts have to do
        self._shifted = {change.host: change.after for change in changes}
        self._shifted_group_rows = sum(len(groups_in(each.host, each.before)) for each in changes)
        self._unusual = sorted(name for name, change in sums.unusual.items() if change > 0)
        return with_changes(summed(row.value for row in parts.values() if self._is_stored), changes)

    def _unfolded(self, through: str | None) -> tuple[list[Shift], bool]:
        """Oldest first, and whether any are left out."""
        shifts, hosts = list[Shift](), set[str]()
        for number, row in enumerate(self._ledger.outbox.scan() if through else (), 1):
            hosts.update(shift.host for shift in row.value)
            if self._may_lag and max(number, len(hosts)) > _MOST_UNFOLDED:
                return shifts, True
            shifts += (shift for shift in row.value if is_counted(shift.source_id, through))
        return shifts, False

    def count(self, wanted: Callable[[Standing], bool]) -> int:
        return sum(count for standing, count in self.standings.items() if wanted(standing))

    def of_host(self, host: str) -> Standings:
        return self.of_hosts([host])[host]

    def of_hosts(self, hosts: Iterable[str]) -> dict[str, Standings]:
        names = list(dict.fromkeys(hosts))
        rows = self._get(self._ledger.hosts, (host for host in names if host not in self._shifted))
        return {
            host: _parsed(rows[host].value if host in rows else self._shifted.get(host, {})) for host in names
        }

    def neediest_hosts(self, most: int | None = None) -> dict[str, Standings]:
        """Those with the most problems first, and then the largest."""
        ledger, beyond = self._ledger, len(self._shifted)
        rows = self._first(ledger.hosts, ledger.hosts_lane, most, beyond, self.hosts)
        tallies = {row.name: row.value for row in rows} | self._shifted
        hosts = sorted(filter(tallies.get, tallies), key=lambda host: (rank(tallies[host]), host))
        return {host: _parsed(tallies[host]) for host in hosts[:most]}

    def largest_groups(self, most: int | None = None) -> list[GroupCount]:
        ledger, shifted = self._ledger, list(self._shifted_groups().values())
        rows = self._first(ledger.groups, ledger.groups_lane, most, self._shifted_group_rows, self.groups)
        groups = [row.value for row in rows if row.value.host not in self._shifted] + shifted
        return sorted(groups, key=lambda group: (-group.size, group.host, group.reason))[:most]

    def host_of_group(self, name_start: str) -> str | None:
        """The group may have emptied since: its host's counts tell."""
        shifted = (each.host for name, each in self._shifted_groups().items() if name.startswith(name_start))
        stored = (row.value.host for row in self._from(self._ledger.groups, name_start))
        return next(chain(shifted, stored), None)

    def sources_of(
        self, host: str, wanted: Callable[[Standing], bool], after: str = ""
    ) -> Iterator[Stored[Source]]:
        """One host's unusual sources, by id."""
        standings = [each for each in self.of_host(host) if each.is_unusual and wanted(each)]
        prefixes = [unusual_prefix(standing.text, host) for standing in standings]
        ids = heapq.merge(*(map(unusual_id, self._names(each, each + after)) for each in prefixes))
        rows = self._sources((source_id, source_id) for source_id, _ in groupby(ids))
        return (row for _, row in rows if row.value.host == host and wanted(standing_of(row.value)))

    def sources(
        self, wanted: Callable[[Standing], bool], after: str = ""
    ) -> Iterator[tuple[str, Stored[Source]]]:
        """The unusual sources of every host, each with a cursor to go on from."""
        for prefix in sorted(unusual_prefix(each.text) for each in self.standings if wanted(each)):
            names = self._names(prefix, max(prefix, after))
            for name, row in self._sources((name, unusual_id(name)) for name in names):
                if name == unusual_prefix(standing_of(row.value).text, row.value.host) + row.name:
                    yield name, row

    def _names(self, prefix: str, after: str) -> Iterator[str]:
        """Some may be of sources that have moved on."""
        stored = (row.name for row in self._from(self._ledger.unusual, prefix, after))
        shifted = (name for name in self._unusual if name > after and name.startswith(prefix))
        return (name for name, _ in groupby(heapq.merge(stored, shifted)))

    def _sources(self, ids: Iterator[tuple[str, str]]) -> Iterator[tuple[str, Stored[Source]]]:
        size = 16  # most callers want a few
        while some := list(islice(ids, size)):
            rows = self._ledger.sources.get_many(list({source_id for _, source_id in some}))
            yield from ((name, rows[source_id]) for name, source_id in some if source_id in rows)
            size = min(size * 2, MAX_WRITES)

    def _shifted_groups(self) -> dict[str, GroupCount]:
        return dict(chain.from_iterable(groups_in(*each).items() for each in self._shifted.items()))

    def _first(
        self, rows: Rows[T], lane: str, most: int | None, spare: int, total: int
    ) -> Iterable[Stored[T]]:
        """At least the first of a lane. All of a short one are read from the table, which never lags."""
        if most is None or total <= most:
            return self._from(rows, "")
        return self._get(
            rows, (due.sk for due in rows.table.due(lane, until=inf, limit=most + spare))
        ).values()

    def _from(self, rows: Rows[T], prefix: str, after: str = "") -> Iterator[Stored[T]]:
        found = rows.scan(after=after or prefix) if self._is_stored else ()
        return takewhile(lambda row: row.name.startswith(prefix), found)

    def _get(self, rows: Rows[T], names: Iterable[str]) -> Mapping[str, Stored[T]]:
        return rows.get_many(list(names)) if self._is_stored else {}


def _parsed(tally: Tally) -> Standings:
    return {parse_standing(text): count for text, count in sorted(tally.items()) if count > 0}
