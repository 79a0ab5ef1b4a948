"""Retention: a daily sweep that deletes what has had its time and that nothing kept refers to."""

import math
from collections.abc import Callable, Iterator

import msgspec
from msgspec.structs import replace

from sitefacts.domain.clock import DAY
from sitefacts.pipeline.core.datasets import sweep_settings
from sitefacts.pipeline.migration import Step, migrate
from sitefacts.pipeline.retention import pages, runs, source_blobs
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import Conflict
from sitefacts.storage.store import Store

# A step works on from a cursor, and yields the new one after each small piece of work.
_Step = Callable[[Store, str, str], Iterator[str]]
_STEPS: tuple[_Step, ...] = (
    runs.tidy_runs,
    runs.expire_runs,
    source_blobs.take_census,
    source_blobs.sweep_blobs,
    pages.expire_samples,
    pages.delete_strays,
)


class _Sweep(msgspec.Struct, frozen=True):
    started_at: float
    step: int = 0
    cursor: str = ""


def sweep(store: Store, dataset: str, deadline: float = math.inf) -> bool:
    """Begin a sweep if the last began a day ago, or go on with it. False if the deadline came first."""
    sweeps, now = store.rows(Partition.SWEEPS, _Sweep), store.clock.now()
    stored = sweeps.get(dataset)
    if stored and stored.value.step < len(_STEPS):
        state = _advance(store, dataset, stored.value, deadline)
    elif stored and now - stored.value.started_at < DAY:
        return True
    elif _is_new(store, dataset):
        state = _Sweep(now, len(_STEPS))
    elif _expire_rows(store, deadline):
        state = _advance(store, dataset, _Sweep(now), deadline)
    else:
        return False
    try:
        store.table.commit([sweeps.replace(dataset, stored, state)])
    except Conflict:
        return False  # another sweeper's cursor stands, and what was done twice did no harm
    return state.step == len(_STEPS)


def _expire_rows(store: Store, deadline: float) -> bool:
    """Expiry is for the whole table, so whatever any dataset still needs of its attempts is seen to first."""
    for row in store.datasets().scan():
        if not migrate(store, row.name, deadline, through=Step.STATES):
            return False
        for _ in runs.renew_open_runs(store, row.name):
            if store.clock.now() >= deadline:
                return False
    store.table.expire(store.clock.now())
    return True


def _is_new(store: Store, dataset: str) -> bool:
    """Whether nothing can be old enough to delete."""
    first = next(runs.runs_in_order(store, dataset), None)
    return first is None or store.clock.now() - first.started_at < DAY


def _advance(store: Store, dataset: str, state: _Sweep, deadline: float) -> _Sweep:
    source_blobs.restore_interrupted(store, dataset)
    sweep_settings(store, dataset)
    for step in range(state.step, len(_STEPS)):
        for cursor in _STEPS[step](store, dataset, state.cursor):
            if store.clock.now() >= deadline:
                return replace(state, cursor=cursor)
        state = replace(state, step=step + 1, cursor="")
    return state
