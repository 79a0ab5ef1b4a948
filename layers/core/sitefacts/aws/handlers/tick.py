"""The dispatcher's tick. Each starts a new chain of invocations, and carries every dataset a step further."""

import operator
from functools import partial

from sitefacts.aws.handlers.announcements import announce_changes, announce_drift, announce_runs, send_alerts
from sitefacts.aws.handlers.indexing import wake_indexer
from sitefacts.aws.handlers.metrics import send_metrics
from sitefacts.aws.handlers.runtime import Runtime
from sitefacts.aws.handlers.time_budget import Share, share_out
from sitefacts.pipeline.alerts.queueing import queue_early_digests
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.poison import NO_DATASET
from sitefacts.pipeline.core.throttle import paused_providers
from sitefacts.pipeline.core.unsettled import due_hosts
from sitefacts.pipeline.reporting.early_drift import weigh_open_runs
from sitefacts.pipeline.runs.advance import (
    finish_open_runs,
    is_partly_planned,
    plan_open_runs,
    send_dead_letters,
)
from sitefacts.pipeline.runs.stalls import stalled_runs
from sitefacts.storage.counts.folding import fold_counts

_TICK_SECONDS = 50
_NOTICE_SECONDS = 8


def tick(runtime: Runtime) -> list[str]:
    """Gives the faults, which are also logged and counted."""
    store = runtime.store
    # First, since one of them may tell that ticks never reach their end.
    notices = Share(runtime, NO_DATASET, store.clock.now() + _NOTICE_SECONDS)
    with notices.step("send dead letters", 1) as deadline:
        send_dead_letters(store, NO_DATASET, deadline)
    datasets = [row.name for row in store.datasets().scan()]
    faults = _faults([notices, *share_out(runtime, datasets, _TICK_SECONDS, _advance)])
    send_metrics({"Faults": len(faults)} if faults else {})
    return faults


def nudge(runtime: Runtime, dataset: str, seconds: float) -> list[str]:
    """A short tick for one dataset, on behalf of someone who is waiting for it."""
    return _faults(share_out(runtime, [dataset], min(seconds, _TICK_SECONDS), _advance))


def _faults(shares: list[Share]) -> list[str]:
    return [fault for share in shares for fault in share.faults]


def _advance(share: Share) -> None:
    store, is_long = share.runtime.store, False
    with share.step("look at the open runs", 1):
        is_long = is_partly_planned(store, share.dataset)
    if is_long:  # planning mostly waits for the table, so the other steps can have the processor meanwhile
        list(store.map(operator.call, [partial(_plan, share, 1), partial(_carry_on, share)]))
    else:
        _plan(share, 0.4)
        _carry_on(share)


def _plan(share: Share, part: float) -> None:
    with share.step("plan", part) as deadline:
        plan_open_runs(share.runtime.store, share.dataset, deadline, secret=share.runtime.secret)


def _carry_on(share: Share) -> None:
    runtime, store, dataset = share.runtime, share.runtime.store, share.dataset
    with share.step("dispatch", 0.6) as deadline:
        runtime.dispatcher(dataset).dispatch_all(due_hosts(store, dataset), deadline)
    with share.step("fold counts", 0.4) as deadline:
        fold_counts(store, dataset, deadline)
    is_idle = False
    with share.step("finish runs", 0.5) as deadline:
        is_idle = finish_open_runs(store, dataset, deadline)
    if not is_idle:  # also where that step has failed
        with share.step("watch open runs", 0.2) as deadline:
            _watch_stalls(runtime, dataset, deadline)
            _watch_providers(runtime, dataset)
    with share.step("announce changes", 0.7) as deadline:
        announce_changes(runtime, dataset, deadline)
    with share.step("announce runs", 1) as deadline:
        announce_runs(runtime, dataset, deadline)
    if not is_idle:
        with share.step("look for drift", 0.5) as deadline:
            announce_drift(runtime, dataset, weigh_open_runs(store, dataset, deadline))
        with share.step("queue early digests", 0.5) as deadline:
            queue_early_digests(store, dataset, deadline)
    with share.step("wake the indexer", 1):
        wake_indexer(runtime, dataset)
    with share.step("send alerts", 1) as deadline:  # last, since a receiver may hang
        send_alerts(runtime, dataset, deadline)


def _watch_stalls(runtime: Runtime, dataset: str, deadline: float) -> None:
    if stalled := stalled_runs(runtime.store, dataset, deadline):
        runtime.log.warning("Run stalled", dataset=dataset, runs=stalled)
        send_metrics({"StalledRuns": len(stalled)})


def _watch_providers(runtime: Runtime, dataset: str) -> None:
    in_use = saved_settings(runtime.store, dataset).providers_in_use
    for provider, gate in paused_providers(runtime.store, in_use).items():
        runtime.log.warning("Provider paused", dataset=dataset, provider=provider, reason=gate.reason)
        send_metrics({"ProviderPaused": 1})
