"""Sources that share a canonical URL or a content hash. They are counted, and never merged.

The count reads every source, so it can stop at a deadline. What it has read by then waits in blobs.
"""

import hashlib
import secrets
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec

from sitefacts.domain.digests import digest
from sitefacts.domain.funnel import Stage
from sitefacts.domain.sources import Source
from sitefacts.domain.urls import canonical_url, url_pattern
from sitefacts.pipeline.core.spare_blobs import UNREADABLE
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import Conflict
from sitefacts.storage.rows import Rows, Stored
from sitefacts.storage.store import Store, run_blobs

Place = tuple[str, str]  # a host and a page template

_MARKS_A_PASS = 500_000  # so that a million sources fit in a small function's memory


class Duplicates(NamedTuple):
    sources: Counter[Place]
    shared: Counter[Place]


class _Unfinished(msgspec.Struct, frozen=True):
    run: str
    through: str = ""
    parts: list[str] = []  # their blobs


class _Part(msgspec.Struct, frozen=True):
    """Some sources, as arrays of numbers."""

    places: list[Place]
    place_of: bytes  # by source
    marks: bytes
    owners: bytes  # by mark


def _unfinished(store: Store) -> Rows[_Unfinished]:
    return store.rows(Partition.DUPLICATE_COUNTS, _Unfinished)


def count_duplicates(store: Store, dataset: str, run_id: str, deadline: float) -> Duplicates | None:
    """None if the deadline came first. `count_on` then goes on, unless it has an earlier run's to end."""
    return _count(store, dataset, _Unfinished(run_id), None, deadline)


def count_on(store: Store, dataset: str, deadline: float) -> Iterator[tuple[str, Duplicates]]:
    """The run and its count, if an unfinished one has now ended. It is forgotten once that is taken."""
    rows = _unfinished(store)
    if store.clock.now() >= deadline or (stored := rows.get(dataset)) is None:
        return
    with suppress(*UNREADABLE):  # the run's report then does without
        if (duplicates := _count(store, dataset, stored.value, stored, deadline)) is None:
            return
        yield stored.value.run, duplicates
    with suppress(Conflict):
        store.table.commit([rows.delete(dataset, expect=stored.etag)])
        for key in stored.value.parts:
            store.blobs.delete(key)


def _count(
    store: Store, dataset: str, count: _Unfinished, stored: Stored[_Unfinished] | None, deadline: float
) -> Duplicates | None:
    part, through = _read(store, dataset, count.through, deadline)
    if through is None:
        earlier = (msgspec.msgpack.decode(store.blobs.get(key), type=_Part) for key in count.parts)
        return _joined([*earlier, part])
    key = f"{run_blobs(dataset, count.run)}duplicates-{secrets.token_hex(4)}"
    store.blobs.put(key, msgspec.msgpack.encode(part))
    with suppress(Conflict):
        later = _Unfinished(count.run, through, [*count.parts, key])
        store.table.commit([_unfinished(store).replace(dataset, stored, later)])
    return None


def _read(store: Store, dataset: str, after: str, deadline: float) -> tuple[_Part, str | None]:
    """With the last id that it read, if the deadline came first."""
    places: dict[Place, int] = {}
    place_of, marks, owners, through = array("q"), array("q"), array("q"), None
    for row in store.sources(dataset).scan(after=after):
        source = row.value
        if not source.removed and not source.spec.listed_by:  # a list's items all share its page
            for mark in _marks(source):
                marks.append(int.from_bytes(hashlib.blake2b(mark.encode(), digest_size=7).digest()))
                owners.append(len(place_of))
            place = source.host, url_pattern(source.page.url) if source.page else ""
            place_of.append(places.setdefault(place, len(places)))
        if store.clock.now() >= deadline:
            through = row.name
            break
    return _Part(list(places), place_of.tobytes(), marks.tobytes(), owners.tobytes()), through


def _joined(parts: list[_Part]) -> Duplicates:
    place_of: list[Place] = []
    marks, owners, shared = array("q"), array("q"), set[int]()
    for part in parts:
        marks.frombytes(part.marks)
        owners.extend(len(place_of) + owner for owner in array("q", part.owners))
        place_of += [part.places[number] for number in array("q", part.place_of)]
    passes = len(marks) // _MARKS_A_PASS + 1
    for turn in range(passes):
        first_with: dict[int, int] = {}
        for mark, owner in zip(marks, owners, strict=True):
            if mark % passes == turn and (first := first_with.setdefault(mark, owner)) != owner:
                shared.update((first, owner))
    return Duplicates(Counter(place_of), Counter(place_of[number] for number in shared))


def _marks(source: Source) -> set[str]:
    urls, page, marks = {source.spec.url}, source.page, set()
    # Error pages and empty shells are alike without their sources being so.
    if page and page.stage >= Stage.MEANINGFUL:
        marks = {page.content_hash, page.canonical or page.content_hash}
        urls.add(source.spec.url and page.url)
    return marks | {digest(canonical_url(url)) for url in urls if url}
