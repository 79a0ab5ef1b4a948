"""The schedule trigger: refreshes that are due, and each dataset's upkeep."""

from collections.abc import Callable
from functools import partial

from sitefacts.aws.handlers.metrics import send_metrics
from sitefacts.aws.handlers.runtime import Runtime
from sitefacts.aws.handlers.time_budget import Share, share_out
from sitefacts.domain.clock import HOUR
from sitefacts.domain.gates import is_ahead
from sitefacts.pipeline.migration import migrate
from sitefacts.pipeline.monitors.polling import poll
from sitefacts.pipeline.reporting.drift import current_drift
from sitefacts.pipeline.retention.sweep import sweep
from sitefacts.pipeline.runs.advance import plan_open_runs
from sitefacts.pipeline.runs.recovery import hosts_ahead
from sitefacts.pipeline.runs.schedule import last_done, note_done, start_refresh

_SECONDS = 200  # less than lies between two events
_DISPATCH_SECONDS = 5


def keep_schedule(runtime: Runtime, time: float) -> list[str]:
    """`time` is the event's, so that a repeated event decides as the first did. Gives the faults."""
    datasets = [row.name for row in runtime.store.datasets().scan()]
    shares = share_out(runtime, datasets, _SECONDS, partial(_keep, time=time))
    faults = [fault for share in shares for fault in share.faults]
    send_metrics({"Faults": len(faults)} if faults else {})
    return faults


def _keep(share: Share, time: float) -> None:
    runtime, store, dataset = share.runtime, share.runtime.store, share.dataset
    hosts: set[str] = set()
    with share.step("start the refresh", 0.1) as deadline:
        if run_id := start_refresh(store, dataset, time):
            runtime.log.info("Run started", dataset=dataset, run=run_id)
            hosts = plan_open_runs(store, dataset, deadline, secret=runtime.secret)
    if hosts:
        with share.step("dispatch", 0.03) as deadline:
            runtime.dispatcher(dataset).dispatch_all(hosts, deadline)
    with share.step("poll the monitors", 1):
        _hourly(runtime, dataset, time, "monitors", _poll_monitors)
    with share.step("look for drift", 1):
        _hourly(runtime, dataset, time, "drift", _watch_drift)
    with share.step("wake hosts", 1):
        _hourly(runtime, dataset, time, "hosts", _wake_hosts_ahead)
    with share.step("migrate", 0.5) as deadline:
        migrate(store, dataset, deadline)
    with share.step("sweep", 1) as deadline:
        sweep(store, dataset, deadline)


def _hourly(
    runtime: Runtime, dataset: str, time: float, task: str, do: Callable[[Runtime, str], None]
) -> None:
    hour = time - time % HOUR
    last = last_done(runtime.store, dataset).value(task) or 0
    if last < hour or is_ahead(last, runtime.store.clock.now()):
        do(runtime, dataset)
        note_done(runtime.store, dataset, task, hour)


def _poll_monitors(runtime: Runtime, dataset: str) -> None:
    polled = poll(runtime.store, dataset, runtime.secret)
    runtime.dispatcher(dataset).dispatch_urgent(polled.hosts, runtime.store.clock.now() + _DISPATCH_SECONDS)
    for watch in polled.stopped:
        runtime.log.warning("Monitor stopped", dataset=dataset, monitor=watch.monitor, status=watch.status)
    if polled.problem:
        runtime.log.warning("Monitors not polled", dataset=dataset, problem=polled.problem)
    if polled.stopped:
        send_metrics({"StoppedMonitors": len(polled.stopped)})


def _watch_drift(runtime: Runtime, dataset: str) -> None:
    """Keeps the alarm raised for as long as the drift stands."""
    if hosts := {drift.host for drift in current_drift(runtime.store, dataset)}:
        send_metrics({"DriftingHosts": len(hosts)})


def _wake_hosts_ahead(runtime: Runtime, dataset: str) -> None:
    """A tick lists only the hosts that are due."""
    store = runtime.store
    hosts = hosts_ahead(store, dataset)
    runtime.dispatcher(dataset).dispatch_all(hosts, store.clock.now() + _DISPATCH_SECONDS)
