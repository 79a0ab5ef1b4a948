"""The feed's lines as people read them: filtered, and with what each is about.

That is looked up on reading, so the feed stays small and a purge has nothing more to take out of it.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import msgspec

from sitefacts.documents.passages import changed_passages
from sitefacts.domain.comparison import product_of, spelled_basis
from sitefacts.domain.records import Change, Data, Record
from sitefacts.domain.sources import Source
from sitefacts.domain.specs import Spec
from sitefacts.pipeline.changes import ChangeLine, FeedEntry, entries_backwards, sequence_changes
from sitefacts.pipeline.core.derived import stored_document
from sitefacts.pipeline.core.records import Json, record_before, shown_url
from sitefacts.pipeline.reporting.change_filter import ChangeFilter, is_of_basis
from sitefacts.storage.store import Store, generation_name

TEXT = "text_hash"  # the field that stands for a document's text

_AT_ONCE = 100
_MOST_PASSAGES = 20
_MOST_EXAMINED = 2000  # changes, for one page: a filter that few meet gives a short page, not a slow one
_SEQUENCING_SECONDS = 0.05


class Subject(NamedTuple):
    """A change with its source, and the record that it left."""

    entry: FeedEntry
    source: Source
    record: Record | None


def subjects(
    store: Store, dataset: str, entries: Iterable[FeedEntry], wanted: ChangeFilter
) -> Iterator[Subject]:
    """Those that have a line which the filter allows, with only those lines."""
    waiting = iter(entries)
    while batch := list(islice(waiting, _AT_ONCE)):
        narrowed = [each for entry in batch if (each := _narrowed(entry, wanted)).lines]
        sources = _sources(store, dataset, list({each.change.source_id for each in narrowed}))
        kept = [each for each in narrowed if wanted.allows_source(sources[each.change.source_id])]
        for entry, record in zip(kept, _records(store, dataset, [each.change for each in kept]), strict=True):
            source = sources[entry.change.source_id]
            yield Subject(entry, source, None if source.purged else record)


def _narrowed(entry: FeedEntry, wanted: ChangeFilter) -> FeedEntry:
    return entry.keeping(lambda line: wanted.allows_line(entry.change, line))


def _sources(store: Store, dataset: str, ids: list[str]) -> dict[str, Source]:
    """A change is told even if damage has taken its source's row."""
    rows = store.sources(dataset).get_many(ids)
    return {name: rows[name].value if name in rows else Source(Spec(name), "", "") for name in ids}


def _records(store: Store, dataset: str, changes: list[Change]) -> list[Record | None]:
    """The record that each change left. For one that made none, such as a removal, it is today's."""
    logs = [store.observations(dataset, change.source_id) for change in changes]
    keys = [log.key(generation_name(each.generation)) for log, each in zip(logs, changes, strict=True)]
    distinct = list(set(keys))
    rows = dict(zip(distinct, store.table.get_many(distinct), strict=True))
    made = [
        log.parse(row).value.record if (row := rows[key]) else None
        for log, key in zip(logs, keys, strict=True)
    ]
    pairs = list(zip((change.source_id for change in changes), made, strict=True))
    standing = store.records(dataset).get_many(list({name for name, record in pairs if record is None}))
    return [record or (standing[name].value if name in standing else None) for name, record in pairs]


def described_lines(store: Store, dataset: str, subject: Subject) -> Iterator[Json]:
    (change, lines, _), source, record = subject
    data = record.data if record else {}
    after = (record and product_of(record)) or data
    before = after | {field: old for field, (old, _) in change.fields.items()}
    about = {
        "name": _name(source, record),
        "url": shown_url(source.spec, record),
        "host": source.host,
        "labels": source.spec.labels,
        "price": data.get("price"),
        "old_basis": _basis(before),
        "new_basis": _basis(after),
    }
    for line in lines:
        is_text = line.field == TEXT and record is not None and record.kind == "text"
        passages = _passages(store, dataset, change, record) if is_text and record else {}
        yield msgspec.structs.asdict(line) | about | {"of_basis": _is_of_basis(line, change)} | passages


def _is_of_basis(line: ChangeLine, change: Change) -> bool:
    return change.origin != "correction" and is_of_basis(line)


def _name(source: Source, record: Record | None) -> str | None:
    if record is None:
        return source.spec.title
    names = record.data.get("name"), record.data.get("title"), source.spec.title, record.provenance.title
    return next((name for name in names if name and isinstance(name, str)), None)


def _basis(values: Data) -> str | None:
    return spelled_basis(values) or None


def _passages(store: Store, dataset: str, change: Change, record: Record) -> Json:
    """Nothing if either version's text is not there."""
    earlier = record_before(store, dataset, change.source_id, change.generation)
    old, new = (
        stored_document(store, each.document) if each and each.document else None
        for each in (earlier, record)
    )
    if old is None or new is None:
        return {}
    passages = list(changed_passages(old, new))
    return {
        "passages": msgspec.to_builtins(passages[:_MOST_PASSAGES]),
        "passages_omitted": max(len(passages) - _MOST_PASSAGES, 0),
    }


def described(
    store: Store, dataset: str, entries: Iterable[FeedEntry], wanted: ChangeFilter
) -> Iterator[Json]:
    for subject in subjects(store, dataset, entries, wanted):
        yield from described_lines(store, dataset, subject)


def newest_lines(
    store: Store, dataset: str, wanted: ChangeFilter, size: int, before: str | None, since: float
) -> tuple[list[Json], str | None]:
    """About `size` lines, since those of one change stay together, and the cursor of the older ones."""
    sequence_changes(store, dataset, store.clock.now() + _SEQUENCING_SECONDS)
    entries = entries_backwards(store, dataset, before, since)
    lines: list[Json] = []
    cursor = None
    for _ in range(_MOST_EXAMINED // _AT_ONCE):
        if not (batch := list(islice(entries, _AT_ONCE))):
            return lines, None
        for subject in subjects(store, dataset, batch, wanted):
            if len(lines) >= size:
                return lines, cursor
            lines += described_lines(store, dataset, subject)
            cursor = subject.entry.cursor
        cursor = batch[-1].cursor
    return lines, cursor
