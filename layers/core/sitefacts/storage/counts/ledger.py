"""The rows that hold the counts, and what some shifts add to them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from sitefacts.domain.digests import digest
from sitefacts.domain.standings import parse_standing
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import DamagedRow
from sitefacts.storage.rows import Index, Stored
from sitefacts.storage.source_rows import Shift, shift_of
from sitefacts.storage.store import Store

Tally = dict[str, int]  # sources, by the text of their standing

PARTS = tuple("01234567")  # the totals are spread over these rows, so that as many folds can overlap
EVERY_ID = "\U0010ffff"  # as a cursor, it is past every source
PARTITIONS = (
    Partition.TOTALS,
    Partition.SHIFT_OUTBOX,
    Partition.HOST_COUNTS,
    Partition.GROUP_COUNTS,
    Partition.UNUSUAL,
)

_MOST_SOURCES = 1e8  # of one host, so that a problem outranks any size


class Totals(msgspec.Struct, frozen=True, omit_defaults=True):
    """One part of a dataset's totals. Only the sum of the parts means anything."""

    # The sources up to this id are counted, and shifts of later ones are dropped. None: no row is believed.
    through: str | None = None
    sources: Tally = {}
    hosts: int = 0
    ailing_hosts: int = 0
    groups: int = 0


class GroupCount(msgspec.Struct, frozen=True):
    """The sources of one host that are in review for one reason."""

    host: str
    reason: str
    size: int


class HostChange(NamedTuple):
    host: str
    row: Stored[Tally] | None
    after: Tally

    @property
    def before(self) -> Tally:
        return self.row.value if self.row else {}


class Ledger:
    """Lanes keep the hosts and the groups in order of need."""

    def __init__(self, store: Store, dataset: str) -> None:
        self.store = store
        self.sources = store.sources(dataset)
        self.hosts_lane, self.groups_lane = f"counted#{dataset}", f"groups#{dataset}"
        self.outbox = store.rows(Partition.SHIFT_OUTBOX, list[Shift], dataset)
        self.totals = store.rows(Partition.TOTALS, Totals, dataset)
        self.hosts = store.rows(
            Partition.HOST_COUNTS, Tally, dataset, index=lambda each: Index(None, self.hosts_lane, rank(each))
        )
        self.groups = store.rows(
            Partition.GROUP_COUNTS,
            GroupCount,
            dataset,
            index=lambda each: Index(None, self.groups_lane, -each.size),
        )
        self.unusual = store.rows(Partition.UNUSUAL, int, dataset)

    def parts(self) -> dict[str, Stored[Totals]]:
        """Every fold rewrites one, so while these stay the same no other row has changed."""
        return self.totals.get_many(PARTS)

    def recount(self, after: str) -> Iterator[Shift]:
        """Each source as it stands, by id. A damaged row is left to `verify`."""
        for row in self.store.table.scan(self.sources.pk, after=after) if after != EVERY_ID else ():
            with suppress(DamagedRow):
                yield shift_of(row.sk, self.sources.parse(row).value)


def counted_through(parts: Mapping[str, Stored[Totals]]) -> str | None:
    return parts[PARTS[0]].value.through if len(parts) == len(PARTS) else None


def is_counted(source_id: str, through: str | None) -> bool:
    return through == EVERY_ID or source_id <= (through or "")


class Sums:
    def __init__(self, shifts: Iterable[Shift]) -> None:
        self.by_host: dict[str, Counter[str]] = defaultdict(Counter)
        self.unusual = Counter[str]()
        for shift in shifts:
            self.by_host[shift.host][shift.standing] += shift.change
            if parse_standing(shift.standing).is_unusual:
                self.unusual[unusual_prefix(shift.standing, shift.host) + shift.source_id] += shift.change

    def applied_to(self, rows: Mapping[str, Stored[Tally]]) -> list[HostChange]:
        return [
            HostChange(host, rows.get(host), added(rows[host].value if host in rows else {}, tally))
            for host, tally in self.by_host.items()
        ]


def added(*tallies: Mapping[str, int]) -> Tally:
    """A count is below nought while a source's later shift is folded and its earlier one is not."""
    total = Counter[str]()
    for tally in tallies:
        total.update(tally)
    return {standing: count for standing, count in total.items() if count}


def summed(parts: Iterable[Totals]) -> Totals:
    total = Totals()
    for part in parts:
        total = Totals(
            part.through,
            added(total.sources, part.sources),
            total.hosts + part.hosts,
            total.ailing_hosts + part.ailing_hosts,
            total.groups + part.groups,
        )
    return total


def with_changes(totals: Totals, changes: Iterable[HostChange]) -> Totals:
    shares = (_share(tally, sign) for each in changes for tally, sign in ((each.before, -1), (each.after, 1)))
    return replace(summed([totals, *shares]), through=totals.through)


def _share(tally: Tally, sign: int) -> Totals:
    """What one host adds to the totals."""
    return Totals(
        sources={standing: sign * count for standing, count in tally.items()},
        hosts=sign * bool(tally),
        ailing_hosts=sign * (_problems(tally) > 0),
        groups=sign * len(groups_in("", tally)),
    )


def _problems(tally: Tally) -> int:
    return sum(count for standing, count in tally.items() if parse_standing(standing).has_problem)


def rank(tally: Tally) -> float:
    """Hosts with the most problems sort first, and then the largest."""
    return -(_problems(tally) * _MOST_SOURCES + sum(tally.values()))


def groups_in(host: str, tally: Tally) -> dict[str, GroupCount]:
    """By the name of each one's row."""
    sizes = Counter[str]()
    for text, count in tally.items():
        if (standing := parse_standing(text)).in_review:
            sizes[standing.reason] += count
    return {group_name(host, why): GroupCount(host, why, size) for why, size in sizes.items() if size > 0}


def group_name(host: str, reason: str) -> str:
    return digest(host, reason)


def unusual_prefix(standing: str, host: str | None = None) -> str:
    """Of the names of the rows that list such sources. The id follows the host's digest."""
    return f"{standing} " if host is None else f"{standing} {digest(host)} "


def unusual_id(name: str) -> str:
    return name.split(" ", 5)[5]


def unusual_host(name: str) -> str:
    """Its digest."""
    return name.split(" ", 5)[4]
