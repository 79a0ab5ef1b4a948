"""Following work that Lambda does. The ticks would finish it alone; nudges only spare the wait for them."""

from sitefacts.aws.handlers.indexing import indexing_until, keeps_index
from sitefacts.aws.storage.invocations import Throttled, call_function, start_function
from sitefacts.aws.storage.resources import Resources
from sitefacts.domain.errors import StoreError
from sitefacts.domain.runs import Run
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.deployment import Progress
from sitefacts.pipeline.core.throttle import paused_providers
from sitefacts.pipeline.core.unsettled import glance, most_pending
from sitefacts.pipeline.runs.outages import only_slow_hosts_have_work
from sitefacts.pipeline.runs.summary import find_run, is_large, summarize
from sitefacts.storage.store import Store

PATIENCE = 120  # seconds without progress, after which the rest is left to the stack

_PAUSED_PATIENCE = 5  # the same while a provider is paused, which need not hold up every source
_NUDGE_SECONDS = 8
_FAULTS_IN_A_ROW = 3


def follow_run(resources: Resources, store: Store, dataset: str, run_id: str, progress: Progress) -> None:
    clock = store.clock
    started = moved_at = clock.now()
    last, failed = None, 0
    while True:
        faults = _nudge(resources, dataset)
        run = find_run(store, dataset, run_id)
        done = _done(store, dataset, run)
        progress("Sources", done, run.total)
        if run.state == "finished":
            return
        failed = failed + 1 if faults else 0
        if failed == _FAULTS_IN_A_ROW:
            raise StoreError(f"{faults[0]} The stack keeps trying the run {run_id}.")
        if (run, done) != last:
            last, moved_at = (run, done), clock.now()
        elif clock.now() - moved_at > _PAUSED_PATIENCE and _paused_for_long(store, dataset):
            return
        elif clock.now() - moved_at > PATIENCE:
            if not _is_under_way(store, dataset):
                return
            moved_at = clock.now()
        clock.sleep(_pause(0 if run.state == "planning" else clock.now() - started))


def follow_publication(resources: Resources, store: Store, dataset: str, progress: Progress) -> None:
    clock, indexed = store.clock, keeps_index(store, dataset)
    if indexed:  # also with nothing in the outbox, since the model may have changed
        start_function(resources.indexer_function, {"dataset": dataset})
    _nudge(resources, dataset)
    started = moved_at = clock.now()
    total = 0
    first_leases: dict[int, float] = {}  # by what was left. A second indexer for the same follows a failure
    while indexed and clock.now() - moved_at < PATIENCE:
        left = sum(1 for _ in store.index_outbox(dataset).scan())
        total = max(total, left)
        progress("Index", total - left, total)
        if not left:
            return
        if (lease := indexing_until(store, dataset)) and first_leases.setdefault(left, lease) == lease:
            moved_at = clock.now()
        clock.sleep(_pause(clock.now() - started))


def _nudge(resources: Resources, dataset: str) -> list[str]:
    """Gives the faults that it met."""
    event = {"dataset": dataset, "seconds": _NUDGE_SECONDS}
    try:
        return list(call_function(resources.dispatch_function, event))
    except Throttled:
        return []


def _done(store: Store, dataset: str, run: Run) -> int:
    if is_large(run):
        return run.planned - most_pending(store, dataset, run)
    summary = summarize(store, dataset, run)
    return summary.total - summary.outcomes["pending"]


def _is_under_way(store: Store, dataset: str) -> bool:
    seen = glance(store, dataset)
    if seen.is_whole:
        return any(source.busy for source in seen.sources)
    return not only_slow_hosts_have_work(store, dataset)


def _paused_for_long(store: Store, dataset: str) -> bool:
    paused = paused_providers(store, saved_settings(store, dataset).providers_in_use)
    return any(gate.open_until - store.clock.now() > PATIENCE for gate in paused.values())


def _pause(elapsed: float) -> float:
    return min(0.5 + elapsed / 20, 15)
