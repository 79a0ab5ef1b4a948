"""Putting a digest in each alert's outbox when a run has finished, or has to wait for long."""

import math
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from sitefacts.domain.clock import MINUTE
from sitefacts.domain.digests import digest
from sitefacts.domain.runs import Run
from sitefacts.pipeline.alerts.problems import Troubles
from sitefacts.pipeline.alerts.subscriptions import Subscription, subscriptions
from sitefacts.pipeline.changes import page_counts, sequence_changes
from sitefacts.pipeline.core.alert_queue import Digest, alert_states, digest_name, digests
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.run_order import newest_first
from sitefacts.pipeline.reporting.figures import Report
from sitefacts.pipeline.reporting.reports import report_finished_runs
from sitefacts.pipeline.runs.outages import only_slow_hosts_have_work
from sitefacts.pipeline.runs.summary import find_run
from sitefacts.storage.rows import retrying
from sitefacts.storage.store import Store

_MOST_PROBLEMS = 200
_PATIENCE = 10 * MINUTE  # most pauses of a host are over by then


def report_runs(
    store: Store,
    dataset: str,
    announce: Callable[[Report], None] = lambda _: None,
    deadline: float = math.inf,
) -> None:
    """Report the finished runs, and queue their digests before they leave their outbox."""

    def tell(report: Report) -> None:
        _queue_digests(store, dataset, report.run, deadline)
        announce(report)

    report_finished_runs(store, dataset, tell, deadline)


def _queue_digests(store: Store, dataset: str, run_id: str, deadline: float) -> None:
    """A repeat tells nothing twice. An open run is told of once, and the rest when it finishes."""
    if not saved_settings(store, dataset).dataset.alerts:
        return
    run, states = find_run(store, dataset, run_id), alert_states(store, dataset)
    due = [
        each
        for each in subscriptions(store, dataset, run.started_at)
        if run.finished_at or ((state := states.value(each.id)) and state.early_for != run.id)
    ]
    if due:
        troubles, through = Troubles(store, dataset), last_page(store, dataset, deadline)
        for subscription in due:
            retrying(partial(_queue, store, dataset, subscription, run, troubles, through))


def queue_early_digests(
    store: Store, dataset: str, deadline: float = math.inf, *, at_once: bool = False
) -> None:
    """A host that is down holds its run open for a day, and neither that nor the others' news can wait.

    `at_once` is for a command that leaves its run open.
    """
    now = store.clock.now()
    if not saved_settings(store, dataset).dataset.alerts:
        return
    run_id = next(iter(newest_first(store.open_runs(dataset), now)), None)
    if run_id is None:
        return
    is_old = now - find_run(store, dataset, run_id).started_at >= _PATIENCE
    if at_once or (is_old and only_slow_hosts_have_work(store, dataset)):
        _queue_digests(store, dataset, run_id, deadline)


def last_page(store: Store, dataset: str, deadline: float) -> int | None:
    """Of the feed, with all that has been committed so far. None if the deadline comes first."""
    return (page_counts(store).value(dataset) or 0) if sequence_changes(store, dataset, deadline) else None


def _queue(
    store: Store, dataset: str, subscription: Subscription, run: Run, troubles: Troubles, through: int | None
) -> None:
    states = alert_states(store, dataset)
    if (row := states.get(subscription.id)) is None:
        return
    problems, told = troubles.news(subscription.wanted, row.value.told)
    state = replace(row.value, queued=row.value.queued + 1, told=told)
    queued = Digest(
        digest(dataset, subscription.id, state.queued, run.id),
        run.id,
        store.clock.now(),
        run.finished_at is not None,
        problems[:_MOST_PROBLEMS],
        len(problems[_MOST_PROBLEMS:]),
        through,
    )
    store.table.commit(
        [
            states.replace(row.name, row, state if run.finished_at else replace(state, early_for=run.id)),
            digests(store, dataset).put(digest_name(row.name, state.queued), queued),
        ]
    )
