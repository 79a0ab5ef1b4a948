"""The change feed: what workers left in the outbox, put in one order that every reader shares.

A worker's clock cannot give that order, since a slow commit would land behind a reader's cursor. So changes
are moved to numbered pages, each written only if absent, in the commit that takes them out of the outbox.

A store that is rolled back writes other pages under the same numbers. So each page has a random mark, which
its cursors carry. Pages of format 1 have none.
"""

import math
import os
import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import timestamp
from sitefacts.domain.comparison import AMOUNTS
from sitefacts.domain.digests import digest
from sitefacts.domain.errors import BadInput
from sitefacts.domain.records import Change
from sitefacts.pipeline.core.time_input import read_time
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import ABSENT, MAX_WRITES
from sitefacts.storage.rows import Rows, Stored, retrying
from sitefacts.storage.store import Store, generation_name, time_name

_PAGE_BYTES = 300_000  # one change, of two whole records, always fits
_CURSOR = re.compile(r"c(?P<page>[0-9]{10})-(?P<place>[0-9]{2})-[0-9]{5}(?P<mark>-[0-9a-f]{8})?")
_PLACE_LENGTH = len("c0000000012-03")  # the part of a cursor that names the change
_AMOUNT = re.compile(r"[0-9]{1,30}(\.[0-9]{1,30})?")


class ChangeLine(msgspec.Struct, frozen=True):
    """One field's change, or with no field an addition, a removal or a restoration."""

    change_id: str  # the same however often it is read
    cursor: str  # resumes after this line
    id: str  # the source's
    at: str
    kind: str  # changed, added, removed or restored
    field: str | None
    old: Any
    new: Any
    relative_change: float | None  # of an amount: 0.1 is a rise of a tenth
    comparable: bool  # false across a change of basis
    origin: str
    generation: int


class FeedEntry(NamedTuple):
    """One change of one source."""

    change: Change
    lines: list[ChangeLine]
    cursor: str  # resumes after it

    @property
    def place(self) -> tuple[int, int]:
        """The number of its page, and its own on that page."""
        page, place = self.cursor[1:_PLACE_LENGTH].split("-")
        return int(page), int(place)

    def keeping(self, is_wanted: Callable[[ChangeLine], bool]) -> "FeedEntry":
        return self._replace(lines=list(filter(is_wanted, self.lines)))


class FeedPage(msgspec.Struct, frozen=True):
    changes: list[Change]
    latest: float  # of this page and all before it, so that a time can be found by bisection
    mark: str = ""  # ends each of its cursors


def feed_pages(store: Store, dataset: str) -> Rows[FeedPage]:
    return store.rows(Partition.FEED, FeedPage, dataset)


def page_counts(store: Store) -> Rows[int]:
    """By dataset."""
    return store.rows(Partition.FEED_LENGTHS, int)


def page_name(number: int) -> str:
    return f"{number:010}"


def new_page(changes: list[Change], latest: float) -> FeedPage:
    return FeedPage(changes, latest, f"-{os.urandom(4).hex()}")


def outbox_name(change: Change) -> str:
    return f"{time_name(change.at)}#{generation_name(change.generation)}#{change.source_id}"


def changes(store: Store, dataset: str, since: str | None = None) -> Iterator[ChangeLine]:
    """Everything committed so far, after a cursor or from a time."""
    sequence_changes(store, dataset)
    return read_changes(store, dataset, since)


def sequence_changes(store: Store, dataset: str, deadline: float = math.inf) -> bool:
    """Move the outbox to the feed. True once it is empty. Any number of callers may overlap."""
    while store.clock.now() < deadline:
        if not retrying(lambda: _add_page(store, dataset)):
            return True
    return False


def _add_page(store: Store, dataset: str) -> bool:
    """False if no change waits for one."""
    outbox, pages, counts = store.change_outbox(dataset), feed_pages(store, dataset), page_counts(store)
    batch = list(_one_page(outbox.scan()))
    if not batch:
        return False
    count = counts.get(dataset)
    number = count.value + 1 if count else 1
    before = pages.value(page_name(number - 1))
    latest = max(before.latest if before else 0, *(row.value.at for row in batch))
    page = new_page([row.value for row in batch], latest)
    store.table.commit(
        [
            counts.replace(dataset, count, number),
            pages.put(page_name(number), page, expect=ABSENT),
            *(outbox.delete(row.name, expect=row.etag) for row in batch),
        ]
    )
    return True


def _one_page(waiting: Iterator[Stored[Change]]) -> Iterator[Stored[Change]]:
    size = 0
    for taken, row in enumerate(islice(waiting, MAX_WRITES - 2)):
        size += len(msgspec.json.encode(row.value))
        if taken and size > _PAGE_BYTES:
            return
        yield row


def read_changes(store: Store, dataset: str, since: str | None = None) -> Iterator[ChangeLine]:
    """What has been sequenced. Raises BadInput at once for a `since` that is no cursor and no time."""
    return chain.from_iterable(entry.lines for entry in read_entries(store, dataset, since))


def read_entries(store: Store, dataset: str, since: str | None = None) -> Iterator[FeedEntry]:
    """As `read_changes`, with the lines of each change together."""
    if not since:
        return _entries(store, dataset, 1)
    if cursor := _CURSOR.fullmatch(since):
        _check_cursor(store, dataset, since)
        entries = _entries(store, dataset, int(cursor["page"]))
        return (entry.keeping(lambda line: line.cursor > since) for entry in entries)
    moment = read_time(since, "a cursor from an earlier line")
    start, first = timestamp(moment), first_page_from(store, dataset, moment)
    return (entry.keeping(lambda line: line.at >= start) for entry in _entries(store, dataset, first))


def first_page_from(store: Store, dataset: str, moment: float) -> int:
    """The number of the first page with a change of that time or later, or else of the next page."""
    start, pages = timestamp(moment), feed_pages(store, dataset)
    count = page_counts(store).value(dataset) or 0

    def reaches(number: int) -> bool:
        page = pages.value(page_name(number))
        return page is not None and timestamp(page.latest) >= start

    return 1 + bisect_left(range(1, count + 1), True, key=reaches)


def entries_on(store: Store, dataset: str, number: int) -> list[FeedEntry]:
    page = feed_pages(store, dataset).get(page_name(number))
    return list(_entries_of_page(page, dataset)) if page else []


def entries_at(store: Store, dataset: str, places: list[tuple[int, int]]) -> Iterator[FeedEntry]:
    """By their `place`."""
    wanted = set(places)
    for number in dict.fromkeys(number for number, _ in places):
        yield from (entry for entry in entries_on(store, dataset, number) if entry.place in wanted)


def entries_backwards(
    store: Store, dataset: str, before: str | None = None, since: float = 0
) -> Iterator[FeedEntry]:
    """Newest first: from the change ahead of a line's own, back to a time."""
    bound = ""
    if before:
        if (cursor := _CURSOR.fullmatch(before)) is None:
            raise BadInput(f"{before!r:.80} is not a cursor of the change feed.")
        _check_cursor(store, dataset, before)
        bound = page_name(int(cursor["page"]) + 1)
    pages = feed_pages(store, dataset).scan(after=bound, reverse=True)
    start = timestamp(max(since, 0))  # as lines show it, which is rounded
    for page in takewhile(lambda page: timestamp(page.value.latest) >= start, pages):
        for entry in reversed(list(_entries_of_page(page, dataset))):
            if timestamp(entry.change.at) >= start and not (
                before and entry.cursor >= before[:_PLACE_LENGTH]
            ):
                yield entry


def _check_cursor(store: Store, dataset: str, cursor: str) -> None:
    if not is_cursor_of(store, dataset, cursor):
        raise BadInput(
            f"The cursor {cursor} is from another feed, or from before this store was restored or rolled"
            " back. What was read up to it may no longer hold. Load a new `sitefacts export`, and go on"
            " with --since and the time at which that export began."
        )


def is_cursor_of(store: Store, dataset: str, text: str) -> bool:
    """Whether this feed, as it stands now, gave it out."""
    if (cursor := _CURSOR.fullmatch(text)) is None:
        return False
    if int(cursor["page"]) == 0:
        return True  # it stands before every feed
    page = feed_pages(store, dataset).value(cursor["page"])
    return (
        page is not None and page.mark == (cursor["mark"] or "") and int(cursor["place"]) < len(page.changes)
    )


def last_cursor(store: Store, dataset: str) -> str | None:
    """The cursor after all that has been sequenced."""
    for page in feed_pages(store, dataset).scan(reverse=True):
        if lines := [line for entry in _entries_of_page(page, dataset) for line in entry.lines]:
            return lines[-1].cursor
    return None


def _entries(store: Store, dataset: str, first_page: int) -> Iterator[FeedEntry]:
    for page in feed_pages(store, dataset).scan(after=page_name(max(first_page - 1, 0))):
        yield from _entries_of_page(page, dataset)


def _entries_of_page(page: Stored[FeedPage], dataset: str) -> Iterator[FeedEntry]:
    for number, change in enumerate(page.value.changes):
        place, mark = f"c{page.name}-{number:02}", page.value.mark
        lines = list(_lines_of(change, dataset, place, mark))
        yield FeedEntry(change, lines, lines[-1].cursor if lines else f"{place}-00000{mark}")


def _lines_of(change: Change, dataset: str, place: str, mark: str) -> Iterator[ChangeLine]:
    at, name = timestamp(change.at), digest(dataset, change.source_id, change.generation, change.at)
    parts: list[tuple[str, str | None, Any, Any]] = [
        ("changed", field, *values) for field, values in change.fields.items()
    ]
    if change.kind != "changed":
        parts.insert(0, (change.kind, None, None, None))
    # The net amount is the one that a change of tax leaves comparable.
    is_taxed_otherwise = "tax" in change.fields and None not in change.fields.get("price", ())
    for number, (kind, field, old, new) in enumerate(parts):
        comparable = change.comparable and (field == "price_net" or not is_taxed_otherwise)
        yield ChangeLine(
            change_id=f"{name}-{number}",
            cursor=f"{place}-{number:05}{mark}",
            id=change.source_id,
            at=at,
            kind=kind,
            field=field,
            old=old,
            new=new,
            relative_change=relative_change(old, new) if comparable and field in AMOUNTS else None,
            comparable=comparable,
            origin=change.origin,
            generation=change.generation,
        )


def relative_change(old: object, new: object) -> float | None:
    if not (_AMOUNT.fullmatch(str(old)) and _AMOUNT.fullmatch(str(new))):
        return None
    before, after = Decimal(str(old)), Decimal(str(new))
    return round(float((after - before) / before), 6) if before else None


def removed_by(store: Store, dataset: str, moment: float) -> set[str]:
    """The sources that stood removed at that time."""
    sequence_changes(store, dataset)
    kinds = {
        change.source_id: change.kind
        for page in feed_pages(store, dataset).scan()
        for change in page.value.changes
        if change.kind != "changed" and change.at <= moment
    }
    return {source_id for source_id, kind in kinds.items() if kind == "removed"}


def scrub_changes(store: Store, dataset: str, source_ids: Collection[str]) -> None:
    """Take purged sources' values out of the feed. Their removals stay, and so does every cursor's place."""
    sequence_changes(store, dataset)
    pages, purged = feed_pages(store, dataset), set(source_ids)

    def scrub(page: FeedPage | None) -> FeedPage | None:
        assert page is not None
        kept = [replace(each, fields={}) if each.source_id in purged else each for each in page.changes]
        return replace(page, changes=kept)

    for row in pages.scan():
        if any(change.fields and change.source_id in purged for change in row.value.changes):
            pages.update(row.name, scrub)
