"""Runs as users see them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec
from pydantic import BaseModel, ConfigDict

from sitefacts.domain.errors import BadInput
from sitefacts.domain.runs import OUTCOMES, Run, item_outcomes
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.alert_queue import stuck_alerts
from sitefacts.pipeline.core.run_order import newest_first
from sitefacts.pipeline.core.unsettled import Glance
from sitefacts.pipeline.discovery.coverage import described
from sitefacts.pipeline.runs.answers import uncounted_members
from sitefacts.pipeline.runs.outages import describe_outages, glance_at_work
from sitefacts.storage.store import Store

_INPUT_LOST = "The stored input of the run was lost, so it ended early. Run its manifest again."
_MOST_MEMBERS_READ = 2000


class RunSummary(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    run: str
    finished: bool
    total: int  # the items of a list count in its place, and the list too unless it was read whole
    outcomes: dict[str, int]  # they add up to `total`
    new: int = 0  # of the `changed` sources, those that got their first record
    blocked: str | None = (
        None  # why a provider or a host keeps sources waiting, or that the run's credits are spent
    )
    discovery: dict[str, Any] | None = None  # the account of the scope's discovery, if the run made one
    returned: int = 0  # sources that had been removed, and that the manifest has brought back
    purged: int = 0  # those that it lists and that stay purged; they count as skipped
    # Of each folder that it listed: `id`, `files`, what was `left_out` by reason, and any `problem`.
    folders: list[dict[str, Any]] | None = None
    stuck_alerts: list[str] | None = None  # a sentence for each alert that cannot be sent

    @property
    def whole(self) -> bool:
        """Whether all that the run asked for was accepted or removed, and its discovery was complete."""
        if self.blocked or (self.discovery and not self.discovery["complete"]):
            return False
        if any(folder["problem"] for folder in self.folders or ()):
            return False
        return self.finished and not any(self.outcomes[name] for name in ("review", "failed", "gone"))


def latest_runs(store: Store, dataset: str) -> Iterator[Run]:
    """Newest first."""
    runs = map(store.runs(dataset).value, newest_first(store.run_order(dataset), store.clock.now()))
    return (run for run in runs if run is not None)


def find_run(store: Store, dataset: str, run_id: str) -> Run:
    run = store.runs(dataset).value(run_id)
    if run is None:
        raise BadInput(f"The dataset {dataset} has no run {run_id}.")
    return run


def is_large(run: Run) -> bool:
    """Whether it has too many uncounted members for whoever only looks on to read them."""
    return run.uncounted > _MOST_MEMBERS_READ


def summarize(
    store: Store, dataset: str, run: Run, *, exact: bool = True, seen: Glance | None = None
) -> RunSummary:
    """Unless it must be `exact`, a large run's uncounted members are taken to be pending."""
    outcomes, blocked = Counter(run.outcomes), _INPUT_LOST if run.input_lost else None
    items, new = Counter(run.items), run.new
    if run.state != "finished":
        waiting: dict[tuple[str, str | None], Source] = {}
        for _, answer in uncounted_members(store, dataset, run) if exact or not is_large(run) else ():
            if isinstance(answer, Source):
                waiting[answer.host, answer.reason] = answer
            else:
                outcomes[answer.outcome] += 1
                items.update(item_outcomes(answer))
                new += answer.new
        if not blocked and (run.state == "planning" or outcomes.total() < run.total):
            unsettled = [*waiting.values(), *(seen or glance_at_work(store, dataset)).sources]
            blocked = describe_outages(store, dataset, discovering=run.discovering, waiting=unsettled)
    total = max(run.total, outcomes.total())  # planning may have gone on since the run was read
    outcomes["pending"] = total - outcomes.total()
    outcomes.update(items)
    return RunSummary(
        run=run.id,
        finished=run.state == "finished",
        total=outcomes.total(),
        outcomes={name: outcomes[name] for name in OUTCOMES},
        new=new,
        blocked=blocked,
        returned=run.returned,
        stuck_alerts=[each.sentence for each in stuck_alerts(store, dataset)] or None,
        purged=run.purged,
        folders=msgspec.to_builtins(run.folders) or None,
        discovery=run.discovery and described(run.discovery),
    )
