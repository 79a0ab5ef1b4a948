"""Makes the requests of a discovery's next tasks in threads, where one at a time would not keep the pace.

Only requests overlap. The explorer reads the answers in the order of its tasks, and a task stays in the
frontier until then, so neither what is found nor what is saved depends on which answer came first.
"""

import math
import threading
from collections import deque
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass, field

from sitefacts.domain import gates
from sitefacts.domain.urls import host_of
from sitefacts.fetch.memory_budget import MEMORY
from sitefacts.pipeline.core.deliveries import Delivery
from sitefacts.pipeline.core.polite_fetch import Visit
from sitefacts.pipeline.core.throttle import POLL_SECONDS, Deferred, change_gate, read_gate
from sitefacts.pipeline.discovery.fetching import Merged, TaskFetcher
from sitefacts.pipeline.discovery.frontier import Task
from sitefacts.storage.store import Store

_MOST_THREADS = 16
_READING_SECONDS = 0.1  # about what a page takes besides its request: the gate, parsing and storing
_LARGE_BYTES = 2 * 2**20  # as sent. Many such answers would fill the memory while they wait to be read.
_SHARING_SECONDS = 1.0  # how often a free slot is left to others who wait at the host's gate


@dataclass
class Prefetch:
    """With neither a delivery nor an error, the explorer makes the request itself."""

    task: Task
    fetcher: TaskFetcher
    visit: Visit  # still open, since only the page's text may show a fault of the host
    start_by: float
    hops: list[str] = field(default_factory=list)
    delivery: Delivery | None = None
    error: BaseException | None = None
    done: threading.Event = field(default_factory=threading.Event)

    def result(self) -> Delivery | None:
        """What the request would give if it were made now, when all earlier tasks are done."""
        for url in self.hops:
            self.fetcher.check_hop(self.task, url)
        if self.error and not isinstance(self.error, Merged):
            raise self.error
        return self.delivery

    @property
    def was_put_off(self) -> bool:
        return self.done.is_set() and not self.hops and self.error is None


class Prefetcher:
    def __init__(self, store: Store, new_visit: Callable[[str], Visit]) -> None:
        """`new_visit` takes the name under which the visit holds a slot."""
        self._store, self._new_visit = store, new_visit
        self._holders = f"{store.new_token()}."
        self._begun: dict[Task, Prefetch] = {}
        self._shared_at = store.clock.now()
        self._lock = threading.Lock()  # for the rest
        self._waiting = deque[Prefetch]()
        self._threads = 0
        self._met_large = False

    def look_ahead(self, fetcher: TaskFetcher, deadline: float) -> None:
        """Begin the requests of the next tasks, as far as their answers can be read by the deadline."""
        frontier, now = fetcher.frontier, self._store.clock.now()
        first = frontier.tasks[0]
        if len(frontier.tasks) < 2 or self._met_large or not fetcher.is_plain(first):
            return
        host = host_of(first.url)
        gate, pace = read_gate(self._store, host), fetcher.settings.site(host).pace
        interval, seconds = gate.interval(pace), gate.latency + _READING_SECONDS
        if seconds <= interval or not gate.healthy:
            return
        threads = min(math.ceil(seconds / interval) + 1, pace.connections, _MOST_THREADS)
        start_by = deadline - seconds - threads * interval
        if now >= start_by:
            return
        # Twice as many, so that one slow answer does not leave the other threads idle.
        for task in frontier.upcoming(2 * threads):
            begun = self._begun.get(task)
            if (begun is None or begun.was_put_off) and fetcher.is_plain(task):
                visit = self._new_visit(f"{self._holders}{task.number}")
                self._begin(Prefetch(task, fetcher, visit, start_by), threads)

    def wait_for(self, task: Task) -> Prefetch | None:
        """None if its request was not begun."""
        if prefetch := self._begun.get(task):
            prefetch.done.wait()
            del self._begun[task]
            prefetch.visit.resume()
        return prefetch

    def end_visits(self) -> None:
        """Of the answers that wait. One may be the breaker's probe, which keeps all other requests out."""
        for prefetch in self._begun.values():
            if prefetch.done.is_set():
                prefetch.visit.__exit__(None, prefetch.error, None)

    def close(self, *, wait: bool) -> None:
        """Start no more requests. Those under way are waited for, or else only give their slots back."""
        with self._lock:
            while self._waiting:
                self._waiting.pop().done.set()
        under_way = [prefetch for prefetch in self._begun.values() if not prefetch.done.is_set()]
        if wait:
            for prefetch in under_way:
                prefetch.done.wait()
            self.end_visits()
        else:
            for host in {host_of(prefetch.task.url) for prefetch in under_way}:
                change_gate(self._store, host, lambda gate: gates.evict(gate, (self._holders,)))

    def _begin(self, prefetch: Prefetch, threads: int) -> None:
        self._begun[prefetch.task] = prefetch
        with self._lock:
            self._waiting.append(prefetch)
            if self._threads < threads:
                self._threads += 1
                # Not an executor's thread, which would hold up the program's exit.
                threading.Thread(target=copy_context().run, args=(self._work,), daemon=True).start()

    def _work(self) -> None:
        while prefetch := self._next():
            try:
                self._fetch(prefetch)
            except Deferred:
                prefetch.hops.clear()
            except BaseException as error:  # raised in the explorer's thread, at the task's turn
                prefetch.error = error
            prefetch.done.set()

    def _next(self) -> Prefetch | None:
        with self._lock:
            if self._waiting:
                return self._waiting.popleft()
            self._threads -= 1
            return None

    def _fetch(self, prefetch: Prefetch) -> None:
        task, fetcher, clock = prefetch.task, prefetch.fetcher, self._store.clock
        if clock.now() - self._shared_at > _SHARING_SECONDS:
            self._shared_at = clock.now()
            clock.sleep(POLL_SECONDS)
        if clock.now() > prefetch.start_by or self._met_large or fetcher.kept(task):
            return
        with MEMORY.stay():
            delivery = fetcher.fetch(task, prefetch.visit, hops=prefetch.hops)
            is_large = len(delivery.response.body) > _LARGE_BYTES
            with self._lock:
                prefetch.delivery = None if is_large and self._met_large else delivery
                self._met_large |= is_large
