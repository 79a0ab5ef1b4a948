"""A dataset's sources in brief and in memory, to be searched and sorted without reading each row."""

import re
import time
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from sitefacts.domain.records import Data
from sitefacts.domain.sources import Source, SourceTag
from sitefacts.domain.standings import standing_in
from sitefacts.pipeline.reporting.listing import Filter
from sitefacts.pipeline.reporting.status import covered_as
from sitefacts.storage.counts.reading import SourceCounts
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import DamagedRow, Row
from sitefacts.storage.store import Store, could_name_a_row
from sitefacts.values.lexicon import folded

ID, RETRIEVED = "id", "retrieved_at"

_OWN_ORDERS = (ID, "status", RETRIEVED, "changed_at")
_NAMING = ("name", "title", "sku", "mpn", "gtin", "brand", "variant", "url")
_CODES = ("sku", "mpn")
_BATCH = 200
_LONGEST_TEXT = 300
_MOST_WORDS = 12
_PUNCTUATION = re.compile(r"[\W_]")


class Field(NamedTuple):
    """A column of the records."""

    name: str
    path: tuple[str, ...]  # within a record's data
    is_number: bool

    @property
    def order(self) -> str:
        """Its name among the orders, where it cannot be taken for one of a source's own."""
        return f"data.{self.name}"

    def value(self, data: Data | None) -> Any:
        found: Any = data
        for step in self.path:
            found = found.get(step) if isinstance(found, dict) else None
        return found


class Query(NamedTuple):
    """A source must meet all that is given."""

    find: str = ""
    status: str | None = None
    reason: str | None = None
    host: str | None = None
    outcome: str | None = None  # of its latest attempt
    coverage: str | None = None
    listed_by: str | None = None
    label: str | None = None  # NAME=VALUE
    order: str = ID
    descending: bool = False

    def admits(self, tag: SourceTag) -> bool:
        return (
            Filter(self.status, self.reason, self.host).admits(tag)
            and self.outcome in (None, tag.outcome if tag.activity == "idle" else "pending")
            and self.coverage in (None, covered_as(standing_in(tag)) if tag.activity == "idle" else "queued")
        )


class _Provenance(msgspec.Struct):
    final_url: str
    changed_at: str
    title: str | None = None


class _Brief(msgspec.Struct):
    """What is decoded of a record."""

    data: Data
    provenance: _Provenance


class _Entry(msgspec.Struct, gc=False):
    id: str
    etag: str
    tag: str
    listed_by: str | None
    labels: tuple[str, ...]
    text: str  # all that it is found by, folded, each part between two line breaks
    keys: tuple[str | float | None, ...]  # one for each order


class _Order(NamedTuple):
    """The entries' places, by one key."""

    valued: "array[int]"
    unvalued: "array[int]"


class Catalogue:
    """The sources as they stood when they were read. It never changes, so threads can share it."""

    def __init__(
        self,
        store: Store,
        dataset: str,
        fields: Sequence[Field],
        earlier: "Catalogue | None" = None,
        pause: float = 0,
        only: Iterable[str] | None = None,
    ) -> None:
        """Only rows that have changed since `earlier` are decoded. Each `pause` lets other threads work.

        With `only`, it is of just those sources.
        """
        self.is_partial = only is not None
        self.fields = list(fields)
        self._store, self._dataset = store, dataset
        known = (
            {each.id: each for each in earlier._entries} if earlier and earlier.fields == self.fields else {}
        )
        entries: list[_Entry] = []
        sources = store.sources(dataset)
        if only is None:
            rows = store.table.scan(sources.pk)
        else:
            rows = filter(None, store.table.get_many([sources.key(name) for name in sorted(set(only))]))
        while batch := list(islice(rows, _BATCH)):
            changed = [row for row in batch if row.sk not in known or known[row.sk].etag != row.etag]
            read = {entry.id: entry for entry in self._read(changed)}
            entries += filter(None, (read.get(row.sk) or known.get(row.sk) for row in batch))
            time.sleep(pause)
        # Tuples and arrays, which the garbage collector does not have to walk.
        self._entries: tuple[_Entry, ...] = tuple(entries)
        self._texts = tuple(entry.text for entry in entries)
        self._tags = {tag: SourceTag.parse(tag) for tag in {entry.tag for entry in entries}}
        self.labels = sorted({label for labels in {entry.labels for entry in entries} for label in labels})
        self._orders: dict[str, _Order] = {}
        for column, name in enumerate([*_OWN_ORDERS, *(field.order for field in fields)]):
            self._orders[name] = _order_of([entry.keys[column] for entry in entries])
            time.sleep(pause)

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def orders(self) -> Collection[str]:
        return self._orders.keys()

    def is_used(self, field: Field) -> bool:
        """Whether any record has a value in it."""
        return bool(self._orders[field.order].valued)

    def find(self, query: Query) -> Sequence[int]:
        """Places for `ids`, in order. By id, a source whose name or code is all of `find` leads."""
        entries, texts = self._entries, self._texts
        found: Sequence[int] = range(len(entries))
        tags = {name for name, tag in self._tags.items() if query.admits(tag)}
        if len(tags) < len(self._tags):
            found = [at for at in found if entries[at].tag in tags]
        if query.listed_by is not None:
            found = [at for at in found if entries[at].listed_by == query.listed_by]
        if query.label is not None:
            found = [at for at in found if query.label in entries[at].labels]
        words = folded(query.find).split()[:_MOST_WORDS]
        if at_url := self._at_url(query.find):
            found, words = [at for at in found if entries[at].id in at_url], []
        for word in sorted(words, key=len, reverse=True):
            found = [at for at in found if word in texts[at]]
        if (query.order, query.descending) != (ID, False):
            return self._in_order(found, query)
        whole = f"\n{' '.join(words)}\n"
        return sorted(found, key=lambda at: whole not in texts[at]) if words else found

    def ids(self, places: Iterable[int]) -> Iterator[str]:
        return (self._entries[at].id for at in places)

    def _in_order(self, found: Sequence[int], query: Query) -> Sequence[int]:
        """Those without a value come last, in either direction."""
        valued, unvalued = self._orders[query.order]
        ordered = (valued[::-1] if query.descending else valued) + unvalued
        if len(found) == len(ordered):
            return ordered
        is_found = bytearray(len(ordered))
        for at in found:
            is_found[at] = True
        return [at for at in ordered if is_found[at]]

    def _at_url(self, text: str) -> set[str]:
        """The sources of an address, in any spelling of its canonical form."""
        if text.lower().startswith(("http://", "https://")):
            with suppress(ValueError):
                return {row.name for row in self._store.aliases(self._dataset, text).scan()}
        return set()

    def _read(self, rows: list[Row]) -> Iterator[_Entry]:
        """A damaged row is left out: `verify` reports it."""
        sources, records = self._store.sources(self._dataset), self._briefs([row.sk for row in rows])
        for row in rows:
            with suppress(DamagedRow):
                yield self._entry(sources.parse(row).value, row.etag, records.get(row.sk))

    def _briefs(self, ids: list[str]) -> dict[str, _Brief]:
        records, found = self._store.rows(Partition.RECORDS, _Brief, self._dataset), {}
        for row in filter(None, self._store.table.get_many(list(map(records.key, ids))) if ids else ()):
            with suppress(DamagedRow):
                found[row.sk] = records.parse(row).value
        return found

    def _entry(self, source: Source, etag: str, record: _Brief | None) -> _Entry:
        spec, data = source.spec, record.data if record else {}
        values = [field.value(data) for field in self.fields]
        texts = [spec.id, spec.title, spec.url, spec.open_url, spec.file, *spec.labels.values()]
        texts += [record.provenance.final_url, record.provenance.title] if record else []
        texts += [data.get(name) for name in _NAMING]
        texts += [_PUNCTUATION.sub("", str(data[name])) for name in _CODES if data.get(name)]
        texts += [value for field, value in zip(self.fields, values, strict=True) if not field.is_number]
        parts = dict.fromkeys(str(each)[:_LONGEST_TEXT] for each in texts if each)
        own = (
            spec.id,
            source.status,
            source.accepted.retrieved_at if source.accepted else None,
            record.provenance.changed_at if record else None,
        )
        keys = (_key(field, value, data) for field, value in zip(self.fields, values, strict=True))
        return _Entry(
            spec.id,
            etag,
            _shared(" ".join(source.tag)),
            spec.listed_by,
            _shared(tuple(f"{name}={value}" for name, value in spec.labels.items())),
            folded("\n".join(["", *parts, ""])),
            (*own, *keys),
        )


def likely_sources(store: Store, dataset: str, query: Query, most: int) -> Iterator[str]:
    """The ids of a few that may match, found without reading the others."""
    sources, wanted = store.sources(dataset), Filter(query.status, query.reason)
    if could_name_a_row(query.find):
        yield query.find
    if query.find.lower().startswith(("http://", "https://")):
        with suppress(ValueError):
            yield from (row.name for row in islice(store.aliases(dataset, query.find).scan(), most))
    if query.reason or query.status in ("stale", "removed"):
        counts = SourceCounts(store, dataset, may_lag=True)
        if query.host:
            unusual = counts.sources_of(query.host, wanted.admits_standing)
        else:
            unusual = (row for _, row in counts.sources(wanted.admits_standing))
        yield from (row.name for row in islice(unusual, most))
    else:
        yield from (row.sk for row in islice(store.table.scan(sources.pk, after=query.listed_by or ""), most))


def _order_of(keys: list[Any]) -> _Order:
    valued = sorted((at for at, key in enumerate(keys) if key is not None), key=keys.__getitem__)
    return _Order(array("i", valued), array("i", (at for at, key in enumerate(keys) if key is None)))


def _key(field: Field, value: Any, data: Data) -> str | float | None:
    if value is None and field.name == "price":
        value = data.get("price_low")
    if value is None or value == []:
        return None
    if not field.is_number:
        return folded(str(value)[:_LONGEST_TEXT])
    with suppress(TypeError, ValueError, OverflowError):  # a record of an earlier schema
        return float(value)
    return None


@lru_cache(maxsize=4096)
def _shared(value: Any) -> Any:
    """One copy of what many entries have in common."""
    return value
