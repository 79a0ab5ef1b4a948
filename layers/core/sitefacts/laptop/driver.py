"""The loop that carries a dataset's open runs to their end. Work wakes it, not a timer."""

import heapq
import math
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from sitefacts.domain.clock import LONGEST_WAIT
from sitefacts.laptop.pool import Pool
from sitefacts.laptop.resumption import Note
from sitefacts.laptop.run_locks import owning, take_over_from_the_dead
from sitefacts.laptop.tickets import TicketQueue
from sitefacts.pipeline.alerts.queueing import report_runs
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.deployment import Progress
from sitefacts.pipeline.core.unsettled import count_unsettled, held_by_others, note_pending
from sitefacts.pipeline.paid.batch_orders import out_of_reach
from sitefacts.pipeline.reporting.early_drift import weigh_open_runs
from sitefacts.pipeline.runs.advance import finish_open_runs, plan_open_runs
from sitefacts.pipeline.runs.dispatch import Dispatcher
from sitefacts.pipeline.runs.summary import is_large
from sitefacts.pipeline.runs.tickets import Queues
from sitefacts.storage.counts.folding import fold_counts
from sitefacts.storage.store import Store

_HORIZON = 5
_MOST_TICKETS = 10_000
_HOSTS_AT_ONCE = 20  # between two rounds of feeding the workers
_LOOK_AROUND_SECONDS = 10
_NOTE_SECONDS = 2  # how often `status` is told how far a large run has come
_POLL_SECONDS = 0.2  # while another run on this store has the work


def drive(store: Store, folder: Path, dataset: str, progress: Progress, *, expected: int = 0) -> None:
    """`expected` is how many sources are likely to need work, so that processes can start during planning."""
    with owning(store, folder, dataset) as owned, Pool(owned, folder) as pool:
        if expected:
            pool.start(expected)
        _Driver(owned, folder, dataset, pool, progress).run()


class _Agenda:
    """When to look at each host next."""

    def __init__(self) -> None:
        self._times: dict[str, float] = {}
        self._heap: list[tuple[float, str]] = []

    def add(self, hosts: Iterable[str], at: float) -> None:
        for host in hosts:
            if at < self._times.get(host, math.inf):
                self._times[host] = at
                heapq.heappush(self._heap, (at, host))

    def next_time(self) -> float:
        while self._heap and self._times.get(self._heap[0][1]) != self._heap[0][0]:
            heapq.heappop(self._heap)
        return self._heap[0][0] if self._heap else math.inf

    def pop(self) -> str:
        host = heapq.heappop(self._heap)[1]
        del self._times[host]
        return host


class _Driver:
    def __init__(self, store: Store, folder: Path, dataset: str, pool: Pool, progress: Progress) -> None:
        self._store, self._folder, self._dataset = store, folder, dataset
        self._pool = pool
        self._progress = progress
        settings = saved_settings(store, dataset)
        self._tickets = TicketQueue(store.clock, lambda host: settings.site(host).connections)
        self._dispatcher = Dispatcher(store, dataset, Queues(self._tickets), horizon=_HORIZON)
        self._agenda = _Agenda()
        self._down = _Agenda()  # looked at in time while other work goes on, but not waited for
        self._settled = 0

    def run(self) -> None:
        clock = self._store.clock
        while True:
            take_over_from_the_dead(self._store, self._folder)
            woken = plan_open_runs(self._store, self._dataset, progress=self._progress)
            fold_counts(self._store, self._dataset)
            self._work()
            elsewhere = self._busy()  # read first, or work that ends in between would be missed
            if finish_open_runs(self._store, self._dataset):
                return
            if woken:
                continue  # a run that was planned may have stood before one that was not
            if not elsewhere and self._next_due() - clock.now() > LONGEST_WAIT and not self._busy():
                finish_open_runs(self._store, self._dataset)
                report_runs(self._store, self._dataset)  # those are earlier, and so are weighed first
                weigh_open_runs(self._store, self._dataset, at_once=True)
                return
            clock.sleep(_POLL_SECONDS)

    def _busy(self) -> bool:
        """Whether another run or a provider's batch has work that is worth waiting for."""
        stuck = out_of_reach(self._store, self._dataset, self._store.clock.now() + LONGEST_WAIT)
        return next(islice(held_by_others(self._store, self._dataset), stuck, None), None) is not None

    def _next_due(self) -> float:
        self._agenda.add(self._dispatcher.awake_hosts(), self._store.clock.now())
        while self._agenda.next_time() <= self._store.clock.now() and not self._tickets.size:
            self._dispatch()
        return self._store.clock.now() if self._tickets.size else self._agenda.next_time()

    def _work(self) -> None:
        """Until this run holds no ticket and none is coming soon."""
        clock, tickets, agenda = self._store.clock, self._tickets, self._agenda
        sealed, awake = self._sealed_runs(), self._dispatcher.awake_hosts()
        unsettled = count_unsettled(self._store, self._dataset, awake)
        if not unsettled:
            return
        total = self._settled + unsettled
        self._pool.start(unsettled)
        agenda.add(awake, clock.now())
        looked_around = noted = clock.now()
        while True:
            if clock.now() - noted > _NOTE_SECONDS:
                for run_id in sealed:
                    note_pending(self._store, self._dataset, run_id, max(total - self._settled, 0))
                noted = clock.now()
            if clock.now() - looked_around > _LOOK_AROUND_SECONDS:
                self._look_around()
                looked_around = clock.now()
            self._dispatch()
            self._pool.send(tickets.take(self._pool.room))
            next_look = agenda.next_time() if tickets.size < _MOST_TICKETS else math.inf
            if not tickets.size and next_look - clock.now() > LONGEST_WAIT:
                return
            self._collect(until=min(next_look, tickets.next_release(), clock.now() + 1))
            self._progress("Sources", self._settled, max(total, self._settled))

    def _sealed_runs(self) -> list[str]:
        runs = self._store.unfinished_runs(self._dataset)
        return [run.id for run in runs if run.state == "sealed" and is_large(run)]

    def _look_around(self) -> None:
        """Pick up work that has come from elsewhere: a provider's finished batch, or a run that has died."""
        store, now = self._store, self._store.clock.now()
        self._agenda.add(plan_open_runs(store, self._dataset, now + 1), now)
        fold_counts(store, self._dataset, store.clock.now() + 1)
        weigh_open_runs(store, self._dataset, store.clock.now() + 1)
        Note(self._folder, self._dataset).renew()
        if take_over_from_the_dead(store, self._folder):
            self._agenda.add(self._dispatcher.awake_hosts(), now)

    def _collect(self, until: float) -> None:
        for ticket, settled in self._pool.wait(until - self._store.clock.now()):
            self._tickets.done(ticket)
            self._settled += settled
            if self._tickets.runs_low(ticket.host):
                self._agenda.add([ticket.host], self._store.clock.now())

    def _dispatch(self) -> None:
        now = self._store.clock.now()
        while self._down.next_time() <= now:
            self._agenda.add([self._down.pop()], now)
        for _ in range(_HOSTS_AT_ONCE):
            if self._agenda.next_time() > self._store.clock.now() or self._tickets.size >= _MOST_TICKETS:
                return
            host = self._agenda.pop()
            if self._tickets.runs_low(host):  # one with tickets to spare comes back when they are done
                step = self._dispatcher.dispatch(host)
                if step.next_look is not None:
                    (self._down if step.down else self._agenda).add([host], step.next_look)
