"""Records and their history, in the shape that users see."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from sitefacts.domain.clock import timestamp
from sitefacts.domain.comparison import news
from sitefacts.domain.errors import BadInput
from sitefacts.domain.product_schema import FIELDS
from sitefacts.domain.records import (
    LastKnownPrice,
    Observation,
    Record,
    Withdrawn,
    standing_record,
    withdrawn_by,
)
from sitefacts.domain.sources import Source
from sitefacts.domain.specs import Spec
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store, could_name_a_row, generation_name

Json = dict[str, Any]
_Pair = tuple[Source, Record | None]


def find_source(store: Store, dataset: str, source_id: str) -> Stored[Source]:
    stored = store.sources(dataset).get(source_id) if could_name_a_row(source_id) else None
    if stored is None:
        raise BadInput(f"The dataset {dataset} has no source {source_id!r}.")
    return stored


def record_of_source(store: Store, dataset: str, source: Source) -> Record | None:
    """The accepted one. Its row alone has the right values, but may name an earlier page."""
    stored = store.records(dataset).value(source.spec.id)
    return stored and standing_record(stored, source.accepted)


def records(store: Store, dataset: str, sources: Iterable[Stored[Source]] | None = None) -> Iterator[Json]:
    """One row for each source but the lists, by id. Each is consistent; together they are no snapshot."""
    pairs = _every_pair(store, dataset) if sources is None else _pairs(store, dataset, iter(sources))
    return (
        exported(source, stored and standing_record(stored, source.accepted))
        for source, stored in pairs
        if not source.spec.many
    )


def _pairs(store: Store, dataset: str, sources: Iterator[Stored[Source]]) -> Iterator[_Pair]:
    while page := list(islice(sources, 100)):
        # Read second, a record is never older than the source that names it.
        found = store.records(dataset).get_many([row.name for row in page if row.value.accepted])
        yield from ((row.value, found[row.name].value if row.name in found else None) for row in page)


def _every_pair(store: Store, dataset: str) -> Iterator[_Pair]:
    """Reading both partitions in step is far cheaper than looking each record up."""
    kept = store.records(dataset).scan()
    ahead = next(kept, None)
    for row in store.sources(dataset).scan():
        while ahead and ahead.name < row.name:
            ahead = next(kept, None)
        if (accepted := row.value.accepted) is None:
            yield row.value, None
        elif ahead and ahead.name == row.name and ahead.value.generation >= accepted.row_generation:
            yield row.value, ahead.value
        else:  # a worker has stored a record since that part of them was read
            yield row.value, store.records(dataset).value(row.name)


def exported(source: Source, record: Record | None) -> Json:
    spec, accepted = source.spec, source.accepted
    seen_again = accepted and record and accepted.generation == record.generation
    return {
        "id": spec.id,
        **({"listed_by": spec.listed_by} if spec.listed_by else {}),
        "url": shown_url(spec, record),
        "labels": spec.labels,
        "status": source.status,
        "reason": source.reason,
        "last_attempt_at": None if source.last_attempt_at is None else timestamp(source.last_attempt_at),
    } | _contents(record, accepted.retrieved_at if accepted and seen_again else None)


def shown_url(spec: Spec, record: Record | None) -> str | None:
    """An item's own page, if it has one, or else the source's address."""
    own_url = record.data.get("url") if record and record.listed_by and record.kind == "product" else None
    return own_url or spec.url or spec.open_url or spec.file


def _contents(record: Record | None, retrieved_at: float | None) -> Json:
    if record is None:
        return {"data": None, "evidence": {}, "quality": None, "provenance": None, "last_known_price": None}
    provenance = msgspec.structs.asdict(record.provenance)
    if retrieved_at is not None:
        provenance["retrieved_at"] = timestamp(retrieved_at)
    if record.template:
        provenance["template"] = msgspec.to_builtins(record.template)
    return {
        "data": _whole(record),
        "evidence": record.evidence,
        "quality": msgspec.structs.asdict(record.quality),
        "provenance": provenance,
        "last_known_price": record.last_known_price and _with_basis(record.last_known_price),
    }


def _whole(record: Record) -> Json:
    """A product of an earlier release has today's other fields as null."""
    is_short = record.kind == "product" and len(record.data) < len(FIELDS)
    return dict.fromkeys(FIELDS) | record.data if is_short else record.data


def _with_basis(known: LastKnownPrice) -> Json:
    stated = {field: value for field, value in known.basis.items() if value is not None}
    return {"price": known.price, "currency": known.currency, "retrieved_at": known.retrieved_at} | stated


class Observed(NamedTuple):
    name: str  # of its row
    observation: Observation
    record: Record  # that it saw, or withdrew


def observed_rows(store: Store, dataset: str, source_id: str) -> Iterator[Observed]:
    """Oldest first."""
    record = None
    for row in store.observations(dataset, source_id).scan():
        record = row.value.record_after(record) or record
        assert record is not None
        yield Observed(row.name, row.value, record)


def observations(store: Store, dataset: str, source_id: str) -> Iterator[tuple[Observation, Record]]:
    """Oldest first, each with the record that it saw."""
    return ((each.observation, each.record) for each in observed_rows(store, dataset, source_id))


def record_before(store: Store, dataset: str, source_id: str, generation: int) -> Record | None:
    """The record that stood until this generation. It reads back only to the last change."""
    later: list[Observation] = []
    for row in store.observations(dataset, source_id).scan(after=generation_name(generation), reverse=True):
        if row.value.record or row.value.outcome == "withdrawn":
            record = row.value.record
            for observation in reversed(later):
                record = record and observation.record_after(record)
            return record
        later.append(row.value)
    return None


def withdrawals(rows: list[Observed]) -> Withdrawn:
    """Those of a source's observations that corrections have taken back."""
    stated = (each.observation.withdrawn for each in reversed(rows))
    return next((each for each in stated if each is not None), {})


def history_lines(source_id: str, rows: list[Observed]) -> Iterator[Json]:
    withdrawn = withdrawals(rows)
    before: Record | None = None
    for name, observation, record in rows:
        changed = list(news(before, record)) if before and observation.record else []
        before = None if observation.outcome == "withdrawn" else record
        yield {
            "id": source_id,
            "generation": observation.generation,
            "observed_at": timestamp(observation.at),
            "outcome": observation.outcome,
            "changed": changed,
            "origin": observation.origin,
            "decision": observation.decision,
            "withdrawn_by": withdrawn_by(withdrawn, name),
        } | _contents(None if observation.outcome == "withdrawn" else record, observation.retrieved_at)


def history(store: Store, dataset: str, source_id: str) -> list[Json]:
    find_source(store, dataset, source_id)
    return list(history_lines(source_id, list(observed_rows(store, dataset, source_id))))


def recent_attempts(store: Store, dataset: str, source_id: str, most: int = 10) -> list[Json]:
    """Newest first."""
    return [
        msgspec.structs.asdict(row.value)
        | {"started_at": timestamp(row.value.started_at), "finished_at": timestamp(row.value.finished_at)}
        for row in islice(store.attempts(dataset, source_id).scan(reverse=True), most)
    ]
