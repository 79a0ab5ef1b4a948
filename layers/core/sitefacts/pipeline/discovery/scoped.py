"""The discovery of a dataset's scope, as the first part of a run. It can stop anywhere and resume."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from sitefacts.domain import gates
from sitefacts.domain.clock import LONGEST_WAIT
from sitefacts.domain.gates import Gate
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.runs import Run
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.deployment import Progress
from sitefacts.pipeline.discovery.coverage import discoveries
from sitefacts.pipeline.discovery.explorer import Explorer, new_frontier
from sitefacts.pipeline.discovery.frontier import Frontier
from sitefacts.pipeline.discovery.page_cache import CrawledPages
from sitefacts.pipeline.discovery.shops import scopes_of
from sitefacts.settings.scope import joint_id
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.rows import retrying
from sitefacts.storage.store import Store, run_blobs

_SAVE_SECONDS = 5  # the most work that a kill repeats. Crawled pages are kept at once, and not fetched again.
_MOST_CRASHES = 3  # in a row with no progress, after which the next task is taken for their cause


class _Overtaken(Exception):
    """Another caller has taken the discovery over."""


def explore_scope(
    store: Store, dataset: str, run_id: str, deadline: float, secret: Secrets, progress: Progress
) -> None:
    """Go on until the discovery ends, the deadline comes or a long wait begins."""
    lease = _Lease(store, dataset)
    with suppress(_Overtaken), lease.held():
        run = store.runs(dataset).value(run_id)
        if run and run.discovering:
            _Expedition(store, dataset, run, lease).go(deadline, secret, progress)


class _Lease:
    """A slot at a gate of its own, so that a laptop frees it with the rest of a killed run's slots."""

    def __init__(self, store: Store, dataset: str) -> None:
        self._store = store
        self._name = f"discovery:{dataset}"
        self._holder = store.new_token()
        self._seconds = 2 * saved_settings(store, dataset).fetch.timeout_seconds + 60

    @contextmanager
    def held(self) -> Iterator[None]:
        self.renew()
        try:
            yield
        finally:
            now = self._store.clock.now()
            self._store.gates().update(
                self._name, lambda gate: gate and gates.leave(gate, self._holder, now, 0)
            )

    def renew(self, wait: float = 0) -> None:
        now = self._store.clock.now()

        def enter(gate: Gate | None) -> Gate:
            slots = gates.believed(gate, now).slots
            if any(name != self._holder and end > now for name, end in slots.items()):
                raise _Overtaken
            return Gate(slots={self._holder: now + wait + self._seconds})

        self._store.gates().update(self._name, enter)


class _Expedition:
    def __init__(self, store: Store, dataset: str, run: Run, lease: _Lease) -> None:
        self._store, self._dataset, self._run, self._lease = store, dataset, run, lease
        self._save_at = 0.0

    def go(self, deadline: float, secret: Secrets, progress: Progress) -> None:
        store, clock = self._store, self._store.clock
        settings = saved_settings(store, self._dataset)
        scopes = scopes_of(store, self._dataset)
        if not scopes:  # taken out of the settings since, so the run only checks the known sources
            return self._update(discovery=None, frontier=None)
        frontier = Frontier.load(store.blobs, self._run.frontier)  # a lost one costs only a new start
        if frontier is None or frontier.scope != joint_id(scopes):
            frontier = new_frontier(scopes, clock.now())
        crawled = CrawledPages(store, self._dataset, self._run.id)
        with Explorer(store, settings, scopes, frontier, secret, crawled) as explorer:
            self._explore(explorer, deadline, progress)
        return None

    def _explore(self, explorer: Explorer, deadline: float, progress: Progress) -> None:
        clock, frontier, crashes = self._store.clock, explorer.frontier, self._run.crashes
        # Counted beforehand, since a process that runs out of time or memory cannot count afterwards.
        self._update(crashes=crashes + 1)
        if crashes >= _MOST_CRASHES:
            explorer.fail(frontier.take(), SourceFault("worker_lost", "Reading it crashed or took too long."))
            explorer.go_on()
        self._save_at = clock.now() + _SAVE_SECONDS
        # After a crash, the tasks that it may have come from are saved one by one, to single out its cause.
        careful_until = self._save_at + _SAVE_SECONDS if crashes else 0
        while frontier.tasks and clock.now() < deadline:
            is_careful = clock.now() < careful_until
            if (until := explorer.step(overlap_until=0 if is_careful else deadline)) is not None:
                if until > min(deadline, clock.now() + LONGEST_WAIT):
                    break
                self._lease.renew(until - clock.now())
                clock.sleep(until - clock.now())
            elif frontier.tasks and not careful_until <= clock.now() < self._save_at:
                self._save(frontier, crashes=1)
                self._lease.renew()
            explorer.show(progress)
        self._save(frontier, crashes=0)

    def _save(self, frontier: Frontier, *, crashes: int) -> None:
        store, former, began = self._store, self._run.frontier, self._store.clock.now()
        key = f"{run_blobs(self._dataset, self._run.id)}frontier-{secrets.token_hex(4)}"
        store.blobs.put(key, frontier.encode())
        self._update(frontier=key, discovery=frontier.report(), crashes=crashes)
        if former:
            store.blobs.delete(former)
        # A large frontier is saved less often, so that saving stays a small share of the work.
        self._save_at = store.clock.now() + max(_SAVE_SECONDS, min(10 * (store.clock.now() - began), 30))

    def _update(self, **changes: object) -> None:
        """Holds only while the run has the frontier that this caller read, whatever became of the lease."""
        store, runs, run_id = self._store, self._store.runs(self._dataset), self._run.id

        def attempt() -> Run:
            stored = runs.get(run_id)
            # The second is our own write, whose reply was lost.
            ours = (self._run.frontier, changes.get("frontier", self._run.frontier))
            if stored is None or stored.value.frontier not in ours:
                raise _Overtaken
            run, latest = replace(stored.value, **changes), discoveries(store)
            account = (
                latest.put(self._dataset, run.discovery) if run.discovery else latest.delete(self._dataset)
            )
            store.table.commit([runs.replace(run_id, stored, run), account])
            return run

        self._run = retrying(attempt)
