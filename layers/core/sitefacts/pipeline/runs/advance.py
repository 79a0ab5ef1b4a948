"""The work between tickets, the same on a laptop and on AWS. Each step can stop at a deadline and resume."""

import math
import os
from itertools import islice

import msgspec

from sitefacts.domain.runs import Run
from sitefacts.pipeline.core.deployment import Progress, silent
from sitefacts.pipeline.migration import Step, migrate
from sitefacts.pipeline.paid.batches import advance_batches
from sitefacts.pipeline.removal.items import follow_lists
from sitefacts.pipeline.removal.purge import finish_purges
from sitefacts.pipeline.runs.plan import Planner
from sitefacts.pipeline.runs.reconcile import reconcile
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.protocols import Message
from sitefacts.storage.store import Store


def plan_open_runs(
    store: Store,
    dataset: str,
    deadline: float = math.inf,
    *,
    secret: Secrets = os.environ.get,
    progress: Progress = silent,
) -> set[str]:
    """Plan runs oldest first, so that manifests apply in order. Gives the hosts that got work.

    A run that discovers a scope goes last and holds nobody up: it changes no manifest's sources.
    """
    if not migrate(store, dataset, deadline, through=Step.SOURCES, progress=progress):
        return set()
    hosts: set[str] = set()
    for run in sorted(_unplanned_runs(store, dataset), key=lambda run: run.discovery is not None):
        if run.discovering and not hosts and store.clock.now() < deadline:  # else that work starts first
            from sitefacts.pipeline.discovery.scoped import explore_scope

            explore_scope(store, dataset, run.id, deadline, secret, progress)
        planner = Planner(store, dataset, run.id)
        planned = planner.plan(deadline)
        hosts |= planner.woken.keys()
        if planned.state == "planning":
            break
    return hosts | advance_batches(store, dataset, secret, deadline)


def is_partly_planned(store: Store, dataset: str) -> bool:
    """Whether a run has proved too large to be planned at one go."""
    return any(run.planned_through for run in _unplanned_runs(store, dataset))


def _unplanned_runs(store: Store, dataset: str) -> list[Run]:
    return [run for run in store.unfinished_runs(dataset) if run.state == "planning"]


def finish_open_runs(store: Store, dataset: str, deadline: float = math.inf) -> bool:
    """Count what has settled and pass on what follows from it. True if no run is left open."""
    # The small ones first, or a webhook's would wait until a large one has been counted.
    waiting = sorted(store.unfinished_runs(dataset), key=lambda run: run.uncounted)
    runs = [reconcile(store, dataset, run.id, deadline) for run in waiting]
    follow_lists(store, dataset, deadline)
    send_dead_letters(store, dataset, deadline)
    finish_purges(store, dataset, deadline)
    return all(run.state == "finished" for run in runs)


def send_dead_letters(store: Store, dataset: str, deadline: float = math.inf) -> None:
    """At least once: a notice is deleted only after it is sent."""
    outbox = store.dead_letter_outbox(dataset)
    notices = outbox.scan()
    while store.clock.now() < deadline and (batch := list(islice(notices, 50))):
        store.dead_letters.send([Message(msgspec.json.encode(row.value).decode()) for row in batch])
        store.table.commit([outbox.delete(row.name) for row in batch])
