"""Folding the outbox of shifts into the counts, and counting the sources where that has yet to be done.

Workers only add rows to the outbox, so they never meet on a count. A dataset with no totals is counted from
the start: so a new one, one of an earlier format, a restored one and a repaired one all get their counts.
"""

import math
import zlib
from collections import defaultdict, deque
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, groupby, islice, takewhile

from msgspec.structs import replace

from sitefacts.domain.standings import parse_standing
from sitefacts.storage.counts.ledger import (
    EVERY_ID,
    PARTS,
    HostChange,
    Ledger,
    Sums,
    Totals,
    counted_through,
    groups_in,
    is_counted,
    with_changes,
)
from sitefacts.storage.parallel import batches
from sitefacts.storage.protocols import ABSENT, ANYTHING, MAX_WRITES, Conflict, Delete, Write, outbox_name
from sitefacts.storage.rows import Stored
from sitefacts.storage.source_rows import Shift
from sitefacts.storage.store import Store

_ROWS_A_ROUND = 2000
_SOURCES_A_STEP = 2000
_SHIFTS_A_ROW = 50
_ROOM = MAX_WRITES - len(PARTS)

_Parts = dict[str, Stored[Totals]]
_Row = Stored[list[Shift]]


def fold_counts(store: Store, dataset: str, deadline: float = math.inf) -> bool:
    """False if the deadline came first. Any number may fold at once, and each may be killed."""
    ledger = Ledger(store, dataset)
    first = ledger.totals.value(PARTS[0])
    if first and first.through == EVERY_ID and next(ledger.outbox.scan(), None) is None:
        return True  # as on most ticks, which so read less
    while store.clock.now() < deadline:
        with suppress(Conflict):  # another has done that step
            if _step(ledger, deadline):
                return True
    return False


def discard_counts(store: Store, dataset: str) -> None:
    """Readers then count the sources themselves, until folding has done so."""
    store.table.commit([Ledger(store, dataset).totals.delete(name) for name in PARTS])


def _step(ledger: Ledger, deadline: float) -> bool:
    """Whether the counts have caught up."""
    parts = ledger.parts()
    if (through := counted_through(parts)) is None:
        _clear(ledger, parts)
        return False
    rows = list(islice(ledger.outbox.scan(), _ROWS_A_ROUND))
    if not _fold(ledger, parts, rows, deadline) or len(rows) == _ROWS_A_ROUND:
        return False
    if through != EVERY_ID:
        _count_on(ledger)
    return through == EVERY_ID


def _moved(ledger: Ledger, parts: _Parts, totals: Iterable[Totals]) -> list[Write]:
    return [
        ledger.totals.replace(name, parts.get(name), each) for name, each in zip(PARTS, totals, strict=True)
    ]


def _clear(ledger: Ledger, parts: _Parts) -> None:
    """Delete some of what earlier counts have left. With the last of it, counting begins."""
    table = ledger.store.table
    left = (
        Delete(rows.key(row.sk), ANYTHING)
        for rows in (ledger.hosts, ledger.groups, ledger.unusual)
        for row in table.scan(rows.pk)
    )
    deletes = list(islice(left, _ROOM))
    table.commit([*deletes, *_moved(ledger, parts, [Totals(None if deletes else "")] * len(PARTS))])


def _count_on(ledger: Ledger) -> None:
    """Put the next sources in the outbox as they stand, and move the cursor past them."""
    parts = ledger.parts()
    if (through := counted_through(parts)) is None or through == EVERY_ID:
        return
    found = list(islice(ledger.recount(through), _SOURCES_A_STEP))
    # Nothing tells whether a shift that is in the outbox now came before its source was read, or after.
    shifted = (each.source_id for row in ledger.outbox.scan() for each in row.value)
    unclear = min((each for each in shifted if each > through), default=None)
    clear = list(takewhile(lambda shift: unclear is None or shift.source_id < unclear, found))
    if len(found) < _SOURCES_A_STEP and unclear is None:
        through = EVERY_ID
    elif clear:
        through = clear[-1].source_id
    clear.sort(key=_place)
    writes = [ledger.outbox.put(outbox_name(), some) for some in batches(clear, _SHIFTS_A_ROW)]
    moved = (replace(parts[name].value, through=through) for name in PARTS)
    ledger.store.table.commit([*writes, *_moved(ledger, parts, moved)])


def _part_of(shift: Shift) -> str:
    """A host has one, so that folds which overlap do not conflict."""
    return PARTS[zlib.crc32(shift.host.encode()) % len(PARTS)]


def _place(shift: Shift) -> tuple[str, str]:
    """In this order, a fold meets few hosts."""
    return _part_of(shift), shift.host


def _fold(ledger: Ledger, parts: _Parts, rows: list[_Row], deadline: float) -> bool:
    """The parts are folded side by side, once each row is of a single one."""
    mixed, unmixed = deque[_Row](), list[_Row]()
    for row in rows:
        (unmixed if len(set(map(_part_of, row.value))) == 1 else mixed).append(row)
    while mixed:
        if ledger.store.clock.now() >= deadline:
            return False
        unmixed += _unmix(ledger, parts, mixed)
    shares = defaultdict(list)
    for row in sorted(unmixed, key=lambda row: row.value[0].host):
        shares[_part_of(row.value[0])].append(row)

    def fold_share(name: str) -> bool:
        return _fold_into(ledger, name, parts, shares[name], deadline)

    return all(list(ledger.store.map(fold_share, list(shares))))


def _unmix(ledger: Ledger, parts: _Parts, mixed: deque[_Row]) -> list[_Row]:
    """Rewrite the first rows by part and host, in the same place in the outbox. It keeps `parts` current."""
    taken, shifts = list[_Row](), list[Shift]()
    while mixed and len(taken) + (len(shifts) + len(mixed[0].value)) / _SHIFTS_A_ROW + 2 < _ROOM:
        taken.append(mixed.popleft())
        shifts += taken[-1].value
    shifts.sort(key=_place)
    values = [some for _, share in groupby(shifts, _part_of) for some in batches(share, _SHIFTS_A_ROW)]
    puts = [ledger.outbox.put(f"{taken[0].name}-{number}", some) for number, some in enumerate(values)]
    deletes = [ledger.outbox.delete(row.name, expect=row.etag) for row in taken]
    first = parts[PARTS[0]]
    guard = ledger.totals.replace(first.name, first, first.value)  # so that a reader sees the outbox change
    ledger.store.table.commit([guard, *puts, *deletes])
    parts[first.name] = Stored(first.name, guard.etag, first.value)
    return [Stored(put.key.sk, put.etag, some) for put, some in zip(puts, values, strict=True)]


def _fold_into(ledger: Ledger, name: str, parts: _Parts, rows: list[_Row], deadline: float) -> bool:
    """Each commit takes shifts out of the outbox and adds them to the counts. It keeps `parts` current."""
    waiting = deque(rows)
    while waiting:
        if ledger.store.clock.now() >= deadline:
            return False
        part, (shifts, writes) = parts[name], _take(ledger, waiting)
        sums = Sums(shift for shift in shifts if is_counted(shift.source_id, part.value.through))
        changes = sums.applied_to(ledger.hosts.get_many(list(sums.by_host)))
        totals = with_changes(part.value, changes)
        write = ledger.totals.replace(name, part, totals)
        of_hosts = chain.from_iterable(_host_writes(ledger, change) for change in changes)
        ledger.store.table.commit([write, *writes, *of_hosts, *_unusual_writes(ledger, sums)])
        parts[name] = Stored(name, write.etag, totals)
    return True


def _take(ledger: Ledger, waiting: deque[_Row]) -> tuple[list[Shift], list[Write]]:
    """As many shifts as one commit can fold, and the writes that take them out of the outbox."""
    shifts: list[Shift] = []
    writes: list[Write] = []
    touched: set[tuple[str, ...]] = set()
    while waiting and len(writes) + len(touched) < _ROOM:
        row = waiting.popleft()
        for taken, shift in enumerate(row.value):
            if len(writes) + len(touched) >= _ROOM:
                rest = ledger.outbox.replace(row.name, row, row.value[taken:])
                waiting.appendleft(Stored(row.name, rest.etag, row.value[taken:]))
                return shifts, [*writes, rest]
            shifts.append(shift)
            touched.update(_rows_touched(shift))
        writes.append(ledger.outbox.delete(row.name, expect=row.etag))
    return shifts, writes


def _rows_touched(shift: Shift) -> list[tuple[str, ...]]:
    standing = parse_standing(shift.standing)
    return [
        (shift.host,),
        *([(shift.host, standing.reason)] if standing.in_review else []),
        *([(shift.host, shift.standing, shift.source_id)] if standing.is_unusual else []),
    ]


def _host_writes(ledger: Ledger, change: HostChange) -> list[Write]:
    """A host's row is written even where it stays the same, so that `verify` sees that it has had shifts."""
    host, row, after = change
    gone = ledger.hosts.delete(host, expect=row.etag if row else ABSENT)
    writes: list[Write] = [ledger.hosts.replace(host, row, after) if after else gone]
    old, new = groups_in(host, change.before), groups_in(host, after)
    writes += [ledger.groups.put(name, group) for name, group in new.items() if group != old.get(name)]
    return writes + [ledger.groups.delete(name) for name in old.keys() - new.keys()]


def _unusual_writes(ledger: Ledger, sums: Sums) -> list[Write]:
    """Their host's row guards them."""
    changes = {name: change for name, change in sums.unusual.items() if change}
    rows = ledger.unusual.get_many(list(changes))
    counts = {name: change + (rows[name].value if name in rows else 0) for name, change in changes.items()}
    return [
        ledger.unusual.put(name, count) if count else ledger.unusual.delete(name)
        for name, count in counts.items()
    ]
