"""Rows drawn from history: every observation, or the records as they stood at some time."""

from collections.abc import Iterator
from itertools import dropwhile, islice

from msgspec.structs import replace

from sitefacts.domain.records import Observation, Record, State
from sitefacts.domain.sources import Accepted
from sitefacts.pipeline.changes import removed_by
from sitefacts.pipeline.core.records import Json, exported, history_lines, observed_rows
from sitefacts.pipeline.migration import Step, format_1_states, has_migrated
from sitefacts.storage.store import Store, attempt_name


def all_observations(store: Store, dataset: str, until: float | None) -> Iterator[Json]:
    for row in store.sources(dataset).scan():
        rows = observed_rows(store, dataset, row.name) if row.value.settled and not row.value.purged else ()
        by_then = [each for each in rows if until is None or each.observation.at <= until]
        for line in history_lines(row.name, by_then):
            yield line | {"labels": row.value.spec.labels}


def records_as_of(store: Store, dataset: str, moment: float) -> Iterator[Json]:
    """One row for each source that had been tried by then. Its URL and labels are today's."""
    removed, has_states = removed_by(store, dataset, moment), has_migrated(store, dataset, Step.STATES)
    for row in store.sources(dataset).scan():
        seen, record = _last_seen(store, dataset, row.name, moment)
        unmigrated = {} if has_states else format_1_states(store, dataset, row.value)
        state = _state_at(store, dataset, row.name, moment, unmigrated)
        if seen and seen.at > state.at and not _has_state(store, dataset, row.name, seen, unmigrated):
            state = replace(state, reason=None)  # format 1 noted none for what a review or a replay accepted
        if not row.value.spec.many and (seen or state.last_attempt_at or row.name in removed):
            accepted = Accepted(record.generation, seen.retrieved_at) if seen and record else None
            then = replace(
                row.value, accepted=accepted, reason=state.reason, last_attempt_at=state.last_attempt_at
            )
            yield exported(replace(then, removed=row.name in removed), record)


def _observed_by(store: Store, dataset: str, source_id: str, moment: float) -> Iterator[Observation]:
    """Newest first."""
    rows = store.observations(dataset, source_id).scan(reverse=True)
    return dropwhile(lambda seen: seen.at > moment, (row.value for row in rows))


def _last_seen(
    store: Store, dataset: str, source_id: str, moment: float
) -> tuple[Observation | None, Record | None]:
    since_whole = []
    for seen in _observed_by(store, dataset, source_id, moment):
        since_whole.append(seen)
        if seen.record or seen.outcome == "withdrawn":
            break
    record = None
    for seen in reversed(since_whole):
        record = seen.record_after(record)
    return next(iter(since_whole), None), record


def _state_at(
    store: Store, dataset: str, source_id: str, moment: float, unmigrated: dict[str, State]
) -> State:
    """The later of the last accepted fetch and the last state that anything else left."""
    fetches = (seen for seen in _observed_by(store, dataset, source_id, moment) if seen.origin == "fetch")
    logged = (row.value for row in store.states(dataset, source_id).scan(reverse=True))
    states = [
        *islice((State(seen.at, None, seen.at) for seen in fetches), 1),
        *islice((state for state in logged if state.at <= moment), 1),
        *(state for state in unmigrated.values() if state.at <= moment),
    ]
    return max(states, key=lambda state: state.at, default=State(moment))


def _has_state(
    store: Store, dataset: str, source_id: str, seen: Observation, unmigrated: dict[str, State]
) -> bool:
    name = attempt_name(seen.generation)
    return name in unmigrated or store.states(dataset, source_id).get(name) is not None
