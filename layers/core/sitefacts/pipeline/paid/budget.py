"""A run's credit budget. A call reserves its list price before it starts, so workers cannot race past it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sitefacts.domain.clock import DAY, HOUR
from sitefacts.domain.retrieval import ProviderFault, SourceFault
from sitefacts.pipeline.core.run_order import newest_first
from sitefacts.pipeline.core.throttle import Paused
from sitefacts.settings.dataset import Settings
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import Put
from sitefacts.storage.rows import retrying
from sitefacts.storage.store import Store

if TYPE_CHECKING:  # a tick reads budgets, and needs no parser
    from sitefacts.pipeline.core.job import Job

BUDGET_SPENT = "budget_spent"
LOOK_AGAIN_SECONDS = HOUR  # only a new run lifts the limit, so nobody waits for it

_METER_SECONDS = 365 * DAY


class Budget:
    """Runs share their fetches, so the newest open run pays for all work. A webhook's pays for its own."""

    def __init__(self, store: Store, dataset: str, settings: Settings) -> None:
        self._store = store
        self._dataset = dataset
        self._limit = settings.providers.credits_per_run
        self._meters = store.rows(Partition.CREDITS_SPENT, float, dataset)

    def payer(self) -> str | None:
        """None where there is no budget to keep."""
        if self._limit is None:
            return None
        runs, newest = self._store.runs(self._dataset), None
        for run_id in newest_first(self._store.open_runs(self._dataset), self._store.clock.now()):
            newest = newest or run_id
            if (run := runs.value(run_id)) and not run.urgent:
                return run.id
        return newest

    def left(self, run_id: str | None) -> float:
        if run_id is None or self._limit is None:
            return float("inf")
        return self._limit - (self._meters.value(run_id) or 0)

    def used_up(self) -> str | None:
        """What to tell the user, if no more can be bought."""
        if self.left(self.payer()) > 0:
            return None
        return (
            f"The run has used its budget of {self._limit:,.10g} credits. Run again to spend as much again,"
            " or raise credits_per_run under [providers]."
        )

    def charge(self, run_id: str, credits: float) -> Put:
        """A write that holds only if nobody has charged the run meanwhile."""
        old = self._meters.get(run_id)
        put = self._meters.replace(run_id, old, (old.value if old else 0) + credits)
        return replace(put, expires_at=self._store.clock.now() + _METER_SECONDS)

    def reserve(self, price: float, own_run: str | None = None) -> str | None:
        """The run that was charged. Raises Paused if none has any credit left."""
        if (payer := self.payer()) is None:
            return None

        def attempt() -> str:
            for run_id in filter(None, (own_run, payer)):
                write = self.charge(run_id, price)  # read first, so that the commit guards the check too
                if self.left(run_id) > 0:
                    self._store.table.commit([write])
                    return run_id
            raise Paused(self._store.clock.now() + LOOK_AGAIN_SECONDS, None, BUDGET_SPENT)

        return retrying(attempt)

    def correct(self, run_id: str | None, credits: float) -> None:
        if run_id is not None and credits:
            retrying(lambda: self._store.table.commit([self.charge(run_id, credits)]))


@contextmanager
def spending(job: "Job", price: float) -> Iterator[None]:
    """Count a call's cost, which the block adds to the attempt, against the budget of the run."""
    source, attempt = job.source, job.attempt
    budget, before = Budget(job.store, job.dataset, job.settings), attempt.credits
    in_a_run = source.phase == "running"
    payer = budget.reserve(price, source.run if source.urgent else None) if in_a_run else None
    try:
        yield
    except (SourceFault, ProviderFault) as fault:
        attempt.credits += fault.credits
        fault.credits = 0
        raise
    finally:
        budget.correct(payer, attempt.credits - before - price)
