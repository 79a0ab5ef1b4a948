"""Rows drawn from history: every observation, or the records as they stood at some time."""

from collections.abc import Iterator

from msgspec.structs import replace

from sitefacts.domain.records import Observation, Record
from sitefacts.domain.sources import Accepted, Source
from sitefacts.pipeline.changes import removed_by
from sitefacts.pipeline.core.records import Json, exported, observations, observed
from sitefacts.storage.store import Store, generation_name


def all_observations(store: Store, dataset: str, until: float | None) -> Iterator[Json]:
    for row in store.sources(dataset).scan():
        for observation, record in observations(store, dataset, row.name) if row.value.accepted else ():
            if until is None or observation.at <= until:
                yield observed(row.name, observation, record) | {"labels": row.value.spec.labels}


def records_as_of(store: Store, dataset: str, moment: float) -> Iterator[Json]:
    """One row for each source that had been tried by then. Its URL and labels are today's."""
    removed = removed_by(store, dataset, moment)
    for row in store.sources(dataset).scan():
        seen, record = _last_seen(store, dataset, row.name, moment)
        reason, tried_at = _last_try(store, dataset, row.value, seen, moment)
        if seen or tried_at or row.name in removed:
            accepted = Accepted(record.generation, seen.retrieved_at) if seen and record else None
            then = replace(row.value, accepted=accepted, reason=reason, last_attempt_at=tried_at)
            yield exported(replace(then, removed=row.name in removed), record)


def _last_seen(
    store: Store, dataset: str, source_id: str, moment: float
) -> tuple[Observation | None, Record | None]:
    last = None
    for row in store.observations(dataset, source_id).scan(reverse=True):
        if last or row.value.at <= moment:
            last = last or row.value
            if row.value.record:
                return last, row.value.record
    return None, None


def _last_try(
    store: Store, dataset: str, source: Source, seen: Observation | None, moment: float
) -> tuple[str | None, float | None]:
    """Its reason and its time, as far as the attempts that have not expired tell."""
    if seen and seen.generation == source.settled:
        return source.reason, source.last_attempt_at
    after, last = generation_name(seen.generation + 1) if seen else "", None
    for row in store.attempts(dataset, source.spec.id).scan(after=after):
        if row.value.finished_at <= moment and row.value.outcome != "retry":
            last = row.value
    if last:
        return last.reason, last.finished_at
    if source.last_attempt_at and source.last_attempt_at <= moment and not source.removed:
        return source.reason, source.last_attempt_at
    return None, seen.at if seen else None
