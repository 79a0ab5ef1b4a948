"""A dataset's sources in brief and in memory, to be searched and sorted without reading each row."""

import re
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from sitefacts.domain.records import Data
from sitefacts.domain.sources import Source, SourceTag
from sitefacts.pipeline.reporting.listing import Filter
from sitefacts.pipeline.reporting.status import covered_as
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import DamagedRow, Row
from sitefacts.storage.store import Store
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
            and self.coverage in (None, covered_as(tag))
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


class Catalogue:
    """The sources as they stood when they were read. It never changes, so threads can share it."""

    def __init__(
        self,
        store: Store,
        dataset: str,
        fields: Sequence[Field],
        earlier: "Catalogue | None" = None,
        pause: float = 0,
    ) -> None:
        """Only rows that have changed since `earlier` are decoded. Each `pause` lets other threads work."""
        self.fields = list(fields)
        self._store, self._dataset = store, dataset
        known = earlier._entries if earlier and earlier.fields == self.fields else {}
        self._entries: dict[str, _Entry] = {}
        rows = store.table.scan(store.sources(dataset).pk)
        while batch := list(islice(rows, _BATCH)):
            changed = [row for row in batch if row.sk not in known or known[row.sk].etag != row.etag]
            read = {entry.id: entry for entry in self._read(changed)}
            kept = (read.get(row.sk) or known.get(row.sk) for row in batch)
            self._entries.update((entry.id, entry) for entry in kept if entry)
            time.sleep(pause)
        entries = self._entries.values()
        self._tags = {tag: SourceTag.parse(tag) for tag in {entry.tag for entry in entries}}
        self.labels = sorted({label for labels in {entry.labels for entry in entries} for label in labels})
        self._orders: dict[str, tuple[list[_Entry], list[_Entry]]] = {}
        for place, name in enumerate([*_OWN_ORDERS, *(field.order for field in fields)]):
            self._orders[name] = _sorted_by(place, entries)
            time.sleep(pause)

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def orders(self) -> Collection[str]:
        return self._orders.keys()

    @property
    def tags(self) -> Collection[SourceTag]:
        return self._tags.values()

    def is_used(self, field: Field) -> bool:
        """Whether any record has a value in it."""
        return bool(self._orders[field.order][0])

    def find(self, query: Query) -> list[str]:
        """Ids in order, those without a value last. By id, a name or code that is all of `find` leads."""
        valued, unvalued = self._orders[query.order]
        found = (valued[::-1] if query.descending else valued) + unvalued
        tags = {name for name, tag in self._tags.items() if query.admits(tag)}
        if len(tags) < len(self._tags):
            found = [each for each in found if each.tag in tags]
        if query.listed_by is not None:
            found = [each for each in found if each.listed_by == query.listed_by]
        if query.label is not None:
            found = [each for each in found if query.label in each.labels]
        if at_url := self._at_url(query.find):
            return [each.id for each in found if each.id in at_url]
        words = folded(query.find).split()[:_MOST_WORDS]
        for word in sorted(words, key=len, reverse=True):
            found = [each for each in found if word in each.text]
        if words and (query.order, query.descending) == (ID, False):
            whole = f"\n{' '.join(words)}\n"
            found.sort(key=lambda each: whole not in each.text)
        return [each.id for each in found]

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


def _sorted_by(place: int, entries: Collection[_Entry]) -> tuple[list[_Entry], list[_Entry]]:
    """Those that have this key, in its order, and the others."""
    valued = [each for each in entries if each.keys[place] is not None]
    valued.sort(key=lambda each: each.keys[place])  # type: ignore[arg-type, return-value]
    return valued, [each for each in entries if each.keys[place] is None]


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
