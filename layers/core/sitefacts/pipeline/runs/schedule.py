"""When a dataset is refreshed by itself: on a stack, and under `sitefacts watch`."""

from datetime import UTC, datetime

from sitefacts.domain.clock import HOUR
from sitefacts.domain.gates import is_ahead
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.runs.outages import only_slow_hosts_have_work
from sitefacts.pipeline.runs.plan import start_run
from sitefacts.pipeline.runs.summary import find_run
from sitefacts.storage.layout import Partition
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store


def refresh_due(store: Store, dataset: str, time: float) -> float | None:
    """The time of the next refresh, or of the last that `time` has passed. None with no schedule."""
    period = saved_settings(store, dataset).dataset.refresh_every_hours * HOUR
    last = last_done(store, dataset).value("refresh") or _first_started(store, dataset)
    if not period or last is None:
        return None
    if is_ahead(last, store.clock.now()):
        return time
    if time < last + period:
        return last + period
    return time - (time - last) % period  # a late start does not move later ones


def start_refresh(store: Store, dataset: str, time: float) -> str | None:
    """The id of the run, if one is due and no other is in its way."""
    due = refresh_due(store, dataset, time)
    if due is None or time < due or _is_busy(store, dataset):
        return None
    run_id = f"{datetime.fromtimestamp(due, UTC):%Y%m%dT%H%M%S}-schedule"
    run = start_run(store, dataset, run_id, trigger="schedule", refresh=True)
    note_done(store, dataset, "refresh", due)
    return run.id


def _first_started(store: Store, dataset: str) -> float | None:
    first = next(store.run_order(dataset).scan(), None)
    return find_run(store, dataset, first.value).started_at if first else None


def _is_busy(store: Store, dataset: str) -> bool:
    """Neither a stream of webhooks' runs nor a host that waits long may put the refresh off for ever."""
    states = {run.state for run in store.unfinished_runs(dataset) if not run.urgent}
    return bool(states) and ("planning" in states or not only_slow_hosts_have_work(store, dataset))


def last_done(store: Store, dataset: str) -> Rows[float]:
    """By task."""
    return store.rows(Partition.SCHEDULE, float, dataset)


def note_done(store: Store, dataset: str, task: str, time: float) -> None:
    def later(last: float | None) -> float:
        return time if last is None or is_ahead(last, store.clock.now()) else max(last, time)

    last_done(store, dataset).update(task, later)
